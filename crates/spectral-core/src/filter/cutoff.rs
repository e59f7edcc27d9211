//! Least squares, and hard and soft cutoffs.

use super::{Direction, Filter, Gain, not_negative, positive};
use crate::Result;

/// Least squares, with the shortest solution if there are many: g = 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ols;

impl Filter for Ols {
    fn gain(&self, _: Direction) -> Gain {
        Gain::ALL
    }
}

/// Principal-component regression: g = 1 on the strongest directions, and 0 on the rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pcr {
    components: usize,
    cutoff: f64,
}

impl Pcr {
    /// Keeps so many components, or all if there are fewer.
    pub fn new(components: usize) -> Self {
        Self { components, cutoff: 0.0 }
    }

    /// Keeps the directions whose σ² is at least `cutoff`.
    pub fn with_cutoff(cutoff: f64) -> Result<Self> {
        Ok(Self { components: usize::MAX, cutoff: not_negative("cutoff", cutoff)? })
    }
}

impl Filter for Pcr {
    fn gain(&self, direction: Direction) -> Gain {
        let kept = direction.index() < self.components && direction.eigenvalue() >= self.cutoff;
        if kept { Gain::ALL } else { Gain::NONE }
    }
}

/// g = dᵐ/(dᵐ + λᵐ) for d = σ²: ridge at m = 1, and PCR as m grows.
///
/// It is the Wiener filter for a signal whose power along each direction grows as dᵐ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SoftCutoff {
    knee: f64,
    order: f64,
}

impl SoftCutoff {
    /// With g = ½ at σ² = λ = `knee`, and the order m > 0.
    pub fn new(knee: f64, order: f64) -> Result<Self> {
        Ok(Self { knee: not_negative("lambda", knee)?.abs(), order: positive("order", order)? })
    }
}

impl Filter for SoftCutoff {
    fn gain(&self, direction: Direction) -> Gain {
        Gain::from_odds((direction.eigenvalue() / self.knee).powf(self.order))
    }
}
