//! A Parquet file, as text.

mod column;
mod durations;
mod guard;

use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::AtomicUsize;

use parquet::basic::ConvertedType;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::file::reader::{FileReader, SerializedFileReader};
use rayon::prelude::*;

use self::column::{Column, holds_text};
use self::guard::Chunks;
use super::Table;
use super::number::any_number;
use super::typed::push_text;
use crate::error::{Remarks, guarded, list, size};
use crate::setting::advice;
use crate::{Error, Input, ReadOptions, Result, limits};

fn damaged(input: &Input, cause: impl Display) -> Error {
    input.error(format!("is not a readable Parquet file ({cause})"))
}

pub(super) fn open(input: &Input, options: &ReadOptions, remarks: &mut Remarks) -> Result<Table> {
    let ((text, strings), index) = guarded(input.name(), || {
        let file = SerializedFileReader::new(Chunks(input.clone()))
            .map_err(|cause| damaged(input, cause))?;
        check_size(input, file.metadata(), options)?;
        let index = pandas_index(file.metadata()).unwrap_or_default();
        Ok((convert(input, &file, &index, options, remarks)?, index))
    })?;
    let mut table = Table::with_schema(text, &strings, options, remarks)?;
    if options.transpose {
        return Ok(table);
    }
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
    let misplaced = |chunk: &ColumnChunkMetaData| {
        chunk
            .data_page_offset()
            .min(chunk.dictionary_page_offset().unwrap_or(0))
            .min(chunk.compressed_size())
            < 0
    };
    if groups.iter().flat_map(|group| group.columns()).any(misplaced) {
        return Err(damaged(input, "a column has a negative place or size"));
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
        let advice = advice!(options, "; raise {}, or save it as CSV or .npy", MaxMemory);
        return Err(input.error(format!("needs {needed} of memory to unpack{advice}")));
    }
    Ok(())
}

fn metadata_entry<'a>(metadata: &'a ParquetMetaData, key: &str) -> Option<&'a str> {
    let entries = metadata.file_metadata().key_value_metadata()?;
    entries.iter().find(|entry| entry.key == key)?.value.as_deref()
}

fn pandas_index(metadata: &ParquetMetaData) -> Option<Vec<String>> {
    let json: serde_json::Value = serde_json::from_str(metadata_entry(metadata, "pandas")?).ok()?;
    let names = json.get("index_columns")?.as_array()?.iter().filter_map(|name| name.as_str());
    Some(names.map(str::to_owned).collect())
}

/// The file as text, and which of its columns hold strings.
fn convert(
    input: &Input,
    file: &SerializedFileReader<Chunks>,
    index: &[String],
    options: &ReadOptions,
    remarks: &mut Remarks,
) -> Result<(Input, Vec<bool>)> {
    let schema = file.metadata().file_metadata().schema_descr();
    let is_flat = |&at: &usize| {
        let column = schema.column(at);
        // An interval counts months, which have no one length.
        schema.get_column_root(at).is_primitive()
            && column.max_rep_level() == 0
            && column.converted_type() != ConvertedType::INTERVAL
    };
    let (mut flat, nested): (Vec<_>, Vec<_>) = (0..schema.num_columns()).partition(is_flat);
    let name = |&at: &usize| schema.get_column_root(at).name();
    if flat.is_empty() {
        return Err(input.error("has no columns of plain values"));
    }
    if !nested.is_empty() {
        let mut names: Vec<_> = nested.iter().map(name).collect();
        names.dedup();
        remarks
            .warn(format!("left out {}: lists, records and intervals can't be read", list(names)));
    }
    if options.transpose {
        // pandas puts the index last, but it is to become the header.
        flat.sort_by_key(|at| !index.iter().any(|label| label == name(at)));
    }
    let roots: Vec<&str> =
        schema.root_schema().get_fields().iter().map(|field| field.name()).collect();
    let arrow = metadata_entry(file.metadata(), "ARROW:schema").unwrap_or_default();
    let units = durations::units_per_second(arrow, &roots);
    let unit = |at: usize| units.get(&schema.get_column_root_idx(at)).copied();
    let timed = list(flat.iter().filter(|&&at| unit(at).is_some()).map(name));
    if !timed.is_empty() {
        remarks.note(format!("read the durations in {timed} as seconds"));
    }
    let codes: Vec<f64> =
        options.na.iter().filter_map(|code| any_number(code.trim().as_bytes())).collect();
    let most = input.len().saturating_mul(limits::PARQUET_CELLS_PER_BYTE * 8).max(256 << 20);
    let text = Input::spooled(input.name(), |spool| {
        let (mut line, mut written) = (Vec::new(), 0);
        let mut end_line = |line: &mut Vec<u8>| {
            line.pop();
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
        for name in flat.iter().map(name) {
            push_text(&mut line, name);
            line.push(b',');
        }
        end_line(&mut line)?;
        let step = (100_000 / flat.len()).clamp(8, 1024);
        for group in 0..file.num_row_groups() {
            let group = file.get_row_group(group).map_err(|cause| damaged(input, cause))?;
            let open = |&at: &usize| {
                Ok(Column::new(
                    schema.column(at),
                    group.get_column_page_reader(at)?,
                    unit(at),
                    &codes,
                ))
            };
            let columns: parquet::errors::Result<Vec<_>> = flat.iter().map(open).collect();
            let mut columns = columns.map_err(|cause| damaged(input, cause))?;
            let total = group.metadata().num_rows().unsigned_abs() as usize;
            for rows in (0..total).step_by(step).map(|first| step.min(total - first)) {
                let held = AtomicUsize::new(0);
                columns
                    .par_iter_mut()
                    .try_for_each(|column| column.read(rows, &held))
                    .map_err(|cause| damaged(input, cause))?;
                for row in 0..rows {
                    columns.iter().for_each(|column| line.extend_from_slice(column.cell(row)));
                    end_line(&mut line)?;
                }
            }
        }
        Ok(())
    })?;
    Ok((text, flat.iter().map(|&at| holds_text(&schema.column(at))).collect()))
}
