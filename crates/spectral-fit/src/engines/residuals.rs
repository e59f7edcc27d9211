//! Held-out residuals: a bounded sample to keep, and all of them for a caller that writes them out.

use std::sync::Arc;

use rayon::prelude::*;
use spectral_core::{Mat, MatRef, Result};
use spectral_model::validation::AgreementSums;
use spectral_model::{
    Accuracy, HeldOutRows, Intervals, LocalIntervals, Outlier, TargetModel, scramble,
};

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
    /// The share, no larger, whose predictions every target keeps for its local intervals.
    pub local_share: f64,
    /// How many of the first targets also keep their responses.
    pub observed: usize,
    /// Who is shown every row.
    pub report: Option<HeldOutReport>,
}

impl Retention {
    /// Every row's prediction for every target.
    pub const ALL: Self = Self { share: 1.0, local_share: 0.0, observed: usize::MAX, report: None };
}

pub(crate) struct Residuals {
    retention: Retention,
    pub rows: Vec<usize>,
    /// For each target, the residual of each of `rows`.
    pub values: Vec<Vec<f64>>,
    observed: Vec<Vec<f64>>,
    /// For each target, the prediction of each of `rows` that is in the local share.
    predicted: Vec<Vec<f64>>,
    /// For each target, the sums of all rows, sampled or not.
    sums: Vec<AgreementSums>,
}

/// The places of those `rows` that are in a sample of this `share`. A hash picks them, since every
/// k-th row could fall in step with a period in the data.
fn sampled(rows: &[usize], share: f64) -> Vec<usize> {
    let limit = (share * u64::MAX as f64) as u64;
    (0..rows.len()).filter(|&i| scramble(rows[i] as u64) <= limit).collect()
}

impl Residuals {
    pub fn new(retention: &Retention, targets: usize) -> Self {
        let (values, observed) =
            (vec![Vec::new(); targets], vec![Vec::new(); retention.observed.min(targets)]);
        let (predicted, sums) = (values.clone(), vec![AgreementSums::default(); targets]);
        Self { retention: retention.clone(), rows: Vec::new(), values, observed, predicted, sums }
    }

    /// Takes in some rows of the source, in any order. `observed(i, target)` is a response.
    pub fn add(
        &mut self,
        rows: &[usize],
        weights: &[f64],
        residuals: MatRef<'_, f64>,
        observed: impl Fn(usize, usize) -> f64 + Sync,
    ) -> Result<()> {
        let (sample, local) =
            (sampled(rows, self.retention.share), sampled(rows, self.retention.local_share));
        let targets = self.sums.par_iter_mut().zip(&mut self.predicted).zip(&mut self.values);
        targets.enumerate().with_min_len(64).for_each(|(target, ((sums, predicted), values))| {
            let y: Vec<_> = (0..rows.len()).map(|i| observed(i, target)).collect();
            let fitted: Vec<_> =
                y.iter().zip(residuals.col(target).iter()).map(|(y, e)| y - e).collect();
            sums.add_all(&y, &fitted, weights);
            predicted.extend(local.iter().map(|&i| fitted[i]));
            values.extend(sample.iter().map(|&i| residuals[(i, target)]));
        });
        self.rows.extend(sample.iter().map(|&i| rows[i]));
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
            .chain(self.predicted.iter_mut().zip(other.predicted))
            .for_each(|(own, more)| own.extend(more));
        self.sums.iter_mut().zip(&other.sums).for_each(|(own, more)| own.merge(more));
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

    /// Gives each target that has a score its intervals, held-out predictions and accuracy.
    pub fn attach(&self, targets: &mut [TargetModel]) {
        let order = self.order();
        let local = sampled(&self.rows, self.retention.local_share);
        let scored = targets.par_iter_mut().enumerate().filter(|(_, model)| model.score.is_some());
        scored.for_each(|(target, model)| {
            let residuals = &self.values[target];
            model.intervals = Intervals::new(residuals);
            model.held_out = self.observed.get(target).map(|observed| HeldOutRows {
                rows: order.iter().map(|&i| self.rows[i]).collect(),
                observed: order.iter().map(|&i| observed[i]).collect(),
                predicted: order.iter().map(|&i| observed[i] - residuals[i]).collect(),
            });
            model.accuracy = self.accuracy(target, &local, model.held_out.as_ref());
        });
    }

    /// `local` has the places of the rows whose predictions were kept. Outliers are sought among
    /// those, unless the target has more that were `held_out`.
    fn accuracy(
        &self,
        target: usize,
        local: &[usize],
        held_out: Option<&HeldOutRows>,
    ) -> Option<Accuracy> {
        let predicted = &self.predicted[target];
        let residuals: Vec<_> = local.iter().map(|&i| self.values[target][i]).collect();
        let (outliers, examined) = match held_out {
            _ if target >= Accuracy::EXAMINED_TARGETS => (Vec::new(), 0),
            Some(all) => (Outlier::among(all), all.rows.len()),
            None => {
                let rows = local.iter().map(|&i| self.rows[i]).collect();
                let observed = predicted.iter().zip(&residuals).map(|(fit, e)| fit + e).collect();
                let some = HeldOutRows { rows, observed, predicted: predicted.clone() };
                (Outlier::among(&some), local.len())
            }
        };
        let (agreement, local) =
            (self.sums[target].agreement()?, LocalIntervals::new(predicted, &residuals));
        Some(Accuracy { agreement, outliers, examined, local })
    }
}
