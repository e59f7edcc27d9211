//! The settings that change the features, and so the directions that a filter acts on.

use spectral_signal::Preprocessing;

use super::Regression;
use crate::plan::Settings;

impl Regression {
    /// Preprocesses each row as a spectrum. The steps are part of the model, and what they learn
    /// from the rows is learnt afresh in each fold. Fixed columns pass through untouched.
    pub fn preprocess(self, steps: Preprocessing) -> Self {
        Self(Settings { preprocess: Some(steps), ..self.0 })
    }

    /// Replaces the features by copies of them from so many rows before, one delay after another,
    /// padded with zeros at the start of each group. Folds are then contiguous.
    ///
    /// Fixed columns are not delayed: they keep their places in the first copy, and are left out of
    /// the others.
    pub fn delays(self, delays: Vec<usize>) -> Self {
        Self(Settings { delays: Some(delays), ..self.0 })
    }

    /// Whether there are delays, so that no row may be missing from the sequence.
    pub fn has_delays(&self) -> bool {
        self.0.delays.is_some()
    }

    /// Fits these columns, counted from 0, without shrinkage.
    pub fn fixed(mut self, mut columns: Vec<usize>) -> Self {
        columns.sort_unstable();
        columns.dedup();
        self.0.layout.fixed = columns;
        self
    }
}
