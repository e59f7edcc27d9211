//! The last step of the wide and kernel routes, once their singular vectors are known.

use super::pass::Pass;
use super::{Decomposition, Frame, GRAM_CONDITION, Left, Right};
use crate::{Responses, Result, Route, Spectrum};

impl<'a> Pass<'a> {
    /// Projects Y on the left singular vectors `u`, which completes the decomposition.
    pub fn finish(
        self,
        frame: Frame,
        values: Vec<f64>,
        u: Left,
        right: Right<'a>,
    ) -> Result<Decomposition<'a>> {
        let (mut y, stop, rank) = (self.y, self.data.stop(), values.len());
        let along = u.along(y.view(), stop)?;
        let mut outside = vec![0.0; frame.y.len()];
        if rank < frame.dimensions() {
            let mut left = y.view_mut();
            left -= u.times(along.as_ref(), stop)?;
            outside = y.view().col_iter().map(|left| left.squared_norm_l2()).collect();
        }
        let spectrum = Spectrum::new(values)?;
        let route = if frame.kernel { Route::Gram } else { self.method.route };
        let (smallest, largest) = spectrum.range();
        let squared = route == Route::Gram && !frame.kernel;
        // Null directions were split off by a second Gram matrix, as exactly as QR does it. A larger
        // figure would make leave-one-out take a small part of a row in them for rounding.
        let squared = squared && rank == frame.dimensions();
        let growth = frame.fixed.growth
            + if squared { (largest / smallest).min(GRAM_CONDITION) } else { 1.0 };
        let responses =
            Responses { spectrum, along, outside, dimensions: frame.dimensions(), least_knee: 0.0 };
        Ok(Decomposition { responses, frame, right, left: Some(u), factored: None, route, growth })
    }
}
