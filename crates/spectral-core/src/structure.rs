//! What sets some columns apart from others.

use std::sync::Arc;

use crate::kernel::Centres;
use crate::{Error, Result};

/// The roles of the columns of X. The default shrinks them all alike.
///
/// ```
/// use spectral_core::filter::Ridge;
/// use spectral_core::{Data, Mat, Method, Structure};
///
/// let x = Mat::from_fn(50, 3, |i, j| ((i * (j + 2)) % 7) as f64);
/// let y = Mat::from_fn(50, 1, |i, _| 2.0 * x[(i, 0)]);
/// let structure = Structure::new().fixed(vec![0]);
/// let problem = Method::new().decompose_with(&Data::new(x.as_ref(), y.as_ref())?, &structure)?;
/// assert!((problem.coefficients(&Ridge::new(1e6)?)?[(0, 0)] - 2.0).abs() < 1e-12);
/// # Ok::<(), spectral_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Structure {
    pub(crate) fixed: Vec<usize>,
    column_weights: Option<Vec<f64>>,
    pub(crate) kernel: bool,
    pub(crate) centres: Option<Arc<Centres>>,
}

impl Structure {
    /// No column is set apart.
    pub fn new() -> Self {
        Self::default()
    }

    /// Fits these columns without shrinkage. They are projected out of the others and of Y, and
    /// the filter acts on what is left. One that depends on those listed before it gets a
    /// coefficient of zero.
    pub fn fixed(self, columns: Vec<usize>) -> Self {
        let mut seen = std::collections::HashSet::new();
        Self { fixed: columns.into_iter().filter(|&column| seen.insert(column)).collect(), ..self }
    }

    /// Multiplies each column by a weight after any scaling, which multiplies its prior variance
    /// by the square. There is a weight for every column of X; those of fixed columns are ignored.
    pub fn column_weights(self, weights: Vec<f64>) -> Self {
        Self { column_weights: Some(weights), ..self }
    }

    /// Says that the j-th column that is not fixed holds k(row, j-th row in use), for a positive
    /// semidefinite kernel k. That matrix takes the place of XXᵀ and is never scaled, and the
    /// coefficients are the dual ones.
    pub fn kernel(self, kernel: bool) -> Self {
        Self { kernel, ..self }
    }

    /// Says that the j-th column that is not fixed holds k(row, j-th centre). The filter then acts
    /// on the kernel matrix that the centres approximate, and rows can be summarised.
    pub fn centres(self, centres: Arc<Centres>) -> Self {
        Self { kernel: true, centres: Some(centres), ..self }
    }

    /// The weight of each of so many columns, with zero for a fixed one.
    pub(crate) fn multipliers(&self, features: usize) -> Result<Vec<f64>> {
        if self.kernel && self.column_weights.is_some() {
            return Err(Error::Unsuitable("a kernel's columns can't be given weights".into()));
        }
        let mut weights = self.column_weights.clone().unwrap_or_else(|| vec![1.0; features]);
        Error::check_length("column weights", weights.len(), "features", features)?;
        for &column in &self.fixed {
            let outside = || Error::setting("a fixed column", column, format!("below {features}"));
            *weights.get_mut(column).ok_or_else(outside)? = 0.0;
        }
        match weights.iter().find(|weight| !(weight.is_finite() && **weight >= 0.0)) {
            Some(weight) => Err(Error::setting("a column weight", weight, "finite and at least 0")),
            None => Ok(weights),
        }
    }
}
