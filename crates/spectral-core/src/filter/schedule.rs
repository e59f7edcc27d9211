//! Gradient descent with a learning-rate schedule.

use std::f64::consts::PI;
use std::fmt;
use std::str::FromStr;

use super::iteration::{MOST_LISTED_STEPS, at_most, follow};
use super::{Direction, Filter, Gain, Iteration, Step, StepSize, not_negative};
use crate::{Error, Result};

/// How the rate changes over steps s = 0, …, t − 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ScheduleShape {
    /// η(1 + cos(πs/t))/2.
    #[default]
    Cosine,
    /// η(1 − s/t).
    Linear,
    /// η, divided by ten at t/2 and again at 3t/4.
    Step,
    /// A linear rise to η over the first tenth of the steps, and a cosine over the rest.
    WarmupCosine,
}

impl ScheduleShape {
    const NAMES: [(Self, &str); 4] = [
        (Self::Cosine, "cosine"),
        (Self::Linear, "linear"),
        (Self::Step, "step"),
        (Self::WarmupCosine, "warmup-cosine"),
    ];

    /// The rate of step s out of t, relative to η.
    fn rate(self, s: f64, t: f64) -> f64 {
        let warmup = (t / 10.0).ceil();
        match self {
            Self::Cosine => (1.0 + (PI * s / t).cos()) / 2.0,
            Self::Linear => 1.0 - s / t,
            Self::Step if s < t / 2.0 => 1.0,
            Self::Step if s < 0.75 * t => 0.1,
            Self::Step => 0.01,
            Self::WarmupCosine if s < warmup => (s + 1.0) / warmup,
            Self::WarmupCosine => Self::Cosine.rate(s - warmup, t - warmup),
        }
    }
}

impl FromStr for ScheduleShape {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let known = Self::NAMES.iter().find(|(_, name)| *name == text).map(|&(shape, _)| shape);
        known.ok_or_else(|| crate::error::unknown("shape", text, Self::NAMES.map(|(_, name)| name)))
    }
}

impl fmt::Display for ScheduleShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Self::NAMES
            .iter()
            .filter(|(shape, _)| shape == self)
            .try_for_each(|(_, name)| f.write_str(name))
    }
}

/// Gradient descent with the rate ηₛ at step s: g = 1 − Π(1 − ηₛσ²). It needs ηₛσ₁² ≤ 2.
#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    peak: StepSize,
    /// Relative to the peak.
    rates: Vec<f64>,
}

impl Schedule {
    /// A named shape whose highest rate is η.
    pub fn new(shape: ScheduleShape, eta: impl Into<StepSize>, steps: u64) -> Result<Self> {
        let steps = at_most(steps, MOST_LISTED_STEPS)?;
        let rates = (0..steps).map(|s| shape.rate(s as f64, steps as f64)).collect();
        Ok(Self { peak: eta.into().validated()?, rates })
    }

    /// Any list of rates, none of them negative.
    pub fn from_rates(rates: &[f64]) -> Result<Self> {
        let higher = |peak: f64, &rate| Ok::<_, Error>(peak.max(not_negative("a rate", rate)?));
        let peak = rates.iter().try_fold(f64::MIN_POSITIVE, higher)?;
        Ok(Self { peak: peak.into(), rates: rates.iter().map(|rate| rate / peak).collect() })
    }
}

impl Filter for Schedule {
    fn gain(&self, direction: Direction) -> Gain {
        follow(self.rates.iter().map(|&rate| (rate, 0.0)), self.peak.times(direction, 2.0))
    }

    fn check(&self, largest: f64) -> Result<()> {
        self.peak.check(largest, 2.0)
    }

    fn iteration(&self) -> Option<&dyn Iteration> {
        Some(self)
    }
}

impl Iteration for Schedule {
    fn steps(&self) -> u64 {
        self.rates.len() as u64
    }

    fn step(&self, index: u64, largest: f64) -> Step {
        Step::new(
            self.rates.get(index as usize).map_or(0.0, |rate| rate * self.peak.eta(largest)),
            0.0,
        )
    }
}
