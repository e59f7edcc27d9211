//! Every family, tuned and scored on the same outer folds.

use serde::Serialize;
use spectral_core::{Decomposition, Error, Estimator, Result, Rows, Spec};

use crate::job::Job;
use crate::sample::{Sample, Source, pool};
use crate::tuning::{Fold, Judge, Shrinker};
use crate::{Predictor, Regression, Rule, auto, caveats, dense, memory};

/// How one filter did on one target.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The filter as it was asked for.
    pub filter: String,
    /// The mean squared error on outer folds, inside each of which the filter was tuned afresh.
    pub mse: f64,
    /// Its standard error, from the spread between folds.
    pub standard_error: f64,
    /// 1 − mse/variance. A constant target has none.
    pub r2: Option<f64>,
    /// The standard error of the gap to the best filter. Folds are paired, so it is usually far
    /// smaller than the standard error of either.
    pub gap_standard_error: f64,
}

impl Regression {
    /// Scores `filters` by nested cross-validation, and returns for each target a row for each
    /// filter, in the order given. With no filters it takes every family that has a spec.
    ///
    /// These settings give the folds and the preparation of the columns. Their own filter, rule
    /// and grid are not used.
    pub fn compare(&self, rows: &dyn Rows, filters: &[Spec]) -> Result<Vec<Vec<Comparison>>> {
        let every =
            || Spec::all().filter(|spec| spec.estimator() != Estimator::LanczosWiener).collect();
        let filters: Vec<Spec> = if filters.is_empty() { every() } else { filters.to_vec() };
        let choice = crate::regression::Choice::Spec("ridge".parse()?);
        let settings = Self { choice, rule: Some(Rule::Cv), grid: None, ..self.clone() };
        let source = Source::of(rows, &self.stop);
        let job = Job::new(&settings, &source)?;
        if matches!(source, Source::Memory(_)) {
            memory::check_dense(self, source.shape(), 10)?;
        }
        dense::on_safe_route(|route| {
            let mut sample = Sample::divided(&job, &source, self.method(), route)?;
            if sample.folds() == 0 {
                return Err(Error::Unsuitable(caveats::NO_FOLDS.into()));
            }
            let whole = sample.decompose(None, true)?;
            sample.follow(&whole);
            let by_fold = job.each("comparing", sample.folds(), |fold| {
                fit_all(&job, &sample.training(fold)?, &filters)
            })?;
            let score = |at: usize| {
                let models: Vec<_> = by_fold.iter().map(|models| models[at].clone()).collect();
                Ok(sample.score(&models, None)?.0)
            };
            let scores = (0..filters.len()).map(score).collect::<Result<Vec<_>>>()?;
            let of_target = |(target, spread): (usize, &f64)| {
                let folds = |at: usize| {
                    scores[at].iter().map(move |fold| (fold.squares[target], fold.weight))
                };
                let pooled: Vec<_> = (0..filters.len()).map(|at| pool(folds(at))).collect();
                let best = (0..filters.len())
                    .min_by(|&a, &b| pooled[a].0.total_cmp(&pooled[b].0))
                    .unwrap_or(0);
                let row = |(at, &(mse, standard_error)): (usize, &(f64, f64))| Comparison {
                    filter: filters[at].to_string(),
                    mse,
                    standard_error,
                    r2: Some(1.0 - mse / (spread * spread)).filter(|r2| r2.is_finite()),
                    gap_standard_error: pool(
                        folds(at).zip(folds(best)).map(|(own, best)| (own.0 - best.0, own.1)),
                    )
                    .1
                    .abs(),
                };
                pooled.iter().enumerate().map(row).collect()
            };
            Ok(whole.target_spreads().iter().enumerate().map(of_target).collect())
        })
    }
}

/// Tunes and fits every filter on one training sample. They share its inner folds.
fn fit_all(job: &Job<'_>, training: &Sample<'_>, filters: &[Spec]) -> Result<Vec<Predictor>> {
    let whole = training.decompose(None, false)?;
    let dealt = training.for_tuning(job.settings)?;
    let inner = dealt.as_ref().unwrap_or(training);
    let folds = Fold::all(inner, None)?;
    let one = |spec: &Spec| {
        job.report("comparing", 0, 0)?;
        let Some(shrinker) = Shrinker::of(spec)? else {
            return Ok(auto::fit(job, training, &whole)?.model);
        };
        let judge = match folds.is_empty() || spec.name() == "ridge" && !job.grouped {
            true if spec.name() == "ridge" => auto::ridge_judge(training, &whole)?.0,
            true => Judge::Formula(crate::tuning::Formula { rule: Rule::Gcv, whole: &whole }),
            false => Judge::Folds(inner, &folds),
        };
        tuned_model(job, &judge, &whole, &shrinker)
    };
    filters.iter().map(one).collect()
}

fn tuned_model(
    job: &Job<'_>,
    judge: &Judge<'_>,
    whole: &Decomposition<'_>,
    shrinker: &Shrinker,
) -> Result<Predictor> {
    let policy = job.policy();
    let strengths = if shrinker.is_tuned() {
        let mut tuned = judge.tune(shrinker, shrinker.search(whole.spectrum()), None, policy)?;
        judge.confirm(shrinker, &mut tuned, policy.shared, None)?;
        tuned.strengths()
    } else {
        vec![shrinker.strength().unwrap_or(0.0); whole.targets()]
    };
    Predictor::of(whole, &shrinker.coordinates(whole.responses(), &strengths)?.0)
}
