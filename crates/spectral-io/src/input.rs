//! A file, standard input or bytes, made replayable.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, BufWriter, Cursor, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use tempfile::SpooledTempFile;

use crate::{Error, Result};

/// The kind of a file, told from its first bytes and not from its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Delimited text, or anything that is not recognised.
    Text,
    /// An .xlsx workbook.
    Workbook,
    /// A Parquet file.
    Parquet,
    /// A .npy array.
    Array,
    /// A Matrix Market file.
    MatrixMarket,
}

trait Stored: Read + Seek + Send {}
impl<T: Read + Seek + Send> Stored for T {}

/// Something to read, any number of times. Clones share the open file.
#[derive(Clone)]
pub struct Input {
    name: Arc<str>,
    stored: Arc<Mutex<dyn Stored>>,
    file: Option<Arc<File>>,
    len: u64,
}

/// Where converted or piped data is kept: in memory while small, then in a file with no name.
pub(crate) type Spool = BufWriter<SpooledTempFile>;

impl Input {
    /// Opens a file, or standard input if the path is `-`. A pipe is read to its end now.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if path == Path::new("-") {
            return Self::from_reader("standard input", io::stdin().lock());
        }
        let name = path.display().to_string();
        let failed = |cause| Error::io(&name, "read it", &cause);
        let file = File::open(path).map_err(failed)?;
        let metadata = file.metadata().map_err(failed)?;
        if metadata.is_dir() {
            return Err(Error::new(&name, "is a folder, not a file"));
        }
        if !metadata.is_file() {
            return Self::from_reader(&name, file);
        }
        let file = Arc::new(file);
        Ok(Self { file: Some(file.clone()), ..Self::new(&name, file, metadata.len()) })
    }

    /// Bytes in memory, with the name that messages should give them.
    pub fn from_bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        let len = bytes.len() as u64;
        Self::new(name, Cursor::new(bytes), len)
    }

    fn new(name: &str, stored: impl Stored + 'static, len: u64) -> Self {
        Self { name: name.into(), stored: Arc::new(Mutex::new(stored)), file: None, len }
    }

    pub(crate) fn from_reader(name: &str, mut reader: impl Read) -> Result<Self> {
        Self::spooled(name, |spool| {
            io::copy(&mut reader, spool).map(drop).map_err(|cause| Self::spool_error(name, &cause))
        })
    }

    pub(crate) fn spooled(name: &str, fill: impl FnOnce(&mut Spool) -> Result<()>) -> Result<Self> {
        let mut spool = BufWriter::with_capacity(1 << 16, SpooledTempFile::new(4 << 20));
        fill(&mut spool)?;
        let len = spool.flush().and_then(|()| spool.stream_position());
        let len = len.map_err(|cause| Self::spool_error(name, &cause))?;
        Ok(Self::new(name, spool.into_parts().0, len))
    }

    pub(crate) fn spool_error(name: &str, cause: &io::Error) -> Error {
        Error::io(name, "copy it to the temporary folder (TMPDIR)", cause)
    }

    /// The name that messages give it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What kind of file it is.
    pub fn format(&self) -> Result<Format> {
        let head = self.head(32)?;
        let text = head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&head).to_ascii_lowercase();
        Ok(match head.as_slice() {
            [b'P', b'K', 3, 4, ..] => Format::Workbook,
            [b'P', b'A', b'R', b'1', next, ..] if *next < 0x20 && !b"\t\r\n".contains(next) => {
                Format::Parquet
            }
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Format::Array,
            _ if text.starts_with(b"%%matrixmarket") => Format::MatrixMarket,
            _ => Format::Text,
        })
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    pub(crate) fn file(&self) -> Option<&File> {
        self.file.as_deref()
    }

    pub(crate) fn error(&self, message: impl Display) -> Error {
        Error::new(&self.name, message)
    }

    pub(crate) fn head(&self, most: usize) -> Result<Vec<u8>> {
        let mut head = vec![0; self.len.min(most as u64) as usize];
        self.read_at(0, &mut head)?;
        Ok(head)
    }

    pub(crate) fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        self.reader(offset).read_exact(buffer).map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => self.changed(),
            _ => Error::io(&self.name, "read it", &cause),
        })
    }

    pub(crate) fn changed(&self) -> Error {
        self.error("changed while it was being read")
    }

    pub(crate) fn reader(&self, position: u64) -> Reader {
        Reader { input: self.clone(), position }
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").field("name", &self.name).field("len", &self.len).finish()
    }
}

/// A position of its own in an input.
pub(crate) struct Reader {
    input: Input,
    position: u64,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // A positional read needs no lock, so threads can share the file.
        #[cfg(unix)]
        if let Some(file) = self.input.file() {
            let read = std::os::unix::fs::FileExt::read_at(file, buffer, self.position)?;
            self.position += read as u64;
            return Ok(read);
        }
        let mut stored = self.input.stored.lock().unwrap_or_else(PoisonError::into_inner);
        stored.seek(SeekFrom::Start(self.position))?;
        let read = stored.read(buffer)?;
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.input.len.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
