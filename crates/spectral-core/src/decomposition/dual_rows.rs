//! The training rows of wide data, kept so that very many targets need no coefficients.

use faer::{Mat, MatRef};

use super::{Decomposition, Frame, Right, implicit};
use crate::matrix::Values;
use crate::{Data, Error, Result};
use spectral_linalg::{column, times};

/// A copy of some training rows in their own precision. It stands for the matrix B that turns
/// weights on those rows into coefficients.
#[derive(Debug)]
pub struct DualRows {
    values: Copied,
    weights: Vec<f64>,
    frame: Frame,
}

/// Each is as [`copy`] gives it.
#[derive(Debug)]
enum Copied {
    Single((Mat<f32>, bool)),
    Double((Mat<f64>, bool)),
}

/// Some `rows`, copied in the order in which they lie, and whether that made them columns.
fn copy<T: Copy>(x: MatRef<'_, T>, rows: &[usize]) -> (Mat<T>, bool) {
    if x.col_stride() == 1 {
        (Mat::from_fn(x.ncols(), rows.len(), |j, i| x[(rows[i], j)]), true)
    } else {
        (Mat::from_fn(rows.len(), x.ncols(), |i, j| x[(rows[i], j)]), false)
    }
}

fn view<T>((copy, transposed): &(Mat<T>, bool)) -> MatRef<'_, T> {
    if *transposed { copy.transpose() } else { copy.as_ref() }
}

impl DualRows {
    fn new(frame: &Frame, data: &Data<'_>) -> Result<Self> {
        let rows: Vec<_> = data.indices().collect();
        let values = match *data.values() {
            Values::Single(x) => Copied::Single(copy(x, &rows)),
            Values::Array(x) => Copied::Double(copy(x, &rows)),
            Values::Matrix(_) => Copied::Double((data.copy(&rows, 0..data.features())?, false)),
        };
        let weights = rows.iter().map(|&row| data.weight(row)).collect();
        Ok(Self { values, weights, frame: frame.clone() })
    }

    fn data(&self) -> Result<Data<'_>> {
        let none = column(&self.weights).subcols(0, 0);
        let data = match &self.values {
            Copied::Single(x) => Data::from_single(view(x), none),
            Copied::Double(x) => Data::new(view(x), none),
        };
        data?.with_weights(&self.weights)
    }

    /// The shape of B: the number of features, and of rows.
    pub fn shape(&self) -> (usize, usize) {
        (self.frame.factors.len(), self.weights.len())
    }

    /// B times `weights`.
    pub fn coefficients(&self, weights: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Error::check_length("weights", weights.nrows(), "rows", self.shape().1)?;
        implicit::from_dual(&self.frame, &self.data()?, weights)
    }

    /// `x` times B.
    pub fn products(&self, x: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Error::check_length("features", x.ncols(), "in the model", self.shape().0)?;
        implicit::products_with_rows(&self.frame, &self.data()?, x)
    }
}

/// Copies are told apart by where they are, since comparing them would take a pass.
impl PartialEq for DualRows {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// The rows, their weights for each target, and the intercepts.
type Dual = (DualRows, Mat<f64>, Vec<f64>);

impl Decomposition<'_> {
    /// What [`solve`](Self::solve) gives, with the coefficients left as weights on the rows. It is
    /// `None` unless the coefficients would be large, and at least twice as large as both.
    pub fn solve_dual(&self, coordinates: MatRef<'_, f64>) -> Result<Option<Dual>> {
        self.check_columns(self.features(), coordinates.ncols())?;
        let (frame, features, targets) = (&self.frame, self.features(), self.targets());
        let pays = targets >= 64
            && features * targets >= (2 * self.rows() * (features + targets)).max(1 << 20);
        let data = match &self.right {
            Right::Implicit(data) if pays && self.fixed_rank() == 0 && !frame.kernel => data,
            _ => return Ok(None),
        };
        let (rows, weights) = rayon::join(
            || DualRows::new(frame, data),
            || implicit::dual(self, coordinates, data.stop()),
        );
        let (rows, weights) = (rows?, weights?);
        Error::check_finite("the coefficient matrix", weights.as_ref())?;
        let points = Mat::from_fn(2, features, |i, j| [&frame.x.origin, &frame.x.offset][i][j]);
        let products = rows.products(points.as_ref())?.transpose().to_owned();
        let [origin, offset] =
            [0, 1].map(|at| times(weights.transpose(), products.col_as_slice(at)));
        let intercept =
            |t: usize| (frame.y.origin[t] - origin[t]) + (frame.y.offset[t] - offset[t]);
        Ok(Some((rows, weights, (0..targets).map(intercept).collect())))
    }
}
