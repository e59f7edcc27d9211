//! The files that `predict` reads, as blocks of rows.

use std::ops::Range;
use std::path::PathBuf;

use specreg::spectral_io::{
    Array, Format, Input, PredictRoles, PredictorBlock, Predictors, ReadOptions, SparseMatrix,
    Tally,
};
use specreg::spectral_iter::Sparse;
use specreg::{Mat, Model, Result};

use super::block::{Block, Features};
use crate::data;
use crate::failure::refusal;
use crate::flags::Reading;
use crate::terminal::Progress;
use crate::text::count;

#[derive(clap::Args)]
#[group(id = "source")]
pub struct Args {
    /// A table, .npy, .npz, Matrix Market or PLINK .bed; - is standard input
    data: PathBuf,
    /// Copy these columns, such as identifiers, to the output
    #[arg(long, alias = "id", value_name = "A,B..C")]
    keep: Vec<String>,
    /// Observed responses as an array; or a second table, joined by --id, with responses or fixed columns
    #[arg(long, value_name = "FILE")]
    y: Option<PathBuf>,
    /// The runs that delays stay inside: a column, or with arrays a .npy file [default: the fit's column]
    #[arg(long, value_name = "COLUMN")]
    groups: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

impl Args {
    pub fn inputs(&self) -> Vec<PathBuf> {
        let beside = self.y.iter().cloned().chain(self.groups.iter().map(PathBuf::from));
        data::with_companions(&self.data).into_iter().chain(beside).collect()
    }

    /// What to read besides the features. `second` is `--y`, if that is a table.
    fn roles(&self, format: Format, second: Option<Input>, to_array: bool) -> PredictRoles {
        let mut roles = PredictRoles::default();
        roles.carry.clone_from(&self.keep);
        if let Some(id) = roles.carry.first_mut().filter(|_| second.is_some()) {
            if format == Format::Plink && !id.contains("IID") && !id.contains("FID") {
                roles.id = Some(std::mem::replace(id, "IID".into()));
            } else if let Some((own, _)) = id.clone().split_once('=') {
                roles.id = Some(std::mem::replace(id, own.into()));
            }
        }
        // Predictions for genotypes are of little use without the individuals' names.
        if format == Format::Plink && roles.carry.is_empty() && !to_array {
            roles.carry.push("IID".into());
        }
        roles.second = second;
        roles
    }
}

pub struct NewRows {
    rows: Rows,
    /// Responses and runs that came as arrays, each with the name of its file.
    observed: Option<(String, Array)>,
    runs: Option<(String, Array)>,
}

enum Rows {
    Dense(Box<Predictors>),
    Sparse(SparseMatrix),
}

fn read_array(input: Option<Input>, options: &ReadOptions) -> Result<Option<(String, Array)>> {
    input.map(|input| Ok((input.name().into(), Array::read(&input, options)?))).transpose()
}

impl NewRows {
    pub fn open(args: &Args, model: &Model, to_array: bool, progress: &Progress) -> Result<Self> {
        let mut options = args.reading.options();
        progress.follow_reading(&mut options);
        let mut y = args.y.as_ref().map(Input::open).transpose()?;
        let is_table = y.as_ref().map(Input::format).transpose()?.is_some_and(Format::is_table);
        let (second, observed) = (y.take_if(|_| is_table), read_array(y, &options)?);
        let targets = if model.classes().is_some() { 1 } else { model.targets().len() };
        if let Some((name, y)) = observed.as_ref().filter(|(_, y)| y.view().ncols() != targets) {
            let columns = count(y.view().ncols(), "column");
            return Err(refusal(format!(
                "{name} has {columns}, but the model's targets are {targets}"
            )));
        }
        if to_array && !args.keep.is_empty() {
            return Err(refusal("--keep needs CSV output, since an array holds only numbers"));
        }

        let (input, has_delays) = (Input::open(&args.data)?, model.delays().is_some());
        let (format, groups) = (input.format()?, args.groups.clone().filter(|_| has_delays));
        let (column, file) =
            if format.is_table() || is_table { (groups, None) } else { (None, groups) };
        let runs = read_array(file.map(Input::open).transpose()?, &options)?;
        let rows = if format.is_sparse() {
            Rows::Sparse(sparse(args, &input, model, is_table, &options)?)
        } else {
            let mut roles = args.roles(format, second, to_array);
            (roles.groups, roles.usual_groups) = (column, has_delays);
            roles.labels = model.class_target().map(String::from);
            let predictors = Predictors::open_with(&input, &options, model.recipe(), &roles)?;
            progress.say("note", predictors.notes());
            Rows::Dense(Box::new(predictors))
        };
        let source = Self { rows, observed, runs };
        let one_run =
            "the model has delays, and these rows are taken as one run; --groups names their runs";
        progress.say("note", (has_delays && !source.has_runs()).then_some(one_run));
        let idle = "the model has no delays, so --groups has no effect";
        progress.say("note", (args.groups.is_some() && !has_delays).then_some(idle));
        Ok(source)
    }

    /// The names of the columns that are copied to the output.
    pub fn kept(&self) -> &[String] {
        match &self.rows {
            Rows::Dense(predictors) => predictors.carried_names(),
            Rows::Sparse(_) => &[],
        }
    }

    fn has_runs(&self) -> bool {
        self.runs.is_some() || matches!(&self.rows, Rows::Dense(own) if own.has_groups())
    }

    fn block<'a>(
        &'a self,
        x: Features<'a>,
        places: Range<usize>,
        read: Option<(&'a PredictorBlock, usize)>,
    ) -> Block<'a> {
        let [all_observed, all_runs] =
            [&self.observed, &self.runs].map(|own| Some(&own.as_ref()?.1));
        let kept = self.kept().len();
        let mut block = Block { x, runs: None, places, all_observed, all_runs, kept, read };
        let runs = (0..block.rows()).map(|row| block.run(row).unwrap_or(u64::MAX));
        block.runs = self.has_runs().then(|| runs.collect());
        block
    }

    /// Gives every row to `visit`, in order, and at `most` so many at a time. A sparse matrix is
    /// written out only if it is wanted `dense`.
    pub fn scan(
        &self,
        most: usize,
        dense: bool,
        mut visit: impl FnMut(&Block<'_>) -> Result<()>,
    ) -> Result<Tally> {
        let pieces = |rows: usize| {
            (0..rows).step_by(most).map(move |first| first..first + most.min(rows - first))
        };
        let tally = match &self.rows {
            Rows::Dense(predictors) => {
                let mut before = 0;
                let mut tally = predictors.scan(|read| {
                    for rows in pieces(read.x().nrows()) {
                        let x = Features::Dense(read.x().get(rows.clone(), ..));
                        let places = before + rows.start..before + rows.end;
                        visit(&self.block(x, places, Some((read, rows.start))))?;
                    }
                    before += read.x().nrows();
                    Ok::<_, specreg::Error>(())
                })?;
                tally.warnings.splice(..0, predictors.warnings().iter().cloned());
                tally
            }
            Rows::Sparse(x) => {
                for rows in pieces(x.rows) {
                    if dense {
                        let own = densified(x, rows.clone());
                        visit(&self.block(Features::Dense(own.as_ref()), rows, None))?;
                    } else {
                        visit(&self.block(Features::Sparse(&slice(x, &rows)?), rows, None))?;
                    }
                }
                let mut tally = Tally::default();
                tally.rows = x.rows;
                tally
            }
        };
        for (name, array) in self.observed.iter().chain(&self.runs) {
            if array.view().nrows() != tally.rows {
                let own = count(array.view().nrows(), "row");
                return Err(refusal(format!("{name} has {own}, but the data has {}", tally.rows)));
            }
        }
        Ok(tally)
    }
}

fn sparse(
    args: &Args,
    input: &Input,
    model: &Model,
    has_second_table: bool,
    options: &ReadOptions,
) -> Result<SparseMatrix> {
    let refuse = |why: &str| Err(refusal(format!("{} {why}", input.name())));
    if has_second_table {
        return refuse("is a sparse matrix, so give --y an array");
    }
    if !args.keep.is_empty() {
        return refuse("is a sparse matrix, so it has no columns to --keep");
    }
    let x = SparseMatrix::read(input, options)?;
    if x.columns != model.columns() {
        let (columns, features) = (count(x.columns, "column"), count(model.columns(), "feature"));
        return refuse(&format!("has {columns}, but the model has {features}"));
    }
    Ok(x)
}

fn slice(x: &SparseMatrix, rows: &Range<usize>) -> Result<Sparse> {
    let entries = x.row_starts[rows.start]..x.row_starts[rows.end];
    let starts: Vec<_> =
        x.row_starts[rows.start..=rows.end].iter().map(|start| start - entries.start).collect();
    let (indices, values) = (&x.indices[entries.clone()], &x.values[entries]);
    Ok(Sparse::from_csr(rows.len(), x.columns, &starts, indices, values)?)
}

fn densified(x: &SparseMatrix, rows: Range<usize>) -> Mat<f64> {
    let mut dense = Mat::zeros(rows.len(), x.columns);
    for (at, row) in rows.enumerate() {
        for entry in x.row_starts[row]..x.row_starts[row + 1] {
            dense[(at, x.indices[entry])] += x.values[entry];
        }
    }
    dense
}
