//! Cross-validation of anything that makes a predictor from a sample.

use spectral_core::Result;
use spectral_model::Predictor;

use crate::context::Context;
use crate::engines::{Assessment, Basis, Residuals, Retention, Sample};

/// A sample to a predictor, with whatever tuning that takes.
pub(crate) trait Learner: Sync {
    /// A predictor on the features of the basis's sample, from its rows in use alone.
    fn learn(&self, basis: &Basis<'_>, context: &Context<'_>) -> Result<Predictor>;

    /// Whether it damps weak directions and checks that it has, so that a basis may
    /// [`tolerate`](Basis::tolerate) errors in them.
    fn damps(&self) -> bool {
        false
    }

    /// Whether one fold of it may take all the memory allowed, so that folds must take turns.
    fn takes_all_memory(&self) -> bool {
        false
    }
}

/// Runs each learner afresh on the training rows of every tested fold, and scores it on the rest.
/// The learners share each fold's decompositions. There must be a fold to test.
pub(crate) fn cross_validate(
    learners: &[&dyn Learner],
    sample: &Sample<'_>,
    retention: Option<&Retention>,
    context: &Context<'_>,
) -> Result<Vec<Assessment>> {
    let (stage, count) = ("cross-validating", sample.folds());
    let learn = |training: &Sample<'_>| -> Result<Vec<Predictor>> {
        let basis = Basis::of_fold(training);
        if learners.iter().all(|learner| learner.damps()) {
            basis.tolerate();
        }
        learners.iter().map(|learner| learner.learn(&basis, context)).collect()
    };
    if sample.data().is_none() {
        let by_fold = context.each(stage, count, |fold| learn(&sample.nested(fold)?))?;
        let score = |models: Vec<Predictor>| sample.score_without_rows(&models, retention);
        return transposed(by_fold).into_iter().map(score).collect();
    }
    // A fold is scored while its features are at hand, and only the score is kept.
    let one = |fold| -> Result<Vec<_>> {
        let (training, test) = (sample.nested(fold)?, sample.test_rows(fold)?);
        let score = |model: &Predictor| {
            let mut kept =
                retention.map(|retention| Residuals::new(retention, model.intercepts.len()));
            Ok((training.score(&test, model, &mut kept)?, kept))
        };
        learn(&training)?.iter().map(score).collect()
    };
    let by_fold = if learners.iter().any(|learner| learner.takes_all_memory()) {
        (0..count).map(|fold| context.report(stage, fold, count).and_then(|()| one(fold))).collect()
    } else {
        context.each(stage, count, one)
    };
    transposed(by_fold?).into_iter().map(Assessment::of_folds).collect()
}

/// From a list for each fold to a list for each learner.
fn transposed<T>(by_fold: Vec<Vec<T>>) -> Vec<Vec<T>> {
    let mut by_learner: Vec<Vec<T>> = Vec::new();
    for fold in by_fold {
        by_learner.resize_with(fold.len(), Vec::new);
        by_learner.iter_mut().zip(fold).for_each(|(own, one)| own.push(one));
    }
    by_learner
}
