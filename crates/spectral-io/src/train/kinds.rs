//! Whether a column holds numbers, categories, identifiers or dates.

use super::Reason;
use super::columns::Candidate;
use crate::error::quote;
use crate::setting::advice;
use crate::table::Table;
use crate::table::number::{any_number, is_truth_value};
use crate::table::parse::Reading;
use crate::table::profile::Profile;
use crate::{Result, limits};

const MONTHS: &str =
    "january february march april may june july august september october november december";

pub(super) enum Outcome {
    Feature,
    LeftOut(Reason),
    /// The first rows misled, and the column must be read again the other way.
    Reread(Reading),
}

/// Whether a target holds classes: text throughout, and not measurements written in another way.
/// A profile of it as numbers has no labels, so its first text stands for them.
pub(super) fn holds_classes(profile: &Profile) -> bool {
    let mut labels: Vec<&str> = profile.labels.values().map(String::as_str).collect();
    if labels.is_empty() {
        labels.extend(profile.first_text.as_ref().map(|found| found.0.as_str()));
    }
    let truth = |label: &str| is_truth_value(label.as_bytes());
    profile.numbers == 0
        && profile.texts > 0
        && !identifies(&labels, profile.texts, true)
        && share(&labels, truth) < 1.0
        && !are_measurements(&labels, profile, false)
}

/// Ends the message for text in a target of numbers.
pub(super) fn target_advice(table: &Table, profile: &Profile) -> String {
    if profile.texts < profile.numbers {
        return String::new();
    }
    advice!(table.options, "; if it holds classes, give {} and no other target", Classify)
}

fn share(labels: &[&str], test: impl Fn(&str) -> bool) -> f64 {
    labels.iter().filter(|label| test(label)).count() as f64 / labels.len() as f64
}

/// Whether labels name rows. Two that differ say little, unless the table has `many_rows`.
fn identifies(labels: &[&str], cells: usize, many_rows: bool) -> bool {
    (labels.len() == cells && (cells > 2 || many_rows))
        || (labels.len() > 20 && labels.len() * 2 > cells)
}

/// Measurements must not pass for labels: those with a unit, those with the other decimal mark,
/// and those among which "<LOD" is the commonest value.
fn are_measurements(labels: &[&str], profile: &Profile, distinct: bool) -> bool {
    let is_number = |label: &str| any_number(label.as_bytes()).is_some();
    let unit = labels.iter().find_map(|label| unit_of(label));
    let with_unit = unit.is_some() && share(labels, |label| unit_of(label) == unit) > 0.7;
    let bounds = share(labels, |label| is_number(label.trim_start_matches(['<', '>', '=', ' '])));
    (profile.numbers > 0 && bounds >= 0.5)
        || share(labels, is_number) > 0.7
        || (with_unit && (distinct || labels.len() > 12))
}

/// `reread` says that the column has already been read in two ways.
pub(super) fn settle_feature(
    table: &Table,
    candidate: Candidate,
    profile: &Profile,
    reread: bool,
) -> Result<Outcome> {
    let Candidate { column, reading, named, categorical } = candidate;
    let (numbers, texts) = (profile.numbers, profile.texts);
    let name = || quote(table.name(column));
    let leave = |reason| match reason {
        _ if !named && !categorical => Ok(Outcome::LeftOut(reason)),
        Reason::Date | Reason::Identifier => Err(table.error(format!(
            "column {} holds {reason}{}",
            name(),
            advice!(table.options, "; take it out of {}, or give it to {}", Features, Categorical)
        ))),
        _ => Err(table.error(format!("column {} has {reason}, so it can't be a feature", name()))),
    };
    let check_numbers = || {
        if profile.first_text.is_none() && profile.first_infinite.is_none() {
            return Ok(());
        }
        let advice = advice!(table.options, "; or give the column to {} or {}", Categorical, Drop);
        table.check_numbers(column, profile, &advice)
    };
    if reading == Reading::Number {
        if texts > numbers && !reread {
            return Ok(Outcome::Reread(Reading::Label));
        }
        check_numbers()?;
        return if numbers == 0 { leave(Reason::Empty) } else { Ok(Outcome::Feature) };
    }
    let labels: Vec<&str> = profile.labels.values().map(String::as_str).collect();
    let too_many = labels.len() > limits::LEVELS;
    if labels.is_empty() {
        return leave(Reason::Empty);
    }
    // Strings of digits in Parquet are labels, unless there are so many that they are measurements.
    let are_codes = table.has_schema()
        && table.wordy[column]
        && labels.len() <= 20
        && labels.len() * 2 <= numbers + texts;
    if reading == Reading::Label
        && numbers > 0
        && (are_codes || (profile.merges_labels && (categorical || texts > numbers)))
    {
        return Ok(Outcome::Reread(Reading::Text));
    }
    let categorical = categorical || (are_codes && reading == Reading::Text);
    if categorical {
        return if too_many { leave(Reason::TooManyLevels) } else { Ok(Outcome::Feature) };
    }
    if numbers >= texts && !reread {
        return Ok(Outcome::Reread(Reading::Number));
    }
    if share(&labels, is_date) > 0.7 {
        return leave(Reason::Date);
    }
    // A column of remarks may have only one or two.
    let identifies = identifies(&labels, numbers + texts, table.most_rows() > 8);
    if are_measurements(&labels, profile, identifies) {
        check_numbers()?;
    }
    match (too_many, identifies) {
        (true, _) => leave(Reason::TooManyLevels),
        (_, true) => leave(Reason::Identifier),
        _ if labels.len() == 1 => leave(Reason::OneLevel),
        _ => Ok(Outcome::Feature),
    }
}

/// The `kg` of `12.5 kg`, or the `EUR` of `EUR 12.50`.
fn unit_of(label: &str) -> Option<&str> {
    let digits = label.find(|c: char| !c.is_ascii_digit() && !"+-., ".contains(c))?;
    let (number, unit) = match label.split_once(' ') {
        Some((code, amount)) if code.len() <= 3 && amount.contains(['.', ',']) && digits == 0 => {
            (amount, code)
        }
        _ => label.split_at(digits),
    };
    (any_number(number.trim().as_bytes()).is_some() && unit.chars().count() <= 8).then_some(unit)
}

/// Dates and times in their usual spellings. Which day one means is never needed.
fn is_date(label: &str) -> bool {
    let lower = label.to_lowercase();
    let words: Vec<&str> =
        lower.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    let runs: Vec<&str> =
        lower.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).collect();
    let is_month =
        |word: &&str| word.len() >= 3 && MONTHS.split(' ').any(|month| month.starts_with(word));
    let is_year = |run: &str| run.len() == 4 && (run.starts_with("19") || run.starts_with("20"));
    if words.iter().any(is_month) {
        return runs.iter().any(|run| is_year(run)) || (runs.len() >= 2 && words.len() <= 3);
    }
    let unsigned = lower.trim_start_matches('-');
    let (Some(first), Some(second)) = (runs.first(), runs.get(1)) else { return false };
    let Some(rest) = unsigned.strip_prefix(first) else { return false };
    let short = |run: &str| run.len() <= 2;
    match (rest.chars().next(), runs.get(2)) {
        (Some(':'), _) => second.len() == 2,
        (Some('-' | '/' | '.' | '年'), Some(third)) => {
            short(second)
                && ((first.len() == 4 && short(third))
                    || (short(first) && matches!(third.len(), 2 | 4)))
        }
        (Some('-' | '/'), None) => {
            let month = |run: &str| run.parse().is_ok_and(|month: u8| (1..=12).contains(&month));
            (is_year(first) && month(second)) || (month(first) && is_year(second))
        }
        _ => false,
    }
}
