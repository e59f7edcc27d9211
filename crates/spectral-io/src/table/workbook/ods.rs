//! What the workbook library does not tell of an .ods file: its merged regions, and its size
//! before the rows and cells that are marked as repeated are multiplied out.

use std::collections::HashMap;
use std::io::BufReader;

use calamine::Dimensions;
use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use super::damaged;
use crate::{Input, Result};

#[derive(Default)]
pub(super) struct Survey {
    /// By the name of the sheet.
    pub merged: HashMap<String, Vec<Dimensions>>,
    /// Cells of all the sheets, each out to its last filled row and column.
    pub cells: u64,
    /// At least as many bytes as the text of the cells has.
    pub text_bytes: u64,
}

fn attribute(element: &BytesStart<'_>, name: &str) -> Option<String> {
    let found = element.try_get_attribute(name).ok()??;
    Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
}

/// An attribute that counts rows or columns.
fn number_of(element: &BytesStart<'_>, what: &str) -> u32 {
    let count =
        attribute(element, &format!("table:number-{what}")).and_then(|count| count.parse().ok());
    count.unwrap_or(1u64).clamp(1, u32::MAX.into()) as u32
}

pub(super) fn survey(input: &Input) -> Result<Survey> {
    let mut archive = input.archive()?;
    let content = archive.zip.by_name("content.xml").map_err(|cause| damaged(input, cause))?;
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(content));
    let (mut survey, mut buffer, mut sheet) = (Survey::default(), Vec::new(), String::new());
    let (mut rows, mut column, mut width, mut earlier_cells) = (0..0u32, 0u32, 0, 0);
    // How many cells the XML that is being read stands for.
    let mut copies = 0u64;
    loop {
        buffer.clear();
        let before = reader.buffer_position();
        let event = reader.read_event_into(&mut buffer).map_err(|cause| damaged(input, cause))?;
        if let Event::Start(element) | Event::Empty(element) = &event {
            match element.name().as_ref() {
                "table:table" => {
                    sheet = attribute(element, "table:name").unwrap_or_default();
                    (rows, width, earlier_cells, copies) = (0..0, 0, survey.cells, 0);
                }
                "table:table-row" => {
                    rows = rows.end..rows.end.saturating_add(number_of(element, "rows-repeated"));
                    (column, copies) = (0, 0);
                }
                "table:table-cell" | "table:covered-table-cell" => {
                    let start = (rows.start, column);
                    let end = (
                        start.0.saturating_add(number_of(element, "rows-spanned") - 1),
                        start.1.saturating_add(number_of(element, "columns-spanned") - 1),
                    );
                    if end != start {
                        survey
                            .merged
                            .entry(sheet.clone())
                            .or_default()
                            .push(Dimensions::new(start, end));
                    }
                    column = column.saturating_add(number_of(element, "columns-repeated"));
                    let filled = element.attributes().flatten().any(|pair| {
                        pair.key.as_ref().starts_with("office:")
                            || pair.key.as_ref() == "table:formula"
                    });
                    copies = u64::from(filled) * rows.len() as u64 * u64::from(column - start.1);
                    if filled {
                        width = width.max(u64::from(column));
                        survey.cells = earlier_cells.saturating_add(width * u64::from(rows.end));
                    }
                }
                _ => {}
            }
        } else if matches!(event, Event::Eof) {
            return Ok(survey);
        }
        let read = reader.buffer_position() - before;
        survey.text_bytes = survey.text_bytes.saturating_add(read.saturating_mul(copies));
    }
}
