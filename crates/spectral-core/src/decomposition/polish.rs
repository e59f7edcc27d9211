//! One step of iterative refinement for ridge, in matrix products.
//!
//! A fit from a Gram matrix has a relative error of εκ, for κ = d₁/(dᵣ + λ). Its residuals on the
//! rows themselves don't share that error, so solving for them leaves about (εκ)², and what QR
//! would leave. Unlike [`Decomposition::refine`], it suits many targets and wide data.

use faer::{Mat, MatRef};

use super::{Decomposition, Form, Frame, Right, implicit};
use crate::summary::{Chunk, Panel};
use crate::{Data, Error, GRAM_CONDITION, Result, Rows};
use spectral_linalg::{Stop, add_product_threaded, multiply_threaded};

/// Up to this κ, the correction is lost when coefficients are rounded to single precision.
const SINGLE_CONDITION: f64 = f32::EPSILON as f64 / 16.0 / f64::EPSILON;

/// Gives `visit` the rows a panel at a time, centred and weighted, with their residuals.
fn residuals(
    frame: &Frame,
    rows: &dyn Rows,
    coefficients: MatRef<'_, f64>,
    mut visit: impl FnMut(MatRef<'_, f64>, MatRef<'_, f64>),
) -> Result<()> {
    let (mut x, mut y) = (Panel::default(), Panel::default());
    let step = ((1 << 19) / frame.x.len()).clamp(24, 512);
    rows.scan(&mut |block| {
        for start in (0..block.len()).step_by(step) {
            block.check_stop()?;
            let chunk = Chunk::new(block, start..block.len().min(start + step));
            frame.x.centre(block.values(), 0..frame.x.len(), &chunk, &mut x)?;
            frame.y.centre(&block.responses(frame.targets()), 0..frame.y.len(), &chunk, &mut y)?;
            add_product_threaded(y.view_mut(), x.view(), coefficients, -1.0);
            visit(x.view(), y.view());
        }
        Ok(())
    })
}

/// Corrects `coefficients`, which are Xᵀ times `dual`. `solve` multiplies each target's column by
/// (XXᵀ + λI)⁻¹. Correcting the dual alone would not do, since the product with Xᵀ loses as much.
pub(super) fn from_rows_side(
    (frame, data): (&Frame, &Data<'_>),
    penalties: &[f64],
    dual: Mat<f64>,
    solve: impl FnOnce(Mat<f64>) -> Result<Mat<f64>>,
    coefficients: &mut Mat<f64>,
) -> Result<()> {
    let (mut gaps, mut first) = (dual, 0);
    residuals(frame, data, coefficients.as_ref(), |_, own| {
        for (target, penalty) in penalties.iter().enumerate() {
            let gaps = gaps.col_as_slice_mut(target)[first..].iter_mut();
            gaps.zip(own.col(target).iter()).for_each(|(gap, e)| *gap = e - penalty * *gap);
        }
        first += own.nrows();
    })?;
    *coefficients += implicit::from_dual(frame, data, solve(gaps)?.as_ref())?;
    Ok(())
}

impl Decomposition<'_> {
    /// What the shortcuts that were taken multiply the rounding errors of ridge by, at a penalty.
    pub fn condition(&self, penalty: f64) -> f64 {
        let range = self.factored.as_ref().map_or(self.spectrum().range(), |own| own.range);
        if self.responses.least_knee == 0.0 { 1.0 } else { range.1 / (range.0 + penalty) }
    }

    /// Ridge's coefficients and intercepts at each row of `penalties`, which has one column a
    /// target. Entry `row · targets + target` is one target at one row. Where a shortcut has cost
    /// them digits, a pass over the `rows` that were decomposed corrects them, to eight digits if X
    /// and Y came in single precision. No column may be fixed.
    pub fn ridge(
        &self,
        rows: &dyn Rows,
        penalties: MatRef<'_, f64>,
    ) -> Result<(Mat<f64>, Vec<f64>)> {
        let (count, targets) = penalties.shape();
        Error::check_length("penalties", targets, "targets", self.targets())?;
        Error::check_length("fixed columns", self.fixed_rank(), "allowed", 0)?;
        let mut all = if self.is_factored() {
            Mat::zeros(self.features(), count * targets)
        } else {
            let (sigma, along) = (self.spectrum().singular_values(), self.responses.along());
            let coordinate = |i: usize, entry: usize| {
                let (row, t) = (entry / targets, entry % targets);
                along[(i, t)] / (sigma[i] + penalties[(row, t)] / sigma[i])
            };
            self.expand(Mat::from_fn(sigma.len(), count * targets, coordinate).as_ref())?
        };
        let is_single = rows.in_memory().is_some_and(|data| data.is_single());
        let trusted = if is_single { SINGLE_CONDITION } else { GRAM_CONDITION };
        let mut intercepts = Vec::new();
        for (row, own) in penalties.row_iter().enumerate() {
            let own: Vec<_> = own.iter().copied().collect();
            let mut rough: Vec<_> =
                own.iter().copied().filter(|&one| self.condition(one) > trusted).collect();
            rough.sort_by(f64::total_cmp);
            rough.dedup();
            let mut place = all.subcols_mut(row * targets, targets);
            if let (Some(factored), Right::Implicit(data)) = (&self.factored, &self.right) {
                place.copy_from(factored.ridge((&self.frame, data), &own, &rough)?);
            } else if !rough.is_empty() {
                let mut polished = place.to_owned();
                self.polish(rows, &own, &mut polished)?;
                place.copy_from(polished);
            }
            intercepts.extend(self.frame.intercepts(place.as_ref()));
        }
        Ok((all, intercepts))
    }

    fn polish(
        &self,
        rows: &dyn Rows,
        penalties: &[f64],
        coefficients: &mut Mat<f64>,
    ) -> Result<()> {
        let (frame, d) = (&self.frame, self.spectrum().eigenvalues().collect::<Vec<_>>());
        let shrunk = |along: MatRef<'_, f64>| {
            Mat::from_fn(d.len(), along.ncols(), |i, t| along[(i, t)] / (d[i] + penalties[t]))
        };
        match (self.form_of_basis(Stop::default())?, &self.left) {
            (Form::Rows(data), Some(u)) => {
                let solve = |along: MatRef<'_, f64>| u.times(shrunk(along).as_ref(), data.stop());
                let dual = solve(self.responses.along())?;
                let solve = |gaps: Mat<f64>| solve(u.along(gaps.as_ref(), data.stop())?.as_ref());
                from_rows_side((frame, data), penalties, dual, solve, coefficients)
            }
            (Form::Matrix(basis), None) => {
                let pull = |j: usize, t: usize| match frame.factors[j] {
                    0.0 => 0.0,
                    by => -penalties[t] * coefficients[(j, t)] / by / by,
                };
                let mut gradient = Mat::from_fn(self.features(), self.targets(), pull);
                residuals(frame, rows, coefficients.as_ref(), |x, own| {
                    add_product_threaded(gradient.as_mut(), x.transpose(), own, 1.0);
                })?;
                let step = shrunk(multiply_threaded(basis.transpose(), gradient.as_ref()).as_ref());
                add_product_threaded(coefficients.as_mut(), basis.as_ref(), step.as_ref(), 1.0);
                Ok(())
            }
            // Wide data keeps V only on the routes that need no correction.
            _ => Ok(()),
        }
    }
}
