//! Settings checked against one data set, and what a fit has to say as it goes.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use spectral_core::{Error, Estimator, Result, Spec, Spectrum};

use crate::regression::Choice;
use crate::sample::Source;
use crate::tuning::{Policy, Shrinker};
use crate::{Progress, Regression, Rule, Warning};

/// Filters with a rate for each step hold all their rates, so a grid of them has a limit in all.
const MOST_LISTED_STEPS: f64 = 5e6;

pub(crate) struct Job<'a> {
    pub settings: &'a Regression,
    /// `None` for `auto`, which is no single filter.
    pub shrinker: Option<Shrinker>,
    pub rule: Rule,
    /// The strengths that were asked for.
    pub grid: Option<Vec<f64>>,
    pub grouped: bool,
    warnings: Mutex<Vec<Warning>>,
}

impl<'a> Job<'a> {
    pub fn new(settings: &'a Regression, source: &Source<'_>) -> Result<Self> {
        let (shape, replayable) = (source.shape(), !matches!(source, Source::Summaries(_)));
        for (count, what) in
            [(shape.rows, "rows"), (shape.features, "features"), (shape.targets, "targets")]
        {
            if count == 0 {
                return Err(Error::Empty(what));
            }
        }
        let mut job = Self::with_default_rule(settings, shape.grouped, Rule::Cv)?;
        let folds_given =
            settings.folds.is_some() || settings.splits.is_some() || !settings.shuffle;
        if settings.rule.is_none() && job.has_shortcut() && replayable && !folds_given {
            job.rule = Rule::Loo;
        }
        Ok(job)
    }

    pub fn with_default_rule(settings: &'a Regression, grouped: bool, rule: Rule) -> Result<Self> {
        let shrinker = match &settings.choice {
            Choice::Spec(spec) => Shrinker::of(spec)?,
            Choice::Filter(filter) => Some(Shrinker::Fixed(Arc::clone(filter), None)),
            Choice::Family(family) => Some(Shrinker::Family(Arc::clone(family))),
        };
        let rule = settings.rule.unwrap_or(rule);
        let mut job =
            Self { settings, shrinker, rule, grid: None, grouped, warnings: Mutex::default() };
        job.check()?;
        Ok(job)
    }

    fn check(&mut self) -> Result<()> {
        let (settings, name) = (self.settings, self.name());
        let tuned = self.shrinker.as_ref().filter(|shrinker| shrinker.is_tuned());
        if let Some(grid) = &settings.grid {
            let Some(shrinker) = tuned else {
                return Err(Error::Unsuitable(format!(
                    "a grid needs a filter whose strength is left out, such as ridge, but the filter is {name}"
                )));
            };
            let grid = grid.strengths(shrinker.search(&Spectrum::default()).is_whole())?;
            let (steps, family) = (grid.iter().sum::<f64>(), self.spec().map(Spec::name));
            if matches!(family, Some("schedule" | "nu")) && steps > MOST_LISTED_STEPS {
                let expected =
                    format!("at most {MOST_LISTED_STEPS} for {name}; try fewer strengths");
                return Err(Error::setting(
                    "the sum of the steps in the grid",
                    format!("{steps:.3e}"),
                    expected,
                ));
            }
            self.grid = Some(grid);
        }
        if tuned.is_some() && self.rule == Rule::None {
            return Err(Error::Unsuitable(format!(
                "the rule none can't choose the strength of {name}: give the strength, or another rule"
            )));
        }
        if let Some(folds) = settings.folds.filter(|&folds| folds < 2) {
            return Err(Error::setting("the number of folds", folds, "at least 2"));
        }
        if settings.folds.is_some() && !matches!(self.rule, Rule::Cv | Rule::Holdout) {
            self.warn(format!("the number of folds has no effect with the rule {}", self.rule));
        }
        if tuned.is_none() && (settings.one_se || settings.shared) {
            self.warn(format!(
                "the one-standard-error rule and a shared strength have no effect: {name} has no strength to choose"
            ));
        }
        if tuned.is_some() && settings.one_se && self.rule == Rule::Holdout {
            self.warn(
                "one held-out split has no standard error, so the best strength is taken; use cv",
            );
        }
        if self.grouped && self.rule.is_formula() {
            self.warn(format!(
                "{} treats rows as independent and ignores the groups, so it is optimistic; cv respects them",
                self.rule
            ));
        }
        Ok(())
    }

    pub fn spec(&self) -> Option<&Spec> {
        match &self.settings.choice {
            Choice::Spec(spec) => Some(spec),
            _ => None,
        }
    }

    pub fn is(&self, estimator: Estimator) -> bool {
        self.spec().map_or(Estimator::Filter, Spec::estimator) == estimator
    }

    /// Whether there is a strength to choose.
    pub fn is_tuned(&self) -> bool {
        self.shrinker.as_ref().is_some_and(Shrinker::is_tuned)
    }

    pub fn policy(&self) -> Policy {
        Policy { one_se: self.settings.one_se, shared: self.settings.shared, refine: false }
    }

    pub fn strength_name(&self) -> &'static str {
        self.spec().and_then(Spec::strength_name).unwrap_or("strength")
    }

    /// The filter as it was asked for.
    pub fn name(&self) -> String {
        self.spec().map_or_else(|| "custom".into(), Spec::to_string)
    }

    /// The filter with the strength that was chosen, if one was.
    pub fn name_at(&self, strength: Option<f64>) -> Result<String> {
        match (self.spec(), strength) {
            (Some(spec), Some(strength)) => Ok(spec.with_strength(strength)?.to_string()),
            _ => Ok(self.name()),
        }
    }

    /// Whether the filter is ridge, or least squares as ridge with no penalty.
    pub fn is_ridge(&self) -> bool {
        self.spec().is_some_and(|spec| matches!(spec.name(), "ridge" | "ols"))
    }

    /// Whether leave-one-out takes one pass, and no refits.
    pub fn has_shortcut(&self) -> bool {
        self.is_ridge() && !self.grouped
    }

    pub fn warn(&self, message: impl Into<String>) {
        self.warn_of(None, message);
    }

    /// Adds a warning once, however many targets it concerns.
    pub fn warn_of(&self, target: Option<usize>, message: impl Into<String>) {
        let message = message.into();
        let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        match warnings.iter_mut().find(|warning| warning.message == message) {
            Some(warning) => warning.targets.extend(target),
            None => warnings.push(Warning { targets: target.into_iter().collect(), message }),
        }
    }

    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner).clone();
        for warning in &mut warnings {
            warning.targets.sort_unstable();
            warning.targets.dedup();
        }
        warnings
    }

    /// Says how far a stage has come, and ends the fit if it was asked to stop.
    pub fn report(&self, stage: &'static str, done: usize, total: usize) -> Result<()> {
        if let Some(report) = &self.settings.progress {
            report(Progress { stage, done, total });
        }
        self.check_stop()
    }

    pub fn check_stop(&self) -> Result<()> {
        if self.settings.stop.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// `work` for each of `0..total` on all threads, in order, with progress.
    pub fn each<T: Send>(
        &self,
        stage: &'static str,
        total: usize,
        work: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let done = AtomicUsize::new(0);
        let one = |at| {
            self.report(stage, done.load(Ordering::Relaxed), total)?;
            let result = work(at);
            done.fetch_add(1, Ordering::Relaxed);
            result
        };
        // All results are gathered first, so that the error returned doesn't depend on timing.
        (0..total)
            .into_par_iter()
            .with_max_len(1)
            .map(one)
            .collect::<Vec<_>>()
            .into_iter()
            .collect()
    }
}
