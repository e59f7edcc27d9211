//! The columns that `predict` writes, and their values for a block of rows.

use std::sync::Arc;

use specreg::spectral_fit::{Diagnosis, History, Predictor, StandardErrors};
use specreg::{Mat, Model, Result};

use super::block::{Block, Features};
use crate::failure::refusal;
use crate::labels;
use crate::sink::Value;

/// Rows are predicted about so many results at a time, since targets can far outnumber columns.
const BLOCK: usize = 1 << 20;

#[derive(clap::Args)]
#[command(next_help_heading = "More columns")]
pub struct Extras {
    /// Add an interval that covers a new response with this probability, such as 0.9
    #[arg(long, value_name = "LEVEL", allow_negative_numbers = true)]
    interval: Option<f64>,
    /// Let the interval's width follow the prediction
    #[arg(long, requires = "interval")]
    local: bool,
    /// Add the standard error of the fitted mean, and its reliability; needs fit --uncertainty
    #[arg(long)]
    se: bool,
    /// Add the parts that sum to the prediction: the fixed columns', then the features' or each band's
    #[arg(long)]
    parts: bool,
    /// Add T², Q and whether the row lies outside the model
    #[arg(long)]
    diagnostics: bool,
}

/// Half the width of a target's interval about a prediction.
type HalfWidth = Arc<dyn Fn(usize, f64) -> f64>;

/// A predictor with the rows that its delays reach back to.
struct Running(Predictor, History);

impl Running {
    fn new(predictor: Predictor) -> Self {
        Self(predictor, History::default())
    }

    fn predict(&mut self, block: &Block<'_>) -> Result<Mat<f64>> {
        Ok(match block.x {
            Features::Dense(x) => self.0.predict_runs(x, block.runs.as_deref(), &mut self.1)?,
            Features::Sparse(x) => self.0.predict_operator(x)?,
        })
    }
}

pub struct Columns<'a> {
    model: &'a Model,
    extras: &'a Extras,
    whole: Running,
    half_width: Option<HalfWidth>,
    parts: Vec<(String, Running)>,
    history_of_errors: History,
}

/// The results for a block. Matrices have a column for each target.
pub struct Predicted<'a> {
    pub values: Mat<f64>,
    /// A classifier's levels, and a column of probabilities for each.
    pub classes: Option<(&'a [String], Mat<f64>)>,
    /// Empty if the model doesn't know its domain.
    pub diagnoses: Vec<Diagnosis>,
    shows_diagnoses: bool,
    half_width: Option<HalfWidth>,
    errors: Option<StandardErrors>,
    parts: Vec<Mat<f64>>,
}

impl Extras {
    fn check(&self, model: &Model) -> Result<()> {
        let of_numbers =
            [("--interval", self.interval.is_some()), ("--se", self.se), ("--parts", self.parts)];
        if let Some((flag, _)) = of_numbers.iter().find(|one| one.1 && model.classes().is_some()) {
            return Err(refusal(format!(
                "{flag} is for a target of numbers, but this model predicts classes; their probabilities say how sure it is"
            )));
        }
        if self.se && !model.has_uncertainty() {
            return Err(refusal("--se needs a model that was fitted with --uncertainty"));
        }
        if self.diagnostics {
            model.require_domain()?;
        }
        Ok(())
    }

    fn half_width(&self, model: &Model, level: f64) -> Result<HalfWidth> {
        if self.local {
            let widths = model.local_widths(level)?;
            return Ok(Arc::new(move |target, prediction| widths.at(target, prediction)));
        }
        let widths = model.half_widths(level)?;
        Ok(Arc::new(move |target, _| widths[target]))
    }
}

impl<'a> Columns<'a> {
    pub fn new(model: &'a Model, extras: &'a Extras) -> Result<Self> {
        extras.check(model)?;
        let parts = if extras.parts { model.part_predictors()? } else { Vec::new() };
        Ok(Self {
            model,
            extras,
            whole: Running::new(model.predictor()?),
            half_width: extras.interval.map(|level| extras.half_width(model, level)).transpose()?,
            parts: parts.into_iter().map(|(name, part)| (name, Running::new(part))).collect(),
            history_of_errors: History::default(),
        })
    }

    pub fn names(&self) -> Vec<String> {
        let mut names = Vec::new();
        if let Some((name, classes)) = self.model.class_target().zip(self.model.classes()) {
            names.push(name.to_owned());
            names.extend(labels::probability_names(name, classes.levels()));
        } else {
            let mut endings = Vec::new();
            endings.extend(self.half_width.iter().flat_map(|_| ["lower", "upper"]));
            endings.extend(["se", "reliability"].into_iter().filter(|_| self.extras.se));
            endings.extend(self.parts.iter().map(|part| &part.0[..]));
            for target in self.model.targets() {
                names.push(target.name.clone());
                names.extend(endings.iter().map(|ending| format!("{}_{ending}", target.name)));
            }
        }
        names.extend(
            ["t2", "q", "outside"]
                .map(String::from)
                .into_iter()
                .filter(|_| self.extras.diagnostics),
        );
        names
    }

    /// Whether the rows of a sparse matrix must be written out.
    pub fn needs_dense(&self) -> bool {
        self.extras.se || !self.model.feature_maps(0).is_empty()
    }

    pub fn block_rows(&self) -> usize {
        let written_out = if self.needs_dense() { self.model.columns() } else { 0 };
        (BLOCK / (self.names().len() + written_out)).max(64)
    }

    pub fn predict(&mut self, block: &Block<'_>) -> Result<Predicted<'a>> {
        let (model, values) = (self.model, self.whole.predict(block)?);
        let classes = match model.classes() {
            Some(classes) => Some((classes.levels(), classes.probabilities(values.as_ref())?)),
            None => None,
        };
        let diagnoses = match (model.domain(), block.x) {
            (None, _) => Vec::new(),
            (Some(domain), Features::Dense(x)) => domain.diagnose(x)?,
            (Some(domain), Features::Sparse(x)) => domain.diagnose_sparse(x)?,
        };
        let errors = match block.x {
            Features::Dense(x) if self.extras.se => Some(model.standard_errors(
                x,
                block.runs.as_deref(),
                &mut self.history_of_errors,
            )?),
            _ => None,
        };
        Ok(Predicted {
            values,
            classes,
            diagnoses,
            shows_diagnoses: self.extras.diagnostics,
            half_width: self.half_width.clone(),
            errors,
            parts: self
                .parts
                .iter_mut()
                .map(|part| part.1.predict(block))
                .collect::<Result<_>>()?,
        })
    }
}

impl Predicted<'_> {
    pub fn half_width(&self, row: usize, target: usize) -> Option<f64> {
        self.half_width.as_ref().map(|width| width(target, self.values[(row, target)]))
    }

    /// One row, in the order of [`Columns::names`].
    pub fn cells(&self, row: usize) -> impl Iterator<Item = Value<'_>> {
        let of_target = move |target: usize| {
            let (at, value) = ((row, target), self.values[(row, target)]);
            let ends = self.half_width(row, target).map(|width| [value - width, value + width]);
            let errors = self.errors.as_ref().map(|own| [own.errors[at], own.reliability[at]]);
            let more = ends.into_iter().chain(errors).flatten();
            [value].into_iter().chain(more).chain(self.parts.iter().map(move |part| part[at]))
        };
        let targets = if self.classes.is_some() { 0 } else { self.values.ncols() };
        let classes = (self.classes.iter())
            .flat_map(move |(levels, all)| labels::cells(levels, move |level| all[(row, level)]));
        let diagnosis = self.diagnoses.get(row).filter(|_| self.shows_diagnoses);
        let diagnosis =
            diagnosis.into_iter().flat_map(|own| [own.t2, own.q, f64::from(own.outside)]);
        classes.chain((0..targets).flat_map(of_target).chain(diagnosis).map(Value::Number))
    }
}
