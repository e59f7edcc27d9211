//! The left singular vectors U of wide data or of a kernel.
//!
//! Forming them is most of an eigenproblem's work. A few targets need only products with U, and
//! ridge's leave-one-out needs only the tridiagonal form, so U is then formed on first use or never.

use std::sync::{Arc, OnceLock};

use faer::{Mat, MatRef};
use spectral_linalg::{Eigen, Solved, Stop, Tridiagonal, cached, multiply_threaded};

use super::defers_vectors;
use super::deflation::Deflation;
use super::pass::Pass;
use crate::{Error, Responses, Result};

/// The largest d₁/(dᵣ + λ) at which the tridiagonal form is sure to be positive definite.
const DEFINITE: f64 = 1e13;

/// From so many targets on, a path is faster with U, since its gains are then compressed.
pub(super) const MANY_TARGETS: usize = 16;

#[derive(Clone, Debug)]
pub(super) enum Left {
    Formed(Mat<f64>),
    Deferred(Arc<Deferred>),
}

/// U is the first `rank` eigenvectors, with the deflation undone.
#[derive(Debug)]
pub(super) struct Deferred {
    eigen: Eigen,
    deflation: Deflation,
    rank: usize,
    /// The responses, if they are few enough for ridge to do without U.
    y: Option<Mat<f64>>,
    formed: OnceLock<Mat<f64>>,
    tridiagonal: OnceLock<Tridiagonal>,
}

impl Left {
    /// From the eigenproblem of the deflated products of the rows.
    pub fn new(pass: &Pass<'_>, eigen: Eigen, rank: usize) -> Result<Self> {
        if !defers_vectors(&pass.method, pass.responses().ncols(), rank) {
            return Ok(Self::Formed(form(pass, eigen, rank)?));
        }
        let (deflation, (formed, tridiagonal)) = (pass.deflation.clone(), Default::default());
        let y = Some(pass.responses()).filter(|y| y.ncols() < MANY_TARGETS).map(|y| y.to_owned());
        Ok(Self::Deferred(Arc::new(Deferred { eigen, deflation, rank, y, formed, tridiagonal })))
    }

    /// U itself.
    pub fn matrix(&self, stop: Stop<'_>) -> Result<&Mat<f64>> {
        match self {
            Self::Formed(u) => Ok(u),
            Self::Deferred(own) => cached(&own.formed, || {
                Ok(own.deflation.restore(own.eigen.vectors(own.rank, stop)?))
            }),
        }
    }

    /// U times `coordinates`.
    pub fn times(&self, coordinates: MatRef<'_, f64>, stop: Stop<'_>) -> Result<Mat<f64>> {
        match self {
            Self::Deferred(own) if own.suits(coordinates) => {
                Ok(own.deflation.restore(own.eigen.times(coordinates, stop)?))
            }
            _ => Ok(multiply_threaded(self.matrix(stop)?.as_ref(), coordinates)),
        }
    }

    /// Uᵀ times `right`.
    pub fn along(&self, right: MatRef<'_, f64>, stop: Stop<'_>) -> Result<Mat<f64>> {
        match self {
            Self::Deferred(own) if own.suits(right) => {
                let mut right = right.to_owned();
                let mut all =
                    own.eigen.along(own.deflation.shrink(right.as_mut()).as_ref(), stop)?;
                all.truncate(own.rank, all.ncols());
                Ok(all)
            }
            _ => Ok(multiply_threaded(self.matrix(stop)?.transpose(), right)),
        }
    }

    /// For each penalty, My and the diagonal of M = U(Σ² + λI)⁻¹Uᵀ, if they can be had without U.
    /// Directions that were dropped, and a row that the fixed part nearly fits, need U's own checks.
    pub fn solve_each(
        &self,
        responses: &Responses,
        penalties: &[f64],
        stop: Stop<'_>,
    ) -> Result<Option<Vec<Solved>>> {
        let Self::Deferred(own) = self else { return Ok(None) };
        let (smallest, largest) = responses.spectrum().range();
        let suits = own.rank == responses.dimensions()
            && own.deflation.most_leverage <= 0.9
            && responses.targets() * penalties.len() <= own.rank.max(256)
            && penalties.iter().all(|penalty| largest <= DEFINITE * (smallest + penalty));
        let Some(y) = own.y.as_ref().filter(|_| suits) else { return Ok(None) };
        let tridiagonal = cached(&own.tridiagonal, || {
            let mut reduced = own.eigen.tridiagonal(stop)?;
            reduced.q = own.deflation.restore(std::mem::replace(&mut reduced.q, Mat::new()));
            Ok::<_, Error>(reduced)
        })?;

        Ok(Some(tridiagonal.solve_each(penalties, y.as_ref(), stop)?))
    }
}

impl Deferred {
    /// Whether a product with these columns is faster without U. It doesn't ask whether U happens to
    /// be formed, since the last bits would then depend on the order of calls.
    fn suits(&self, right: MatRef<'_, f64>) -> bool {
        2 * right.ncols() <= self.rank
    }
}

/// The first `count` columns of U.
pub(super) fn form(pass: &Pass<'_>, eigen: Eigen, count: usize) -> Result<Mat<f64>> {
    let vectors = eigen.vectors(count, pass.data.stop())?;
    drop(eigen);
    Ok(pass.deflation.restore(vectors))
}
