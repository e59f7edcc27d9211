//! Parsed rows of the features' table, each followed by what belongs to it from elsewhere.

use super::parsed::ParsedTable;
use crate::table::parse::Reading;
use crate::{Error, Result};

/// A second table in memory, and which of its rows goes with each row of the features.
pub(super) struct Responses {
    pub parsed: ParsedTable,
    pub values: Vec<f64>,
    /// The line of each parsed row.
    pub lines: Vec<usize>,
    /// For each row of the features, its parsed row here.
    pub partners: Vec<Option<usize>>,
}

/// A joined row holds the slots of the features' table, then those of the responses' table, and
/// then the row's sample if there are replicates. At least one of the tables is there.
pub(super) struct Joined {
    /// `None` if the features are a matrix.
    pub features: Option<ParsedTable>,
    pub responses: Option<Responses>,
    /// A code for each row, which replicates share.
    pub samples: Option<Vec<u64>>,
}

impl Joined {
    /// Each table, with the first of its slots in a joined row.
    pub fn tables(&self) -> impl DoubleEndedIterator<Item = (&ParsedTable, usize)> {
        let responses = self.responses.iter().map(|second| (&second.parsed, self.own_slots()));
        self.features.iter().map(|first| (first, 0)).chain(responses)
    }

    /// The table that has the targets.
    pub fn with_targets(&self) -> (&ParsedTable, usize) {
        self.tables().next_back().expect("there is a table")
    }

    fn own_slots(&self) -> usize {
        self.features.as_ref().map_or(0, |first| first.plan.columns.len())
    }

    /// How many slots are columns of a table.
    pub fn slots(&self) -> usize {
        self.tables().map(|(table, _)| table.plan.columns.len()).sum()
    }

    /// The length of a joined row.
    pub fn width(&self) -> usize {
        self.slots() + usize::from(self.samples.is_some())
    }

    /// The table of a slot, and the slot's place in that table's own rows.
    pub fn locate(&self, slot: usize) -> (&ParsedTable, usize) {
        let found = self.tables().rfind(|&(_, first)| first <= slot);
        found.map(|(table, first)| (table, slot - first)).expect("the first table starts at 0")
    }

    pub fn name(&self, slot: usize) -> &str {
        let (table, slot) = self.locate(slot);
        table.name(slot)
    }

    pub fn is_number(&self, slot: usize) -> bool {
        let (table, slot) = self.locate(slot);
        table.plan.columns[slot].1 == Reading::Number
    }

    /// An error about one cell, worded by `describe` from where the cell is in its own file.
    pub fn fault(
        &self,
        slot: usize,
        (number, line): (usize, usize),
        describe: impl FnOnce(String) -> String,
    ) -> Error {
        let second = self.responses.as_ref().filter(|_| slot >= self.own_slots());
        let line =
            second.and_then(|second| Some(second.lines[second.partners[number]?])).unwrap_or(line);
        let table = &self.locate(slot).0.table;
        table.error(describe(table.place(line)))
    }

    /// Whether a row has responses to go with it, though they may be missing.
    pub fn has_partner(&self, number: usize) -> bool {
        self.responses.as_ref().is_none_or(|second| second.partners[number].is_some())
    }

    /// Fills the slots that follow those of the features' own table.
    pub fn complete(&self, row: &mut [f64], number: usize) -> Result<()> {
        // Only a file that has grown since it was joined can have a row that is not listed.
        let changed = || self.locate(0).0.table.input().changed();
        let rest = &mut row[self.own_slots()..];
        if let Some(Responses { parsed, values, partners, .. }) = &self.responses {
            let width = parsed.plan.stride;
            match partners.get(number).ok_or_else(changed)? {
                Some(partner) => rest[..width].copy_from_slice(&values[partner * width..][..width]),
                None => rest[..width].fill(f64::NAN),
            }
        }
        if let (Some(samples), Some(last)) = (&self.samples, rest.last_mut()) {
            *last = *samples.get(number).ok_or_else(changed)? as f64;
        }
        Ok(())
    }

    /// Reads the features' table again, and lends `visit` blocks of joined rows with the number
    /// and line of each. A block is small enough to become `columns` numbers a row.
    pub fn each_block<E: From<Error>>(
        &self,
        columns: usize,
        mut visit: impl FnMut(Vec<f64>, &[(usize, usize)]) -> Result<Vec<f64>, E>,
    ) -> Result<(), E> {
        let Some(first) = &self.features else { return Ok(()) };
        first.each_block(columns, |mut values, records| {
            let places: Vec<_> =
                records.iter().map(|record| (record.row, record.start.line)).collect();
            for (row, place) in values.chunks_mut(self.width()).zip(&places) {
                self.complete(row, place.0)?;
            }
            visit(values, &places)
        })
    }
}
