//! How columns are prepared, and by which route they are decomposed.

use serde::{Deserialize, Serialize};

use crate::decomposition::{tall, wide};
use crate::summary::Moments;
use crate::{Data, Decomposition, Error, Result, Rows, Summary};

/// How rows are reduced to a small square factor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Route {
    /// XᵀX, or XXᵀ for wide data. It is the fastest, but squares the condition number, so it is
    /// refused when that would cost more than six of the sixteen digits.
    #[default]
    Gram,
    /// Householder QR, which is backward stable.
    Qr,
}

/// The settings of a decomposition. The default takes X as given.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Method {
    pub(crate) intercept: bool,
    pub(crate) scale: bool,
    pub(crate) emphasis: Option<usize>,
    pub(crate) route: Route,
    pub(crate) threaded: bool,
}

impl Method {
    /// No centring and no scaling.
    pub fn new() -> Self {
        Self::default()
    }

    /// Centres X and Y by their weighted means, which fits an unpenalised intercept.
    pub fn intercept(self, intercept: bool) -> Self {
        Self { intercept, ..self }
    }

    /// Divides each column by its weighted population standard deviation, or by its root mean
    /// square if there is no intercept. Coefficients stay in the data's own units.
    pub fn scale(self, scale: bool) -> Self {
        Self { scale, ..self }
    }

    /// Also multiplies each column by the absolute value of its correlation with a target, and
    /// keeps that target only. The spectrum then depends on y.
    pub fn emphasise(self, target: usize) -> Self {
        Self { emphasis: Some(target), ..self }
    }

    /// The route to try first. The answer is the same; naming [`Route::Qr`] saves a wasted attempt
    /// on data that is known to need it.
    pub fn route(self, route: Route) -> Self {
        Self { route, ..self }
    }

    /// Lets a large eigenproblem use all threads. Without this, results have the same bits on any
    /// number of threads.
    pub fn threaded_solver(self, threaded: bool) -> Self {
        Self { threaded, ..self }
    }

    /// Whether data of this size has more features than independent rows.
    fn is_wide(&self, rows: usize, features: usize) -> bool {
        rows < features + usize::from(self.intercept)
    }

    /// Decomposes rows in memory. Wide data is borrowed, not copied.
    pub fn decompose<'a>(&self, data: &Data<'a>) -> Result<Decomposition<'a>> {
        if self.is_wide(data.len(), data.x().ncols()) {
            self.or_by_qr(|method| wide::decompose(data, method))
        } else {
            self.or_by_qr(|method| method.decompose_summary(&method.summarise(data)?))
        }
    }

    /// Decomposes any source of rows, replaying it if the Gram route turns out to be unsafe.
    pub fn decompose_rows<'a>(&self, rows: &'a dyn Rows) -> Result<Decomposition<'a>> {
        match rows.in_memory() {
            Some(data) => self.decompose(&data),
            None => self.or_by_qr(|method| method.decompose_summary(&method.summarise(rows)?)),
        }
    }

    /// Decomposes a summary, which has already fixed the route and the centring.
    ///
    /// # Errors
    /// [`Error::IllConditioned`] if it is a Gram summary of data that needs QR.
    pub fn decompose_summary(&self, summary: &Summary) -> Result<Decomposition<'static>> {
        tall::decompose(summary, self)
    }

    /// A summary of no rows, with this method's route and centring.
    pub fn empty_summary(&self, features: usize, targets: usize) -> Summary {
        Summary::empty(features, targets, self.intercept, self.route)
    }

    /// Summarises rows in one pass.
    pub fn summarise(&self, rows: &dyn Rows) -> Result<Summary> {
        let shape = rows.shape();
        let mut summary = self.empty_summary(shape.features, shape.targets);
        rows.scan(&mut |block| summary.absorb(block))?;
        Ok(summary)
    }

    /// Runs `work` with this method, and again by QR if the Gram route was unsafe.
    fn or_by_qr<T>(&self, mut work: impl FnMut(&Self) -> Result<T>) -> Result<T> {
        match work(self) {
            Err(Error::IllConditioned) if self.route == Route::Gram => work(&self.route(Route::Qr)),
            result => result,
        }
    }

    /// The targets that a decomposition keeps, out of `count`.
    pub(crate) fn targets(&self, count: usize) -> Result<std::ops::Range<usize>> {
        match self.emphasis {
            None => Ok(0..count),
            Some(target) if target < count => Ok(target..target + 1),
            Some(target) => Err(Error::setting("the target", target, format!("below {count}"))),
        }
    }

    /// What each centred column is multiplied by: zero for a constant one. `covariance(j)` is the
    /// product of column j with the emphasised target, which is the only one in `y`.
    pub(crate) fn factors(
        &self,
        x: &Moments,
        y: &Moments,
        covariance: impl Fn(usize) -> f64,
    ) -> Vec<f64> {
        let factor = |j| {
            if x.is_constant(j) {
                return 0.0;
            }
            let unit = if self.scale { x.spread(j).recip() } else { 1.0 };
            if self.emphasis.is_none() || y.is_constant(0) {
                return unit;
            }
            unit * covariance(j).abs() / x.norm(j) / y.norm(0)
        };
        (0..x.len()).map(factor).collect()
    }
}
