//! A file as UTF-8 text, walked in blocks of records.

use std::ops::{ControlFlow, Range};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::records::{Dialect, line_ends};
use crate::error::{Remarks, quote, size};
use crate::{Error, Input, ReadOptions, Result, limits};

/// Valid UTF-8.
pub(crate) struct Text {
    pub input: Input,
    /// At least as many as there are records.
    pub lines: usize,
    /// Whether this was a workbook or Parquet: text is then quoted, and a record is one row.
    pub typed: bool,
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
}

impl Text {
    pub fn decode(input: &Input, options: &ReadOptions, remarks: &mut Remarks) -> Result<Self> {
        let head = input.head(4096)?;
        let given = options.encoding.as_ref().map(|label| {
            let known = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
            known(label)
                .or_else(|| known(&label.replace("-sig", "").replace("latin-", "latin")))
                .ok_or_else(|| {
                    input.error(format!(
                        "--encoding {} is unknown; try utf-8, utf-16le or windows-1252",
                        quote(label)
                    ))
                })
        });
        let known = Encoding::for_bom(&head).map(|found| found.0).or(given.transpose()?);
        if known.is_none() {
            refuse_binary(input, &head)?;
        }
        let encoding = match known {
            Some(encoding) if encoding != UTF_8 => encoding,
            _ => match survey(input)? {
                (lines, None) => return Ok(Self { input: input.clone(), lines, typed: false }),
                (line, Some(_)) if known.is_some() => {
                    return Err(
                        input.error(format!("line {line} is not UTF-8; give the right --encoding"))
                    );
                }
                (_, Some(offset)) => {
                    let encoding = detect(input, offset)?;
                    remarks.note(format!(
                        "read the text as {} (--encoding changes this)",
                        encoding.name()
                    ));
                    encoding
                }
            },
        };
        let decoder =
            DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(input.reader(0));
        Self::converted(Input::from_reader(input.name(), decoder)?, false)
    }

    pub fn converted(input: Input, typed: bool) -> Result<Self> {
        Ok(Self { lines: survey(&input)?.0, input, typed })
    }

    /// "line 3", or "row 3" where the file has no lines.
    pub fn place(&self, line: usize) -> String {
        format!("{} {line}", if self.typed { "row" } else { "line" })
    }

    /// Gives `visit` the records in blocks, each with the text that its ranges index.
    pub fn walk<E: From<Error>>(
        &self,
        walk: Walk,
        mut visit: impl FnMut(&[u8], &[Record]) -> Result<ControlFlow<()>, E>,
    ) -> Result<(), E> {
        let Walk { dialect, from: mut position, end, mut bytes, .. } = walk;
        let (mut buffer, mut records, mut row) = (Vec::new(), Vec::new(), 0);
        while position.offset < end {
            let whole = end - position.offset <= bytes as u64;
            buffer.resize(if whole { (end - position.offset) as usize } else { bytes }, 0);
            self.input.read_at(position.offset, &mut buffer)?;
            let mut at = 0;
            loop {
                let span =
                    (at < buffer.len()).then(|| dialect.record(&buffer, at, whole)).flatten();
                if (span.is_none() || records.len() == walk.records) && !records.is_empty() {
                    if visit(&buffer, &records)?.is_break() {
                        return Ok(());
                    }
                    records.clear();
                }
                let Some(span) = span else { break };
                let record = &buffer[span.text.clone()];
                if !dialect.is_empty(record) {
                    records.push(Record { text: span.text, start: position, row });
                }
                row += usize::from(record.iter().any(|&byte| byte != b' '));
                position.offset += (span.next - at) as u64;
                position.line += if self.typed { 1 } else { span.lines };
                at = span.next;
            }
            if at == 0 {
                let place = self.place(position.line);
                if whole {
                    return Err(self
                        .input
                        .error(format!("a quote on {place} is never closed"))
                        .into());
                }
                if bytes >= limits::ROW_BYTES {
                    let limit = size(limits::ROW_BYTES as u64);
                    let message = format!(
                        "{place} is longer than the limit of {limit}, or has a quote that is not closed"
                    );
                    return Err(self.input.error(message).into());
                }
                bytes = (bytes * 4).min(limits::ROW_BYTES);
            }
        }
        Ok(())
    }
}

fn refuse_binary(input: &Input, head: &[u8]) -> Result<()> {
    Err(input.error(match head {
        [0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] | [0xfd, b'7', b'z', ..] => {
            "is compressed; unpack it, or pipe it in and give - as the file"
        }
        [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            "is an old .xls workbook, or has a password; save it as .xlsx or CSV"
        }
        _ if head.contains(&0) => {
            "is not a text table; if it is UTF-16, give --encoding utf-16le or utf-16be"
        }
        _ => return Ok(()),
    }))
}

/// Counts lines up to the first byte that is not UTF-8, and gives that byte's offset.
fn survey(input: &Input) -> Result<(usize, Option<u64>)> {
    let mut buffer = vec![0; input.len().min(1 << 18) as usize];
    let (mut offset, mut lines, mut after_return) = (0, 1, false);
    while offset < input.len() {
        let len = (input.len() - offset).min(buffer.len() as u64) as usize;
        input.read_at(offset, &mut buffer[..len])?;
        let valid = Encoding::utf8_valid_up_to(&buffer[..len]);
        lines += line_ends(&buffer[..valid]);
        lines -= usize::from(after_return && buffer[0] == b'\n');
        if valid == 0 {
            return Ok((lines, Some(offset)));
        }
        after_return = buffer[valid - 1] == b'\r';
        offset += valid as u64;
    }
    Ok((lines, None))
}

fn detect(input: &Input, first_odd_byte: u64) -> Result<&'static Encoding> {
    let start = first_odd_byte.saturating_sub(1024);
    let mut sample = vec![0; (input.len() - start).min(1 << 18) as usize];
    input.read_at(start, &mut sample)?;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample, start + sample.len() as u64 == input.len());
    Ok(detector.guess(None, Utf8Detection::Deny))
}
