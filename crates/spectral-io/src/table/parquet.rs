//! A Parquet file, as text.

use std::fmt::Display;
use std::io::{BufReader, Write};

use bytes::Bytes;
use parquet::basic::{LogicalType, TimeUnit};
use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetMetaData;
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::Type;

use super::Table;
use super::text::Text;
use super::typed::{guarded, push_number, push_text};
use crate::error::{Remarks, list, size};
use crate::input::Reader;
use crate::{Error, Input, ReadOptions, Result, limits};

struct Chunks(Input);

impl Length for Chunks {
    fn len(&self) -> u64 {
        self.0.len()
    }
}

impl ChunkReader for Chunks {
    type T = BufReader<Reader>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::new(self.0.reader(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        if start.saturating_add(length as u64) > self.len() {
            return Err(ParquetError::EOF("a part lies past the end of the file".into()));
        }
        let mut bytes = vec![0; length];
        self.0.read_at(start, &mut bytes).map_err(|error| ParquetError::External(error.into()))?;
        Ok(bytes.into())
    }
}

fn damaged(input: &Input, cause: impl Display) -> Error {
    input.error(format!("is not a readable Parquet file ({cause})"))
}

pub(super) fn open(input: &Input, options: &ReadOptions, remarks: &mut Remarks) -> Result<Table> {
    let (text, index) = guarded(input, || {
        let file = SerializedFileReader::new(Chunks(input.clone()))
            .map_err(|cause| damaged(input, cause))?;
        check_size(input, file.metadata(), options)?;
        Ok((convert(input, &file, remarks)?, pandas_index(file.metadata()).unwrap_or_default()))
    })?;
    let options = ReadOptions { header: Some(true), skip_rows: Some(0), ..options.clone() };
    let mut table = Table::lay_out(text, &options, &[], remarks)?;
    // The header is not a row of the file, so rows are counted from the one after it.
    table.from.line -= 1;
    for column in index.iter().filter_map(|name| table.names.get(name)) {
        table.index[column] = true;
    }
    Ok(table)
}

fn check_size(input: &Input, metadata: &ParquetMetaData, options: &ReadOptions) -> Result<()> {
    let columns = metadata.file_metadata().schema_descr().num_columns();
    let groups = metadata.row_groups();
    let rows = groups
        .iter()
        .fold(0u64, |rows, group| rows.saturating_add(group.num_rows().unsigned_abs()));
    let most = input.len().saturating_mul(limits::PARQUET_CELLS_PER_BYTE).max(10_000_000);
    if columns > limits::COLUMNS || rows.saturating_mul(columns.max(1) as u64) > most {
        let claim = format!("claims {rows} rows of {columns} columns");
        return Err(
            input.error(format!("{claim}, over the limit of {most} cells for a file of its size"))
        );
    }
    // A page and a dictionary of each column are in memory at once, about a megabyte each.
    let unpacked = |cap: u64| {
        let sizes = groups.iter().map(|group| {
            let chunks = group
                .columns()
                .iter()
                .map(|chunk| chunk.uncompressed_size().unsigned_abs().min(cap));
            chunks.fold(0, u64::saturating_add)
        });
        sizes.max().unwrap_or(0)
    };
    if unpacked(u64::MAX) > most.saturating_mul(8) {
        return Err(input.error(format!(
            "claims to unpack to {}, over the limit for its size",
            size(unpacked(u64::MAX))
        )));
    }
    if options.max_memory.is_some_and(|budget| unpacked(2 << 20) > budget) {
        let needed = size(unpacked(2 << 20));
        return Err(input.error(format!(
            "needs {needed} of memory to unpack; raise --max-memory, or save it as CSV or .npy"
        )));
    }
    Ok(())
}

fn pandas_index(metadata: &ParquetMetaData) -> Option<Vec<String>> {
    let entry = metadata
        .file_metadata()
        .key_value_metadata()?
        .iter()
        .find(|entry| entry.key == "pandas")?;
    let json: serde_json::Value = serde_json::from_str(entry.value.as_ref()?).ok()?;
    let names = json.get("index_columns")?.as_array()?.iter().filter_map(|name| name.as_str());
    Some(names.map(str::to_owned).collect())
}

fn convert(
    input: &Input,
    file: &SerializedFileReader<Chunks>,
    remarks: &mut Remarks,
) -> Result<Text> {
    let schema = file.metadata().file_metadata().schema();
    let is_flat = |field: &Type| {
        field.is_primitive()
            && field.get_basic_info().repetition() != parquet::basic::Repetition::REPEATED
    };
    let (fields, nested): (Vec<_>, Vec<_>) =
        schema.get_fields().iter().cloned().partition(|field| is_flat(field));
    if fields.is_empty() {
        return Err(input.error("has no columns of plain values"));
    }
    if !nested.is_empty() {
        remarks.warn(format!(
            "left out {}: lists and records can't be read",
            list(nested.iter().map(|field| field.name()))
        ));
    }
    let flat = Type::group_type_builder(schema.name()).with_fields(fields.clone()).build();
    let rows = flat
        .and_then(|flat| RowIter::from_file(Some(flat), file))
        .map_err(|cause| damaged(input, cause))?;
    let most = input.len().saturating_mul(limits::PARQUET_CELLS_PER_BYTE * 8).max(256 << 20);
    let text = Input::spooled(input.name(), |spool| {
        let (mut line, mut written) = (Vec::new(), 0);
        let mut end_line = |line: &mut Vec<u8>| {
            // The last comma stays on a lone empty cell, or its row would pass for a blank line.
            line.truncate((line.len() - 1).max(1));
            line.push(b'\n');
            written += line.len() as u64;
            if written > most {
                return Err(input.error(format!(
                    "unpacks to more than {}, the limit for its size",
                    size(most)
                )));
            }
            spool
                .write_all(line)
                .map(|()| line.clear())
                .map_err(|cause| Input::spool_error(input.name(), &cause))
        };
        for field in &fields {
            push_text(&mut line, field.name());
            line.push(b',');
        }
        end_line(&mut line)?;
        for row in rows.with_batch_size((100_000 / fields.len()).clamp(8, 1024)) {
            let row = row.map_err(|cause| damaged(input, cause))?;
            for ((_, value), field) in row.get_column_iter().zip(&fields) {
                push_field(&mut line, value, field);
                line.push(b',');
            }
            end_line(&mut line)?;
        }
        Ok(())
    })?;
    Text::converted(text, true)
}

fn push_field(line: &mut Vec<u8>, value: &Field, field: &Type) {
    match (value, field.get_basic_info().logical_type_ref()) {
        (Field::Null, _) => {}
        (Field::Double(value), _) => push_number(line, *value),
        (Field::Float(value), _) => push_number(line, f64::from(*value)),
        (Field::Float16(value), _) => push_number(line, value.to_f64()),
        (Field::Str(text), _) => push_text(line, text),
        (Field::Bytes(bytes), _) => push_text(line, &String::from_utf8_lossy(bytes.data())),
        // The record reader gives nanoseconds, which pandas writes, as bare integers.
        (Field::Long(nanos), Some(LogicalType::Timestamp(stamp)))
            if stamp.unit == TimeUnit::NANOS =>
        {
            push_text(line, &Field::TimestampMicros(nanos.div_euclid(1000)).to_string());
        }
        (Field::Long(nanos), Some(LogicalType::Time(_))) => {
            push_text(line, &Field::TimeMicros(nanos / 1000).to_string())
        }
        (other, _) => line.extend_from_slice(other.to_string().as_bytes()),
    }
}
