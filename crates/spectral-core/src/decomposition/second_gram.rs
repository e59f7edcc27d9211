//! A second Gram matrix, of the directions that the first was too coarse for.
//!
//! An eigenproblem has errors near ε times its largest eigenvalue. So its strong directions S are
//! settled, and its weak ones W are known only as a subspace. The rows give XW to the precision of
//! X itself. Its Gram matrix has a far smaller norm, and so tells the weak directions apart, as the
//! second pass of CholeskyQR2 does. If they are null, it confirms that.
//!
//! The work is all matrix products, and it is in proportion to the number of weak directions. The
//! result is that of an X with errors near εσ₁, up to the ten digits that a Gram matrix leaves.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Mat, MatMut, MatRef};
use rayon::prelude::*;

use crate::{Error, GRAM_CONDITION, Result};
use spectral_linalg::{self as linalg, Stop, add_product};

/// The largest ratio of eigenvalues that is settled in this way. A [`Rotation`] is orthogonal up to
/// the square of εσ₁/σ, which is then 10⁻¹¹.
const REACH: f64 = 1e20;

/// The ratio of eigenvalues within which a round takes directions as strong. The errors that are
/// left, at most this times ε in those and ε d₁/(d · this) in the others, are then about QR's.
pub(super) const STRONG: f64 = 1e3;

/// The same for the first round, if only the rank is needed. The strong directions then keep the
/// errors of one Gram matrix, and the weak ones are few, often just the null ones.
pub(super) const STRONG_FOR_RANK: f64 = 1e8;

/// How many directions a first round takes as weak, if its strong ones are within this `ratio`.
pub(super) fn weak_count(eigenvalues: &[f64], ratio: f64) -> usize {
    eigenvalues.iter().filter(|&&value| value * ratio < eigenvalues[0]).count()
}

/// Gives `round` the place of the first weak direction, until every one is settled or is below
/// `null`. It must replace the eigenvalues from there on, as [`Rotation::new`] does. The
/// first round takes directions within `ratio` as strong.
///
/// # Errors
/// [`Error::IllConditioned`] if a direction is too weak for this, and yet not null.
pub(super) fn settle(
    eigenvalues: &mut [f64],
    (null, mut ratio): (f64, f64),
    mut round: impl FnMut(usize, &mut [f64]) -> Result<()>,
) -> Result<()> {
    let mut first = 0;
    loop {
        let (top, rest) = (eigenvalues[first], &eigenvalues[first..]);
        let within = |ratio: f64| rest.partition_point(|&value| value * ratio >= top);
        let settled = &rest[..within(GRAM_CONDITION)];
        if settled.iter().any(|&value| value > null && value * REACH < eigenvalues[0]) {
            return Err(Error::IllConditioned);
        }
        if settled.len() == rest.len() || top <= null * GRAM_CONDITION {
            return Ok(());
        }
        first += within(std::mem::replace(&mut ratio, STRONG)).min(rest.len() - 1);
        round(first, eigenvalues)?;
    }
}

/// From directions [S W] to better ones, [S + WΘᵀ, (W − SΘ)R].
#[derive(Debug)]
pub(super) struct Rotation {
    /// Θ, the small angles that make XW orthogonal to XS.
    angles: Mat<f64>,
    /// R, the eigenvectors within W.
    within: Mat<f64>,
}

impl Rotation {
    /// From the `overlaps` (XS)ᵀXW and the lower triangle of the `gram` matrix of XW. It replaces
    /// the weak ones among the `eigenvalues`.
    pub fn new(
        eigenvalues: &mut [f64],
        overlaps: Mat<f64>,
        mut gram: Mat<f64>,
        threaded: bool,
        stop: Stop<'_>,
    ) -> Result<Self> {
        let (strong, weak) = eigenvalues.split_at_mut(overlaps.nrows());
        let mut angles = overlaps.clone();
        linalg::scale_rows(&mut angles, &strong.iter().map(|d| d.recip()).collect::<Vec<_>>());
        linalg::add_product_threaded(gram.as_mut(), overlaps.transpose(), angles.as_ref(), -1.0);
        drop(overlaps);
        let (found, within) = linalg::eigen_until(gram, threaded, stop)?;
        // Two eigenvalues that tie across the boundary may have changed places by rounding.
        let most = strong.last().copied().unwrap_or(f64::INFINITY);
        weak.iter_mut().zip(found).for_each(|(value, found)| *value = found.clamp(0.0, most));
        Ok(Self { angles, within })
    }

    /// The coordinates in the old directions of what has these in the new ones.
    pub fn times(&self, coordinates: MatRef<'_, f64>) -> Mat<f64> {
        let (strong, weak) = coordinates.split_at_row(self.angles.nrows());
        let (turned, mut old) =
            (linalg::multiply(self.within.as_ref(), weak), coordinates.to_owned());
        let (old_strong, mut old_weak) = old.split_at_row_mut(strong.nrows());
        add_product(old_strong, self.angles.as_ref(), turned.as_ref(), -1.0);
        old_weak.copy_from(turned);
        add_product(old_weak, self.angles.transpose(), strong, 1.0);
        old
    }

    /// Rotates a matrix that has one column a direction.
    pub fn apply(&self, matrix: MatMut<'_, f64>, stop: Stop<'_>) -> Result<()> {
        let angles = self.angles.as_ref();
        matrix.par_row_chunks_mut(240).try_for_each(|rows| {
            stop.check()?;
            let (mut strong, weak) = rows.split_at_col_mut(angles.nrows());
            let mut moved = weak.to_owned();
            add_product(moved.as_mut(), strong.rb(), angles, -1.0);
            add_product(strong.rb_mut(), weak.rb(), angles.transpose(), 1.0);
            linalg::multiply_into(weak, moved.as_ref(), self.within.as_ref());
            Ok(())
        })
    }
}
