//! One step of iterative refinement, with the residual in twice the working precision.

use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::{Decomposition, Form};
use crate::summary::{Chunk, Panel, panel_rows};
use crate::{Error, Result, Rows};
use spectral_linalg::{self as linalg, multiply, vectorised};

/// Sums that carry their own rounding error, as Ogita, Rump and Oishi's `Dot2` does.
#[derive(Clone)]
struct Sums {
    high: Vec<f64>,
    low: Vec<f64>,
}

/// `high + low += a b`, losing only the rounding of `low`.
#[inline(always)]
fn add_product(high: &mut f64, low: &mut f64, a: f64, b: f64) {
    let product = a * b;
    let sum = *high + product;
    let part = sum - *high;
    *low += ((*high - (sum - part)) + (product - part)) + a.mul_add(b, -product);
    *high = sum;
}

impl Sums {
    fn zeros(length: usize) -> Self {
        Self { high: vec![0.0; length], low: vec![0.0; length] }
    }

    /// Adds `factor · values`.
    #[inline(always)]
    fn add(&mut self, values: &[f64], factor: f64) {
        for ((high, low), &value) in self.high.iter_mut().zip(&mut self.low).zip(values) {
            add_product(high, low, value, factor);
        }
    }
}

/// `weight · (start − Σ xⱼβⱼ)`, as a high and a low part.
#[inline(always)]
fn residual(start: [f64; 2], x: &[f64], beta: &[f64], weight: f64) -> [f64; 2] {
    let (mut highs, mut lows) = ([0.0; 8], [0.0; 8]);
    let ((x, x_rest), (beta, beta_rest)) = (x.as_chunks::<8>(), beta.as_chunks::<8>());
    for (x, beta) in x.iter().zip(beta) {
        for lane in 0..8 {
            add_product(&mut highs[lane], &mut lows[lane], x[lane], beta[lane]);
        }
    }
    let (mut high, mut low) = (0.0, lows.iter().sum());
    x_rest.iter().zip(beta_rest).for_each(|(&x, &beta)| add_product(&mut high, &mut low, x, beta));
    highs.iter().for_each(|&value| add_product(&mut high, &mut low, value, 1.0));
    start.iter().for_each(|&value| add_product(&mut high, &mut low, value, -1.0));
    let (mut weighted, mut rest) = (0.0, 0.0);
    add_product(&mut weighted, &mut rest, high, -weight);
    add_product(&mut weighted, &mut rest, low, -weight);
    [weighted, rest]
}

impl Decomposition<'_> {
    /// Refines ridge solutions in place, by one pass over the rows that were decomposed. Each
    /// target has its own penalty, which is 0 for least squares.
    ///
    /// This recovers the digits that a large residual or an ill-conditioned design costs. Wide
    /// data and kernels are left as they are.
    pub fn refine(
        &self,
        rows: &dyn Rows,
        penalties: &[f64],
        coefficients: &mut Mat<f64>,
        intercepts: &mut [f64],
    ) -> Result<()> {
        self.check_columns(coefficients.nrows(), coefficients.ncols())?;
        Error::check_length("penalties", penalties.len(), "targets", self.targets())?;
        Error::check_length("intercepts", intercepts.len(), "targets", self.targets())?;
        if let Some(penalty) = penalties.iter().find(|&&value| !(value >= 0.0 && value.is_finite()))
        {
            return Err(Error::setting("a penalty", penalty, "finite and at least 0"));
        }
        if self.is_kernel() || self.left.is_some() {
            return Ok(());
        }
        let stop = rows.in_memory().map(|data| data.stop()).unwrap_or_default();
        let Form::Matrix(basis) = self.form_of_basis(stop)? else { return Ok(()) };
        let gradients = self.gradients(rows, coefficients, intercepts)?;
        let (frame, features) = (&self.frame, self.features());
        for (target, mut sums) in gradients.into_iter().enumerate() {
            // Σ w e (x − mean), less the penalty's pull, both in the data's units.
            let total = [sums.high[features], sums.low[features]];
            for part in total {
                sums.add(&frame.x.origin, -part);
                sums.add(&frame.x.offset, -part);
            }
            let beta = coefficients.col_as_slice_mut(target);
            let gradient = Mat::from_fn(features, 1, |j, _| match frame.factors[j] {
                0.0 => sums.high[j] + sums.low[j],
                by => sums.high[j] + sums.low[j] - penalties[target] * (beta[j] / by) / by,
            });
            let mut coordinates = multiply(basis.transpose(), gradient.as_ref());
            let inverse: Vec<_> =
                self.spectrum().eigenvalues().map(|d| (d + penalties[target]).recip()).collect();
            linalg::scale_rows(&mut coordinates, &inverse);
            let mut step = multiply(basis.as_ref(), coordinates.as_ref());
            frame.fixed.add_newton_step(gradient.col_as_slice(0), step.col_as_slice_mut(0));
            if !step.is_all_finite() || frame.y.is_constant(target) {
                continue;
            }
            let step = step.col_as_slice(0);
            beta.iter_mut().zip(step).for_each(|(beta, step)| *beta += step);
            if frame.centred {
                let shift: f64 =
                    step.iter().enumerate().map(|(j, step)| step * frame.x.mean(j)).sum();
                intercepts[target] += (total[0] + total[1]) / self.weight() - shift;
            }
        }
        Ok(())
    }

    /// For each target, Σ w e x followed by Σ w e.
    fn gradients(&self, rows: &dyn Rows, beta: &Mat<f64>, intercepts: &[f64]) -> Result<Vec<Sums>> {
        let features = self.features();
        let zeros = vec![0.0; features.max(self.targets())];
        let empty = vec![Sums::zeros(features + 1); self.targets()];
        let sum_chunk = |x: &mut Panel, y: MatRef<'_, f64>, chunk: &Chunk, sums: &mut [Sums]| {
            vectorised(
                #[inline(always)]
                || {
                    for (row, (x, weight)) in x.rows_mut().zip(&chunk.weights).enumerate() {
                        for (target, sums) in sums.iter_mut().enumerate() {
                            let start = [y[(row, target)], -intercepts[target]];
                            let [error, rest] =
                                residual(start, x, beta.col_as_slice(target), *weight);
                            sums.add(x, error);
                            sums.low.iter_mut().zip(&*x).for_each(|(low, x)| *low += x * rest);
                            add_product(
                                &mut sums.high[features],
                                &mut sums.low[features],
                                error,
                                1.0,
                            );
                            sums.low[features] += rest;
                        }
                    }
                },
            )
        };
        let mut totals = empty.clone();
        rows.scan(&mut |block| {
            self.check_block(block)?;
            let responses = block.responses(self.frame.targets());
            let step = panel_rows(features);
            let lane_rows = block.len().div_ceil(16).max(step);
            let lanes: Vec<_> = (0..block.len().div_ceil(lane_rows))
                .into_par_iter()
                .map(|lane| {
                    let (mut sums, mut x, mut y) =
                        (empty.clone(), Panel::default(), Panel::default());
                    let end = block.len().min((lane + 1) * lane_rows);
                    for start in (lane * lane_rows..end).step_by(step) {
                        block.check_stop()?;
                        let chunk = Chunk::new(block, start..end.min(start + step));
                        x.load(block.values(), &chunk.rows, 0, &zeros[..features])?;
                        y.load(&responses, &chunk.rows, 0, &zeros[..self.targets()])?;
                        sum_chunk(&mut x, y.view(), &chunk, &mut sums);
                    }
                    Ok(sums)
                })
                .collect::<Result<_>>()?;
            for lane in lanes {
                for (total, sums) in totals.iter_mut().zip(lane) {
                    total.add(&sums.high, 1.0);
                    total.add(&sums.low, 1.0);
                }
            }
            Ok(())
        })?;
        Ok(totals)
    }
}
