//! From coordinates along the spectrum to coefficients in the data's units.

use faer::{Mat, MatRef};

use super::{Decomposition, Form, Right, implicit};
use crate::{Error, Filter, Result};
use spectral_linalg::{self as linalg, Stop};

impl Decomposition<'_> {
    /// A filter's coefficients, one column a target.
    pub fn coefficients(&self, filter: &dyn Filter) -> Result<Mat<f64>> {
        let gains = self.spectrum().gains(filter)?;
        let sigma = self.spectrum().singular_values();
        let factors: Vec<_> = gains.iter().zip(sigma).map(|(gain, s)| gain.kept() / s).collect();
        let mut coordinates = self.responses.along().to_owned();
        linalg::scale_rows(&mut coordinates, &factors);
        Ok(self.solve(coordinates.as_ref())?.0)
    }

    /// One target's coefficients along a path, one column a filter.
    pub fn path<F: Filter>(&self, filters: &[F], target: usize) -> Result<Mat<f64>> {
        let response = self.response(target)?;
        let mut coordinates = Mat::zeros(self.spectrum().rank(), filters.len());
        for (at, filter) in filters.iter().enumerate() {
            let column = response.coordinates(&self.spectrum().gains(filter)?);
            coordinates.col_as_slice_mut(at).copy_from_slice(&column);
        }
        self.expand_target(coordinates.as_ref(), target)
    }

    /// Coefficients and intercepts, from a column of coordinates for each target.
    pub fn solve(&self, coordinates: MatRef<'_, f64>) -> Result<(Mat<f64>, Vec<f64>)> {
        self.check_columns(self.features(), coordinates.ncols())?;
        let mut coefficients = self.expand(coordinates)?;
        self.frame.fixed.add_base(&mut coefficients, |target| target);
        let intercepts = self.intercepts(coefficients.as_ref())?;
        Ok((coefficients, intercepts))
    }

    /// One target's coefficients, for each column of coordinates.
    fn expand_target(&self, coordinates: MatRef<'_, f64>, target: usize) -> Result<Mat<f64>> {
        self.response(target)?;
        let mut coefficients = self.expand(coordinates)?;
        self.frame.fixed.add_base(&mut coefficients, |_| target);
        Ok(coefficients)
    }

    /// Coefficients from their coordinates along the right singular vectors, column by column.
    ///
    /// This is linear, so it leaves out each target's own fit on any fixed columns.
    /// [`solve`](Self::solve) and [`path`](Self::path) add that.
    pub fn expand(&self, coordinates: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Error::check_length(
            "coordinates",
            coordinates.nrows(),
            "directions",
            self.spectrum().rank(),
        )?;
        let coefficients = self.basis_times(coordinates)?;
        Error::check_finite("the coefficient matrix", coefficients.as_ref())?;
        Ok(coefficients)
    }

    /// The intercept that goes with each target's column of coefficients.
    pub fn intercepts(&self, coefficients: MatRef<'_, f64>) -> Result<Vec<f64>> {
        self.check_columns(coefficients.nrows(), coefficients.ncols())?;
        Ok(self.frame.intercepts(coefficients))
    }

    /// V, one column a direction. The row of a constant or fixed feature is zero. It is all NaN if
    /// a wide [`Matrix`](crate::Matrix) can no longer be read.
    pub fn right_vectors(&self) -> Mat<f64> {
        let undo = |&factor: &f64| if factor > 0.0 { factor.recip() } else { 0.0 };
        let mut vectors = self.basis_or_nan();
        linalg::scale_rows(&mut vectors, &self.frame.factors.iter().map(undo).collect::<Vec<_>>());
        vectors
    }

    /// Lets go of the data, at the cost of forming V if it is wide. If a wide
    /// [`Matrix`](crate::Matrix) can no longer be read, asking for coefficients is then an error.
    pub fn into_owned(self) -> Decomposition<'static> {
        let basis = match self.right {
            Right::Explicit(basis) => basis,
            Right::Deferred(_) | Right::Implicit(_) => self.basis_or_nan(),
        };
        let Self { responses, frame, left, route, growth, .. } = self;
        Decomposition {
            responses,
            frame,
            right: Right::Explicit(basis),
            left,
            factored: None,
            route,
            growth,
        }
    }

    /// The matrix that [`expand`](Self::expand) multiplies by. For wide data it is as large as X.
    pub fn basis(&self) -> Result<Mat<f64>> {
        match self.form_of_basis(Stop::default())? {
            Form::Matrix(basis) => Ok(basis.clone()),
            Form::Rows(data) => implicit::basis(self, data),
        }
    }

    fn basis_or_nan(&self) -> Mat<f64> {
        let unknown = |_| Mat::full(self.features(), self.spectrum().rank(), f64::NAN);
        self.basis().unwrap_or_else(unknown)
    }
}
