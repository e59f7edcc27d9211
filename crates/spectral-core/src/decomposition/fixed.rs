//! Columns that are fitted without shrinkage.
//!
//! With the centred fixed columns F = QW⁻¹, the filter acts on Z − QQᵀZ and y − QQᵀy. Given the
//! coefficients b of the other columns Z, those of F are W(Qᵀy − QᵀZb).

use faer::reborrow::Reborrow;
use faer::{Mat, MatMut, MatRef};

use super::GRAM_CONDITION;
use crate::summary::Moments;
use crate::{Error, Result};
use spectral_linalg::{self as linalg, add_product, column, multiply, multiply_threaded};

#[derive(Clone, Debug)]
pub(super) struct Fixed {
    /// The columns of F, which are independent.
    pub columns: Vec<usize>,
    /// The fixed columns that were left out of F.
    pub dependent: Vec<usize>,
    /// W, an upper triangle.
    pub whitening: Mat<f64>,
    /// QᵀX, for every centred column in the data's units.
    pub loadings: Mat<f64>,
    /// QᵀY.
    pub responses: Mat<f64>,
    /// About how far from orthonormal FW is, in units of ε.
    pub growth: f64,
    /// The relative error of projecting a column.
    tolerance: f64,
    /// The size of the rounding errors in each column of F.
    errors: Vec<f64>,
}

impl Fixed {
    pub fn none() -> Self {
        Self::empty(0, 0)
    }

    fn empty(columns: usize, rows: usize) -> Self {
        Self {
            columns: Vec::new(),
            dependent: Vec::new(),
            whitening: Mat::new(),
            loadings: Mat::new(),
            responses: Mat::new(),
            growth: 0.0,
            tolerance: f64::EPSILON * (16.0 + columns as f64 + (rows as f64).sqrt()),
            errors: Vec::new(),
        }
    }

    /// Finds Q and W by Gram–Schmidt on `own`, which holds the `columns` or a factor of them. The
    /// loadings and the responses are left for the caller to fill.
    pub fn orthonormalise(
        mut own: Mat<f64>,
        columns: &[usize],
        moments: &Moments,
        rows: usize,
    ) -> (Self, Mat<f64>) {
        let mut fixed = Self::empty(columns.len(), rows);
        let mut norms = Vec::new();
        for (at, &index) in columns.iter().enumerate() {
            let rank = fixed.rank();
            let (q, mut left) = (own.subcols(0, rank), own.subcols(at, 1).to_owned());
            // A second pass restores the orthogonality that cancellation costs the first.
            let along = remove(q, left.as_mut()) + remove(q, left.as_mut());
            let slopes = multiply(fixed.whitening.as_ref(), along.as_ref());
            let error = fixed.error(moments, at);
            let norm = left.norm_l2();
            if norm <= error + weighted_size(slopes.as_ref(), 0, &fixed.errors) {
                fixed.dependent.push(index);
                continue;
            }
            let size = moments.norm(at) + weighted_size(slopes.as_ref(), 0, &norms);
            fixed.growth = fixed.growth.max(size / norm);
            own.col_as_slice_mut(rank)
                .iter_mut()
                .zip(left.col(0).iter())
                .for_each(|(q, x)| *q = x / norm);
            fixed.whitening.resize_with(rank + 1, rank + 1, |i, j| match (i < rank, j < rank) {
                (_, true) => 0.0,
                (true, false) => -slopes[(i, 0)] / norm,
                (false, false) => norm.recip(),
            });
            fixed.columns.push(index);
            fixed.errors.push(error);
            norms.push(moments.norm(at));
        }
        let q = own.subcols(0, fixed.rank()).to_owned();
        (fixed, q)
    }

    /// From the lower triangle of XᵀX and from XᵀY. A Gram matrix can't tell dependent columns from
    /// nearly dependent ones, so both are left to QR.
    pub fn from_gram(
        gram: MatRef<'_, f64>,
        cross: MatRef<'_, f64>,
        columns: &[usize],
        x: &Moments,
    ) -> Result<Self> {
        let (dependent, columns): (Vec<_>, Vec<_>) =
            columns.iter().partition(|&&j| x.is_constant(j));
        let (rank, entry) = (columns.len(), |i: usize, j: usize| gram[(i.max(j), i.min(j))]);
        let units: Vec<_> = columns.iter().map(|&j| x.norm(j).recip()).collect();
        let own =
            Mat::from_fn(rank, rank, |a, b| entry(columns[a], columns[b]) * units[a] * units[b]);
        let values = linalg::eigenvalues(own.clone(), false)?;
        if values.iter().any(|value| value * GRAM_CONDITION < values[0]) {
            return Err(Error::IllConditioned);
        }
        let lower = linalg::cholesky(own).ok_or(Error::IllConditioned)?;
        let mut inverse = Mat::from_fn(rank, rank, |a, b| if a == b { units[a] } else { 0.0 });
        linalg::solve_lower(lower.as_ref(), inverse.as_mut());
        let with_x = Mat::from_fn(rank, x.len(), |a, j| entry(columns[a], j));
        let with_y = Mat::from_fn(rank, cross.ncols(), |a, t| cross[(columns[a], t)]);
        let empty = Self::empty(rank, 0);
        Ok(Self {
            whitening: inverse.transpose().to_owned(),
            loadings: multiply_threaded(inverse.as_ref(), with_x.as_ref()),
            responses: multiply_threaded(inverse.as_ref(), with_y.as_ref()),
            growth: values.last().map_or(0.0, |least| values[0] / least),
            errors: columns.iter().map(|&j| empty.error(x, j)).collect(),
            columns,
            dependent,
            ..empty
        })
    }

    pub fn rank(&self) -> usize {
        self.columns.len()
    }

    /// Checks that some dimension is left for the filter to act on.
    pub fn check_rows(&self, rows: usize, centred: bool) -> Result<()> {
        let used = self.rank() + usize::from(centred);
        if self.rank() == 0 || used < rows {
            return Ok(());
        }
        Err(Error::TooManyFixed { rows, intercept: centred })
    }

    /// A column's own rounding, and that of projecting it. The first depends on the column before
    /// centring: x and x + 3 are dependent up to the rounding of 3.
    fn error(&self, x: &Moments, j: usize) -> f64 {
        2.0 * f64::EPSILON * x.size(j) + self.tolerance * x.norm(j)
    }

    /// The size of the rounding errors in what is left of the columns `x`, given their `loadings`.
    pub fn rounding(&self, x: &Moments, loadings: MatRef<'_, f64>) -> Vec<f64> {
        if self.rank() == 0 {
            return (0..x.len()).map(|j| 2.0 * f64::EPSILON * x.size(j)).collect();
        }
        let slopes = multiply(self.whitening.as_ref(), loadings);
        let error = |j| self.error(x, j) + weighted_size(slopes.as_ref(), j, &self.errors);
        (0..x.len()).map(error).collect()
    }

    /// For every column, the size of the terms that cancel when it is projected.
    pub fn reach(&self, x: &Moments) -> Vec<f64> {
        if self.rank() == 0 {
            return (0..x.len()).map(|j| x.norm(j)).collect();
        }
        let slopes = multiply(self.whitening.as_ref(), self.loadings.as_ref());
        let norms: Vec<_> = self.columns.iter().map(|&j| x.norm(j)).collect();
        (0..x.len()).map(|j| x.norm(j).max(weighted_size(slopes.as_ref(), j, &norms))).collect()
    }

    /// The part of a target's sum of squares that F explains.
    pub fn explained(&self, target: usize) -> f64 {
        if self.rank() == 0 { 0.0 } else { self.responses.col(target).squared_norm_l2() }
    }

    /// The norm that is left of the first target, or zero if that is only rounding.
    pub fn response_norm(&self, y: &Moments) -> f64 {
        if y.len() == 0 || y.is_constant(0) {
            return 0.0;
        }
        let left = y.squares[0] - self.explained(0);
        if left > 1e-12 * y.squares[0] { left.sqrt() } else { 0.0 }
    }

    /// The coefficients of so many targets on F alone.
    pub fn base(&self, targets: usize) -> Mat<f64> {
        if self.rank() == 0 {
            return Mat::zeros(0, targets);
        }
        multiply(self.whitening.as_ref(), self.responses.as_ref())
    }

    /// Adds to each column of `coefficients` the fit on F of the target that it belongs to.
    pub fn add_base(&self, coefficients: &mut Mat<f64>, target_of: impl Fn(usize) -> usize) {
        let base = self.base(0);
        for at in 0..coefficients.ncols() {
            for (row, &j) in self.columns.iter().enumerate() {
                coefficients[(j, at)] += base[(row, target_of(at))];
            }
        }
    }

    /// Writes −WQᵀZb in the rows of F, given b in the other rows and zero in these.
    pub fn complete(&self, coefficients: &mut Mat<f64>) {
        if self.rank() == 0 {
            return;
        }
        let along = multiply_threaded(self.loadings.as_ref(), coefficients.as_ref());
        let own = multiply(self.whitening.as_ref(), along.as_ref());
        for (row, &j) in self.columns.iter().enumerate() {
            coefficients.row_mut(j).copy_from(-own.row(row));
        }
    }

    /// Adds (FᵀF)⁻¹ times the fixed part of `gradient` to `step`.
    pub fn add_newton_step(&self, gradient: &[f64], step: &mut [f64]) {
        let own: Vec<_> = self.columns.iter().map(|&j| gradient[j]).collect();
        let along = multiply(self.whitening.transpose(), column(&own));
        let own = multiply(self.whitening.as_ref(), along.as_ref());
        self.columns.iter().zip(own.col(0).iter()).for_each(|(&j, change)| step[j] += change);
    }
}

/// Projects the orthonormal columns `q` out of `block`, and returns qᵀ block.
pub(super) fn remove(q: MatRef<'_, f64>, block: MatMut<'_, f64>) -> Mat<f64> {
    if q.ncols() == 0 {
        return Mat::zeros(0, block.ncols());
    }
    let along = multiply(q.transpose(), block.rb());
    add_product(block, q, along.as_ref(), -1.0);
    along
}

/// Σ |slopeᵢ| sizeᵢ over one column of `slopes`.
fn weighted_size(slopes: MatRef<'_, f64>, column: usize, sizes: &[f64]) -> f64 {
    slopes.col(column).iter().zip(sizes).map(|(slope, size)| slope.abs() * size).sum()
}
