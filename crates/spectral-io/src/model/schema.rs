//! The sections of a linear model. A change to a type here changes the format: add a section.
//!
//! bincode stays inside this module.

use bincode::config::{self, Configuration, Fixint, LittleEndian};
use serde::{Deserialize, Serialize};

use super::container::{OwnedSection, Section};
use super::{Intervals, Model, Score, Target};
use crate::Recipe;
use crate::recipe::Column;

/// Every length takes eight bytes, so what is decoded is at most a few times the file's size.
const CONFIG: Configuration<LittleEndian, Fixint> = config::standard().with_fixed_int_encoding();

/// The sections that are read here. Any other is an extension.
const OWN: [&str; 5] = ["recipe", "fit", "targets", "alleles", "labels"];

#[derive(Serialize, Deserialize)]
struct RecipeV1<'a> {
    #[serde(borrow)]
    columns: Vec<ColumnV1<'a>>,
    targets: Vec<(&'a str, u64)>,
    width: u64,
    named: bool,
    identifiers: Vec<&'a str>,
    na: Vec<&'a str>,
    marks: Option<(u8, u8)>,
}

#[derive(Serialize, Deserialize)]
struct ColumnV1<'a> {
    name: &'a str,
    position: u64,
    levels: Vec<&'a str>,
    fill: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
struct FitV1<'a> {
    rows: u64,
    dropped_rows: u64,
    scaled: bool,
    fit_intercept: bool,
    rank: Option<u64>,
    singular_values: Vec<f64>,
    spreads: Vec<f64>,
    #[serde(borrow)]
    warnings: Vec<&'a str>,
}

#[derive(Serialize, Deserialize)]
struct TargetV1<'a> {
    name: &'a str,
    rows: u64,
    filter: &'a str,
    strength: Option<f64>,
    intercept: f64,
    coefficients: Vec<f64>,
    dof: Option<f64>,
    /// The rule, the mean squared error, R², and whether it was used for tuning.
    score: Option<(&'a str, f64, Option<f64>, bool)>,
    members: Vec<&'a str>,
    intervals: Option<(u64, Vec<f64>)>,
}

fn borrowed(texts: &[String]) -> Vec<&str> {
    texts.iter().map(String::as_str).collect()
}

fn owned(texts: Vec<&str>) -> Vec<String> {
    texts.into_iter().map(str::to_owned).collect()
}

fn narrow(number: u64) -> usize {
    usize::try_from(number).unwrap_or(usize::MAX)
}

pub(super) fn is_own(name: &[u8]) -> bool {
    OWN.iter().any(|own| own.as_bytes() == name)
}

pub(super) fn write(name: &str, value: impl Serialize) -> Result<OwnedSection, String> {
    let body = bincode::serde::encode_to_vec(value, CONFIG).map_err(|error| error.to_string())?;
    Ok((name.into(), body))
}

/// Text is borrowed and serde grows a list as it reads, so no claimed length is ever allocated.
pub(super) fn read<'a, T: Deserialize<'a>>(name: &str, body: &'a [u8]) -> Result<T, String> {
    let config = CONFIG.with_limit::<{ u32::MAX as usize }>();
    match bincode::serde::borrow_decode_from_slice(body, config) {
        Ok((value, read)) if read == body.len() => Ok(value),
        _ => Err(format!("its section named {name} can't be decoded")),
    }
}

pub(super) fn encode(model: &Model) -> Result<Vec<OwnedSection>, String> {
    let recipe = &model.recipe;
    let columns = recipe.columns.iter().map(|column| ColumnV1 {
        name: &column.name,
        position: column.position as u64,
        levels: borrowed(&column.levels),
        fill: column.fill.clone(),
    });
    let recipe = RecipeV1 {
        columns: columns.collect(),
        targets: recipe
            .targets
            .iter()
            .map(|(name, position)| (name.as_str(), *position as u64))
            .collect(),
        width: recipe.width as u64,
        named: recipe.named,
        identifiers: borrowed(&recipe.identifiers),
        na: borrowed(&recipe.na),
        marks: recipe.marks,
    };
    let fit = FitV1 {
        rows: model.rows as u64,
        dropped_rows: model.dropped_rows as u64,
        scaled: model.scaled,
        fit_intercept: model.fit_intercept,
        rank: model.rank.map(|rank| rank as u64),
        singular_values: model.singular_values.clone(),
        spreads: model.spreads.clone(),
        warnings: borrowed(&model.warnings),
    };
    let targets = model.targets.iter().map(|target| TargetV1 {
        name: &target.name,
        rows: target.rows as u64,
        filter: &target.filter,
        strength: target.strength,
        intercept: target.intercept,
        coefficients: target.coefficients.clone(),
        dof: target.dof,
        score: target
            .score
            .as_ref()
            .map(|score| (score.rule.as_str(), score.mse, score.r2, score.used_for_tuning)),
        members: borrowed(&target.members),
        intervals: target
            .intervals
            .as_ref()
            .map(|table| (table.residuals as u64, table.quantiles.clone())),
    });
    let targets: Vec<_> = targets.collect();
    let mut sections =
        vec![write("recipe", recipe)?, write("fit", fit)?, write("targets", targets)?];
    if !model.recipe.alleles.is_empty() {
        sections.push(write("alleles", &model.recipe.alleles)?);
    }
    let labels = (model.recipe.id_name(), model.recipe.groups_name());
    if labels != (None, None) {
        sections.push(write("labels", labels)?);
    }
    Ok(sections)
}

fn section<'a, T: Deserialize<'a>>(sections: &[Section<'a>], name: &str) -> Result<T, String> {
    let mut found = sections.iter().filter(|section| section.0 == name.as_bytes());
    let (Some(&(_, bytes)), None) = (found.next(), found.next()) else {
        return Err(format!("it must have one section named {name}"));
    };
    read(name, bytes)
}

fn optional<'a, T: Deserialize<'a> + Default>(
    sections: &[Section<'a>],
    name: &str,
) -> Result<T, String> {
    let is_there = sections.iter().any(|section| section.0 == name.as_bytes());
    if is_there { section(sections, name) } else { Ok(T::default()) }
}

pub(super) fn decode(sections: &[Section<'_>]) -> Result<Model, String> {
    let recipe: RecipeV1<'_> = section(sections, "recipe")?;
    let fit: FitV1<'_> = section(sections, "fit")?;
    let targets: Vec<TargetV1<'_>> = section(sections, "targets")?;
    let alleles: Vec<[&str; 2]> = optional(sections, "alleles")?;
    let (id, groups): (Option<&str>, Option<&str>) = optional(sections, "labels")?;
    let columns = recipe.columns.into_iter().map(|column| Column {
        name: column.name.to_owned(),
        position: narrow(column.position),
        levels: owned(column.levels),
        fill: column.fill,
    });
    let targets = targets.into_iter().map(|target| Target {
        name: target.name.to_owned(),
        rows: narrow(target.rows),
        filter: target.filter.to_owned(),
        strength: target.strength,
        intercept: target.intercept,
        coefficients: target.coefficients,
        dof: target.dof,
        score: target.score.map(|(rule, mse, r2, tuned)| Score::new(rule, mse, r2, tuned)),
        members: owned(target.members),
        intervals: target
            .intervals
            .map(|(residuals, quantiles)| Intervals::new(narrow(residuals), quantiles)),
    });
    Ok(Model {
        recipe: Recipe {
            columns: columns.collect(),
            targets: recipe
                .targets
                .into_iter()
                .map(|(name, position)| (name.to_owned(), narrow(position)))
                .collect(),
            width: narrow(recipe.width),
            named: recipe.named,
            identifiers: owned(recipe.identifiers),
            na: owned(recipe.na),
            marks: recipe.marks,
            alleles: alleles.into_iter().map(|pair| pair.map(str::to_owned)).collect(),
            id: id.map(str::to_owned),
            groups: groups.map(str::to_owned),
        },
        rows: narrow(fit.rows),
        dropped_rows: narrow(fit.dropped_rows),
        scaled: fit.scaled,
        fit_intercept: fit.fit_intercept,
        rank: fit.rank.map(narrow),
        singular_values: fit.singular_values,
        spreads: fit.spreads,
        warnings: owned(fit.warnings),
        targets: targets.collect(),
    })
}
