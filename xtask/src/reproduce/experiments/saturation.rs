//! Whether more smoothness in the truth makes each filter's risk fall faster.

use anyhow::Result;
use spectral_core::{Spec, Spectrum};
use spectral_plot::{Axis, Color, Figure, Series};
use spectral_risk::exact::{Loss, Truth};

use crate::reproduce::lab::Lab;
use crate::reproduce::outcome::{Outcome, digits, fixed};

const DIRECTIONS: usize = 1000;
const DECAY: f64 = 1.5;
const SMOOTHNESS: [f64; 3] = [1.0, 2.0, 3.0];
const FILTERS: [&str; 4] = ["ridge", "iterated-ridge:order=4", "gd", "pcr"];

/// The best exponent that any estimator can have on truths of smoothness r.
fn best_rate(smoothness: f64) -> f64 {
    1.0 - (2.0 * smoothness * DECAY + 1.0).recip()
}

/// A family's least risk with so many rows. Dividing K by n leaves its eigenvalues fixed, and the
/// noise in each direction with a variance of 1/n.
fn least_risk(spectrum: &Spectrum, smoothness: f64, rows: f64, family: &Spec) -> Result<f64> {
    let places = (1..).map(f64::from).zip(spectrum.eigenvalues());
    let signal: Vec<_> = places.map(|(i, d)| d.powf(smoothness) / i.sqrt()).collect();
    let truth = Truth::from_spectrum(spectrum.clone(), &signal, DIRECTIONS, rows.sqrt().recip())?;
    Ok(truth.best_strength(family, Loss::InSample)?.risk().total() * DIRECTIONS as f64)
}

pub fn run(lab: &Lab) -> Result<Outcome> {
    let mut outcome = Outcome::new(
        "Ridge saturates",
        "K/n has 1,000 eigenvalues μᵢ = i^−1.5, the truth has θᵢ²/n = μᵢ^2r/i, and the noise has variance 1. \
         Each filter gets its best strength, and its risk is exact. The rate is the a of risk ∝ n⁻ᵃ, \
         between 10⁴ and 10⁹ rows.",
    );
    let spectrum =
        Spectrum::new((1..=DIRECTIONS).map(|i| (i as f64).powf(-DECAY / 2.0)).collect())?;
    let sizes = lab.grid(1e4, 1e9, 6);
    let mut risks_drawn =
        Figure::new("On a smooth truth, r = 3").x(Axis::log("rows, n")).y(Axis::log("risk"));
    let mut rates_drawn = Figure::new("How fast the risk falls")
        .x(Axis::linear("smoothness, r"))
        .y(Axis::linear("rate, a"));
    outcome.table("Rates", &["filter", "r = 1", "r = 2", "r = 3", "risk at r = 3, n = 10⁹"]);
    for name in FILTERS {
        let family: Spec = name.parse()?;
        let risk = |smoothness, rows| least_risk(&spectrum, smoothness, rows, &family);
        let mut rates = Vec::new();
        for smoothness in SMOOTHNESS {
            let fall = risk(smoothness, sizes[0])? / risk(smoothness, sizes[5])?;
            let rate = fall.ln() / (sizes[5] / sizes[0]).ln();
            if name == "ridge" {
                let saturated = (rate - best_rate(1.0)).abs() < 0.03;
                outcome.claim(
                    "Ridge stays within 0.03 of the rate for r = 1, however smooth the truth.",
                    saturated,
                );
            } else {
                outcome.claim(
                    "Iterated ridge, gradient descent and the cutoff are within 0.03 of the best rate at each r.",
                    (rate - best_rate(smoothness)).abs() < 0.03,
                );
            }
            rates.push(rate);
        }
        let risks = sizes.iter().map(|&rows| risk(3.0, rows)).collect::<Result<Vec<_>>>()?;
        let cells = rates.iter().map(|&rate| fixed(rate, 2)).chain([digits(risks[5])]);
        outcome.row(format!("`{name}`"), cells);
        risks_drawn = risks_drawn.with(Series::line(&sizes, risks).label(family.name()));
        rates_drawn =
            rates_drawn.with(Series::line(SMOOTHNESS, rates).markers().label(family.name()));
    }
    let best = SMOOTHNESS.map(best_rate);
    outcome.row("best possible", best.iter().map(|&rate| fixed(rate, 2)).chain([String::new()]));
    let best = Series::line(SMOOTHNESS, best).color(Color::Black).dashed().thin();
    outcome.figure(risks_drawn);
    outcome.figure(rates_drawn.with(best.label("best possible")));
    Ok(outcome)
}
