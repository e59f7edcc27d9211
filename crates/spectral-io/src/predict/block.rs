//! Some rows of new data: their features, and what else was wanted of each.

use spectral_core::MatRef;

use crate::Array;

/// Consecutive rows of the input, every one of them, whether or not it can be predicted.
#[derive(Debug)]
pub struct PredictorBlock {
    pub(super) x: Array,
    /// `None` for a row of empty cells.
    pub(super) rows: Vec<Option<Extras>>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Extras {
    pub(super) usable: bool,
    /// NaN where absent. Empty if the input has no target.
    pub(super) targets: Vec<f64>,
    pub(super) carried: Vec<String>,
    pub(super) id: Option<String>,
    pub(super) group: Option<u64>,
    pub(super) label: Option<String>,
}

impl PredictorBlock {
    /// The features, all finite. A row that can't be predicted is zeros.
    pub fn x(&self) -> MatRef<'_, f64> {
        self.x.view()
    }

    fn extras(&self, row: usize) -> Option<&Extras> {
        self.rows.get(row)?.as_ref()
    }

    /// Whether a row can be predicted.
    pub fn is_usable(&self, row: usize) -> bool {
        self.extras(row).is_some_and(|extras| extras.usable)
    }

    /// A row's observed response, if the input has one.
    pub fn target(&self, row: usize, target: usize) -> Option<f64> {
        self.extras(row)?.targets.get(target).copied().filter(|value| !value.is_nan())
    }

    /// A row's observed class exactly as it is written, if the input has one.
    pub fn label(&self, row: usize) -> Option<&str> {
        self.extras(row)?.label.as_deref()
    }

    /// A row's id, if the input is PLINK's or has the column that named the training rows.
    pub fn id(&self, row: usize) -> Option<&str> {
        self.extras(row)?.id.as_deref().filter(|id| !id.is_empty())
    }

    /// A code for a row's group, if it has one. Only equality of codes matters.
    pub fn group(&self, row: usize) -> Option<u64> {
        self.extras(row)?.group
    }

    /// A row's text in one of the [carried columns](super::Predictors::carried_names).
    pub fn carried(&self, row: usize, column: usize) -> &str {
        self.extras(row).and_then(|extras| extras.carried.get(column)).map_or("", String::as_str)
    }
}
