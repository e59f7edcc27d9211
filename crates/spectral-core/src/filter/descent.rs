//! Gradient descent stopped early, and its limit for small steps.

use super::iteration::{MOST_STEPS, at_most};
use super::{Direction, Filter, Gain, Iteration, Step, StepSize, not_negative};
use crate::Result;

/// t steps of β ← β + ηXᵀ(y − Xβ) from 0: g = 1 − (1 − ησ²)ᵗ. It needs ησ₁² ≤ 2.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GradientDescent {
    eta: StepSize,
    steps: u64,
}

impl GradientDescent {
    /// With the step size η and the number of steps t.
    pub fn new(eta: impl Into<StepSize>, steps: u64) -> Result<Self> {
        Ok(Self { eta: eta.into().validated()?, steps: at_most(steps, MOST_STEPS)? })
    }
}

impl Filter for GradientDescent {
    fn gain(&self, direction: Direction) -> Gain {
        let one_step = Gain::keeping(self.eta.times(direction, 2.0));
        one_step.flipped().power(self.steps as f64).flipped()
    }

    fn check(&self, largest: f64) -> Result<()> {
        self.eta.check(largest, 2.0)
    }

    fn iteration(&self) -> Option<&dyn Iteration> {
        Some(self)
    }
}

impl Iteration for GradientDescent {
    fn steps(&self) -> u64 {
        self.steps
    }

    fn step(&self, _: u64, largest: f64) -> Step {
        Step::new(self.eta.eta(largest), 0.0)
    }
}

/// Gradient descent as η → 0 with T = ηt fixed: g = 1 − exp(−Tσ²).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GradientFlow {
    time: f64,
}

impl GradientFlow {
    /// Stopped at the time T ≥ 0.
    pub fn new(time: f64) -> Result<Self> {
        Ok(Self { time: not_negative("time", time)? })
    }
}

impl Filter for GradientFlow {
    fn gain(&self, direction: Direction) -> Gain {
        let log_removed = -self.time * direction.eigenvalue();
        Gain::new(-log_removed.exp_m1(), log_removed.exp())
    }
}
