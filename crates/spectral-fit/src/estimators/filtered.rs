//! One filter on a decomposition, with its strength given or chosen.

use spectral_core::{Decomposition, Estimator, Gain, Result};

use spectral_model::{Concern, Diagnostics, Model, Predictor};
use spectral_risk::estimate::wiener;

use super::{Fit, Measured, Outputs, ScoredLearner, caveats, inverse, mixed};
use crate::context::Context;
use crate::engines::{Basis, Krylov, Shrinkage, Solver, iterate_dual, with_operator};
use crate::select::{Learner, Path, Scoring, Selection, SpectralPath, select};

pub(crate) struct Filtered {
    pub shrinkage: Shrinkage,
    pub selection: Selection,
    /// Whether the coefficients come from the iteration itself, in place of its closed form.
    pub explicit: bool,
}

impl Learner for Filtered {
    fn learn(&self, basis: &Basis<'_>, context: &Context<'_>) -> Result<Predictor> {
        basis.retrying(|| self.predictor(basis, context))
    }

    fn damps(&self) -> bool {
        let is_least_squares = self.shrinkage.properties().is_ridge
            && !self.shrinkage.is_tuned()
            && self.shrinkage.strength().unwrap_or(0.0) == 0.0;
        !(is_least_squares || self.explicit)
    }
}

impl Filtered {
    fn predictor(&self, basis: &Basis<'_>, context: &Context<'_>) -> Result<Predictor> {
        let path = SpectralPath::new(basis, &self.shrinkage, context)?;
        // A strength between points of the grid is confirmed by its score, as in a whole fit.
        let strengths = if self.shrinkage.is_tuned() {
            select(&path, &self.selection, Scoring::Assess(None), context)?.strengths
        } else {
            vec![self.shrinkage.strength().unwrap_or(0.0); path.whole.targets()]
        };
        path.check(&strengths)?;
        Predictor::of(
            path.whole,
            &self.shrinkage.coordinates(path.whole.responses(), &strengths)?.0,
        )
    }
}

impl ScoredLearner for Filtered {
    fn fit(&self, basis: &Basis<'_>, outputs: &Outputs, context: &Context<'_>) -> Result<Fit> {
        if self.damps() {
            basis.tolerate();
        }
        let (selected, (predictor, freedom)) = basis.retrying(|| {
            let path = SpectralPath::new(basis, &self.shrinkage, context)?;
            let selected = select(
                &path,
                &self.selection,
                Scoring::Assess(outputs.residuals.as_ref()),
                context,
            )?;
            basis.forget_folds();
            let solved = self.solve(basis, &selected.strengths, context)?;
            Ok((selected, solved))
        })?;
        let (whole, shrinkage, rule) = (basis.whole()?, &self.shrinkage, self.selection.rule);
        let mut fit = Fit::new(predictor, Measured::of(whole))?;
        for (at, target) in fit.targets.iter_mut().enumerate() {
            target.dof = Some(freedom[at]);
            if at < Model::DIAGNOSED_TARGETS {
                let gains = shrinkage.path(&whole.response(at)?, &selected.strengths[at..=at])?;
                target.diagnostics = Some(diagnose(whole, at, &gains[0])?);
            }
        }
        fit.name_filters(shrinkage, &selected, outputs)?;
        fit.add_components(basis, (shrinkage, &selected.strengths), outputs)?;

        caveats::of_selection(&selected, &self.selection, &fit.data, context);
        if shrinkage.properties().is_ridge {
            caveats::of_penalty(&selected, &self.selection, context);
        }
        if shrinkage.estimator() == Estimator::LanczosWiener {
            context.warn(Concern::SpectrumAtHand);
        }
        caveats::of_data(basis, &fit.data, context);
        caveats::of_rows(basis, rule, context)?;
        caveats::of_filter(whole, shrinkage, rule, context);
        caveats::of_gains(basis, shrinkage, &selected, rule.scored_by(), context)?;
        if let Some(assessment) = &selected.assessment {
            let was_tuned = shrinkage.is_tuned() && !rule.is_inverse();
            fit.score(assessment, rule.scored_by(), was_tuned, context);
        }
        if let Some(tuned) = selected.tuned.as_ref().filter(|_| rule.is_inverse()) {
            inverse::explain(&mut fit, (whole, shrinkage), (&self.selection, tuned), context)?;
        }
        if shrinkage.properties().is_ridge && outputs.variance {
            mixed::explain(&mut fit, basis, (&self.selection, &selected), outputs, context)?;
        }
        Ok(fit)
    }
}

impl Filtered {
    /// Every target's model at its own strength, to full accuracy, and its degrees of freedom.
    fn solve(
        &self,
        basis: &Basis<'_>,
        strengths: &[f64],
        context: &Context<'_>,
    ) -> Result<(Predictor, Vec<f64>)> {
        let (sample, whole, shrinkage) = (basis.sample, basis.whole()?, &self.shrinkage);
        let (coordinates, freedom) = shrinkage.coordinates(whole.responses(), strengths)?;
        if self.explicit && whole.is_kernel() {
            let largest = whole.spectrum().range().1;
            return Ok((iterate_dual(sample, (shrinkage, strengths), largest, context)?, freedom));
        }
        if self.explicit {
            let (data, largest) = (sample.in_memory()?, whole.spectrum().range().1);
            let models = with_operator(&data, |x| {
                Krylov::new((sample, x), (shrinkage, Solver::Iteration), Some(largest), context)?
                    .solve(strengths)
            })?;
            return Ok((Predictor::of_targets(&models)?, freedom));
        }
        let refined = shrinkage.properties().is_ridge && is_worth_refining(whole, strengths);
        let Some(rows) = sample.rows().filter(|_| refined) else {
            return Ok((Predictor::smallest_of(whole, &coordinates)?, freedom));
        };
        context.report("refining", 0, 0)?;
        let mut model = Predictor::of(whole, &coordinates)?;
        whole.refine(rows, strengths, &mut model.coefficients, &mut model.intercepts)?;
        Ok((model, freedom))
    }
}

/// Least squares is always refined, and ridge where its penalty leaves it ill-conditioned. The
/// pass costs about ten operations for each entry of X and each target, so it has a budget.
fn is_worth_refining(whole: &Decomposition<'_>, penalties: &[f64]) -> bool {
    let (smallest, largest) = whole.spectrum().range();
    let needs = |&penalty: &f64| penalty == 0.0 || largest > 1e6 * (smallest + penalty);
    let entries = whole.rows() as f64 * whole.features() as f64;
    penalties.iter().any(needs) && (penalties.len() <= 8 || entries * penalties.len() as f64 <= 2e8)
}

/// One target along the spectrum, with the gains that it was given.
pub(super) fn diagnose(
    whole: &Decomposition<'_>,
    target: usize,
    gains: &[Gain],
) -> Result<Diagnostics> {
    let response = whole.response(target)?;
    let estimate = wiener(&response);
    Ok(Diagnostics {
        response: response.along().to_vec(),
        noise_sd: Some(estimate.noise_sd()),
        exponent: Some(estimate.exponent()),
        gains: gains.iter().map(|gain| gain.kept()).collect(),
        curve: None,
    })
}
