//! The errors of a model, and the held-out residuals behind them.

use rayon::prelude::*;
use spectral_core::MatRef;

use crate::job::Job;
use crate::sample::scramble;
use crate::{HeldOutRows, Intervals, Model, Score, TargetModel};

/// Each target's mean squared error, and its residuals if any were gathered.
pub(crate) struct Assessment {
    pub errors: Vec<f64>,
    pub residuals: Option<Residuals>,
}

/// What to keep of held-out residuals.
#[derive(Clone, Copy)]
pub(crate) struct Keep {
    /// The share of rows, out of `u64::MAX`.
    share: u64,
    /// How many of the first targets also keep their responses.
    observed: usize,
}

impl Keep {
    /// Everything if the settings ask for it, and otherwise a sample of bounded size.
    pub fn of(job: &Job<'_>, rows: usize, targets: usize) -> Option<Self> {
        if job.settings.keep_held_out {
            return Some(Self { share: u64::MAX, observed: targets });
        }
        let most = (1_000_000 / targets).clamp(5_000, 200_000);
        let share = (most as f64 / rows as f64 * u64::MAX as f64) as u64;
        job.settings
            .intervals
            .then_some(Self { share, observed: targets.min(Model::DIAGNOSED_TARGETS) })
    }
}

pub(crate) struct Residuals {
    keep: Keep,
    rows: Vec<usize>,
    residuals: Vec<Vec<f64>>,
    observed: Vec<Vec<f64>>,
}

impl Residuals {
    pub fn new(keep: Keep, targets: usize) -> Self {
        let (residuals, observed) = (vec![Vec::new(); targets], vec![Vec::new(); keep.observed]);
        Self { keep, rows: Vec::new(), residuals, observed }
    }

    /// Takes in some rows of the source, in any order. `observed(i, target)` is a response.
    pub fn add(
        &mut self,
        rows: &[usize],
        residuals: MatRef<'_, f64>,
        observed: impl Fn(usize, usize) -> f64,
    ) {
        // A hash picks the sample. Every k-th row could fall in step with a period in the data.
        let sampled = |&i: &usize| scramble(rows[i] as u64) <= self.keep.share;
        let sample: Vec<_> = (0..rows.len()).filter(sampled).collect();
        self.rows.extend(sample.iter().map(|&i| rows[i]));
        for (target, kept) in self.residuals.iter_mut().enumerate() {
            kept.extend(sample.iter().map(|&i| residuals[(i, target)]));
        }
        for (target, kept) in self.observed.iter_mut().enumerate() {
            kept.extend(sample.iter().map(|&i| observed(i, target)));
        }
    }

    fn attach(self, targets: &mut [TargetModel]) {
        let mut order: Vec<_> = (0..self.rows.len()).collect();
        order.sort_by_key(|&i| self.rows[i]);
        targets.par_iter_mut().enumerate().filter(|(_, model)| model.score.is_some()).for_each(
            |(target, model)| {
                let residuals = &self.residuals[target];
                model.intervals = Intervals::new(residuals);
                model.held_out = self.observed.get(target).map(|observed| HeldOutRows {
                    rows: order.iter().map(|&i| self.rows[i]).collect(),
                    observed: order.iter().map(|&i| observed[i]).collect(),
                    predicted: order.iter().map(|&i| observed[i] - residuals[i]).collect(),
                });
            },
        );
    }
}

impl Assessment {
    /// Gives each target its score, intervals and held-out predictions.
    pub fn attach(self, job: &Job<'_>, spreads: &[f64], targets: &mut [TargetModel]) {
        let used_for_tuning = job.is_tuned();
        for (target, (model, &mse)) in targets.iter_mut().zip(&self.errors).enumerate() {
            if mse.is_finite() {
                let r2 = Some(1.0 - mse / spreads[target].powi(2)).filter(|r2| r2.is_finite());
                model.score = Some(Score { rule: job.rule, mse, r2, used_for_tuning });
            } else {
                let why = "there is no score: the fit leaves no degree of freedom";
                job.warn_of(Some(target), format!("{why} for {}", job.rule));
            }
        }
        if let Some(residuals) = self.residuals {
            residuals.attach(targets);
        }
    }
}
