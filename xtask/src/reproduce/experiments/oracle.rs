//! The Wiener filter as the lower bound, and the priors under which a family reaches it.

use anyhow::Result;
use spectral_core::{Family, Search, Spec};
use spectral_plot::{Axis, Color, Figure, Series};
use spectral_risk::exact::{Loss, Truth};
use spectral_sim::{Decay, Signal};

use crate::reproduce::lab::{Lab, SEED};
use crate::reproduce::outcome::{Outcome, digits, fixed};

const ROWS: usize = 200;
const NOISE_SD: f64 = 0.1;
const FAMILIES: [&str; 10] = [
    "ridge",
    "soft-cutoff",
    "pcr",
    "gd",
    "momentum",
    "nesterov",
    "nu",
    "schedule",
    "iterated-ridge",
    "ridge-power",
];

pub fn run(lab: &Lab) -> Result<Outcome> {
    let mut outcome = Outcome::new(
        "The Wiener filter is the lower bound",
        "A 200×60 design with σᵢ² = i⁻² and noise of standard deviation 0.1. The first two columns are mean \
         risks under a prior, isotropic (E θ² = σ²) or a power law (E θ² = σ⁴). The last two are for one \
         drawn signal each, where the Wiener filter knows every θ².",
    );
    let design = lab.design(ROWS, 60, Decay::PowerLaw(2.0))?;
    let spectrum = design.spectrum();
    let mean = |signal: &[f64]| Truth::from_spectrum(spectrum.clone(), signal, ROWS, NOISE_SD);
    let drawn =
        |signal: Signal| Truth::new(design.matrix(), &signal.draw(&design, SEED)?, NOISE_SD);
    let truths = [
        mean(spectrum.singular_values())?,
        mean(&spectrum.eigenvalues().collect::<Vec<_>>())?,
        drawn(Signal::Isotropic)?,
        drawn(Signal::Sparse(10))?,
    ];
    let bound = |truth: &Truth| Ok(truth.risk(&truth.oracle())?.total());
    let bounds = truths.iter().map(bound).collect::<Result<Vec<_>>>()?;

    outcome.table(
        "Each family at its best strength, as a multiple of the Wiener filter's risk",
        &["family", "isotropic prior", "power-law prior", "isotropic draw", "sparse draw"],
    );
    for name in FAMILIES {
        let (family, mut ratios) = (name.parse::<Spec>()?, Vec::new());
        for (truth, bound) in truths.iter().zip(&bounds) {
            ratios.push(truth.best_strength(&family, Loss::InSample)?.risk().total() / bound);
        }
        outcome.claim(
            "No family beats the Wiener filter.",
            ratios.iter().all(|&ratio| ratio > 1.0 - 1e-12),
        );
        outcome.claim(
            "Under the isotropic prior, ridge alone reaches it.",
            (ratios[0] < 1.0 + 1e-9) == (name == "ridge"),
        );
        outcome.claim(
            "Under the power-law prior, the soft cutoff of order 2 alone reaches it.",
            (ratios[1] < 1.0 + 1e-9) == (name == "soft-cutoff"),
        );
        outcome.row(format!("`{name}`"), ratios.iter().map(|&ratio| fixed(ratio, 3)));
    }
    outcome.row("the Wiener filter's risk", bounds.iter().copied().map(digits));
    let penalty = truths[0].best_strength(&"ridge".parse::<Spec>()?, Loss::InSample)?.strength();
    outcome
        .claim("That ridge has λ = s²/τ² = 0.01.", (penalty / NOISE_SD.powi(2) - 1.0).abs() < 1e-5);

    outcome.figure(paths("Isotropic prior", &truths[0], bounds[0])?);
    outcome.figure(paths("Power-law prior", &truths[1], bounds[1])?);
    Ok(outcome)
}

/// Risk against degrees of freedom, which puts all families on one axis.
fn paths(title: &str, truth: &Truth, bound: f64) -> Result<Figure> {
    let mut figure = Figure::new(title)
        .x(Axis::log("degrees of freedom, Σg").range(1.0, 60.0))
        .y(Axis::linear("risk / the Wiener filter's").range(1.0, 2.5))
        .with(Series::horizontal(1.0).color(Color::Black).label("Wiener"));
    let penalties = Search::log_spaced(1.0, 1e-5, 150);
    let counts: Vec<_> = (1..=60).map(f64::from).collect();
    let steps: Vec<_> = (0..110).map(|i| 1.09_f64.powi(i).round()).collect();
    for (name, strengths) in
        [("ridge", &penalties), ("soft-cutoff", &penalties), ("pcr", &counts), ("gd", &steps)]
    {
        let (family, mut freedom, mut risks) = (name.parse::<Spec>()?, Vec::new(), Vec::new());
        for &strength in strengths {
            let member = family.member(strength)?;
            freedom.push(truth.spectrum().degrees_of_freedom(&member)?);
            risks.push(truth.risk(&member)?.total() / bound);
        }
        figure = figure.with(Series::line(freedom, risks).label(name));
    }
    Ok(figure)
}
