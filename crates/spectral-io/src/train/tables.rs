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
use super::sources::{check_features, source, tell_of_columns};
use super::{Block, LeftOut, Reason, Store, Stream, Training};
use crate::error::{Remarks, zeros};
use crate::recipe::Features;
use crate::table::parse::{Plan, Profile};
use crate::table::{Record, Table};
use crate::{Error, Input, ReadOptions, Recipe, Result, Roles};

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
