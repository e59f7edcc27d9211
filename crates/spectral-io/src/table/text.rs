//! A file as UTF-8 text, walked in blocks of records.

use std::ops::{ControlFlow, Range};

use crc32fast::Hasher;

use super::comments::interrupts;
use super::records::Dialect;
use crate::{Error, Input, Result, limits};

/// Valid UTF-8.
pub(crate) struct Text {
    pub input: Input,
    /// At least as many as there are records.
    pub lines: usize,
    pub origin: Origin,
    /// Whether each line was a column of the file.
    pub transposed: bool,
}

/// What a text was made from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Origin {
    Text,
    /// Each cell has a type.
    #[cfg_attr(not(feature = "xlsx"), allow(dead_code))]
    Workbook,
    /// Each column has a type, and there is nothing but the header and the rows.
    Columns,
}

/// A place between records.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Position {
    pub offset: u64,
    /// The next line's number, from 1.
    pub line: usize,
}

/// A record that is not empty.
pub(crate) struct Record {
    pub text: Range<usize>,
    pub start: Position,
    /// Its number from 0. Rows of empty cells are counted, but blank lines are not.
    pub row: usize,
}

/// Which records to walk, and how many at a time.
#[derive(Clone, Copy)]
pub(crate) struct Walk {
    pub dialect: Dialect,
    pub from: Position,
    pub end: u64,
    pub bytes: usize,
    pub records: usize,
    /// Whether a blank line is a row, as it is in a table of one column.
    pub blank_rows: bool,
    /// How many cells a row has, if comments between the rows are to be skipped.
    pub comments: Option<usize>,
    pub checksum: bool,
}

impl Text {
    /// Whether exactly the cells of text are quoted, and a record is one row.
    pub fn is_typed(&self) -> bool {
        self.origin != Origin::Text
    }

    /// "line 3", or what stands for a line in the file.
    pub fn place(&self, line: usize) -> String {
        let unit = if self.is_typed() { "row" } else { "line" };
        format!("{} {line}", if self.transposed { "column" } else { unit })
    }

    /// Gives `visit` the records in blocks, each with the text that its ranges index. Returns the
    /// checksum of the text, if the walk asks for one.
    pub fn walk<E: From<Error>>(
        &self,
        walk: Walk,
        mut visit: impl FnMut(&[u8], &[Record]) -> Result<ControlFlow<()>, E>,
    ) -> Result<u32, E> {
        let mut cursor = Cursor {
            text: self,
            walk,
            position: walk.from,
            row: 0,
            bytes: walk.bytes,
            checksum: Hasher::new(),
        };
        let (mut block, mut next) = (Block::default(), Block::default());
        cursor.fill(&mut block)?;
        while !block.records.is_empty() {
            let mut filled = Ok(());
            // The next block is read and split while this one is parsed.
            let flow = rayon::in_place_scope(|scope| {
                scope.spawn(|_| filled = cursor.fill(&mut next));
                visit(&block.buffer, &block.records)
            });
            if flow?.is_break() {
                break;
            }
            filled?;
            std::mem::swap(&mut block, &mut next);
        }
        Ok(cursor.checksum.finalize())
    }
}

#[derive(Default)]
struct Block {
    buffer: Vec<u8>,
    records: Vec<Record>,
}

struct Cursor<'a> {
    text: &'a Text,
    walk: Walk,
    position: Position,
    row: usize,
    /// How much to read next.
    bytes: usize,
    checksum: Hasher,
}

impl Cursor<'_> {
    /// Reads the next records. There are none only at the end.
    fn fill(&mut self, Block { buffer, records }: &mut Block) -> Result<()> {
        let Self { text, walk, position, row, bytes, checksum } = self;
        records.clear();
        while records.is_empty() && position.offset < walk.end {
            let len = (walk.end - position.offset).min(*bytes as u64) as usize;
            let whole = position.offset + len as u64 == walk.end;
            if buffer.len() < len {
                buffer.resize(len, 0);
            }
            let buffer = &mut buffer[..len];
            text.input.read_at(position.offset, buffer)?;
            let mut at = 0;
            while at < len && records.len() < walk.records {
                let Some(span) = walk.dialect.record(buffer, at, whole) else { break };
                let record = &buffer[span.text.clone()];
                let is_comment =
                    walk.comments.is_some_and(|cells| interrupts(record, walk.dialect, cells));
                if !is_comment && !walk.dialect.is_empty(record) {
                    records.push(Record { text: span.text, start: *position, row: *row });
                }
                let is_row = walk.blank_rows || record.iter().any(|&byte| byte != b' ');
                *row += usize::from(is_row && !is_comment);
                position.offset += (span.next - at) as u64;
                position.line += if text.is_typed() { 1 } else { span.lines };
                at = span.next;
            }
            if walk.checksum {
                checksum.update(&buffer[..at]);
            }
            if at == 0 && (whole || *bytes >= limits::ROW_BYTES) {
                let (place, limit) = (text.place(position.line), limits::ROW_BYTES >> 20);
                return Err(text.input.error(if whole {
                    format!("a quote on {place} is never closed")
                } else {
                    format!("{place} is over the limit of {limit} MB, or has an unclosed quote")
                }));
            }
            // What is left over is read again, so ask for little more than was used.
            *bytes = match at {
                0 => (*bytes * 4).min(limits::ROW_BYTES),
                _ if records.len() == walk.records => {
                    (at + at / 16 + 256).min(walk.bytes.max(*bytes))
                }
                _ => (*bytes * 2).min(walk.bytes.max(*bytes)),
            };
        }
        Ok(())
    }
}
