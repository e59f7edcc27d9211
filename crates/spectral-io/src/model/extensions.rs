//! Sections of a model file beyond those of a plain linear model.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::container::{OwnedSection, Section, is_essential};
use super::schema;
use crate::{Error, Result, printable};

/// Named values that are saved beside a [`Model`](super::Model).
///
/// A name that starts with a capital letter is essential: a reader that skipped it would predict
/// wrongly. It makes the file version 2, and frees the coefficients from matching the recipe.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Extensions {
    /// What messages call the file.
    file: String,
    sections: Vec<OwnedSection>,
}

impl Extensions {
    pub(super) fn read(file: &str, sections: &[Section<'_>]) -> Self {
        let others = sections.iter().filter(|section| !schema::is_own(section.0));
        Self {
            file: file.into(),
            sections: others.map(|(name, body)| (name.to_vec(), body.to_vec())).collect(),
        }
    }

    pub(super) fn sections(&self) -> &[OwnedSection] {
        &self.sections
    }

    pub(super) fn has_essential(&self) -> bool {
        self.sections.iter().any(|section| is_essential(&section.0))
    }

    /// Adds a section. The fields of `value`, in order, are its format from then on.
    pub fn put(&mut self, name: &'static str, value: &impl Serialize) -> Result<()> {
        let refuse = |fault| Error::new("the model", format!("can't be saved, because {fault}"));
        self.sections.push(schema::write(name, value).map_err(refuse)?);
        Ok(())
    }

    /// Removes and decodes a section, if the file has it.
    pub fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        let Some(at) = self.sections.iter().position(|section| section.0 == name.as_bytes()) else {
            return Ok(None);
        };
        let (_, body) = self.sections.remove(at);
        schema::read(name, &body).map(Some).map_err(|fault| self.damaged(&fault))
    }

    /// The error for a section whose contents make no sense.
    pub fn damaged(&self, fault: &str) -> Error {
        Error::new(&self.file, format!("is a damaged model file: {fault}"))
    }

    /// Refuses a file with an essential section that was not taken.
    pub fn finish(self) -> Result<()> {
        let Some((name, _)) = self.sections.iter().find(|section| is_essential(&section.0)) else {
            return Ok(());
        };
        let name = String::from_utf8_lossy(name);
        let fault = format!(
            "has a section named {} that this reader doesn't know; update specreg",
            printable(&name)
        );
        Err(Error::new(&self.file, fault))
    }
}
