//! The header of a .npy file.

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use crate::error::{guarded, quote, size};
use crate::{Error, Format, Input, Result, limits};

/// A type of real number, and its size in bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Element {
    pub kind: TypeChar,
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

/// Parses a header, and gives where the values start.
fn parse(input: &Input) -> Result<(NpyHeader, u64)> {
    let damaged = || input.error("has a damaged .npy header");
    let mut head = input.head(limits::NPY_HEADER_BYTES + 12)?;
    // The library would allocate whatever length is claimed.
    let (start, len) = match head.get(6..) {
        Some(&[1, _, a, b, ..]) => (10, usize::from(u16::from_le_bytes([a, b]))),
        Some(&[2 | 3, _, a, b, c, d, ..]) => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        _ => return Err(damaged()),
    };
    if len > limits::NPY_HEADER_BYTES {
        let claimed = size(len as u64);
        return Err(input.error(format!("claims a header of {claimed}, over the limit of 64 kB")));
    }
    let dictionary = head.get_mut(start..start + len).ok_or_else(damaged)?;
    // Its parser also takes time exponential in the depth of brackets, which only records need.
    if dictionary.iter().filter(|byte| b"{[(".contains(byte)).count() > 2 {
        return Err(unusable_type(input, "records"));
    }
    // Python 2 wrote the shape as `(3L, 4L)`.
    for at in 1..len {
        if dictionary[at] == b'L' && dictionary[at - 1].is_ascii_digit() {
            dictionary[at] = b' ';
        }
    }
    let header =
        guarded(input.name(), || NpyHeader::from_reader(&head[..]).map_err(|_| damaged()))?;
    Ok((header, (start + len) as u64))
}

/// The text that an array of one short ASCII string holds.
pub(crate) fn short_text(input: &Input) -> Result<String> {
    let offset = parse(input)?.1 as usize;
    let bytes = input.head(offset + 64)?;
    Ok(bytes[offset..].iter().filter(|&&byte| byte != 0).map(|&byte| char::from(byte)).collect())
}

fn unusable_type(input: &Input, name: &str) -> Error {
    input.error(format!(
        "holds values of type {}; save real numbers, as with astype(float)",
        quote(name)
    ))
}

impl Element {
    fn new(dtype: &DType) -> Option<Self> {
        let DType::Plain(plain) = dtype else { return None };
        let (kind, size) = (plain.type_char(), plain.num_bytes()?);
        let real = matches!(
            (kind, size),
            (TypeChar::Bool, 1)
                | (TypeChar::Int | TypeChar::Uint, 1 | 2 | 4 | 8)
                | (TypeChar::Float, 2 | 4 | 8)
        );
        real.then_some(Self { kind, size, big_endian: plain.endianness() == Endianness::Big })
    }

    pub fn is_native_f64(self) -> bool {
        self.kind == TypeChar::Float
            && self.size == 8
            && self.big_endian == cfg!(target_endian = "big")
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
            (TypeChar::Float, 8) => each!(f64, f64::from),
            (TypeChar::Float, 4) => each!(f32, f64::from),
            (TypeChar::Float, _) => each!(half::f16, f64::from),
            (TypeChar::Int, 8) => each!(i64, |number| number as f64),
            (TypeChar::Int, 4) => each!(i32, f64::from),
            (TypeChar::Int, 2) => each!(i16, f64::from),
            (TypeChar::Int, _) => each!(i8, f64::from),
            (TypeChar::Uint, 8) => each!(u64, |number| number as f64),
            (TypeChar::Uint, 4) => each!(u32, f64::from),
            (TypeChar::Uint, 2) => each!(u16, f64::from),
            (TypeChar::Uint, _) => each!(u8, f64::from),
            _ => each!(u8, |byte| f64::from(byte != 0)),
        }
    }
}

impl Header {
    /// Reads the header, and checks its claim against the size of the file.
    pub fn read(input: &Input, transpose: bool) -> Result<Self> {
        if input.format()? != Format::Array {
            return Err(input.error("is not a .npy file; write one with numpy.save"));
        }
        let (header, offset) = parse(input)?;
        let dtype = header.dtype();
        let element = Element::new(&dtype)
            .ok_or_else(|| unusable_type(input, dtype.descr().trim_matches('\'')))?;
        let column_major = header.order() == Order::Fortran;
        let column_major = column_major != transpose;
        let side = |side: u64| usize::try_from(side).unwrap_or(usize::MAX);
        let (rows, columns, one_dimensional) = match *header.shape() {
            [rows] => (side(rows), 1, true),
            [rows, columns] => (side(rows), side(columns), false),
            ref sides => {
                return Err(
                    input.error(format!("has {} dimensions, but must have 1 or 2", sides.len()))
                );
            }
        };
        let (rows, columns) = if transpose { (columns, rows) } else { (rows, columns) };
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
