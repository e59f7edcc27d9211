//! A sheet of an .xlsx workbook, as text.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Read, Write};

use calamine::{DataRef, Reader as _, SheetType, SheetVisible, Xlsx};

use super::Table;
use super::text::Text;
use super::typed::{guarded, push_number, push_text};
use crate::error::{Remarks, list, quote, size};
use crate::input::Reader;
use crate::{Error, Input, ReadOptions, Result, limits};

type Book = Xlsx<BufReader<Reader>>;

/// The size of Excel's grid.
const GRID: (u32, u32) = (1 << 20, 1 << 14);

fn damaged(input: &Input, cause: impl Display) -> Error {
    input.error(format!("is not a readable .xlsx workbook ({cause})"))
}

/// Opens the sheet asked for, or else the first that has the `expected` columns, or else the
/// first that holds a table.
pub(super) fn open(
    input: &Input,
    options: &ReadOptions,
    expected: &[String],
    remarks: &mut Remarks,
) -> Result<Table> {
    check_unpacked_size(input, options)?;
    let mut book = guarded(input, || {
        Xlsx::new(BufReader::new(input.reader(0))).map_err(|cause| damaged(input, cause))
    })?;
    let mut sheets = book.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    let mut read = |sheet: &str| {
        let mut remarks = Remarks::default();
        let text = guarded(input, || convert(input, &mut book, sheet))?;
        Ok((Table::lay_out(text, options, expected, &mut remarks)?, remarks))
    };
    let (table, told) = if let Some(asked) = &options.sheet {
        let sheet = (sheets.iter().find(|sheet| sheet.name == *asked))
            .or_else(|| {
                sheets
                    .iter()
                    .find(|sheet| sheet.name.trim().to_lowercase() == asked.trim().to_lowercase())
            })
            .or_else(|| sheets.get(asked.parse::<usize>().ok()?.checked_sub(1)?));
        let names = list(sheets.iter().map(|sheet| &sheet.name));
        read(
            &sheet
                .ok_or_else(|| {
                    input.error(format!("has no sheet {}; the sheets are {names}", quote(asked)))
                })?
                .name,
        )?
    } else {
        sheets.sort_by_key(|sheet| sheet.visible != SheetVisible::Visible);
        let mut best: Option<(u8, &str, _)> = None;
        for sheet in sheets.iter().take(20) {
            let result = read(&sheet.name);
            let merit = match &result {
                Ok((table, _))
                    if expected.iter().all(|name| table.names.get(name).is_some())
                        && table.wordy.contains(&false) =>
                {
                    3
                }
                Ok(_) => 2,
                // Only an empty sheet or a cover is passed over: a fault in real data is reported.
                Err(error)
                    if ["is empty", "but no rows"]
                        .iter()
                        .any(|end| Error::to_string(error).ends_with(end)) =>
                {
                    1
                }
                Err(_) => 3,
            };
            if best.as_ref().is_none_or(|best| merit > best.0) {
                best = Some((merit, &sheet.name, result));
            }
            if merit == 3 {
                break;
            }
        }
        let (_, name, result) = best.ok_or_else(|| input.error("has no sheets"))?;
        if sheets.len() > 1 {
            let all = list(sheets.iter().map(|sheet| &sheet.name));
            remarks.note(format!("read sheet {} of {all} (--sheet changes this)", quote(name)));
        }
        result?
    };
    remarks.notes.extend(told.notes);
    remarks.warnings.extend(told.warnings);
    Ok(table)
}

/// Checks what the parts claim to unpack to, and then that they keep to it.
fn check_unpacked_size(input: &Input, options: &ReadOptions) -> Result<()> {
    let mut archive = zip::ZipArchive::new(BufReader::new(input.reader(0)))
        .map_err(|cause| damaged(input, cause))?;
    let mut left =
        input.len().saturating_mul(limits::WORKBOOK_RATIO).clamp(16 << 20, limits::WORKBOOK_BYTES);
    let allowed = size(left);
    for at in 0..archive.len() {
        let part = archive.by_index(at).map_err(|cause| damaged(input, cause))?;
        let claimed = part.size();
        left = left.checked_sub(claimed).ok_or_else(|| {
            input.error(format!("unpacks to more than {allowed}, the limit for a workbook of its size; save it as CSV"))
        })?;
        let name = String::from_utf8_lossy(part.name_raw()).to_lowercase();
        if !name.contains("worksheets/") && (name.ends_with(".xml") || name.ends_with(".rels")) {
            let limit =
                options.max_memory.unwrap_or(u64::MAX).clamp(1 << 20, limits::WORKBOOK_TEXT_BYTES);
            if claimed > limit {
                return Err(input.error(format!(
                    "needs {} of memory for its text, which can't be streamed, and {} is allowed; save it as CSV",
                    size(claimed),
                    size(limit)
                )));
            }
        }
        if io::copy(&mut part.take(claimed + 1), &mut io::sink())
            .map_err(|cause| damaged(input, cause))?
            > claimed
        {
            return Err(damaged(input, "a part is larger than it claims"));
        }
    }
    Ok(())
}

/// Writes each row of the sheet as a line. Rows are only as long as their last value until the
/// width is known, so the size that a sheet claims for itself is never used.
fn convert(input: &Input, book: &mut Book, sheet: &str) -> Result<Text> {
    let failed = |cause| Input::spool_error(input.name(), &cause);
    let mut cells = book.worksheet_cells_reader(sheet).map_err(|cause| damaged(input, cause))?;
    // The length in bytes and the number of commas of each line.
    let mut lines: Vec<(usize, u32)> = Vec::new();
    let (mut columns, mut filled_rows, mut written) = (BTreeSet::new(), 0, 0);
    let ragged = Input::spooled(input.name(), |spool| {
        let mut piece = Vec::new();
        while let Some(cell) = cells.next_cell().map_err(|cause| damaged(input, cause))? {
            let (row, column) = cell.get_position();
            if matches!(cell.get_value(), DataRef::Empty) {
                continue;
            }
            let behind = |&(len, commas): &(usize, u32)| len > 0 && column <= commas;
            if row >= GRID.0
                || column >= GRID.1
                || row as usize + 1 < lines.len()
                || lines.get(row as usize).is_some_and(behind)
            {
                return Err(damaged(input, "a cell is out of order or outside the grid"));
            }
            filled_rows += u64::from(row as usize >= lines.len());
            lines.resize(row as usize + 1, (0, 0));
            columns.insert(column);
            let line = &mut lines[row as usize];
            piece.clear();
            piece.resize((column - line.1) as usize, b',');
            push_cell(&mut piece, cell.get_value());
            *line = (line.0 + piece.len(), column);
            written += piece.len() as u64;
            let width = columns.last().map_or(0, |last| u64::from(last + 1));
            if filled_rows * width > limits::SHEET_CELLS || written > limits::WORKBOOK_BYTES {
                let limit = limits::SHEET_CELLS;
                return Err(input.error(format!(
                    "sheet {} is over the limit of {limit} cells or 2 GB of text",
                    quote(sheet)
                )));
            }
            spool.write_all(&piece).map_err(failed)?;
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
    Text::converted(padded, true)
}

fn push_cell(line: &mut Vec<u8>, cell: &DataRef<'_>) {
    match cell {
        DataRef::Int(value) => line.extend_from_slice(value.to_string().as_bytes()),
        DataRef::Float(value) => push_number(line, *value),
        DataRef::Bool(value) => line.extend_from_slice(if *value { b"TRUE" } else { b"FALSE" }),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            push_text(line, text)
        }
        DataRef::SharedString(text) => push_text(line, text),
        DataRef::DateTime(date) if date.is_duration() || date.as_f64() < 1.0 => {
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
        DataRef::DateTime(date) => {
            let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
            let text = format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}");
            push_text(line, text.trim_end_matches(" 00:00:00"));
        }
        DataRef::Error(error) => push_text(line, &error.to_string()),
        DataRef::Empty => {}
    }
}
