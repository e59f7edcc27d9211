//! `cargo xtask study`: which filters suit real data, measured against tuned ridge.

mod findings;
mod measure;
mod sets;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use measure::Measurement;
use sets::Set;

/// What to study.
#[derive(clap::Args)]
pub struct Options {
    /// A folder of tables, or of folders that hold X.npy and y.npy [default: the bundled data]
    folder: Option<PathBuf>,
    /// The column to predict in every table [default: y, y1 or target, or else the last]
    #[arg(long, value_name = "NAME", requires = "folder")]
    target: Option<String>,
    /// How many times each set is split into training and test rows.
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u64).range(2..=1000))]
    splits: u64,
    /// Where to draw the figure.
    #[arg(long, value_name = "FILE.svg")]
    figure: Option<PathBuf>,
}

/// Prints the tables, in Markdown. Every set is read and checked before the first is fitted.
pub fn run(options: &Options) -> Result<()> {
    let sets = match &options.folder {
        Some(folder) => sets::in_folder(folder, options.target.as_deref())?,
        None => sets::bundled()?,
    };
    let measurements = measure_all(&sets, options.splits)?;
    print!("{}", findings::tables(&measurements));
    if let Some(path) = &options.figure {
        fs::write(path, findings::figure(&measurements))
            .with_context(|| format!("could not write {}", path.display()))?;
    }
    Ok(())
}

fn measure_all(sets: &[Set], splits: u64) -> Result<Vec<Measurement>> {
    let measure = |set: &Set| {
        eprintln!("{}: predicting {}", set.name, set.target);
        Measurement::of(set, splits).with_context(|| format!("could not study {}", set.name))
    };
    sets.iter().map(measure).collect()
}

#[test]
fn the_bundled_study_matches_its_snapshot_whatever_the_last_bits() {
    let mut sets = sets::bundled().unwrap();
    let tables = findings::tables(&measure_all(&sets, 2).unwrap());
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("bundled", tables);
    });
    // Several times what another CPU's order of summation does.
    for Set { x, .. } in &mut sets {
        let shake = |i: usize, j: usize| 16.0 * f64::EPSILON * ((i * i + 7 * j) as f64).sin();
        *x = spectral_core::Mat::from_fn(x.nrows(), x.ncols(), |i, j| {
            x[(i, j)] * (1.0 + shake(i, j))
        });
    }
    assert_eq!(findings::tables(&measure_all(&sets, 2).unwrap()), tables);
}
