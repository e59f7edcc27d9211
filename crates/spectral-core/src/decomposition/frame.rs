//! How the data's own units map to the prepared ones.

use std::ops::Range;

use faer::{Mat, MatRef};

use super::fixed::Fixed;
use crate::summary::{Chunk, Moments, Panel, runs};
use crate::{Data, Method, Result, Structure};
use spectral_linalg::multiply;

#[derive(Clone, Debug)]
pub(super) struct Frame {
    pub rows: usize,
    pub centred: bool,
    pub kernel: bool,
    pub x: Moments,
    pub y: Moments,
    /// Where the targets kept start among those of the data.
    pub first_target: usize,
    /// What each centred column is multiplied by.
    pub factors: Vec<f64>,
    /// The size of each column's rounding errors, in the data's units.
    pub rounding: Vec<f64>,
    pub fixed: Fixed,
}

impl Frame {
    pub fn dimensions(&self) -> usize {
        self.rows - usize::from(self.centred) - self.fixed.rank()
    }

    /// The targets kept, among those of the data.
    pub fn targets(&self) -> Range<usize> {
        self.first_target..self.first_target + self.y.len()
    }

    /// The relative size of the errors that a decomposition of this size makes.
    pub fn tolerance(&self) -> f64 {
        let directions = self.rows.min(self.factors.len()) as f64;
        let terms = self.rows.max(self.factors.len()) as f64;
        f64::EPSILON * (16.0 + directions + terms.sqrt())
    }

    /// The size of the rounding errors that a prepared column came with.
    pub fn noise(&self, j: usize) -> f64 {
        self.rounding[j] * self.factors[j]
    }

    /// The norm of a prepared column, before any fixed columns are projected out.
    pub fn prepared_norm(&self, j: usize) -> f64 {
        self.x.norm(j) * self.factors[j]
    }

    /// The sum of squares of those errors, over all columns.
    pub fn inherited(&self) -> f64 {
        (0..self.factors.len()).map(|j| self.noise(j).powi(2)).sum()
    }

    /// The intercept that goes with each target's column of coefficients.
    pub fn intercepts(&self, coefficients: MatRef<'_, f64>) -> Vec<f64> {
        let Self { x, y, .. } = self;
        let intercept = |target| {
            let at = |point: &[f64]| -> f64 {
                coefficients.col(target).iter().zip(point).map(|(beta, x)| beta * x).sum()
            };
            (y.origin[target] - at(&x.origin)) + (y.offset[target] - at(&x.offset))
        };
        (0..y.len()).map(intercept).collect()
    }

    /// Whether all these singular values stand above rounding, whatever their directions are.
    pub fn are_significant(&self, values: &[f64]) -> bool {
        let noise = (0..self.factors.len()).map(|j| self.noise(j)).fold(0.0, f64::max);
        values.len() <= self.dimensions()
            && values.iter().all(|&value| value > noise.max(self.tolerance() * values[0]))
    }

    /// The directions that stand above rounding, given V with a row for each of `columns`.
    pub fn significant(&self, values: &[f64], v: MatRef<'_, f64>, columns: &[usize]) -> Vec<usize> {
        let noise: Vec<_> = columns.iter().map(|&j| self.noise(j)).collect();
        let stands = |&i: &usize| {
            let inherited: f64 = v.col(i).iter().zip(&noise).map(|(v, e)| (v * e).powi(2)).sum();
            values[i] > (self.tolerance() * values[0]).max(inherited.sqrt())
        };
        (0..values.len()).filter(stands).take(self.dimensions()).collect()
    }

    /// diag(factors) V, with zero rows for the columns that were left out.
    pub fn basis(&self, v: MatRef<'_, f64>, columns: &[usize]) -> Mat<f64> {
        let mut basis = Mat::zeros(self.factors.len(), v.ncols());
        for (at, direction) in v.col_iter().enumerate() {
            let out = basis.col_as_slice_mut(at);
            for (&j, value) in columns.iter().zip(direction.iter()) {
                out[j] = value * self.factors[j];
            }
        }
        self.fixed.complete(&mut basis);
        basis
    }

    /// Some rows in the orthonormal directions of the fixed columns.
    pub fn fixed_scores(&self, data: &Data<'_>, chunk: &Chunk) -> Result<Mat<f64>> {
        let mut own = Mat::zeros(chunk.rows.len(), self.fixed.rank());
        let (mut panel, mut filled) = (Panel::default(), 0);
        for run in runs(&self.fixed.columns) {
            self.x.centre(data.values(), run.clone(), chunk, &mut panel)?;
            own.as_mut().subcols_mut(filled, run.len()).copy_from(panel.view());
            filled += run.len();
        }
        Ok(multiply(own.as_ref(), self.fixed.whitening.as_ref()))
    }
}

/// What is left of some centred columns once the fixed ones are projected out.
pub(super) struct Remainder {
    pub norms: Vec<f64>,
    /// The size of each column's rounding errors.
    pub rounding: Vec<f64>,
    /// The norm that is left of the first target, or zero if it is only rounding.
    pub response: f64,
}

/// The rule for what each centred column is multiplied by.
pub(super) struct Scaling {
    scale: bool,
    pub emphasises: bool,
    pub multipliers: Vec<f64>,
}

impl Scaling {
    pub fn new(method: &Method, structure: &Structure, features: usize) -> Result<Self> {
        let multipliers = structure.multipliers(features)?;
        Ok(Self { scale: method.scale, emphasises: method.emphasis.is_some(), multipliers })
    }

    /// Whether column j, out of all of them in `x`, is one for the filter to act on.
    pub fn uses(&self, x: &Moments, j: usize) -> bool {
        self.multipliers[j] > 0.0 && !x.is_constant(j)
    }

    /// The factors of the columns in `x`, which start at `first`. One that has nothing left but
    /// rounding gets zero. `covariance(j)` is the product of what is left of column j and of the
    /// emphasised target.
    pub fn factors(
        &self,
        first: usize,
        x: &Moments,
        left: &Remainder,
        covariance: impl Fn(usize) -> f64,
    ) -> Vec<f64> {
        let factor = |j: usize| {
            let multiplier = self.multipliers[first + j];
            if multiplier == 0.0 || left.norms[j] <= left.rounding[j] || x.is_constant(j) {
                return 0.0;
            }
            let unit = if self.scale { multiplier * x.spread(j).recip() } else { multiplier };
            if !self.emphasises || left.response == 0.0 {
                return unit;
            }
            unit * covariance(j).abs() / left.norms[j] / left.response
        };
        (0..x.len()).map(factor).collect()
    }
}
