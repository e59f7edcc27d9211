//! The errors of the crates below, as one type.

use spectral_io::printable;

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model could not be fitted, used, read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The numbers or the settings were refused.
    #[error(transparent)]
    Fit(#[from] spectral_core::Error),
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] spectral_io::Error),
    /// A fault in one named column or target.
    #[error("{role} \"{}\": {cause}", printable(name))]
    Column {
        /// What the column is: "feature" or "target".
        role: &'static str,
        /// Its name.
        name: String,
        /// The fault.
        cause: spectral_core::Error,
    },
}

impl Error {
    pub(crate) fn unsuitable(message: impl Into<String>) -> Self {
        Self::Fit(spectral_core::Error::Unsuitable(message.into()))
    }

    /// The kind of the system's error, if that was the cause. A closed pipe is `BrokenPipe`.
    pub fn io_kind(&self) -> Option<std::io::ErrorKind> {
        match self {
            Self::File(error) => error.io_kind(),
            Self::Fit(spectral_core::Error::Source(source)) => {
                source.downcast_ref::<spectral_io::Error>()?.io_kind()
            }
            _ => None,
        }
    }
}
