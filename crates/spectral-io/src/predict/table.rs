//! Blocks of features from a table.

use super::{Extras, PredictorBlock, Tally, matching};
use crate::error::{Remarks, count, printable, quote};
use crate::recipe::Features;
use crate::table::parse::{Plan, Profile, Reading};
use crate::table::{Record, Table};
use crate::{Array, Error, Input, ReadOptions, Recipe, Result};

pub(super) struct TableSource {
    table: Table,
    /// The recipe's columns, then the targets that are there.
    plan: Plan,
    features: Features,
    target_slots: Vec<Option<usize>>,
    carried: Vec<usize>,
}

/// The rows that had something wrong, and the first of them.
#[derive(Default)]
struct Trouble {
    rows: usize,
    first: String,
}

impl Trouble {
    fn add(&mut self, describe: impl FnOnce() -> String) {
        if self.rows == 0 {
            self.first = describe();
        }
        self.rows += 1;
    }
}

#[derive(Default)]
struct Troubles {
    missing: Trouble,
    unseen: Trouble,
    averaged: Trouble,
}

impl TableSource {
    pub fn open(
        input: &Input,
        options: &ReadOptions,
        recipe: &Recipe,
        carry: &[String],
        remarks: &mut Remarks,
    ) -> Result<Self> {
        let mut options = options.clone();
        options.na.extend_from_slice(&recipe.na);
        // Names that are positions could be cells of data.
        let mut expected = recipe.column_names();
        expected.retain(|name| recipe.named || name.starts_with('x'));
        let mut table = Table::open(input, &options, &expected, remarks)?;
        let (columns, targets) = matching::table(&table, recipe, remarks)?;
        let carried = table
            .names
            .select(carry, "to carry through")
            .map_err(|message| table.error(message))?;

        let reading = |at: usize| {
            if recipe.columns[at].levels.is_empty() { Reading::Number } else { Reading::Label }
        };
        let mut planned: Vec<_> =
            columns.iter().enumerate().map(|(at, &column)| (column, reading(at))).collect();
        let mut add = |column| {
            planned.push((column, Reading::Number));
            planned.len() - 1
        };
        let target_slots = targets.into_iter().map(|column| column.map(&mut add)).collect();
        let used: Vec<usize> = planned.iter().map(|&(column, _)| column).collect();
        table.settle_numbers(&used, recipe.marks, remarks)?;
        Ok(Self {
            plan: Plan::new(&table, planned),
            table,
            features: Features::new(recipe, (0..columns.len()).collect()),
            target_slots,
            carried: carried.iter().map(|pick| pick.column).collect(),
        })
    }

    pub fn carried_names(&self) -> Vec<String> {
        self.carried.iter().map(|&column| self.table.name(column).to_owned()).collect()
    }

    pub fn has_target(&self) -> Vec<bool> {
        self.target_slots.iter().map(Option::is_some).collect()
    }

    pub fn scan<E: From<Error>>(
        &self,
        visit: &mut dyn FnMut(&PredictorBlock) -> Result<(), E>,
    ) -> Result<Tally, E> {
        let Self { table, plan, features, .. } = self;
        let (parsed, width) = (plan.columns.len(), features.width);
        // A row's extras take about as much memory as this many more numbers.
        let columns = width + parsed + 8 * (1 + self.carried.len());
        let most = table.options.block_rows(columns);
        let mut profiles = vec![Profile::default(); parsed];
        let (mut tally, mut troubles) = (Tally::default(), Troubles::default());
        let (mut values, mut x) = (Vec::new(), Vec::new());
        table.blocks::<E>(columns, |buffer, records| {
            values.resize(records.len() * parsed, 0.0);
            table.parse(plan, buffer, records, &mut values, &mut profiles)?;
            for (&(column, reading), profile) in
                plan.columns.iter().zip(&profiles).take(features.slots.len())
            {
                if reading == Reading::Number {
                    table.check_numbers(column, profile, "")?;
                }
            }
            // Rows of empty cells have no record, but keep their place in the output.
            let end = records[records.len() - 1].row + 1;
            let mut pending = records.iter().zip(values.chunks(parsed)).peekable();
            while tally.rows < end {
                let len = most.min(end - tally.rows);
                x.clear();
                x.resize(len * width, 0.0);
                let mut rows = vec![None; len];
                while let Some((record, row)) =
                    pending.next_if(|(record, _)| record.row < tally.rows + len)
                {
                    let at = record.row - tally.rows;
                    rows[at] = Some(self.encode(
                        &buffer[record.text.clone()],
                        record,
                        row,
                        &mut x[at * width..][..width],
                        &mut troubles,
                    ));
                }
                let block = PredictorBlock {
                    x: Array::from_rows(std::mem::take(&mut x), len, width),
                    rows,
                };
                tally.rows += len;
                tally.unusable += (0..len).filter(|&row| !block.is_usable(row)).count();
                visit(&block)?;
                x = block.x.into_buffer();
            }
            Ok(())
        })?;
        let mut remarks = Remarks::default();
        table.spelling_notes(plan, &profiles).iter().for_each(|note| remarks.note(note));
        self.tell(&troubles, &profiles, &mut remarks);
        Ok(Tally { notes: remarks.notes, warnings: remarks.warnings, ..tally })
    }

    fn encode(
        &self,
        text: &[u8],
        record: &Record,
        row: &[f64],
        x: &mut [f64],
        troubles: &mut Troubles,
    ) -> Extras {
        let Self { table, plan, features, .. } = self;
        let values = &row[..features.slots.len()];
        let usable = features.encode(values.iter().copied(), x);
        let place = |slot: usize| {
            format!(
                "column {} on {}",
                quote(table.name(plan.columns[slot].0)),
                table.place(record.start.line)
            )
        };
        if let Some(slot) = (0..values.len()).find(|&slot| features.is_unseen(slot, values[slot])) {
            let trouble = if usable { &mut troubles.averaged } else { &mut troubles.unseen };
            trouble.add(|| {
                format!(
                    "{} in {}",
                    quote(&table.texts(text, &[plan.columns[slot].0])[0]),
                    place(slot)
                )
            });
        } else if let Some(slot) = values.iter().position(|value| !usable && value.is_nan()) {
            troubles.missing.add(|| place(slot));
        }
        if !usable {
            x.fill(0.0);
        }
        let targets = self.target_slots.iter().filter(|_| row.len() > values.len());
        Extras {
            usable,
            targets: targets.map(|slot| slot.map_or(f64::NAN, |slot| row[slot])).collect(),
            carried: table.texts(text, &self.carried),
        }
    }

    fn tell(&self, troubles: &Troubles, profiles: &[Profile], remarks: &mut Remarks) {
        let told = [
            (&troubles.missing, "can't be predicted for a missing value"),
            (&troubles.unseen, "can't be predicted for a level that was not in the training data"),
            (
                &troubles.averaged,
                "got the training mean for a level that was not in the training data",
            ),
        ];
        for (Trouble { rows, first }, what) in
            told.into_iter().filter(|(trouble, _)| trouble.rows > 0)
        {
            remarks.warn(format!(
                "{} {what}; the first is {}",
                count(*rows, "row"),
                printable(first)
            ));
        }
        for &slot in self.target_slots.iter().flatten() {
            let profile = &profiles[slot];
            if let Some((cell, line)) =
                profile.first_text.as_deref().or(profile.first_infinite.as_deref())
            {
                let (name, place) =
                    (quote(self.table.name(self.plan.columns[slot].0)), self.table.place(*line));
                remarks.warn(format!(
                    "target {name} holds {} on {place}; such rows don't count towards the error",
                    quote(cell)
                ));
            }
        }
    }
}
