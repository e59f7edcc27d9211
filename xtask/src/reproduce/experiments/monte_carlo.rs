//! The risk formula against simulation.

use anyhow::Result;
use spectral_core::{Estimator, Spec};
use spectral_plot::{Axis, Figure, Series};
use spectral_sim::{Decay, Noise, Signal, Simulation};

use crate::reproduce::lab::{Lab, SEED, filter};
use crate::reproduce::outcome::{Outcome, digits, fixed};

const NOISE_SD: f64 = 0.2;
const SPECS: [&str; 12] = [
    "ols",
    "ridge:lambda=0.04",
    "pcr:k=8",
    "gd:steps=25",
    "flow:time=10",
    "schedule:steps=100",
    "momentum:steps=20",
    "nesterov:steps=10",
    "nu:steps=5",
    "iterated-ridge:lambda=0.2",
    "ridge-power:lambda=0.01",
    "soft-cutoff:lambda=0.1",
];

pub fn run(lab: &Lab) -> Result<Outcome> {
    let mut outcome = Outcome::new(
        "The risk formula against Monte Carlo",
        "A 100×30 design with σᵢ² = i^−1.5, one isotropic signal, noise of standard deviation 0.2 and \
         100,000 replicates. The heavy-tailed noise is Student's t with 6 degrees of freedom, and the \
         skewed noise is exponential. Filters share their draws, so their errors move together.",
    );
    let design = lab.design(100, 30, Decay::PowerLaw(1.5))?;
    let beta = Signal::Isotropic.draw(&design, SEED)?;
    let filters = SPECS.into_iter().map(filter).collect::<Result<Vec<_>, _>>()?;
    let truth = Simulation::new(&design, &beta, Noise::gaussian(NOISE_SD)?, SEED)?.truth()?;
    let exact = filters.iter().map(|filter| truth.risk(filter)).collect::<Result<Vec<_>, _>>()?;

    let covered = |spec: Spec| SPECS.iter().any(|text| text.split(':').next() == Some(spec.name()));
    let mut with_formula = Spec::all().filter(|spec| spec.estimator() == Estimator::Filter);
    outcome.claim("Every filter that has a spec is simulated.", with_formula.all(covered));

    let mut rows: Vec<_> = exact
        .iter()
        .map(|risk| [risk.bias2(), risk.variance(), risk.total()].map(|v| fixed(v, 5)).to_vec())
        .collect();
    let mut figure = Figure::new("Simulated risk against the formula")
        .x(Axis::linear("difference as % of the exact risk, with two standard errors"))
        .y(Axis::rows(SPECS))
        .with(Series::vertical(0.0));
    let noises = [
        ("Gaussian", Noise::gaussian(NOISE_SD)?, -0.25),
        ("heavy-tailed", Noise::heavy_tailed(NOISE_SD, 6.0)?, 0.0),
        ("skewed", Noise::skewed(NOISE_SD)?, 0.25),
    ];
    for (seed, (name, noise, offset)) in (SEED..).zip(noises) {
        let estimates = Simulation::new(&design, &beta, noise, seed)?.filters(&filters, 100_000)?;
        let (mut differences, mut errors) = (Vec::new(), Vec::new());
        for ((estimate, exact), row) in estimates.iter().zip(&exact).zip(&mut rows) {
            let z = estimate.z_score(exact.total()).unwrap_or(f64::NAN);
            let share = estimate.se() / exact.total();
            outcome.claim(
                "Every simulated risk is within 4 standard errors of the formula.",
                z.abs() < 4.0,
            );
            outcome.claim("Every standard error is below 0.2% of the risk.", share < 0.002);
            row.push(format!("{} ({})", digits(estimate.risk()), fixed(z, 1)));
            differences.push(100.0 * z * share);
            errors.push(200.0 * share);
        }
        let places = (0..).map(|row| f64::from(row) + offset);
        figure = figure.with(Series::points(differences, places).x_errors(errors).label(name));
    }
    outcome.table(
        "Exact and simulated risk, with the difference in standard errors",
        &["filter", "bias²", "variance", "risk", "Gaussian", "heavy-tailed", "skewed"],
    );
    SPECS.iter().zip(rows).for_each(|(spec, row)| outcome.row(format!("`{spec}`"), row));
    outcome.figure(figure);
    Ok(outcome)
}
