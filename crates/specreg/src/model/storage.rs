//! A model as a file, and as bytes that lose nothing.

use std::path::Path;

use bincode::config::{self, Config};

use spectral_io::{Extensions, Output};

use super::{Calibration, FitRecord, Model, Structure, classes, parts};
use crate::{Error, Result};

/// Starts the record of a fit in a snapshot. It names the release that fixed the record's layout.
const SNAPSHOT: &[u8] = b"specreg snapshot 0.1.0\n";

fn encoding() -> impl Config {
    config::standard().with_limit::<{ u32::MAX as usize }>()
}

impl Model {
    /// The sections beyond those of a plain linear model. Those of a snapshot are `whole`.
    fn sections(&self, whole: bool) -> Result<Extensions> {
        let mut sections = Extensions::default();
        parts::write(&self.parts, &mut sections)?;
        self.structure.write(&mut sections)?;
        self.calibration.write(&mut sections, whole)?;
        classes::write(self.classes(), &mut sections, whole)?;
        Ok(sections)
    }

    fn loaded((stored, mut sections): (spectral_io::Model, Extensions)) -> Result<Self> {
        let parts = parts::read(&stored, &mut sections)?;
        let structure = Structure::read(&stored, &parts, &mut sections)?;
        let calibration = Calibration::read(&stored, &mut sections)?;
        let classes = classes::read(&stored, &mut sections)?;
        sections.finish()?;
        Ok(Self { stored, parts, structure, calibration, classes, record: FitRecord::default() })
    }

    /// Writes the model file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let (bytes, mut output) = (self.to_bytes()?, Output::create(path)?);
        output.put(&bytes)?;
        Ok(output.commit()?)
    }

    /// Reads a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::loaded(spectral_io::Model::load_with(path)?)
    }

    /// The bytes of the model file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(self.stored.to_bytes_with(&self.sections(false)?)?)
    }

    /// Reads the bytes of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::loaded(spectral_io::Model::from_bytes_with("the model", bytes)?)
    }

    /// Bytes that keep the diagnostics and held-out predictions too, as Python's pickle needs.
    pub fn to_snapshot(&self) -> Result<Vec<u8>> {
        let file = self.stored.to_bytes_with(&self.sections(true)?)?;
        let mut bytes = [&(file.len() as u64).to_le_bytes()[..], &file, SNAPSHOT].concat();
        bincode::serde::encode_into_std_write(&self.record, &mut bytes, encoding())
            .map_err(|cause| Error::unsuitable(format!("the model can't be encoded: {cause}")))?;
        Ok(bytes)
    }

    /// Reads [`to_snapshot`](Self::to_snapshot)'s bytes, from this release or an earlier one.
    pub fn from_snapshot(bytes: &[u8]) -> Result<Self> {
        let damaged = || Error::unsuitable("the snapshot of the model is damaged");
        let (length, rest) = bytes.split_first_chunk().ok_or_else(damaged)?;
        let length = usize::try_from(u64::from_le_bytes(*length)).map_err(|_| damaged())?;
        let (file, rest) = rest.split_at_checked(length).ok_or_else(damaged)?;
        let mut model = Self::from_bytes(file)?;
        if let Some(record) = rest.strip_prefix(SNAPSHOT) {
            model.record =
                bincode::serde::decode_from_slice(record, encoding()).map_err(|_| damaged())?.0;
        }
        Ok(model)
    }
}
