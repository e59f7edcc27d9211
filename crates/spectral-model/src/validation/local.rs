//! The size of the errors as a function of the prediction.

use spectral_core::{Error, Mat, Result};

use super::quantile;
use spectral_risk::estimate::non_negative_least_squares;

/// The quantiles of the predictions at which the knots stand.
const LEVELS: [f64; 5] = [0.0, 0.1, 0.5, 0.9, 1.0];

/// The mean absolute error at a prediction: linear between five knots, and constant beyond them.
#[derive(Clone, Debug, PartialEq)]
pub struct LocalScale {
    pub(crate) knots: [f64; 5],
    pub(crate) scales: [f64; 5],
}

impl LocalScale {
    /// Fits the absolute `residuals` by non-negative least squares on hat functions of the
    /// prediction. A tenth of their mean is mixed in, so that no interval has width zero.
    pub fn new(predicted: &[f64], residuals: &[f64]) -> Result<Self> {
        Error::check_length("residuals", residuals.len(), "predictions", predicted.len())?;
        if predicted.is_empty() {
            return Err(Error::Empty("held-out rows"));
        }
        let mut ordered = predicted.to_vec();
        let knots = LEVELS.map(|level| quantile(&mut ordered, level));
        let (mut gram, mut cross) = (Mat::zeros(5, 5), [0.0; 5]);
        for (&prediction, residual) in predicted.iter().zip(residuals) {
            let hats = hats(&knots, prediction);
            for (i, height) in hats {
                cross[i] += height * residual.abs();
                hats.iter().for_each(|&(j, other)| gram[(i, j)] += height * other);
            }
        }
        let mean = cross.iter().sum::<f64>() / residuals.len() as f64;
        // Tied predictions can leave a knot with no rows, and this gives such a knot the mean.
        for i in 0..5 {
            gram[(i, i)] += 1e-9;
            cross[i] += 1e-9 * mean;
        }
        let fitted = non_negative_least_squares(gram.as_ref(), &cross)?;
        Ok(Self { knots, scales: std::array::from_fn(|i| 0.9 * fitted[i] + 0.1 * mean) })
    }

    /// Each residual that the scale was fitted to, over the scale that the others alone would give.
    /// A large residual raises its own scale, so plain ratios would make intervals too narrow.
    pub fn ratios(&self, predicted: &[f64], residuals: &[f64]) -> Vec<f64> {
        let all: Vec<_> = predicted.iter().map(|&at| hats(&self.knots, at)).collect();
        let mut mass = [f64::MIN_POSITIVE; 5];
        all.iter().flatten().for_each(|&(i, own)| mass[i] += own);
        let least = 0.1 * residuals.iter().map(|e| e.abs()).sum::<f64>() / residuals.len() as f64;
        let (least, per_mass) = (least.max(f64::MIN_POSITIVE), mass.map(f64::recip));
        let ratio = |(&[(i, a), (j, b)], residual): (&[(usize, f64); 2], &f64)| {
            // A knot's scale is about the mean of the residuals under its hat.
            let (share, size) =
                ((a * a * per_mass[i] + b * b * per_mass[j]).min(0.5), residual.abs());
            size / ((a * self.scales[i] + b * self.scales[j] - share * size) / (1.0 - share))
                .max(least)
        };
        all.iter().zip(residuals).map(ratio).collect()
    }

    /// Whether a scale that was read from a file can be used.
    pub fn is_sound(&self) -> bool {
        self.knots.iter().chain(&self.scales).all(|value| value.is_finite())
            && self.knots.is_sorted()
            && self.scales.iter().all(|&scale| scale >= 0.0)
    }

    /// The scale at a prediction. It is zero only if every residual was.
    pub fn at(&self, prediction: f64) -> f64 {
        hats(&self.knots, prediction).iter().map(|&(i, height)| height * self.scales[i]).sum()
    }
}

/// The two knots about a value, each with the height of its hat function there.
fn hats(knots: &[f64; 5], value: f64) -> [(usize, f64); 2] {
    let left = knots[1..4].iter().filter(|&&knot| knot <= value).count();
    let width = knots[left + 1] - knots[left];
    let share = if width > 0.0 { ((value - knots[left]) / width).clamp(0.0, 1.0) } else { 0.0 };
    [(left, 1.0 - share), (left + 1, share)]
}
