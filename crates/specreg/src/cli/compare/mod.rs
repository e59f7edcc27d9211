//! `specreg compare`.

mod results;

use std::path::PathBuf;

use results::{Results, TargetResults};
use specreg::{Error, Regression, Result, Spec};

use crate::data;
use crate::exports::{self, Exports, table_path};
use crate::failure::refusal;
use crate::settings::Preparation;
use crate::terminal::{self, Progress};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    data: data::Args,
    /// Compare only these filters [default: every family]
    #[arg(long, value_name = "SPEC", num_args = 1.., help_heading = "Options")]
    filter: Vec<Spec>,
    /// Write a page that shows the comparison
    #[arg(long, value_name = "FILE.html", help_heading = "Options")]
    report: Option<PathBuf>,
    /// Write a row for each target and model, as .csv
    #[arg(long, value_name = "FILE", value_parser = table_path, help_heading = "Options")]
    scores: Option<PathBuf>,
    /// Print JSON in place of the table
    #[arg(long, help_heading = "Options")]
    json: bool,
    #[command(flatten)]
    preparation: Preparation,
}

pub fn run(args: &Args) -> Result<()> {
    let outputs @ [report, scores] = [&args.report, &args.scores].map(Option::as_deref);
    exports::check(outputs, &args.data.inputs())?;
    let progress = Progress::start("reading");
    let data = args.data.load(&progress)?;
    if data.sparse.is_some() {
        return Err(refusal(
            "compare needs a table or an array; score a sparse matrix with fit --select cv",
        ));
    }
    let (training, regression) =
        (&data.training, args.preparation.apply(Regression::new("auto".parse()?)));
    let regression = progress.follow_fit(data.limit(regression));
    let names = training.recipe().target_names().into_iter();
    let mut targets: Vec<_> = names.map(TargetResults::new).collect();
    for batch in training.batches() {
        let results = regression.compare(&batch, &args.filter);
        let results = results.map_err(|cause| Error::in_batch(cause, training, &batch))?;
        for (&target, result) in batch.targets().iter().zip(results) {
            targets[target].rank(result);
        }
    }
    drop(progress);
    terminal::say("warning", training.warnings());

    let (results, mut files) = (Results::new(training, targets), Exports::default());
    files.text(report, || results.report(&exports::title(&args.data.data)))?;
    results.export(&mut files, scores)?;
    files.commit()?;
    if exports::any_is_stdout(&outputs) {
        Ok(())
    } else if args.json {
        terminal::print_json(&results)
    } else {
        terminal::print(&results.summary())
    }
}
