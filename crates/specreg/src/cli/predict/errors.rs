//! The error of predictions against observed responses.

use std::fmt;

use serde::Serialize;
use specreg::spectral_io::printable;

use crate::text::{count, number, optional};

/// Running sums for one target.
#[derive(Default)]
pub struct TestError {
    half_width: Option<f64>,
    rows: usize,
    covered: usize,
    squared_errors: f64,
    mean: f64,
    /// Σ(y − mean)², by Welford's update, which doesn't cancel when the mean is large.
    squared_deviations: f64,
}

#[derive(Serialize)]
pub struct Verdict {
    name: String,
    rows: usize,
    mse: f64,
    rmse: f64,
    r2: Option<f64>,
    /// The share of responses inside their intervals.
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage: Option<f64>,
}

impl TestError {
    pub fn new(half_width: Option<f64>) -> Self {
        Self { half_width, ..Self::default() }
    }

    pub fn add(&mut self, predicted: f64, observed: f64) {
        let (error, deviation) = (observed - predicted, observed - self.mean);
        self.rows += 1;
        self.covered += usize::from(self.half_width.is_some_and(|width| error.abs() <= width));
        self.squared_errors += error * error;
        self.mean += deviation / self.rows as f64;
        self.squared_deviations += deviation * (observed - self.mean);
    }

    /// `None` if no response was observed.
    pub fn verdict(&self, name: &str) -> Option<Verdict> {
        let mse = Some(self.squared_errors / self.rows as f64).filter(|mse| mse.is_finite())?;
        Some(Verdict {
            name: name.into(),
            rows: self.rows,
            mse,
            rmse: mse.sqrt(),
            r2: Some(1.0 - self.squared_errors / self.squared_deviations)
                .filter(|r2| r2.is_finite()),
            coverage: self.half_width.map(|_| self.covered as f64 / self.rows as f64),
        })
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, rows) = (printable(&self.name), count(self.rows, "row"));
        write!(
            f,
            "Test error of {name} on {rows}: RMSE {}, R² {}",
            number(self.rmse),
            optional(self.r2)
        )?;
        self.coverage
            .map_or(Ok(()), |share| write!(f, "; the intervals cover {:.0}%", 100.0 * share))
    }
}
