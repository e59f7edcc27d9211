//! The three kinds of workbook, opened within limits.

use std::collections::HashMap;
use std::io::{self, BufReader, Read};

use calamine::{
    Data, DataRef, Dimensions, Ods, Reader as _, Sheet, Sheets, Xls, XlsError, XlsOptions, Xlsx,
};

use super::sheet::{self, PlacedCell};
use super::{damaged, ods};
use crate::error::{guarded, size};
use crate::input::{COMPOUND_FILE, Reader};
use crate::table::text::Text;
use crate::{Input, ReadOptions, Result, limits};

pub(super) struct Book<'a> {
    input: &'a Input,
    sheets: Sheets<BufReader<Reader>>,
    /// The merged regions of each sheet of an .ods file.
    merged: HashMap<String, Vec<Dimensions>>,
}

impl<'a> Book<'a> {
    pub fn open(input: &'a Input, options: &ReadOptions) -> Result<Self> {
        let reader = BufReader::new(input.reader(0));
        let mut merged = HashMap::new();
        let sheets = guarded(input.name(), || {
            if input.head(4)? == COMPOUND_FILE {
                return open_xls(input, reader, options).map(Sheets::Xls);
            }
            check_unpacked_size(input, options)?;
            if input.archive()?.names()?.iter().any(|name| name == "content.xml") {
                let survey = ods::survey(input)?;
                check_repeats(input, &survey, options)?;
                merged = survey.merged;
                Ods::new(reader).map(Sheets::Ods).map_err(|cause| damaged(input, cause))
            } else {
                Xlsx::new(reader).map(Sheets::Xlsx).map_err(|cause| damaged(input, cause))
            }
        })?;
        Ok(Self { input, sheets, merged })
    }

    pub fn sheets(&self) -> Vec<Sheet> {
        self.sheets.sheets_metadata().to_vec()
    }

    /// One sheet as text. Only .xlsx is read cell by cell; the others are in memory already.
    pub fn text(&mut self, name: &str) -> Result<Text> {
        let input = self.input;
        guarded(input.name(), || {
            let regions = match &mut self.sheets {
                Sheets::Xlsx(book) => {
                    let regions = book
                        .merge_cells_by_sheet_name(name)
                        .map_err(|cause| damaged(input, cause))?;
                    let mut reader =
                        book.worksheet_cells_reader(name).map_err(|cause| damaged(input, cause))?;
                    let owned = |cell: calamine::Cell<DataRef<'_>>| {
                        (cell.get_position(), Data::from(cell.get_value().clone()))
                    };
                    let cells = std::iter::from_fn(|| reader.next_cell().transpose());
                    let cells =
                        cells.map(|cell| cell.map(owned).map_err(|cause| damaged(input, cause)));
                    return sheet::to_text(input, name, cells, regions);
                }
                Sheets::Xls(book) => {
                    book.merge_cells_by_sheet_name(name).map_err(|cause| damaged(input, cause))?
                }
                _ => self.merged.get(name).cloned().unwrap_or_default(),
            };
            let range = self.sheets.worksheet_range(name).map_err(|cause| damaged(input, cause))?;
            let (top, left) = range.start().unwrap_or_default();
            let placed = |(row, column, value): (usize, usize, &Data)| -> Result<PlacedCell> {
                Ok(((top + row as u32, left + column as u32), value.clone()))
            };
            sheet::to_text(input, name, range.used_cells().map(placed), regions)
        })
    }
}

/// An .ods file is held whole, and a few bytes of it can stand for millions of cells.
fn check_repeats(input: &Input, survey: &ods::Survey, options: &ReadOptions) -> Result<()> {
    let most =
        input.len().saturating_mul(limits::WORKBOOK_RATIO).clamp(1 << 20, limits::SHEET_CELLS);
    if survey.cells > most || survey.text_bytes > 256 * most {
        return Err(input.error(format!(
            "claims more than {most} cells, the limit for a workbook of its size; save it as CSV"
        )));
    }
    // The values, their formulas, and a copy of the sheet that is read.
    let needed = survey.cells * 3 * size_of::<Data>() as u64;
    if options.max_memory.is_some_and(|budget| needed > budget) {
        return Err(input.too_large(needed, options));
    }
    Ok(())
}

fn open_xls(
    input: &Input,
    reader: BufReader<Reader>,
    options: &ReadOptions,
) -> Result<Xls<BufReader<Reader>>> {
    // Every sheet is held as a full grid, and one of them is copied.
    let affordable = options.max_memory.unwrap_or(u64::MAX) / (2 * size_of::<Data>() as u64);
    let mut settings = XlsOptions::default();
    settings.max_cells = affordable.clamp(1 << 16, limits::SHEET_CELLS) as usize;
    Xls::new_with_options(reader, settings).map_err(|cause| match cause {
        XlsError::Password => input.error("has a password; save it without one"),
        cause => {
            input.error(format!("is not a readable .xls workbook, or has a password ({cause})"))
        }
    })
}

/// Checks what the parts claim to unpack to, and then that they keep to it.
fn check_unpacked_size(input: &Input, options: &ReadOptions) -> Result<()> {
    let mut archive = input.archive()?.zip;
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
