//! Roles, resolved to the columns of a table.

use std::ops::Range;

use super::Reason;
use crate::Roles;
use crate::error::quote;
use crate::table::Table;
use crate::table::parse::{Plan, Reading};

/// A column that may become a feature.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub column: usize,
    pub reading: Reading,
    /// Whether `--features` names it.
    pub named: bool,
    /// Whether `--categorical` does.
    pub categorical: bool,
}

/// The columns in use. A parsed row holds the candidates, the targets, the weight and the group.
pub(super) struct Columns {
    pub candidates: Vec<Candidate>,
    pub targets: Vec<usize>,
    pub weights: Option<usize>,
    pub groups: Option<usize>,
    pub left_out: Vec<(usize, Reason)>,
}

impl Columns {
    pub fn resolve(table: &Table, roles: &Roles) -> Result<Self, String> {
        let names = &table.names;
        let targets: Vec<usize> =
            names.select(&roles.targets, "--target")?.iter().map(|pick| pick.column).collect();
        if targets.is_empty() {
            return Err(format!(
                "name the response with --target; the columns are {}",
                crate::error::list(names.all())
            ));
        }
        let weights =
            roles.weights.as_ref().map(|name| names.find(name, "--weights")).transpose()?;
        let groups = roles.groups.as_ref().map(|name| names.find(name, "--groups")).transpose()?;
        let clash = |column, first, second| {
            format!("column {} is given to both {first} and {second}", quote(table.name(column)))
        };

        let mut taken = vec![None; table.width()];
        let others = weights
            .map(|column| (column, "--weights"))
            .into_iter()
            .chain(groups.map(|column| (column, "--groups")));
        for (column, flag) in targets.iter().map(|&column| (column, "--target")).chain(others) {
            if let Some(first) = taken[column].replace(flag) {
                return Err(clash(column, first, flag));
            }
        }
        // `Some(true)` if named itself, and `Some(false)` if in a range or by default.
        let mut wanted = vec![roles.features.is_empty().then_some(false); table.width()];
        for pick in names.select(&roles.features, "--features")? {
            match taken[pick.column] {
                Some(flag) if pick.named => return Err(clash(pick.column, flag, "--features")),
                _ => wanted[pick.column] = Some(pick.named),
            }
        }
        for pick in names.select(&roles.drop, "--drop")? {
            wanted[pick.column] = None;
        }
        let mut categorical = vec![false; table.width()];
        for pick in names.select(&roles.categorical, "--categorical")? {
            match taken[pick.column] {
                Some(flag @ ("--target" | "--weights")) if pick.named => {
                    return Err(clash(pick.column, flag, "--categorical"));
                }
                _ => categorical[pick.column] = true,
            }
        }

        let mut columns =
            Self { candidates: Vec::new(), targets, weights, groups, left_out: Vec::new() };
        for column in (0..table.width()).filter(|&column| taken[column].is_none()) {
            let (Some(named), categorical) = (wanted[column], categorical[column]) else {
                continue;
            };
            if table.index[column] && !named && !categorical {
                columns.left_out.push((column, Reason::Index));
            } else {
                let reading = if categorical || table.wordy[column] {
                    Reading::Label
                } else {
                    Reading::Number
                };
                columns.candidates.push(Candidate { column, reading, named, categorical });
            }
        }
        Ok(columns)
    }

    pub fn plan(&self, table: &Table) -> Plan {
        let candidates =
            self.candidates.iter().map(|candidate| (candidate.column, candidate.reading));
        let numbers =
            self.targets.iter().chain(&self.weights).map(|&column| (column, Reading::Number));
        let groups = self.groups.map(|column| (column, Reading::Label));
        Plan::new(table, candidates.chain(numbers).chain(groups).collect())
    }

    pub fn target_slots(&self) -> Range<usize> {
        self.candidates.len()..self.candidates.len() + self.targets.len()
    }

    pub fn weight_slot(&self) -> Option<usize> {
        self.weights.map(|_| self.target_slots().end)
    }

    pub fn group_slot(&self) -> Option<usize> {
        self.groups.map(|_| self.target_slots().end + usize::from(self.weights.is_some()))
    }
}
