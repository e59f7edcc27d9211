//! New filters from old ones.

use super::{Direction, Filter, Gain};
use crate::{Error, Result};

/// The algebra of filters, which every [`Filter`] has.
///
/// ```
/// use spectral_core::filter::{Combine, Pcr, Ridge, values};
///
/// let filter = Ridge::new(1.0)?.times(Pcr::new(1));
/// let gains = values(&filter, &[3.0, 2.0])?;
/// assert_eq!((gains[0].kept(), gains[1].kept()), (0.75, 0.0));
/// # Ok::<(), spectral_core::Error>(())
/// ```
pub trait Combine: Filter + Sized {
    /// Fits `other` to this filter's fitted values: gh.
    fn times<H: Filter>(self, other: H) -> Product<Self, H> {
        Product(self, other)
    }

    /// Fits `other` to this filter's residuals, and adds the two fits: 1 − (1 − g)(1 − h).
    fn boost<H: Filter>(self, other: H) -> Boosted<Self, H> {
        Boosted(self, other)
    }

    /// Refits to the fitted values, m fits in all: gᵐ.
    fn power(self, m: u32) -> Power<Self> {
        Power(self, m)
    }

    /// Refits to the residuals, m fits in all: 1 − (1 − g)ᵐ.
    fn boost_power(self, m: u32) -> BoostedPower<Self> {
        BoostedPower(self, m)
    }

    /// Averages with `other`, which gets a `share` s in [0, 1]: (1 − s)g + sh.
    fn mix<H: Filter>(self, other: H, share: f64) -> Result<Mixture<Self, H>> {
        if !(0.0..=1.0).contains(&share) {
            return Err(Error::setting("the share", share, "between 0 and 1"));
        }
        Ok(Mixture(self, other, share))
    }

    /// Holds g within [0, 1].
    fn clip(self) -> Clipped<Self> {
        Clipped(self)
    }
}

impl<F: Filter> Combine for F {}

/// The filter of [`Combine::times`].
#[derive(Clone, Copy, Debug)]
pub struct Product<G, H>(G, H);

impl<G: Filter, H: Filter> Filter for Product<G, H> {
    fn gain(&self, direction: Direction) -> Gain {
        self.0.gain(direction).times(self.1.gain(direction))
    }

    fn check(&self, largest: f64) -> Result<()> {
        self.0.check(largest).and(self.1.check(largest))
    }
}

/// The filter of [`Combine::boost`].
#[derive(Clone, Copy, Debug)]
pub struct Boosted<G, H>(G, H);

impl<G: Filter, H: Filter> Filter for Boosted<G, H> {
    fn gain(&self, direction: Direction) -> Gain {
        self.0.gain(direction).flipped().times(self.1.gain(direction).flipped()).flipped()
    }

    fn check(&self, largest: f64) -> Result<()> {
        self.0.check(largest).and(self.1.check(largest))
    }
}

/// The filter of [`Combine::power`].
#[derive(Clone, Copy, Debug)]
pub struct Power<G>(G, u32);

impl<G: Filter> Filter for Power<G> {
    fn gain(&self, direction: Direction) -> Gain {
        self.0.gain(direction).power(self.1.into())
    }

    fn check(&self, largest: f64) -> Result<()> {
        self.0.check(largest)
    }
}

/// The filter of [`Combine::boost_power`].
#[derive(Clone, Copy, Debug)]
pub struct BoostedPower<G>(G, u32);

impl<G: Filter> Filter for BoostedPower<G> {
    fn gain(&self, direction: Direction) -> Gain {
        self.0.gain(direction).flipped().power(self.1.into()).flipped()
    }

    fn check(&self, largest: f64) -> Result<()> {
        self.0.check(largest)
    }
}

/// The filter of [`Combine::mix`].
#[derive(Clone, Copy, Debug)]
pub struct Mixture<G, H>(G, H, f64);

impl<G: Filter, H: Filter> Filter for Mixture<G, H> {
    fn gain(&self, direction: Direction) -> Gain {
        let (g, h) = (self.0.gain(direction), self.1.gain(direction));
        let mix = |g: f64, h: f64| (1.0 - self.2) * g + self.2 * h;
        Gain::new(mix(g.kept(), h.kept()), mix(g.removed(), h.removed()))
    }

    fn check(&self, largest: f64) -> Result<()> {
        self.0.check(largest).and(self.1.check(largest))
    }
}

/// The filter of [`Combine::clip`].
#[derive(Clone, Copy, Debug)]
pub struct Clipped<G>(G);

impl<G: Filter> Filter for Clipped<G> {
    fn gain(&self, direction: Direction) -> Gain {
        match self.0.gain(direction) {
            gain if gain.removed() < 0.0 => Gain::ALL,
            gain if gain.kept() < 0.0 => Gain::NONE,
            gain => gain,
        }
    }

    fn check(&self, largest: f64) -> Result<()> {
        self.0.check(largest)
    }
}
