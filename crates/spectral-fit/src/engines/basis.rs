//! A sample's decomposition and those of its folds, made on first use and then shared.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use spectral_core::{
    Decomposition, Error, GRAM_CONDITION, Mat, Need, Result, Rows, Structure, Summary,
};
use spectral_linalg::cached;

use spectral_risk::estimate::Prior;

use super::{Fold, Sample};
use crate::context::Context;

/// A decomposition of fewer operations takes milliseconds on any route.
const WORTH_TOLERATING: f64 = 2e7;

/// What columns are multiplied by, once they are centred and scaled.
#[derive(Clone, Default)]
struct Weighting {
    /// Their correlation with this target, which is then the only one kept.
    emphasis: Option<usize>,
    columns: Option<Vec<f64>>,
}

/// What a learner settles for, so that a faster route may serve it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Shortcut {
    pub need: Need,
    /// The number of penalties, if ridge is all that is wanted.
    pub penalties: Option<usize>,
    /// Whether the fit serves only to give a score.
    pub for_score: bool,
}

/// Runs `work`, and again whenever it finds its route inaccurate and `move_on` takes a safer one.
pub(crate) fn retrying<T>(work: impl Fn() -> Result<T>, move_on: impl Fn() -> bool) -> Result<T> {
    loop {
        match work() {
            Err(Error::IllConditioned) if move_on() => {}
            outcome => return outcome,
        }
    }
}

/// The directions that filters act on. Learners on the same rows share one.
pub(crate) struct Basis<'s> {
    pub sample: &'s Sample<'s>,
    weighting: Weighting,
    /// Whether nothing else runs beside its decomposition, which may then use all threads.
    alone: bool,
    /// The merged summaries of the folds, which reweighted bases use again.
    total: Arc<OnceLock<Summary>>,
    /// With one, it gives `rough` in place of `exact`.
    shortcut: Mutex<Option<Shortcut>>,
    exact: Made<'s>,
    rough: Made<'s>,
}

#[derive(Default)]
struct Made<'s> {
    whole: OnceLock<Decomposition<'s>>,
    folds: Mutex<Option<Arc<[Fold]>>>,
}

fn locked<T>(cell: &Mutex<T>) -> MutexGuard<'_, T> {
    cell.lock().unwrap_or_else(PoisonError::into_inner)
}

fn is_inexact(whole: &Decomposition<'_>) -> bool {
    whole.responses().least_knee() > 0.0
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

    fn weighted(
        sample: &'s Sample<'s>,
        weighting: Weighting,
        total: Arc<OnceLock<Summary>>,
    ) -> Self {
        Self {
            sample,
            weighting,
            alone: false,
            total,
            shortcut: Mutex::default(),
            exact: Made::default(),
            rough: Made::default(),
        }
    }

    /// The same rows and one target, with columns multiplied by their correlation with it.
    pub fn emphasising(&self, target: usize) -> Self {
        let weighting = Weighting { emphasis: Some(target), ..self.weighting.clone() };
        let own = Self::weighted(self.sample, weighting, Arc::clone(&self.total));
        Self { shortcut: Mutex::new(self.shortcut()), ..own }
    }

    /// Lets ill-conditioned rows do with one Gram matrix, for a learner that damps their weak
    /// directions. It must then check its gains, as `select` does.
    pub fn tolerate(&self) {
        let shape = self.sample.features.shape();
        let (rows, features) = (shape.rows as f64, shape.features as f64);
        if rows * features * rows.min(features) >= WORTH_TOLERATING {
            self.settle_for(Shortcut { need: Need::Rank, ..Shortcut::default() });
        }
    }

    /// Lets the shortcut that is in force settle for the digits of a score.
    pub fn serve_a_score(&self) {
        self.set(self.shortcut().map(|own| Shortcut { for_score: true, ..own }));
    }

    /// Takes a shortcut, unless the exact decomposition is at hand.
    pub fn settle_for(&self, shortcut: Shortcut) {
        self.set(self.exact.whole.get().is_none().then_some(shortcut));
    }

    /// Runs `work`, and again on an exact decomposition if it found the shortcut wanting.
    pub fn retrying<T>(&self, work: impl Fn() -> Result<T>) -> Result<T> {
        retrying(work, || {
            let took = self.rough().is_some_and(|own| own.is_factored() || is_inexact(own));
            took && self.set(None).is_some()
        })
    }

    fn set(&self, shortcut: Option<Shortcut>) -> Option<Shortcut> {
        std::mem::replace(&mut locked(&self.shortcut), shortcut)
    }

    fn shortcut(&self) -> Option<Shortcut> {
        *locked(&self.shortcut)
    }

    /// The decomposition of all the rows, if it has been made with the shortcut that is in force.
    fn rough(&self) -> Option<&Decomposition<'s>> {
        self.shortcut().and(self.rough.whole.get())
    }

    /// The same rows, with each column multiplied by a weight.
    pub fn reweighted(&self, columns: Vec<f64>) -> Self {
        let weighting = Weighting { columns: Some(columns), ..self.weighting.clone() };
        Self::weighted(self.sample, weighting, Arc::clone(&self.total))
    }

    /// The prior that ridge stands for on these directions.
    pub fn prior(&self) -> Result<Prior<'s>> {
        let (description, whole) = (self.sample.features.description(), self.whole()?);
        if let Some(centres) = &description.centres {
            return Ok(Prior::Centres(centres.whitening()));
        }
        if whole.is_kernel() {
            return self.sample.in_memory().map(Prior::Kernel);
        }
        let mut factors =
            self.weighting.columns.clone().unwrap_or_else(|| vec![1.0; whole.features()]);
        description.layout.fixed.iter().for_each(|&j| factors[j] = 0.0);
        for (factor, spread) in factors.iter_mut().zip(whole.feature_spreads()) {
            if description.scale {
                *factor = if spread > 0.0 { *factor / spread } else { 0.0 };
            }
        }
        Ok(Prior::Columns(factors))
    }

    /// The decomposition of all the rows.
    pub fn whole(&self) -> Result<&Decomposition<'s>> {
        match self.shortcut() {
            Some(shortcut) => cached(&self.rough.whole, || self.decompose(shortcut)),
            None => cached(&self.exact.whole, || self.decompose(Shortcut::default())),
        }
    }

    /// A decomposition that the caller owns.
    fn decompose(&self, shortcut: Shortcut) -> Result<Decomposition<'s>> {
        let (sample, Weighting { emphasis, columns }) = (self.sample, &self.weighting);
        let method = sample
            .method()
            .threaded_solver(self.alone)
            .need(shortcut.need)
            .only_ridge(shortcut.penalties)
            .for_score(shortcut.for_score);
        let method = emphasis.map_or(method, |target| method.emphasise(target));
        let structure =
            columns.iter().cloned().fold(sample.features.structure(), Structure::column_weights);
        let merged = |first: &Summary, others: &[Arc<Summary>]| {
            let mut total = first.clone();
            others.iter().try_for_each(|part| total.merge(part)).map(|()| total)
        };
        let of_summary = |summary: &Summary| {
            let rows = sample.rows().map(|rows| (rows, sample.parts().len().max(1)));
            method.decompose_summary(summary, &structure, rows)
        };
        let whole = match (sample.parts(), sample.data()) {
            // One summary of tall rows serves every weighting that it is accurate enough for.
            ([], Some(data)) if columns.is_some() && data.len() > data.features() => {
                let total = cached(&self.total, || method.summarise(&data))?;
                match method.decompose_summary(total, &structure, None) {
                    Err(Error::IllConditioned) => method.decompose_with(&data, &structure),
                    outcome => outcome,
                }
            }
            ([], Some(data)) => method.decompose_with(&data, &structure),
            ([], None) => of_summary(cached(&self.total, || method.summarise(&sample.features))?),
            ([only], _) => of_summary(only),
            // Most fits decompose all their rows once, and so don't keep the total.
            ([first, others @ ..], _) if self.alone => of_summary(&merged(first, others)?),
            ([first, others @ ..], _) => of_summary(cached(&self.total, || merged(first, others))?),
        }?;
        if emphasis.is_none() && columns.is_none() {
            sample.follow(&whole);
        }
        Ok(whole)
    }

    /// Each tested fold, decomposed and with its test rows projected.
    pub fn folds(&self, context: &Context<'_>) -> Result<Arc<[Fold]>> {
        // Only the gains on the whole are checked, so folds take the shortcut only if it did.
        let (made, need) = if self.rough().is_some_and(is_inexact) {
            (&self.rough, Need::Rank)
        } else {
            (&self.exact, Need::Everything)
        };
        if let Some(folds) = &*locked(&made.folds) {
            return Ok(Arc::clone(folds));
        }
        let turned = self.turned()?;
        let folds =
            context.each("cross-validating", self.sample.folds(), |fold| match &turned {
                Some(x) => Fold::on_columns(self.sample, fold, x.as_ref()),
                None => self.fold(fold, need),
            })?;
        Ok(Arc::clone(locked(&made.folds).insert(folds.into())))
    }

    /// Frees the folds, which hold several copies of the responses.
    pub fn forget_folds(&self) {
        [&self.rough, &self.exact].into_iter().for_each(|made| *locked(&made.folds) = None);
    }

    /// Whether the rows are very wide, and every fold would shrink their columns alike.
    fn may_turn(&self) -> bool {
        let (features, Weighting { emphasis, columns }) = (&self.sample.features, &self.weighting);
        let is_plain = !features.description().scale && features.structure() == Structure::new();
        let is_shared =
            emphasis.is_none() && columns.is_none() && !features.design.depends_on_rows();
        is_plain && is_shared && features.data().is_some_and(|own| own.features() >= 2 * own.len())
    }

    /// The rows along their own directions, XV, if folds may stand on those. Turning the columns changes no
    /// filter's predictions, and leaves only as many of them as there are rows.
    fn turned(&self) -> Result<Option<Mat<f64>>> {
        let Some(data) = self.sample.data().filter(|_| self.may_turn()) else { return Ok(None) };
        let whole = self.whole()?;
        let (spectrum, (smallest, largest)) = (whole.spectrum(), whole.spectrum().range());
        let spans = spectrum.rank() == whole.responses().dimensions();
        if !spans || largest > GRAM_CONDITION * smallest {
            return Ok(None);
        }
        let (u, mut turned) =
            (whole.left_vectors(&data)?, Mat::zeros(data.total_rows(), spectrum.rank()));
        let rows: Vec<_> =
            data.indices().map(|row| (row, data.weight(row).sqrt().recip())).collect();
        for (k, sigma) in spectrum.singular_values().iter().enumerate() {
            rows.iter()
                .zip(u.col_as_slice(k))
                .for_each(|(&(row, by), u)| turned[(row, k)] = u * sigma * by);
        }
        Ok(Some(turned))
    }

    /// One fold, for a caller that drops it before it takes the next.
    pub fn fold(&self, fold: usize, need: Need) -> Result<Fold> {
        let training = self.sample.training(fold)?;
        let basis = Basis::weighted(&training, self.weighting.clone(), Arc::default());
        Fold::new(
            self.sample,
            fold,
            &training,
            basis.decompose(Shortcut { need, ..Shortcut::default() })?,
        )
    }
}
