//! Filters that differ in one strength, and where to look for the best.

use crate::{Error, Filter, Result, Spectrum};

/// Filters indexed by a strength. A [`Spec`](crate::Spec) is one, and so is any closure from a
/// penalty on the scale of σ² to a filter.
pub trait Family: Send + Sync {
    /// The member with this strength.
    fn member(&self, strength: f64) -> Result<Box<dyn Filter>>;

    /// The strengths that matter on a spectrum.
    fn search(&self, spectrum: &Spectrum) -> Search {
        Search::penalties(spectrum)
    }
}

impl<F: Filter + 'static, M: Fn(f64) -> Result<F> + Send + Sync> Family for M {
    fn member(&self, strength: f64) -> Result<Box<dyn Filter>> {
        Ok(Box::new(self(strength)?))
    }
}

/// A range of strengths, from the one that shrinks most to the one that shrinks least.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Search {
    most: f64,
    least: f64,
    spacing: Spacing,
    capped: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Spacing {
    /// With so many points in a factor of ten.
    Continuous(f64),
    Steps,
    Every,
}

/// Points of a grid in a factor of ten. A filter moves little over that spacing, so an error
/// curve can't hide a minimum between two points.
const PER_DECADE: f64 = 10.0;

impl Search {
    /// Any strength from the one that shrinks `most` to the one that shrinks `least`.
    pub fn between(most: f64, least: f64) -> Result<Self> {
        match [most, least].into_iter().find(|end| !(*end > 0.0 && end.is_finite())) {
            Some(end) => Err(Error::setting("an end of the search", end, "positive and finite")),
            None => Ok(Self::continuous(most, least)),
        }
    }

    /// Penalties on the scale of σ², from far above the spectrum to far below it.
    pub fn penalties(spectrum: &Spectrum) -> Self {
        let (smallest, largest) = spectrum.range();
        Self::continuous(1e4 * largest, 1e-6 * smallest)
    }

    /// Whole numbers of steps from 0 to `needed`, but not past `cap`.
    pub fn steps(needed: f64, cap: u64) -> Self {
        let cap = cap.clamp(1, crate::filter::iteration::MOST_STEPS) as f64;
        let least = needed.ceil().min(cap).max(1.0);
        Self { most: 0.0, least, spacing: Spacing::Steps, capped: needed > cap }
    }

    /// Every number of components from 0 to `available`, but not past `cap`.
    pub fn components(available: usize, cap: usize) -> Self {
        let least = available.min(cap).min(1 << 24) as f64;
        Self { most: 0.0, least, spacing: Spacing::Every, capped: available > cap }
    }

    pub(crate) fn continuous(most: f64, least: f64) -> Self {
        let finite = |end: f64| end.clamp(1e-305, 1e305);
        Self {
            most: finite(most),
            least: finite(least),
            spacing: Spacing::Continuous(PER_DECADE),
            capped: false,
        }
    }

    pub(crate) fn scaled(self, factor: f64) -> Self {
        Self::continuous(self.most * factor, self.least * factor)
    }

    /// The same range for a filter that rises `steepness` times as fast as ridge.
    pub(crate) fn for_steepness(self, steepness: f64) -> Self {
        Self { spacing: Spacing::Continuous(PER_DECADE / 2.0 * steepness.clamp(1.0, 8.0)), ..self }
    }

    /// Whether strengths are whole numbers.
    pub fn is_whole(&self) -> bool {
        !matches!(self.spacing, Spacing::Continuous(_))
    }

    /// Whether a larger strength shrinks more, as a penalty does and a number of steps doesn't.
    pub fn larger_shrinks_more(&self) -> bool {
        self.most > self.least
    }

    /// Whether the range was cut short of what the spectrum asks for.
    pub fn is_capped(&self) -> bool {
        self.capped
    }

    /// The strengths to scan, from the one that shrinks most.
    pub fn grid(&self) -> Vec<f64> {
        let spaced = |from: f64, per_decade: f64| {
            let decades = (self.least.log10() - from.log10()).abs();
            Self::log_spaced(from, self.least, (decades * per_decade).ceil() as usize + 1)
        };
        match self.spacing {
            Spacing::Continuous(per_decade) => spaced(self.most, per_decade),
            Spacing::Every => (0..=self.least as usize).map(|k| k as f64).collect(),
            Spacing::Steps => {
                let mut grid = vec![0.0];
                grid.extend(spaced(1.0, PER_DECADE).iter().map(|steps| steps.round()));
                grid.dedup();
                grid
            }
        }
    }

    /// `count` positive numbers from `first` to `last` exactly, evenly spaced in the logarithm.
    pub fn log_spaced(first: f64, last: f64, count: usize) -> Vec<f64> {
        let (from, to) = (first.log10(), last.log10());
        let point = |i: usize| match i {
            0 => first,
            _ if i + 1 == count => last,
            _ => 10_f64.powf(from + (to - from) * i as f64 / (count - 1) as f64),
        };
        (0..count).map(point).collect()
    }
}
