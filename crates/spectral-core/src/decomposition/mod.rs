//! The spectrum of a design with the responses projected on it, and coefficients from the two.

mod centres;
mod coefficients;
mod completion;
mod counts;
mod deflation;
mod directions;
mod dual_rows;
mod factored;
mod fixed;
mod frame;
mod graded;
mod held_out;
mod implicit;
mod kernel;
mod left;
mod left_out;
mod pass;
mod polish;
mod projection;
mod refine;
mod right;
mod routes;
mod second_gram;
mod tall;
mod tall_gram;
mod trust;
mod weak_sums;
mod wide;
mod wide_gram;

pub use dual_rows::DualRows;
use faer::{Mat, MatRef};
use frame::Frame;
pub use held_out::HeldOut;
use left::Left;
pub use left_out::UnseenRow;
pub use projection::Projection;
use right::{Form, Right};

use crate::{
    Data, Error, GRAM_CONDITION, Method, Need, Response, Responses, Result, Route, Spectrum,
};

/// X = UΣVᵀ and UᵀY, from which every filter's coefficients follow cheaply.
///
/// Here X is the design as [`Method`] prepared it: centred, scaled, and with rows multiplied by
/// √w. Any fixed columns are projected out of it and of Y. Coefficients always come back in the
/// data's own units.
#[derive(Clone, Debug)]
pub struct Decomposition<'a> {
    responses: Responses,
    frame: Frame,
    right: Right<'a>,
    /// U, which only wide data keeps.
    left: Option<Left>,
    /// What stands in for both U and V, if only ridge is wanted.
    factored: Option<std::sync::Arc<factored::Factored>>,
    route: Route,
    /// About how far from orthonormal the U of replayed rows is, in units of ε.
    growth: f64,
}

/// Whether singular vectors are formed only on first use. With few `targets` they may never be.
fn defers_vectors(method: &Method, targets: usize, rank: usize) -> bool {
    method.need != Need::Everything && (targets == 1 || 16 * targets <= rank)
}

/// Keeps some columns of a matrix, which are listed in increasing order.
fn keep_columns(mut matrix: Mat<f64>, kept: &[usize]) -> Mat<f64> {
    for (to, &from) in kept.iter().enumerate() {
        faer::perm::swap_cols_idx(matrix.as_mut(), to, from);
    }
    matrix.truncate(matrix.nrows(), kept.len());
    matrix
}

impl<'a> Decomposition<'a> {
    /// Decomposes `x` as given, with no centring or scaling. `y` has one column a target, and may
    /// have none. [`Method`] has the other options.
    pub fn new(x: MatRef<'a, f64>, y: MatRef<'a, f64>) -> Result<Self> {
        Method::new().decompose(&Data::new(x, y)?)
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

    /// The fixed columns that are constant, or that depend on those before them. Their
    /// coefficients are zero.
    pub fn dependent_fixed(&self) -> &[usize] {
        &self.frame.fixed.dependent
    }

    /// Whether X held a kernel's values, so that coefficients are dual.
    pub fn is_kernel(&self) -> bool {
        self.frame.kernel
    }

    /// The rank of the fixed columns, not counting an intercept.
    pub fn fixed_rank(&self) -> usize {
        self.frame.fixed.rank()
    }

    /// What each centred column was multiplied by. It is zero for one that is constant or fixed.
    pub fn column_factors(&self) -> &[f64] {
        &self.frame.factors
    }

    /// Each feature's mean, or zero without an intercept.
    pub fn feature_means(&self) -> Vec<f64> {
        (0..self.features()).map(|j| self.frame.x.mean(j)).collect()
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
    fn target_means(&self) -> Vec<f64> {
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

    fn check_columns(&self, features: usize, targets: usize) -> Result<()> {
        Error::check_length("features", features, "in the decomposition", self.features())?;
        Error::check_length("targets", targets, "in the decomposition", self.targets())
    }
}
