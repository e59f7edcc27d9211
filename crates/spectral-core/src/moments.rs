//! The weighted moments of single columns, by the arithmetic that summaries use.
//!
//! This module serves the workspace's other crates and is not part of the stable interface.

use crate::summary::{Chunk, Moments, Panel, centre_rows, heaviest, panel_rows};
use crate::{Data, Result};

/// A column's mean is `origin + offset`, where the origin is one of its values.
#[derive(Clone, Copy, Debug, Default)]
pub struct Column {
    /// The value in the heaviest row, or zero without centring.
    pub origin: f64,
    /// The mean less the origin.
    pub offset: f64,
    /// Σ w (x − mean)². It is zero only if the column is exactly constant.
    pub squares: f64,
    /// Σ w.
    pub weight: f64,
}

impl Column {
    /// Measures some `values` with positive `weights`, and overwrites them.
    pub fn measure(values: &mut [f64], weights: &[f64], centre: bool) -> Self {
        let origin = heaviest(weights).filter(|_| centre).map_or(0.0, |row| values[row]);
        values.iter_mut().for_each(|value| *value -= origin);
        let (weight, mut offset, mut squares) = (weights.iter().sum(), [0.0], [0.0]);
        centre_rows(values, weights, centre.then_some(weight), &mut offset, &mut squares);
        Self { origin, offset: offset[0], squares: squares[0], weight }
    }

    /// Takes in other values of the same column.
    pub fn merge(&mut self, other: Self) {
        if self.weight == 0.0 {
            *self = other;
            return;
        }
        let gap = (other.origin - self.origin) + (other.offset - self.offset);
        let share = other.weight / (self.weight + other.weight);
        self.squares += other.squares + self.weight * share * gap * gap;
        self.offset += share * gap;
        self.weight += other.weight;
    }

    /// The mean.
    pub fn mean(self) -> f64 {
        self.origin + self.offset
    }
}

/// Each target's moments over the rows in use.
pub fn of_responses(data: &Data<'_>, centre: bool) -> Result<Vec<Column>> {
    let (y, targets) = (data.responses(0..data.targets()), data.targets());
    let (mut all, mut panel, step) =
        (Moments::empty(targets), Panel::default(), panel_rows(targets));
    for start in (0..data.len()).step_by(step) {
        let chunk = Chunk::new(data, start..data.len().min(start + step));
        all.merge(&Moments::measure(&y, 0..targets, &chunk, centre, &mut panel)?);
    }
    let Moments { weight, origin, offset, squares } = all;
    let column =
        |j: usize| Column { origin: origin[j], offset: offset[j], squares: squares[j], weight };
    Ok((0..targets).map(column).collect())
}
