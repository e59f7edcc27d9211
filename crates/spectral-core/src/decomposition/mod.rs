//! The spectrum of a design with the responses projected on it, and coefficients from the two.

mod held_out;
mod projection;
mod refine;
pub(crate) mod tall;
pub(crate) mod wide;

use faer::{Mat, MatRef};
pub use held_out::HeldOut;
pub use projection::Projection;

use crate::linalg::{self, multiply_threaded};
use crate::summary::Moments;
use crate::{Data, Error, Filter, Method, Response, Responses, Result, Route, Spectrum};

/// The largest ratio of eigenvalues at which a Gram matrix is trusted. It leaves ten digits.
const GRAM_CONDITION: f64 = 1e6;

/// X = UΣVᵀ and UᵀY, from which every filter's coefficients follow cheaply.
///
/// Here X is the design as [`Method`] prepared it: centred, scaled, and with rows multiplied by
/// √w. Coefficients always come back in the data's own units.
#[derive(Clone, Debug)]
pub struct Decomposition<'a> {
    responses: Responses,
    frame: Frame,
    right: Right<'a>,
    /// U, which only wide data keeps.
    left: Option<Mat<f64>>,
    route: Route,
}

/// How the data's own units map to the prepared ones.
#[derive(Clone, Debug)]
struct Frame {
    rows: usize,
    centred: bool,
    x: Moments,
    y: Moments,
    /// Where the targets kept start among those of the data.
    first_target: usize,
    /// What each centred column is multiplied by.
    factors: Vec<f64>,
}

#[derive(Clone, Debug)]
enum Right<'a> {
    /// diag(factors) V, which maps coordinates straight to coefficients.
    Explicit(Mat<f64>),
    /// V = XᵀUΣ⁻¹ is as large as X, so the rows stand in for it.
    Implicit(Data<'a>),
}

impl Frame {
    fn dimensions(&self) -> usize {
        self.rows - usize::from(self.centred)
    }

    /// The singular value below which rounding in the decomposition could have made a direction.
    fn rounding(&self, largest: f64) -> f64 {
        let directions = self.rows.min(self.factors.len()) as f64;
        let terms = self.rows.max(self.factors.len()) as f64;
        f64::EPSILON * largest * (16.0 + directions + terms.sqrt())
    }

    /// The size of the rounding errors that a prepared column came with. It depends on the column
    /// before centring: x and x + 3 are dependent up to the rounding of 3.
    fn noise(&self, j: usize) -> f64 {
        2.0 * f64::EPSILON * self.x.size(j) * self.factors[j]
    }

    /// The directions that stand above rounding, given V with a row for each of `columns`.
    fn significant(&self, values: &[f64], v: MatRef<'_, f64>, columns: &[usize]) -> Vec<usize> {
        let noise: Vec<_> = columns.iter().map(|&j| self.noise(j)).collect();
        let stands = |&i: &usize| {
            let inherited: f64 = v.col(i).iter().zip(&noise).map(|(v, e)| (v * e).powi(2)).sum();
            values[i] > self.rounding(values[0]).max(inherited.sqrt())
        };
        (0..values.len()).filter(stands).take(self.dimensions()).collect()
    }

    /// diag(factors) V for some `directions`, with zero rows for the columns that were left out.
    fn basis(&self, v: MatRef<'_, f64>, columns: &[usize], directions: &[usize]) -> Mat<f64> {
        let mut basis = Mat::zeros(self.factors.len(), directions.len());
        for (at, &direction) in directions.iter().enumerate() {
            let out = basis.col_as_slice_mut(at);
            for (&j, value) in columns.iter().zip(v.col(direction).iter()) {
                out[j] = value * self.factors[j];
            }
        }
        basis
    }
}

impl<'a> Decomposition<'a> {
    /// Decomposes `x` as given, with no centring or scaling. `y` has one column a target, and may
    /// have none. [`Method`] has the other options.
    pub fn new(x: MatRef<'a, f64>, y: MatRef<'a, f64>) -> Result<Self> {
        Method::new().decompose(&Data::new(x, y)?)
    }

    /// Lets go of the data, at the cost of forming V if it is wide.
    pub fn into_owned(self) -> Decomposition<'static> {
        let basis = match self.right {
            Right::Explicit(basis) => basis,
            Right::Implicit(_) => self.basis(),
        };
        let Self { responses, frame, left, route, .. } = self;
        Decomposition { responses, frame, right: Right::Explicit(basis), left, route }
    }

    /// The singular values that stand above rounding.
    pub fn spectrum(&self) -> &Spectrum {
        self.responses.spectrum()
    }

    /// The route that was taken.
    pub fn route(&self) -> Route {
        self.route
    }

    /// The number of rows of positive weight.
    pub fn rows(&self) -> usize {
        self.frame.rows
    }

    /// Their total weight.
    pub fn weight(&self) -> f64 {
        self.frame.x.weight
    }

    /// The number of columns of X.
    pub fn features(&self) -> usize {
        self.frame.factors.len()
    }

    /// The number of columns of Y.
    pub fn targets(&self) -> usize {
        self.responses.targets()
    }

    /// Whether X and Y were centred.
    pub fn has_intercept(&self) -> bool {
        self.frame.centred
    }

    /// Each feature's standard deviation, or root mean square without an intercept. It is zero for
    /// a constant column.
    pub fn feature_spreads(&self) -> Vec<f64> {
        self.frame.x.spreads()
    }

    /// The same for each target.
    pub fn target_spreads(&self) -> Vec<f64> {
        self.frame.y.spreads()
    }

    /// Each target's mean, or zero without an intercept.
    pub fn target_means(&self) -> Vec<f64> {
        (0..self.targets()).map(|target| self.frame.y.mean(target)).collect()
    }

    /// The spectrum and the responses alone, which is all that choosing a filter needs.
    pub fn into_responses(self) -> Responses {
        self.responses
    }

    /// Every target along the spectrum.
    pub fn responses(&self) -> &Responses {
        &self.responses
    }

    /// One target along the spectrum.
    pub fn response(&self, target: usize) -> Result<Response<'_>> {
        self.responses.target(target)
    }

    /// A filter's coefficients, one column a target.
    pub fn coefficients(&self, filter: &dyn Filter) -> Result<Mat<f64>> {
        let gains = self.spectrum().gains(filter)?;
        let sigma = self.spectrum().singular_values();
        let factors: Vec<_> = gains.iter().zip(sigma).map(|(gain, s)| gain.kept() / s).collect();
        let mut coordinates = self.responses.along().to_owned();
        linalg::scale_rows(&mut coordinates, &factors);
        self.expand(coordinates.as_ref())
    }

    /// One target's coefficients along a path, one column a filter.
    pub fn path<F: Filter>(&self, filters: &[F], target: usize) -> Result<Mat<f64>> {
        let response = self.response(target)?;
        let mut coordinates = Mat::zeros(self.spectrum().rank(), filters.len());
        for (at, filter) in filters.iter().enumerate() {
            let column = response.coordinates(&self.spectrum().gains(filter)?);
            coordinates.col_as_slice_mut(at).copy_from_slice(&column);
        }
        self.expand(coordinates.as_ref())
    }

    /// Coefficients from their coordinates along the right singular vectors, column by column.
    pub fn expand(&self, coordinates: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Error::check_length(
            "coordinates",
            coordinates.nrows(),
            "directions",
            self.spectrum().rank(),
        )?;
        let coefficients = self.apply_basis(coordinates);
        Error::check_finite("the coefficient matrix", coefficients.as_ref())?;
        Ok(coefficients)
    }

    /// The intercept that goes with each target's column of coefficients.
    pub fn intercepts(&self, coefficients: MatRef<'_, f64>) -> Result<Vec<f64>> {
        self.check_columns(coefficients.nrows(), coefficients.ncols())?;
        let Frame { x, y, .. } = &self.frame;
        let intercept = |target| {
            let at = |point: &[f64]| -> f64 {
                coefficients.col(target).iter().zip(point).map(|(beta, x)| beta * x).sum()
            };
            (y.origin[target] - at(&x.origin)) + (y.offset[target] - at(&x.offset))
        };
        Ok((0..self.targets()).map(intercept).collect())
    }

    /// V, one column a direction. The row of a constant feature is zero.
    pub fn right_vectors(&self) -> Mat<f64> {
        let undo = |&factor: &f64| if factor > 0.0 { factor.recip() } else { 0.0 };
        let mut vectors = self.basis();
        linalg::scale_rows(&mut vectors, &self.frame.factors.iter().map(undo).collect::<Vec<_>>());
        vectors
    }

    fn basis(&self) -> Mat<f64> {
        match &self.right {
            Right::Explicit(basis) => basis.clone(),
            Right::Implicit(_) => self.apply_basis(
                Mat::identity(self.spectrum().rank(), self.spectrum().rank()).as_ref(),
            ),
        }
    }

    fn apply_basis(&self, coordinates: MatRef<'_, f64>) -> Mat<f64> {
        match &self.right {
            Right::Explicit(basis) => multiply_threaded(basis.as_ref(), coordinates),
            Right::Implicit(data) => wide::expand(self, data, coordinates),
        }
    }

    fn check_columns(&self, features: usize, targets: usize) -> Result<()> {
        Error::check_length("features", features, "in the decomposition", self.features())?;
        Error::check_length("targets", targets, "in the decomposition", self.targets())
    }
}
