//! The header of a .npy file.

use crate::error::{quote, size};
use crate::{Format, Input, Result, limits};

/// A number type: NumPy's kind letter and its size in bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Element {
    pub kind: u8,
    pub size: usize,
    pub big_endian: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub element: Element,
    pub rows: usize,
    pub columns: usize,
    pub one_dimensional: bool,
    pub column_major: bool,
    /// Where the values start.
    pub offset: u64,
}

/// What follows a key in the header's Python dictionary.
fn field<'a>(dictionary: &'a str, key: &str) -> Option<&'a str> {
    let (_, rest) = dictionary.split_once(key)?;
    Some(rest.strip_prefix(['\'', '"'])?.trim_start().strip_prefix(':')?.trim_start())
}

impl Element {
    fn parse(descr: &str) -> Option<Self> {
        let big_endian =
            descr.starts_with('>') || (cfg!(target_endian = "big") && !descr.starts_with('<'));
        match descr.trim_start_matches(['<', '>', '|', '=']).as_bytes() {
            &[kind @ b'b', size @ b'1']
            | &[kind @ (b'i' | b'u'), size @ (b'1' | b'2' | b'4' | b'8')]
            | &[kind @ b'f', size @ (b'2' | b'4' | b'8')] => {
                Some(Self { kind, size: usize::from(size - b'0'), big_endian })
            }
            _ => None,
        }
    }

    pub fn is_native_f64(self) -> bool {
        self.kind == b'f' && self.size == 8 && self.big_endian == cfg!(target_endian = "big")
    }

    pub fn convert(self, bytes: &[u8], values: &mut [f64]) {
        macro_rules! each {
            ($number:ty, $to_f64:expr) => {
                for (value, bytes) in values.iter_mut().zip(bytes.as_chunks().0) {
                    let number = if self.big_endian {
                        <$number>::from_be_bytes(*bytes)
                    } else {
                        <$number>::from_le_bytes(*bytes)
                    };
                    *value = $to_f64(number);
                }
            };
        }
        match (self.kind, self.size) {
            (b'f', 8) => each!(f64, f64::from),
            (b'f', 4) => each!(f32, f64::from),
            (b'f', _) => each!(half::f16, f64::from),
            (b'i', 8) => each!(i64, |number| number as f64),
            (b'i', 4) => each!(i32, f64::from),
            (b'i', 2) => each!(i16, f64::from),
            (b'i', _) => each!(i8, f64::from),
            (b'u', 8) => each!(u64, |number| number as f64),
            (b'u', 4) => each!(u32, f64::from),
            (b'u', 2) => each!(u16, f64::from),
            (b'u', _) => each!(u8, f64::from),
            _ => each!(u8, |byte| f64::from(byte != 0)),
        }
    }
}

impl Header {
    /// Reads the header, and checks its claim against the size of the file.
    pub fn read(input: &Input) -> Result<Self> {
        if input.format()? != Format::Array {
            return Err(input.error("is not a .npy file; write one with numpy.save"));
        }
        let damaged = || input.error("has a damaged .npy header");
        let head = input.head(limits::NPY_HEADER_BYTES + 12)?;
        let (start, len) = match head[6..] {
            [1, _, a, b, ..] => (10, usize::from(u16::from_le_bytes([a, b]))),
            [2 | 3, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d]) as usize),
            _ => return Err(damaged()),
        };
        if len > limits::NPY_HEADER_BYTES {
            return Err(input.error(format!(
                "claims a header of {}, over the limit of 64 kB",
                size(len as u64)
            )));
        }
        let dictionary = String::from_utf8_lossy(head.get(start..start + len).ok_or_else(damaged)?);
        let descr = field(&dictionary, "descr").ok_or_else(damaged)?;
        let descr = descr
            .strip_prefix(['\'', '"'])
            .and_then(|rest| rest.split(['\'', '"']).next())
            .unwrap_or("records");
        let element = Element::parse(descr).ok_or_else(|| {
            input.error(format!(
                "holds values of type {}; save real numbers, as with astype(float)",
                quote(descr)
            ))
        })?;
        let column_major = match field(&dictionary, "fortran_order") {
            Some(rest) if rest.starts_with("True") => true,
            Some(rest) if rest.starts_with("False") => false,
            _ => return Err(damaged()),
        };
        let shape =
            field(&dictionary, "shape").and_then(|rest| rest.strip_prefix('(')?.split_once(')'));
        let sides =
            shape.ok_or_else(damaged)?.0.split(',').map(str::trim).filter(|side| !side.is_empty());
        let sides: Result<Vec<usize>, _> =
            sides.map(|side| side.trim_end_matches('L').parse()).collect();
        let (rows, columns, one_dimensional) = match sides.map_err(|_| damaged())?[..] {
            [rows] => (rows, 1, true),
            [rows, columns] => (rows, columns, false),
            ref sides => {
                return Err(
                    input.error(format!("has {} dimensions, but must have 1 or 2", sides.len()))
                );
            }
        };
        let offset = (start + len) as u64;
        let needed =
            (rows as u64).saturating_mul(columns as u64).saturating_mul(element.size as u64);
        let held = input.len() - offset;
        if needed > held {
            let claim = format!("claims {rows} × {columns} values");
            return Err(input.error(format!(
                "{claim}, but holds only {held} bytes; it is cut short or damaged"
            )));
        }
        if rows == 0 || columns == 0 {
            return Err(
                input.error(format!("has no {}", if rows == 0 { "rows" } else { "columns" }))
            );
        }
        if columns > limits::COLUMNS {
            return Err(input
                .error(format!("has {columns} columns, over the limit of {}", limits::COLUMNS)));
        }
        Ok(Self { element, rows, columns, one_dimensional, column_major, offset })
    }
}
