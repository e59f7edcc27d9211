//! Files compressed with gzip, and the limit on what any compressed file unpacks to.

use std::io::{BufReader, Read, Write};

use flate2::bufread::MultiGzDecoder;

use super::Input;
use crate::error::size;
use crate::{Error, Result, limits};

pub(super) const MAGIC: &[u8] = b"\x1f\x8b";

impl Input {
    /// The same input, unpacked if it is compressed with gzip. bgzip writes many members.
    pub(super) fn gunzipped(self) -> Result<Self> {
        if self.head(2)? != MAGIC {
            return Ok(self);
        }
        let decoder = MultiGzDecoder::new(BufReader::with_capacity(1 << 16, self.reader(0)));
        Ok(Self { path: self.path.clone(), ..self.unpack(self.name(), decoder)? })
    }

    /// The error for unpacking to this many bytes, if that is too many for a file of its size.
    pub(super) fn over_unpacked_limit(&self, bytes: u64) -> Option<Error> {
        let most = self.len().saturating_mul(limits::UNPACKED_RATIO).max(limits::UNPACKED_BYTES);
        (bytes > most).then(|| {
            self.error(format!(
                "unpacks to more than {}, the limit for its size; unpack it first",
                size(most)
            ))
        })
    }

    /// What a decoder makes of this input, as an input with the given name.
    pub(super) fn unpack(&self, name: &str, mut decoder: impl Read) -> Result<Self> {
        let unpacked = Self::spooled(name, |spool| {
            let (mut buffer, mut written) = (vec![0; 1 << 16], 0);
            loop {
                let read = decoder.read(&mut buffer);
                let read =
                    read.map_err(|cause| self.error(format!("is cut short or damaged ({cause})")))?;
                written += read as u64;
                if let Some(error) = self.over_unpacked_limit(written) {
                    return Err(error);
                }
                if read == 0 {
                    return Ok(());
                }
                spool
                    .write_all(&buffer[..read])
                    .map_err(|cause| Self::spool_error(name, &cause))?;
            }
        })?;
        self.check_unchanged().map(|()| unpacked)
    }
}
