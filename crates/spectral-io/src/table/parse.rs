//! Records to rows of numbers, in parallel, with a profile of each column.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::number::{Spelling, Value, any_number, label_code};
use super::records::Cell;
use super::{Record, Table};
use crate::error::{count, quote};
use crate::{Error, Result, limits};

/// A block is cut into this many tasks, whatever the number of threads.
const TASKS: usize = 16;

/// How a column's cells are read. A missing cell becomes NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reading {
    /// Text becomes NaN too, and shows in the profile.
    Number,
    /// Each label becomes its code.
    Label,
}

/// The columns to read, in the order of the row that they make.
#[derive(Clone)]
pub(crate) struct Plan {
    pub columns: Vec<(usize, Reading)>,
    /// For each column of the table, its place in `columns`.
    slots: Vec<Option<(usize, Reading)>>,
}

impl Plan {
    /// No column may be given twice.
    pub fn new(table: &Table, columns: Vec<(usize, Reading)>) -> Self {
        let mut slots = vec![None; table.width()];
        columns
            .iter()
            .enumerate()
            .for_each(|(slot, &(column, reading))| slots[column] = Some((slot, reading)));
        Self { columns, slots }
    }
}

/// A cell and its line.
pub(crate) type Found = Option<Box<(String, usize)>>;

/// What a column held.
#[derive(Clone, Default)]
pub(crate) struct Profile {
    pub numbers: usize,
    pub texts: usize,
    pub first_text: Found,
    pub first_infinite: Found,
    pub first_grouped: Found,
    pub percent: bool,
    /// Labels by code. It stops growing one past the limit.
    pub labels: BTreeMap<u64, String>,
}

impl Profile {
    pub fn merge(&mut self, later: Self) {
        self.numbers += later.numbers;
        self.texts += later.texts;
        self.percent |= later.percent;
        self.first_text = self.first_text.take().or(later.first_text);
        self.first_infinite = self.first_infinite.take().or(later.first_infinite);
        self.first_grouped = self.first_grouped.take().or(later.first_grouped);
        for (code, label) in later.labels {
            if self.labels.len() <= limits::LEVELS {
                self.labels.insert(code, label);
            }
        }
    }

    #[inline]
    fn add(&mut self, value: Value, cell: Cell<'_>, line: usize) -> f64 {
        let found = || Box::new((cell.text().into_owned(), line));
        match value {
            Value::Number(value, spelling) => {
                self.numbers += 1;
                match spelling {
                    Spelling::Plain => {}
                    Spelling::Grouped => _ = self.first_grouped.get_or_insert_with(found),
                    Spelling::Percent => self.percent = true,
                }
                return value;
            }
            Value::Missing => {}
            Value::Infinite => _ = self.first_infinite.get_or_insert_with(found),
            Value::Text => {
                self.texts += 1;
                self.first_text.get_or_insert_with(found);
            }
        }
        f64::NAN
    }

    fn add_label(&mut self, label: &str, numeric: bool, line: usize) -> f64 {
        if numeric {
            self.numbers += 1;
        } else {
            self.texts += 1;
            self.first_text.get_or_insert_with(|| Box::new((label.to_owned(), line)));
        }
        let code = label_code(label);
        if self.labels.len() <= limits::LEVELS {
            self.labels.entry(code).or_insert_with(|| label.to_owned());
        }
        code as f64
    }
}

impl Table {
    /// Fills `values` with one row for each record, and adds to `profiles`.
    pub fn parse(
        &self,
        plan: &Plan,
        buffer: &[u8],
        records: &[Record],
        values: &mut [f64],
        profiles: &mut [Profile],
    ) -> Result<()> {
        let width = plan.columns.len();
        // A task's profiles must not outweigh its rows.
        let rows = records.len().div_ceil(TASKS).max(2);
        let tasks = records.par_chunks(rows).zip(values.par_chunks_mut(rows * width.max(1)));
        let parts: Vec<Result<Vec<Profile>>> = tasks
            .map(|(records, values)| {
                let mut profiles = vec![Profile::default(); width];
                for (record, row) in records.iter().zip(values.chunks_mut(width)) {
                    self.parse_row(
                        plan,
                        &buffer[record.text.clone()],
                        record.start.line,
                        row,
                        &mut profiles,
                    )?;
                }
                Ok(profiles)
            })
            .collect();
        for part in parts {
            profiles.iter_mut().zip(part?).for_each(|(profile, later)| profile.merge(later));
        }
        Ok(())
    }

    fn parse_row(
        &self,
        plan: &Plan,
        record: &[u8],
        line: usize,
        row: &mut [f64],
        profiles: &mut [Profile],
    ) -> Result<()> {
        let notation = &self.notation;
        let plain = notation.reads_plain();
        let mut cells = self.dialect.cells(record);
        for (column, &slot) in plan.slots.iter().enumerate() {
            if let (true, Some((slot, Reading::Number))) = (plain, slot)
                && let Some(value) = cells.plain_number()
            {
                let missing = notation.is_missing(value);
                profiles[slot].numbers += usize::from(!missing);
                row[slot] = if missing { f64::NAN } else { value };
                continue;
            }
            let cell = match cells.next() {
                Some(cell) => cell,
                None if column >= self.needed => Cell::default(),
                None => return Err(self.ragged(record, line)),
            };
            match slot {
                Some((slot, Reading::Number)) => {
                    row[slot] = profiles[slot].add(notation.value(cell), cell, line)
                }
                Some((slot, Reading::Label)) => {
                    let add = |(label, numeric): (std::borrow::Cow<'_, str>, _)| {
                        profiles[slot].add_label(&label, numeric, line)
                    };
                    row[slot] = notation.label(cell).map_or(f64::NAN, add);
                }
                None => {}
            }
        }
        if cells.any(|cell| !cell.bytes.is_empty()) {
            Err(self.ragged(record, line))
        } else {
            Ok(())
        }
    }

    fn ragged(&self, record: &[u8], line: usize) -> Error {
        let cells = self.dialect.cells(record).count();
        let advice = match self.dialect.separator {
            b' ' => {
                "quote text that holds spaces, write NA for a missing value, or check --separator"
            }
            _ if cells > self.needed => "quote cells that hold the separator, or check --separator",
            _ => "complete or remove it, or check --separator",
        };
        let (place, cells) = (self.place(line), count(cells, "cell"));
        self.error(format!(
            "{place} has {cells}, but the table has {}; {advice}",
            count(self.needed, "column")
        ))
    }

    /// Refuses text or infinity in a column of numbers. `advice` ends the message for text.
    pub fn check_numbers(&self, column: usize, profile: &Profile, advice: &str) -> Result<()> {
        let holds = |(cell, line): &(String, usize)| {
            format!(
                "column {} holds {} on {}",
                quote(self.name(column)),
                quote(cell),
                self.place(*line)
            )
        };
        if let Some(found) = &profile.first_infinite {
            let advice = "every value must be finite; correct it, or count it as missing with --na";
            return Err(self.error(format!("{}, but {advice}", holds(found))));
        }
        let Some(found) = &profile.first_text else { return Ok(()) };
        Err(self.error(match any_number(found.0.as_bytes()) {
            Some(_) => {
                let mark = char::from(self.notation.decimal);
                format!(
                    "{}, but the decimal mark is \"{mark}\"; correct it, or give --decimal",
                    holds(found)
                )
            }
            None => format!(
                "{}, which is not a number; correct it, or count it as missing with --na{advice}",
                holds(found)
            ),
        }))
    }

    /// Tells of the spellings that could have meant something else.
    pub fn spelling_notes(&self, plan: &Plan, profiles: &[Profile]) -> Vec<String> {
        let columns = |test: fn(&Profile) -> bool| {
            let chosen = plan.columns.iter().zip(profiles).filter(|(_, profile)| test(profile));
            crate::error::list(chosen.map(|(&(column, _), _)| self.name(column)))
        };
        let mut notes = Vec::new();
        let guessed = self.options.decimal.is_none() && self.options.thousands.is_none();
        if let Some(found) =
            profiles.iter().find_map(|profile| profile.first_grouped.as_ref()).filter(|_| guessed)
        {
            let columns = columns(|profile| profile.first_grouped.is_some());
            notes.push(format!(
                "read thousands marks in {columns}, as in {} (--decimal changes this)",
                quote(&found.0)
            ));
        }
        if profiles.iter().any(|profile| profile.percent) {
            notes.push(format!(
                "read per cents as fractions in {}, so 5% is 0.05",
                columns(|profile| profile.percent)
            ));
        }
        notes
    }
}
