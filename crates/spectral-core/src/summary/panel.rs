//! A working copy of some rows and columns, small enough to stay in cache.

use faer::{MatMut, MatRef};

use crate::linalg::vectorised;

/// Rows stored one after another, whatever the layout of their source.
#[derive(Default)]
pub(crate) struct Panel {
    values: Vec<f64>,
    rows: usize,
    width: usize,
}

impl Panel {
    /// Copies the given rows of `source`, less `origin`.
    pub fn load(&mut self, source: MatRef<'_, f64>, rows: &[usize], origin: &[f64]) {
        (self.rows, self.width) = (rows.len(), source.ncols());
        let width = self.width;
        self.values.resize(self.rows * width, 0.0);
        if width == 0 {
            return;
        }
        if let Some(source) = source.try_as_row_major() {
            return vectorised(
                #[inline(always)]
                || {
                    for (out, &row) in self.values.chunks_exact_mut(width).zip(rows) {
                        let values = source.row(row).as_slice().iter().zip(origin);
                        out.iter_mut().zip(values).for_each(|(out, (x, origin))| *out = x - origin);
                    }
                },
            );
        }
        // Eight columns at a time: reads run down the columns, and each write fills a cache line.
        for (strip, origin) in origin.chunks(8).enumerate() {
            let source = source.subcols(8 * strip, origin.len());
            for (out, &row) in self.values.chunks_exact_mut(width).zip(rows) {
                let values = source.row(row).iter().zip(origin);
                out[8 * strip..]
                    .iter_mut()
                    .zip(values)
                    .for_each(|(out, (x, origin))| *out = x - origin);
            }
        }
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
