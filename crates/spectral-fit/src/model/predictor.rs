//! Predictions from coefficients.

use spectral_core::linalg::add_product_threaded;
use spectral_core::{Error, Mat, MatRef, Result};

/// The intercepts and coefficients of some targets, ready for new rows.
#[derive(Clone, Debug)]
pub struct Predictor {
    pub(crate) intercepts: Vec<f64>,
    /// One column a target.
    pub(crate) coefficients: Mat<f64>,
}

impl Predictor {
    /// From the intercept and the coefficients of each target.
    pub fn new<'a>(targets: impl IntoIterator<Item = (f64, &'a [f64])>) -> Result<Self> {
        let (intercepts, columns): (Vec<_>, Vec<_>) = targets.into_iter().unzip();
        let features = columns.first().ok_or(Error::Empty("targets"))?.len();
        for column in &columns {
            Error::check_length("coefficients", column.len(), "for the first target", features)?;
        }
        Ok(Self {
            intercepts,
            coefficients: Mat::from_fn(features, columns.len(), |j, t| columns[t][j]),
        })
    }

    /// Predictions for the rows of `x`, one column a target.
    pub fn predict(&self, x: MatRef<'_, f64>) -> Result<Mat<f64>> {
        self.check_features(x.ncols())?;
        let predictions = self.predict_unchecked(x);
        if !predictions.is_all_finite() {
            Error::check_finite("X", x)?;
            Error::check_finite("the prediction", predictions.as_ref())?;
        }
        Ok(predictions)
    }

    pub(crate) fn check_features(&self, features: usize) -> Result<()> {
        Error::check_length("features", features, "in the model", self.coefficients.nrows())
    }

    /// A row that isn't finite gets a prediction that isn't either.
    pub(crate) fn predict_unchecked(&self, x: MatRef<'_, f64>) -> Mat<f64> {
        let mut predictions =
            Mat::from_fn(x.nrows(), self.intercepts.len(), |_, t| self.intercepts[t]);
        add_product_threaded(predictions.as_mut(), x, self.coefficients.as_ref(), 1.0);
        predictions
    }
}
