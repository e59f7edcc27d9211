//! Features and observed responses that come from a second table.

use super::table::TableReader;
use super::{Extras, PredictRoles, PredictorBlock, Tally};
use crate::error::{Remarks, count, list, printable};
use crate::join::{First, Join};
use crate::table::Table;
use crate::{Array, Error, Recipe, Result};

/// The second table in memory.
pub(super) struct Second {
    /// The features of each of its rows, `width` at a time.
    values: Vec<f64>,
    width: usize,
    rows: Vec<Option<Extras>>,
    partners: Vec<Option<usize>>,
    name: String,
    pub has_target: Vec<bool>,
}

impl Second {
    /// Takes from `recipe` its last columns if only the second table has them, and from `roles`
    /// the groups.
    pub fn open(
        first: First<'_>,
        table: Table,
        recipe: &mut Recipe,
        roles: &mut PredictRoles,
        remarks: &mut Remarks,
    ) -> Result<Self> {
        let place = |name: &str| table.names.get(name).filter(|_| !first.has_column(name));
        let mut columns: Vec<usize> =
            recipe.columns.iter().skip(1).rev().map_while(|column| place(&column.name)).collect();
        columns.reverse();
        let targets: Vec<_> =
            recipe.targets.iter().map(|target| table.names.get(&target.0)).collect();
        let has_labels = roles.labels.as_ref().is_some_and(|name| table.names.get(name).is_some());
        let groups = roles.groups.take_if(|name| place(name).is_some());
        if columns.is_empty()
            && targets.iter().all(Option::is_none)
            && !has_labels
            && groups.is_none()
        {
            return Err(table.error(format!(
                "has none of the model's targets, {}",
                list(recipe.target_names())
            )));
        }
        let is_variable = |name: &str| recipe.targets.iter().any(|target| target.0 == name);
        let names_rows = |name: &&String| {
            let in_first = match first {
                First::Table(first) => first.id_column(name).is_some(),
                First::Plink(_) => true,
                First::Rows(..) => false,
            };
            in_first && table.id_column(name).is_some()
        };
        let is_shared = |name: &&String| first.has_column(name) && table.names.get(name).is_some();
        let id = (roles.id.as_ref())
            .or_else(|| recipe.id.as_ref().filter(names_rows))
            .or_else(|| roles.carry.iter().find(is_shared));
        let join = Join::new(first, &table, id.map(String::as_str), &is_variable, remarks)?;

        let own = recipe.split_off(recipe.columns.len() - columns.len());
        let wanted =
            PredictRoles { groups, labels: roles.labels.clone(), ..PredictRoles::default() };
        let name = table.input().name().to_owned();
        let reader = TableReader::new(table, (columns, targets), &own, &wanted, remarks)?;
        let (mut values, mut rows) = (Vec::new(), Vec::new());
        let tally = reader.scan::<Error>(&mut |block| {
            values.extend_from_slice(block.x.values());
            rows.extend_from_slice(&block.rows);
            Ok(())
        })?;
        remarks.append(Remarks { notes: tally.notes, warnings: tally.warnings }.about(&name));
        Ok(Self {
            values,
            width: own.features(),
            rows,
            partners: join.partners,
            name,
            has_target: reader.has_target(),
        })
    }

    /// Runs a scan of the first file, and adds to each of its blocks.
    pub fn scan<E>(
        &self,
        scan: impl FnOnce(&mut dyn FnMut(&PredictorBlock) -> Result<(), E>) -> Result<Tally, E>,
        visit: &mut dyn FnMut(&PredictorBlock) -> Result<(), E>,
    ) -> Result<Tally, E> {
        let (mut first_row, mut lost) = (0, 0);
        let mut tally = scan(&mut |block| {
            let own = block.x.view().ncols();
            let (mut rows, mut values) =
                (block.rows.clone(), vec![0.0; block.rows.len() * (own + self.width)]);
            for (at, (extras, row)) in
                rows.iter_mut().zip(values.chunks_mut(own + self.width)).enumerate()
            {
                let Some(extras) = extras else { continue };
                let partner = self.partners.get(first_row + at).copied().flatten();
                let other =
                    partner.and_then(|partner| self.rows.get(partner)?.clone()).unwrap_or_default();
                let usable = extras.usable && (other.usable || self.width == 0);
                lost += usize::from(extras.usable && !usable);
                if usable {
                    row[..own].copy_from_slice(&block.x.values()[at * own..][..own]);
                    row[own..].copy_from_slice(
                        &self.values[partner.unwrap_or(0) * self.width..][..self.width],
                    );
                }
                if self.has_target.contains(&true) {
                    extras.targets = other.targets;
                }
                (extras.usable, extras.group, extras.label) =
                    (usable, extras.group.or(other.group), other.label.or(extras.label.take()));
            }
            first_row += rows.len();
            visit(&PredictorBlock {
                x: Array::from_rows(values, rows.len(), own + self.width),
                rows,
            })
        })?;
        if lost > 0 {
            tally.unusable += lost;
            let warning = format!(
                "{} can't be predicted for lack of a usable row in {}",
                count(lost, "row"),
                self.name
            );
            tally.warnings.push(printable(&warning).into_owned());
        }
        Ok(tally)
    }
}
