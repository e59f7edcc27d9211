//! Quotes escaped with a backslash, as R's `write.table` writes them, rewritten as doubled quotes.

use std::io::{self, BufRead, BufReader, Write};

use memchr::{memchr2, memmem, memrchr2};

use crate::{Input, Result};

/// Whether the line that has `\"` at this offset can only mean it as an escaped quote. In CSV
/// proper the same two bytes end a cell such as `"C:\data\"`.
pub(super) fn are_used(input: &Input, offset: u64) -> Result<bool> {
    let start = offset.saturating_sub(1 << 20);
    let mut around = vec![0; (input.len() - start).min(2 << 20) as usize];
    input.read_at(start, &mut around)?;
    let at = (offset - start) as usize;
    let first = memrchr2(b'\n', b'\r', &around[..at]).map_or(0, |end| end + 1);
    let line =
        &around[first..memchr2(b'\n', b'\r', &around[at..]).map_or(around.len(), |end| at + end)];
    let quotes = line.iter().filter(|&&byte| byte == b'"').count();
    let escapes: Vec<usize> = memmem::find_iter(line, br#"\""#).collect();
    let ends_cell = |&at: &usize| {
        matches!(line[at + 2..], [] | [b',' | b';' | b'\t' | b'|', ..] | [b' ', b'"', ..])
    };
    let doubles =
        line.windows(3).any(|three| three[0].is_ascii_alphanumeric() && three[1..] == *b"\"\"");
    let balanced = (quotes - escapes.len()).is_multiple_of(2);
    Ok(balanced && !doubles && (quotes % 2 == 1 || !escapes.iter().all(ends_cell)))
}

pub(super) fn doubled(input: &Input) -> Result<Input> {
    let copy = |spool: &mut dyn Write| -> io::Result<()> {
        let mut reader = BufReader::with_capacity(1 << 16, input.reader(0));
        let mut piece = Vec::new();
        while io::Read::take(&mut reader, 1 << 16).read_until(b'\\', &mut piece)? > 0 {
            if piece.ends_with(b"\\") && reader.fill_buf()?.starts_with(b"\"") {
                piece.pop();
                piece.push(b'"');
            }
            spool.write_all(&piece)?;
            piece.clear();
        }
        Ok(())
    };
    let doubled = Input::spooled(input.name(), |spool| {
        copy(spool).map_err(|cause| Input::spool_error(input.name(), &cause))
    })?;
    input.check_unchanged().map(|()| doubled)
}
