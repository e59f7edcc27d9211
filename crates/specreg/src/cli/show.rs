//! `specreg show`.

use std::path::PathBuf;

use specreg::{Model, Result};

use crate::exports::{self, Exports, numbers_path};
use crate::{summary, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// A model saved by `fit --out`
    model: PathBuf,
    /// Write a page with its spectrum, scores and coefficients
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Write the coefficients, as .csv or .npy
    #[arg(long, value_name = "FILE", value_parser = numbers_path)]
    coefficients: Option<PathBuf>,
    /// Print the JSON of `fit --json`
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let outputs @ [report, coefficients] = [&args.report, &args.coefficients].map(Option::as_deref);
    exports::check(outputs, &[&args.model])?;
    let (model, mut files) = (Model::load(&args.model)?, Exports::default());
    terminal::say("warning", model.warnings());
    files.report(report, &model, &args.model)?;
    files.coefficients(coefficients, &model)?;
    files.commit()?;
    if exports::any_is_stdout(&outputs) {
        return Ok(());
    }
    terminal::print(&if args.json { model.to_json() } else { summary::of(&model) })
}
