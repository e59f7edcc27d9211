//! Conjugate gradients on the normal equations.

use std::ops::ControlFlow;

use super::{Run, check_steps, drive};
use crate::krylov::{NEGLIGIBLE, PRODUCT};
use crate::vector::{add, check_response, norm, normalise, scale};
use crate::{Operator, Result};

/// CG on XᵀXβ = Xᵀy, in the form that never builds XᵀX (CGLS).
///
/// Its step sizes depend on y, so it is not a filter. In exact arithmetic step k is PLS with k
/// components; [`pls_path`](crate::pls_path) stays closer to that, but stores every direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConjugateGradient {
    steps: u64,
}

impl ConjugateGradient {
    /// So many steps, or fewer if they solve least squares to rounding.
    pub fn new(steps: u64) -> Result<Self> {
        Ok(Self { steps: check_steps(steps)? })
    }

    /// Iterates from zero. After each step, `visit` gets the steps so far and the coefficients.
    pub fn run(
        &self,
        x: &dyn Operator,
        y: &[f64],
        visit: impl FnMut(u64, &[f64]) -> ControlFlow<()>,
    ) -> Result<Run> {
        check_response(x, y)?;
        let (mut residual, mut image) = (y.to_vec(), vec![0.0; x.rows()]);
        let (mut downhill, mut direction) = (vec![0.0; x.columns()], vec![0.0; x.columns()]);
        let unit = normalise("y", &mut residual)?;
        let (mut slope_before, mut size) = (f64::INFINITY, 0.0_f64);
        let advance = |_, coefficients: &mut [f64]| {
            x.apply_transpose(&residual, &mut downhill)?;
            let (slope, left) = (norm(PRODUCT, &downhill)?, norm(PRODUCT, &residual)?);
            if left <= f64::EPSILON || slope <= NEGLIGIBLE * size * left {
                return Ok(false);
            }
            // The direction is kept divided by the slope, so that X's units are never squared.
            scale(&mut direction, slope / slope_before);
            add(&mut direction, slope.recip(), &downhill);
            x.apply(&direction, &mut image)?;
            let length = norm(PRODUCT, &image)?;
            let rate = slope / length / length;
            add(coefficients, rate * unit, &direction);
            add(&mut residual, -rate, &image);
            (slope_before, size) = (slope, size.max(length / norm(PRODUCT, &direction)?));
            Ok(true)
        };
        drive(x.columns(), self.steps, advance, visit)
    }
}
