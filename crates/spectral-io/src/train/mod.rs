//! Data to fit, from a table or from arrays, in memory or streamed.

mod arrays;
mod census;
mod columns;
mod encode;
mod kinds;
mod sources;
mod tables;

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use spectral_core::{Data, Rows, Shape};

pub use self::arrays::ArrayInputs;
use crate::error::Remarks;
use crate::{Array, Recipe};

/// Rows to fit, with their names and an account of how they were read.
pub struct Training {
    store: Store,
    recipe: Recipe,
    /// Of all the targets together.
    shape: Shape,
    batches: Vec<Pattern>,
    dropped_rows: usize,
    /// A kept row and its number in the file, wherever the two stop rising together.
    jumps: Vec<(usize, usize)>,
    input_rows: usize,
    left_out: Vec<LeftOut>,
    remarks: Remarks,
}

enum Store {
    Memory(Box<Block>),
    Stream(Box<dyn Stream>),
}

trait Stream: Send + Sync {
    fn blocks(
        &self,
        visit: &mut dyn FnMut(&Block) -> spectral_core::Result<()>,
    ) -> spectral_core::Result<()>;
}

/// Rows in memory. The columns of `y` are in the order of the batches.
struct Block {
    x: Array,
    y: Array,
    weights: Option<Array>,
    groups: Option<Vec<u64>>,
    /// For each batch, whether each row has its responses. Empty if there is one batch.
    present: Vec<Vec<bool>>,
}

/// Targets that are missing in the same rows.
#[derive(Clone)]
struct Pattern {
    targets: Vec<usize>,
    /// Their columns in a block's `y`.
    columns: Range<usize>,
    rows: usize,
}

/// A column that was not used, though nothing asked for that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LeftOut {
    /// The column.
    pub name: String,
    /// Why it is not a feature.
    pub reason: Reason,
}

/// Why a column is not a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Reason {
    /// It has no values.
    Empty,
    /// Its header is empty, or is a usual name for an index.
    Index,
    /// It is text that differs from row to row.
    Identifier,
    /// It holds dates or times.
    Date,
    /// It has more labels than [`limits::LEVELS`](crate::limits::LEVELS).
    TooManyLevels,
    /// It has the same label in every row that is kept.
    OneLevel,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => f.write_str("no values"),
            Self::Index => f.write_str("row names or an index"),
            Self::Identifier => f.write_str("text that identifies rows"),
            Self::Date => f.write_str("dates or times"),
            Self::TooManyLevels => {
                write!(f, "more than {} different labels", crate::limits::LEVELS)
            }
            Self::OneLevel => f.write_str("only one label"),
        }
    }
}

impl Training {
    /// The targets in groups that are missing in the same rows: usually just one group.
    pub fn batches(&self) -> Vec<Batch<'_>> {
        (0..self.batches.len()).map(|index| Batch { training: self, index }).collect()
    }

    /// The names of features and targets, and how to make the features again.
    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// How many rows were kept, for at least one target.
    pub fn rows(&self) -> usize {
        self.shape.rows
    }

    /// How many rows were dropped for missing values.
    pub fn dropped_rows(&self) -> usize {
        self.dropped_rows
    }

    /// How many rows the file has. [`Predictors`](crate::Predictors) would give as many.
    pub fn input_rows(&self) -> usize {
        self.input_rows
    }

    /// Where a kept row is among the file's rows, both counted from 0.
    pub fn original_row(&self, row: usize) -> usize {
        match self.jumps[..self.jumps.partition_point(|jump| jump.0 <= row)].last() {
            Some(&(kept, original)) => original.saturating_add(row - kept),
            None => row,
        }
    }

    /// Whether the rows are read from the file again at every scan.
    pub fn is_streamed(&self) -> bool {
        matches!(self.store, Store::Stream(_))
    }

    /// The columns that were left out by rule. The notes tell of them too.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.left_out
    }

    /// What was assumed about the file. Safe to print.
    pub fn notes(&self) -> &[String] {
        &self.remarks.notes
    }

    /// What may make the fit other than was meant. Safe to print.
    pub fn warnings(&self) -> &[String] {
        &self.remarks.warnings
    }
}

impl fmt::Debug for Training {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Training").field("shape", &self.shape).finish_non_exhaustive()
    }
}

/// Some targets of a [`Training`], as a source of rows.
///
/// Every batch has all the kept rows, so a row has one index throughout. Those that lack this
/// batch's responses are left out by [`Data::filter`].
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    training: &'a Training,
    index: usize,
}

impl<'a> Batch<'a> {
    /// For each column of Y, its place among the recipe's targets.
    pub fn targets(&self) -> &'a [usize] {
        &self.training.batches[self.index].targets
    }

    /// How many rows have these responses.
    pub fn rows_used(&self) -> usize {
        self.training.batches[self.index].rows
    }

    fn data<'b>(&self, block: &'b Block, first_row: usize) -> spectral_core::Result<Data<'b>> {
        let columns = &self.training.batches[self.index].columns;
        let y = block.y.view().subcols(columns.start, columns.len());
        let mut data = Data::new(block.x.view(), y)?.starting_at(first_row);
        if let Some(weights) = &block.weights {
            data = data.with_weights(weights.values())?;
        }
        if let Some(groups) = &block.groups {
            data = data.with_groups(groups)?;
        }
        Ok(match block.present.get(self.index).filter(|present| present.contains(&false)) {
            Some(present) => data.filter(|row| present[row]),
            None => data,
        })
    }
}

impl Rows for Batch<'_> {
    fn shape(&self) -> Shape {
        let mut shape = self.training.shape;
        shape.targets = self.targets().len();
        shape
    }

    fn scan(
        &self,
        visit: &mut dyn FnMut(&Data<'_>) -> spectral_core::Result<()>,
    ) -> spectral_core::Result<()> {
        let mut first_row = 0;
        let mut give = |block: &Block| {
            let data = self.data(block, first_row)?;
            first_row += block.x.view().nrows();
            visit(&data)
        };
        match &self.training.store {
            Store::Memory(block) => give(block),
            Store::Stream(stream) => stream.blocks(&mut give),
        }
    }

    fn in_memory(&self) -> Option<Data<'_>> {
        match &self.training.store {
            // Lengths and weights were checked when the block was read.
            Store::Memory(block) => self.data(block, 0).ok(),
            Store::Stream(_) => None,
        }
    }
}
