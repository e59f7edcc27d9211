//! A target's coefficients, which for wide data with many targets are worked out on first use.

use std::convert::Infallible;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use spectral_core::{DualRows, Mat, Result};
use spectral_linalg::{cached, column, multiply};

/// The coefficients of one target. It is used as a `Vec<f64>`.
///
/// With n rows, the coefficients of any number of targets are combinations of n vectors. Where
/// features and targets both far outnumber the rows, those two factors are much smaller than their
/// product, and predict faster. The product is then formed only if a coefficient is read.
#[derive(Clone, Default)]
pub struct Coefficients {
    own: Vec<f64>,
    /// The factors that stand in for `own`, and the place of this target in them.
    factored: Option<(Arc<Factors>, usize)>,
}

/// The coefficients of some targets, as `basis · weights`.
pub(crate) struct Factors {
    pub basis: Arc<DualRows>,
    pub weights: Mat<f64>,
    /// What each target's coefficients give at the features' means.
    at_means: Vec<f64>,
    product: OnceLock<Vec<Vec<f64>>>,
}

impl Coefficients {
    /// One for each column of `basis · weights`, for features with these `means`.
    pub(crate) fn factored(
        basis: Arc<DualRows>,
        weights: Mat<f64>,
        means: &[f64],
    ) -> Result<Vec<Self>> {
        let at_means =
            multiply(basis.products(column(means).transpose())?.as_ref(), weights.as_ref());
        let at_means = at_means.row(0).iter().copied().collect();
        let factors = Arc::new(Factors { basis, weights, at_means, product: OnceLock::new() });
        let one = |at| Self { own: Vec::new(), factored: Some((Arc::clone(&factors), at)) };
        Ok((0..factors.weights.ncols()).map(one).collect())
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.factored.as_ref().map_or(self.own.len(), |own| own.0.basis.shape().0)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether they are held as factors, so that the first reading takes time and memory.
    pub fn is_factored(&self) -> bool {
        self.factored.is_some()
    }

    pub(crate) fn at_means(&self) -> Option<f64> {
        self.factored.as_ref().map(|(factors, at)| factors.at_means[*at])
    }

    /// The factors whose columns are `all` of these, in order.
    pub(crate) fn shared<'a>(all: impl Iterator<Item = &'a Self>) -> Option<&'a Factors> {
        let all: Vec<_> = all.map(|one| one.factored.as_ref()).collect::<Option<_>>()?;
        let first = &all.first()?.0;
        let is_next = |(at, own): (usize, &&(_, _))| Arc::ptr_eq(&own.0, first) && own.1 == at;
        (all.len() == first.weights.ncols() && all.iter().enumerate().all(is_next)).then_some(first)
    }
}

impl Factors {
    fn product(&self) -> &[Vec<f64>] {
        let columns = |weights| {
            let some = self.basis.coefficients(weights).expect("the weights are those of its rows");
            (0..some.ncols()).map(move |at| some.col_as_slice(at).to_vec())
        };
        let all = || Ok(self.weights.par_col_chunks(256).flat_map_iter(columns).collect());
        let Ok(all) = cached::<_, Infallible>(&self.product, all);
        all
    }
}

impl Deref for Coefficients {
    type Target = Vec<f64>;

    fn deref(&self) -> &Vec<f64> {
        self.factored.as_ref().map_or(&self.own, |(factors, at)| &factors.product()[*at])
    }
}

impl DerefMut for Coefficients {
    fn deref_mut(&mut self) -> &mut Vec<f64> {
        if self.is_factored() {
            *self = self.to_vec().into();
        }
        &mut self.own
    }
}

impl From<Vec<f64>> for Coefficients {
    fn from(own: Vec<f64>) -> Self {
        Self { own, factored: None }
    }
}

impl From<Coefficients> for Vec<f64> {
    fn from(mut coefficients: Coefficients) -> Self {
        std::mem::take(&mut *coefficients)
    }
}

impl<'a> IntoIterator for &'a Coefficients {
    type Item = &'a f64;
    type IntoIter = std::slice::Iter<'a, f64>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl IntoIterator for Coefficients {
    type Item = f64;
    type IntoIter = std::vec::IntoIter<f64>;

    fn into_iter(self) -> Self::IntoIter {
        Vec::from(self).into_iter()
    }
}

impl PartialEq for Coefficients {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl fmt::Debug for Coefficients {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
