//! New data, turned into the features of a model, in blocks.

mod matching;
mod table;

use std::fmt;

use serde::{Deserialize, Serialize};
use spectral_core::MatRef;

use self::table::TableSource;
use crate::array::NpyFile;
use crate::error::Remarks;
use crate::{Array, Error, Format, Input, ReadOptions, Recipe, Result};

/// A table or an array to predict from.
pub struct Predictors {
    source: Source,
    carried: Vec<String>,
    has_target: Vec<bool>,
    remarks: Remarks,
}

enum Source {
    Table(Box<TableSource>),
    Array(Box<(NpyFile, ReadOptions)>),
}

/// Consecutive rows of the input, every one of them, whether or not it can be predicted.
#[derive(Debug)]
pub struct PredictorBlock {
    x: Array,
    /// `None` for a row of empty cells.
    rows: Vec<Option<Extras>>,
}

#[derive(Clone, Debug, Default)]
struct Extras {
    usable: bool,
    /// NaN where absent. Empty if the input has no target.
    targets: Vec<f64>,
    carried: Vec<String>,
}

/// What a pass over the input found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tally {
    /// Rows in all.
    pub rows: usize,
    /// Rows that can't be predicted.
    pub unusable: usize,
    /// Spellings that were assumed. Safe to print.
    pub notes: Vec<String>,
    /// Why rows can't be predicted, and which levels were new. Safe to print.
    pub warnings: Vec<String>,
}

impl Predictors {
    /// Finds the recipe's columns in a table, or checks the width of an array.
    /// `carry` lists columns whose text is wanted beside the predictions.
    pub fn open(
        input: &Input,
        options: &ReadOptions,
        recipe: &Recipe,
        carry: &[String],
    ) -> Result<Self> {
        recipe.check().map_err(|fault| {
            input.error(format!("can't be read with a recipe in which {fault}"))
        })?;
        if recipe.columns.is_empty() {
            return Err(input.error("can't be read with a recipe that has no features"));
        }
        let mut remarks = Remarks::default();
        match input.format()? {
            Format::Array if !carry.is_empty() => {
                Err(input.error("is an array, so it has no named columns to carry through"))
            }
            Format::Array => Ok(Self {
                source: Source::Array(Box::new((
                    matching::array(NpyFile::open(input)?, recipe)?,
                    options.clone(),
                ))),
                carried: Vec::new(),
                has_target: Vec::new(),
                remarks,
            }),
            Format::MatrixMarket => {
                Err(input.error("is a sparse matrix, which can't be read as a table"))
            }
            _ => {
                let source = TableSource::open(input, options, recipe, carry, &mut remarks)?;
                let (carried, has_target) = (source.carried_names(), source.has_target());
                Ok(Self { source: Source::Table(Box::new(source)), carried, has_target, remarks })
            }
        }
    }

    /// The names of the columns that are carried through.
    pub fn carried_names(&self) -> &[String] {
        &self.carried
    }

    /// Whether the input has a column for this target of the recipe.
    pub fn has_target(&self, target: usize) -> bool {
        self.has_target.get(target) == Some(&true)
    }

    /// What was assumed about the file. Safe to print.
    pub fn notes(&self) -> &[String] {
        &self.remarks.notes
    }

    /// What may have been read other than was meant. Safe to print.
    pub fn warnings(&self) -> &[String] {
        &self.remarks.warnings
    }

    /// Gives every row to `visit`, in order, in blocks.
    pub fn scan<E: From<Error>>(
        &self,
        mut visit: impl FnMut(&PredictorBlock) -> Result<(), E>,
    ) -> Result<Tally, E> {
        let (file, options) = match &self.source {
            Source::Table(source) => return source.scan(&mut visit),
            Source::Array(source) => &**source,
        };
        let (total, step, bytes) =
            (file.rows(), options.block_rows(file.columns() + 4), file.input.len());
        let mut buffer = Vec::new();
        for first in (0..total).step_by(step) {
            options.report(bytes / total as u64 * first as u64, bytes);
            let x = file.block(first..total.min(first + step), buffer)?;
            check_finite(&file.input, &x, first)?;
            let rows = vec![Some(Extras { usable: true, ..Extras::default() }); x.view().nrows()];
            let block = PredictorBlock { x, rows };
            visit(&block)?;
            buffer = block.x.into_buffer();
        }
        options.report(bytes, bytes);
        Ok(Tally { rows: total, ..Tally::default() })
    }
}

fn check_finite(input: &Input, block: &Array, first_row: usize) -> Result<()> {
    if block.values().iter().fold(true, |finite, value| finite & value.is_finite()) {
        return Ok(());
    }
    let x = block.view();
    let mut cells = (0..x.nrows()).flat_map(|row| (0..x.ncols()).map(move |column| (row, column)));
    let (row, column) = cells.find(|&cell| !x[cell].is_finite()).unwrap_or_default();
    let place = format!("row {}, feature {}", first_row + row + 1, column + 1);
    Err(input.error(format!("holds {} in {place}; every value must be finite", x[(row, column)])))
}

impl fmt::Debug for Predictors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Predictors").field("carried", &self.carried).finish_non_exhaustive()
    }
}

impl PredictorBlock {
    /// The features, all finite. A row that can't be predicted is zeros.
    pub fn x(&self) -> MatRef<'_, f64> {
        self.x.view()
    }

    fn extras(&self, row: usize) -> Option<&Extras> {
        self.rows.get(row)?.as_ref()
    }

    /// Whether a row can be predicted.
    pub fn is_usable(&self, row: usize) -> bool {
        self.extras(row).is_some_and(|extras| extras.usable)
    }

    /// A row's observed response, if the input has one.
    pub fn target(&self, row: usize, target: usize) -> Option<f64> {
        self.extras(row)?.targets.get(target).copied().filter(|value| !value.is_nan())
    }

    /// A row's text in one of the [carried columns](Predictors::carried_names).
    pub fn carried(&self, row: usize, column: usize) -> &str {
        self.extras(row).and_then(|extras| extras.carried.get(column)).map_or("", String::as_str)
    }
}
