//! Any text file as valid UTF-8, with its lines counted.

use std::ops::Range;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use rayon::prelude::*;

use super::records::line_ends;
use super::text::Text;
use crate::error::{Remarks, quote};
use crate::{Input, ReadOptions, Result};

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
    const PART: u64 = 4 << 20;
    // A part must not start inside a character, or between a CR and its LF.
    let boundary = |part: u64| {
        let offset = (part * PART).min(input.len());
        let mut next = vec![0; if part == 0 { 0 } else { (input.len() - offset).min(3) as usize }];
        input.read_at(offset, &mut next)?;
        let inside = next.iter().take_while(|&&byte| byte & 0xc0 == 0x80).count();
        Ok(offset + inside as u64 + u64::from(next.first() == Some(&b'\n')))
    };
    let parts = (0..input.len().div_ceil(PART)).into_par_iter();
    let parts: Vec<_> = parts
        .map(|part| survey_part(input, boundary(part)?..boundary(part + 1)?))
        .collect::<Result<_>>()?;
    let mut lines = 1;
    for (ends, fault) in parts {
        lines += ends;
        if fault.is_some() {
            return Ok((lines, fault));
        }
    }
    Ok((lines, None))
}

fn survey_part(
    input: &Input,
    Range { start: mut offset, end }: Range<u64>,
) -> Result<(usize, Option<u64>)> {
    let mut buffer = vec![0; (end - offset).min(1 << 17) as usize];
    let (mut ends, mut after_return) = (0, false);
    while offset < end {
        let len = (end - offset).min(buffer.len() as u64) as usize;
        input.read_at(offset, &mut buffer[..len])?;
        let valid = Encoding::utf8_valid_up_to(&buffer[..len]);
        if valid == 0 {
            return Ok((ends, Some(offset)));
        }
        ends += line_ends(&buffer[..valid]) - usize::from(after_return && buffer[0] == b'\n');
        after_return = buffer[valid - 1] == b'\r';
        offset += valid as u64;
    }
    Ok((ends, None))
}

fn detect(input: &Input, first_odd_byte: u64) -> Result<&'static Encoding> {
    let start = first_odd_byte.saturating_sub(1024);
    let mut sample = vec![0; (input.len() - start).min(1 << 18) as usize];
    input.read_at(start, &mut sample)?;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample, start + sample.len() as u64 == input.len());
    Ok(detector.guess(None, Utf8Detection::Deny))
}
