//! The columns that end up in the recipe, and the account of those that don't.

use super::census::Census;
use super::columns::Columns;
use super::{LeftOut, Reason};
use crate::error::{Remarks, list, quote};
use crate::names::fold;
use crate::recipe::Source;
use crate::table::Table;
use crate::table::parse::Profile;
use crate::{Missing, Recipe, Result, limits};

/// A feature column's entry in the recipe. Levels are those of the kept rows, in order.
pub(super) fn source(
    table: &Table,
    column: usize,
    profile: &Profile,
    census: &Census<'_>,
    slot: usize,
    missing: Option<Missing>,
) -> Result<Source, Reason> {
    let (tally, present) = (&census.tallies[slot], census.present(slot));
    let mut levels: Vec<(&String, usize)> = profile
        .labels
        .iter()
        .filter_map(|(code, label)| Some((label, *tally.labels.get(code)?)))
        .collect();
    let number = |label: &str| label.parse().unwrap_or(f64::INFINITY);
    levels.sort_by(|a, b| number(a.0).total_cmp(&number(b.0)).then(a.0.cmp(b.0)));
    let totals = match levels.len() {
        _ if present == 0 => return Err(Reason::Empty),
        0 => vec![census.sums[slot]],
        1 => return Err(Reason::OneLevel),
        _ => levels[1..].iter().map(|level| level.1 as f64).collect(),
    };
    let means = totals.into_iter().map(|total| total / present as f64);
    Ok(Source {
        levels: levels.into_iter().map(|level| level.0.clone()).collect(),
        fill: means.filter(|_| missing == Some(Missing::Mean)).collect(),
        ..Source::numeric(table.name(column).to_owned(), column)
    })
}

pub(super) fn tell_of_columns(
    table: &Table,
    columns: &mut Columns,
    sources: &[Source],
    remarks: &mut Remarks,
) -> Result<Vec<LeftOut>> {
    // A column with no name and no values is only a gap in the sheet.
    let empty = if columns.left_out.is_empty() { Vec::new() } else { table.empty_columns()? };
    columns
        .left_out
        .retain(|&(column, _)| !(empty[column] && (table.index[column] || column >= table.needed)));
    columns.left_out.sort_by_key(|left| left.0);
    let left_out: Vec<_> = columns
        .left_out
        .iter()
        .map(|&(column, reason)| LeftOut { name: table.name(column).to_owned(), reason })
        .collect();
    let advice = [
        (Reason::Index, " (--features keeps a column that it names)"),
        (Reason::Identifier, " (--categorical keeps it)"),
        (Reason::Date, " (--categorical keeps it)"),
        (Reason::TooManyLevels, ""),
        (Reason::OneLevel, ""),
        (Reason::Empty, ""),
    ];
    for (reason, advice) in advice {
        let names =
            list(left_out.iter().filter(|left| left.reason == reason).map(|left| &left.name));
        if !names.is_empty() {
            remarks.note(format!("left out {names}: {reason}{advice}"));
        }
    }
    let categories = || sources.iter().filter(|source| !source.levels.is_empty());
    if categories().next().is_some() {
        let names = list(categories().map(|source| &source.name));
        remarks.note(format!(
            "read {names} as categories, with an indicator for each level but the first"
        ));
    }
    for Source { name, levels, .. } in categories() {
        let mut seen = std::collections::HashMap::new();
        if let Some(pair) = levels
            .iter()
            .find_map(|level| Some([seen.insert(fold(level.trim_end_matches('.')), level)?, level]))
        {
            remarks.warn(format!(
                "column {} has levels that differ only in case, spacing or a full stop: {}",
                quote(name),
                list(pair)
            ));
        }
    }
    Ok(left_out)
}

pub(super) fn check_features(table: &Table, recipe: &Recipe, left_out: &[LeftOut]) -> Result<()> {
    match (recipe.features(), left_out.first()) {
        (0, Some(LeftOut { name, reason })) => {
            Err(table
                .error(format!("has no feature columns; {} was left out: {reason}", quote(name))))
        }
        (0, None) => {
            Err(table.error("has no feature columns; check --separator, --features and --drop"))
        }
        (features, _) if features > limits::COLUMNS => Err(table.error(format!(
            "gives {features} features, over the limit of {}; --drop some categories",
            limits::COLUMNS
        ))),
        _ => recipe.check().map_err(|fault| table.error(fault)),
    }
}
