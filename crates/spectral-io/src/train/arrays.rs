//! Training rows from .npy files.

use std::ops::Range;

use spectral_core::Shape;

use super::{Block, Pattern, Store, Stream, Training};
use crate::array::NpyFile;
use crate::error::{Remarks, count};
use crate::names::Names;
use crate::{Array, Input, Missing, ReadOptions, Recipe, Result, Roles};

/// The .npy files of one fit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ArrayInputs {
    /// The features, one row an observation.
    pub x: Input,
    /// The responses, one column a target.
    pub y: Input,
    /// A weight for each row.
    pub weights: Option<Input>,
    /// A group label for each row.
    pub groups: Option<Input>,
}

impl ArrayInputs {
    /// Features and responses, with no weights or groups.
    pub fn new(x: Input, y: Input) -> Self {
        Self { x, y, weights: None, groups: None }
    }
}

struct Files {
    x: NpyFile,
    y: NpyFile,
    weights: Option<NpyFile>,
    groups: Option<NpyFile>,
    /// Numbers a row, over all the files.
    width: usize,
    options: ReadOptions,
}

impl Training {
    /// Reads arrays. Features are named `x1`, `x2`, …, and of `roles` only `features` and `drop`
    /// apply. Values are not checked here: the first pass of a fit finds any that is not finite.
    pub fn from_arrays(inputs: &ArrayInputs, options: &ReadOptions, roles: &Roles) -> Result<Self> {
        let fills = matches!(roles.missing, Some(Missing::Drop | Missing::Mean));
        if fills || !roles.categorical.is_empty() || !options.na.is_empty() {
            return Err(inputs
                .x
                .error("is an array, and --missing, --na and --categorical are for tables"));
        }
        let x = NpyFile::open(&inputs.x)?;
        let rows = x.rows();
        let beside = |input: &Input, single: bool| {
            let file = NpyFile::open(input)?;
            if file.rows() != rows {
                let (found, x) = (count(file.rows(), "row"), inputs.x.name());
                return Err(
                    input.error(format!("mismatched lengths: it has {found}, but {x} has {rows}"))
                );
            }
            if single && file.columns() != 1 {
                return Err(
                    input.error(format!("has {} columns, but must have one", file.columns()))
                );
            }
            Ok(file)
        };
        let y = beside(&inputs.y, false)?;
        let weights = inputs.weights.as_ref().map(|input| beside(input, true)).transpose()?;
        let groups = inputs.groups.as_ref().map(|input| beside(input, true)).transpose()?;
        let mut recipe = Recipe::unnamed(x.columns(), y.columns());
        choose(&mut recipe, roles).map_err(|message| inputs.x.error(message))?;
        let x = x.choose(recipe.columns.iter().map(|column| column.position).collect());
        let shape = Shape::new(rows, x.columns(), y.columns())
            .with_weights(weights.is_some())
            .with_groups(groups.is_some());
        let width = shape.features
            + shape.targets
            + usize::from(shape.weighted)
            + usize::from(shape.grouped);
        let files = Files { x, y, weights, groups, width, options: options.clone() };
        let store = match options.fits(rows, width) {
            true => Store::Memory(files.block(files.x.whole()?, files.y.whole()?, 0..rows)?.into()),
            false => Store::Stream(Box::new(files)),
        };
        Ok(Self {
            store,
            recipe,
            shape,
            batches: vec![Pattern {
                targets: (0..shape.targets).collect(),
                columns: 0..shape.targets,
                rows,
            }],
            dropped_rows: 0,
            jumps: Vec::new(),
            input_rows: rows,
            left_out: Vec::new(),
            remarks: Remarks::default(),
        })
    }
}

/// Keeps the columns that `--features` and `--drop` leave. `3` may stand for `x3`.
fn choose(recipe: &mut Recipe, roles: &Roles) -> Result<(), String> {
    if roles.features.is_empty() && roles.drop.is_empty() {
        return Ok(());
    }
    let total = recipe.columns.len();
    let names = Names::new(recipe.column_names(), "");
    let numbers = Names::new((1..=total).map(|number| number.to_string()).collect(), "");
    let select = |entries, flag| {
        names.select(entries, flag).or_else(|error| numbers.select(entries, flag).or(Err(error)))
    };
    let mut kept = vec![roles.features.is_empty(); total];
    select(&roles.features, "--features")?.iter().for_each(|pick| kept[pick.column] = true);
    select(&roles.drop, "--drop")?.iter().for_each(|pick| kept[pick.column] = false);
    recipe.columns.retain(|column| kept[column.position]);
    if recipe.columns.is_empty() {
        Err("no feature is left after --features and --drop".into())
    } else {
        Ok(())
    }
}

impl Files {
    fn block(&self, x: Array, y: Array, rows: Range<usize>) -> Result<Block> {
        let weights = self.weights.as_ref().map(|file| {
            let weights = file.block(rows.clone(), Vec::new())?;
            match weights
                .values()
                .iter()
                .zip(rows.clone())
                .find(|(weight, _)| !(0.0..f64::INFINITY).contains(*weight))
            {
                Some((weight, row)) => Err(file.input.error(format!(
                    "the weight of row {} is {weight}; weights must be finite and not negative",
                    row + 1
                ))),
                None => Ok(weights),
            }
        });
        let groups = self.groups.as_ref().map(|file| file.labels(rows.clone()));
        Ok(Block {
            x,
            y,
            weights: weights.transpose()?,
            groups: groups.transpose()?,
            present: Vec::new(),
        })
    }
}

impl Stream for Files {
    fn blocks(
        &self,
        visit: &mut dyn FnMut(&Block) -> spectral_core::Result<()>,
    ) -> spectral_core::Result<()> {
        let (total, step) = (self.x.rows(), self.options.block_rows(self.width));
        let bytes = self.x.input.len();
        let (mut x, mut y) = (Vec::new(), Vec::new());
        for first in (0..total).step_by(step) {
            self.options.report(bytes / total as u64 * first as u64, bytes);
            let rows = first..total.min(first + step);
            let block =
                self.block(self.x.block(rows.clone(), x)?, self.y.block(rows.clone(), y)?, rows)?;
            visit(&block)?;
            (x, y) = (block.x.into_buffer(), block.y.into_buffer());
        }
        self.options.report(bytes, bytes);
        Ok(())
    }
}
