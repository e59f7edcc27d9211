//! Whether a curve would predict better than a straight line.

use std::ops::Range;

use spectral_core::{Data, Result};

use crate::shape::{Shape, scaled};
use crate::stacking::Stacking;
use crate::view::Viewed;
use crate::{linear, penalty};

/// Fewer rows can't show a difference.
const FEWEST_ROWS: usize = 30;
/// The curve's squared error must be at most this share of the line's.
const SHARE: f64 = 0.9;
/// Only if a first guess at the curve's penalty gives such a share is a better one worth its time.
const OPEN: Range<f64> = 0.6..1.02;

impl Stacking {
    /// For each target, the held-out squared error of one Matérn kernel ridge over that of a linear
    /// ridge, if it is lower by a tenth and by two paired standard errors.
    ///
    /// Time grows as the cube of the rows, so give it a sample of a few hundred.
    pub fn curvature(&self, data: &Data<'_>) -> Result<Vec<Option<f64>>> {
        let (arranged, targets) = (self.arrange(data)?, 0..data.y().ncols());
        if data.len() < FEWEST_ROWS {
            return Ok(targets.map(|_| None).collect());
        }
        let x = Viewed::raw(arranged.x.as_ref()).standardised(&arranged.base, true)?.x;
        let seen =
            |shape: Shape| scaled(x.as_ref(), &vec![shape.scale(x.as_ref(), 1.0); x.ncols()]);
        let (columns, curved) =
            (seen(Shape::Linear), Shape::Matern5.kernel().within(seen(Shape::Matern5).as_ref()));
        let of_target = |target| {
            let (training, _) = self.response(data, &arranged, target);
            let (line, curve) = rayon::join(
                || linear::tune(columns.as_ref(), &training),
                || penalty::guess(&curved, &training),
            );
            let (line, mut curve) = line.zip(curve)?;
            if OPEN.contains(&(curve.error / line.error)) {
                curve = penalty::descend(&curved, &training, curve);
            }
            let gain = |i: usize| {
                training.roots[i].powi(2) * (line.residuals[i].powi(2) - curve.residuals[i].powi(2))
            };
            let gains: Vec<f64> =
                training.group_ranges().map(|rows| rows.map(gain).sum()).collect();
            let (total, count) = (line.error - curve.error, gains.len() as f64);
            let squares: f64 = gains.iter().map(|gain| (gain - total / count).powi(2)).sum();
            let is_clear = total > 2.0 * (squares * count / (count - 1.0)).sqrt();
            // Where a line is exact, both errors are rounding.
            let is_inexact = line.error > 1e-8 * training.len() as f64;
            (is_clear && is_inexact && curve.error < SHARE * line.error)
                .then(|| curve.error / line.error)
        };
        Ok(targets.map(of_target).collect())
    }
}
