//! Bands: one filter on several weightings of the columns, of which each target keeps its best.
//!
//! A weighting is a basis like any other, so one decomposition serves every target and strength,
//! and any filter and rule can judge it.

pub(crate) mod candidates;
mod held_out;

use std::sync::{Arc, Mutex, PoisonError};

use held_out::Gathered;
use rayon::prelude::*;
use spectral_core::Result;

use super::{Filtered, Fit, Measured, ScoredLearner, Wanted};
use crate::concern::Concern;
use crate::context::Context;
use crate::engines::{Basis, Retention};
use crate::model::{FeatureMaps, Predictor, SharedPosterior};
use crate::rule::Rule;
use crate::select::{Criterion, Formula, Learner, Scoring, Selected, SpectralPath, select};

pub(crate) struct Banded {
    pub filter: Filtered,
    /// Of the weights that are drawn for many bands.
    pub seed: u64,
}

/// What the targets that chose one weighting have in common.
struct Shared {
    concerns: Vec<(Concern, Vec<usize>)>,
    posteriors: Vec<SharedPosterior>,
    /// Those of the held-out rows, if they are gathered.
    weights: Vec<f64>,
}

impl Banded {
    /// Chooses each target's strength on one weighting, and gives what the rule minimises there.
    fn judge(
        &self,
        basis: &Basis<'_>,
        retention: Option<&Retention>,
        context: &Context<'_>,
    ) -> Result<(Selected, Vec<f64>)> {
        let Filtered { shrinkage, selection, .. } = &self.filter;
        let path = SpectralPath::new(basis, shrinkage, context)?;
        let selected = select(&path, selection, Scoring::Assess(retention), context)?;
        let mut errors = match (&selected.tuned, &selected.assessment) {
            (Some(tuned), _) => tuned.least_errors(selection.shared),
            (None, Some(assessment)) if selection.rule.holds_rows_out() => {
                assessment.errors.clone()
            }
            (None, _) => {
                let rule = if selection.rule.is_formula() { selection.rule } else { Rule::Gcv };
                let formula = Formula { rule, whole: path.whole, shrinkage };
                formula.minimised(&selected.strengths)?.unwrap_or_default()
            }
        };
        if selection.shared {
            let total = errors.iter().sum();
            errors.fill(total);
        }
        Ok((selected, errors))
    }

    /// Tries every weighting, and keeps for each target what `attempt` made of its best. That is
    /// given the weights of the bands and each target's least error so far, and returns the errors
    /// with, unless none is better, a result for each target.
    fn search<T: Send>(
        &self,
        basis: &Basis<'_>,
        context: &Context<'_>,
        attempt: impl Fn(&Basis<'_>, &[f64], &[f64]) -> Result<(Vec<f64>, Vec<T>)> + Sync,
    ) -> Result<Vec<T>> {
        let (bands, whole) = (basis.sample.features.description().layout.bands(), basis.whole()?);
        let (factors, spreads) = (whole.column_factors(), whole.feature_spreads());
        let size =
            |columns: &[usize]| columns.iter().map(|&j| (factors[j] * spreads[j]).powi(2)).sum();
        let sizes: Vec<_> = bands.iter().map(|band| size(band.columns())).collect();
        let others = candidates::weights(&sizes, self.seed);

        let (mut least, mut best) = attempt(basis, &vec![1.0; bands.len()], &[])?;
        // Each weighting holds results for every target, so only a few are under way at once.
        let wave = rayon::current_num_threads();
        for (at, some) in others.chunks(wave).enumerate() {
            context.report("weighing the bands", 1 + at * wave, 1 + others.len())?;
            let one = |weights: &Vec<f64>| {
                let mut columns = vec![0.0; factors.len()];
                for (band, weight) in bands.iter().zip(weights) {
                    band.columns().iter().for_each(|&j| columns[j] = weight.sqrt());
                }
                attempt(&basis.reweighted(columns), weights, &least)
            };
            for outcome in some.par_iter().map(one).collect::<Vec<_>>() {
                let (errors, results) = outcome?;
                for (target, result) in results.into_iter().enumerate() {
                    if is_better(errors[target], least[target]) {
                        (least[target], best[target]) = (errors[target], result);
                    }
                }
            }
        }
        Ok(best)
    }
}

/// A tie, as between weightings that all shrink a target to nothing, goes to the earlier one.
fn is_better(error: f64, least: f64) -> bool {
    error.is_finite() && (!least.is_finite() || error < least - 1e-9 * least.abs())
}

fn improves(errors: &[f64], least: &[f64]) -> bool {
    least.is_empty() || errors.iter().zip(least).any(|(&error, &least)| is_better(error, least))
}

impl Learner for Banded {
    fn learn(&self, basis: &Basis<'_>, context: &Context<'_>) -> Result<Predictor> {
        let each = self.search(basis, &context.aside(), |basis, _, least| {
            let (selected, errors) = self.judge(basis, None, &context.aside())?;
            if !improves(&errors, least) {
                return Ok((errors, Vec::new()));
            }
            let whole = basis.whole()?;
            let shrunk =
                self.filter.shrinkage.coordinates(whole.responses(), &selected.strengths)?;
            Ok((errors, Fit::new(Predictor::of(whole, &shrunk.0)?, Measured::of(whole)).targets))
        })?;
        Predictor::of_targets(&each)
    }
}

impl ScoredLearner for Banded {
    fn fit(&self, basis: &Basis<'_>, wanted: &Wanted, context: &Context<'_>) -> Result<Fit> {
        let report = wanted.residuals.as_ref().and_then(|retention| retention.report.as_ref());
        let each = self.search(basis, context, |basis, weights, least| {
            let (aside, gathered) = (context.aside(), Arc::<Mutex<Gathered>>::default());
            let report = report.map(|_| Gathered::report(&gathered));
            let retention = wanted.residuals.clone().map(|own| Retention { report, ..own });
            let (selected, errors) = self.judge(basis, retention.as_ref(), &aside)?;
            if !improves(&errors, least) {
                return Ok((errors, Vec::new()));
            }
            let Fit { targets, posteriors, data, .. } =
                self.filter.complete(basis, &selected, wanted, &aside)?;
            let rows =
                std::mem::take(&mut *gathered.lock().unwrap_or_else(PoisonError::into_inner));
            let shared = Shared { concerns: aside.concerns(), posteriors, weights: rows.weights };
            let (shared, mut columns) = (Arc::new(shared), rows.targets.into_iter());
            let results = targets.into_iter().map(|mut target| {
                target.effects.band_weights = weights.to_vec();
                target.score.iter_mut().for_each(|score| score.used_for_tuning = true);
                if target.diagnostics.as_ref().is_some_and(|own| !own.gains.is_empty()) {
                    target.singular_values.clone_from(&data.singular_values);
                }
                (target, columns.next().unwrap_or_default(), Arc::clone(&shared))
            });
            Ok((errors, results.collect()))
        })?;

        let data = Measured::of(basis.whole()?);
        let mut fit =
            Fit { maps: FeatureMaps::default(), targets: Vec::new(), posteriors: Vec::new(), data };
        let (mut rows, mut winners) =
            (Gathered::default(), Vec::<(Arc<Shared>, Vec<usize>)>::new());
        for (at, (target, column, shared)) in each.into_iter().enumerate() {
            fit.targets.push(target);
            rows.targets.push(column);
            match winners.iter_mut().find(|winner| Arc::ptr_eq(&winner.0, &shared)) {
                Some((_, targets)) => targets.push(at),
                None => winners.push((shared, vec![at])),
            }
        }
        for (shared, own) in winners {
            let Some(Shared { concerns, posteriors, weights }) = Arc::into_inner(shared) else {
                continue;
            };
            let is_own = |target: &usize| own.binary_search(target).is_ok();
            for (concern, targets) in concerns {
                if targets.is_empty() {
                    context.warn(concern.clone());
                }
                targets
                    .into_iter()
                    .filter(is_own)
                    .for_each(|at| context.warn_of(at, concern.clone()));
            }
            for mut shared in posteriors {
                shared.targets.retain(|target| is_own(&target.0));
                fit.posteriors.push(shared);
            }
            rows.weights = weights;
        }
        report.into_iter().try_for_each(|report| rows.send(report))?;
        Ok(fit)
    }
}
