//! The classic filters side by side.

use anyhow::Result;
use spectral_plot::Color;
use spectral_risk::exact::Overshoot;

use crate::reproduce::lab::{Lab, curve, filter, gain_figure, gains, largest, reaches};
use crate::reproduce::outcome::{Outcome, digits, fixed};

const PCR: &str = "pcr:cutoff=0.1";
const RIDGE: &str = "ridge:lambda=0.1";
const EARLY: &str = "gd:eta=1,steps=10";
const LATE: &str = "gd:eta=1,steps=100";
const MOMENTUM: &str = "momentum:eta=1,mu=0.9,steps=20";

pub fn run(lab: &Lab) -> Result<Outcome> {
    let mut outcome = Outcome::new(
        "The filters side by side",
        "Each filter is evaluated at 3,000 values of σ² from 0.001 to 1.",
    );
    let (fine, drawn) = (lab.spectrum(1e-3, 3000)?, lab.grid(1e-3, 1.0, 600));
    let d: Vec<_> = fine.eigenvalues().collect();
    let half_way = |spec| reaches(&filter(spec)?, 0.5, 1e-3, 0.2);

    let mut figure = gain_figure("What each method keeps of each direction");
    let header =
        ["filter", "g(0.003)", "g(0.03)", "g(0.3)", "σ² at g = ½", "crossings of 1", "highest g"];
    outcome.table("Gains", &header);
    let colors =
        [Color::Black, Color::Green, Color::Blue, Color::Orange, Color::Sky, Color::Vermilion];
    for (spec, color) in ["ols", PCR, RIDGE, EARLY, LATE, MOMENTUM].into_iter().zip(colors) {
        let filter = filter(spec)?;
        let crossings = Overshoot::new(&filter, &fine)?.crossings();
        let mut cells: Vec<_> =
            gains(&filter, &[0.003, 0.03, 0.3])?.iter().map(|&g| fixed(g, 3)).collect();
        cells.push(if spec == "ols" { "none".into() } else { digits(half_way(spec)?) });
        cells.extend([crossings.to_string(), fixed(largest(gains(&filter, &d)?), 3)]);
        outcome.row(format!("`{spec}`"), cells);
        let expected = if spec == MOMENTUM { 7 } else { 0 };
        outcome.claim(
            "Momentum crosses 1 seven times, and no other filter does.",
            crossings == expected,
        );
        let line = curve(&filter, &drawn)?.label(spec).color(color);
        figure = figure.with(if spec == "ols" { line.dashed() } else { line });
    }
    outcome.figure(figure);

    for spec in [PCR, RIDGE] {
        outcome
            .claim("PCR and ridge both pass ½ at σ² = 0.1.", (half_way(spec)? - 0.1).abs() < 1e-12);
    }
    let (early, late) = (gains(&filter(EARLY)?, &d)?, gains(&filter(LATE)?, &d)?);
    outcome.claim(
        "Gradient descent keeps at least as much of every direction when it stops later.",
        early.iter().zip(late).all(|(&early, late)| early <= late),
    );
    Ok(outcome)
}
