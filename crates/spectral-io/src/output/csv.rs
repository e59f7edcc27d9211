//! CSV that is safe to open in a spreadsheet.

use csv_core::{QuoteStyle, WriterBuilder};

use crate::{Output, Result, printable};

/// Writes rows cell by cell.
///
/// Numbers read back to the same bits. Text that a spreadsheet would run as a formula gets an
/// apostrophe before it.
#[derive(Debug)]
pub struct CsvWriter<'a> {
    output: &'a mut Output,
    row: Vec<u8>,
    cells: usize,
}

impl<'a> CsvWriter<'a> {
    /// Writes to `output`, which the caller commits afterwards.
    pub fn new(output: &'a mut Output) -> Self {
        Self { output, row: Vec::new(), cells: 0 }
    }

    fn cell(&mut self, bytes: &[u8]) -> &mut Self {
        if self.cells > 0 {
            self.row.push(b',');
        }
        self.cells += 1;
        self.row.extend_from_slice(bytes);
        self
    }

    /// Adds a cell of text. Control characters other than tabs and line feeds are escaped.
    pub fn text(&mut self, text: &str) -> &mut Self {
        let mut safe = String::new();
        if text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
            && !text.parse().is_ok_and(f64::is_finite)
        {
            safe.push('\'');
        }
        for piece in text.split_inclusive(['\t', '\n']) {
            let body = piece.trim_end_matches(['\t', '\n']);
            safe.extend([&printable(body), &piece[body.len()..]]);
        }
        if safe.is_empty() {
            return self.empty();
        }
        // Some spreadsheets would start a new cell at a bare semicolon or tab, or trim the text.
        let always = safe.contains([';', '\t']) || safe.trim() != safe;
        let style = if always { QuoteStyle::Always } else { QuoteStyle::Necessary };
        let mut writer = WriterBuilder::new().quote_style(style).build();
        // Quoting at most doubles each byte, and adds one at each end.
        let mut quoted = vec![0; 2 * safe.len() + 2];
        let (_, _, mut len) = writer.field(safe.as_bytes(), &mut quoted);
        len += writer.finish(&mut quoted[len..]).1;
        self.cell(&quoted[..len])
    }

    /// Adds a number, or an empty cell if it is NaN or infinite.
    pub fn number(&mut self, value: f64) -> &mut Self {
        if !value.is_finite() {
            return self.empty();
        }
        let mut buffer = zmij::Buffer::new();
        let text = buffer.format_finite(value);
        self.cell(text.strip_suffix(".0").unwrap_or(text).as_bytes())
    }

    /// Adds an empty cell.
    pub fn empty(&mut self) -> &mut Self {
        self.cell(b"")
    }

    /// Writes the row.
    pub fn end_row(&mut self) -> Result<()> {
        // A blank line would be skipped by its reader, and the rows after it would move up.
        if self.row.is_empty() {
            self.row.extend_from_slice(b"\"\"");
        }
        self.row.push(b'\n');
        let written = self.output.put(&self.row);
        self.row.clear();
        self.cells = 0;
        written
    }
}
