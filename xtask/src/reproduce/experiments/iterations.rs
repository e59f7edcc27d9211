//! Each explicit iteration against its closed form.

use std::ops::ControlFlow;

use anyhow::Result;
use spectral_core::Spectrum;
use spectral_iter::{Descent, closed_form_gap};
use spectral_plot::{Color, Series};
use spectral_sim::{Decay, Design, Noise, Signal, Simulation};

use crate::reproduce::lab::{Lab, SEED, curve, filter, gain_figure, measured_gains};
use crate::reproduce::outcome::{Outcome, below};

const BOUND: f64 = 1e-12;

const PLAIN: [&str; 5] = [
    "gd:steps=200",
    "schedule:shape=cosine,steps=100",
    "schedule:shape=linear,steps=30",
    "schedule:shape=step,steps=10",
    "schedule:shape=warmup-cosine,steps=4",
];
const ACCELERATED: [&str; 4] = [
    "momentum:mu=0.9,steps=20",
    "momentum:mu=0.25,steps=5",
    "nesterov:mu=0.9,steps=40",
    "nu:nu=1,steps=8",
];

pub fn run(lab: &Lab) -> Result<Outcome> {
    let mut outcome = Outcome::new(
        "Each iteration against its closed form",
        "Each method is iterated on X itself, with η = 1/σ₁², and compared with its filter on the SVD. \
         The last design has a direction at ησ² = ¼, where heavy ball with μ = ¼ has a double root. \
         In the figure, lines are closed forms and markers are uᵢᵀŷ/uᵢᵀy from the iteration on the tall design.",
    );
    let designs = [
        lab.design_with(60, 20, &lab.spectrum(1e-3, 20)?)?,
        lab.design(20, 60, Decay::PowerLaw(2.0))?,
        lab.design_with(40, 30, &lab.spectrum(1e-3, 10)?)?,
        lab.design_with(12, 3, &Spectrum::new(vec![1.0, 0.5, 0.01])?)?,
    ];
    outcome.table(
        "Largest gap in a coefficient, relative to the largest coefficient",
        &["iteration", "60×20", "20×60", "40×30 of rank 10", "double root"],
    );
    let (tall, drawn) = (&designs[0], lab.grid(1e-3, 1.0, 400));
    for (title, specs) in
        [("Gradient descent and schedules", &PLAIN[..]), ("With momentum", &ACCELERATED)]
    {
        let mut figure = gain_figure(title);
        for (spec, color) in specs.iter().zip(Color::CYCLE) {
            let (filter, mut cells) = (filter(spec)?, Vec::new());
            for design in &designs {
                let gap = closed_form_gap(design.matrix(), &response(design)?, &filter)?;
                outcome.claim("Every iteration matches its closed form to 12 digits.", gap < BOUND);
                cells.push(below(gap, BOUND));
            }
            outcome.row(format!("`{spec}`"), cells);

            let (x, y) = (tall.matrix(), response(tall)?);
            let run = Descent::new(&x, &filter)?.run(&y, |_, _| ControlFlow::Continue(()))?;
            let measured = measured_gains(tall, &y, run.coefficients());
            figure = figure.with(curve(&filter, &drawn)?.color(color).thin()).with(
                Series::points(tall.spectrum().eigenvalues(), measured).color(color).label(*spec),
            );
        }
        outcome.figure(figure);
    }
    Ok(outcome)
}

fn response(design: &Design) -> Result<Vec<f64>> {
    let beta = Signal::Isotropic.draw(design, SEED)?;
    Ok(Simulation::new(design, &beta, Noise::gaussian(0.2)?, SEED)?.response(0))
}
