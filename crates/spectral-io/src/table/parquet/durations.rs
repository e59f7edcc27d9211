//! Which columns hold durations, and in what unit.
//!
//! Parquet has no such type. pandas, Polars and Arrow write plain integers, and give the unit only
//! in a copy of the Arrow schema among the metadata. That is a FlatBuffer, laid out by Arrow's
//! `Message.fbs` and `Schema.fbs`, and the few fields that matter are read from it here.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

/// The number of `Duration` in the union `Type`.
const DURATION: u8 = 18;

/// A place in a FlatBuffer. Every read is checked, and gives `None` outside the buffer.
#[derive(Clone, Copy)]
struct Place<'a>(&'a [u8], usize);

impl<'a> Place<'a> {
    fn bytes<const N: usize>(self) -> Option<[u8; N]> {
        self.0.get(self.1..)?.first_chunk().copied()
    }

    fn plus(self, offset: usize) -> Option<Self> {
        Some(Self(self.0, self.1.checked_add(offset)?))
    }

    fn length(self) -> Option<usize> {
        Some(u32::from_le_bytes(self.bytes()?) as usize)
    }

    /// What the offset here points to.
    fn follow(self) -> Option<Self> {
        self.plus(self.length()?)
    }

    /// A field of the table here, unless it has its default value.
    fn field(self, number: usize) -> Option<Self> {
        let back = i32::from_le_bytes(self.bytes()?) as isize;
        let offsets = Self(self.0, self.1.checked_add_signed(back.checked_neg()?)?);
        let short = |at| Some(usize::from(u16::from_le_bytes(offsets.plus(at)?.bytes()?)));
        let entry = 4 + 2 * number;
        self.plus(short(entry).filter(|&offset| offset > 0 && Some(entry) < short(0))?)
    }

    fn text(self) -> Option<&'a [u8]> {
        self.0.get(self.plus(4)?.1..)?.get(..self.length()?)
    }
}

/// How many of its units make a second, for each column of durations by its place in the schema.
pub(super) fn units_per_second(schema: &str, names: &[&str]) -> HashMap<usize, f64> {
    let bytes = BASE64_STANDARD.decode(schema).unwrap_or_default();
    // The message follows its length, and since Arrow 0.15 a marker before that.
    let message = bytes.strip_prefix(&[0xff; 4]).unwrap_or(&bytes).get(4..).unwrap_or_default();
    let unit = |at: usize, name: &str| {
        let fields = Place(message, 0).follow()?.field(2)?.follow()?.field(1)?.follow()?;
        let field = fields.plus(4 + 4 * at).filter(|_| Some(at) < fields.length())?.follow()?;
        if field.field(2)?.bytes()? != [DURATION]
            || field.field(0)?.follow()?.text()? != name.as_bytes()
        {
            return None;
        }
        // The default is milliseconds.
        let [unit] = field.field(3)?.follow()?.field(0).map_or(Some([1]), Place::bytes)?;
        [1.0, 1e3, 1e6, 1e9].get(usize::from(unit)).copied()
    };
    names.iter().enumerate().filter_map(|(at, name)| Some((at, unit(at, name)?))).collect()
}
