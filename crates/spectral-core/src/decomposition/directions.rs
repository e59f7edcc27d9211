//! The singular vectors of tall data, as either route gives them.

use faer::{Mat, MatRef};
use spectral_linalg::{self as linalg, Stop, multiply_threaded};

use super::frame::Frame;
use super::graded;
use super::right::Unformed;
use crate::Result;

/// Every direction of the columns in use, before the rank is decided.
pub(super) struct Directions {
    pub values: Vec<f64>,
    pub v: Vectors,
    pub along: Mat<f64>,
    pub least_knee: f64,
    /// Whether errors are relative to each column's size, and the rank has been decided.
    pub graded: bool,
}

/// V, with a row for each column in use.
pub(super) enum Vectors {
    Formed(Mat<f64>),
    Unformed(Box<Unformed>),
}

impl Vectors {
    pub fn formed(self, stop: Stop<'_>) -> Result<Mat<f64>> {
        match self {
            Self::Formed(v) => Ok(v),
            Self::Unformed(own) => own.form(stop),
        }
    }
}

/// The SVD of a QR triangle. If columns were left out it is taller than wide, and `along` has
/// extra rows for the part of Y that no column reaches.
pub(super) fn from_triangle(
    triangle: Mat<f64>,
    cross: MatRef<'_, f64>,
    frame: &Frame,
    columns: &[usize],
    threaded: bool,
) -> Result<Directions> {
    let copy = graded::has_unlike_columns(frame, columns).then(|| triangle.clone());
    let mut svd = linalg::svd(triangle, threaded)?;
    let copy = copy.filter(|_| graded::is_spread(&svd.values));
    let graded = copy.is_some();
    if let Some(triangle) = copy {
        svd = graded::svd(triangle, frame, columns, threaded)?;
    }
    let spare = svd.u.nrows() > svd.u.ncols();
    let mut along = multiply_threaded(svd.u.transpose(), cross);
    if spare {
        let mut left = cross.to_owned();
        linalg::add_product_threaded(left.as_mut(), svd.u.as_ref(), along.as_ref(), -1.0);
        along.resize_with(along.nrows() + 1, along.ncols(), |_, target| left.col(target).norm_l2());
    }
    Ok(Directions { values: svd.values, v: Vectors::Formed(svd.v), along, least_knee: 0.0, graded })
}
