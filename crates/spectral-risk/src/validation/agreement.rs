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
        let mut sums = AgreementSums::default();
        for i in 0..rows {
            sums.add(observed[i], predicted[i], weights.map_or(1.0, |weights| weights[i]));
        }
        sums.agreement().ok_or(Error::Empty("held-out rows"))
    }
}

/// The sums that give an [`Agreement`], for rows that arrive one at a time. They are kept by
/// Welford's update, which doesn't cancel when a mean is large.
#[derive(Clone, Debug, Default)]
pub struct AgreementSums {
    rows: usize,
    weight: f64,
    errors: f64,
    squared_errors: f64,
    observed_mean: f64,
    predicted_mean: f64,
    observed_squares: f64,
    predicted_squares: f64,
    products: f64,
}

impl AgreementSums {
    /// Adds a row, unless its weight is zero.
    pub fn add(&mut self, observed: f64, predicted: f64, weight: f64) {
        if weight <= 0.0 {
            return;
        }
        self.rows += 1;
        self.weight += weight;
        self.errors += weight * (predicted - observed);
        self.squared_errors += weight * (predicted - observed).powi(2);
        let steps = (observed - self.observed_mean, predicted - self.predicted_mean);
        self.observed_mean += steps.0 * (weight / self.weight);
        self.predicted_mean += steps.1 * (weight / self.weight);
        self.observed_squares += weight * steps.0 * (observed - self.observed_mean);
        self.predicted_squares += weight * steps.1 * (predicted - self.predicted_mean);
        self.products += weight * steps.0 * (predicted - self.predicted_mean);
    }

    /// How many rows were added.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The mean squared error, which is NaN before the first row.
    pub fn mse(&self) -> f64 {
        self.squared_errors / self.weight
    }

    /// The figures, once there is a row.
    pub fn agreement(&self) -> Option<Agreement> {
        let finite = |value: f64| value.is_finite().then_some(value);
        let spreads = self.observed_squares.sqrt() * self.predicted_squares.sqrt();
        let sample_squares = self.observed_squares * self.rows as f64 / (self.rows as f64 - 1.0);
        (self.rows > 0).then(|| Agreement {
            rmse: self.mse().sqrt(),
            r2: finite(1.0 - self.squared_errors / self.observed_squares),
            bias: self.errors / self.weight,
            r: finite(self.products / spreads).map(|r| r.clamp(-1.0, 1.0)),
            rpd: finite((sample_squares / self.squared_errors).sqrt()),
        })
    }
}
