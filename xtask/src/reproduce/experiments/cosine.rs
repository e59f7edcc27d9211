//! The filter of a cosine schedule, and the prior under which it is the best.

use anyhow::Result;
use spectral_core::filter::{GradientFlow, Iteration, Ridge, Schedule, ScheduleShape};
use spectral_core::{Spec, Spectrum};
use spectral_plot::{Axis, Color, Figure, Series};
use spectral_risk::exact::{Loss, Truth, implied_prior};

use crate::reproduce::lab::{Lab, curve, gain_figure, gains, gap};
use crate::reproduce::outcome::{Outcome, digits, fixed};

pub fn run(lab: &Lab) -> Result<Outcome> {
    let mut outcome = Outcome::new(
        "The filter of a cosine schedule",
        "Schedules have η = 1 and σ² runs up to 1. Each is compared with gradient flow at T = Σηₛ. The prior \
         is that of the cosine schedule with 100 steps, on 200 directions with σ² from 0.0001 to 0.2.",
    );
    let d = lab.grid(1e-5, 1.0, 1000);
    outcome.table("Schedules against gradient flow", &["shape", "steps", "T", "largest gap"]);
    let shapes = [
        ScheduleShape::Cosine,
        ScheduleShape::Linear,
        ScheduleShape::Step,
        ScheduleShape::WarmupCosine,
    ];
    let others = shapes[1..].iter().map(|&shape| (shape, 100));
    let mut gaps = Vec::new();
    for (shape, steps) in [10, 100, 1000].map(|steps| (shapes[0], steps)).into_iter().chain(others)
    {
        let schedule = Schedule::new(shape, 1.0, steps)?;
        let time = total_rate(&schedule);
        let found = gap(&gains(&schedule, &d)?, &gains(&GradientFlow::new(time)?, &d)?);
        outcome.row(shape, [steps.to_string(), fixed(time, 2), digits(found)]);
        gaps.push(found);
    }
    outcome.claim(
        "With 100 steps, the cosine schedule is within 0.0041 of gradient flow.",
        gaps[1] < 0.0041,
    );
    outcome.claim(
        "Ten times the steps leave about a tenth of the gap.",
        gaps[..3].windows(2).all(|pair| (9.0..11.0).contains(&(pair[0] / pair[1]))),
    );
    outcome.claim(
        "The other shapes are within 0.005 at 100 steps.",
        gaps[3..].iter().all(|&gap| gap < 0.005),
    );

    let cosine = Schedule::new(ScheduleShape::Cosine, 1.0, 100)?;
    let (time, drawn) = (total_rate(&cosine), lab.grid(1e-4, 1.0, 200));
    outcome.figure(
        gain_figure("The filter")
            .with(curve(&cosine, &drawn)?.label("cosine, 100 steps"))
            .with(
                curve(&GradientFlow::new(time)?, &drawn)?
                    .label("flow, T = 50.5")
                    .color(Color::Orange)
                    .dashed(),
            )
            .with(
                curve(&Ridge::new(time.recip())?, &drawn)?
                    .label("ridge, λ = 1/T")
                    .color(Color::Black)
                    .thin(),
            ),
    );
    prior(lab, &cosine, &mut outcome)?;
    Ok(outcome)
}

fn total_rate(schedule: &Schedule) -> f64 {
    (0..schedule.steps()).map(|index| schedule.step(index, 1.0).rate).sum()
}

fn prior(lab: &Lab, cosine: &Schedule, outcome: &mut Outcome) -> Result<()> {
    let (time, spectrum) =
        (total_rate(cosine), Spectrum::new(lab.grid(0.2_f64.sqrt(), 0.01, 200))?);
    let d: Vec<_> = spectrum.eigenvalues().collect();
    let power: Vec<_> = implied_prior(cosine, &spectrum, 1.0)?
        .iter()
        .map(|power| power.unwrap_or(f64::NAN))
        .collect();
    let of_flow: Vec<_> = d.iter().map(|d| (time * d).exp_m1()).collect();
    let close =
        (0..d.len()).filter(|&i| d[i] < 0.05).all(|i| (power[i] / of_flow[i] - 1.0).abs() < 0.06);
    outcome.claim("For σ² below 0.05, its prior is within 6% of s²(exp(Tσ²) − 1).", close);

    let signal: Vec<_> = power.iter().map(|power| power.sqrt()).collect();
    let truth = Truth::from_spectrum(spectrum, &signal, 200, 1.0)?;
    let own = truth.risk(cosine)?.total();
    let bound = truth.risk(&truth.oracle())?.total();
    outcome.claim("Under its prior it is the Wiener filter.", (own / bound - 1.0).abs() < 1e-12);
    outcome.table("Under that prior", &["family, at its best", "risk over the cosine schedule's"]);
    for name in ["flow", "soft-cutoff", "ridge", "pcr"] {
        let best = truth.best_strength(&name.parse::<Spec>()?, Loss::InSample)?;
        outcome.claim("No tuned family does as well there.", best.risk().total() > own);
        outcome.row(format!("`{name}`"), [fixed(best.risk().total() / own, 6)]);
    }
    outcome.figure(
        Figure::new("The prior that makes it the best filter")
            .x(Axis::log("σ²"))
            .y(Axis::log("E θ² / s²"))
            .with(Series::line(&d, &power).label("cosine"))
            .with(Series::line(&d, of_flow).label("exp(Tσ²) − 1").color(Color::Orange).dashed())
            .with(
                Series::line(&d, d.iter().map(|d| time * d))
                    .label("ridge: Tσ²")
                    .color(Color::Black)
                    .thin(),
            ),
    );
    Ok(())
}
