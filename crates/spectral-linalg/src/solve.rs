//! One vector at a time: products, and solves with a positive definite matrix.

use faer::{Mat, MatRef};

use crate::{cholesky, column, dot, invert_lower, multiply, vectorised};

/// The product of a matrix and a vector.
pub fn times(matrix: MatRef<'_, f64>, vector: &[f64]) -> Vec<f64> {
    multiply(matrix, column(vector)).col_as_slice(0).to_vec()
}

/// The product of the symmetric matrix of this lower triangle and a vector.
pub fn symmetric_times(lower: &Mat<f64>, vector: &[f64]) -> Vec<f64> {
    let mut product = vec![0.0; vector.len()];
    vectorised(
        #[inline(always)]
        || {
            for (j, by) in vector.iter().enumerate() {
                let column = &lower.col_as_slice(j)[j..];
                product[j] += dot(column, &vector[j..]);
                product[j + 1..].iter_mut().zip(&column[1..]).for_each(|(sum, x)| *sum += x * by);
            }
        },
    );
    product
}

/// The inverse of the Cholesky factor and the logarithm of the determinant, if the matrix is
/// positive definite. Only its lower triangle is read.
pub fn inverse_factor(matrix: Mat<f64>) -> Option<(Mat<f64>, f64)> {
    let lower = cholesky(matrix)?;
    let log_determinant = (0..lower.nrows()).map(|i| 2.0 * lower[(i, i)].ln()).sum();
    Some((invert_lower(lower.as_ref()), log_determinant))
}

/// x with Ax = b, if A is positive definite.
pub fn solve(a: Mat<f64>, b: &[f64]) -> Option<Vec<f64>> {
    let (inverse, _) = inverse_factor(a)?;
    Some(times(inverse.transpose(), &times(inverse.as_ref(), b)))
}
