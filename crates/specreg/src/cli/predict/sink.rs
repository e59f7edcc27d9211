//! Predictions as CSV or as an array.

use std::collections::HashSet;

use specreg::spectral_io::{CsvWriter, Output, write_npy};
use specreg::{Mat, MatRef, Result, Target};

use crate::failure::refusal;

pub struct Sink<'a> {
    form: Form<'a>,
    /// For each column of numbers, its target and what is added to the prediction.
    columns: Vec<(usize, f64)>,
}

enum Form<'a> {
    Csv(CsvWriter<'a>),
    /// The header gives the number of rows, so they wait in memory.
    Array(&'a mut Output, Vec<f64>),
}

impl<'a> Sink<'a> {
    pub fn new(
        output: &'a mut Output,
        array: bool,
        kept: &[String],
        targets: &[Target],
        half_widths: Option<&[f64]>,
    ) -> Result<Self> {
        let (mut columns, mut names) = (Vec::new(), Vec::new());
        for (at, target) in targets.iter().enumerate() {
            let ends = half_widths.map(|all| [("_lower", -all[at]), ("_upper", all[at])]);
            for (suffix, offset) in [("", 0.0)].into_iter().chain(ends.into_iter().flatten()) {
                columns.push((at, offset));
                names.push(format!("{}{suffix}", target.name));
            }
        }
        if array {
            return match kept {
                [] => Ok(Self { form: Form::Array(output, Vec::new()), columns }),
                _ => Err(refusal("--keep needs CSV output, since an array holds only numbers")),
            };
        }
        // A target that is kept beside its prediction needs a name of its own.
        let taken: HashSet<_> = names.iter().collect();
        let mut csv = CsvWriter::new(output);
        for name in kept {
            csv.text(&format!("{name}{}", if taken.contains(name) { "_observed" } else { "" }));
        }
        names.iter().fold(&mut csv, |csv, name| csv.text(name)).end_row()?;
        Ok(Self { form: Form::Csv(csv), columns })
    }

    /// Writes the kept cells and one row of some predictions, if there is one.
    pub fn row<'t>(
        &mut self,
        kept: impl Iterator<Item = &'t str>,
        predicted: Option<(&Mat<f64>, usize)>,
    ) -> Result<()> {
        let value = |&(target, offset): &(usize, f64)| {
            predicted.map_or(f64::NAN, |(all, row)| all[(row, target)] + offset)
        };
        let values = self.columns.iter().map(value);
        match &mut self.form {
            Form::Csv(csv) => {
                values.fold(kept.fold(csv, CsvWriter::text), CsvWriter::number).end_row()?
            }
            Form::Array(_, all) => all.extend(values),
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        if let Form::Array(output, values) = self.form {
            let width = self.columns.len();
            write_npy(output, MatRef::from_row_major_slice(&values, values.len() / width, width))?;
        }
        Ok(())
    }
}
