//! Adam (Kingma and Ba 2015), on the full gradient.

use std::ops::ControlFlow;

use super::{Loss, Run, check_steps, drive};
use crate::{Error, Operator, Result};

/// β ← β + rate · m/(√v + ε), where m and v are running means of the negative gradient and its
/// square, corrected for starting at zero. It is not linear in y, so it is not a filter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Adam {
    rate: f64,
    steps: u64,
    decays: (f64, f64),
    epsilon: f64,
}

fn positive(name: &'static str, value: f64) -> Result<f64> {
    if value > 0.0 && value.is_finite() {
        return Ok(value);
    }
    Err(Error::setting(name, value, "positive and finite"))
}

impl Adam {
    /// With the decay rates 0.9 and 0.999, and ε = 10⁻⁸.
    pub fn new(rate: f64, steps: u64) -> Result<Self> {
        let (rate, steps) = (positive("the rate", rate)?, check_steps(steps)?);
        Ok(Self { rate, steps, decays: (0.9, 0.999), epsilon: 1e-8 })
    }

    /// Sets the decay rates of m and of v, each at least 0 and below 1.
    pub fn with_decays(self, first: f64, second: f64) -> Result<Self> {
        match [first, second].into_iter().find(|decay| !(0.0..1.0).contains(decay)) {
            Some(decay) => Err(Error::setting("a decay rate", decay, "at least 0 and below 1")),
            None => Ok(Self { decays: (first, second), ..self }),
        }
    }

    /// Sets ε > 0.
    pub fn with_epsilon(self, epsilon: f64) -> Result<Self> {
        Ok(Self { epsilon: positive("epsilon", epsilon)?, ..self })
    }

    /// Iterates from zero. After each step, `visit` gets the steps so far and the coefficients.
    pub fn run(
        &self,
        x: &dyn Operator,
        y: &[f64],
        visit: impl FnMut(u64, &[f64]) -> ControlFlow<()>,
    ) -> Result<Run> {
        let (mut loss, mut means) = (Loss::new(x, y)?, vec![(0.0, 0.0); x.columns()]);
        let (first, second) = self.decays;
        let advance = |index: u64, coefficients: &mut [f64]| {
            let filled = |decay: f64| 1.0 - decay.powi(index as i32 + 1);
            let (m_filled, v_filled) = (filled(first), filled(second));
            for (j, (g, (m, v))) in loss.downhill(coefficients)?.iter().zip(&mut means).enumerate()
            {
                *m = first * *m + (1.0 - first) * g;
                *v = second * *v + (1.0 - second) * g * g;
                if *v == f64::INFINITY {
                    return Err(Error::Magnitude { what: "the gradient", column: j });
                }
                coefficients[j] +=
                    self.rate * (*m / m_filled) / ((*v / v_filled).sqrt() + self.epsilon);
            }
            Ok(true)
        };
        drive(x.columns(), self.steps, advance, visit)
    }
}
