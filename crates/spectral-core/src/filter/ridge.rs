//! Ridge, and the two ways to repeat it.

use std::f64::consts::LN_2;

use super::{Direction, Filter, Gain, not_negative, positive};
use crate::{Error, Result};

/// Minimises ‖y − Xβ‖² + λ‖β‖²: g = σ²/(σ² + λ).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ridge {
    penalty: f64,
}

impl Ridge {
    /// Ridge with the penalty λ ≥ 0, which is scikit-learn's `alpha`.
    pub fn new(penalty: f64) -> Result<Self> {
        Ok(Self { penalty: not_negative("lambda", penalty)? })
    }
}

impl Filter for Ridge {
    fn gain(&self, direction: Direction) -> Gain {
        Gain::from_odds(direction.eigenvalue() / self.penalty.abs())
    }
}

/// Ridge refitted to its residuals, m fits in all: g = 1 − (λ/(σ² + λ))ᵐ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IteratedRidge {
    ridge: Ridge,
    order: f64,
}

impl IteratedRidge {
    /// With the penalty λ and the order m > 0.
    pub fn new(penalty: f64, order: f64) -> Result<Self> {
        Ok(Self { ridge: Ridge::new(penalty)?, order: positive("order", order)? })
    }

    /// With g = ½ at σ² = `knee`.
    pub fn with_knee(knee: f64, order: f64) -> Result<Self> {
        Self::new(penalty_at(knee, knee_ratio(order)?.recip())?, order)
    }
}

impl Filter for IteratedRidge {
    fn gain(&self, direction: Direction) -> Gain {
        self.ridge.gain(direction).flipped().power(self.order).flipped()
    }
}

/// Ridge refitted to its fitted values, m fits in all: g = (σ²/(σ² + λ))ᵐ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RidgePower {
    ridge: Ridge,
    order: f64,
}

impl RidgePower {
    /// With the penalty λ and the order m > 0.
    pub fn new(penalty: f64, order: f64) -> Result<Self> {
        Ok(Self { ridge: Ridge::new(penalty)?, order: positive("order", order)? })
    }

    /// With g = ½ at σ² = `knee`.
    pub fn with_knee(knee: f64, order: f64) -> Result<Self> {
        Self::new(penalty_at(knee, knee_ratio(order)?)?, order)
    }
}

impl Filter for RidgePower {
    fn gain(&self, direction: Direction) -> Gain {
        self.ridge.gain(direction).power(self.order)
    }
}

/// λ = `knee` · `factor`. If that overflowed or vanished, the knee would be somewhere else.
fn penalty_at(knee: f64, factor: f64) -> Result<f64> {
    match not_negative("knee", knee)? {
        0.0 => Ok(0.0),
        _ if (knee * factor).is_normal() => Ok(knee * factor),
        _ => Err(Error::setting(
            "knee",
            knee,
            "within reach of a positive, finite lambda at this order",
        )),
    }
}

/// 2^(1/m) − 1.
fn knee_ratio(order: f64) -> Result<f64> {
    Ok((LN_2 / positive("order", order)?).exp_m1())
}
