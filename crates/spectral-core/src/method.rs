//! How columns are prepared, and by which route they are decomposed.

use crate::{Error, Need, Result, Route, Rows, Summary};

/// The settings of a decomposition. The default takes X as given.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Method {
    pub(crate) intercept: bool,
    pub(crate) scale: bool,
    pub(crate) emphasis: Option<usize>,
    pub(crate) route: Route,
    pub(crate) threaded: bool,
    pub(crate) need: Need,
    pub(crate) penalties: Option<usize>,
    pub(crate) for_score: bool,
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

    /// Settles for less than every direction, where that is faster.
    pub fn need(self, need: Need) -> Self {
        Self { need, ..self }
    }

    /// Says how many `penalties` [`Need::Ridge`] will be used at. For a few, wide data is
    /// [factored](crate::Decomposition::is_factored) at each, and its spectrum is left empty.
    pub fn only_ridge(self, penalties: Option<usize>) -> Self {
        Self { penalties, ..self }
    }

    /// Says that a fit under [`Need::Rank`] serves only to give a score. Large wide data is then
    /// rounded to 16 bits, which leaves three or four digits in the fits that it
    /// [trusts](crate::Responses::trusts).
    pub fn for_score(self, for_score: bool) -> Self {
        Self { for_score, ..self }
    }

    /// Lets a large eigenproblem use all threads. Without this, results have the same bits on any
    /// number of threads.
    pub fn threaded_solver(self, threaded: bool) -> Self {
        Self { threaded, ..self }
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

    /// The targets that a decomposition keeps, out of `count`.
    pub(crate) fn targets(&self, count: usize) -> Result<std::ops::Range<usize>> {
        match self.emphasis {
            None => Ok(0..count),
            Some(target) if target < count => Ok(target..target + 1),
            Some(target) => Err(Error::setting("the target", target, format!("below {count}"))),
        }
    }
}
