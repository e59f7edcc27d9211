//! Checks on the sizes that a Parquet file claims, made before the decoder allocates them.

use std::io::{BufRead, BufReader};

use bytes::Bytes;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};

use crate::input::Reader;
use crate::{Input, limits};

pub(super) struct Chunks(pub Input);

impl Length for Chunks {
    fn len(&self) -> u64 {
        self.0.len()
    }
}

impl ChunkReader for Chunks {
    type T = BufReader<Reader>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        let mut reader = BufReader::with_capacity(256, self.0.reader(start));
        // All but the footer are page headers, which start with two Thrift integers: the page's
        // type, and twice its unpacked size in groups of seven bits.
        if let [0x15, _, 0x15, size @ ..] = reader.fill_buf()?
            && start + 8 < self.len()
        {
            let groups = size.iter().take(8).take_while(|&&byte| byte >= 0x80).count() + 1;
            let twice =
                size.iter().take(groups).rfold(0u64, |sum, byte| sum << 7 | u64::from(byte & 0x7f));
            if twice / 2 > limits::PARQUET_PAGE_BYTES as u64 {
                return Err(ParquetError::General("a page is over the limit of 256 MB".into()));
            }
        }
        Ok(reader)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        if start.saturating_add(length as u64) > self.len() {
            return Err(ParquetError::EOF("a part lies past the end of the file".into()));
        }
        let mut bytes = vec![0; length];
        self.0.read_at(start, &mut bytes).map_err(|error| ParquetError::External(error.into()))?;
        Ok(bytes.into())
    }
}

pub(super) struct Pages(pub Box<dyn PageReader>);

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        match self.0.get_next_page()? {
            Some(Page::DictionaryPage { buf, num_values, .. })
                if num_values as usize > buf.len() + 2 =>
            {
                Err(ParquetError::General("a dictionary claims more values than it holds".into()))
            }
            page => Ok(page),
        }
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.0.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.0.skip_next_page()
    }
}
