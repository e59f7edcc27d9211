//! Tunes each family of filters on a known signal, and compares it with the Wiener oracle.

use spectral_risk::exact::{Loss, Truth};
use spectral_risk::spectral_core::Spec;
use spectral_risk::{Mat, Result};

fn main() -> Result<()> {
    // Overlapping bumps, whose singular values fall quickly.
    let bump = |i: usize, j: usize| (-(i as f64 / 5.0 - j as f64).powi(2) / 8.0).exp();
    let x = Mat::from_fn(100, 20, bump);
    let beta: Vec<_> = (0..20).map(|j| (f64::from(j) / 3.0).sin()).collect();
    let truth = Truth::new(x.as_ref(), &beta, 0.5)?;

    println!("{:<10}{:>10}{:>10}{:>10}{:>10}", "family", "strength", "bias²", "variance", "risk");
    for name in ["ridge", "pcr", "gd", "momentum"] {
        let best = truth.best_strength(&name.parse::<Spec>()?, Loss::InSample)?;
        let (strength, risk) = (best.strength(), best.risk());
        let (bias2, variance, total) = (risk.bias2(), risk.variance(), risk.total());
        println!("{name:<10}{strength:>10.2}{bias2:>10.4}{variance:>10.4}{total:>10.4}");
    }
    println!("{:<40}{:>10.4}", "oracle", truth.risk(&truth.oracle())?.total());
    Ok(())
}
