//! What workbooks, Parquet and data frames share: their cells written as text.

/// Text is always quoted, which is how the reader tells it from a number.
pub(super) fn push_text(line: &mut Vec<u8>, text: &str) {
    line.push(b'"');
    line.extend_from_slice(text.replace('"', "\"\"").as_bytes());
    line.push(b'"');
}

pub(super) fn push_number(line: &mut Vec<u8>, value: f64) {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format(value);
    line.extend_from_slice(text.strip_suffix(".0").unwrap_or(text).as_bytes());
}
