//! The learners that a user can ask for, each of which also scores and explains its fit.

mod auto;
mod bands;
mod caveats;
mod components;
mod filtered;
mod gblup;
mod inverse;
mod matrix_free;
mod mixed;
mod nested;
mod stack;

pub(crate) use auto::Auto;
pub(crate) use bands::Banded;
pub(crate) use bands::candidates::count as band_candidates;
pub(crate) use filtered::Filtered;
pub(crate) use gblup::{Gblup, Individuals};
pub(crate) use matrix_free::MatrixFree;
pub(crate) use nested::Nested;
use spectral_core::{Decomposition, Result};
use spectral_model::{
    Concern, FeatureMaps, Layout, MixedPosterior, Model, Predictor, Rule, Score, SharedPosterior,
    TargetModel, Unscored,
};
pub(crate) use stack::{Stacked, curvature};

use crate::context::Context;
use crate::engines::{Assessment, Basis, Retention, Shrinkage};
use crate::select::{Learner, Selected};

/// What a fit keeps beyond its model and its score.
#[derive(Clone, Default)]
pub(crate) struct Outputs {
    pub residuals: Option<Retention>,
    /// Whether every target keeps its selection curve, and not just the first few.
    pub curves: bool,
    /// What the standard errors of predictions need.
    pub uncertainty: bool,
    /// Whether ridge's variance components and fixed effects mean anything, as they don't for classes.
    pub variance: bool,
    /// Whether `pls` and `pcr` keep their components.
    pub components: bool,
    /// Whether the first target keeps each row's leverage.
    pub leverage: bool,
    /// Whether a mixed model tests each feature, and whether it ranks the rows.
    pub scan: bool,
    pub ranking: bool,
}

/// A learner that can be the whole of a fit.
pub(crate) trait ScoredLearner: Learner {
    /// What [`Learner::learn`] gives, with its score, its diagnostics and any warnings.
    fn fit(&self, basis: &Basis<'_>, outputs: &Outputs, context: &Context<'_>) -> Result<Fit>;
}

/// A model of a sample's features, before its warnings are worded.
pub(crate) struct Fit {
    /// Maps of the learner's own, which follow those of the sample.
    pub maps: FeatureMaps,
    /// The parts of the features that those make, if they are not the sample's.
    pub layout: Option<Layout>,
    pub targets: Vec<TargetModel>,
    pub posteriors: Vec<SharedPosterior>,
    pub mixed_posteriors: Vec<MixedPosterior>,
    pub data: Measured,
    /// The number of folds that gave the score, if they are not the sample's own.
    pub folds: Option<usize>,
}

/// What a fit has measured of its sample.
pub(crate) struct Measured {
    pub rows: usize,
    pub singular_values: Option<Vec<f64>>,
    pub feature_means: Vec<f64>,
    pub feature_spreads: Vec<f64>,
    pub target_spreads: Vec<f64>,
    /// The fixed features that are constant, or that depend on those before them.
    pub dependent_fixed: Vec<usize>,
}

impl Measured {
    pub fn of(whole: &Decomposition<'_>) -> Self {
        Self {
            rows: whole.rows(),
            singular_values: Some(whole.spectrum().singular_values().to_vec()),
            feature_means: whole.feature_means(),
            feature_spreads: whole.feature_spreads(),
            target_spreads: whole.target_spreads(),
            dependent_fixed: whole.dependent_fixed().to_vec(),
        }
    }
}

impl Fit {
    /// A model for each target, with nothing yet but its coefficients.
    pub fn new(predictor: Predictor, data: Measured) -> Result<Self> {
        let (maps, targets) = predictor.into_targets(&data.feature_means)?;
        Ok(Self { maps, ..Self::of(targets, data) })
    }

    /// Some models of the sample's own features.
    pub fn of(targets: Vec<TargetModel>, data: Measured) -> Self {
        let (maps, posteriors, mixed_posteriors) = Default::default();
        Self { maps, layout: None, targets, posteriors, mixed_posteriors, data, folds: None }
    }

    /// Names each target's filter, and gives it the curve that chose its strength.
    fn name_filters(
        &mut self,
        shrinkage: &Shrinkage,
        selected: &Selected,
        outputs: &Outputs,
    ) -> Result<()> {
        for (at, (target, &strength)) in
            self.targets.iter_mut().zip(&selected.strengths).enumerate()
        {
            target.filter = shrinkage.name_at(strength)?;
            target.strength = selected.tuned.as_ref().map(|_| strength).or(shrinkage.strength());
            let has_curve = outputs.curves || at < Model::DIAGNOSED_TARGETS;
            if let Some(tuned) = selected.tuned.as_ref().filter(|_| has_curve) {
                target.diagnostics.get_or_insert_default().curve =
                    Some(tuned.curve(at, shrinkage.strength_name()));
            }
        }
        Ok(())
    }

    /// Gives each target its score, intervals and held-out predictions.
    pub fn score(
        &mut self,
        assessment: &Assessment,
        rule: Rule,
        used_for_tuning: bool,
        context: &Context<'_>,
    ) {
        for (target, (model, &mse)) in self.targets.iter_mut().zip(&assessment.errors).enumerate() {
            if mse.is_finite() {
                let r2 = Some(1.0 - mse / self.data.target_spreads[target].powi(2))
                    .filter(|r2| r2.is_finite());
                model.score = Some(Score { rule, mse, r2, used_for_tuning });
            } else {
                context.warn_of(
                    target,
                    Concern::NoScore { why: Unscored::NoFreedom { rule }, by_gcv: false },
                );
            }
        }
        assessment.residuals.iter().for_each(|residuals| residuals.attach(&mut self.targets));
    }
}
