//! Held-out residuals: a bounded sample to keep, and all of them for a caller that writes them out.

use std::sync::Arc;

use rayon::prelude::*;
use spectral_core::{Mat, MatRef, Result};

use crate::folds::scramble;
use crate::model::{HeldOutRows, Intervals, TargetModel};

/// Some rows as they were predicted by fits that had not seen them.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HeldOutBlock<'a> {
    /// Which of the sources of a fit the rows are from. It is 0 unless there are several.
    pub batch: usize,
    /// The index of each row in its source.
    pub rows: &'a [usize],
    /// The weight of each row.
    pub weights: &'a [f64],
    /// Their responses, one column a target.
    pub observed: MatRef<'a, f64>,
    /// Their predictions.
    pub predicted: MatRef<'a, f64>,
}

pub(crate) type HeldOutReport = Arc<dyn Fn(HeldOutBlock<'_>) -> Result<()> + Send + Sync>;

/// What to keep of held-out residuals.
#[derive(Clone)]
pub(crate) struct Retention {
    /// The share of rows to sample, from 0 to 1.
    pub share: f64,
    /// How many of the first targets also keep their responses.
    pub observed: usize,
    /// Who is shown every row.
    pub report: Option<HeldOutReport>,
}

pub(crate) struct Residuals {
    retention: Retention,
    pub rows: Vec<usize>,
    /// For each target, the residual of each of `rows`.
    pub values: Vec<Vec<f64>>,
    observed: Vec<Vec<f64>>,
}

impl Residuals {
    pub fn new(retention: &Retention, targets: usize) -> Self {
        let (values, observed) =
            (vec![Vec::new(); targets], vec![Vec::new(); retention.observed.min(targets)]);
        Self { retention: retention.clone(), rows: Vec::new(), values, observed }
    }

    /// Takes in some rows of the source, in any order. `observed(i, target)` is a response.
    pub fn add(
        &mut self,
        rows: &[usize],
        weights: &[f64],
        residuals: MatRef<'_, f64>,
        observed: impl Fn(usize, usize) -> f64,
    ) -> Result<()> {
        // A hash picks the sample. Every k-th row could fall in step with a period in the data.
        let limit = (self.retention.share * u64::MAX as f64) as u64;
        let sample: Vec<_> =
            (0..rows.len()).filter(|&i| scramble(rows[i] as u64) <= limit).collect();
        self.rows.extend(sample.iter().map(|&i| rows[i]));
        for (target, kept) in self.values.iter_mut().enumerate() {
            kept.extend(sample.iter().map(|&i| residuals[(i, target)]));
        }
        for (target, kept) in self.observed.iter_mut().enumerate() {
            kept.extend(sample.iter().map(|&i| observed(i, target)));
        }
        let Some(report) = &self.retention.report else { return Ok(()) };
        let observed = Mat::from_fn(rows.len(), residuals.ncols(), observed);
        let predicted = &observed - residuals;
        report(HeldOutBlock {
            batch: 0,
            rows,
            weights,
            observed: observed.as_ref(),
            predicted: predicted.as_ref(),
        })
    }

    /// Takes in the residuals of other rows.
    pub fn merge(&mut self, other: Self) {
        self.rows.extend(other.rows);
        let pairs = self.values.iter_mut().zip(other.values);
        pairs
            .chain(self.observed.iter_mut().zip(other.observed))
            .for_each(|(own, more)| own.extend(more));
    }

    fn order(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.rows.len()).collect();
        order.sort_by_key(|&i| self.rows[i]);
        order
    }

    /// The rows in increasing order, and the predictions of the targets that kept their responses.
    pub fn predicted(&self) -> (Vec<usize>, Mat<f64>) {
        let order = self.order();
        let predicted = |i: usize, t: usize| self.observed[t][order[i]] - self.values[t][order[i]];
        let predicted = Mat::from_fn(order.len(), self.observed.len(), predicted);
        (order.into_iter().map(|i| self.rows[i]).collect(), predicted)
    }

    /// Gives each target that has a score its intervals and held-out predictions.
    pub fn attach(&self, targets: &mut [TargetModel]) {
        let order = self.order();
        let scored = targets.par_iter_mut().enumerate().filter(|(_, model)| model.score.is_some());
        scored.for_each(|(target, model)| {
            let residuals = &self.values[target];
            model.intervals = Intervals::new(residuals);
            model.held_out = self.observed.get(target).map(|observed| HeldOutRows {
                rows: order.iter().map(|&i| self.rows[i]).collect(),
                observed: order.iter().map(|&i| observed[i]).collect(),
                predicted: order.iter().map(|&i| observed[i] - residuals[i]).collect(),
            });
        });
    }
}
