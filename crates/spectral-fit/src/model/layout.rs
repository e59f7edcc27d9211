//! The part that each feature plays in a fit.

use serde::{Deserialize, Serialize};

/// Columns that share a prior variance.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Band {
    pub(crate) name: String,
    pub(crate) columns: Vec<usize>,
}

impl Band {
    /// From a name and the indices of its columns, counted from 0.
    pub fn new(name: impl Into<String>, columns: Vec<usize>) -> Self {
        Self { name: name.into(), columns }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its columns.
    pub fn columns(&self) -> &[usize] {
        &self.columns
    }
}

/// Which features are fitted without shrinkage, and which belong to each band.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    pub(crate) fixed: Vec<usize>,
    pub(crate) bands: Vec<Band>,
}

impl Layout {
    /// The fixed features, in increasing order.
    pub fn fixed(&self) -> &[usize] {
        &self.fixed
    }

    /// The bands. There are none unless some were asked for.
    pub fn bands(&self) -> &[Band] {
        &self.bands
    }

    /// The features that are not fixed, out of `count`.
    pub(crate) fn shrunk(&self, count: usize) -> Vec<usize> {
        (0..count).filter(|feature| self.fixed.binary_search(feature).is_err()).collect()
    }
}
