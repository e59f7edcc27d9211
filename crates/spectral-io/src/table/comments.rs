//! Comments: lines that start with `#`. NumPy writes its header as one.

use super::number::Notation;
use super::records::Dialect;
use super::sample::{Kind, Row, Sample, mode};
use crate::names::fold;

/// What follows a mark of a comment that stands apart at the start of a line. `%` and `//` count
/// only between spaces, since elsewhere `% fat` is a name.
pub(super) fn after_mark(line: &[u8], dialect: Dialect) -> Option<&[u8]> {
    match line {
        [b'#'] => Some(&[]),
        [b'#', b' ' | b'#', rest @ ..] => Some(rest),
        [b'%', b' ', rest @ ..] | [b'/', b'/', b' ', rest @ ..] if dialect.separator == b' ' => {
            Some(rest)
        }
        _ => None,
    }
}

/// Whether a row is a comment. `#` also names a column of row numbers, and starts ids like `#12`.
pub(super) fn is_comment(row: &Row, before: Option<&Row>, dialect: Dialect) -> bool {
    let is_marked = after_mark(&row.bytes, dialect).is_some();
    if !is_marked && !row.bytes.starts_with(b"#") {
        return false;
    }
    let numbers = row.kinds.iter().filter(|&&kind| kind == Kind::Number).count();
    let wordy = numbers * 2 < row.kinds.len();
    match before {
        None => is_marked || (wordy && row.bytes.get(1) != Some(&dialect.separator)),
        Some(before) => {
            let ragged = before.kinds.len() != row.kinds.len();
            is_marked && (ragged || (wordy && dialect.separator == b' '))
        }
    }
}

/// Whether a line among rows of so many `cells` is a comment, and can't be a row that starts with `#`.
pub(super) fn interrupts(line: &[u8], dialect: Dialect, cells: usize) -> bool {
    let found = || dialect.cells(line).count();
    match after_mark(line, dialect) {
        Some(_) => dialect.separator == b' ' || found() != cells,
        None => line.starts_with(b"#") && cells > 1 && found() == 1,
    }
}

impl Sample {
    /// Puts back, as the first row, the comment that could be the header: one with the `expected`
    /// names, or else the last that has a cell for each column.
    pub(super) fn adopt_header(&mut self, expected: &[String], notation: &Notation) {
        let body = self.body();
        let cells = mode(body.iter().map(|row| row.kinds.len()));
        let extent = body
            .iter()
            .filter(|row| row.kinds.len() == cells)
            .map(|row| row.extent())
            .max()
            .unwrap_or(0);
        let fits = |row: &Row| (extent..=cells).contains(&row.kinds.len());
        let readings = self.comments.iter().filter_map(|comment| {
            let bare = after_mark(&comment.bytes, self.dialect)
                .map(|rest| Row::new(rest, comment.start, self.dialect, notation));
            bare.filter(fits).or_else(|| Some(comment.clone()).filter(fits))
        });
        let is_expected = |row: &Row| {
            let names: Vec<_> =
                self.cells(row).map(|cell| fold(cell.text().trim_start_matches('#'))).collect();
            !expected.is_empty()
                && expected.iter().all(|name| names.contains(&fold(name.trim_start_matches('#'))))
        };
        let Some(header) = readings.max_by_key(is_expected) else { return };
        // Under a comment that only happens to fit, the table has a header of its own.
        let has_own = self
            .rows
            .first()
            .is_some_and(|first| fits(first) && !first.kinds.contains(&Kind::Number));
        if is_expected(&header) || !has_own {
            self.comments.retain(|comment| comment.start.line != header.start.line);
            self.rows.insert(0, header);
            self.commented_header = true;
        }
    }
}
