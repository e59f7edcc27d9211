//! `specreg fit`.

use std::path::PathBuf;

use specreg::{Regression, Result, Rule, Spec};

use crate::exports::{self, Exports, numbers_path};
use crate::failure::refusal;
use crate::settings::Preparation;
use crate::terminal::{self, Progress};
use crate::{data, summary};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    data: data::Args,

    /// The filter, such as ridge, pcr:k=5 or gd:steps=40; a strength left out is chosen from the data
    #[arg(long, value_name = "SPEC", default_value = "auto", help_heading = "Filter", long_help = filters())]
    filter: Spec,
    /// How to choose the strength and score the model: loo, cv, holdout, gcv, sure, evidence or none
    /// [default: loo for ols and ridge, else cv]
    #[arg(long, value_name = "RULE", help_heading = "Filter")]
    select: Option<Rule>,
    /// Try only N strengths, evenly spaced in the logarithm
    #[arg(long, value_name = "LO:HI:N", value_parser = grid, allow_hyphen_values = true, help_heading = "Filter")]
    grid: Option<(f64, f64, usize)>,
    /// Run the iteration itself, in place of its closed form
    #[arg(long, help_heading = "Filter")]
    explicit: bool,
    #[command(flatten)]
    preparation: Preparation,

    /// Save the model
    #[arg(long, value_name = "MODEL", help_heading = "Output")]
    out: Option<PathBuf>,
    /// Write a page that explains the fit
    #[arg(long, value_name = "FILE.html", help_heading = "Output")]
    report: Option<PathBuf>,
    /// Write the coefficients, as .csv or .npy
    #[arg(long, value_name = "FILE", value_parser = numbers_path, help_heading = "Output")]
    coefficients: Option<PathBuf>,
    /// Write each row's held-out prediction, as .csv or .npy
    #[arg(long, value_name = "FILE", value_parser = numbers_path, help_heading = "Output")]
    held_out: Option<PathBuf>,
    /// Print JSON in place of the summary
    #[arg(long, help_heading = "Output")]
    json: bool,
}

fn filters() -> String {
    let written = |spec: Spec| match spec.strength_name() {
        Some(strength) => format!("{spec}:{strength}="),
        None => spec.to_string(),
    };
    let all: Vec<_> = Spec::all().map(written).collect();
    format!(
        "The filter. Leave its strength out, as in `ridge`, to have it chosen from the data:\n  {}",
        all.join("\n  ")
    )
}

fn grid(text: &str) -> Result<(f64, f64, usize), &'static str> {
    let read = || match text.split(':').map(str::trim).collect::<Vec<_>>()[..] {
        [low, high, count] => Some((low.parse().ok()?, high.parse().ok()?, count.parse().ok()?)),
        _ => None,
    };
    read().ok_or("give the lowest strength, the highest and how many, as in 1e-2:1e5:50")
}

impl Args {
    fn regression(&self) -> Regression {
        let mut regression = self
            .preparation
            .apply(Regression::new(self.filter.clone()))
            .explicit(self.explicit)
            .intervals(self.out.is_some() || self.report.is_some())
            .keep_held_out(self.held_out.is_some());
        if let Some((low, high, count)) = self.grid {
            regression = regression.grid(low, high, count);
        }
        self.select.into_iter().fold(regression, Regression::select)
    }
}

pub fn run(args: &Args) -> Result<()> {
    let outputs =
        [&args.out, &args.report, &args.coefficients, &args.held_out].map(Option::as_deref);
    exports::check(outputs, &args.data.inputs())?;
    let holds_none_out = |rule: &Rule| !matches!(rule, Rule::Loo | Rule::Cv | Rule::Holdout);
    if let Some(rule) = args.select.filter(holds_none_out).filter(|_| args.held_out.is_some()) {
        return Err(refusal(format!(
            "--held-out needs the rule loo or cv; {rule} holds no row out"
        )));
    }

    let progress = Progress::start("reading");
    let data = args.data.load(&progress)?;
    let model = data.fit(&progress.follow_fit(data.limit(args.regression())))?;
    drop(progress);
    terminal::say("warning", model.warnings());

    let ([out, report, coefficients, held_out], mut files) = (outputs, Exports::default());
    files.model(out, &model)?;
    files.report(report, &model, &args.data.data)?;
    files.coefficients(coefficients, &model)?;
    files.held_out(held_out, &model, data.training.input_rows())?;
    files.commit()?;
    if exports::any_is_stdout(&outputs) {
        return Ok(());
    }
    terminal::print(&if args.json { model.to_json() } else { summary::of(&model) })
}
