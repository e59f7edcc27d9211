//! Coefficients from the iteration itself, in place of its closed form.

use std::ops::ControlFlow;

use spectral_core::{Error, Filter, Result};
use spectral_iter::{Descent, Operator, Stop};

use crate::context::Context;

pub(crate) fn not_an_iteration(filter: &str) -> Error {
    Error::Unsuitable(format!(
        "{filter} is not an iteration, so it can't be run explicitly; gd, schedule, momentum, nesterov and nu can"
    ))
}

/// Runs a filter's iteration on a prepared response, where `largest` is the design's largest σ².
/// `visit` gets each step and its iterate.
pub(super) fn descend(
    (x, largest): (&dyn Operator, f64),
    y: &[f64],
    filter: &dyn Filter,
    context: &Context<'_>,
    mut visit: impl FnMut(u64, &[f64]),
) -> Result<Vec<f64>> {
    let steps = filter.iteration().ok_or_else(|| not_an_iteration("the filter"))?.steps();
    let run = Descent::with_largest(x, filter, largest)?.run(y, |step, iterate| {
        visit(step, iterate);
        match context.report("iterating", step as usize, steps as usize) {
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
