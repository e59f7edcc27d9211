//! Prediction intervals from held-out residuals.

use spectral_core::{Error, Result};

/// The most order statistics that are kept. Levels with three decimals are then exact.
const TABLE: usize = 1000;

/// Quantiles of absolute held-out residuals. Every row counts once, whatever its weight.
#[derive(Clone, Debug, PartialEq)]
pub struct Intervals {
    pub(crate) count: usize,
    pub(crate) table: Vec<f64>,
}

/// Which of `count` sorted residuals, from 1, entry `at` of the table holds.
fn rank(at: usize, count: usize) -> usize {
    if count <= TABLE {
        return at + 1;
    }
    ((count as u128 + 1) * (at as u128 + 1)).div_ceil(TABLE as u128).min(count as u128) as usize
}

/// Rounds up, but not 0.9 · 10 to 10.
fn ceiling(value: f64) -> f64 {
    (value * (1.0 - 1e-12)).ceil()
}

impl Intervals {
    /// How many residuals an interval at this `level` needs.
    pub(crate) fn fewest_rows(level: f64) -> usize {
        ceiling(level / (1.0 - level)) as usize
    }

    /// From held-out residuals, unless there are none or one is not finite.
    pub fn new(residuals: &[f64]) -> Option<Self> {
        let mut sizes: Vec<_> = residuals.iter().map(|residual| residual.abs()).collect();
        // The bits of numbers that aren't negative sort as the numbers do, and faster.
        sizes.sort_unstable_by_key(|size| size.to_bits());
        let count = sizes.len();
        sizes.last().filter(|largest| largest.is_finite())?;
        if count > TABLE {
            sizes = (0..TABLE).map(|at| sizes[rank(at, count) - 1]).collect();
        }
        Some(Self { count, table: sizes })
    }

    pub(crate) fn is_sound(&self) -> bool {
        let is_size = |size: &f64| *size >= 0.0 && size.is_finite();
        self.count > 0
            && self.table.len() == self.count.min(TABLE)
            && self.table.is_sorted()
            && self.table.iter().all(is_size)
    }

    /// The number of residuals.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Their absolute values in increasing order, thinned to at most a thousand.
    pub fn table(&self) -> &[f64] {
        &self.table
    }

    /// Half the width of the interval that covers a new response with probability `level`: the
    /// ⌈(n + 1)·level⌉-th smallest of n absolute residuals.
    pub fn half_width(&self, level: f64) -> Result<f64> {
        if !(level > 0.0 && level < 1.0) {
            return Err(Error::setting(
                "the interval's level",
                level,
                "between 0 and 1, such as 0.9",
            ));
        }

        let wanted = ceiling((self.count as f64 + 1.0) * level) as usize;
        let at = (0..self.table.len()).find(|&at| rank(at, self.count) >= wanted);
        at.map(|at| self.table[at]).ok_or_else(|| {
            Error::Unsuitable(format!(
                "an interval at level {level} needs at least {} held-out rows, but the model has {}; ask for a lower level",
                Self::fewest_rows(level),
                self.count
            ))
        })
    }
}
