//! Some rows to predict, with whatever came beside them.

use std::ops::Range;

use specreg::MatRef;
use specreg::spectral_io::{Array, PredictorBlock};
use specreg::spectral_iter::Sparse;

#[derive(Clone, Copy)]
pub enum Features<'a> {
    Dense(MatRef<'a, f64>),
    Sparse(&'a Sparse),
}

/// Consecutive rows, which its methods count from 0.
pub struct Block<'a> {
    pub x: Features<'a>,
    /// The run of each row, if they are known.
    pub runs: Option<Vec<u64>>,
    /// Where these rows are in the input.
    pub places: Range<usize>,
    /// The responses and the runs of all the input's rows, if they came as arrays.
    pub all_observed: Option<&'a Array>,
    pub all_runs: Option<&'a Array>,
    /// How many columns are copied to the output.
    pub kept: usize,
    /// What the reader gave, and where these rows start in it.
    pub read: Option<(&'a PredictorBlock, usize)>,
}

impl<'a> Block<'a> {
    pub fn rows(&self) -> usize {
        self.places.len()
    }

    fn ask<T>(&self, row: usize, ask: impl FnOnce(&'a PredictorBlock, usize) -> T) -> Option<T> {
        self.read.map(|(read, first)| ask(read, first + row))
    }

    /// A cell of an array that came beside the data. It is too short only in a run that will fail.
    fn beside(&self, array: &Array, row: usize, column: usize) -> Option<f64> {
        let (array, row) = (array.view(), self.places.start + row);
        (row < array.nrows()).then(|| array[(row, column)]).filter(|value| value.is_finite())
    }

    /// Whether the row has all its features.
    pub fn is_usable(&self, row: usize) -> bool {
        self.ask(row, PredictorBlock::is_usable).unwrap_or(true)
    }

    pub fn run(&self, row: usize) -> Option<u64> {
        match self.all_runs {
            // Adding zero makes −0 into 0.
            Some(runs) => self.beside(runs, row, 0).map(|run| (run + 0.0).to_bits()),
            None => self.ask(row, PredictorBlock::group)?,
        }
    }

    pub fn observed(&self, row: usize, target: usize) -> Option<f64> {
        match self.all_observed {
            Some(y) => self.beside(y, row, target),
            None => self.ask(row, |read, row| read.target(row, target))?.filter(|y| y.is_finite()),
        }
    }

    /// The observed class.
    pub fn label(&self, row: usize) -> Option<String> {
        match self.all_observed {
            Some(y) => self.beside(y, row, 0).map(|label| label.to_string()),
            None => self.ask(row, PredictorBlock::label)?.map(String::from),
        }
    }

    pub fn kept(&self, row: usize) -> impl Iterator<Item = &'a str> {
        let cell = move |column| self.ask(row, |read, row| read.carried(row, column));
        (0..self.kept).filter_map(cell)
    }

    /// What a message calls the row.
    pub fn name(&self, row: usize) -> String {
        let id = self.ask(row, PredictorBlock::id).flatten().or_else(|| self.kept(row).next());
        let id = id.filter(|id| !id.is_empty()).map(|id| format!("\"{id}\""));
        id.unwrap_or_else(|| format!("row {}", self.places.start + row + 1))
    }
}
