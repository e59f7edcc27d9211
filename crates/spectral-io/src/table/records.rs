//! Delimited text to records, and a record to cells.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr2_iter, memchr3};

/// How cells are divided.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Dialect {
    /// A space stands for any run of spaces and tabs.
    pub separator: u8,
    /// What a second spreadsheet, with another separator, left at the end of lines.
    pub padding: Option<u8>,
}

/// A cell without its quotes and the spaces around it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cell<'a> {
    pub bytes: &'a [u8],
    pub quoted: bool,
}

impl<'a> Cell<'a> {
    pub fn text(&self) -> Cow<'a, str> {
        let text = String::from_utf8_lossy(self.bytes);
        if self.quoted && text.contains(['"', '\r']) {
            return text.replace("\"\"", "\"").replace("\r\n", "\n").replace('\r', "\n").into();
        }
        text
    }
}

/// Where a record lies.
pub(crate) struct Span {
    pub text: Range<usize>,
    /// Where the next record starts.
    pub next: usize,
    /// How many lines it takes up.
    pub lines: usize,
}

impl Dialect {
    pub fn new(separator: u8) -> Self {
        Self { separator, padding: None }
    }

    fn is_space(self, byte: u8) -> bool {
        byte == b' ' || (byte == b'\t' && self.separator != b'\t')
    }

    /// The record that starts at `start`, or `None` if `text` ends before that is certain.
    /// If `text` is all there is, `None` means that a quote is never closed.
    pub fn record(self, text: &[u8], start: usize, whole: bool) -> Option<Span> {
        let (mut at, mut lines) = (start, 1);
        let (end, next) = loop {
            let Some(found) = memchr3(b'\n', b'\r', b'"', &text[at..]) else {
                break whole.then_some((text.len(), text.len()))?;
            };
            at += found;
            match (text[at], text.get(at + 1)) {
                // A quote in a comment need not be closed.
                (b'"', _) if text[start..].starts_with(b"# ") => at += 1,
                (b'"', _) if self.opens_cell(&text[start..at]) => {
                    let close = at + closing_quote(&text[at..])?;
                    lines += line_ends(&text[at..close]);
                    at = close + 1;
                }
                (b'"', _) => at += 1,
                (b'\r', Some(b'\n')) => break (at, at + 2),
                (b'\r', None) if !whole => return None,
                _ => break (at, at + 1),
            }
        };
        // DOS programs end a file with Ctrl-Z.
        let junk = |byte: &&u8| Some(**byte) == self.padding || **byte == 0x1a;
        let end = end - text[start..end].iter().rev().take_while(junk).count();
        Some(Span { text: start..end, next, lines })
    }

    /// Whether a quote after `before` opens a cell. Elsewhere it is a letter, as in `5" disk`.
    fn opens_cell(self, before: &[u8]) -> bool {
        if self.separator == b' ' {
            return before.last().is_none_or(|&byte| self.is_space(byte));
        }
        before
            .iter()
            .rfind(|&&byte| !self.is_space(byte))
            .is_none_or(|&byte| byte == self.separator)
    }

    /// Whether a record has no cell with anything in it.
    pub fn is_empty(self, record: &[u8]) -> bool {
        !record.first().is_some_and(|&byte| byte.is_ascii_alphanumeric() && byte != self.separator)
            && self.cells(record).all(|cell| cell.bytes.is_empty())
    }

    pub fn cells(self, record: &[u8]) -> Cells<'_> {
        let rest = if self.separator == b' ' { record.trim_ascii() } else { record };
        Cells { dialect: self, rest: Some(rest) }
    }
}

/// The end of the quoted text that `text` starts with. A doubled quote doesn't end it.
fn closing_quote(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr(b'"', &text[at..])?;
        if text.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

/// Counts LF, CR and CRLF.
pub(crate) fn line_ends(text: &[u8]) -> usize {
    memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n")).count()
}

pub(crate) struct Cells<'a> {
    dialect: Dialect,
    rest: Option<&'a [u8]>,
}

impl Cells<'_> {
    /// Takes the next cell if it is a bare finite number, without looking for its end first.
    #[inline]
    pub fn plain_number(&mut self) -> Option<f64> {
        let rest = self.rest?;
        let (value, len) = fast_float2::parse_partial::<f64, _>(rest).ok()?;
        self.rest = match rest.get(len) {
            _ if !value.is_finite() => return None,
            None => None,
            Some(b' ') if self.dialect.separator == b' ' => Some(rest[len..].trim_ascii_start()),
            Some(&byte) if byte == self.dialect.separator => Some(&rest[len + 1..]),
            Some(_) => return None,
        };
        Some(value)
    }
}

impl<'a> Iterator for Cells<'a> {
    type Item = Cell<'a>;

    #[inline]
    fn next(&mut self) -> Option<Cell<'a>> {
        let dialect = self.dialect;
        let rest = self.rest?;
        let rest = &rest[rest.iter().take_while(|&&byte| dialect.is_space(byte)).count()..];
        let close = if rest.first() == Some(&b'"') { closing_quote(rest) } else { None };
        let from = close.unwrap_or(0);
        let end = match dialect.separator {
            b' ' => rest[from..].iter().position(|&byte| dialect.is_space(byte)),
            separator => rest[from..].iter().position(|&byte| byte == separator),
        };
        self.rest = end.map(|end| &rest[from + end + 1..]);
        let bytes = trim(&rest[..end.map_or(rest.len(), |end| from + end)]);
        Some(match close {
            Some(close) if close + 1 == bytes.len() => {
                Cell { bytes: trim(&bytes[1..close]), quoted: true }
            }
            _ => Cell { bytes, quoted: false },
        })
    }
}

#[inline]
fn trim(bytes: &[u8]) -> &[u8] {
    let bytes = bytes.trim_ascii();
    if bytes.first().is_none_or(u8::is_ascii) && bytes.last().is_none_or(u8::is_ascii) {
        return bytes;
    }
    let blank = |c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}');
    str::from_utf8(bytes).map_or(bytes, |text| text.trim_matches(blank).as_bytes())
}
