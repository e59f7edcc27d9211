//! Ridge's gains, for arrays on another device, which Python decomposes and multiplies there.

use numpy::{PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;
use spectral_core::filter::{self, Ridge};

use crate::arrays::stacked;
use crate::error::Result;

type Table<'py> = Bound<'py, PyArray2<f64>>;

/// The tables 1 − g and g/σ², with one row a penalty and one column an eigenvalue σ².
#[pyfunction]
pub fn ridge_gains<'py>(
    py: Python<'py>,
    eigenvalues: PyReadonlyArray1<'py, f64>,
    penalties: Vec<f64>,
) -> Result<(Table<'py>, Table<'py>)> {
    let eigenvalues = eigenvalues.as_slice()?;
    let (mut removed, mut inverses) = (Vec::new(), Vec::new());
    for penalty in penalties {
        let gains = filter::values(&Ridge::new(penalty)?, eigenvalues)?;
        // g/σ² = (1 − g)/λ, and the larger divisor is the one that can't be zero.
        let inverse = |(gain, &eigenvalue): (&filter::Gain, &f64)| {
            if eigenvalue > penalty { gain.kept() / eigenvalue } else { gain.removed() / penalty }
        };
        removed.push(gains.iter().map(|gain| gain.removed()).collect::<Vec<_>>());
        inverses.push(gains.iter().zip(eigenvalues).map(inverse).collect::<Vec<_>>());
    }
    let table = |rows: &[Vec<f64>]| stacked(py, rows.iter().map(Vec::as_slice), eigenvalues.len());
    Ok((table(&removed)?, table(&inverses)?))
}
