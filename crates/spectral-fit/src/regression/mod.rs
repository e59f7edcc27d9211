//! The settings of a fit.

mod batches;
mod calibration;
mod candidates;
mod classify;
mod compare;
mod design;
mod fit;
mod hint;
mod kernel;
mod pieces;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub use classify::Classifier;
pub use compare::{Comparison, FoldErrors};
use spectral_core::{Family, Filter, Result, Spec};

use crate::context::Progress;
use crate::engines::HeldOutBlock;
use crate::folds::Split;
use crate::plan::{FilterChoice, Grid, Settings};
use crate::rule::Rule;
use crate::setting::Vocabulary;

/// The settings of a fit. They are checked when it starts.
///
/// | setting | default |
/// |---|---|
/// | [`select`](Self::select) | leave-one-out for `ols` and `ridge`, and otherwise, or with groups, cross-validation |
/// | [`folds`](Self::folds) | ten, or fewer if rows are fewer, or five to score `auto` on large data; up to 20 groups are a fold each |
/// | [`grid`](Self::grid) | a search that spans the spectrum and refines its best point |
/// | [`scale`](Self::scale), [`intercept`](Self::intercept), [`shuffle`](Self::shuffle) | on |
#[derive(Clone)]
pub struct Regression(pub(crate) Settings);

impl Regression {
    /// Fits the filter of a spec. A strength that it leaves out is chosen for each target.
    pub fn new(spec: Spec) -> Self {
        Self(Settings::new(FilterChoice::Spec(spec)))
    }

    /// Fits and scores a filter of your own.
    pub fn with_filter(filter: impl Filter + 'static) -> Self {
        Self(Settings::new(FilterChoice::Filter(Arc::new(filter))))
    }

    /// Chooses among a family of your own, such as a closure from a penalty to a filter.
    pub fn with_family(family: impl Family + 'static) -> Self {
        Self(Settings::new(FilterChoice::Family(Arc::new(family))))
    }

    /// How the strength is chosen and the model scored.
    pub fn select(self, rule: Rule) -> Self {
        Self(Settings { rule: Some(rule), ..self.0 })
    }

    /// The number of folds. Giving it makes cross-validation the default rule.
    pub fn folds(self, folds: usize) -> Self {
        Self(Settings { folds: Some(folds), ..self.0 })
    }

    /// Cross-validates on these splits of rows in memory, in place of folds.
    pub fn splits(self, splits: Vec<Split>) -> Self {
        Self(Settings { splits: Some(splits.into()), ..self.0 })
    }

    /// With `false`, folds are contiguous, and cross-validation is the default rule. A single
    /// held-out split is then the last rows.
    pub fn shuffle(self, shuffle: bool) -> Self {
        Self(Settings { shuffle, ..self.0 })
    }

    /// The seed of the folds. A row's fold follows from the seed and its index alone.
    pub fn seed(self, seed: u64) -> Self {
        Self(Settings { seed, ..self.0 })
    }

    /// Takes the strength that shrinks most among those within one standard error of the best.
    pub fn one_se(self, one_se: bool) -> Self {
        Self(Settings { one_se, ..self.0 })
    }

    /// Chooses one strength for all targets, by the mean of their squared errors.
    pub fn shared_strength(self, shared: bool) -> Self {
        Self(Settings { shared, ..self.0 })
    }

    /// Tries only `count` strengths from `low` to `high`, evenly spaced in the logarithm. Steps and
    /// components are rounded to whole numbers.
    pub fn grid(self, low: f64, high: f64, count: usize) -> Self {
        Self(Settings { grid: Some(Grid::Spaced { low, high, count }), ..self.0 })
    }

    /// Tries only these strengths.
    pub fn strengths(self, strengths: Vec<f64>) -> Self {
        Self(Settings { grid: Some(Grid::Listed(strengths)), ..self.0 })
    }

    /// Whether columns are standardised. Coefficients are in the data's own units either way.
    pub fn scale(self, scale: bool) -> Self {
        Self(Settings { scale, ..self.0 })
    }

    /// Whether an unpenalised intercept is fitted.
    pub fn intercept(self, intercept: bool) -> Self {
        Self(Settings { intercept, ..self.0 })
    }

    /// Gets the coefficients by running the iteration itself, in place of its closed form.
    pub fn explicit(self, explicit: bool) -> Self {
        Self(Settings { explicit, ..self.0 })
    }

    /// With `false`, no held-out residuals are gathered, which can save a pass over the rows. The
    /// model then has no intervals, and its diagnostics no held-out predictions.
    pub fn intervals(self, intervals: bool) -> Self {
        Self(Settings { intervals, ..self.0 })
    }

    /// Keeps the held-out prediction of every row and target, in place of a bounded sample for the
    /// first few targets.
    pub fn keep_held_out(self, keep_held_out: bool) -> Self {
        Self(Settings { keep_held_out, ..self.0 })
    }

    /// Keeps the selection curve of every target, and not just of the first few.
    pub fn keep_curves(self, keep_curves: bool) -> Self {
        Self(Settings { keep_curves, ..self.0 })
    }

    /// Shows `report` the held-out prediction of every row and target without keeping them, a block
    /// at a time, in any order and from any thread. A row that comes again replaces what came
    /// before. An error from `report` ends the fit.
    pub fn on_held_out(
        self,
        report: impl Fn(HeldOutBlock<'_>) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self(Settings { on_held_out: Some(Arc::new(report)), ..self.0 })
    }

    /// How warnings and refusals spell the settings that they name, such as by a command's flags.
    pub fn vocabulary(self, vocabulary: Vocabulary) -> Self {
        Self(Settings { vocabulary, ..self.0 })
    }

    /// Refuses work that would take more than so many bytes, beyond the data itself. Work that
    /// needs more than the machine has free is refused in any case.
    pub fn max_memory(self, bytes: u64) -> Self {
        Self(Settings { max_memory: Some(bytes), ..self.0 })
    }

    /// Calls `report` as the fit goes on, from any thread.
    pub fn on_progress(self, report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self(Settings { progress: Some(Arc::new(report)), ..self.0 })
    }

    /// Makes a fit end with [`Interrupted`](crate::Error::Interrupted) soon after `stop` is set.
    pub fn stop_when(self, stop: Arc<AtomicBool>) -> Self {
        Self(Settings { stop, ..self.0 })
    }
}
