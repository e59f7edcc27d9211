//! Merged cells. A workbook keeps the value in the first cell only, but it stands for them all.

use std::collections::BTreeMap;

use calamine::{Data, Dimensions};

/// The filled cells of one row, by column.
pub(super) type Cells = BTreeMap<u32, Data>;

/// Spreads the values of merged regions over rows that come in order.
pub(super) struct Merges {
    /// The regions that have not started yet, the last to start first.
    waiting: Vec<Dimensions>,
    /// The regions that cover the current row, with their values.
    open: Vec<(Dimensions, Data)>,
}

impl Merges {
    pub fn new(mut regions: Vec<Dimensions>) -> Self {
        regions.sort_by_key(|region| std::cmp::Reverse(region.start));
        Self { waiting: regions, open: Vec::new() }
    }

    /// Fills a row's covered cells, up to the column `last`.
    pub fn fill(&mut self, row: u32, cells: &mut Cells, last: u32) {
        self.open.retain(|(region, _)| region.end.0 >= row);
        while let Some(region) = self.waiting.pop_if(|region| region.start.0 <= row) {
            // Regions that overlap are not valid, and would multiply the work.
            let overlaps = |(open, _): &(Dimensions, _)| {
                open.start.1 <= region.end.1 && region.start.1 <= open.end.1
            };
            let value = cells
                .get(&region.start.1)
                .filter(|_| region.start.0 == row && !self.open.iter().any(overlaps));
            self.open.extend(value.map(|value| (region, value.clone())));
        }
        if self.open.is_empty() {
            return;
        }
        // A title or a heading that spans columns stays one cell, or it would pass for a header.
        // A row of data is told from those by a number of its own.
        let is_own = |column: u32| !self.open.iter().any(|(region, _)| region.start.1 == column);
        let is_data = cells
            .iter()
            .any(|(&column, cell)| matches!(cell, Data::Float(_) | Data::Int(_)) && is_own(column));
        for (region, value) in &self.open {
            let end = if is_data { region.end.1.min(last) } else { region.start.1 };
            for column in region.start.1..=end.max(region.start.1) {
                cells.entry(column).or_insert_with(|| value.clone());
            }
        }
    }
}
