//! `specreg risk`.

use std::path::PathBuf;

use serde::Serialize;
use specreg::spectral_core::Estimator;
use specreg::spectral_risk::exact::{Loss, Risk, Truth};
use specreg::spectral_sim::{Design, Noise, Simulation};
use specreg::{Result, Spec};

use crate::design;
use crate::failure::refusal;
use crate::terminal::{self, Progress};
use crate::text::{cells, number, spec, table};

#[derive(clap::Args)]
pub struct Args {
    /// The design: a table or a .npy array, neither centred nor scaled without --standardise
    #[arg(long, value_name = "FILE")]
    design: PathBuf,
    /// The true coefficients, one for each column: a .npy array, a table or a saved model
    #[arg(long, value_name = "FILE")]
    beta: PathBuf,
    /// The standard deviation of the noise [default: the RMSE of the model given as --beta]
    #[arg(long, value_name = "S", allow_negative_numbers = true)]
    noise_sd: Option<f64>,
    /// The filters; a strength left out becomes the best for this signal
    #[arg(long, value_name = "SPEC", num_args = 1.., required = true)]
    filter: Vec<Spec>,
    /// Check each risk by so many simulated fits
    #[arg(long, value_name = "N")]
    simulate: Option<u64>,
    /// The seed of the simulation
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// The kind of noise to simulate
    #[arg(long, value_name = "KIND", default_value = "gaussian", requires = "simulate")]
    noise: NoiseKind,
    /// Print JSON in place of the table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    columns: design::Columns,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum NoiseKind {
    Gaussian,
    /// Student's t with 8 degrees of freedom
    HeavyTailed,
    /// A centred exponential
    Skewed,
}

/// What `--json` prints.
#[derive(Serialize)]
struct Document {
    schema: u32,
    filters: Vec<FilterRisk>,
    oracle: FilterRisk,
}

#[derive(Serialize)]
struct FilterRisk {
    filter: String,
    bias2: f64,
    variance: f64,
    risk: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    simulated: Option<Simulated>,
}

#[derive(Serialize)]
struct Simulated {
    risk: f64,
    se: f64,
}

impl FilterRisk {
    fn new(filter: String, risk: &Risk) -> Self {
        let (bias2, variance) = (risk.bias2(), risk.variance());
        Self { filter, bias2, variance, risk: risk.total(), simulated: None }
    }

    fn cells(&self) -> Vec<String> {
        let simulated = self.simulated.iter().flat_map(|one| [one.risk, one.se]);
        let numbers = [self.bias2, self.variance, self.risk].into_iter().chain(simulated);
        [spec(&self.filter)].into_iter().chain(numbers.map(number)).collect()
    }
}

pub fn run(args: &Args) -> Result<()> {
    let progress = Progress::start("decomposing");
    let signal = args.columns.signal(&args.design, &args.beta, &progress)?;
    let (x, beta) = (signal.x.as_ref(), &signal.beta[..]);
    let noise_sd = args.noise_sd.or(signal.rmse).ok_or_else(|| {
        refusal("give --noise-sd; it can be left out only if --beta is a model with a score")
    })?;
    let truth = Truth::new(x, beta, noise_sd)?;

    let (mut rows, mut filters) = (Vec::new(), Vec::new());
    for given in &args.filter {
        let mut spec = given.clone();
        if spec.is_family() && spec.estimator() == Estimator::Filter {
            let best = truth.best_strength(given, Loss::InSample)?;
            spec = given.with_strength(best.strength())?;
            let capped =
                format!("the search for {given} ended at its limit, and more steps may do better");
            progress.say("warning", best.is_capped().then_some(capped));
        }
        let filter = spec.filter()?;
        rows.push(FilterRisk::new(spec.to_string(), &truth.risk(&filter)?));
        filters.push(filter);
    }
    let oracle = FilterRisk::new("oracle".into(), &truth.risk(&truth.oracle())?);
    drop(progress);

    if let Some(replicates) = args.simulate {
        let _progress = Progress::start("simulating");
        let noise = match args.noise {
            NoiseKind::Gaussian => Noise::gaussian(noise_sd),
            NoiseKind::HeavyTailed => Noise::heavy_tailed(noise_sd, 8.0),
            NoiseKind::Skewed => Noise::skewed(noise_sd),
        };
        let design = Design::new(x)?;
        let estimates =
            Simulation::new(&design, beta, noise?, args.seed)?.filters(&filters, replicates)?;
        for (row, estimate) in rows.iter_mut().zip(estimates) {
            row.simulated = Some(Simulated { risk: estimate.risk(), se: estimate.se() });
        }
    }
    if args.json {
        return terminal::print_json(&Document { schema: 1, filters: rows, oracle });
    }
    let mut header = cells(["filter", "bias²", "variance", "risk"]);
    header.extend(args.simulate.iter().flat_map(|_| cells(["simulated", "se"])));
    let rows = [header].into_iter().chain(rows.iter().chain([&oracle]).map(FilterRisk::cells));
    terminal::print(&table(1, rows))
}
