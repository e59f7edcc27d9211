//! Designs that are known by their products, and sparse ones as blocks of dense rows.

use std::sync::atomic::{AtomicBool, Ordering};

use spectral_core::{Data, Error, Mat, Result, Rows, Shape};
use spectral_iter::{Operator, Sparse};

/// The numbers in a dense block of rows.
const BLOCK: usize = 1 << 20;

/// A weight for every row of X, which is zero for those not in use.
pub(crate) fn weights_in_use(data: &Data<'_>) -> Vec<f64> {
    let mut weights = vec![0.0; data.y().nrows()];
    data.indices().for_each(|row| weights[row] += data.weight(row));
    weights
}

/// Runs `work` on the whole of X as an operator. An X that is not an array of doubles is copied.
pub(crate) fn with_operator<T>(
    data: &Data<'_>,
    work: impl FnOnce(&dyn Operator) -> Result<T>,
) -> Result<T> {
    match data.array() {
        Some(x) => work(&x),
        None => work(&data.copy(&(0..data.total_rows()).collect::<Vec<_>>(), 0..data.features())?),
    }
}

/// An operator whose products fail once the fit is asked to stop, which ends any solver.
pub(crate) struct Stoppable<'a>(pub &'a dyn Operator, pub &'a AtomicBool);

impl Operator for Stoppable<'_> {
    fn rows(&self) -> usize {
        self.0.rows()
    }

    fn columns(&self) -> usize {
        self.0.columns()
    }

    fn apply(&self, v: &[f64], out: &mut [f64]) -> Result<()> {
        if self.1.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { self.0.apply(v, out) }
    }

    fn apply_transpose(&self, u: &[f64], out: &mut [f64]) -> Result<()> {
        self.0.apply_transpose(u, out)
    }

    fn apply_block(&self, width: usize, v: &[f64], out: &mut [f64]) -> Result<()> {
        if self.1.load(Ordering::Relaxed) {
            return Err(Error::Interrupted);
        }
        self.0.apply_block(width, v, out)
    }

    fn apply_transpose_block(&self, width: usize, u: &[f64], out: &mut [f64]) -> Result<()> {
        self.0.apply_transpose_block(width, u, out)
    }

    fn column(&self, index: usize) -> Result<Vec<f64>> {
        self.0.column(index)
    }

    fn moments(&self, weights: &[f64], centre: bool) -> Result<Vec<spectral_iter::Moments>> {
        self.0.moments(weights, centre)
    }
}

/// A sparse matrix as blocks of dense rows.
pub(crate) struct Blocks<'a> {
    x: &'a Sparse,
    responses: &'a Data<'a>,
    weights: Vec<f64>,
}

impl<'a> Blocks<'a> {
    pub fn new(x: &'a Sparse, responses: &'a Data<'a>) -> Self {
        Self { x, responses, weights: weights_in_use(responses) }
    }

    /// Gives `visit` a dense copy of some rows.
    pub fn with_rows<T>(
        &self,
        rows: std::ops::Range<usize>,
        visit: impl FnOnce(&Data<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut columns = Mat::zeros(self.x.columns(), rows.len());
        for (at, row) in rows.clone().enumerate() {
            self.x.row(row).for_each(|(column, value)| columns[(column, at)] = value);
        }
        let data = Data::new(columns.transpose(), self.responses.y().get(rows.clone(), ..))?;
        let data = data.starting_at(rows.start).with_weights(&self.weights[rows.clone()])?;
        match self.responses.groups() {
            Some(groups) => visit(&data.with_groups(&groups[rows])?),
            None => visit(&data),
        }
    }
}

impl Rows for Blocks<'_> {
    fn shape(&self) -> Shape {
        let shape = Shape::new(self.x.rows(), self.x.columns(), self.responses.y().ncols());
        shape
            .with_weights(self.weights.iter().any(|&w| w != 1.0))
            .with_groups(self.responses.groups().is_some())
    }

    fn scan(&self, visit: &mut dyn FnMut(&Data<'_>) -> Result<()>) -> Result<()> {
        let (rows, step) = (self.x.rows(), (BLOCK / self.x.columns().max(1)).max(1024));
        (0..rows)
            .step_by(step)
            .try_for_each(|start| self.with_rows(start..rows.min(start + step), &mut *visit))
    }
}
