//! Filters apart from any fit: their values, and their exact risk.

use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use spectral_core::{Error, Spec, filter};
use spectral_risk::exact::Truth;

use crate::arrays::{Vector, matrix};
use crate::error::Result;
use crate::worker::Worker;

/// A filter's gain at each σ².
#[pyfunction]
pub fn filter_values<'py>(
    py: Python<'py>,
    spec: &str,
    eigenvalues: PyReadonlyArray1<'py, f64>,
) -> Result<Vector<'py>> {
    let (filter, eigenvalues) = (spec.parse::<Spec>()?.filter()?, eigenvalues.as_slice()?);
    let gains = Worker::new(py, 1)?.run(|| filter::values(&*filter, eigenvalues))?;
    Ok(PyArray1::from_iter(py, gains.iter().map(|gain| gain.kept())))
}

/// A filter's spec, bias², variance and in-sample risk, and the risk of the oracle.
type Risk = (String, f64, f64, f64, f64);

/// The risk of each filter, from one decomposition.
#[pyfunction]
pub fn risk(
    py: Python<'_>,
    x: PyReadonlyArray2<'_, f64>,
    beta: PyReadonlyArray1<'_, f64>,
    noise_sd: f64,
    specs: Vec<String>,
    threads: usize,
) -> Result<Vec<Risk>> {
    let (x, beta) = (matrix(&x)?, beta.as_slice()?);
    let specs =
        specs.iter().map(|text| text.parse()).collect::<spectral_core::Result<Vec<Spec>>>()?;
    Worker::new(py, threads)?.run(|| {
        let truth = Truth::new(x, beta, noise_sd)?;
        let oracle = truth.risk(&truth.oracle())?.total();
        let one = |spec: &Spec| {
            let risk = truth.risk(&*spec.filter()?)?;
            Ok((spec.to_string(), risk.bias2(), risk.variance(), risk.total(), oracle))
        };
        specs.iter().map(one).collect::<std::result::Result<_, Error>>()
    })
}
