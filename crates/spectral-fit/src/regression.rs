//! The settings of a fit.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use spectral_core::{Data, Error, Family, Filter, MatRef, Method, Result, Rows, Search, Spec};

use crate::job::Job;
use crate::sample::Source;
use crate::{FoldSummaries, Model, Rule, Split, dense};

/// The most strengths in a grid.
const MOST_STRENGTHS: usize = 10_000;

/// What is fitted.
#[derive(Clone)]
pub(crate) enum Choice {
    Spec(Spec),
    Filter(Arc<dyn Filter>),
    Family(Arc<dyn Family>),
}

#[derive(Clone)]
pub(crate) enum Grid {
    Spaced { low: f64, high: f64, count: usize },
    Listed(Vec<f64>),
}

/// How far a long fit has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done, such as "cross-validating".
    pub stage: &'static str,
    /// The parts of this stage that are finished.
    pub done: usize,
    /// The parts in all. It is 0 for a stage that isn't divided.
    pub total: usize,
}

/// The settings of a fit. They are checked when it starts.
///
/// | setting | default |
/// |---|---|
/// | [`select`](Self::select) | leave-one-out for `ols` and `ridge`, and otherwise, or with groups, cross-validation |
/// | [`folds`](Self::folds) | ten, or fewer if rows are fewer; up to 20 groups are a fold each |
/// | [`grid`](Self::grid) | a search that spans the spectrum and refines its best point |
/// | [`scale`](Self::scale), [`intercept`](Self::intercept), [`shuffle`](Self::shuffle) | on |
#[derive(Clone)]
pub struct Regression {
    pub(crate) choice: Choice,
    pub(crate) rule: Option<Rule>,
    pub(crate) folds: Option<usize>,
    pub(crate) splits: Option<Arc<[Split]>>,
    pub(crate) shuffle: bool,
    pub(crate) seed: u64,
    pub(crate) one_se: bool,
    pub(crate) shared: bool,
    pub(crate) grid: Option<Grid>,
    pub(crate) scale: bool,
    pub(crate) intercept: bool,
    pub(crate) explicit: bool,
    pub(crate) intervals: bool,
    pub(crate) keep_held_out: bool,
    pub(crate) max_memory: Option<u64>,
    pub(crate) progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    pub(crate) stop: Arc<AtomicBool>,
}

impl Regression {
    /// Fits the filter of a spec. A strength that it leaves out is chosen for each target.
    pub fn new(spec: Spec) -> Self {
        Self::of(Choice::Spec(spec))
    }

    /// Fits and scores a filter of your own.
    pub fn with_filter(filter: impl Filter + 'static) -> Self {
        Self::of(Choice::Filter(Arc::new(filter)))
    }

    /// Chooses among a family of your own, such as a closure from a penalty to a filter.
    pub fn with_family(family: impl Family + 'static) -> Self {
        Self::of(Choice::Family(Arc::new(family)))
    }

    fn of(choice: Choice) -> Self {
        Self {
            choice,
            rule: None,
            folds: None,
            splits: None,
            shuffle: true,
            seed: 0,
            one_se: false,
            shared: false,
            grid: None,
            scale: true,
            intercept: true,
            explicit: false,
            intervals: true,
            keep_held_out: false,
            max_memory: None,
            progress: None,
            stop: Arc::default(),
        }
    }

    /// How the strength is chosen and the model scored.
    pub fn select(self, rule: Rule) -> Self {
        Self { rule: Some(rule), ..self }
    }

    /// The number of folds. Giving it makes cross-validation the default rule.
    pub fn folds(self, folds: usize) -> Self {
        Self { folds: Some(folds), ..self }
    }

    /// Cross-validates on these splits of rows in memory, in place of folds.
    pub fn splits(self, splits: Vec<Split>) -> Self {
        Self { splits: Some(splits.into()), ..self }
    }

    /// With `false`, folds are contiguous, and cross-validation is the default rule.
    pub fn shuffle(self, shuffle: bool) -> Self {
        Self { shuffle, ..self }
    }

    /// The seed of the folds. A row's fold follows from the seed and its index alone.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Takes the strength that shrinks most among those within one standard error of the best.
    pub fn one_se(self, one_se: bool) -> Self {
        Self { one_se, ..self }
    }

    /// Chooses one strength for all targets, by the mean of their squared errors.
    pub fn shared_strength(self, shared: bool) -> Self {
        Self { shared, ..self }
    }

    /// Tries only `count` strengths from `low` to `high`, evenly spaced in the logarithm. Steps and
    /// components are rounded to whole numbers.
    pub fn grid(self, low: f64, high: f64, count: usize) -> Self {
        Self { grid: Some(Grid::Spaced { low, high, count }), ..self }
    }

    /// Tries only these strengths.
    pub fn strengths(self, strengths: Vec<f64>) -> Self {
        Self { grid: Some(Grid::Listed(strengths)), ..self }
    }

    /// Whether columns are standardised. Coefficients are in the data's own units either way.
    pub fn scale(self, scale: bool) -> Self {
        Self { scale, ..self }
    }

    /// Whether an unpenalised intercept is fitted.
    pub fn intercept(self, intercept: bool) -> Self {
        Self { intercept, ..self }
    }

    /// Gets the coefficients by running the iteration itself, in place of its closed form.
    pub fn explicit(self, explicit: bool) -> Self {
        Self { explicit, ..self }
    }

    /// With `false`, no held-out residuals are gathered, which can save a pass over the rows. The
    /// model then has no intervals, and its diagnostics no held-out predictions.
    pub fn intervals(self, intervals: bool) -> Self {
        Self { intervals, ..self }
    }

    /// Keeps the held-out prediction of every row and target, in place of a bounded sample for the
    /// first few targets.
    pub fn keep_held_out(self, keep_held_out: bool) -> Self {
        Self { keep_held_out, ..self }
    }

    /// Refuses work that would take more than so many bytes, beyond the data itself.
    pub fn max_memory(self, bytes: u64) -> Self {
        Self { max_memory: Some(bytes), ..self }
    }

    /// Calls `report` as the fit goes on, from any thread.
    pub fn on_progress(self, report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(report)), ..self }
    }

    /// Makes a fit end with [`Error::Interrupted`] soon after `stop` is set.
    pub fn stop_when(self, stop: Arc<AtomicBool>) -> Self {
        Self { stop, ..self }
    }

    /// Fits `y`, one column a target, on `x`.
    pub fn fit(&self, x: MatRef<'_, f64>, y: MatRef<'_, f64>) -> Result<Model> {
        self.fit_rows(&Data::new(x, y)?)
    }

    /// Fits any source of rows: [`Data`] with weights and groups, or a stream that is replayed.
    pub fn fit_rows(&self, rows: &dyn Rows) -> Result<Model> {
        let source = Source::of(rows, &self.stop);
        dense::fit(&Job::new(self, &source)?, &source)
    }

    /// Fits from summaries alone, so with no leave-one-out and no intervals.
    pub fn fit_summaries(&self, summaries: &FoldSummaries) -> Result<Model> {
        let source = Source::Summaries(summaries);
        dense::fit(&Job::new(self, &source)?, &source)
    }

    pub(crate) fn method(&self) -> Method {
        Method::new().intercept(self.intercept).scale(self.scale)
    }
}

impl Grid {
    /// The strengths, rounded if they must be whole.
    pub fn strengths(&self, whole: bool) -> Result<Vec<f64>> {
        let count = match self {
            Self::Spaced { count, .. } => *count,
            Self::Listed(strengths) => strengths.len(),
        };
        if !(1..=MOST_STRENGTHS).contains(&count) {
            let expected = format!("between 1 and {MOST_STRENGTHS}");
            return Err(Error::setting("the size of the grid", count, expected));
        }
        match *self {
            Self::Listed(ref strengths) => Ok(strengths.clone()),
            Self::Spaced { low, high, .. } if low > 0.0 && low <= high && high.is_finite() => {
                let mut strengths = Search::log_spaced(low, high, count);
                if whole {
                    strengths.iter_mut().for_each(|strength| *strength = strength.round());
                }
                strengths.dedup();
                Ok(strengths)
            }
            Self::Spaced { low, high, .. } => {
                let expected = "from a positive low end to a finite high end that is no smaller";
                Err(Error::setting("the grid", format!("from {low} to {high}"), expected))
            }
        }
    }
}
