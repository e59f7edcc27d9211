//! The weighted moments of single columns, by the arithmetic that summaries use.
//!
//! This module serves the workspace's other crates and is not part of the stable interface.

use crate::matrix::Values;
use crate::summary::{Chunk, Moments, Panel, centre_rows, heaviest, panel_rows};
use crate::{Data, MatRef, Result, Route, Summary};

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

    /// The standard deviation, or zero if the column varies by no more than the rounding of its mean.
    pub fn spread(self) -> f64 {
        let Self { origin, offset, squares, weight } = self;
        Moments { weight, origin: vec![origin], offset: vec![offset], squares: vec![squares] }
            .spreads()[0]
    }

    /// The mean.
    pub fn mean(self) -> f64 {
        self.origin + self.offset
    }
}

/// Each target's moments over the rows in use.
pub fn of_responses(data: &Data<'_>, centre: bool) -> Result<Vec<Column>> {
    measure(data, &data.responses(0..data.targets()), centre)
}

/// Each feature's moments over the rows in use.
pub fn of_features(data: &Data<'_>, centre: bool) -> Result<Vec<Column>> {
    measure(data, data.values(), centre)
}

fn measure(data: &Data<'_>, values: &Values<'_>, centre: bool) -> Result<Vec<Column>> {
    let width = values.shape().1;
    let (mut all, mut panel, step) = (Moments::empty(width), Panel::default(), panel_rows(width));
    for start in (0..data.len()).step_by(step) {
        let chunk = Chunk::new(data, start..data.len().min(start + step));
        all.merge(&Moments::measure(values, 0..width, &chunk, centre, &mut panel)?);
    }
    Ok(columns(&all))
}

fn columns(all: &Moments) -> Vec<Column> {
    let Moments { weight, origin, offset, squares } = all;
    let column = |j: usize| Column {
        origin: origin[j],
        offset: offset[j],
        squares: squares[j],
        weight: *weight,
    };
    (0..all.len()).map(column).collect()
}

/// The weighted products of some centred rows, with the moments of their columns.
#[allow(missing_docs)]
pub struct NormalEquations<'a> {
    pub x: Vec<Column>,
    pub y: Vec<Column>,
    /// The lower triangle of XᵀX.
    pub gram: MatRef<'a, f64>,
    /// XᵀY.
    pub cross: MatRef<'a, f64>,
}

/// What a summary holds, if it was made by the Gram route.
pub fn normal_equations(summary: &Summary) -> Option<NormalEquations<'_>> {
    let Summary { x, y, factor, .. } = summary;
    (summary.route() == Route::Gram).then(|| NormalEquations {
        x: columns(x),
        y: columns(y),
        gram: factor.square(),
        cross: factor.cross(),
    })
}
