//! Coefficients from the iteration itself, in place of its closed form.

use std::ops::ControlFlow;

use spectral_core::{Data, Error, Filter, Result};
use spectral_iter::{Descent, Operator, Preparation, Prepared, Stop};

use crate::job::Job;
use crate::tuning::Shrinker;
use crate::{Predictor, Regression};

pub(crate) fn not_an_iteration(job: &Job<'_>) -> Error {
    Error::Unsuitable(format!(
        "{} is not an iteration, so it can't be run explicitly; gd, schedule, momentum, nesterov and nu can",
        job.name()
    ))
}

impl Regression {
    pub(crate) fn preparation(&self) -> Preparation {
        Preparation::new().intercept(self.intercept).scale(self.scale)
    }
}

/// A weight for every row of X, which is zero for those not in use.
pub(crate) fn weights_in_use(data: &Data<'_>) -> Vec<f64> {
    let mut weights = vec![0.0; data.x().nrows()];
    data.indices().for_each(|row| weights[row] += data.weight(row));
    weights
}

/// Runs a filter's iteration on a prepared response. `visit` gets each step and its iterate.
pub(crate) fn descend(
    job: &Job<'_>,
    (x, largest): (&Prepared<'_>, f64),
    y: &[f64],
    filter: &dyn Filter,
    mut visit: impl FnMut(u64, &[f64]),
) -> Result<Vec<f64>> {
    let steps = filter.iteration().ok_or_else(|| not_an_iteration(job))?.steps();
    let run = Descent::with_largest(x, filter, largest)?.run(y, |step, iterate| {
        visit(step, iterate);
        match job.report("iterating", step as usize, steps as usize) {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        }
    })?;
    if run.stop() == Stop::Interrupted {
        Err(Error::Interrupted)
    } else {
        Ok(run.coefficients().to_vec())
    }
}

/// Each target's model at its own strength. `largest` is the prepared design's largest σ².
pub(crate) fn iterate(
    job: &Job<'_>,
    data: Option<&Data<'_>>,
    shrinker: &Shrinker,
    strengths: &[f64],
    largest: f64,
) -> Result<Predictor> {
    let filters = shrinker.filters(strengths)?.ok_or_else(|| not_an_iteration(job))?;
    let data = data.ok_or_else(|| {
        Error::Unsuitable(
            "an explicit iteration needs the data in memory; allow more memory".into(),
        )
    })?;
    let x: &dyn Operator = &data.x();
    let prepared = job.settings.preparation().prepare(x, Some(&weights_in_use(data)))?;
    let one = |(filter, y): (&std::sync::Arc<dyn Filter>, spectral_core::faer::ColRef<'_, f64>)| {
        let target = prepared.target(&y.iter().copied().collect::<Vec<_>>())?;
        prepared.restore(
            &descend(job, (&prepared, largest), target.values(), filter, |_, _| {})?,
            &target,
        )
    };
    let models = filters.iter().zip(data.y().col_iter()).map(one).collect::<Result<Vec<_>>>()?;
    Predictor::new(models.iter().map(|(coefficients, intercept)| (*intercept, &coefficients[..])))
}
