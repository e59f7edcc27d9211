//! Training rows from a table.
//!
//! One pass parses the cells and settles what each column is. A census of the parsed rows then
//! finds which are kept, and their levels and means. In memory the file is parsed only once; when
//! streaming, the census and every scan parse it again.

use std::ops::Range;

use spectral_core::Shape;

use super::census::{Census, Sieve};
use super::columns::Columns;
use super::encode::Encoder;
use super::kinds::{Verdict, judge};
use super::{Block, LeftOut, Reason, Store, Stream, Training};
use crate::error::{Remarks, list, quote, zeros};
use crate::names::fold;
use crate::recipe::{Features, Source};
use crate::table::parse::{Plan, Profile};
use crate::table::{Record, Table};
use crate::{Error, Input, Missing, ReadOptions, Recipe, Result, Roles, limits};

/// What a pass over the whole table found.
struct Parsed {
    plan: Plan,
    profiles: Vec<Profile>,
    /// Every parsed row, with its number and its line, if they fit in memory.
    held: Option<(Vec<f64>, Places)>,
}

/// The number and the line of each parsed row, as runs in which both rise by one.
#[derive(Default)]
struct Places(Vec<(Range<usize>, usize)>);

impl Places {
    fn push(&mut self, record: &Record) {
        match self.0.last_mut() {
            Some((rows, line))
                if rows.end == record.row && *line + rows.len() == record.start.line =>
            {
                rows.end += 1
            }
            _ => self.0.push((record.row..record.row + 1, record.start.line)),
        }
    }

    fn iter(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        self.0.iter().flat_map(|(rows, line)| rows.clone().zip(*line..))
    }
}

impl Training {
    /// Reads delimited text, a workbook or Parquet. Every row is checked before this returns.
    pub fn from_table(input: &Input, options: &ReadOptions, roles: &Roles) -> Result<Self> {
        let mut remarks = Remarks::default();
        // A number could be a cell of data as well as a name, and a list is no one name.
        let is_word = |name: &&String| {
            name.contains(char::is_alphabetic) && !name.contains(',') && !name.contains("..")
        };
        let expected: Vec<String> = roles.targets.iter().filter(is_word).cloned().collect();
        let mut table = Table::open(input, options, &expected, &mut remarks)?;
        let mut columns =
            Columns::resolve(&table, roles).map_err(|message| table.error(message))?;
        let used: Vec<usize> =
            columns.plan(&table).columns.iter().map(|&(column, _)| column).collect();
        table.settle_numbers(&used, None, &mut remarks)?;
        let (Parsed { plan, profiles, held }, features) = settle_kinds(&table, &mut columns)?;
        table.spelling_notes(&plan, &profiles).iter().for_each(|note| remarks.note(note));

        let (targets, weight, group) =
            (columns.target_slots(), columns.weight_slot(), columns.group_slot());
        let sieve = Sieve { features, targets, weight, group, missing: roles.missing };
        let parsed = plan.columns.len();
        let mut census = Census::new(&table, &plan, &sieve);
        match &held {
            Some((values, places)) => {
                values
                    .chunks(parsed)
                    .zip(places.iter())
                    .try_for_each(|(row, (number, line))| census.add(row, number, line))?;
            }
            None => each_block::<Error>(&table, &plan, parsed, |values, records| {
                let mut rows = values.chunks(parsed).zip(records);
                rows.try_for_each(|(row, record)| census.add(row, record.row, record.start.line))?;
                Ok(values)
            })?,
        }
        census.account(&mut remarks)?;

        let (mut slots, mut sources) = (Vec::new(), Vec::new());
        for &slot in &sieve.features {
            let column = plan.columns[slot].0;
            match source(&table, column, &profiles[slot], &census, slot, roles.missing) {
                Ok(source) => {
                    slots.push(slot);
                    sources.push(source);
                }
                Err(reason) => columns.left_out.push((column, reason)),
            }
        }
        let left_out = tell_of_columns(&table, &mut columns, &sources, &mut remarks)?;
        let identifies = |left: &&LeftOut| !matches!(left.reason, Reason::Empty | Reason::OneLevel);
        let recipe = Recipe {
            columns: sources,
            targets: columns
                .targets
                .iter()
                .map(|&column| (table.name(column).to_owned(), column))
                .collect(),
            width: used.iter().map(|column| column + 1).fold(table.needed, usize::max),
            named: table.has_header,
            identifiers: left_out.iter().filter(identifies).map(|left| left.name.clone()).collect(),
            na: options.na.clone(),
            marks: table.marks(),
        };
        check_features(&table, &recipe, &left_out)?;

        let (dropped_rows, batches) = (census.dropped(), census.patterns());
        let Census { kept, input_rows, jumps, .. } = census;
        let shape = Shape::new(kept, recipe.features(), recipe.targets.len())
            .with_weights(weight.is_some())
            .with_groups(group.is_some());
        let encoder = Encoder {
            sieve,
            features: Features::new(&recipe, slots),
            patterns: batches.clone(),
            parsed,
        };
        let store =
            match held.filter(|_| options.fits(kept, shape.features.max(parsed) + shape.targets)) {
                Some((values, _)) => {
                    Store::Memory(encoder.encode(input.name(), values, kept + dropped_rows)?.into())
                }
                None => Store::Stream(Box::new(TableStream { table, plan, encoder, rows: kept })),
            };
        Ok(Self {
            store,
            recipe,
            shape,
            batches,
            dropped_rows,
            jumps,
            input_rows,
            left_out,
            remarks,
        })
    }
}

/// Parses the table, and gives the places of the candidates that can be features.
fn settle_kinds(table: &Table, columns: &mut Columns) -> Result<(Parsed, Vec<usize>)> {
    let mut reread = vec![false; columns.candidates.len()];
    loop {
        let parsed = parse_all(table, columns.plan(table))?;
        for slot in columns.target_slots().chain(columns.weight_slot()) {
            table.check_numbers(parsed.plan.columns[slot].0, &parsed.profiles[slot], "")?;
        }
        let (mut features, mut left_out, mut again) = (Vec::new(), Vec::new(), false);
        for (slot, candidate) in columns.candidates.iter_mut().enumerate() {
            match judge(table, *candidate, &parsed.profiles[slot], reread[slot])? {
                Verdict::Feature => features.push(slot),
                Verdict::LeftOut(reason) => left_out.push((candidate.column, reason)),
                Verdict::Reread(reading) => {
                    (candidate.reading, reread[slot], again) = (reading, true, true)
                }
            }
        }
        if !again {
            columns.left_out.extend(left_out);
            return Ok((parsed, features));
        }
    }
}

fn parse_all(table: &Table, plan: Plan) -> Result<Parsed> {
    let width = plan.columns.len();
    let mut profiles = vec![Profile::default(); width];
    let hold = table.options.fits(table.most_rows(), width + 2);
    let mut values = zeros(table.input().name(), if hold { table.most_rows() * width } else { 0 })?;
    let (mut places, mut rows) = (Places::default(), 0);
    table.blocks(width, |buffer, records| {
        let (start, len) = (rows * width, records.len() * width);
        if hold {
            records.iter().for_each(|record| places.push(record));
            rows += records.len();
        }
        // In memory, only rows that are too short can overrun, and parsing then names them.
        if values.len() < start + len {
            values.resize(start + len, 0.0);
        }
        table.parse(&plan, buffer, records, &mut values[start..start + len], &mut profiles)
    })?;
    Ok(Parsed { plan, profiles, held: hold.then_some((values, places)) })
}

/// Parses the table again. `visit` is lent each block's buffer, and gives one back.
fn each_block<E: From<Error>>(
    table: &Table,
    plan: &Plan,
    columns: usize,
    mut visit: impl FnMut(Vec<f64>, &[Record]) -> Result<Vec<f64>, E>,
) -> Result<(), E> {
    let mut values = Vec::new();
    table.blocks(columns, |buffer, records| {
        values.resize(records.len() * plan.columns.len(), 0.0);
        table.parse(plan, buffer, records, &mut values, &mut [])?;
        values = visit(std::mem::take(&mut values), records)?;
        Ok(())
    })
}

/// A feature column's entry in the recipe. Levels are those of the kept rows, in order.
fn source(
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

fn tell_of_columns(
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

fn check_features(table: &Table, recipe: &Recipe, left_out: &[LeftOut]) -> Result<()> {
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

struct TableStream {
    table: Table,
    plan: Plan,
    encoder: Encoder,
    rows: usize,
}

impl Stream for TableStream {
    fn blocks(
        &self,
        visit: &mut dyn FnMut(&Block) -> spectral_core::Result<()>,
    ) -> spectral_core::Result<()> {
        let Self { table, plan, encoder, .. } = self;
        let columns = encoder.features.width.max(encoder.parsed) + encoder.sieve.targets.len();
        let mut rows = 0;
        each_block::<spectral_core::Error>(table, plan, columns, |values, records| {
            let block = encoder.encode(table.input().name(), values, records.len())?;
            rows += block.x.view().nrows();
            if rows > self.rows {
                return Err(table.input().changed().into());
            }
            if block.x.view().nrows() > 0 {
                visit(&block)?;
            }
            Ok(block.x.into_buffer())
        })?;
        if rows == self.rows { Ok(()) } else { Err(table.input().changed().into()) }
    }
}
