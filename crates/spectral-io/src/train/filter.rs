//! Which rows are kept.

use std::ops::Range;

use super::joined::Joined;
use crate::Missing;

/// The slots of a joined row that decide whether it is kept.
pub(super) struct RowFilter {
    pub features: Vec<usize>,
    pub targets: Range<usize>,
    pub weight: Option<usize>,
    pub group: Option<usize>,
    pub missing: Option<Missing>,
}

impl RowFilter {
    pub fn new(joined: &Joined, missing: Option<Missing>) -> Self {
        let group = joined.samples.as_ref().map(|_| joined.slots());
        let mut filter = Self { features: Vec::new(), targets: 0..0, weight: None, group, missing };
        for (table, first) in joined.tables() {
            let (columns, shift) = (&table.columns, |slot| first + slot);
            filter.features.extend(table.features.iter().copied().map(shift));
            filter.targets = shift(columns.target_slots().start)..shift(columns.target_slots().end);
            filter.weight = filter.weight.or(columns.weight_slot().map(shift));
            filter.group = filter.group.or(columns.group_slot().map(shift));
        }
        filter
    }

    pub fn has_response(&self, row: &[f64]) -> bool {
        self.targets.is_empty() || row[self.targets.clone()].iter().any(|value| !value.is_nan())
    }

    /// The missing cells for which a row is dropped.
    pub fn gaps<'a>(&'a self, row: &'a [f64]) -> impl Iterator<Item = usize> + 'a {
        // Most rows are complete, and a test with no branches shows that soonest.
        let complete = !row.iter().fold(false, |gap, value| gap | value.is_nan());
        let filled = complete || self.missing == Some(Missing::Mean);
        let features = if filled { &[] } else { self.features.as_slice() };
        let needed = features.iter().chain(&self.weight).chain(&self.group);
        needed.copied().filter(|&slot| row[slot].is_nan())
    }

    pub fn keeps(&self, row: &[f64]) -> bool {
        self.has_response(row) && self.gaps(row).next().is_none()
    }
}
