//! Whether a column holds numbers, categories, identifiers or dates.

use super::Reason;
use super::columns::Candidate;
use crate::error::quote;
use crate::table::Table;
use crate::table::number::any_number;
use crate::table::parse::{Profile, Reading};
use crate::{Result, limits};

const MONTHS: &str =
    "january february march april may june july august september october november december";
const ADVICE: &str = "; or give the column to --categorical or --drop";

pub(super) enum Verdict {
    Feature,
    LeftOut(Reason),
    /// The first rows misled, and the column must be read again the other way.
    Reread(Reading),
}

/// `reread` says that the column has had its second chance.
pub(super) fn judge(
    table: &Table,
    candidate: Candidate,
    profile: &Profile,
    reread: bool,
) -> Result<Verdict> {
    let Candidate { column, reading, named, categorical } = candidate;
    let (numbers, texts) = (profile.numbers, profile.texts);
    let name = || quote(table.name(column));
    let leave = |reason| match reason {
        _ if !named && !categorical => Ok(Verdict::LeftOut(reason)),
        Reason::Date | Reason::Identifier => Err(table.error(format!(
            "column {} holds {reason}; take it out of --features, or give it to --categorical",
            name()
        ))),
        _ => Err(table.error(format!("column {} has {reason}, so it can't be a feature", name()))),
    };
    if reading == Reading::Number {
        if texts > numbers && !reread {
            return Ok(Verdict::Reread(Reading::Label));
        }
        table.check_numbers(column, profile, ADVICE)?;
        return if numbers == 0 { leave(Reason::Empty) } else { Ok(Verdict::Feature) };
    }
    let labels: Vec<&str> = profile.labels.values().map(String::as_str).collect();
    let too_many = labels.len() > limits::LEVELS;
    if labels.is_empty() {
        return leave(Reason::Empty);
    }
    if categorical {
        return if too_many { leave(Reason::TooManyLevels) } else { Ok(Verdict::Feature) };
    }
    if numbers >= texts && !reread {
        return Ok(Verdict::Reread(Reading::Number));
    }
    let share = |test: &dyn Fn(&str) -> bool| {
        labels.iter().filter(|label| test(label)).count() as f64 / labels.len() as f64
    };
    if share(&is_date) > 0.7 {
        return leave(Reason::Date);
    }
    let cells = numbers + texts;
    // A column of remarks may have only one or two.
    let identifies = (labels.len() == cells && (cells > 2 || table.most_rows() > 8))
        || (labels.len() > 20 && labels.len() * 2 > cells);
    // Measurements must not pass for labels: those with a unit, those with the other decimal
    // mark, and those among which "<LOD" is the commonest value.
    let unit = labels.iter().find_map(|label| unit_of(label));
    let with_unit = unit.is_some() && share(&|label| unit_of(label) == unit) > 0.7;
    let numeric = share(&|label| {
        any_number(label.trim_start_matches(['<', '>', '=', ' ']).as_bytes()).is_some()
    });
    let censored = numbers > 0 && numeric >= 0.5;
    let other_mark = share(&|label| any_number(label.as_bytes()).is_some()) > 0.7;
    if censored || other_mark || (with_unit && (identifies || labels.len() > 12)) {
        table.check_numbers(column, profile, ADVICE)?;
    }
    match (too_many, identifies) {
        (true, _) => leave(Reason::TooManyLevels),
        (_, true) => leave(Reason::Identifier),
        _ if labels.len() == 1 => leave(Reason::OneLevel),
        _ => Ok(Verdict::Feature),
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
