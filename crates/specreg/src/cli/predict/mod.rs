//! `specreg predict`.

mod block;
mod columns;
mod errors;
mod source;
mod watch;

use std::path::{Path, PathBuf};

use columns::{Columns, Extras};
pub use errors::Errors;
use errors::{Scores, Scoring};
use serde::Serialize;
use source::NewRows;
use specreg::spectral_io::Output;
use specreg::{Model, Result};
use watch::{Gaps, Outsiders};

use crate::exports::{self, Exports, numbers_path, table_path};
use crate::failure::refusal;
use crate::sink::{Sink, Value, is_array};
use crate::terminal::{self, Progress};
use crate::text::count;

#[derive(clap::Args)]
pub struct Args {
    /// A model saved by `fit --out`
    model: PathBuf,
    #[command(flatten)]
    source: source::Args,
    #[command(flatten)]
    extras: Extras,
    /// Write the predictions here, as .csv or .npy [default: standard output]
    #[arg(long, value_name = "FILE", value_parser = numbers_path, help_heading = "Output")]
    out: Option<PathBuf>,
    /// Write the error of each observed target, as .csv
    #[arg(long, value_name = "FILE", value_parser = table_path, help_heading = "Output")]
    scores: Option<PathBuf>,
    /// Print the counts and the errors as JSON; the predictions are written only with --out
    #[arg(long, help_heading = "Output")]
    json: bool,
}

/// What `--json` prints.
#[derive(Serialize)]
struct Document {
    schema: u32,
    rows: usize,
    unpredicted_rows: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    outside_rows: Option<usize>,
    warnings: Vec<String>,
    targets: Scores,
}

/// The kept columns, then the results. One that is kept beside its namesake gets a name of its own.
fn header(kept: &[String], results: Vec<String>) -> Vec<String> {
    let own =
        |name: &String| format!("{name}{}", if results.contains(name) { "_observed" } else { "" });
    [kept.iter().map(own).collect(), results.clone()].concat()
}

/// Predicts every row, writes it and keeps score.
fn predict(
    model: &Model,
    source: &NewRows,
    mut columns: Columns<'_>,
    mut sink: Option<Sink<'_>>,
    progress: &Progress,
) -> Result<Document> {
    let (mut scoring, mut gaps) = (Scoring::new(model), Gaps::new(model));
    let (mut outsiders, mut unpredicted_rows) = (Outsiders::default(), 0);
    let tally = source.scan(columns.block_rows(), columns.needs_dense(), |block| {
        let predicted = columns.predict(block)?;
        for row in 0..block.rows() {
            let is_predicted = gaps.allows(block, row);
            if is_predicted {
                scoring.add(block, &predicted, row);
                outsiders.add(block, &predicted, row);
            }
            unpredicted_rows += usize::from(!is_predicted);
            if let Some(sink) = &mut sink {
                let results = is_predicted.then(|| predicted.cells(row)).into_iter().flatten();
                sink.row(block.kept(row).map(Value::Text).chain(results))?;
            }
        }
        Ok(())
    })?;
    sink.map(Sink::finish).transpose()?;
    progress.say("note", &tally.notes);
    let mut warnings = tally.warnings;
    warnings.extend(gaps.warning());
    warnings.extend(outsiders.warning(tally.rows - unpredicted_rows));
    warnings.extend(scoring.warning());
    Ok(Document {
        schema: 1,
        rows: tally.rows,
        unpredicted_rows,
        outside_rows: model.domain().map(|_| outsiders.count()),
        warnings,
        targets: scoring.finish()?,
    })
}

pub fn run(args: &Args) -> Result<()> {
    let inputs = [vec![args.model.clone()], args.source.inputs()].concat();
    exports::check([args.out.as_deref(), args.scores.as_deref()], &inputs)?;
    let model = Model::load(&args.model)?;
    let columns = Columns::new(&model, &args.extras)?;

    let dash = Path::new("-");
    let path = args.out.as_deref().or((!args.json).then_some(dash));
    let progress = Progress::start("predicting");
    let source = NewRows::open(&args.source, &model, path.is_some_and(is_array), &progress)?;
    // Standard output can't be taken back, so a fault must be found before the first row.
    if path == Some(dash) {
        source.scan(usize::MAX, false, |_| Ok(()))?;
    }
    let (header, mut output) =
        (header(source.kept(), columns.names()), path.map(Output::create).transpose()?);
    let sink =
        output.as_mut().zip(path).map(|(output, path)| Sink::new(output, path, &header, None));
    let document = predict(&model, &source, columns, sink.transpose()?, &progress)?;
    drop(progress);

    let mut files = Exports::default();
    if args.scores.is_some() && document.targets.is_empty() {
        return Err(refusal("--scores needs observed responses, and the data has none"));
    }
    files.include(output);
    document.targets.export(&mut files, args.scores.as_deref())?;
    files.commit()?;

    terminal::say("warning", &document.warnings);
    let lines = document.targets.lines();
    if exports::any_is_stdout(&[path, args.scores.as_deref()]) {
        terminal::say("note", lines);
        Ok(())
    } else if args.json {
        terminal::print_json(&document)
    } else {
        let Document { rows, unpredicted_rows, .. } = document;
        let done = format!("Predicted {} of {}", rows - unpredicted_rows, count(rows, "row"));
        terminal::print(&[done].into_iter().chain(lines).collect::<Vec<_>>().join("\n"))
    }
}
