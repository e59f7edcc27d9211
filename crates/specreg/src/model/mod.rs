//! A fitted model with its names.

mod calibration;
mod classes;
mod describe;
mod domain;
mod fitting;
mod json;
mod kernel;
mod parts;
mod report;
mod storage;
mod structure;

use serde::{Deserialize, Serialize};
use spectral_fit::{Classes, Diagnostics, HeldOutRows, Intervals};
use spectral_io::{Recipe, Target};

use self::calibration::Calibration;
pub use self::calibration::LocalWidths;
use self::parts::Part;
pub use self::structure::FixedEffect;
use self::structure::Structure;
use crate::{Error, Result};

/// A linear model for each target, with the names of its columns and the steps that make its
/// features from a table.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    stored: spectral_io::Model,
    parts: Vec<Part>,
    structure: Structure,
    calibration: Calibration,
    classes: Option<Classes>,
    record: FitRecord,
}

/// What a fit knows that its file doesn't keep. Pickles hold this type and those inside it as they
/// are, so their fields can't change: anything new goes in a section of the snapshot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct FitRecord {
    notes: Vec<String>,
    /// One for each target, or none for a model that was loaded.
    targets: Vec<Details>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Details {
    held_out: Option<HeldOutRows>,
    diagnostics: Option<Diagnostics>,
    /// Set if the target has other rows than the first, or bands, and so another spectrum.
    singular_values: Option<Vec<f64>>,
}

impl Model {
    /// The fit of each target.
    pub fn targets(&self) -> &[Target] {
        &self.stored.targets
    }

    /// The number of rows that were fitted, for at least one target.
    pub fn rows(&self) -> usize {
        self.stored.rows
    }

    /// The number of rows that were dropped for missing values.
    pub fn dropped_rows(&self) -> usize {
        self.stored.dropped_rows
    }

    /// The number of features, which is that of the first target's coefficients.
    pub fn features(&self) -> usize {
        self.targets().first().map_or(0, |target| target.coefficients.len())
    }

    /// The number of columns of X that the recipe makes of a table. They are the features too,
    /// unless there are [feature maps](Self::feature_maps).
    pub fn columns(&self) -> usize {
        self.stored.recipe.features()
    }

    /// The name of each feature, in the order of the coefficients.
    pub fn feature_names(&self) -> Vec<String> {
        self.feature_maps(0).names(self.stored.recipe.feature_names())
    }

    /// Each feature's standard deviation, or root mean square without an intercept.
    pub fn feature_spreads(&self) -> &[f64] {
        &self.stored.spreads
    }

    /// How to make the features from a table, for [`spectral_io::Predictors`].
    pub fn recipe(&self) -> &Recipe {
        &self.stored.recipe
    }

    /// Whether columns were standardised.
    pub fn is_scaled(&self) -> bool {
        self.stored.scaled
    }

    /// Whether an intercept was fitted.
    pub fn has_intercept(&self) -> bool {
        self.stored.fit_intercept
    }

    /// The rank of the prepared design, on the first target's rows. A matrix-free fit has none.
    pub fn rank(&self) -> Option<usize> {
        self.stored.rank
    }

    /// The singular values that go with [`rank`](Self::rank).
    pub fn singular_values(&self) -> Option<&[f64]> {
        self.stored.rank.map(|_| &self.stored.singular_values[..])
    }

    /// What may make the model or its score misleading.
    pub fn warnings(&self) -> &[String] {
        &self.stored.warnings
    }

    /// What the fit decided or noticed that says nothing against the model. One that was loaded
    /// has none.
    pub fn notes(&self) -> &[String] {
        &self.record.notes
    }

    /// A target's [held-out predictions](spectral_fit::TargetModel::held_out). Rows are numbered
    /// as in the input, dropped ones included. A model that was loaded has none.
    pub fn held_out(&self, target: usize) -> Option<&HeldOutRows> {
        self.record.targets.get(target)?.held_out.as_ref()
    }

    /// Why a target's filter is what it is. Only the first few targets have this, and none of a
    /// model that was loaded.
    pub fn diagnostics(&self, target: usize) -> Option<&Diagnostics> {
        self.record.targets.get(target)?.diagnostics.as_ref()
    }

    /// For each target, half the width of the interval about a prediction that covers a new
    /// response with probability `level`.
    pub fn half_widths(&self, level: f64) -> Result<Vec<f64>> {
        let one = |target: &Target| {
            let table = target.intervals.as_ref().ok_or_else(|| {
                spectral_core::Error::Unsuitable(
                    "the model has no intervals, since no rows were held out; fit it again with the rule loo or cv".into(),
                )
            })?;
            Intervals::from_parts(table.residuals, table.quantiles.clone())?.half_width(level)
        };
        let named = |target: &Target| {
            one(target).map_err(|cause| match cause {
                spectral_core::Error::Unsuitable(_) if self.targets().len() > 1 => {
                    Error::Column { role: "target", name: target.name.clone(), cause }
                }
                cause => cause.into(),
            })
        };
        self.targets().iter().map(named).collect()
    }
}
