//! The first principal components of a sample, and a row's distances from them.

use serde::{Deserialize, Serialize};
use spectral_core::linalg::{self, add_product, multiply, multiply_threaded};
use spectral_core::{Mat, MatRef, Result};

use super::Distance;

/// A Gram matrix can't tell a direction with less of the largest variance than this from rounding.
const WEAKEST: f64 = 1e-12;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Principal {
    pub means: Vec<f64>,
    /// What each centred column is multiplied by: zero for a constant one.
    pub factors: Vec<f64>,
    /// The unit vector of each component, one after another.
    pub loadings: Vec<f64>,
    /// The sample variance of each component's scores.
    pub variances: Vec<f64>,
}

impl Principal {
    /// At most `count` components of some `rows` of `x`.
    pub fn new(x: MatRef<'_, f64>, rows: &[usize], scale: bool, count: usize) -> Result<Self> {
        let (n, p) = (rows.len(), x.ncols());
        let mut z = Mat::from_fn(n, p, |i, j| x[(rows[i], j)]);
        let (means, factors) = (0..p).map(|j| standardise(z.col_as_slice_mut(j), scale)).unzip();
        let short = if n < p { z.as_ref() } else { z.transpose() };
        let (values, vectors) = linalg::eigen(multiply_threaded(short, short.transpose()), false)?;
        let count = values.iter().take(count).take_while(|&&d| d > WEAKEST * values[0]).count();
        let mut v = vectors.subcols(0, count).to_owned();
        if n < p {
            // V = ZᵀUΣ⁻¹ drifts from orthonormal in weak directions, which would add to Q.
            v = multiply(z.transpose(), v.as_ref());
            orthonormalise(&mut v);
        }
        Ok(Self {
            means,
            factors,
            loadings: (0..count).flat_map(|a| v.col_as_slice(a)).copied().collect(),
            variances: values[..count].iter().map(|d| d / (n - 1) as f64).collect(),
        })
    }

    /// The distances of so many `rows`, where `x(i, j)` is a value.
    pub fn distances(&self, rows: usize, x: impl Fn(usize, usize) -> f64) -> Vec<Distance> {
        let (p, count) = (self.means.len(), self.variances.len());
        let v = MatRef::from_column_major_slice(&self.loadings, p, count);
        let mut z = Mat::from_fn(p, rows, |j, i| (x(i, j) - self.means[j]) * self.factors[j]);
        let scores = multiply(v.transpose(), z.as_ref());
        add_product(z.as_mut(), v, scores.as_ref(), -1.0);
        let spans_all = self.factors.iter().filter(|&&factor| factor > 0.0).count() == count;
        // Squares of finite values can overflow, and such a row is as far as can be said.
        let bounded = |value: f64| value.min(f64::MAX);
        let distance = |i| {
            let scores = scores.col_as_slice(i).iter().zip(&self.variances);
            let t2 = scores.fold(0.0, |sum, (score, variance)| sum + score * score / variance);
            let q = if spans_all { 0.0 } else { linalg::dot(z.col_as_slice(i), z.col_as_slice(i)) };
            Distance { t2: bounded(t2), q: bounded(q) }
        };
        (0..rows).map(distance).collect()
    }
}

/// Centres a column and perhaps scales it. Returns its mean and what it was multiplied by.
fn standardise(column: &mut [f64], scale: bool) -> (f64, f64) {
    let (origin, n) = (column[0], column.len() as f64);
    let mean = origin + column.iter().map(|value| value - origin).sum::<f64>() / n;
    let spread = (column.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / n).sqrt();
    let varies = spread > 4.0 * f64::EPSILON * mean.abs();
    let unit = if scale { spread.recip() } else { 1.0 };
    let factor = if varies { unit } else { 0.0 };
    column.iter_mut().for_each(|value| *value = (*value - mean) * factor);
    (mean, factor)
}

/// Gram–Schmidt, for columns that are nearly orthogonal already.
fn orthonormalise(v: &mut Mat<f64>) {
    for a in 0..v.ncols() {
        let (done, rest) = v.as_mut().split_at_col_mut(a);
        let mut column = rest.subcols_mut(0, 1);
        let overlap = multiply(done.as_ref().transpose(), column.as_ref());
        add_product(column.as_mut(), done.as_ref(), overlap.as_ref(), -1.0);
        let length = column.norm_l2();
        column.col_mut(0).iter_mut().for_each(|value| *value /= length);
    }
}
