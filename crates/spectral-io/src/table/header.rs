//! From a sample to a table: its names, its width, and its first and last row.

use std::collections::HashSet;
use std::ops::ControlFlow;

use super::Table;
use super::layout::{Body, Layout};
use super::number::{Notation, composed};
use super::records::{Dialect, line_ends};
use super::sample::{Kind, Row, Sample, kind};
use super::text::{Position, Text};
use crate::error::{Remarks, count, list};
use crate::names::{Names, make_unique};
use crate::{Error, ReadOptions, Result};

const INDEX_NAMES: [&str; 13] = [
    "",
    "#",
    "id",
    "index",
    "idx",
    "level_0",
    "row",
    "rowid",
    "row_id",
    "rowname",
    "rownames",
    "row.names",
    "...1",
];

fn is_index_name(name: &str) -> bool {
    let name = name.to_lowercase();
    INDEX_NAMES.contains(&name.as_str())
        || name.starts_with("unnamed: ")
        || name.starts_with("__index_level_")
}

/// The first line to look at, and the separator if a `sep=;` line gives it.
fn start(text: &Text, skip_rows: usize) -> Result<(Position, Option<u8>)> {
    let head = text.input.head(if skip_rows > 0 { 16 << 20 } else { 64 })?;
    let mut at = if head.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    let line = |at: usize| match text.typed {
        true => Dialect::new(b',').record(&head, at, true).map_or(head.len(), |span| span.next),
        false => memchr::memchr2(b'\n', b'\r', &head[at..]).map_or(head.len(), |end| {
            at + end + 1 + usize::from(head[at + end..].starts_with(b"\r\n"))
        }),
    };
    let first = head[at..line(at)].to_ascii_lowercase();
    let declared = match first.strip_prefix(b"\"").unwrap_or(&first) {
        [b's', b'e', b'p', b'=', mark, ..]
            if !text.typed && (mark.is_ascii_punctuation() || *mark == b'\t') =>
        {
            Some(*mark)
        }
        _ => None,
    };
    let skipped = skip_rows.max(usize::from(declared.is_some()));
    for _ in 0..skipped {
        if at == head.len() {
            return Err(text.input.error(format!("has no rows after --skip-rows {skip_rows}")));
        }
        at = line(at);
    }
    Ok((Position { offset: at as u64, line: skipped + 1 }, declared))
}

fn read_sample(text: &Text, options: &ReadOptions, notation: &Notation) -> Result<Sample> {
    let (from, declared) = start(text, options.skip_rows.unwrap_or(0))?;
    let usable = |mark: char| {
        mark.is_ascii() && !mark.is_ascii_alphanumeric() && !"\"\r\n.+-".contains(mark)
    };
    let sample = match options.separator.or(declared.map(char::from)) {
        _ if text.typed => return Sample::read(text, Dialect::new(b','), from, notation),
        Some(mark) if usable(mark) => Sample::read(text, Dialect::new(mark as u8), from, notation)?,
        Some(mark) => return Err(text.input.error(format!("{mark:?} can't be a --separator"))),
        None => Sample::guess(text, from, notation)?,
    };
    let padding = match sample.dialect.separator {
        b';' | b'\t' => b',',
        b',' => b';',
        _ => return Ok(sample),
    };
    if sample.rows.iter().take(2).any(|row| row.kinds.len() > 1 && row.bytes.ends_with(&[padding]))
    {
        return Sample::read(
            text,
            Dialect { padding: Some(padding), ..sample.dialect },
            from,
            notation,
        );
    }
    Ok(sample)
}

impl Table {
    pub(super) fn lay_out(
        text: Text,
        options: &ReadOptions,
        expected: &[String],
        remarks: &mut Remarks,
    ) -> Result<Self> {
        let notation = Notation::new(b'.', text.typed, &options.na);
        let sample = read_sample(&text, options, &notation)?;
        if sample.rows.is_empty() {
            return Err(text.input.error("is empty"));
        }
        let body = Body::new(&sample);
        let layout = body.layout(options, expected);
        let Some(first) = sample.rows.get(layout.data) else {
            return Err(text.input.error("has a header but no rows"));
        };
        describe(&text, &sample, &layout, options, remarks);
        let mut names = match layout.header {
            Some(header) => header_names(
                &text,
                &sample,
                &body,
                &sample.rows[header],
                &sample.rows[layout.data..],
            )?,
            None => vec![String::new(); body.cells],
        };
        let needed = names
            .iter()
            .rposition(|name| !name.is_empty())
            .map_or(0, |last| last + 1)
            .max(body.extent);
        names.resize(names.len().max(body.cells), String::new());
        let index =
            names.iter().map(|name| layout.header.is_some() && is_index_name(name)).collect();
        let taken: HashSet<String> = names.iter().cloned().collect();
        for (name, number) in names.iter_mut().zip(1..).filter(|(name, _)| name.is_empty()) {
            // A header of numbers keeps its own.
            *name = if taken.contains(&number.to_string()) {
                format!("column {number}")
            } else {
                number.to_string()
            };
        }
        let renamed = make_unique(&mut names);
        if !renamed.is_empty() {
            remarks.note(format!("repeated column names were numbered: {}", list(&renamed)));
        }
        let data = &sample.rows[layout.data..];
        let tally = |column, kind| data.iter().filter(|row| row.kind(column) == kind).count();
        let wordy =
            (0..names.len()).map(|at| tally(at, Kind::Text) > tally(at, Kind::Number)).collect();
        let advice = match layout.header {
            Some(_) => "",
            None => " (no header was found; --header makes the first row one)",
        };
        let mut table = Self {
            dialect: sample.dialect,
            names: Names::new(names, advice),
            has_header: layout.header.is_some(),
            from: first.start,
            end: text.input.len(),
            needed,
            index,
            wordy,
            notation,
            options: options.clone(),
            text,
        };
        table.cut_footnotes(remarks)?;
        Ok(table)
    }

    /// Leaves out the last lines if each is a lone piece of text that can't be a row.
    fn cut_footnotes(&mut self, remarks: &mut Remarks) -> Result<()> {
        let start = self.end.saturating_sub(1 << 16).max(self.from.offset);
        let mut tail = vec![0; (self.end - start) as usize];
        self.text.input.read_at(start, &mut tail)?;
        let (mut end, mut cut, mut first_note) = (tail.len(), None, String::new());
        while let Some(at) = memchr::memrchr2(b'\n', b'\r', &tail[..end]) {
            let Some(span) = self.dialect.record(&tail[..end], at + 1, true) else { break };
            let line = &tail[span.text];
            end = at;
            let cells: Vec<_> = self.dialect.cells(line).collect();
            let filled: Vec<_> =
                (0..cells.len()).filter(|&at| !cells[at].bytes.is_empty()).collect();
            let Some(&column) = filled.first() else { continue };
            let all_text = filled.iter().all(|&at| kind(cells[at], &self.notation) == Kind::Text);
            let label = cells[column].text().to_lowercase();
            let sentence = filled.len() == 1 && label.contains(' ') && label.contains(':');
            let misfit = cells.len() < self.needed
                || (filled.len() == 1 && self.wordy.get(column) == Some(&false));
            let unclosed = line.iter().filter(|&&byte| byte == b'"').count() % 2 == 1;
            if self.needed < 2 || unclosed || !all_text || !(misfit || sentence) {
                if ["total", "totals", "grand total", "sum", "mean", "average"]
                    .contains(&label.trim_end_matches(':'))
                {
                    remarks.warn(format!(
                        "the last row is labelled {label:?}; remove it if it is not an observation"
                    ));
                }
                break;
            }
            (cut, first_note) = (Some(at + 1), cells[column].text().into_owned());
        }
        if let Some(cut) = cut.filter(|&cut| line_ends(&tail[..cut]) > 0) {
            remarks.note(format!("skipped the text under the table, from {}", list([first_note])));
            self.end = start + cut as u64;
        }
        Ok(())
    }

    /// Which columns hold nothing at all in the first rows.
    pub fn empty_columns(&self) -> Result<Vec<bool>> {
        let mut empty = vec![true; self.width()];
        self.text.walk::<Error>(self.walk(1 << 20, 1000), |buffer, records| {
            for record in records {
                let cells = self.dialect.cells(&buffer[record.text.clone()]);
                empty
                    .iter_mut()
                    .zip(cells)
                    .for_each(|(empty, cell)| *empty &= cell.bytes.is_empty());
            }
            Ok(ControlFlow::Break(()))
        })?;
        Ok(empty)
    }
}

fn describe(
    text: &Text,
    sample: &Sample,
    layout: &Layout,
    options: &ReadOptions,
    remarks: &mut Remarks,
) {
    let place = |row: usize| text.place(sample.rows[row].start.line);
    let separator = match sample.dialect.separator {
        b';' => "semicolons",
        b'|' => "vertical bars",
        b' ' => "spaces",
        _ => "",
    };
    if options.separator.is_none() && !separator.is_empty() {
        remarks.note(format!("split the cells at {separator} (--separator changes this)"));
    }
    let top = layout.header.unwrap_or(layout.data);
    if top > 0 {
        remarks.note(format!(
            "skipped {} above {} (--skip-rows changes this)",
            count(top, "title row"),
            place(top)
        ));
    }
    match layout.header {
        None if options.header.is_none() => remarks
            .note("found no header, so columns are named by number from 1 (--header changes this)"),
        Some(header) if layout.numeric_header && options.header.is_none() => {
            remarks.note(format!(
                "took the numbers on {} as column names (--no-header changes this)",
                place(header)
            ));
        }
        _ => {}
    }
    for row in layout.header.map_or(0..0, |header| header + 1..layout.data) {
        remarks.note(format!("skipped {}, a second header row with no numbers in it", place(row)));
    }
}

/// The header's cells, with an empty one put first if R left out the one above its row names.
fn header_names(
    text: &Text,
    sample: &Sample,
    body: &Body<'_>,
    header: &Row,
    data: &[Row],
) -> Result<Vec<String>> {
    // NumPy writes its header as a comment.
    let commented = header
        .bytes
        .strip_prefix(b"# ")
        .filter(|rest| sample.dialect.cells(rest).count() >= body.extent);
    let cells = sample.dialect.cells(commented.unwrap_or(&header.bytes));
    let mut names: Vec<String> = cells.map(|cell| composed(cell.text()).into_owned()).collect();
    if names.len() >= body.extent {
        return Ok(names);
    }
    let labels: Vec<_> = data.iter().filter_map(|row| sample.cells(row).next()).collect();
    let distinct =
        labels.iter().map(|cell| cell.bytes).collect::<HashSet<_>>().len() == labels.len();
    let counting = labels.iter().all(|cell| cell.bytes.iter().all(u8::is_ascii_digit));
    let rising = labels.is_sorted_by_key(|cell| (cell.bytes.len(), cell.bytes));
    let marked = !body.numeric.contains(&0) || labels.iter().all(|cell| cell.quoted);
    if names.len() + 1 == body.cells
        && distinct
        && (marked || (counting && (rising || sample.dialect.separator != b',')))
    {
        names.insert(0, String::new());
        return Ok(names);
    }
    Err(text.input.error(format!(
        "the header on {} has {}, but the rows have {}; name every column, or check --separator and --skip-rows",
        text.place(header.start.line),
        count(names.len(), "cell"),
        body.cells
    )))
}
