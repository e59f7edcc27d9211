//! A working copy of some rows and columns, small enough to stay in cache.

use std::ops::Range;

use faer::{MatMut, MatRef};

use crate::Result;
use crate::matrix::Values;

/// Rows stored one after another, whatever the layout of their source.
#[derive(Default)]
pub(crate) struct Panel {
    values: Vec<f64>,
    rows: usize,
    width: usize,
}

impl Panel {
    /// Copies some rows of `source`, less `origin`, from the column `first` on.
    pub fn load(
        &mut self,
        source: &Values<'_>,
        rows: &[usize],
        first: usize,
        origin: &[f64],
    ) -> Result<()> {
        source.read(rows, first, origin, self.resize(rows.len(), origin.len()))
    }

    /// Makes room for so many values, and gives them to be overwritten.
    pub fn resize(&mut self, rows: usize, width: usize) -> &mut [f64] {
        (self.rows, self.width) = (rows, width);
        self.values.resize(rows * width, 0.0);
        &mut self.values
    }

    /// Appends a row.
    pub fn push(&mut self, row: &[f64]) {
        self.values.extend_from_slice(row);
        (self.rows, self.width) = (self.rows + 1, row.len());
    }

    /// Multiplies column j by `factors[j]`.
    pub fn scale(&mut self, factors: &[f64]) {
        for row in self.rows_mut() {
            row.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
        }
    }

    pub fn column_norms(&self) -> Vec<f64> {
        let mut squares = vec![0.0; self.width];
        for row in self.rows() {
            squares.iter_mut().zip(row).for_each(|(sum, value)| *sum += value * value);
        }
        squares.into_iter().map(f64::sqrt).collect()
    }

    pub fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    pub fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.values.chunks_exact(self.width.max(1))
    }

    pub fn rows_mut(&mut self) -> std::slice::ChunksExactMut<'_, f64> {
        self.values.chunks_exact_mut(self.width.max(1))
    }

    pub fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.values, self.rows, self.width)
    }

    pub fn view_mut(&mut self) -> MatMut<'_, f64> {
        MatMut::from_row_major_slice_mut(&mut self.values, self.rows, self.width)
    }
}

/// Rows in a panel: enough for a matrix product to run at full speed.
pub(crate) fn panel_rows(width: usize) -> usize {
    match width {
        0..=32 => 2048,
        33..=320 => 256,
        _ => 512,
    }
}

/// Column indices as runs of neighbours, each of which is one read.
pub(crate) fn runs(columns: &[usize]) -> impl Iterator<Item = Range<usize>> + '_ {
    columns.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len())
}
