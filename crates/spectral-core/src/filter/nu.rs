//! Brakhage's ν-method.

use super::iteration::{MOST_LISTED_STEPS, at_most, follow};
use super::{Direction, Filter, Gain, Iteration, Step, StepSize};
use crate::{Error, Result};

/// Accelerated Landweber iteration: t steps regularise about as t² steps of gradient descent do.
/// 1 − g is a Jacobi polynomial in ησ², and it needs ησ₁² ≤ 1.
#[derive(Clone, Debug, PartialEq)]
pub struct NuMethod {
    eta: StepSize,
    /// Each step's rate, relative to η, and its momentum.
    steps: Vec<(f64, f64)>,
}

impl NuMethod {
    /// With the qualification ν > 0.
    pub fn new(nu: f64, eta: impl Into<StepSize>, steps: u64) -> Result<Self> {
        if !(nu > 0.0 && nu <= 1e6) {
            return Err(Error::setting("nu", nu, "positive and at most 1000000"));
        }
        let step = |i: u64| {
            if i == 1 {
                return ((4.0 * nu + 2.0) / (4.0 * nu + 1.0), 0.0);
            }
            let i = i as f64;
            let shared =
                (2.0 * i + 2.0 * nu - 1.0) / ((i + 2.0 * nu - 1.0) * (2.0 * i + 4.0 * nu - 1.0));
            let momentum = shared * (i - 1.0) * (2.0 * i - 3.0) / (2.0 * i + 2.0 * nu - 3.0);
            (4.0 * shared * (i + nu - 1.0), momentum)
        };
        let steps = (1..=at_most(steps, MOST_LISTED_STEPS)?).map(step).collect();
        Ok(Self { eta: eta.into().validated()?, steps })
    }
}

impl Filter for NuMethod {
    fn gain(&self, direction: Direction) -> Gain {
        follow(self.steps.iter().copied(), self.eta.times(direction, 1.0))
    }

    fn check(&self, largest: f64) -> Result<()> {
        self.eta.check(largest, 1.0)
    }

    fn iteration(&self) -> Option<&dyn Iteration> {
        Some(self)
    }
}

impl Iteration for NuMethod {
    fn steps(&self) -> u64 {
        self.steps.len() as u64
    }

    fn step(&self, index: u64, largest: f64) -> Step {
        let (rate, momentum) = self.steps.get(index as usize).copied().unwrap_or_default();
        Step::new(rate * self.eta.eta(largest), momentum)
    }
}
