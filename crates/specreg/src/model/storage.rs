//! A model as a file, and as bytes that lose nothing.

use std::path::Path;

use bincode::config::{self, Config};

use super::{Account, Model};
use crate::{Error, Result};

/// Starts a snapshot. The layout follows the types in memory, so it holds for one release only.
const SNAPSHOT: &[u8] = concat!("specreg snapshot ", env!("CARGO_PKG_VERSION"), "\n").as_bytes();

fn encoding() -> impl Config {
    config::standard().with_limit::<{ u32::MAX as usize }>()
}

impl Model {
    fn loaded(stored: spectral_io::Model) -> Self {
        Self { stored, account: Account::default() }
    }

    /// Writes the model file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(self.stored.save(path)?)
    }

    /// Reads a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self::loaded(spectral_io::Model::load(path)?))
    }

    /// The bytes of the model file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(self.stored.to_bytes()?)
    }

    /// Reads the bytes of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(Self::loaded(spectral_io::Model::from_bytes("the model", bytes)?))
    }

    /// Bytes that keep the diagnostics and held-out predictions too, as Python's pickle needs.
    pub fn to_snapshot(&self) -> Result<Vec<u8>> {
        let file = self.to_bytes()?;
        let mut bytes = [&(file.len() as u64).to_le_bytes()[..], &file, SNAPSHOT].concat();
        bincode::serde::encode_into_std_write(&self.account, &mut bytes, encoding())
            .map_err(|cause| Error::unsuitable(format!("the model can't be encoded: {cause}")))?;
        Ok(bytes)
    }

    /// Reads [`to_snapshot`](Self::to_snapshot)'s bytes. Those of another release give what a model
    /// file would.
    pub fn from_snapshot(bytes: &[u8]) -> Result<Self> {
        let damaged = || Error::unsuitable("the snapshot of the model is damaged");
        let (length, rest) = bytes.split_first_chunk().ok_or_else(damaged)?;
        let length = usize::try_from(u64::from_le_bytes(*length)).map_err(|_| damaged())?;
        let (file, rest) = rest.split_at_checked(length).ok_or_else(damaged)?;
        let mut model = Self::from_bytes(file)?;
        if let Some(account) = rest.strip_prefix(SNAPSHOT) {
            model.account =
                bincode::serde::decode_from_slice(account, encoding()).map_err(|_| damaged())?.0;
        }
        Ok(model)
    }
}
