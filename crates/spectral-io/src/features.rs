//! One parsed row to its features, in training and in prediction alike.

use std::collections::HashMap;

use crate::Recipe;
use crate::recipe::Column;
use crate::table::number::label_code;

/// A recipe's columns, ready to turn parsed rows into features.
pub(crate) struct Features {
    /// Each column's place in a parsed row.
    pub slots: Vec<usize>,
    pub width: usize,
    columns: Vec<Column>,
    /// For each column, the index of each level by its code.
    levels: Vec<HashMap<u64, usize>>,
}

impl Features {
    pub fn new(recipe: &Recipe, slots: Vec<usize>) -> Self {
        let index = |column: &Column| {
            column.levels.iter().map(|level| label_code(level)).zip(0..).collect()
        };
        Self {
            slots,
            width: recipe.features(),
            columns: recipe.columns.clone(),
            levels: recipe.columns.iter().map(index).collect(),
        }
    }

    /// Whether every feature is its column, unchanged.
    pub fn is_plain(&self) -> bool {
        self.columns.iter().all(|column| column.levels.is_empty() && column.fill.is_empty())
    }

    /// Whether a column's value is a label that training never saw.
    pub fn is_unseen(&self, column: usize, value: f64) -> bool {
        let levels = &self.levels[column];
        !levels.is_empty() && !value.is_nan() && !levels.contains_key(&(value as u64))
    }

    /// Writes one row's features from a number or a label's code for each column, NaN if it is
    /// missing. An unseen label counts as missing. False if there was a gap with nothing to fill it.
    pub fn encode(&self, values: impl Iterator<Item = f64>, mut features: &mut [f64]) -> bool {
        for ((column, levels), value) in self.columns.iter().zip(&self.levels).zip(values) {
            let own;
            (own, features) = features.split_at_mut(column.features());
            if levels.is_empty() && !value.is_nan() {
                own[0] = value;
            } else if let Some(&level) = levels.get(&(value as u64)).filter(|_| !value.is_nan()) {
                own.fill(0.0);
                if level > 0 {
                    own[level - 1] = 1.0;
                }
            } else if column.fill.is_empty() {
                return false;
            } else {
                own.copy_from_slice(&column.fill);
            }
        }
        true
    }
}
