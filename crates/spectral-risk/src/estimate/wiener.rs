//! The Wiener filter, estimated by averaging soft cutoffs by their evidence.

use rayon::prelude::*;
use serde::Serialize;
use spectral_core::linalg::{dot, vectorised};
use spectral_core::{Gain, Response, Search};

/// The exponents a that are tried, and the spread of the prior on ln a, which centres on ridge.
const EXPONENTS: (f64, f64, usize) = (0.25, 3.0, 13);
const EXPONENT_SPREAD: f64 = 0.35;
/// The knees that are tried for each exponent, and how far past the spectrum their odds reach.
const KNEES: usize = 80;
const MARGIN: f64 = 1e3;

/// A filter estimated from one response.
#[derive(Clone, Debug, Serialize)]
pub struct Wiener {
    gains: Vec<Gain>,
    exponent: f64,
    noise_sd: f64,
}

impl Wiener {
    /// The gain in each direction.
    pub fn gains(&self) -> &[Gain] {
        &self.gains
    }

    /// The posterior mean of a, where the signal's power grows as σ²ᵃ. Ridge is best at 1, and a
    /// larger value means that the signal sits in the strongest directions.
    pub fn exponent(&self) -> f64 {
        self.exponent
    }

    /// The estimated standard deviation of the noise in a row of weight 1.
    pub fn noise_sd(&self) -> f64 {
        self.noise_sd
    }
}

/// Estimates the Wiener filter under the prior E θ² = s²(σ²/λ)ᵃ.
///
/// Each (a, λ) gives a soft cutoff. With ρ = 1 − g, m dimensions and e² outside the spectrum, its
/// log evidence is ½ Σ ln ρ − (m/2) ln(Σ ρc² + e²), and the result is the posterior mean of g.
pub fn wiener(response: &Response<'_>) -> Wiener {
    let nodes: Vec<_> = response.spectrum().eigenvalues().map(|d| (d, 1.0)).collect();
    wiener_with_density(response, &nodes)
}

/// One (a, λ) of the grid.
struct Candidate {
    /// The odds g/(1 − g) of the strongest direction.
    odds: f64,
    log_weight: f64,
    variance: f64,
}

/// The same, with Σ ln ρ taken as Σ weight · ln ρ(σ²) over `density`, a list of (σ², weight) with
/// σ² > 0. The grid spans both the density and the response's own spectrum.
pub(crate) fn wiener_with_density(response: &Response<'_>, density: &[(f64, f64)]) -> Wiener {
    let (spectrum, dimensions) = (response.spectrum(), response.dimensions().max(1) as f64);
    let power: Vec<_> = response.along().iter().map(|c| c * c).collect();
    let total = power.iter().sum::<f64>() + response.outside();
    if total == 0.0 || spectrum.rank() == 0 {
        let noise_sd = (total / dimensions).sqrt();
        return Wiener { gains: vec![Gain::NONE; spectrum.rank()], exponent: 1.0, noise_sd };
    }
    let widen = |(low, high): (f64, f64), &(d, _): &(f64, f64)| (low.min(d), high.max(d));
    let (smallest, largest) = density.iter().fold(spectrum.range(), widen);
    let shape = |a: f64| spectrum.eigenvalues().map(|d| (d / largest).powf(a)).collect::<Vec<_>>();
    let unit_weights = density.iter().all(|&(_, weight)| weight == 1.0);

    let candidates = |&a: &f64| -> Vec<Candidate> {
        let (shape, mut removed) = (shape(a), vec![0.0; spectrum.rank()]);
        let nodes: Vec<_> = density.iter().map(|&(d, _)| (d / largest).powf(a)).collect();
        let log_prior = -0.5 * (a.ln() / EXPONENT_SPREAD).powi(2);
        // Data with almost no noise needs odds beyond the margin, or its weakest direction would
        // be shrunk by a thousandth whatever the evidence says.
        let signal_to_noise = match response.dimensions() - spectrum.rank() {
            0 => 0.0,
            spare => {
                power[power.len() - 1] * spare as f64 / response.outside().max(f64::MIN_POSITIVE)
            }
        };
        let reach = MARGIN * (signal_to_noise / 10.0).clamp(1.0, 1e13);
        let most = (reach * (largest / smallest).powf(a)).min(1e250);
        let candidate = |odds: f64| {
            let residual = vectorised(
                #[inline(always)]
                || {
                    removed
                        .iter_mut()
                        .zip(&shape)
                        .for_each(|(out, s)| *out = 1.0 / (1.0 + odds * s));
                    dot(&removed, &power) + response.outside()
                },
            );
            let log_removed = match unit_weights {
                true => -log_product(nodes.iter().map(|s| 1.0 + odds * s)),
                false => nodes.iter().zip(density).map(|(s, (_, w))| -w * (odds * s).ln_1p()).sum(),
            };
            let fit = (residual / total).max(f64::MIN_POSITIVE).ln();
            let log_weight = log_prior + 0.5 * (log_removed - dimensions * fit);
            Candidate { odds, log_weight, variance: residual / dimensions }
        };
        Search::log_spaced(1.0 / MARGIN, most, KNEES).into_iter().map(candidate).collect()
    };
    let exponents = Search::log_spaced(EXPONENTS.0, EXPONENTS.1, EXPONENTS.2);
    let grid: Vec<_> = exponents.par_iter().map(candidates).collect();

    let best = grid.iter().flatten().map(|one| one.log_weight).fold(f64::NEG_INFINITY, f64::max);
    let weight = |one: &Candidate| (one.log_weight - best).exp();
    let sum: f64 = grid.iter().flatten().map(weight).sum();
    let (mut gains, mut exponent, mut variance) =
        (vec![Gain::new(0.0, 0.0); power.len()], 0.0, 0.0);
    for (&a, candidates) in exponents.iter().zip(&grid) {
        let shape = shape(a);
        for one in candidates.iter().filter(|one| weight(one) > 1e-17) {
            let share = weight(one) / sum;
            exponent += share * a;
            variance += share * one.variance;
            for (mean, s) in gains.iter_mut().zip(&shape) {
                let removed = share / (1.0 + one.odds * s);
                *mean = Gain::new(mean.kept() + removed * one.odds * s, mean.removed() + removed);
            }
        }
    }
    Wiener { gains, exponent, noise_sd: variance.sqrt() }
}

/// Σ ln x for 1 ≤ x ≤ 1e250, with a logarithm only when the running product nears overflow.
fn log_product(factors: impl Iterator<Item = f64>) -> f64 {
    let (log, product) =
        factors.fold((0.0, 1.0_f64), |(log, product), factor| match product * factor {
            large if large > 1e50 => (log + large.ln(), 1.0),
            small => (log, small),
        });
    log + product.ln()
}
