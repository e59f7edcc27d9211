//! Warnings about data and rules that are known to mislead.

use spectral_core::{Decomposition, Estimator};

use crate::Rule;
use crate::auto::EMPHASISED_TARGETS;
use crate::job::Job;

pub(crate) const NO_FOLDS: &str = "holding rows out needs at least 2 rows, or 2 groups";

pub(crate) fn diverges_in_fold(eta: f64, largest: f64) -> String {
    format!("eta = {eta} diverges in a fold, where the largest that works is {largest}")
}

/// From the spreads of the features and of the targets.
pub(crate) fn of_data(job: &Job<'_>, features: &[f64], targets: &[f64]) {
    let state = if job.settings.intercept { "constant" } else { "all zero" };
    match features.iter().filter(|&&spread| spread == 0.0).count() {
        0 => {}
        1 => job.warn(format!("one feature is {state}, and has the coefficient 0")),
        count => job.warn(format!("{count} features are {state}, and have the coefficient 0")),
    }
    for target in (0..targets.len()).filter(|&target| targets[target] == 0.0) {
        job.warn_of(
            Some(target),
            format!("the target is {state}, so its coefficients are 0 and it has no R²"),
        );
    }
}

pub(crate) fn of_spectrum(job: &Job<'_>, whole: &Decomposition<'_>) {
    let (rank, rule, name) = (whole.spectrum().rank(), job.rule, job.name());
    let family = job.spec().map_or("", |spec| spec.name());
    let varying = whole.feature_spreads().iter().filter(|&&spread| spread > 0.0).count();
    if family == "ols" && rank < varying {
        job.warn(format!(
            "the {varying} features have rank {rank}, so least squares has many solutions; this is the shortest"
        ));
    }
    if let Some(k) =
        job.spec().filter(|spec| spec.strength_name() == Some("k")).and_then(|spec| spec.strength())
        && k > rank as f64
    {
        job.warn(format!("k = {k} is above the rank, {rank}, so this is least squares"));
    }
    if job.is(Estimator::Auto) && whole.targets() > EMPHASISED_TARGETS {
        job.warn(format!(
            "with more than {EMPHASISED_TARGETS} targets, auto leaves out its two members on correlation-weighted columns"
        ));
    }
    if !rule.is_formula() {
        return;
    }
    let iterates =
        job.spec().is_some_and(|spec| matches!(spec.strength_name(), Some("steps" | "time")));
    let interpolates = rank == whole.responses().dimensions();
    let why = match rule {
        _ if job.is(Estimator::Auto) => {
            "covers only the members on the plain columns, and is optimistic".into()
        }
        _ if !job.is(Estimator::Filter) => {
            format!("counts Σg as the degrees of freedom, but {name} depends on y and uses more")
        }
        Rule::Gcv if interpolates => {
            "is unreliable with as many features as rows, where it can favour fitting every row"
                .into()
        }
        Rule::Gcv if iterates => "is not consistent for early-stopped gradient descent".into(),
        Rule::Sure if interpolates => {
            "needs the noise level, which is only roughly known with as many features as rows"
                .into()
        }
        Rule::Evidence if family == "pcr" || iterates && family != "flow" => {
            format!(
                "is approximate for {name}, which keeps some directions whole and so implies no proper prior"
            )
        }
        _ => return,
    };
    job.warn(format!("{rule} {why}; cv is safer"));
}
