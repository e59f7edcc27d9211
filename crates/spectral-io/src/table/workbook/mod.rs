//! A sheet of an .xlsx, .xls or .ods workbook, as text.

mod book;
mod merges;
mod ods;
mod sheet;

use std::fmt::Display;

use calamine::{SheetType, SheetVisible};

use self::book::Book;
use super::Table;
use crate::error::{Remarks, list, quote};
use crate::{Error, Input, ReadOptions, Result, Setting};

fn damaged(input: &Input, cause: impl Display) -> Error {
    input.error(format!("is not a readable workbook ({cause})"))
}

/// Opens the sheet asked for, or else the first that has the `expected` columns, or else the
/// first that holds a table.
pub(super) fn open(
    input: &Input,
    options: &ReadOptions,
    expected: &[String],
    remarks: &mut Remarks,
) -> Result<Table> {
    let mut book = Book::open(input, options)?;
    let mut sheets = book.sheets();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    let mut read = |sheet: &str| {
        let mut remarks = Remarks::default();
        let text = book.text(sheet)?;
        Ok::<_, Error>((Table::lay_out(text, options, expected, &mut remarks)?, remarks))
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
                Err(error) if error.is_no_rows() => 1,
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
            remarks.note(format!(
                "read sheet {} of {all}{}",
                quote(name),
                options.changed_by(Setting::Sheet)
            ));
        }
        result?
    };
    remarks.append(told);
    Ok(table)
}
