//! The basis diag(factors) V, which maps coordinates straight to coefficients. Its rows for fixed
//! columns take back what those columns explain of the others.

use std::sync::{Arc, OnceLock};

use faer::{Mat, MatRef};
use spectral_linalg::{Eigen, Stop, cached, multiply_threaded};

use super::second_gram::Rotation;
use super::{Decomposition, implicit};
use crate::{Data, Result};

#[derive(Clone, Debug)]
pub(super) enum Right<'a> {
    Explicit(Mat<f64>),
    /// Tall data with few targets forms it on first use, from a V with a row for each of these columns.
    Deferred(Arc<(Unformed, Vec<usize>, OnceLock<Mat<f64>>)>),
    /// V = XᵀUΣ⁻¹ is as large as X, so the rows stand in for it.
    Implicit(Data<'a>),
}

/// V as the eigenvectors of a Gram matrix, and then any rotation that corrects the weak ones.
#[derive(Debug)]
pub(super) struct Unformed {
    pub eigen: Eigen,
    pub rotation: Option<Rotation>,
}

impl Unformed {
    pub fn form(&self, stop: Stop<'_>) -> Result<Mat<f64>> {
        let mut v = self.eigen.vectors(self.eigen.values().len(), stop)?;
        self.rotation.iter().try_for_each(|own| own.apply(v.as_mut(), stop))?;
        Ok(v)
    }

    pub fn times(&self, coordinates: MatRef<'_, f64>, stop: Stop<'_>) -> Result<Mat<f64>> {
        let turned = self.rotation.as_ref().map(|own| own.times(coordinates));
        Ok(self.eigen.times(turned.as_ref().map_or(coordinates, Mat::as_ref), stop)?)
    }
}

/// The basis as a matrix, or else the rows that stand in for it.
pub(super) enum Form<'b> {
    Matrix(&'b Mat<f64>),
    Rows(&'b Data<'b>),
}

impl Decomposition<'_> {
    /// Forms the basis if it was deferred.
    pub(super) fn form_of_basis(&self, stop: Stop<'_>) -> Result<Form<'_>> {
        Ok(match &self.right {
            Right::Explicit(basis) => Form::Matrix(basis),
            Right::Deferred(own) => Form::Matrix(cached(&own.2, || {
                own.0.form(stop).map(|v| self.frame.basis(v.as_ref(), &own.1))
            })?),
            Right::Implicit(data) => Form::Rows(data),
        })
    }

    /// The basis times `coordinates`.
    pub(super) fn basis_times(&self, coordinates: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let (few, stop) = (2 * coordinates.ncols() <= coordinates.nrows(), Stop::default());
        if let (Right::Deferred(own), true) = (&self.right, few) {
            return Ok(self.frame.basis(own.0.times(coordinates, stop)?.as_ref(), &own.1));
        }
        match self.form_of_basis(stop)? {
            Form::Matrix(basis) => Ok(multiply_threaded(basis.as_ref(), coordinates)),
            Form::Rows(data) => {
                let dual = implicit::dual(self, coordinates, data.stop())?;
                implicit::from_dual(&self.frame, data, dual.as_ref())
            }
        }
    }
}
