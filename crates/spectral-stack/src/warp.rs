//! A logarithm that makes a skewed response symmetric, and the way back.

use serde::{Deserialize, Serialize};

use crate::training::Training;
use crate::view::{bounds, standardisation};

/// A response whose skewness is below this is left as it is.
const LEAST_SKEWNESS: f64 = 0.4;
/// The origin lies at least so many standard deviations beyond the last value.
const LEAST_GAP: f64 = 0.1;

/// t = ln(sign × (y − origin)), where the origin lies beyond the short tail.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Warp {
    sign: f64,
    origin: f64,
    /// A predicted t is kept within these, since the exponential would magnify an extrapolation.
    bounds: (f64, f64),
    /// The mean of eᵗ over e to the predicted t, which corrects a median to a mean.
    correction: f64,
}

fn skewness(values: &[f64], training: &Training) -> f64 {
    let (mean, by) = standardisation(values, training, true);
    training.mean(values.iter().map(|value| ((value - mean) * by).powi(3)))
}

impl Warp {
    /// The warp that leaves a standardised response no skewness, with the warped rows.
    pub fn learn(training: &Training) -> Option<(Self, Training)> {
        let skew = skewness(&training.y, training);
        if skew.abs() < LEAST_SKEWNESS {
            return None;
        }
        let sign = skew.signum();
        let edge = training.y.iter().map(|y| sign * y).fold(f64::INFINITY, f64::min);
        let warped =
            |gap: f64| training.y.iter().map(|y| (sign * y - edge + gap).ln()).collect::<Vec<_>>();
        let (mut low, mut high) = (LEAST_GAP, 100.0);
        for _ in 0..20 {
            let middle = (low * high).sqrt();
            *(if skewness(&warped(middle), training) < 0.0 { &mut low } else { &mut high }) =
                middle;
        }
        let y = warped(high);
        let warp = Self { sign, origin: sign * (edge - high), bounds: bounds(&y), correction: 1.0 };
        Some((warp, Training { y, ..training.clone() }))
    }

    /// The same warp, corrected so that held-out predictions of `warped` have the right mean.
    pub fn corrected(self, warped: &Training, predicted: &[f64]) -> Self {
        let mean = |values: &[f64]| warped.mean(values.iter().map(|&t| self.exp(t)));
        Self { correction: mean(&warped.y) / mean(predicted), ..self }
    }

    fn exp(&self, t: f64) -> f64 {
        t.max(self.bounds.0).min(self.bounds.1).exp()
    }

    /// The response that a predicted t stands for.
    pub fn undo(&self, t: f64) -> f64 {
        self.origin + self.sign * self.correction * self.exp(t)
    }
}
