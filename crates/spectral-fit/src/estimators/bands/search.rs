//! Which weighting of the bands suits each target best.

use rayon::prelude::*;
use spectral_core::{Result, Rows};
use spectral_model::Rule;

use super::{Banded, candidates};
use crate::context::Context;
use crate::engines::Basis;
use crate::select::{Criterion, Formula, Learner, Path, Scoring, Selection, SpectralPath, select};

/// Weightings are compared at one in so many points of a search, since only the depth of each
/// curve's minimum counts, and interpolation gives that.
const THINNING: usize = 2;

/// A weighting of the bands, and the targets that it suits best in increasing order.
pub(super) struct Choice {
    pub weights: Vec<f64>,
    pub targets: Vec<usize>,
}

/// What each column is multiplied by, for these `weights` of the bands.
pub(super) fn column_weights(basis: &Basis<'_>, weights: &[f64]) -> Vec<f64> {
    let features = &basis.sample.features;
    let mut columns = vec![0.0; features.shape().features];
    for (band, weight) in features.description().layout.bands().iter().zip(weights) {
        band.columns().iter().for_each(|&j| columns[j] = weight.sqrt());
    }
    columns
}

/// A tie, as between weightings that all shrink a target to nothing, goes to the earlier one.
fn is_better(error: f64, least: f64) -> bool {
    error.is_finite() && (!least.is_finite() || error < least - 1e-9 * least.abs())
}

impl Banded {
    /// What the rule minimises on one weighting, for each target at its best strength.
    fn judge(&self, basis: &Basis<'_>, context: &Context<'_>) -> Result<Vec<f64>> {
        let (shrinkage, selection) = (&self.filter.shrinkage, &self.filter.selection);
        let path = SpectralPath::new(basis, shrinkage, context)?.for_ranking();
        let thins = selection.grid.is_none() && !path.search().is_whole();
        let thinned = thins.then(|| path.search().grid().into_iter().step_by(THINNING).collect());
        let grid = thinned.or_else(|| selection.grid.clone());
        let scoring = if shrinkage.is_tuned() { Scoring::Skip } else { Scoring::Assess(None) };
        let selected = select(
            &path,
            &Selection { grid, one_se: false, ..selection.clone() },
            scoring,
            context,
        )?;
        let mut errors = match (selected.tuned, selected.assessment) {
            (Some(tuned), _) => tuned.least_errors(thins.then(|| path.search()).as_ref()),
            (None, Some(assessment)) if selection.rule.holds_rows_out() => assessment.errors,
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
        Ok(errors)
    }

    /// Tries every weighting, and returns those that some target takes.
    pub(super) fn search(&self, basis: &Basis<'_>, context: &Context<'_>) -> Result<Vec<Choice>> {
        let judge = |basis: &Basis<'_>| {
            if self.filter.damps() {
                basis.tolerate();
            }
            basis.retrying(|| self.judge(basis, &context.aside()))
        };
        let mut least = judge(basis)?;
        let (bands, whole) = (basis.sample.features.description().layout.bands(), basis.whole()?);
        let (factors, spreads) = (whole.column_factors(), whole.feature_spreads());
        let size =
            |columns: &[usize]| columns.iter().map(|&j| (factors[j] * spreads[j]).powi(2)).sum();
        let sizes: Vec<_> = bands.iter().map(|band| size(band.columns())).collect();
        let mut all = candidates::weights(&sizes, self.seed);
        all.insert(0, vec![1.0; bands.len()]);

        let (mut best, mut tried) = (vec![0; least.len()], 1);
        // Each weighting holds a decomposition with every target, so only a few are under way at once.
        for wave in all[1..].chunks(rayon::current_num_threads()) {
            context.report("weighing the bands", tried, all.len())?;
            let one = |weights: &Vec<f64>| judge(&basis.reweighted(column_weights(basis, weights)));
            for errors in wave.par_iter().map(one).collect::<Vec<_>>() {
                for (target, error) in errors?.into_iter().enumerate() {
                    if is_better(error, least[target]) {
                        (least[target], best[target]) = (error, tried);
                    }
                }
                tried += 1;
            }
        }
        let mut choices: Vec<_> =
            all.into_iter().map(|weights| Choice { weights, targets: Vec::new() }).collect();
        best.into_iter().enumerate().for_each(|(target, at)| choices[at].targets.push(target));
        choices.retain(|choice| !choice.targets.is_empty());
        Ok(choices)
    }
}
