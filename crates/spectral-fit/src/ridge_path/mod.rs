//! Ridge at listed penalties, for callers that choose among them by a criterion of their own.
//!
//! Columns are not scaled, and no penalty is chosen. [`Regression`](crate::Regression) does both.

mod operator;
mod sparse;

pub use operator::solve_operator;
pub use sparse::SparseRows;
use spectral_core::filter::Ridge;
use spectral_core::linalg::add_product;
use spectral_core::{Data, Decomposition, Error, Mat, MatRef, Method, Result, Rows};
use spectral_risk::estimate::LeaveOneOut;

use crate::plan::{Budget, Size};

/// Rows, decomposed once for any number of penalties.
pub struct RidgeProblem<'a> {
    rows: &'a dyn Rows,
    decomposition: Decomposition<'a>,
}

/// Fits for a table of penalties. Entry `row · targets + target` is one target at one row of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Solutions {
    /// One column an entry.
    pub coefficients: Mat<f64>,
    /// One value an entry.
    pub intercepts: Vec<f64>,
    /// False if an iterative solve ran out of steps.
    pub converged: bool,
}

impl<'a> RidgeProblem<'a> {
    /// Decomposes the rows, centred if there is an `intercept`.
    pub fn new(rows: &'a dyn Rows, intercept: bool) -> Result<Self> {
        let method = Method::new().intercept(intercept).threaded_solver(true);
        Ok(Self { decomposition: method.decompose_rows(rows)?, rows })
    }

    /// Σ w e² of leave-one-out, with one row a penalty and one column a target.
    pub fn left_out_squares(&self, penalties: &[f64]) -> Result<Mat<f64>> {
        let mean = LeaveOneOut::new(&self.decomposition, self.rows)?.errors(penalties)?.mean;
        let weight = self.decomposition.weight();
        Ok(Mat::from_fn(mean.nrows(), mean.ncols(), |at, target| mean[(at, target)] * weight))
    }

    /// The residual of every row of X under a fit to the others. Column
    /// `target · penalties.len() + penalty` holds one target at one penalty.
    pub fn left_out_residuals(&self, penalties: &[f64]) -> Result<Mat<f64>> {
        let (rows, targets) = (self.rows.shape().rows, self.decomposition.targets());
        let mut all = Mat::zeros(rows, targets * penalties.len());
        let mut store = |column: usize, rows: &[usize], residuals: &[f64]| {
            let out = all.col_as_slice_mut(column);
            rows.iter().zip(residuals).for_each(|(&row, &residual)| out[row] = residual);
        };
        LeaveOneOut::new(&self.decomposition, self.rows)?.residual_path(penalties, |block| {
            for column in 0..block.residuals.ncols() {
                store(column, &block.rows, block.residuals.col_as_slice(column));
            }
        })?;
        if self.decomposition.rows() == rows {
            return Ok(all);
        }
        // A row of weight zero is already left out of the fit to all rows.
        let mut start = 0;
        self.rows.scan(&mut |block| {
            let unused = Data::new(block.x(), block.y())?.filter(|row| block.weight(row) == 0.0);
            let rows: Vec<_> = unused.indices().map(|row| start + row).collect();
            start += block.x().nrows();
            if rows.is_empty() {
                return Ok(());
            }
            let held_out = self.decomposition.hold_out(&unused)?;
            for (at, &penalty) in penalties.iter().enumerate() {
                let coordinates = self.coordinates(Mat::full(1, targets, penalty).as_ref())?;
                let mut residuals = held_out.responses().to_owned();
                add_product(residuals.as_mut(), held_out.matrix(), coordinates.as_ref(), -1.0);
                for target in 0..targets {
                    store(target * penalties.len() + at, &rows, residuals.col_as_slice(target));
                }
            }
            Ok(())
        })?;
        Ok(all)
    }

    /// Fits each row of `penalties`, which has one column a target.
    pub fn solve(&self, penalties: MatRef<'_, f64>) -> Result<Solutions> {
        let coefficients = self.decomposition.expand(self.coordinates(penalties)?.as_ref())?;
        let (targets, mut intercepts) = (penalties.ncols(), Vec::new());
        for row in 0..penalties.nrows() {
            let own = coefficients.subcols(row * targets, targets);
            intercepts.extend(self.decomposition.intercepts(own)?);
        }
        Ok(Solutions { coefficients, intercepts, converged: true })
    }

    fn coordinates(&self, penalties: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let (spectrum, targets) = (self.decomposition.spectrum(), self.decomposition.targets());
        Error::check_length("penalties", penalties.ncols(), "targets", targets)?;
        let mut coordinates = Mat::zeros(spectrum.rank(), penalties.nrows() * targets);
        for entry in 0..coordinates.ncols() {
            let (row, target) = (entry / targets, entry % targets);
            let gains = spectrum.gains(&Ridge::new(penalties[(row, target)])?)?;
            let own = self.decomposition.response(target)?.coordinates(&gains);
            coordinates.col_as_slice_mut(entry).copy_from_slice(&own);
        }
        Ok(coordinates)
    }
}

/// The place of the best penalty, given its `errors` in any order of penalties. It is the choice
/// that every fit makes: errors that differ by rounding are tied, a tie goes to the first, and NaN
/// ranks last.
pub fn choose(errors: &[f64]) -> usize {
    crate::select::least(errors)
}

/// Refuses a decomposition of this size that the machine has no memory for.
pub fn check_memory(rows: usize, features: usize, targets: usize) -> Result<()> {
    Budget::UNLIMITED.check_decomposition(Size { rows, features, targets }, 0.0, 1)
}

/// Each target's Σ w (y − ȳ)² over the rows in use, which R² compares errors with. It is exactly
/// zero for a constant target.
pub fn total_squares(data: &Data<'_>) -> Vec<f64> {
    let y = data.y();
    let (mut means, mut squares, mut total) = (vec![0.0; y.ncols()], vec![0.0; y.ncols()], 0.0);
    // West's update, in which a large mean doesn't cancel.
    for row in data.indices() {
        let (weight, before) = (data.weight(row), total);
        total += weight;
        let share = weight / total;
        for ((mean, squares), value) in means.iter_mut().zip(&mut squares).zip(y.row(row).iter()) {
            let gap = value - *mean;
            *mean += share * gap;
            *squares += before * share * gap * gap;
        }
    }
    squares
}
