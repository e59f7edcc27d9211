//! Rows of results, as CSV or as an array.

use std::path::Path;

use specreg::spectral_io::{CsvWriter, NpyWriter, Output, printable, write_npy};
use specreg::{MatRef, Result};

use crate::failure::refusal;

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|one| own.eq_ignore_ascii_case(one)))
}

pub fn is_array(path: &Path) -> bool {
    has_extension(path, &["npy"])
}

/// A cell. A number that is not finite is an empty one.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    Number(f64),
    Text(&'a str),
}

impl Value<'_> {
    pub const EMPTY: Self = Self::Number(f64::NAN);

    pub fn optional(number: Option<f64>) -> Self {
        number.map_or(Self::EMPTY, Self::Number)
    }

    pub fn count(count: usize) -> Self {
        Self::Number(count as f64)
    }

    fn as_number(self) -> Result<f64> {
        match self {
            Self::Number(number) => Ok(number),
            Self::Text(text) => {
                text.parse().ok().filter(|x: &f64| x.is_finite()).ok_or_else(|| {
                    refusal(format!(
                        "an array can't hold the text \"{}\"; write .csv",
                        printable(text)
                    ))
                })
            }
        }
    }
}

pub struct Sink<'a> {
    form: Form<'a>,
    columns: usize,
    /// An array's numbers that are not yet written.
    waiting: Vec<f64>,
}

enum Form<'a> {
    Csv(CsvWriter<'a>),
    Array(NpyWriter<'a>),
    /// An array's header gives the number of rows, so until that is known they wait in memory.
    Uncounted(&'a mut Output),
}

impl<'a> Sink<'a> {
    /// The name of the file decides its form. An array has no `header`.
    pub fn new(
        output: &'a mut Output,
        path: &Path,
        header: &[impl AsRef<str>],
        rows: Option<usize>,
    ) -> Result<Self> {
        let form = if !is_array(path) {
            let mut csv = CsvWriter::new(output);
            header.iter().fold(&mut csv, |csv, name| csv.text(name.as_ref())).end_row()?;
            Form::Csv(csv)
        } else if let Some(rows) = rows {
            Form::Array(NpyWriter::new(output, rows, header.len())?)
        } else {
            Form::Uncounted(output)
        };
        Ok(Self { form, columns: header.len(), waiting: Vec::new() })
    }

    /// Writes a row, with empty cells after those given.
    pub fn row<'t>(&mut self, values: impl IntoIterator<Item = Value<'t>>) -> Result<()> {
        let values = values.into_iter().chain(std::iter::repeat(Value::EMPTY)).take(self.columns);
        if let Form::Csv(csv) = &mut self.form {
            for value in values {
                match value {
                    Value::Number(number) => csv.number(number),
                    Value::Text(text) => csv.text(text),
                };
            }
            return Ok(csv.end_row()?);
        }
        for value in values {
            self.waiting.push(value.as_number()?);
        }
        if let Form::Array(array) = &mut self.form {
            array.rows(MatRef::from_row_major_slice(&self.waiting, 1, self.columns))?;
            self.waiting.clear();
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        let (rows, columns) = (self.waiting.len() / self.columns, self.columns);
        match self.form {
            Form::Csv(_) => {}
            Form::Array(array) => array.finish()?,
            Form::Uncounted(output) => {
                write_npy(output, MatRef::from_row_major_slice(&self.waiting, rows, columns))?;
            }
        }
        Ok(())
    }
}
