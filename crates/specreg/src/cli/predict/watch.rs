//! Rows whose predictions can't be trusted: those outside the model, and those after a gap.

use std::collections::HashMap;

use specreg::Model;
use specreg::spectral_fit::Domain;

use super::block::Block;
use super::columns::Predicted;
use crate::text::{count, list};

/// A warning names so many rows.
const NAMED: usize = 5;

#[derive(Default)]
pub struct Outsiders {
    count: usize,
    names: Vec<String>,
}

impl Outsiders {
    pub fn add(&mut self, block: &Block<'_>, predicted: &Predicted<'_>, row: usize) {
        if predicted.diagnoses.get(row).is_some_and(|diagnosis| diagnosis.outside) {
            self.count += 1;
            self.names.extend((self.count <= NAMED).then(|| block.name(row)));
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn warning(&self, rows: usize) -> Option<String> {
        (self.count > 0).then(|| {
            let (what, which) = (Domain::warning(self.count, rows), list(&self.names, self.count));
            format!("{what}: {which}; --diagnostics marks each row")
        })
    }
}

/// With delays, a row that can't be read spoils the later rows that reach back to it.
pub struct Gaps {
    longest_delay: usize,
    /// For each run with a gap, how many of its next rows are spoilt.
    spoiling: HashMap<Option<u64>, usize>,
    after_a_gap: usize,
    without_a_run: usize,
}

impl Gaps {
    pub fn new(model: &Model) -> Self {
        let longest_delay = model.delays().and_then(|all| all.iter().copied().max()).unwrap_or(0);
        Self { longest_delay, spoiling: HashMap::new(), after_a_gap: 0, without_a_run: 0 }
    }

    /// Whether a row can be predicted. Every row must be asked about, in order.
    pub fn allows(&mut self, block: &Block<'_>, row: usize) -> bool {
        if self.longest_delay == 0 {
            return block.is_usable(row);
        }
        let run = block.run(row);
        let spoiling = self.spoiling.entry(run).or_default();
        if !block.is_usable(row) {
            *spoiling = self.longest_delay;
        } else if run.is_none() && block.runs.is_some() {
            self.without_a_run += 1;
        } else if *spoiling > 0 {
            *spoiling -= 1;
            self.after_a_gap += 1;
        } else {
            return true;
        }
        false
    }

    pub fn warning(&self) -> impl Iterator<Item = String> {
        let faults = [
            (self.after_a_gap, "for coming within the longest delay of a row that can't be read"),
            (self.without_a_run, "for a missing group, which delays need"),
        ];
        let word = |(rows, why)| format!("{} can't be predicted {why}", count(rows, "more row"));
        faults.into_iter().filter(|fault| fault.0 > 0).map(word)
    }
}
