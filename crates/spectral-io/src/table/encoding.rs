//! Any text file as valid UTF-8, with its lines counted.

use std::ops::Range;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use rayon::prelude::*;

use super::escapes;
use super::records::line_ends;
use super::text::{Origin, Text};
use crate::error::{Remarks, quote};
use crate::setting::advice;
use crate::{Input, ReadOptions, Result, Setting};

impl Text {
    pub fn decode(input: &Input, options: &ReadOptions, remarks: &mut Remarks) -> Result<Self> {
        let head = input.head(4096)?;
        let given = options.encoding.as_ref().map(|label| {
            let known = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
            known(label)
                .or_else(|| known(&label.replace("-sig", "").replace("latin-", "latin")))
                .ok_or_else(|| {
                    input.error(format!(
                        "{} {} is unknown; try utf-8, utf-16le or windows-1252",
                        options.name(Setting::Encoding),
                        quote(label)
                    ))
                })
        });
        let known = Encoding::for_bom(&head).map(|found| found.0).or(given.transpose()?);
        if known.is_none() && head.contains(&0) {
            let advice =
                advice!(options, "; if it is UTF-16, give {} utf-16le or utf-16be", Encoding);
            return Err(input.error(format!("is not a text table{advice}")));
        }
        let encoding = match known {
            Some(encoding) if encoding != UTF_8 => encoding,
            _ => match survey(input)? {
                Survey { lines, fault: None, escape } => {
                    return Self::unescaped(input.clone(), lines, escape);
                }
                Survey { lines: line, .. } if known.is_some() => {
                    let advice = advice!(options, "; give the right {}", Encoding);
                    return Err(input.error(format!("line {line} is not UTF-8{advice}")));
                }
                Survey { fault: Some(offset), .. } => {
                    let encoding = detect(input, offset)?;
                    remarks.note(format!(
                        "read the text as {}{}",
                        encoding.name(),
                        options.changed_by(Setting::Encoding)
                    ));
                    encoding
                }
            },
        };
        let decoder =
            DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(input.reader(0));
        let decoded = Input::from_reader(input.name(), decoder)?;
        input.check_unchanged()?;
        let Survey { lines, escape, .. } = survey(&decoded)?;
        Self::unescaped(decoded, lines, escape)
    }

    fn unescaped(mut input: Input, lines: usize, escape: Option<u64>) -> Result<Self> {
        if let Some(offset) = escape
            && escapes::are_used(&input, offset)?
        {
            input = escapes::doubled(&input)?;
        }
        Ok(Self { input, lines, origin: Origin::Text, transposed: false })
    }

    pub fn converted(input: Input, origin: Origin) -> Result<Self> {
        Ok(Self { lines: survey(&input)?.lines, input, origin, transposed: false })
    }
}

/// What one pass finds, up to the first byte that is not UTF-8.
#[derive(Default)]
struct Survey {
    lines: usize,
    /// The offset of that byte.
    fault: Option<u64>,
    /// The offset of the first backslash before a quote.
    escape: Option<u64>,
}

fn survey(input: &Input) -> Result<Survey> {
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
    let mut whole = Survey { lines: 1, ..Survey::default() };
    for part in parts {
        whole = Survey {
            lines: whole.lines + part.lines,
            escape: whole.escape.or(part.escape),
            ..part
        };
        if whole.fault.is_some() {
            break;
        }
    }
    Ok(whole)
}

fn survey_part(input: &Input, Range { start: mut offset, end }: Range<u64>) -> Result<Survey> {
    let mut buffer = vec![0; (end - offset).min(1 << 17) as usize];
    let (mut part, mut last) = (Survey::default(), 0);
    while offset < end {
        let len = (end - offset).min(buffer.len() as u64) as usize;
        input.read_at(offset, &mut buffer[..len])?;
        let valid = Encoding::utf8_valid_up_to(&buffer[..len]);
        if valid == 0 {
            return Ok(Survey { fault: Some(offset), ..part });
        }
        part.lines += line_ends(&buffer[..valid]) - usize::from([last, buffer[0]] == *b"\r\n");
        let straddles = ([last, buffer[0]] == *br#"\""#).then(|| offset - 1);
        let mut backslashes = memchr::memchr_iter(b'\\', &buffer[..valid - 1]);
        let inside = || backslashes.find(|&at| buffer[at + 1] == b'"').map(|at| offset + at as u64);
        part.escape = part.escape.or(straddles).or_else(inside);
        last = buffer[valid - 1];
        offset += valid as u64;
    }
    Ok(part)
}

fn detect(input: &Input, first_odd_byte: u64) -> Result<&'static Encoding> {
    let start = first_odd_byte.saturating_sub(1024);
    let mut sample = vec![0; (input.len() - start).min(1 << 18) as usize];
    input.read_at(start, &mut sample)?;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample, start + sample.len() as u64 == input.len());
    Ok(detector.guess(None, Utf8Detection::Deny))
}
