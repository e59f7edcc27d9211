//! `specreg compare`.

use serde::Serialize;
use specreg::spectral_fit::Comparison;
use specreg::spectral_io::printable;
use specreg::{Error, Regression, Result, Spec};

use crate::data;
use crate::failure::refusal;
use crate::flags::Preparation;
use crate::terminal::{self, Progress};
use crate::text::{cells, count, number, optional, table};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    data: data::Args,
    /// Compare only these filters [default: every family]
    #[arg(long, value_name = "SPEC", num_args = 1.., help_heading = "Options")]
    filter: Vec<Spec>,
    /// Print JSON in place of the table
    #[arg(long, help_heading = "Options")]
    json: bool,
    #[command(flatten)]
    preparation: Preparation,
}

/// What `--json` prints.
#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    rows: usize,
    dropped_rows: usize,
    features: usize,
    warnings: &'a [String],
    targets: Vec<Target>,
}

#[derive(Serialize)]
struct Target {
    name: String,
    /// The best first.
    filters: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    filter: String,
    mse: f64,
    se: f64,
    rmse: f64,
    r2: Option<f64>,
    gap: f64,
    gap_se: f64,
}

fn ranked(mut all: Vec<Comparison>) -> Vec<Row> {
    all.sort_by(|a, b| a.mse.total_cmp(&b.mse));
    let best = all.first().map_or(0.0, |best| best.mse);
    let row = |one: Comparison| Row {
        filter: one.filter,
        mse: one.mse,
        se: one.standard_error,
        rmse: one.mse.sqrt(),
        r2: one.r2,
        gap: one.mse - best,
        gap_se: one.gap_standard_error,
    };
    all.into_iter().map(row).collect()
}

pub fn run(args: &Args) -> Result<()> {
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
    let mut targets: Vec<_> = names.map(|name| Target { name, filters: Vec::new() }).collect();
    for batch in training.batches() {
        let results = regression.compare(&batch, &args.filter);
        let results = results.map_err(|cause| Error::in_batch(cause, training, &batch))?;
        for (&target, result) in batch.targets().iter().zip(results) {
            targets[target].filters = ranked(result);
        }
    }
    drop(progress);
    terminal::say("warning", training.warnings());

    let (rows, features) = (training.rows(), training.recipe().features());
    if args.json {
        let (dropped_rows, warnings) = (training.dropped_rows(), training.warnings());
        return terminal::print_json(&Document {
            schema: 1,
            rows,
            dropped_rows,
            features,
            warnings,
            targets,
        });
    }
    let sections: Vec<_> = targets.iter().map(section).collect();
    terminal::print(&format!(
        "{}, {}. Each filter is tuned afresh inside each of the same outer folds.\n\n{}\n\
         A gap of less than about twice its standard error (se) may be chance.",
        count(rows, "row"),
        count(features, "feature"),
        sections.join("\n")
    ))
}

fn section(target: &Target) -> String {
    let row = |row: &Row| {
        let errors = [row.mse, row.se, row.rmse].map(number);
        let rest = [optional(row.r2), number(row.gap), number(row.gap_se)];
        [row.filter.clone()].into_iter().chain(errors).chain(rest).collect()
    };
    let header = cells(["filter", "MSE", "se", "RMSE", "R²", "gap to best", "se"]);
    let rows = [header].into_iter().chain(target.filters.iter().map(row));
    format!("Target {}\n{}", printable(&target.name), table(1, rows))
}
