//! Files that a command writes. They appear together, or not at all.

use std::path::Path;

use specreg::spectral_io::{self, CsvWriter, Output, write_npy};
use specreg::{Mat, Model, Result};

use crate::failure::refusal;

/// Refuses outputs that are inputs or can't be written, before any long work.
pub fn check<'a>(
    outputs: impl IntoIterator<Item = Option<&'a Path>>,
    inputs: &[impl AsRef<Path>],
) -> Result<()> {
    let outputs: Vec<_> = outputs.into_iter().flatten().collect();
    spectral_io::check_outputs(&outputs, inputs)?;
    // A pipe is not tried, since closing it would end its reader.
    let is_stream = |path: &Path| path.exists() && !path.is_file() && !path.is_dir();
    for path in outputs.into_iter().filter(|path| !is_stream(path)) {
        Output::create(path)?;
    }
    Ok(())
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|one| own.eq_ignore_ascii_case(one)))
}

/// Reads the name of a file for numbers, and refuses one that promises another format.
pub fn numbers_path(text: &str) -> Result<std::path::PathBuf, &'static str> {
    let foreign = ["xlsx", "xls", "parquet", "json", "tsv", "npz", "gz"];
    if has_extension(Path::new(text), &foreign) {
        return Err("this is written as .csv or .npy");
    }
    Ok(text.into())
}

/// Reads the name of a file for a table with text in it, which can only be CSV.
pub fn table_path(text: &str) -> Result<std::path::PathBuf, &'static str> {
    numbers_path(text).ok().filter(|path| !is_array(path)).ok_or("this is written as .csv")
}

/// The name of the `source` file, as the title of a report.
pub fn title(source: &Path) -> String {
    let name = source.file_name().unwrap_or_default().to_string_lossy();
    if name == "-" { "standard input".into() } else { name.into() }
}

/// Whether a file goes to standard output, where a summary would run into it.
pub fn any_is_stdout(outputs: &[Option<&Path>]) -> bool {
    outputs.contains(&Some(Path::new("-")))
}

pub fn is_array(path: &Path) -> bool {
    has_extension(path, &["npy"])
}

/// Files that are written but not yet in place.
#[derive(Default)]
pub struct Exports(Vec<Output>);

impl Exports {
    /// Writes a file with `fill`, if one was asked for.
    fn add(
        &mut self,
        path: Option<&Path>,
        fill: impl FnOnce(&mut Output, &Path) -> Result<()>,
    ) -> Result<()> {
        if let Some(path) = path {
            let mut output = Output::create(path)?;
            fill(&mut output, path)?;
            self.0.push(output);
        }
        Ok(())
    }

    pub fn text(&mut self, path: Option<&Path>, text: impl FnOnce() -> String) -> Result<()> {
        self.add(path, |output, _| Ok(output.put(text().as_bytes())?))
    }

    /// A table with this `header`, whose rows `fill` writes.
    pub fn csv(
        &mut self,
        path: Option<&Path>,
        header: impl IntoIterator<Item: AsRef<str>>,
        fill: impl FnOnce(&mut CsvWriter<'_>) -> Result<()>,
    ) -> Result<()> {
        self.add(path, |output, _| {
            let mut csv = CsvWriter::new(output);
            header.into_iter().fold(&mut csv, |csv, name| csv.text(name.as_ref())).end_row()?;
            fill(&mut csv)
        })
    }

    /// Takes in a file that was written elsewhere.
    pub fn include(&mut self, output: Option<Output>) {
        self.0.extend(output);
    }

    pub fn model(&mut self, path: Option<&Path>, model: &Model) -> Result<()> {
        self.add(path, |output, _| Ok(output.put(&model.to_bytes()?)?))
    }

    /// The report, with the name of the `source` file as its title.
    pub fn report(&mut self, path: Option<&Path>, model: &Model, source: &Path) -> Result<()> {
        self.text(path, || model.report(&title(source)))
    }

    /// One row a feature and one column a target. CSV has the names, and the intercept first.
    pub fn coefficients(&mut self, path: Option<&Path>, model: &Model) -> Result<()> {
        let targets = model.targets();
        self.add(path, |output, path| {
            let values = Mat::from_fn(model.features(), targets.len(), |feature, target| {
                targets[target].coefficients[feature]
            });
            if is_array(path) {
                return Ok(write_npy(output, values.as_ref())?);
            }
            let mut csv = CsvWriter::new(output);
            targets.iter().fold(csv.text("feature"), |csv, one| csv.text(&one.name)).end_row()?;
            let intercepts = targets.iter().map(|target| target.intercept);
            intercepts.fold(csv.text("(intercept)"), CsvWriter::number).end_row()?;
            for (name, row) in model.feature_names().iter().zip(values.row_iter()) {
                row.iter().copied().fold(csv.text(name), CsvWriter::number).end_row()?;
            }
            Ok(())
        })
    }

    /// One row for each of the input's `rows`. Those never held out are empty, or NaN in an array.
    pub fn held_out(&mut self, path: Option<&Path>, model: &Model, rows: usize) -> Result<()> {
        let targets = model.targets();
        self.add(path, |output, path| {
            if (0..targets.len()).all(|target| model.held_out(target).is_none()) {
                return Err(refusal("--held-out has nothing to write: no row could be held out"));
            }
            let mut values = Mat::full(rows, targets.len(), f64::NAN);
            for target in 0..targets.len() {
                let Some(held_out) = model.held_out(target) else { continue };
                for (&row, &predicted) in held_out.rows.iter().zip(&held_out.predicted) {
                    values[(row, target)] = predicted;
                }
            }
            if is_array(path) {
                return Ok(write_npy(output, values.as_ref())?);
            }
            let mut csv = CsvWriter::new(output);
            targets.iter().fold(&mut csv, |csv, target| csv.text(&target.name)).end_row()?;
            for row in values.row_iter() {
                row.iter().copied().fold(&mut csv, CsvWriter::number).end_row()?;
            }
            Ok(())
        })
    }

    pub fn commit(self) -> Result<()> {
        Ok(Output::commit_all(self.0)?)
    }
}
