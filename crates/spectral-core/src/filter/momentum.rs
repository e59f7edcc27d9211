//! Heavy-ball and Nesterov momentum.

use super::iteration::{MOST_STEPS, at_most};
use super::{Direction, Filter, Gain, Iteration, Step, StepSize};
use crate::{Error, Result};

/// Gradient descent with momentum μ. Where it is underdamped, g overshoots 1 and rings.
///
/// With x = ησ² and e = 1 − g, starting from e₋₁ = e₀ = 1:
///
/// | method | recurrence | stable while ησ₁² is at most |
/// |---|---|---|
/// | heavy ball | eₛ₊₁ = (1 + μ − x)eₛ − μeₛ₋₁ | 2(1 + μ) |
/// | Nesterov | eₛ₊₁ = (1 − x)((1 + μ)eₛ − μeₛ₋₁) | 2(1 + μ)/(1 + 2μ) |
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Momentum {
    eta: StepSize,
    mu: f64,
    steps: u64,
    look_ahead: bool,
}

impl Momentum {
    /// Polyak's heavy ball, with 0 ≤ μ < 1.
    pub fn heavy_ball(eta: impl Into<StepSize>, mu: f64, steps: u64) -> Result<Self> {
        if !(0.0..1.0).contains(&mu) {
            return Err(Error::setting("mu", mu, "at least 0 and below 1"));
        }
        let (eta, steps) = (eta.into().validated()?, at_most(steps, MOST_STEPS)?);
        Ok(Self { eta, mu, steps, look_ahead: false })
    }

    /// Nesterov's method, which takes the gradient at the look-ahead point, with 0 ≤ μ < 1.
    pub fn nesterov(eta: impl Into<StepSize>, mu: f64, steps: u64) -> Result<Self> {
        Ok(Self { look_ahead: true, ..Self::heavy_ball(eta, mu, steps)? })
    }

    fn limit(&self) -> f64 {
        2.0 * (1.0 + self.mu) / if self.look_ahead { 1.0 + 2.0 * self.mu } else { 1.0 }
    }
}

/// The 2×2 matrix that takes (e, eₛ − eₛ₋₁) through some steps. Its first entry is e after those
/// steps, and is kept as a [`Gain`].
///
/// Squaring it costs log t. The usual formula in the two roots of the recurrence divides by zero
/// where they meet, and cancels where ησ² is tiny.
#[derive(Clone, Copy)]
struct Transfer {
    gain: Gain,
    b: f64,
    c: f64,
    d: f64,
}

impl Transfer {
    fn after(self, first: Self) -> Self {
        let (a, first_a) = (self.gain.removed(), first.gain.removed());
        let kept = self.gain.kept() + a * first.gain.kept() - self.b * first.c;
        let removed = a * first_a + self.b * first.c;
        // The smaller of the two has the digits. Left alone, the other's error doubles each time.
        let gain =
            if kept.abs() < 0.5 { Gain::keeping(kept) } else { Gain::keeping(removed).flipped() };
        Self {
            gain,
            b: a * first.b + self.b * first.d,
            c: self.c * first_a + self.d * first.c,
            d: self.c * first.b + self.d * first.d,
        }
    }
}

impl Filter for Momentum {
    fn gain(&self, direction: Direction) -> Gain {
        let x = self.eta.times(direction, self.limit());
        let carried = if self.look_ahead { self.mu * (1.0 - x) } else { self.mu };
        let mut square = Transfer { gain: Gain::keeping(x), b: carried, c: -x, d: carried };
        let mut whole = Transfer { gain: Gain::NONE, b: 0.0, c: 0.0, d: 1.0 };
        let mut steps = self.steps;
        while steps > 0 {
            if steps % 2 == 1 {
                whole = square.after(whole);
            }
            (square, steps) = (square.after(square), steps / 2);
        }
        whole.gain
    }

    fn check(&self, largest: f64) -> Result<()> {
        self.eta.check(largest, self.limit())
    }

    fn iteration(&self) -> Option<&dyn Iteration> {
        Some(self)
    }
}

impl Iteration for Momentum {
    fn steps(&self) -> u64 {
        self.steps
    }

    fn step(&self, _: u64, largest: f64) -> Step {
        Step { look_ahead: self.look_ahead, ..Step::new(self.eta.eta(largest), self.mu) }
    }
}
