//! Which rows are kept, and what the kept rows hold.

use std::collections::HashMap;
use std::ops::Range;

use super::Pattern;
use crate::error::{Remarks, count, quote};
use crate::table::Table;
use crate::table::number::mix;
use crate::table::parse::{Plan, Reading};
use crate::{Missing, Result};

/// Numbers that often stand for a missing value.
const CODES: [f64; 9] = [-99.0, -99.9, -99.99, -200.0, -999.0, -999.9, -999.99, -9999.0, -99999.0];

/// Which places in a parsed row decide whether it is kept.
#[derive(Clone)]
pub(super) struct Sieve {
    pub features: Vec<usize>,
    pub targets: Range<usize>,
    pub weight: Option<usize>,
    pub group: Option<usize>,
    pub missing: Option<Missing>,
}

impl Sieve {
    fn has_response(&self, row: &[f64]) -> bool {
        row[self.targets.clone()].iter().any(|value| !value.is_nan())
    }

    /// The missing cells that cost a row its place.
    fn gaps<'a>(&'a self, row: &'a [f64]) -> impl Iterator<Item = usize> + 'a {
        // Most rows are complete, and a test with no branches shows that soonest.
        let complete = !row.iter().fold(false, |gap, value| gap | value.is_nan());
        let features = if complete || self.missing == Some(Missing::Mean) {
            &[]
        } else {
            self.features.as_slice()
        };
        features
            .iter()
            .chain(&self.weight)
            .chain(&self.group)
            .copied()
            .filter(|&slot| row[slot].is_nan())
    }

    pub fn keeps(&self, row: &[f64]) -> bool {
        self.has_response(row) && self.gaps(row).next().is_none()
    }
}

/// One column over the kept rows.
#[derive(Clone, Default)]
pub(super) struct Tally {
    absent: usize,
    /// How often each label's code appears.
    pub labels: HashMap<u64, usize>,
    /// Rows that were dropped with a gap here.
    cost: usize,
    /// A hash of the rows in which it is missing.
    gaps: u64,
    /// One of `CODES`, and how often it appears.
    code: f64,
    codes: usize,
}

pub(super) struct Census<'a> {
    table: &'a Table,
    plan: &'a Plan,
    sieve: &'a Sieve,
    pub tallies: Vec<Tally>,
    pub sums: Vec<f64>,
    /// Each column's lowest value that is not one of `CODES`, or 0.
    lowest: Vec<f64>,
    /// The features that are categories.
    labelled: Vec<usize>,
    pub kept: usize,
    no_response: usize,
    incomplete: usize,
    pub input_rows: usize,
    pub jumps: Vec<(usize, usize)>,
}

impl<'a> Census<'a> {
    pub fn new(table: &'a Table, plan: &'a Plan, sieve: &'a Sieve) -> Self {
        let width = plan.columns.len();
        let is_labelled = |slot: &usize| plan.columns[*slot].1 == Reading::Label;
        Self {
            table,
            plan,
            sieve,
            tallies: vec![Tally::default(); width],
            sums: vec![0.0; width],
            lowest: vec![0.0; width],
            labelled: sieve.features.iter().copied().filter(is_labelled).collect(),
            kept: 0,
            no_response: 0,
            incomplete: 0,
            input_rows: 0,
            jumps: Vec::new(),
        }
    }

    fn name(&self, slot: usize) -> String {
        quote(self.table.name(self.plan.columns[slot].0))
    }

    pub fn add(&mut self, row: &[f64], number: usize, line: usize) -> Result<()> {
        let sieve = self.sieve;
        self.input_rows = number + 1;
        if let Some(slot) = sieve.weight.filter(|&slot| row[slot] < 0.0) {
            let (name, place) = (self.name(slot), self.table.place(line));
            return Err(self.table.error(format!(
                "column {name} holds {} on {place}, but weights must not be negative",
                row[slot]
            )));
        }
        if !sieve.has_response(row) {
            self.no_response += 1;
            return Ok(());
        }
        if let Some(slot) = sieve.gaps(row).next() {
            if sieve.missing == Some(Missing::Error) {
                let (name, place) = (self.name(slot), self.table.place(line));
                return Err(self.table.error(format!(
                    "column {name} has no value on {place}; give --missing drop or --missing mean"
                )));
            }
            sieve.gaps(row).for_each(|slot| self.tallies[slot].cost += 1);
            self.incomplete += 1;
            return Ok(());
        }
        if number - self.kept != self.jumps.last().map_or(0, |&(kept, original)| original - kept) {
            self.jumps.push((self.kept, number));
        }
        self.kept += 1;
        let usual = row
            .iter()
            .zip(&self.lowest)
            .fold(true, |usual, (value, lowest)| usual & (value >= lowest));
        if !usual {
            self.add_unusual(row);
        }
        for (sum, &value) in self.sums.iter_mut().zip(row) {
            *sum += if value.is_nan() { 0.0 } else { value };
        }
        for &slot in self.labelled.iter().filter(|&&slot| !row[slot].is_nan()) {
            *self.tallies[slot].labels.entry(row[slot] as u64).or_default() += 1;
        }
        Ok(())
    }

    /// Counts the cells that are missing, or below all before them.
    fn add_unusual(&mut self, row: &[f64]) {
        for ((tally, lowest), &value) in self.tallies.iter_mut().zip(&mut self.lowest).zip(row) {
            if value.is_nan() {
                tally.absent += 1;
                tally.gaps = mix(tally.gaps ^ self.kept as u64);
            } else if value < *lowest && CODES.contains(&value) {
                (tally.code, tally.codes) = (value, tally.codes + 1);
            } else {
                *lowest = lowest.min(value);
            }
        }
    }

    /// In how many of the kept rows a column has a value.
    pub fn present(&self, slot: usize) -> usize {
        self.kept - self.tallies[slot].absent
    }

    pub fn dropped(&self) -> usize {
        self.no_response + self.incomplete
    }

    /// Refuses too great a loss of rows, and tells of any other.
    pub fn account(&self, remarks: &mut Remarks) -> Result<()> {
        let answered = self.kept + self.incomplete;
        let mut costly: Vec<usize> =
            (0..self.tallies.len()).filter(|&slot| self.tallies[slot].cost > 0).collect();
        costly.sort_by_key(|&slot| std::cmp::Reverse(self.tallies[slot].cost));
        let worst = costly
            .iter()
            .take(3)
            .map(|&slot| format!("{} lacks {}", self.name(slot), self.tallies[slot].cost));
        let loss = format!(
            "{} of {answered} rows for missing values ({})",
            self.incomplete,
            worst.collect::<Vec<_>>().join(", ")
        );
        if self.incomplete > 0 && self.kept == 0 {
            return Err(self
                .table
                .error(format!("would lose {loss}; give --missing mean, or --drop columns")));
        }
        if self.sieve.missing.is_none() && self.incomplete > self.kept {
            let choices = "give --missing mean to fill them in, --drop to leave columns out, or --missing drop to go on";
            return Err(self.table.error(format!("would lose {loss}; {choices}")));
        }
        for slot in self.sieve.targets.clone() {
            match self.present(slot) {
                0 => {
                    return Err(self.table.error(format!(
                        "target {} has no values in the rows that can be used",
                        self.name(slot)
                    )));
                }
                present if present < self.kept => {
                    remarks.note(format!(
                        "target {} is missing in {}, which only it leaves out",
                        self.name(slot),
                        count(self.kept - present, "row")
                    ));
                }
                _ => {}
            }
        }
        if self.no_response > 0 {
            remarks.note(format!("dropped {} with no response", count(self.no_response, "row")));
        }
        if self.incomplete * 10 > answered {
            remarks.warn(format!("dropped {loss}; --missing mean or --drop would keep more"));
        } else if self.incomplete > 0 {
            remarks.note(format!("dropped {loss}"));
        }
        let filled: usize = self.sieve.features.iter().map(|&slot| self.tallies[slot].absent).sum();
        if filled > 0 {
            remarks.note(format!(
                "filled {} with the mean of the column",
                count(filled, "missing value")
            ));
        }
        let is_coded = |&slot: &usize| {
            self.tallies[slot].codes > 1 && self.lowest[slot] > self.tallies[slot].code / 4.0
        };
        if let Some(slot) = (0..self.tallies.len()).find(is_coded) {
            let Tally { code, codes, .. } = self.tallies[slot];
            remarks.warn(format!(
                "column {} holds {code} in {codes} rows, far below its other values; if that means missing, give --na={code}",
                self.name(slot)
            ));
        }
        Ok(())
    }

    /// The targets, grouped by the rows in which they are missing.
    pub fn patterns(&self) -> Vec<Pattern> {
        let mut patterns: Vec<Pattern> = Vec::new();
        let mut places = HashMap::new();
        for (target, tally) in self.tallies[self.sieve.targets.clone()].iter().enumerate() {
            let place = *places.entry((tally.gaps, tally.absent)).or_insert(patterns.len());
            if place == patterns.len() {
                patterns.push(Pattern {
                    targets: Vec::new(),
                    columns: 0..0,
                    rows: self.kept - tally.absent,
                });
            }
            patterns[place].targets.push(target);
        }
        let mut start = 0;
        for pattern in &mut patterns {
            pattern.columns = start..start + pattern.targets.len();
            start = pattern.columns.end;
        }
        patterns
    }
}
