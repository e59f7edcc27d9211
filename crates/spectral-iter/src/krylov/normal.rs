//! PLS from the normal equations, for several problems that share each product.
//!
//! With G = XᵀX and b = Xᵀy, the fit with k components solves Gβ = b within the span of b, Gb, ….
//! The Lanczos process gives that span an orthonormal basis V in which G is tridiagonal, T = VᵀGV,
//! and the factors T = LDLᵀ give each fit from the last.

use rayon::prelude::*;

use super::orthonormalise;
use crate::vector::{add, dot, normalise, scale};
use crate::{Mat, MatRef, Result};

/// The equations are solved once what is left of b is this small beside it.
const SOLVED: f64 = 1e-13;

/// The fits of one problem, with more and more components.
pub struct NormalPath {
    /// The basis so far, and the next vector if the process goes on.
    basis: Vec<Vec<f64>>,
    /// For each step, the multiple of its direction that it adds, and the entry of L below its own.
    steps: Vec<(f64, f64)>,
    /// The trace of T⁻¹ after each step.
    traces: Vec<f64>,
    /// The last entry beside the diagonal of T.
    beside: f64,
    /// The squared length of the next direction, and what is left of b.
    direction: f64,
    left: f64,
    length: f64,
}

impl NormalPath {
    /// Takes up to `most` steps for each column of `sides`. `multiply` is given a vector for each
    /// problem, and returns the product of each with that problem's own G.
    pub fn together(
        sides: MatRef<'_, f64>,
        most: usize,
        mut multiply: impl FnMut(MatRef<'_, f64>) -> Result<Mat<f64>>,
    ) -> Result<Vec<Self>> {
        let start = |at| Self::new(sides.col(at).iter().copied().collect());
        let mut paths = (0..sides.ncols()).map(start).collect::<Result<Vec<_>>>()?;
        let mut newest = Mat::zeros(sides.nrows(), sides.ncols());
        for _ in 0..most.min(sides.nrows()) {
            if paths.iter().all(|path| path.next().is_none()) {
                break;
            }
            for (at, vector) in
                paths.iter().enumerate().filter_map(|own| Some((own.0, own.1.next()?)))
            {
                newest.col_as_slice_mut(at).copy_from_slice(vector);
            }
            let products = multiply(newest.as_ref())?;
            let step =
                |(at, path): (usize, &mut Self)| path.step(products.col_as_slice(at).to_vec());
            paths.par_iter_mut().enumerate().try_for_each(step)?;
        }
        Ok(paths)
    }

    fn new(mut side: Vec<f64>) -> Result<Self> {
        let length = normalise("Xᵀy", &mut side)?;
        let basis = if length > 0.0 { vec![side] } else { Vec::new() };
        let (steps, traces) = (Vec::new(), Vec::new());
        Ok(Self { basis, steps, traces, beside: 0.0, direction: 1.0, left: length, length })
    }

    fn next(&self) -> Option<&[f64]> {
        self.basis.get(self.steps.len()).map(Vec::as_slice)
    }

    fn step(&mut self, mut product: Vec<f64>) -> Result<()> {
        let Some(vector) = self.next() else { return Ok(()) };
        let pivot =
            dot(vector, &product) - self.beside * self.steps.last().map_or(0.0, |last| last.1);
        if pivot <= 0.0 {
            // Rounding has swamped the equations, which no number of further components can mend.
            self.traces.push(f64::INFINITY);
            self.basis.pop();
            return Ok(());
        }
        self.beside = orthonormalise(&mut product, &self.basis)?;
        let below = self.beside / pivot;
        self.steps.push((self.left / pivot, below));
        self.traces.push(self.traces.last().unwrap_or(&0.0) + self.direction / pivot);
        (self.left, self.direction) = (-below * self.left, 1.0 + below * below * self.direction);
        if self.left.abs() > SOLVED * self.length {
            self.basis.push(product);
        }
        Ok(())
    }

    /// A bound on the inverse of the least eigenvalue that so many `components` rest on. Their fit
    /// has a relative error of about this times ε‖G‖.
    pub fn sensitivity(&self, components: usize) -> f64 {
        self.traces[..components.min(self.traces.len())].last().copied().unwrap_or(0.0)
    }

    /// The coefficients of so many `features`, one column for each number of `components`. Past the
    /// last step they stay as they are.
    pub fn coefficients(&self, features: usize, components: &[usize]) -> Mat<f64> {
        let mut all = Mat::zeros(features, components.len());
        let (mut sum, mut direction, mut carry) =
            (vec![0.0; features], vec![0.0; features], 0.0_f64);
        let most = components.iter().copied().max().unwrap_or(0);
        for (done, (vector, &(advance, below))) in
            self.basis.iter().zip(&self.steps).take(most).enumerate()
        {
            scale(&mut direction, -carry);
            add(&mut direction, 1.0, vector);
            add(&mut sum, advance, &direction);
            carry = below;
            for at in
                (0..components.len()).filter(|&at| components[at].min(self.steps.len()) == done + 1)
            {
                all.col_as_slice_mut(at).copy_from_slice(&sum);
            }
        }
        all
    }
}
