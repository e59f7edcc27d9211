//! CatBoost with its default settings, run in Python.

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::{Result, ensure};
use spectral_core::Mat;
use xshell::Shell;

use crate::shell;
use crate::venv::Venv;

const REQUIREMENTS: &str = "xtask/src/study/requirements.txt";
const SCRIPT: &str = include_str!("boosting.py");

pub struct Boosting<'a> {
    sh: &'a Shell,
    venv: Venv<'a>,
}

impl<'a> Boosting<'a> {
    pub fn install(sh: &'a Shell) -> Result<Self> {
        Ok(Self { sh, venv: Venv::prepare(sh, "study", REQUIREMENTS)? })
    }

    /// Predictions for the `new` rows. They take most of the study's time and never change, so they
    /// are kept under `target/study`.
    pub fn predict(&self, x: &Mat<f64>, y: &[f64], new: &Mat<f64>) -> Result<Vec<f64>> {
        let columns =
            [x, new].into_iter().flat_map(|rows| rows.col_iter().flat_map(|one| one.iter()));
        let input: Vec<u8> =
            y.iter().chain(columns).flat_map(|value| value.to_le_bytes()).collect();
        let sizes = [x.nrows(), new.nrows(), x.ncols()].map(|size| size.to_string());
        let mut hasher = DefaultHasher::new();
        (&input, &sizes, SCRIPT, self.sh.read_file(REQUIREMENTS)?).hash(&mut hasher);
        let path = shell::root().join(format!("target/study/{:016x}.txt", hasher.finish()));
        if !path.exists() {
            let python = self.venv.command("python").args(["-c", SCRIPT]).args(sizes);
            self.sh.write_file(&path, python.stdin(input).read()?)?;
        }
        let text = self.sh.read_file(&path)?;
        let predicted = text.lines().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
        ensure!(predicted.len() == new.nrows(), "{} is incomplete; delete it", path.display());
        Ok(predicted)
    }
}
