//! What the report is told about one target.

use std::borrow::Borrow;

use crate::series::numbers;

/// The fit of one target. Every part is optional.
#[derive(Clone, Debug, Default)]
pub struct Target {
    pub(super) name: String,
    pub(super) filter: String,
    pub(super) members: Vec<String>,
    pub(super) degrees_of_freedom: Option<f64>,
    pub(super) score: Option<Score>,
    pub(super) spectrum: Option<Vec<f64>>,
    pub(super) response: Vec<f64>,
    pub(super) noise_sd: Option<f64>,
    pub(super) gains: Vec<f64>,
    pub(super) selection: Option<Selection>,
    pub(super) predicted: Vec<f64>,
    pub(super) observed: Vec<f64>,
    pub(super) coefficients: Vec<f64>,
}

impl Target {
    /// A target with its name and the spec of its filter.
    pub fn new(name: impl Into<String>, filter: impl Into<String>) -> Self {
        Self { name: name.into(), filter: filter.into(), ..Self::default() }
    }

    /// The filters that were averaged, if the filter is an average.
    #[must_use]
    pub fn members(self, members: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { members: super::strings(members), ..self }
    }

    /// The effective degrees of freedom, if they are known.
    #[must_use]
    pub fn degrees_of_freedom(self, degrees_of_freedom: impl Into<Option<f64>>) -> Self {
        Self { degrees_of_freedom: degrees_of_freedom.into(), ..self }
    }

    /// The estimated error on new rows, if there is one.
    #[must_use]
    pub fn score(self, score: impl Into<Option<Score>>) -> Self {
        Self { score: score.into(), ..self }
    }

    /// σ² for each direction, if this target has other rows than the report and so its own spectrum.
    #[must_use]
    pub fn spectrum(self, squared_singular_values: impl IntoIterator<Item: Borrow<f64>>) -> Self {
        Self { spectrum: Some(numbers(squared_singular_values).collect()), ..self }
    }

    /// The response along each direction of the spectrum, uᵢᵀy. Signs are ignored.
    #[must_use]
    pub fn response(self, response: impl IntoIterator<Item: Borrow<f64>>) -> Self {
        Self { response: numbers(response).map(f64::abs).collect(), ..self }
    }

    /// The standard deviation of the noise, in the units of the response, if it is known.
    #[must_use]
    pub fn noise_sd(self, noise_sd: impl Into<Option<f64>>) -> Self {
        Self { noise_sd: noise_sd.into(), ..self }
    }

    /// The filter's gain g along each direction of the spectrum.
    #[must_use]
    pub fn gains(self, gains: impl IntoIterator<Item: Borrow<f64>>) -> Self {
        Self { gains: numbers(gains).collect(), ..self }
    }

    /// The curve that chose the strength, if one did.
    #[must_use]
    pub fn selection(self, selection: impl Into<Option<Selection>>) -> Self {
        Self { selection: selection.into(), ..self }
    }

    /// Held-out predictions and the observations, row by row. Rows with a NaN are left out.
    #[must_use]
    pub fn held_out(
        self,
        predicted: impl IntoIterator<Item: Borrow<f64>>,
        observed: impl IntoIterator<Item: Borrow<f64>>,
    ) -> Self {
        let pairs = numbers(predicted).zip(numbers(observed));
        let (predicted, observed) = pairs.filter(|(p, o)| p.is_finite() && o.is_finite()).unzip();
        Self { predicted, observed, ..self }
    }

    /// The coefficients, in the data's own units and in column order.
    #[must_use]
    pub fn coefficients(self, coefficients: impl IntoIterator<Item: Borrow<f64>>) -> Self {
        Self { coefficients: numbers(coefficients).collect(), ..self }
    }
}

/// An estimate of the error on new rows.
#[derive(Clone, Debug)]
pub struct Score {
    pub(super) rule: String,
    pub(super) rmse: f64,
    pub(super) r2: Option<f64>,
    pub(super) used_for_tuning: bool,
}

impl Score {
    /// A score by `rule`, which is shown as it is given, such as `leave-one-out`.
    pub fn new(rule: impl Into<String>, rmse: f64, r2: impl Into<Option<f64>>) -> Self {
        Self { rule: rule.into(), rmse, r2: r2.into(), used_for_tuning: false }
    }

    /// Marks a score that also chose the strength, and so is a little optimistic.
    #[must_use]
    pub fn used_for_tuning(self, used_for_tuning: bool) -> Self {
        Self { used_for_tuning, ..self }
    }
}

/// The error at each strength that was tried.
#[derive(Clone, Debug)]
pub struct Selection {
    pub(super) strength_name: String,
    pub(super) criterion: String,
    pub(super) strengths: Vec<f64>,
    pub(super) errors: Vec<f64>,
    pub(super) standard_errors: Vec<f64>,
    pub(super) chosen: Option<f64>,
}

impl Selection {
    /// A curve over the strength called `strength_name`, such as `lambda`, in any order.
    pub fn new(
        strength_name: impl Into<String>,
        strengths: impl IntoIterator<Item: Borrow<f64>>,
        errors: impl IntoIterator<Item: Borrow<f64>>,
    ) -> Self {
        let (strengths, errors) = numbers(strengths).zip(numbers(errors)).unzip();
        Self {
            strength_name: strength_name.into(),
            criterion: "mean squared error".into(),
            strengths,
            errors,
            standard_errors: Vec::new(),
            chosen: None,
        }
    }

    /// Names what was minimised, if it is not the mean squared error.
    #[must_use]
    pub fn criterion(self, criterion: impl Into<String>) -> Self {
        Self { criterion: criterion.into(), ..self }
    }

    /// The standard error of each error.
    #[must_use]
    pub fn standard_errors(self, standard_errors: impl IntoIterator<Item: Borrow<f64>>) -> Self {
        Self { standard_errors: numbers(standard_errors).collect(), ..self }
    }

    /// The strength that was chosen (its value, not its index).
    #[must_use]
    pub fn chosen(self, strength: f64) -> Self {
        Self { chosen: Some(strength), ..self }
    }
}
