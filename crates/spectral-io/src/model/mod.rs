//! The model file, and the model as it is in memory.

mod container;
mod extensions;
mod schema;

use std::path::Path;

use serde::{Deserialize, Serialize};

pub use self::extensions::Extensions;
use crate::error::{size, zeros};
use crate::{Error, Input, Output, Recipe, Result, limits};

/// What `predict` and `show` need of a fit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Model {
    /// The names of the features, and how to make them from a table.
    pub recipe: Recipe,
    /// Rows that were fitted.
    pub rows: usize,
    /// Rows that were dropped for missing values.
    pub dropped_rows: usize,
    /// Whether features were standardised for the fit.
    pub scaled: bool,
    /// Whether an intercept was fitted.
    pub fit_intercept: bool,
    /// The rank of the design, if it was decomposed.
    pub rank: Option<usize>,
    /// Its singular values, or none.
    pub singular_values: Vec<f64>,
    /// Each feature's standard deviation, or none.
    pub spreads: Vec<f64>,
    /// What the fit warned of.
    pub warnings: Vec<String>,
    /// One for each of the recipe's targets, in its order.
    pub targets: Vec<Target>,
}

/// The fit of one response.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Target {
    /// The response's name.
    pub name: String,
    /// Rows in which it was present.
    pub rows: usize,
    /// The filter's spec.
    pub filter: String,
    /// The filter's strength, if it has one.
    pub strength: Option<f64>,
    /// The intercept.
    pub intercept: f64,
    /// One for each feature, in the data's own units.
    pub coefficients: Vec<f64>,
    /// The degrees of freedom, if known.
    pub dof: Option<f64>,
    /// The estimated error on new rows.
    pub score: Option<Score>,
    /// The specs of the filters that were averaged, if any.
    pub members: Vec<String>,
    /// What prediction intervals are made from.
    pub intervals: Option<Intervals>,
}

/// An estimate of the error on new rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Score {
    /// How it was estimated, such as `loo`.
    pub rule: String,
    /// The mean squared error.
    pub mse: f64,
    /// R², unless the response is constant.
    pub r2: Option<f64>,
    /// Whether the same estimate chose the strength.
    pub used_for_tuning: bool,
}

/// A table of held-out residuals, of bounded size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Intervals {
    /// How many residuals there were.
    pub residuals: usize,
    /// Order statistics of them.
    pub quantiles: Vec<f64>,
}

impl Target {
    /// A fit with none of the optional parts.
    pub fn new(
        name: impl Into<String>,
        filter: impl Into<String>,
        intercept: f64,
        coefficients: Vec<f64>,
    ) -> Self {
        let (name, filter) = (name.into(), filter.into());
        Self {
            name,
            rows: 0,
            filter,
            strength: None,
            intercept,
            coefficients,
            dof: None,
            score: None,
            members: Vec::new(),
            intervals: None,
        }
    }
}

impl Score {
    /// A score from its parts.
    pub fn new(rule: impl Into<String>, mse: f64, r2: Option<f64>, used_for_tuning: bool) -> Self {
        Self { rule: rule.into(), mse, r2, used_for_tuning }
    }
}

impl Intervals {
    /// A table from its parts.
    pub fn new(residuals: usize, quantiles: Vec<f64>) -> Self {
        Self { residuals, quantiles }
    }
}

impl Model {
    /// A model with none of the optional parts, no rows counted, an intercept and no scaling.
    pub fn new(recipe: Recipe, targets: Vec<Target>) -> Self {
        Self {
            recipe,
            rows: 0,
            dropped_rows: 0,
            scaled: false,
            fit_intercept: true,
            rank: None,
            singular_values: Vec::new(),
            spreads: Vec::new(),
            warnings: Vec::new(),
            targets,
        }
    }

    /// The bytes of its file. A model that could not be loaded again is refused.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.to_bytes_with(&Extensions::default())
    }

    /// The same with more sections.
    pub fn to_bytes_with(&self, more: &Extensions) -> Result<Vec<u8>> {
        let refuse =
            |fault: &str| Error::new("the model", format!("can't be saved, because {fault}"));
        self.check(more).map_err(refuse)?;
        let own = schema::encode(self).map_err(|fault| refuse(&fault))?;
        let bytes = container::pack(own.iter().chain(more.sections()));
        if bytes.len() as u64 > limits::MODEL_BYTES {
            Err(refuse("it is over the limit of 2 GB"))
        } else {
            Ok(bytes)
        }
    }

    /// Reads the bytes of a model file. Messages call it `name`. A file with essential
    /// [`Extensions`] is refused, since its coefficients alone would mislead.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self> {
        Self::from_bytes_with(name, bytes).and_then(|(model, more)| more.finish().map(|()| model))
    }

    /// Reads the bytes of any model file, with its other sections.
    pub fn from_bytes_with(name: &str, bytes: &[u8]) -> Result<(Self, Extensions)> {
        let sections = container::unpack(bytes).map_err(|fault| Error::new(name, fault))?;
        let more = Extensions::read(name, &sections);
        let model = schema::decode(&sections).map_err(|fault| more.damaged(&fault))?;
        model.check(&more).map_err(|fault| more.damaged(fault))?;
        Ok((model, more))
    }

    /// Writes its file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let bytes = self.to_bytes()?;
        let mut output = Output::create(path)?;
        output.put(&bytes)?;
        output.commit()
    }

    /// Reads a model file, as [`from_bytes`](Self::from_bytes) does.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path).and_then(|(model, more)| more.finish().map(|()| model))
    }

    /// Reads any model file, with its other sections.
    pub fn load_with(path: impl AsRef<Path>) -> Result<(Self, Extensions)> {
        let input = Input::open(path)?;
        container::check_magic(&input.head(64)?).map_err(|fault| input.error(fault))?;
        if input.len() > limits::MODEL_BYTES {
            return Err(input
                .error(format!("is {}, over the limit of 2 GB for a model", size(input.len()))));
        }
        let mut bytes = zeros(input.name(), input.len() as usize)
            .map_err(|_| input.error("is too large for the memory available"))?;
        input.read_at(0, &mut bytes)?;
        Self::from_bytes_with(input.name(), &bytes)
    }

    fn check(&self, more: &Extensions) -> Result<(), &'static str> {
        self.recipe.check()?;
        // An essential section may make other features or targets, and its reader checks those.
        let mapped = more.has_essential();
        let first = self.targets.first().filter(|_| mapped);
        let features = first.map_or(self.recipe.features(), |first| first.coefficients.len());
        let finite = |values: &[f64]| values.iter().all(|value| value.is_finite());
        let require = |holds: bool, fault| if holds { Ok(()) } else { Err(fault) };
        require(features > 0 && !self.targets.is_empty(), "it has no features or no targets")?;
        require(
            mapped || self.targets.len() == self.recipe.targets.len(),
            "its targets don't match its recipe",
        )?;
        require(
            mapped || [0, features].contains(&self.spreads.len()),
            "its spreads don't match its features",
        )?;
        require(
            mapped || self.rank.unwrap_or(0).max(self.singular_values.len()) <= features,
            "its rank is above its features",
        )?;
        require(
            finite(&self.spreads) && finite(&self.singular_values),
            "a spread or singular value is not finite",
        )?;
        for target in &self.targets {
            require(
                mapped || target.coefficients.len() == features,
                "its coefficients don't match its features",
            )?;
            require(
                finite(&target.coefficients) && target.intercept.is_finite(),
                "a coefficient is not finite",
            )?;
            let score = target.score.as_ref();
            let figures = [
                target.strength,
                target.dof,
                score.map(|score| score.mse),
                score.and_then(|score| score.r2),
            ];
            require(
                figures.into_iter().flatten().all(f64::is_finite),
                "a strength or score is not finite",
            )?;
            if let Some(Intervals { residuals, quantiles }) = &target.intervals {
                require(
                    finite(quantiles) && quantiles.len() <= *residuals,
                    "an interval table is invalid",
                )?;
            }
        }
        Ok(())
    }
}
