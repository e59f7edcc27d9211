//! Gradient descent against ridge at t = 1/(ηλ).

use anyhow::Result;
use spectral_core::filter::{GradientDescent, GradientFlow, Ridge};
use spectral_core::{Filter, Spec};
use spectral_plot::{Axis, Color, Figure, Series};
use spectral_risk::exact::{Loss, Truth};
use spectral_sim::{Decay, Signal};

use crate::reproduce::lab::{Lab, SEED, curve, gain_figure, gains, gap, largest};
use crate::reproduce::outcome::{Outcome, fixed};

pub fn run(lab: &Lab) -> Result<Outcome> {
    let mut outcome = Outcome::new(
        "Early stopping against ridge",
        "Gradient descent with η = 1 and t steps is paired with ridge at λ = 1/t, for σ² up to 1. Its bias \
         is never the larger, so the worst ratio of risks over all signals and designs is the largest \
         (g/g_ridge)². The second table has a 200×50 design with σᵢ² = i⁻² and noise of standard deviation 0.1.",
    );
    filters(lab, &mut outcome)?;
    risks(lab, &mut outcome)?;
    Ok(outcome)
}

fn filters(lab: &Lab, outcome: &mut Outcome) -> Result<()> {
    let d = lab.grid(1e-5, 1.0, 4000);
    outcome.table("The two filters", &["steps", "largest gap", "worst ratio of risks"]);
    let mut compare = |label: String, filter: &dyn Filter, penalty| -> Result<(f64, f64)> {
        let (own, ridge) = (gains(filter, &d)?, gains(&Ridge::new(penalty)?, &d)?);
        let ratio = largest(own.iter().zip(&ridge).map(|(own, ridge)| (own / ridge).powi(2)));
        let above = own.iter().zip(&ridge).all(|(own, ridge)| (*ridge..=1.0 + 1e-12).contains(own));
        outcome.claim("Early stopping keeps at least as much as ridge, and at most all.", above);
        outcome.row(label, [fixed(gap(&own, &ridge), 4), fixed(ratio, 3)]);
        Ok((gap(&own, &ridge), ratio))
    };
    let mut found = Vec::new();
    for steps in [1, 3, 10, 100, 1000] {
        found.push(compare(
            steps.to_string(),
            &GradientDescent::new(1.0, steps)?,
            1.0 / steps as f64,
        )?);
    }
    let flow = compare("gradient flow".into(), &GradientFlow::new(100.0)?, 0.01)?;
    found.push(flow);
    outcome
        .claim("Gradient flow and ridge differ by at most 0.2036.", (flow.0 - 0.2036).abs() < 5e-5);
    outcome.claim(
        "Its risk is at most 1.69 times ridge's, for any signal.",
        (1.68..1.69).contains(&flow.1),
    );
    outcome.claim(
        "Finite steps exceed both bounds, by less as the steps grow in number.",
        found.windows(2).all(|pair| pair[0].0 > pair[1].0 && pair[0].1 > pair[1].1),
    );

    let drawn = lab.grid(1e-4, 1.0, 200);
    let (descent, ridge) = (GradientDescent::new(1.0, 100)?, Ridge::new(0.01)?);
    let between =
        gains(&descent, &drawn)?.into_iter().zip(gains(&ridge, &drawn)?).map(|(a, b)| a - b);
    outcome.figure(
        gain_figure("The filters")
            .with(curve(&ridge, &drawn)?.label("ridge, λ = 0.01"))
            .with(curve(&descent, &drawn)?.label("GD, 100 steps"))
            .with(Series::line(&drawn, between).label("gap").color(Color::Black).dashed()),
    );
    Ok(())
}

fn risks(lab: &Lab, outcome: &mut Outcome) -> Result<()> {
    let design = lab.design(200, 50, Decay::PowerLaw(2.0))?;
    let mut steps: Vec<_> = (0..=100).map(|i| 10_f64.powf(f64::from(i) / 20.0).round()).collect();
    steps.dedup();
    let mut figure = Figure::new("The risks, at λ = 1/t")
        .x(Axis::log("steps, t"))
        .y(Axis::linear("risk of GD / risk of ridge"))
        .with(Series::horizontal(1.0))
        .with(Series::horizontal(1.69).color(Color::Black).label("bound for flow, 1.69"));
    outcome.table(
        "Risk of gradient descent over risk of ridge",
        &["signal", "highest at λ = 1/t", "each at its best"],
    );
    let signals = [
        ("isotropic", Signal::Isotropic),
        ("power law", Signal::PowerLaw(1.0)),
        ("sparse", Signal::Sparse(3)),
    ];
    for (name, signal) in signals {
        let truth = Truth::new(design.matrix(), &signal.draw(&design, SEED)?, 0.1)?;
        let ratio = |&t: &f64| {
            let descent = truth.risk(&GradientDescent::new(1.0, t as u64)?)?;
            Ok(descent.total() / truth.risk(&Ridge::new(t.recip())?)?.total())
        };
        let ratios = steps.iter().map(ratio).collect::<Result<Vec<_>>>()?;
        let best = |spec: &str| -> Result<f64> {
            Ok(truth.best_strength(&spec.parse::<Spec>()?, Loss::InSample)?.risk().total())
        };
        let (highest, tuned) = (largest(ratios.clone()), best("gd:eta=1")? / best("ridge")?);
        outcome.row(name, [fixed(highest, 3), fixed(tuned, 3)]);
        outcome.claim(
            "On these three signals, gradient descent also stays below 1.69.",
            highest < 1.69,
        );
        outcome.claim(
            "With each at its best, their risks differ by less than a quarter.",
            (tuned - 1.0).abs() < 0.25,
        );
        figure = figure.with(Series::line(&steps, ratios).label(name));
    }
    outcome.figure(figure);
    Ok(())
}
