//! The cells of a sheet, written as text.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read, Write};

use calamine::{Data, Dimensions};

use super::damaged;
use super::merges::{Cells, Merges};
use crate::error::quote;
use crate::table::text::{Origin, Text};
use crate::table::typed::{push_number, push_text};
use crate::{Input, Result, limits};

/// The size of Excel's grid.
const GRID: (u32, u32) = (1 << 20, 1 << 14);

/// A value with its row and column.
pub(super) type PlacedCell = ((u32, u32), Data);

/// Writes each row of the sheet as a line. Rows are only as long as their last value until the
/// width is known, so the size that a sheet claims for itself is never used.
pub(super) fn to_text(
    input: &Input,
    sheet: &str,
    cells: impl Iterator<Item = Result<PlacedCell>>,
    merged: Vec<Dimensions>,
) -> Result<Text> {
    let failed = |cause| Input::spool_error(input.name(), &cause);
    let mut cells = cells.filter(|cell| !matches!(cell, Ok((_, Data::Empty)))).peekable();
    let mut merges = Merges::new(merged);
    // The length in bytes and the number of commas of each line.
    let mut lines: Vec<(usize, u32)> = Vec::new();
    let (mut columns, mut filled_rows, mut written) = (BTreeSet::new(), 0, 0);
    let ragged = Input::spooled(input.name(), |spool| {
        let mut line = Vec::new();
        while let Some(((row, column), value)) = cells.next().transpose()? {
            let mut filled = Cells::from([(column, value)]);
            let goes_on = |cell: &Result<PlacedCell>| matches!(cell, Ok((place, _)) if place.0 == row && place.1 < GRID.1);
            while let Some(Ok(((_, column), value))) = cells.next_if(goes_on) {
                filled.insert(column, value);
            }
            if row >= GRID.0 || column >= GRID.1 || (row as usize) < lines.len() {
                return Err(damaged(input, "a cell is out of order or outside the grid"));
            }
            columns.extend(filled.keys().copied());
            let last = columns.last().copied().unwrap_or(0);
            merges.fill(row, &mut filled, last);
            let mut commas = 0;
            line.clear();
            for (&column, value) in &filled {
                line.resize(line.len() + (column - commas) as usize, b',');
                push_cell(&mut line, value);
                commas = column;
            }
            lines.resize(row as usize, (0, 0));
            lines.push((line.len(), commas));
            (filled_rows, written) = (filled_rows + 1, written + line.len() as u64);
            if filled_rows * u64::from(last + 1) > limits::SHEET_CELLS
                || written > limits::WORKBOOK_BYTES
            {
                let (sheet, limit) = (quote(sheet), limits::SHEET_CELLS);
                return Err(input.error(format!(
                    "sheet {sheet} is over the limit of {limit} cells or 2 GB of text"
                )));
            }
            spool.write_all(&line).map_err(failed)?;
        }
        Ok(())
    })?;
    let (first, last) =
        (columns.first().copied().unwrap_or(0), columns.last().copied().unwrap_or(0));
    let padded = Input::spooled(input.name(), |spool| {
        let mut reader = BufReader::new(ragged.reader(0));
        let commas = vec![b','; last as usize];
        let mut copy = |&(len, used): &(usize, u32)| {
            if len == 0 {
                return spool.write_all(b",\n");
            }
            // Empty columns to the left of the table are not columns of it.
            (0..first).try_for_each(|_| reader.skip_until(b',').map(drop))?;
            io::copy(&mut reader.by_ref().take((len - first as usize) as u64), spool)?;
            spool.write_all(&commas[used as usize..])?;
            spool.write_all(b"\n")
        };
        lines.iter().try_for_each(&mut copy).map_err(failed)
    })?;
    Text::converted(padded, Origin::Workbook)
}

fn push_cell(line: &mut Vec<u8>, cell: &Data) {
    match cell {
        Data::Int(value) => line.extend_from_slice(value.to_string().as_bytes()),
        Data::Float(value) => push_number(line, *value),
        Data::Bool(value) => line.extend_from_slice(if *value { b"TRUE" } else { b"FALSE" }),
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => {
            push_text(line, text)
        }

        Data::DateTime(date) if date.is_duration() || date.as_f64() < 1.0 => {
            let seconds = (date.as_f64() * 86_400.0).round() as i64;
            let (sign, seconds) = (if seconds < 0 { "-" } else { "" }, seconds.unsigned_abs());
            push_text(
                line,
                &format!(
                    "{sign}{:02}:{:02}:{:02}",
                    seconds / 3600,
                    seconds / 60 % 60,
                    seconds % 60
                ),
            );
        }
        Data::DateTime(date) => {
            let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
            let text = format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}");
            push_text(line, text.trim_end_matches(" 00:00:00"));
        }
        Data::Error(_) => line.extend_from_slice(b"#N/A"),
        Data::Empty => {}
    }
}
