//! A sample's decomposition and those of its folds, made on first use and then shared.

use std::sync::{Arc, OnceLock};

use spectral_core::{Decomposition, Error, Result, Structure, Summary};

use super::{Fold, Sample};
use crate::context::Context;

/// What columns are multiplied by, once they are centred and scaled.
#[derive(Clone, Default)]
pub(super) struct Weighting {
    /// Their correlation with this target, which is then the only one kept.
    emphasis: Option<usize>,
    columns: Option<Vec<f64>>,
}

/// The directions that filters act on. Learners on the same rows share one.
pub(crate) struct Basis<'s> {
    pub sample: &'s Sample<'s>,
    weighting: Weighting,
    /// Whether nothing else runs beside its decomposition, which may then use all threads.
    alone: bool,
    /// The merged summaries of the folds, which reweighted bases use again.
    total: Arc<OnceLock<Summary>>,
    whole: OnceLock<Decomposition<'s>>,
    folds: OnceLock<Vec<Fold>>,
}

/// The cell's value, made first if it has none. `OnceLock::get_or_init` would deadlock if a thread
/// that waits inside `make` took up another task that wants the same cell.
fn cached<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

impl<'s> Basis<'s> {
    /// The basis of all the rows of a fit.
    pub fn new(sample: &'s Sample<'s>) -> Self {
        Self { alone: true, ..Self::of_fold(sample) }
    }

    /// The basis of a fold's training rows.
    pub fn of_fold(sample: &'s Sample<'s>) -> Self {
        Self::weighted(sample, Weighting::default(), Arc::default())
    }

    pub(super) fn weighted(
        sample: &'s Sample<'s>,
        weighting: Weighting,
        total: Arc<OnceLock<Summary>>,
    ) -> Self {
        Self {
            sample,
            weighting,
            alone: false,
            total,
            whole: OnceLock::new(),
            folds: OnceLock::new(),
        }
    }

    /// The same rows and one target, with columns multiplied by their correlation with it.
    pub fn emphasising(&self, target: usize) -> Self {
        let weighting = Weighting { emphasis: Some(target), ..self.weighting.clone() };
        Self::weighted(self.sample, weighting, Arc::clone(&self.total))
    }

    /// The decomposition of all the rows.
    pub fn whole(&self) -> Result<&Decomposition<'s>> {
        cached(&self.whole, || self.decompose())
    }

    /// A decomposition that the caller owns.
    pub(super) fn decompose(&self) -> Result<Decomposition<'s>> {
        let (sample, Weighting { emphasis, columns }) = (self.sample, &self.weighting);
        let method = sample.method().threaded_solver(self.alone);
        let method = emphasis.map_or(method, |target| method.emphasise(target));
        let structure =
            columns.iter().cloned().fold(sample.features.structure(), Structure::column_weights);
        let merged = |first: &Summary, others: &[Arc<Summary>]| {
            let mut total = first.clone();
            others.iter().try_for_each(|part| total.merge(part)).map(|()| total)
        };
        let whole = match (sample.parts(), sample.data()) {
            ([], Some(data)) => method.decompose_with(&data, &structure),
            ([], None) => Err(Error::Empty("rows of positive weight")),
            ([only], _) => method.decompose_summary_with(only, &structure),
            // Most fits decompose all their rows once, and so don't keep the total.
            ([first, others @ ..], _) if self.alone => {
                method.decompose_summary_with(&merged(first, others)?, &structure)
            }
            ([first, others @ ..], _) => method
                .decompose_summary_with(cached(&self.total, || merged(first, others))?, &structure),
        }?;
        if emphasis.is_none() && columns.is_none() {
            sample.follow(&whole);
        }
        Ok(whole)
    }

    /// Each tested fold, decomposed and with its test rows projected.
    pub fn folds(&self, context: &Context<'_>) -> Result<&[Fold]> {
        let one = |fold| Fold::new(self.sample, fold, &self.weighting);
        cached(&self.folds, || context.each("cross-validating", self.sample.folds(), one))
            .map(Vec::as_slice)
    }

    /// One fold, for a caller that drops it before it takes the next.
    pub fn fold(&self, fold: usize) -> Result<Fold> {
        Fold::new(self.sample, fold, &self.weighting)
    }
}
