//! `specreg plot`.

use std::path::PathBuf;

use specreg::spectral_core::{Search, filter};
use specreg::spectral_plot::{Axis, Figure, Series};
use specreg::spectral_sim::Design;
use specreg::{Result, Spec};

use crate::exports::{self, Exports, has_extension};
use crate::failure::refusal;
use crate::risk::array;

/// Enough to follow the ringing of momentum.
const POINTS: usize = 800;

#[derive(clap::Args)]
pub struct Args {
    /// The filters, each with its strength
    #[arg(long, value_name = "SPEC", num_args = 1.., required = true)]
    filter: Vec<Spec>,
    /// The figure to write
    #[arg(long, value_name = "FILE.svg")]
    out: PathBuf,
    /// The range of σ²; its top sets the default eta
    #[arg(long, value_name = "LO:HI", default_value = "0.001:1", value_parser = range)]
    range: (f64, f64),
    /// Draw the filters at the σ² of this design, in place of a range
    #[arg(long, value_name = "X.npy", conflicts_with = "range")]
    design: Option<PathBuf>,
}

fn range(text: &str) -> Result<(f64, f64), &'static str> {
    let ends = text.split_once(':');
    let ends = ends.and_then(|(low, high)| low.trim().parse().ok().zip(high.trim().parse().ok()));
    ends.filter(|&(low, high)| 1e-100 <= low && low < high && high <= 1e100)
        .ok_or("give two rising numbers between 1e-100 and 1e100, as in 0.001:1")
}

pub fn run(args: &Args) -> Result<()> {
    if has_extension(&args.out, &["png", "pdf", "jpg", "jpeg", "eps"]) {
        return Err(refusal(format!("{}: figures are written as .svg", args.out.display())));
    }
    exports::check([Some(args.out.as_path())], args.design.as_deref().as_slice())?;
    let eigenvalues = match &args.design {
        Some(path) => Design::new(array(path)?.view())?.spectrum().eigenvalues().collect(),
        None => Search::log_spaced(args.range.0, args.range.1, POINTS),
    };
    let mut figure = Figure::new("").x(Axis::log("σ²")).y(Axis::linear("share kept, g"));
    for spec in &args.filter {
        let filter = spec.filter()?;
        if spec.strength_name() == Some("k") && args.design.is_none() {
            return Err(refusal(format!(
                "{spec} counts directions, so it needs the spectrum of --design X.npy; or use pcr:cutoff="
            )));
        }
        let gains = filter::values(&filter, &eigenvalues)?;
        let line = Series::line(&eigenvalues, gains.iter().map(|gain| gain.kept()))
            .label(spec.to_string());
        figure = figure.with(if eigenvalues.len() <= 50 { line.markers() } else { line });
    }
    let mut files = Exports::default();
    files.text(Some(&args.out), || figure.to_svg())?;
    files.commit()
}
