//! The singular value decomposition.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::svd as singular;
use faer::{Col, Mat, Par};

use super::scaling::normalise;
use crate::{Error, Result};

/// The solvers' own threads only pay on large matrices, and change the last bits.
fn solver_threads(threaded: bool, size: usize) -> Par {
    if threaded && size >= 512 && rayon::current_num_threads() > 1 {
        Par::rayon(0)
    } else {
        Par::Seq
    }
}

/// A thin singular value decomposition.
pub struct Svd {
    /// The left singular vectors.
    pub u: Mat<f64>,
    /// The singular values, largest first.
    pub values: Vec<f64>,
    /// The right singular vectors.
    pub v: Mat<f64>,
}

/// The thin SVD of a matrix that is not very tall. With `threaded`, the last bits depend on the
/// number of threads.
pub fn svd(mut matrix: Mat<f64>, threaded: bool) -> Result<Svd> {
    let (rows, columns) = matrix.shape();
    let size = rows.min(columns);
    let (mut u, mut v) = (Mat::zeros(rows, size), Mat::zeros(columns, size));
    if size == 0 {
        return Ok(Svd { u, values: Vec::new(), v });
    }
    let unit = normalise(&mut matrix, false)?;
    let (par, thin) = (solver_threads(threaded, size), singular::ComputeSvdVectors::Thin);
    let scratch = singular::svd_scratch::<f64>(rows, columns, thin, thin, par, Default::default());
    let mut values = Col::<f64>::zeros(size);
    singular::svd(
        matrix.as_ref(),
        values.as_diagonal_mut(),
        Some(u.as_mut()),
        Some(v.as_mut()),
        par,
        MemStack::new(&mut MemBuffer::new(scratch)),
        Default::default(),
    )
    .map_err(|_| Error::NoConvergence)?;
    if !(u.is_all_finite() && v.is_all_finite() && values.is_all_finite()) {
        return Err(Error::NoConvergence);
    }
    Ok(Svd { u, values: values.iter().map(|value| value * unit).collect(), v })
}
