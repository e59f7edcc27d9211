//! New data, turned into the features of a model, in blocks.

mod block;
mod markers;
mod matching;
mod matrix;
mod second;
mod table;

use std::fmt;

use serde::{Deserialize, Serialize};

use self::block::Extras;
pub use self::block::PredictorBlock;
use self::matrix::MatrixReader;
use self::second::Second;
use self::table::TableReader;
use crate::array::NpyFile;
use crate::error::Remarks;
use crate::join::{First, first_options, open_second};
use crate::plink::Plink;
use crate::table::Table;
use crate::{Error, Format, Input, ReadOptions, Recipe, Result};

/// What is wanted of new data besides its features.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PredictRoles {
    /// Lists of the columns whose text is wanted beside the predictions.
    pub carry: Vec<String>,
    /// The column of group labels.
    pub groups: Option<String>,
    /// Whether to read the column that grouped the training rows, if `groups` names none and a
    /// table has it.
    pub usual_groups: bool,
    /// The group labels of an array, as a .npy file.
    pub groups_array: Option<Input>,
    /// The column of observed classes, which [`PredictorBlock::label`] gives if it is there.
    pub labels: Option<String>,
    /// A second table, with observed responses or with features that the first file lacks.
    pub second: Option<Input>,
    /// The column to join the second table on, as in [`Roles::id`](crate::Roles). By default it
    /// is the recipe's id, or else the first carried column, if both tables have it.
    pub id: Option<String>,
}

/// A table or an array to predict from.
pub struct Predictors {
    reader: Reader,
    carried: Vec<String>,
    has_target: Vec<bool>,
    has_groups: bool,
    second: Option<Second>,
    remarks: Remarks,
}

enum Reader {
    Table(Box<TableReader>),
    Matrix(Box<MatrixReader>),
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
        Self::open_with(
            input,
            options,
            recipe,
            &PredictRoles { carry: carry.to_vec(), ..PredictRoles::default() },
        )
    }

    /// As [`open`](Self::open), with more to read than the carried columns.
    pub fn open_with(
        input: &Input,
        options: &ReadOptions,
        recipe: &Recipe,
        roles: &PredictRoles,
    ) -> Result<Self> {
        recipe.check().map_err(|fault| {
            input.error(format!("can't be read with a recipe in which {fault}"))
        })?;
        if recipe.columns.is_empty() {
            return Err(input.error("can't be read with a recipe that has no features"));
        }
        let (mut recipe, mut roles, mut remarks) =
            (recipe.clone(), roles.clone(), Remarks::default());
        let mut with_codes = options.clone();
        with_codes.na.extend_from_slice(&recipe.na);
        let (mut second, mut has_groups) = (None, roles.groups_array.is_some());
        let mut join = |first: First<'_>,
                        recipe: &mut Recipe,
                        roles: &mut PredictRoles,
                        remarks: &mut Remarks| {
            let open =
                |other| open_second(input, &other, &with_codes, &recipe.target_names(), remarks);
            let table = roles.second.take().map(open).transpose()?;
            if roles.usual_groups && roles.groups.is_none() && !has_groups {
                let in_second =
                    |name| table.as_ref().is_some_and(|table| table.names.get(name).is_some());
                let usual =
                    recipe.groups_name().filter(|name| first.has_column(name) || in_second(name));
                roles.groups = usual.map(str::to_owned);
            }
            has_groups |= roles.groups.is_some();
            if let Some(table) = table {
                second = Some(Second::open(first, table, recipe, roles, remarks)?);
            }
            Ok::<_, Error>(())
        };
        let reader = match input.format()? {
            Format::Array | Format::Npz => {
                let file = NpyFile::features(input, options)?;
                join(First::Rows(input, file.rows()), &mut recipe, &mut roles, &mut remarks)?;
                Reader::Matrix(MatrixReader::of_array(file, options, &recipe, &roles)?.into())
            }
            Format::Plink => {
                let plink = Plink::open(input, options)?;
                join(First::Plink(&plink), &mut recipe, &mut roles, &mut remarks)?;
                Reader::Matrix(
                    MatrixReader::of_plink(plink, options, &recipe, &roles, &mut remarks)?.into(),
                )
            }
            Format::MatrixMarket | Format::SparseNpz => {
                return Err(input.error("is a sparse matrix, which can't be read as a table"));
            }
            Format::Text | Format::Workbook | Format::Parquet => {
                // Names that are positions could be cells of data.
                let mut expected = recipe.column_names();
                expected.retain(|name| recipe.named || name.starts_with('x'));
                let options =
                    first_options(input, roles.second.as_ref().unwrap_or(input), &with_codes)?;
                let mut table = Table::open(input, &options, &expected, &mut remarks)?;
                let is_id = |name: &&String| {
                    recipe.id.as_ref() == Some(name) || (options.transpose && !name.contains(','))
                };
                if let Some(name) = roles.carry.first().filter(is_id) {
                    table.name_ids(name);
                }
                join(First::Table(&table), &mut recipe, &mut roles, &mut remarks)?;
                let places = matching::table(&table, &recipe, &mut remarks)?;
                Reader::Table(
                    TableReader::new(table, places, &recipe, &roles, &mut remarks)?.into(),
                )
            }
        };
        let (carried, mut has_target) = match &reader {
            Reader::Table(reader) => (reader.carried_names(), reader.has_target()),
            Reader::Matrix(reader) => {
                (reader.carried.iter().map(|ids| ids.name.clone()).collect(), Vec::new())
            }
        };
        if let Some(second) = second.as_ref().filter(|second| second.has_target.contains(&true)) {
            has_target.clone_from(&second.has_target);
        }
        Ok(Self { reader, carried, has_target, has_groups, second, remarks })
    }

    /// The names of the columns that are carried through.
    pub fn carried_names(&self) -> &[String] {
        &self.carried
    }

    /// Whether the input has a column for this target of the recipe.
    pub fn has_target(&self, target: usize) -> bool {
        self.has_target.get(target) == Some(&true)
    }

    /// Whether rows come with their [`group`](PredictorBlock::group).
    pub fn has_groups(&self) -> bool {
        self.has_groups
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
        let scan = |visit: &mut dyn FnMut(&PredictorBlock) -> Result<(), E>| match &self.reader {
            Reader::Table(reader) => reader.scan(visit),
            Reader::Matrix(reader) => reader.scan(visit),
        };
        match &self.second {
            Some(second) => second.scan(scan, &mut visit),
            None => scan(&mut visit),
        }
    }
}

impl fmt::Debug for Predictors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Predictors").field("carried", &self.carried).finish_non_exhaustive()
    }
}
