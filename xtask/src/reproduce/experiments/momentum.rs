//! What momentum's overshoot costs, and where it happens.

use anyhow::Result;
use spectral_core::Filter;
use spectral_core::filter::{Combine, GradientDescent, Momentum, Ridge};
use spectral_plot::{Axis, Color, Figure, Series};
use spectral_risk::exact::{Overshoot, Risk, Truth};

use crate::reproduce::lab::{Lab, curve, gain_figure, gains, largest};
use crate::reproduce::outcome::{Outcome, digits, fixed};

const MU: f64 = 0.9;
const NOISE_SD: f64 = 0.1;

pub fn run(lab: &Lab) -> Result<Outcome> {
    let mut outcome = Outcome::new(
        "Momentum overshoots",
        "Heavy ball with η = 1, μ = 0.9 and 20 steps, on 400 directions in 400 rows with σ² from 0.001 to 1. \
         The signal is θ² = σ² and the noise has standard deviation 0.1.",
    );
    let momentum = Momentum::heavy_ball(1.0, MU, 20)?;
    cost(lab, &momentum, &mut outcome)?;
    ringing(lab, &mut outcome)?;
    neighbours(lab, &momentum, &mut outcome)?;
    Ok(outcome)
}

fn cost(lab: &Lab, momentum: &Momentum, outcome: &mut Outcome) -> Result<()> {
    let spectrum = lab.spectrum(1e-3, 400)?;
    let d: Vec<_> = spectrum.eigenvalues().collect();
    let truth = Truth::from_spectrum(spectrum.clone(), spectrum.singular_values(), 400, NOISE_SD)?;
    let (own, clipped) = (truth.risk(momentum)?, truth.risk(&momentum.clip())?);
    let (overshoot, saved) =
        (Overshoot::new(momentum, &spectrum)?, truth.clipping_saves(momentum)?);

    let worse = |&i: &usize| {
        let (own, clipped) = (own.directions()[i], clipped.directions()[i]);
        own.bias2 > clipped.bias2 && own.variance > clipped.variance
    };
    outcome.claim(
        "Each direction with g > 1 has more bias and more variance than it would at g = 1.",
        !overshoot.directions().is_empty() && overshoot.directions().iter().all(worse),
    );
    outcome.table("What clipping g to [0, 1] saves", &["filter", "bias²", "variance", "risk"]);
    outcome.row("heavy ball", [own.bias2(), own.variance(), own.total()].map(digits));
    outcome.row("clipped", [clipped.bias2(), clipped.variance(), clipped.total()].map(digits));
    outcome.row("saved", [saved.bias2, saved.variance, saved.bias2 + saved.variance].map(digits));

    outcome.table("Where g > 1", &["band", "from σ²", "to σ²", "highest g"]);
    for (band, &(from, to)) in (1..).zip(overshoot.bands().iter().rev()) {
        let peak = largest(gains(momentum, &lab.grid(from, to, 1000))?);
        outcome.row(band, [digits(from), digits(to), fixed(peak, 3)]);
    }

    outcome.figure(
        gain_figure("Heavy ball, and the same filter clipped")
            .with(Series::vertical((1.0 - MU.sqrt()).powi(2)).label("ringing starts"))
            .with(curve(momentum, &d)?.label("heavy ball"))
            .with(curve(&momentum.clip(), &d)?.label("clipped").dashed()),
    );
    let excess = |part: fn(&Risk, usize) -> f64| {
        let in_noise_units = |i| (part(&own, i) - part(&clipped, i)) * 400.0 / NOISE_SD.powi(2);
        Series::line(&d, (0..d.len()).map(in_noise_units))
    };
    outcome.figure(
        Figure::new("What overshoot adds in each direction")
            .x(Axis::log("σ²"))
            .y(Axis::linear("excess over clipped, in units of s²"))
            .with(excess(|risk, i| risk.directions()[i].bias2).label("bias²"))
            .with(excess(|risk, i| risk.directions()[i].variance).label("variance")),
    );
    Ok(())
}

/// The recurrence has complex roots where (1 + μ − ησ²)² < 4μ, which starts at ησ² = (1 − √μ)².
fn ringing(lab: &Lab, outcome: &mut Outcome) -> Result<()> {
    let spectrum = lab.spectrum(1e-4, 400)?;
    let mut figure = Figure::new("The weakest direction that overshoots")
        .x(Axis::log("steps"))
        .y(Axis::log("ησ²"));
    outcome
        .table("Where ringing starts", &["μ", "(1 − √μ)²", "weakest ησ² with g > 1 in 200 steps"]);
    for (mu, color) in [0.5_f64, MU, 0.97].into_iter().zip(Color::CYCLE) {
        let (threshold, mut weakest, mut front) = ((1.0 - mu.sqrt()).powi(2), 1.0_f64, Vec::new());
        for steps in 2..=200 {
            let overshoot = Overshoot::new(&Momentum::heavy_ball(1.0, mu, steps)?, &spectrum)?;
            weakest = overshoot.bands().last().map_or(weakest, |band| band.0.min(weakest));
            front.push(weakest);
        }
        outcome.claim(
            "Overshoot spreads down towards ησ² = (1 − √μ)², and never passes it.",
            (threshold..2.5 * threshold).contains(&weakest),
        );
        outcome.row(mu, [digits(threshold), digits(weakest)]);
        figure = figure
            .with(Series::line((2..).map(f64::from), front).color(color).label(format!("μ = {mu}")))
            .with(Series::horizontal(threshold).color(color).label(format!("(1 − √{mu})²")));
    }
    outcome.figure(figure);
    Ok(())
}

fn neighbours(lab: &Lab, momentum: &Momentum, outcome: &mut Outcome) -> Result<()> {
    let strong = lab.grid(1e-3, 1.0, 600);
    let weak: Vec<_> = strong.iter().map(|d| d / 1.05_f64.powi(2)).collect();
    let mut figure = Figure::new("Two singular values 5% apart")
        .x(Axis::log("the larger σ²"))
        .y(Axis::linear("g of the larger − g of the smaller"));
    outcome.table(
        "Two singular values 5% apart",
        &["filter", "most that the larger gains over the smaller", "most that it loses"],
    );
    let filters: [(&str, &dyn Filter); 3] = [
        ("heavy ball", momentum),
        ("GD, 100 steps", &GradientDescent::new(1.0, 100)?),
        ("ridge, λ = 0.01", &Ridge::new(0.01)?),
    ];
    let mut extremes = Vec::new();
    for (name, filter) in filters {
        let pairs = gains(filter, &strong)?.into_iter().zip(gains(filter, &weak)?);
        let differences: Vec<_> = pairs.map(|(strong, weak)| strong - weak).collect();
        let (most, reversed) =
            (largest(differences.clone()), largest(differences.iter().map(|d| -d)).max(0.0));
        outcome.row(name, [fixed(most, 3), fixed(reversed, 3)]);
        extremes.push((most, reversed));
        figure = figure.with(Series::line(&strong, differences).label(name));
    }
    for &(most, reversed) in &extremes[1..] {
        outcome.claim(
            "Heavy ball separates singular values 5% apart at least five times as much as GD or ridge.",
            extremes[0].0 > 5.0 * most,
        );
        outcome.claim(
            "Only heavy ball keeps less of the stronger of two.",
            extremes[0].1 > 0.1 && reversed < 1e-12,
        );
    }
    outcome.figure(figure);
    Ok(())
}
