//! Checks the risk formula by simulation, then simulates an estimator that has no formula.

use spectral_sim::spectral_core::{Decomposition, Spec};
use spectral_sim::{Decay, Design, MatRef, Noise, Result, Signal, Simulation};

fn main() -> Result<()> {
    let design = Design::random(80, 20, Decay::PowerLaw(2.0), 1)?;
    let beta = Signal::Isotropic.draw(&design, 1)?;
    let simulation = Simulation::new(&design, &beta, Noise::heavy_tailed(0.2, 8.0)?, 1)?;

    let specs = ["ols", "ridge:lambda=0.04", "gd:steps=25", "momentum:steps=20"];
    let filters = specs.iter().map(|spec| spec.parse::<Spec>()?.filter());
    let filters = filters.collect::<Result<Vec<_>>>()?;
    let (truth, estimates) = (simulation.truth()?, simulation.filters(&filters, 5_000)?);
    for ((spec, filter), estimate) in specs.iter().zip(&filters).zip(estimates) {
        let exact = truth.risk(filter)?.total();
        println!("{spec:<20}{:.5} ± {:.5}, exact {exact:.5}", estimate.risk(), estimate.se());
    }

    // Keeps the directions in which y stands two standard deviations above the noise.
    let threshold = |y: &[f64]| {
        let y = MatRef::from_column_major_slice(y, y.len(), 1);
        let problem = Decomposition::new(design.matrix(), y)?;
        let mut coordinates = problem.responses().along().to_owned();
        for (c, sigma) in
            coordinates.col_mut(0).iter_mut().zip(problem.spectrum().singular_values())
        {
            *c = if c.abs() > 0.4 { *c / sigma } else { 0.0 };
        }
        problem.expand(coordinates.as_ref())
    };
    let estimate = simulation.estimators(threshold, 200)?[0];
    println!("{:<20}{:.5} ± {:.5}", "hard threshold", estimate.risk(), estimate.se());
    Ok(())
}
