//! (A + λI)⁻¹ for one λ and a semidefinite A, from a Cholesky factor.

use faer::Mat;

use super::{
    Stop, cholesky_until, column, inverse_diagonal, solve_lower, solve_upper, symmetric_times,
};
use crate::Result;

/// The columns that are solved between two looks at the flag to stop.
const COLUMNS: usize = 768;

/// The Cholesky factor of A + λI.
#[derive(Debug)]
pub struct Shifted(Mat<f64>);

/// What leave-one-out needs of an inverse.
#[derive(Debug)]
pub struct Solved {
    /// The inverse times some matrix.
    pub product: Mat<f64>,
    /// Its diagonal.
    pub diagonal: Vec<f64>,
}

impl Shifted {
    /// From the lower triangle of A.
    ///
    /// # Errors
    /// [`Error::IllConditioned`](crate::Error::IllConditioned) if A + λI is not positive definite.
    pub fn new(lower: &Mat<f64>, shift: f64, stop: Stop<'_>) -> Result<Self> {
        let mut factor = lower.clone();
        (0..factor.nrows()).for_each(|i| factor[(i, i)] += shift);
        cholesky_until(factor.as_mut(), stop).map(|()| Self(factor))
    }

    /// The smallest eigenvalue of A + λI, to within a small factor.
    pub fn smallest(&self) -> Result<f64> {
        Ok(power_method(self.0.nrows(), |x| self.solve(x, Stop::default()))?.recip())
    }

    /// (A + λI)⁻¹ times `right`.
    pub fn solve(&self, mut right: Mat<f64>, stop: Stop<'_>) -> Result<Mat<f64>> {
        for first in (0..right.ncols()).step_by(COLUMNS) {
            stop.check()?;
            let columns = first..right.ncols().min(first + COLUMNS);
            solve_lower(self.0.as_ref(), right.get_mut(.., columns.clone()));
            solve_upper(self.0.transpose(), right.get_mut(.., columns));
        }
        Ok(right)
    }

    /// The same, with the diagonal of that inverse.
    pub fn solved(&self, right: Mat<f64>, stop: Stop<'_>) -> Result<Solved> {
        let diagonal = inverse_diagonal(self.0.as_ref(), stop)?;
        Ok(Solved { product: self.solve(right, stop)?, diagonal })
    }
}

/// The largest eigenvalue of the semidefinite matrix of this lower triangle, to within a small factor.
pub fn largest_eigenvalue(lower: &Mat<f64>) -> Result<f64> {
    power_method(lower.nrows(), |x| {
        Ok(column(&symmetric_times(lower, x.col_as_slice(0))).to_owned())
    })
}

/// The largest eigenvalue of what `apply` multiplies by. Five steps from a start with no pattern
/// come within the tenth root of the size.
fn power_method(size: usize, apply: impl Fn(Mat<f64>) -> Result<Mat<f64>>) -> Result<f64> {
    let mut x = Mat::from_fn(size, 1, |i, _| ((i + 1) as f64).powi(2).sin());
    for _ in 0..5 {
        let length = x.norm_l2().max(f64::MIN_POSITIVE);
        x = apply(x / length)?;
    }
    Ok(x.norm_l2())
}
