//! Every filter that has a spec: its name, its settings, and how it is built and searched.

use super::{Estimator, Spec};
use crate::filter::iteration::MOST_STEPS;
use crate::filter::{
    GradientDescent, GradientFlow, IteratedRidge, Momentum, NuMethod, Ols, Pcr, Ridge, RidgePower,
    Schedule, SoftCutoff, StepSize, not_negative,
};
use crate::{Filter, Result, Search, Spectrum};

/// The longest search of a filter that costs an operation for each step.
const SEARCHED_STEPS: u64 = 20_000;

/// The most PLS components that are searched.
const SEARCHED_COMPONENTS: usize = 60;

type Build = fn(&Spec) -> Result<Box<dyn Filter>>;

pub(super) struct Entry {
    pub name: &'static str,
    pub estimator: Estimator,
    /// In the order in which they are written.
    pub settings: &'static [&'static str],
    /// The settings that give the strength. A search fills in the first.
    pub strengths: &'static [&'static str],
    pub build: Option<Build>,
    pub search: fn(&Spec, &Spectrum) -> Search,
}

const fn filter(
    name: &'static str,
    settings: &'static [&'static str],
    strengths: &'static [&'static str],
    search: fn(&Spec, &Spectrum) -> Search,
    build: Build,
) -> Entry {
    Entry { name, estimator: Estimator::Filter, settings, strengths, build: Some(build), search }
}

const fn estimated(name: &'static str, estimator: Estimator) -> Entry {
    Entry { name, estimator, settings: &[], strengths: &[], build: None, search: penalties }
}

const KNEED: &[&str] = &["lambda", "knee", "order"];

pub(super) static TABLE: [Entry; 16] = [
    filter("ols", &[], &[], penalties, |_| boxed(Ok(Ols))),
    filter("ridge", &["lambda"], &["lambda"], ridge_penalties, |s| {
        boxed(Ridge::new(s.number("lambda")))
    }),
    filter("pcr", &["k", "cutoff"], &["k", "cutoff"], components, |s| match s.given("cutoff") {
        Some(cutoff) => boxed(Pcr::with_cutoff(cutoff)),
        None => boxed(Ok(Pcr::new(s.number("k") as usize))),
    }),
    filter("gd", &["eta", "steps"], &["steps"], steps, |s| {
        boxed(GradientDescent::new(eta(s), count(s)))
    }),
    filter("flow", &["time"], &["time"], times, |s| boxed(GradientFlow::new(s.number("time")))),
    filter("schedule", &["shape", "eta", "steps"], &["steps"], listed_steps, |s| {
        boxed(Schedule::new(s.shape.unwrap_or_default(), eta(s), count(s)))
    }),
    filter("momentum", &["eta", "mu", "steps"], &["steps"], momentum_steps, |s| {
        boxed(Momentum::heavy_ball(eta(s), s.number("mu"), count(s)))
    }),
    filter("nesterov", &["eta", "mu", "steps"], &["steps"], momentum_steps, |s| {
        boxed(Momentum::nesterov(eta(s), s.number("mu"), count(s)))
    }),
    filter("nu", &["nu", "eta", "steps"], &["steps"], accelerated_steps, |s| {
        boxed(NuMethod::new(s.number("nu"), eta(s), count(s)))
    }),
    filter("iterated-ridge", KNEED, &["lambda", "knee"], larger_penalties, |s| {
        match s.given("knee") {
            Some(knee) => boxed(IteratedRidge::with_knee(knee, s.number("order"))),
            None => boxed(IteratedRidge::new(s.number("lambda"), s.number("order"))),
        }
    }),
    filter("ridge-power", KNEED, &["lambda", "knee"], smaller_penalties, |s| {
        match s.given("knee") {
            Some(knee) => boxed(RidgePower::with_knee(knee, s.number("order"))),
            None => boxed(RidgePower::new(s.number("lambda"), s.number("order"))),
        }
    }),
    filter("soft-cutoff", KNEED, &["lambda", "knee"], knees, |s| {
        let knee = s.given("knee").map(|knee| not_negative("knee", knee)).transpose()?;
        boxed(SoftCutoff::new(knee.unwrap_or(s.number("lambda")), s.number("order")))
    }),
    Entry {
        settings: &["k"],
        strengths: &["k"],
        search: |_, spectrum| Search::components(spectrum.rank(), SEARCHED_COMPONENTS),
        ..estimated("pls", Estimator::Pls)
    },
    estimated("wiener", Estimator::Wiener),
    estimated("lanczos-wiener", Estimator::LanczosWiener),
    estimated("auto", Estimator::Auto),
];

/// The value of a setting that is left out. A strength gets a stand-in, with which the other
/// settings can be checked.
pub(super) fn default(setting: &str) -> f64 {
    match setting {
        "mu" => 0.9,
        "order" => 2.0,
        _ => 1.0,
    }
}

fn boxed(filter: Result<impl Filter + 'static>) -> Result<Box<dyn Filter>> {
    Ok(Box::new(filter?))
}

fn eta(spec: &Spec) -> StepSize {
    spec.given("eta").map_or(StepSize::Auto, StepSize::Fixed)
}

fn count(spec: &Spec) -> u64 {
    spec.number("steps") as u64
}

fn penalties(_: &Spec, spectrum: &Spectrum) -> Search {
    Search::penalties(spectrum)
}

fn ridge_penalties(_: &Spec, spectrum: &Spectrum) -> Search {
    Search::penalties(spectrum).for_steepness(1.0)
}

fn knees(spec: &Spec, spectrum: &Spectrum) -> Search {
    Search::penalties(spectrum).for_steepness(spec.number("order"))
}

fn larger_penalties(spec: &Spec, spectrum: &Spectrum) -> Search {
    Search::penalties(spectrum).scaled(spec.number("order"))
}

fn smaller_penalties(spec: &Spec, spectrum: &Spectrum) -> Search {
    Search::penalties(spectrum).scaled(spec.number("order").recip())
}

fn components(_: &Spec, spectrum: &Spectrum) -> Search {
    Search::components(spectrum.rank(), usize::MAX)
}

fn times(_: &Spec, spectrum: &Spectrum) -> Search {
    let (smallest, largest) = spectrum.range();
    Search::continuous(1e-4 / largest, 30.0 / smallest)
}

/// The steps after which gradient descent has fitted the weakest direction but for e⁻³⁰.
fn steps_needed(spec: &Spec, spectrum: &Spectrum) -> f64 {
    let (smallest, largest) = spectrum.range();
    30.0 / (eta(spec).eta(largest) * smallest)
}

fn steps(spec: &Spec, spectrum: &Spectrum) -> Search {
    Search::steps(steps_needed(spec, spectrum), MOST_STEPS)
}

/// Ringing dies away as μ^(t/2), however well conditioned the design is.
fn momentum_steps(spec: &Spec, spectrum: &Spectrum) -> Search {
    Search::steps(steps_needed(spec, spectrum).max(60.0 / (1.0 - spec.number("mu"))), MOST_STEPS)
}

fn listed_steps(spec: &Spec, spectrum: &Spectrum) -> Search {
    Search::steps(2.0 * steps_needed(spec, spectrum), SEARCHED_STEPS)
}

fn accelerated_steps(spec: &Spec, spectrum: &Spectrum) -> Search {
    Search::steps(30.0 * steps_needed(spec, spectrum).sqrt(), SEARCHED_STEPS)
}
