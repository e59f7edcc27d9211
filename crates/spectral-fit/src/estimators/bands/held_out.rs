//! Held-out predictions for a caller who wants every row, gathered target by target.

use std::sync::{Arc, Mutex, PoisonError};

use spectral_core::{Mat, Result};

use crate::engines::{HeldOutBlock, HeldOutReport};

/// One target's responses and predictions, by the index of the row.
pub(super) type Column = Vec<(f64, f64)>;

/// What the fit of one weighting reports, or those of all put together.
#[derive(Default)]
pub(super) struct Gathered {
    /// Zero for a row that was not held out.
    pub weights: Vec<f64>,
    pub targets: Vec<Column>,
}

impl Gathered {
    /// A report that fills `shared`.
    pub fn report(shared: &Arc<Mutex<Self>>) -> HeldOutReport {
        let shared = Arc::clone(shared);
        Arc::new(move |block| {
            shared.lock().unwrap_or_else(PoisonError::into_inner).add(block);
            Ok(())
        })
    }

    fn add(&mut self, block: HeldOutBlock<'_>) {
        let rows = block.rows.iter().map(|row| row + 1).fold(self.weights.len(), usize::max);
        self.weights.resize(rows, 0.0);
        block.rows.iter().zip(block.weights).for_each(|(&row, &weight)| self.weights[row] = weight);
        self.targets.resize_with(block.observed.ncols(), Vec::new);
        for (target, column) in self.targets.iter_mut().enumerate() {
            column.resize(rows, (0.0, 0.0));
            for (i, &row) in block.rows.iter().enumerate() {
                column[row] = (block.observed[(i, target)], block.predicted[(i, target)]);
            }
        }
    }

    /// Passes the rows on, unless some target's model had none held out.
    pub fn send(&self, report: &HeldOutReport) -> Result<()> {
        if self.targets.iter().any(|column| column.len() != self.weights.len()) {
            return Ok(());
        }
        let used: Vec<_> = (0..self.weights.len()).filter(|&row| self.weights[row] > 0.0).collect();
        used.chunks(1024).try_for_each(|rows| {
            let table = |value: fn((f64, f64)) -> f64| {
                Mat::from_fn(rows.len(), self.targets.len(), |i, t| value(self.targets[t][rows[i]]))
            };
            report(HeldOutBlock {
                batch: 0,
                rows,
                weights: &rows.iter().map(|&row| self.weights[row]).collect::<Vec<_>>(),
                observed: table(|pair| pair.0).as_ref(),
                predicted: table(|pair| pair.1).as_ref(),
            })
        })
    }
}
