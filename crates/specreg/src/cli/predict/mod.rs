//! `specreg predict`.

mod errors;
mod sink;

use std::path::{Path, PathBuf};

pub use errors::Errors;
use serde::Serialize;
use sink::Sink;
use specreg::spectral_io::{
    Array, Format, Input, Output, PredictRoles, Predictors, ReadOptions, SparseMatrix,
};
use specreg::spectral_iter::{Operator, Sparse};
use specreg::{Mat, Model, Result};

use crate::data;
use crate::exports::{self, Exports, is_array, numbers_path, table_path};
use crate::failure::refusal;
use crate::flags::Reading;
use crate::terminal::{self, Progress};
use crate::text::count;

#[derive(clap::Args)]
pub struct Args {
    /// A model saved by `fit --out`
    model: PathBuf,
    /// A table, .npy, .npz, Matrix Market or PLINK .bed; - is standard input
    data: PathBuf,
    /// Add an interval that covers a new response with this probability, such as 0.9
    #[arg(long, value_name = "LEVEL", allow_negative_numbers = true)]
    interval: Option<f64>,
    /// Copy these columns, such as identifiers, to the output
    #[arg(long, alias = "id", value_name = "A,B..C")]
    keep: Vec<String>,
    /// Observed responses as an array; or a second table, joined by --id, with responses or fixed columns
    #[arg(long, value_name = "FILE")]
    y: Option<PathBuf>,
    /// Write the predictions here, as .csv or .npy [default: standard output]
    #[arg(long, value_name = "FILE", value_parser = numbers_path)]
    out: Option<PathBuf>,
    /// Write the error of each observed target, as .csv
    #[arg(long, value_name = "FILE", value_parser = table_path)]
    scores: Option<PathBuf>,
    /// Print the counts and the errors as JSON; the predictions are written only with --out
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

/// What `--json` prints.
#[derive(Serialize)]
struct Document {
    schema: u32,
    rows: usize,
    unpredicted_rows: usize,
    warnings: Vec<String>,
    targets: Vec<errors::TargetError>,
}

/// Takes predicted rows one by one, writes them and keeps score.
struct Run<'a> {
    sink: Option<Sink<'a>>,
    errors: Vec<Errors>,
    widths: Option<Vec<f64>>,
    observed: Option<Array>,
    rows: usize,
}

impl Run<'_> {
    /// `predicted` is `None` for a row that can't be predicted.
    fn row<'t>(
        &mut self,
        kept: impl Iterator<Item = &'t str>,
        predicted: Option<(&Mat<f64>, usize)>,
        observed: impl Fn(usize) -> Option<f64>,
    ) -> Result<()> {
        let given = self.observed.as_ref().map(Array::view).filter(|y| self.rows < y.nrows());
        for (target, errors) in self.errors.iter_mut().enumerate() {
            let observed = given.map_or_else(|| observed(target), |y| Some(y[(self.rows, target)]));
            if let Some(((all, row), observed)) = predicted.zip(observed.filter(|y| y.is_finite()))
            {
                errors.add(
                    all[(row, target)],
                    observed,
                    self.widths.as_ref().map(|all| all[target]),
                );
            }
        }
        self.rows += 1;
        self.sink.as_mut().map_or(Ok(()), |sink| sink.row(kept, predicted))
    }
}

enum NewRows {
    Rows(Predictors),
    Sparse(Sparse),
}

/// What to read besides the features. `second` is `--y`, if that is a table.
fn roles(args: &Args, format: Format, second: Option<Input>) -> PredictRoles {
    let mut roles = PredictRoles::default();
    roles.carry.clone_from(&args.keep);
    if let Some(id) = roles.carry.first_mut().filter(|_| second.is_some()) {
        if format == Format::Plink && !id.contains("IID") && !id.contains("FID") {
            roles.id = Some(std::mem::replace(id, "IID".into()));
        } else if let Some((own, _)) = id.clone().split_once('=') {
            roles.id = Some(std::mem::replace(id, own.into()));
        }
    }
    // Predictions for genotypes are of little use without the individuals' names.
    if format == Format::Plink
        && roles.carry.is_empty()
        && !args.out.as_deref().is_some_and(is_array)
    {
        roles.carry.push("IID".into());
    }
    roles.second = second;
    roles
}

fn open(
    args: &Args,
    model: &Model,
    second: Option<Input>,
    options: &ReadOptions,
) -> Result<NewRows> {
    let input = Input::open(&args.data)?;
    let format = input.format()?;
    if !format.is_sparse() {
        let roles = roles(args, format, second);
        return Ok(NewRows::Rows(Predictors::open_with(&input, options, model.recipe(), &roles)?));
    }
    if second.is_some() {
        return Err(refusal(format!("{} is a sparse matrix, so give --y an array", input.name())));
    }
    let (x, name) = (SparseMatrix::read(&input, options)?, input.name());
    if !args.keep.is_empty() {
        return Err(refusal(format!("{name} is a sparse matrix, so it has no columns to --keep")));
    }
    if x.columns != model.features() {
        let (columns, features) = (count(x.columns, "column"), count(model.features(), "feature"));
        return Err(refusal(format!("{name} has {columns}, but the model has {features}")));
    }
    Ok(NewRows::Sparse(data::sparse(&x)?))
}

pub fn run(args: &Args) -> Result<()> {
    let inputs = data::with_companions(&args.data)
        .into_iter()
        .chain([args.model.clone()])
        .chain(args.y.clone());
    exports::check([args.out.as_deref(), args.scores.as_deref()], &inputs.collect::<Vec<_>>())?;
    let model = Model::load(&args.model)?;
    let (predictor, targets) = (model.predictor()?, model.targets());
    let widths = args.interval.map(|level| model.half_widths(level)).transpose()?;

    let (progress, mut options) = (Progress::start("predicting"), args.reading.options());
    progress.follow_reading(&mut options);
    let mut y = args.y.as_ref().map(Input::open).transpose()?;
    let is_table = y.as_ref().map(Input::format).transpose()?.is_some_and(Format::is_table);
    let second = y.take_if(|_| is_table);
    let observed = y.as_ref().map(|y| Array::read(y, &options)).transpose()?;
    let check_y = |found: usize, what: &str, wanted: usize, owner: &str| match &y {
        Some(y) if found != wanted => {
            Err(refusal(format!("{} has {}, but {owner} {wanted}", y.name(), count(found, what))))
        }
        _ => Ok(()),
    };
    let (y_rows, y_columns) = observed.as_ref().map_or((0, 0), |y| y.view().shape());
    check_y(y_columns, "column", targets.len(), "the model's targets are")?;
    let source = open(args, &model, second, &options)?;

    let dash = Path::new("-");
    let path = args.out.as_deref().or((!args.json).then_some(dash));
    let mut kept: &[String] = &[];
    if let NewRows::Rows(predictors) = &source {
        progress.say("note", predictors.notes());
        kept = predictors.carried_names();
        // Standard output can't be taken back, so a fault must be found before the first row.
        if path == Some(dash) {
            let rows = predictors.scan(|_| Ok::<_, specreg::Error>(()))?.rows;
            check_y(y_rows, "row", rows, "the data has")?;
        }
    }
    if let NewRows::Sparse(x) = &source {
        check_y(y_rows, "row", x.rows(), "the data has")?;
    }
    let mut output = path.map(Output::create).transpose()?;
    let array = path.is_some_and(is_array);
    let sink =
        output.as_mut().map(|output| Sink::new(output, array, kept, targets, widths.as_deref()));
    let errors = vec![Errors::default(); targets.len()];
    let mut run = Run { sink: sink.transpose()?, errors, widths, observed, rows: 0 };

    let (mut unpredicted_rows, mut warnings) = (0, Vec::new());
    match &source {
        NewRows::Rows(predictors) => {
            let tally = predictors.scan(|block| {
                let predicted = predictor.predict(block.x())?;
                (0..predicted.nrows()).try_for_each(|row| {
                    let cells = (0..kept.len()).map(|column| block.carried(row, column));
                    let predicted = block.is_usable(row).then_some((&predicted, row));
                    run.row(cells, predicted, |target| block.target(row, target))
                })
            })?;
            progress.say("note", &tally.notes);
            (unpredicted_rows, warnings) =
                (tally.unusable, [predictors.warnings(), &tally.warnings].concat());
        }
        NewRows::Sparse(x) => {
            let predicted = predictor.predict_operator(x)?;
            (0..predicted.nrows())
                .try_for_each(|row| run.row([].into_iter(), Some((&predicted, row)), |_| None))?;
        }
    }
    check_y(y_rows, "row", run.rows, "the data has")?;
    let Run { sink, errors, rows, .. } = run;
    sink.map(Sink::finish).transpose()?;
    drop(progress);
    let results = errors.iter().zip(targets).filter_map(|(errors, one)| errors.result(&one.name));
    let (targets, mut files) = (results.collect::<Vec<_>>(), Exports::default());
    if args.scores.is_some() && targets.is_empty() {
        return Err(refusal("--scores needs observed responses, and the data has none"));
    }
    files.include(output);
    errors::export(&mut files, args.scores.as_deref(), &targets)?;
    files.commit()?;

    terminal::say("warning", &warnings);
    let lines = errors::lines(&targets);
    let document = Document { schema: 1, rows, unpredicted_rows, warnings, targets };
    if exports::any_is_stdout(&[path, args.scores.as_deref()]) {
        terminal::say("note", lines);
        Ok(())
    } else if args.json {
        terminal::print_json(&document)
    } else {
        let done = format!("Predicted {} of {}", rows - unpredicted_rows, count(rows, "row"));
        terminal::print(&[done].into_iter().chain(lines).collect::<Vec<_>>().join("\n"))
    }
}
