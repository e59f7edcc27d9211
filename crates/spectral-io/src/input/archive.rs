//! Zip archives: workbooks, and the named arrays of an .npz file.

use std::fmt::Display;
use std::io::BufReader;

use zip::ZipArchive;

use super::{Input, Reader};
use crate::error::{list, quote};
use crate::{Error, Result};

pub(crate) struct Archive<'a> {
    input: &'a Input,
    pub zip: ZipArchive<BufReader<Reader>>,
}

fn damaged(input: &Input, cause: impl Display) -> Error {
    input.error(format!("is a damaged or cut-short workbook, .npz or zip file ({cause})"))
}

impl Input {
    pub(crate) fn archive(&self) -> Result<Archive<'_>> {
        let zip = ZipArchive::new(BufReader::new(self.reader(0)));
        Ok(Archive { input: self, zip: zip.map_err(|cause| damaged(self, cause))? })
    }

    /// One array of an .npz file, by the name that it was saved under, as a .npy input.
    pub(crate) fn array(&self, name: &str) -> Result<Self> {
        let mut archive = self.archive()?;
        let arrays = archive.arrays()?;
        let found = (arrays.iter().find(|array| *array == name))
            .or_else(|| arrays.iter().find(|array| array.eq_ignore_ascii_case(name)));
        let Some(found) = found else {
            let (name, all) = (quote(name), list(&arrays));
            return Err(
                self.error(format!("is an .npz file with no array named {name}; it has {all}"))
            );
        };
        let member =
            archive.zip.by_name(&format!("{found}.npy")).map_err(|cause| damaged(self, cause))?;
        match self.over_unpacked_limit(member.size()) {
            Some(error) => Err(error),
            None => self.unpack(&format!("{}[{found}]", self.name()), member),
        }
    }

    /// The only array of an .npz file, or else the one with the `usual` name.
    pub(crate) fn usual_array(&self, usual: &str) -> Result<Self> {
        match &self.archive()?.arrays()?[..] {
            [only] => self.array(only),
            _ => self.array(usual),
        }
    }
}

impl Archive<'_> {
    pub fn names(&mut self) -> Result<Vec<String>> {
        let parts = 0..self.zip.len();
        let name = |at| {
            let part = self.zip.by_index_raw(at).map_err(|cause| damaged(self.input, cause))?;
            Ok(String::from_utf8_lossy(part.name_raw()).into_owned())
        };
        parts.map(name).collect()
    }

    pub fn arrays(&mut self) -> Result<Vec<String>> {
        Ok(self
            .names()?
            .iter()
            .filter_map(|name| name.strip_suffix(".npy"))
            .map(str::to_owned)
            .collect())
    }
}
