//! Errors as Python's exceptions.

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::prelude::*;
use specreg::spectral_io;
use spectral_core::Error;

pub type Result<T> = std::result::Result<T, Exception>;

pyo3::create_exception!(
    specreg._native,
    MagnitudeError,
    PyValueError,
    "A column is too large or too small to square."
);

/// An exception that `?` can make from the errors of the other crates.
pub struct Exception(PyErr);

impl Exception {
    pub fn value(message: impl ToString) -> Self {
        Self(PyValueError::new_err(message.to_string()))
    }
}

impl From<Exception> for PyErr {
    fn from(exception: Exception) -> Self {
        exception.0
    }
}

impl From<PyErr> for Exception {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<numpy::AsSliceError> for Exception {
    fn from(error: numpy::AsSliceError) -> Self {
        Self(error.into())
    }
}

/// The error of a block of rows, with any row that it names in its `place` among the caller's.
pub fn moved(error: Error, place: impl Fn(usize) -> usize) -> Error {
    match error {
        Error::NotFinite { what, row, column, value } => {
            Error::NotFinite { what, row: place(row), column, value }
        }
        other => other,
    }
}

/// Places are given as Python indexes them, from 0, and in scikit-learn's words.
impl From<Error> for Exception {
    fn from(error: Error) -> Self {
        match error {
            Error::NotFinite { what: what @ ("X" | "y"), row, column, value } => {
                let kind = if value.is_nan() { "NaN" } else { "infinity" };
                Self::value(format!(
                    "Input {what} contains {kind}. It holds {value} at index [{row}, {column}], and every value must be finite."
                ))
            }
            Error::Weight { row, value } => Self::value(format!(
                "sample_weight[{row}] is {value}, but weights must be finite and not negative"
            )),
            Error::Magnitude { what, column } => Self(MagnitudeError::new_err(format!(
                "{what}[:, {column}] is too large or too small to square; rescale it to between 1e-120 and 1e120"
            ))),
            Error::OutOfMemory(message) => Self(PyMemoryError::new_err(message)),
            // Rows that Python hands over fail with their own exception.
            Error::Source(source) => match source.downcast::<PyErr>() {
                Ok(error) => Self(*error),
                Err(other) => Self::value(other),
            },
            Error::Interrupted => Self(PyKeyboardInterrupt::new_err(())),
            other => Self::value(other),
        }
    }
}

impl From<spectral_io::Error> for Exception {
    fn from(error: spectral_io::Error) -> Self {
        match error.io_kind() {
            Some(kind) => Self(std::io::Error::new(kind, error.to_string()).into()),
            None => Self::value(error),
        }
    }
}

impl From<specreg::Error> for Exception {
    fn from(error: specreg::Error) -> Self {
        match error {
            specreg::Error::Fit(cause) => cause.into(),
            specreg::Error::File(cause) => cause.into(),
            other => Self::value(other),
        }
    }
}
