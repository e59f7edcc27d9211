//! What the filters of first-order iterations share.

use super::{Direction, Gain, positive};
use crate::{Error, Result};

/// The most steps of a filter whose cost doesn't grow with them. Doubles count this far exactly.
pub(crate) const MOST_STEPS: u64 = 1_000_000_000_000_000;

/// The most steps of a filter that stores and evaluates each one.
pub(crate) const MOST_LISTED_STEPS: u64 = 1_000_000;

/// A first-order iteration on ½‖y − Xβ‖² from β = 0, as a list of [`Step`]s.
pub trait Iteration {
    /// The number of steps.
    fn steps(&self) -> u64;

    /// The step at `index`, from 0, for a design whose largest σ² is `largest`.
    fn step(&self, index: u64, largest: f64) -> Step;
}

/// β ← β + momentum · (β − β_before) + rate · Xᵀ(y − X·point).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// What the gradient is multiplied by.
    pub rate: f64,
    /// What the previous move is multiplied by.
    pub momentum: f64,
    /// Whether the point is β + momentum · (β − β_before), as in Nesterov's method, or β itself.
    pub look_ahead: bool,
}

impl Step {
    /// A step with its gradient taken at β.
    pub fn new(rate: f64, momentum: f64) -> Self {
        Self { rate, momentum, look_ahead: false }
    }
}

/// The step size η. A plain number converts into one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum StepSize {
    /// η = 1/σ₁², for whichever spectrum the filter meets.
    #[default]
    Auto,
    /// A given η > 0.
    Fixed(f64),
}

impl From<f64> for StepSize {
    fn from(eta: f64) -> Self {
        Self::Fixed(eta)
    }
}

impl StepSize {
    pub(super) fn validated(self) -> Result<Self> {
        match self {
            Self::Auto => Ok(self),
            Self::Fixed(eta) => positive("eta", eta).map(Self::Fixed),
        }
    }

    pub(crate) fn eta(self, largest: f64) -> f64 {
        match self {
            Self::Auto => largest.recip(),
            Self::Fixed(eta) => eta,
        }
    }

    /// Refuses ησ₁² above `limit`, but for the rounding of σ₁.
    pub(super) fn check(self, largest: f64, limit: f64) -> Result<()> {
        let eta = self.eta(largest);
        if eta * largest <= limit * (1.0 + 1e-12) {
            return Ok(());
        }
        Err(Error::Diverges { eta, largest: limit / largest })
    }

    /// ησ², held to `limit` so that the rounding which `check` allows can't grow over many steps.
    pub(super) fn times(self, direction: Direction, limit: f64) -> f64 {
        (self.eta(direction.largest()) * direction.eigenvalue()).min(limit)
    }
}

pub(super) fn at_most(steps: u64, most: u64) -> Result<u64> {
    if steps <= most {
        Ok(steps)
    } else {
        Err(Error::setting("steps", steps, format!("at most {most}")))
    }
}

/// Runs one direction through `(rate, momentum)` steps, where a rate of 1 means ησ² = `unit`.
///
/// g and the residual 1 − g each take the same moves, so neither is a difference from 1.
pub(super) fn follow(steps: impl Iterator<Item = (f64, f64)>, unit: f64) -> Gain {
    let (mut kept, mut removed, mut velocity) = (0.0, 1.0, 0.0);
    for (rate, momentum) in steps {
        velocity = momentum * velocity + rate * unit * removed;
        kept += velocity;
        removed -= velocity;
        // Subnormal numbers are very slow, and nothing is left to move.
        if f64::abs(removed) + f64::abs(velocity) < 1e-290 {
            return Gain::ALL;
        }
    }
    Gain::new(kept, removed)
}
