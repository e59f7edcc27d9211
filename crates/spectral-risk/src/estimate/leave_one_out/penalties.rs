//! What all rows share at each penalty.

use spectral_core::filter::Ridge;
use spectral_core::{Decomposition, Mat, Result};

/// Penalties as a table T = (σ²ₘᵢₙ + λ)/(σ² + λ), which lies in (0, 1] whatever λ is.
pub(super) struct Penalties {
    pub values: Vec<f64>,
    /// λ/(σ²ₘᵢₙ + λ), which turns T into 1 − g.
    pub shares: Vec<f64>,
    /// The error that 1 − h may have at each penalty.
    pub rounding: Vec<f64>,
    /// Whether the inside parts stand so far above rounding that a residual's outside part can be
    /// counted even where the leverage's is too small to see. The first is about the square root
    /// of the second, and a kernel's weakest directions leave both.
    pub damped: Vec<bool>,
    /// Whether every row is known to have no outside parts.
    pub interpolates: bool,
    /// Whether residuals may be taken as y less the fit, which saves the product that gives their outside parts.
    pub direct: bool,
    /// T/σ², and a last column of 1/σ².
    pub leverage: Mat<f64>,
}

impl Penalties {
    /// The shared values, and the table T.
    pub fn new(decomposition: &Decomposition<'_>, penalties: &[f64]) -> Result<(Self, Mat<f64>)> {
        penalties.iter().try_for_each(|&penalty| Ridge::new(penalty).map(drop))?;
        let spectrum = decomposition.spectrum();
        let (d, smallest) = (spectrum.eigenvalues().collect::<Vec<_>>(), spectrum.range().0);
        let count = penalties.len();
        let values =
            Mat::from_fn(d.len(), count, |i, l| (smallest + penalties[l]) / (d[i] + penalties[l]));
        let leverage = Mat::from_fn(
            d.len(),
            count + 1,
            |i, l| if l < count { values[(i, l)] } else { 1.0 } / d[i],
        );
        let shares = penalties.iter().map(|penalty| penalty / (smallest + penalty)).collect();
        // U is least accurate in its weakest directions. Their errors cancel between the outside
        // and inside parts once λ damps them, so an outside part that is only rounding at λ = 0
        // must still be counted at a larger λ.
        let precision = decomposition.precision();
        let spans = d.len() == decomposition.responses().dimensions();
        let interpolates = spans && precision < 1e-9;
        let floor = 8.0 * f64::EPSILON * (d.len() + 1) as f64;
        let rounding = |&penalty: &f64| {
            if interpolates || spans && penalty == 0.0 {
                f64::INFINITY
            } else {
                (8.0 * precision * (smallest / (smallest + penalty)).sqrt()).min(1e-3).max(floor)
            }
        };
        let rounding = penalties.iter().map(rounding).collect();
        let is_damped = |&penalty: &f64| {
            decomposition.is_kernel() && !interpolates && penalty >= 1e-12 * spectrum.range().1
        };
        let damped = penalties.iter().map(is_damped).collect();
        Ok((
            Self {
                values: penalties.to_vec(),
                shares,
                rounding,
                damped,
                interpolates,
                direct: false,
                leverage,
            },
            values,
        ))
    }
}
