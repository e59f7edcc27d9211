//! Ridge at listed penalties, for callers that choose among them by a criterion of their own, as
//! Python's `RidgeCV` does. The plan, the routes and the retry are those of any other fit.

mod operator;
mod sparse;

pub use operator::solve_operator;
pub use sparse::SparseRows;
use spectral_core::filter::Ridge;
use spectral_core::{Error, Mat, MatRef, Need, Result, Rows};
use spectral_linalg::multiply_threaded;
use spectral_model::Rule;
use spectral_risk::estimate::LeaveOneOut;

use crate::engines::{Basis, Shortcut};
use crate::plan::{COMPARABLE, REPORTABLE};
use crate::regression::{Regression, with_sample};
pub use crate::select::least as choose;

/// Rows that are ready for ridge at some penalties. They are decomposed on first use.
pub struct RidgePath<'a> {
    basis: &'a Basis<'a>,
    rows: &'a dyn Rows,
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

impl Regression {
    /// Runs `work` on the fastest route for these `penalties`, with this intercept and scaling.
    ///
    /// Unless every penalty's errors are to be `reported`, those of the smallest may only be fit
    /// to be compared. If `work` then solves at one of those, it runs again on a safer route.
    pub fn ridge_path<T>(
        &self,
        rows: &dyn Rows,
        penalties: &[f64],
        reported: bool,
        work: impl Fn(&RidgePath<'_>) -> Result<T>,
    ) -> Result<T> {
        penalties.iter().try_for_each(|&penalty| Ridge::new(penalty).map(drop))?;
        let mut distinct = penalties.to_vec();
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        let ridge = self.clone().with_spec("ridge".parse()?).select(Rule::Loo).intervals(false);
        let context = ridge.0.context();
        let (plan, source) = ridge.plan_rows(rows, &context)?;
        with_sample(&plan, source, &context, |sample| {
            let basis = Basis::new(&sample);
            if let Some(&penalty) = distinct.first().filter(|&&least| least > 0.0) {
                let condition = if reported { REPORTABLE } else { COMPARABLE };
                let need = Need::Ridge { penalty, condition };
                basis.settle_for(Shortcut {
                    need,
                    penalties: Some(distinct.len()),
                    for_score: false,
                });
            }
            basis.retrying(|| work(&RidgePath { basis: &basis, rows: &sample.features }))
        })
    }
}

impl RidgePath<'_> {
    /// Fits each row of `penalties`, which has one column a target.
    pub fn solve(&self, penalties: MatRef<'_, f64>) -> Result<Solutions> {
        let whole = self.basis.whole()?;
        if penalties
            .col_iter()
            .flat_map(|own| own.iter())
            .any(|&one| whole.condition(one) > REPORTABLE)
        {
            return Err(Error::IllConditioned);
        }
        let (coefficients, intercepts) = whole.ridge(self.rows, penalties)?;
        Ok(Solutions { coefficients, intercepts, converged: true })
    }

    /// Σ w e² of leave-one-out, with one row a penalty and one column a target.
    pub fn left_out_squares(&self, penalties: &[f64]) -> Result<Mat<f64>> {
        let whole = self.basis.whole()?;
        let mean = LeaveOneOut::new(whole, self.rows)?.errors(penalties)?.mean;
        Ok(Mat::from_fn(mean.nrows(), mean.ncols(), |at, t| mean[(at, t)] * whole.weight()))
    }

    /// The residual of every row of X under a fit to the others. Column
    /// `target · penalties.len() + penalty` holds one target at one penalty.
    pub fn left_out_residuals(&self, penalties: &[f64]) -> Result<Mat<f64>> {
        let (whole, shape) = (self.basis.whole()?, self.rows.shape());
        let mut all = Mat::zeros(shape.rows, shape.targets * penalties.len());
        LeaveOneOut::new(whole, self.rows)?.residual_path(penalties, |block| {
            for (column, residuals) in block.residuals.col_iter().enumerate() {
                let out = all.col_as_slice_mut(column);
                block.rows.iter().zip(residuals.iter()).for_each(|(&row, &e)| out[row] = e);
            }
        })?;
        if whole.rows() < shape.rows {
            self.predict_weightless(penalties, &mut all)?;
        }
        Ok(all)
    }

    /// A row of weight zero is already left out of the fit to all rows.
    fn predict_weightless(&self, penalties: &[f64], residuals: &mut Mat<f64>) -> Result<()> {
        let (shape, count) = (self.rows.shape(), penalties.len());
        let fits =
            self.solve(Mat::from_fn(count, shape.targets, |at, _| penalties[at]).as_ref())?;
        let mut start = 0;
        self.rows.scan(&mut |block| {
            for rows in block.weightless().indices().collect::<Vec<_>>().chunks(256) {
                let x = block.copy(rows, 0..shape.features)?;
                let fitted = multiply_threaded(x.as_ref(), fits.coefficients.as_ref());
                for (entry, intercept) in fits.intercepts.iter().enumerate() {
                    let (at, target) = (entry / shape.targets, entry % shape.targets);
                    for (&row, fitted) in rows.iter().zip(fitted.col_as_slice(entry)) {
                        residuals[(start + row, target * count + at)] =
                            block.response(row, target) - intercept - fitted;
                    }
                }
            }
            start += block.total_rows();
            Ok(())
        })
    }
}
