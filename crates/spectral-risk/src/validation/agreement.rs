//! The figures by which a calibration is judged.

use serde::Serialize;
use spectral_core::{Error, Result};

/// How well predictions agree with what was observed. A figure that would divide by zero is `None`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Agreement {
    /// The root mean squared error.
    pub rmse: f64,
    /// 1 − mean squared error/variance of the observed values.
    pub r2: Option<f64>,
    /// The mean of predicted − observed.
    pub bias: f64,
    /// The correlation of the two.
    pub r: Option<f64>,
    /// The sample standard deviation of the observed values over the `rmse`.
    pub rpd: Option<f64>,
}

impl Agreement {
    /// Every mean is weighted, if there are `weights`.
    pub fn new(observed: &[f64], predicted: &[f64], weights: Option<&[f64]>) -> Result<Self> {
        let rows = observed.len();
        Error::check_length("predictions", predicted.len(), "responses", rows)?;
        Error::check_length("weights", weights.map_or(rows, <[f64]>::len), "responses", rows)?;
        let weight = |i: usize| weights.map_or(1.0, |weights| weights[i]);
        let total: f64 = (0..rows).map(weight).sum();
        if total <= 0.0 {
            return Err(Error::Empty("held-out rows"));
        }
        let mean = |term: &dyn Fn(usize) -> f64| -> f64 {
            (0..rows).map(|i| weight(i) / total * term(i)).sum()
        };
        // Sums about the first value leave a constant exactly zero.
        let centred = |values: &[f64]| -> Vec<f64> {
            let offset = mean(&|i| values[i] - values[0]);
            values.iter().map(|value| (value - values[0]) - offset).collect()
        };
        let (y, fit) = (centred(observed), centred(predicted));
        let (sd, fit_sd) = (mean(&|i| y[i] * y[i]).sqrt(), mean(&|i| fit[i] * fit[i]).sqrt());
        let rmse = mean(&|i| (predicted[i] - observed[i]).powi(2)).sqrt();
        let sample_sd = sd * (rows as f64 / (rows - 1) as f64).sqrt();
        let finite = |value: f64| value.is_finite().then_some(value);
        Ok(Self {
            rmse,
            r2: finite(1.0 - (rmse / sd).powi(2)),
            bias: mean(&|i| predicted[i] - observed[i]),
            r: finite(mean(&|i| y[i] * fit[i]) / sd / fit_sd).map(|r| r.clamp(-1.0, 1.0)),
            rpd: finite(sample_sd / rmse),
        })
    }
}
