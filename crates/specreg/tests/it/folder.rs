//! A scratch folder with some data, and the command run inside it.

use std::fs;
use std::path::PathBuf;
use std::process::Output;

use serde_json::Value;
use specreg::spectral_io::{self, Array, Input, ReadOptions, write_npy};
use specreg::{Mat, MatRef};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_specreg");

pub struct Folder(TempDir);

/// A value in [−1, 1] that looks random, and has three decimals so that text holds it exactly.
pub fn noise(row: usize, column: usize) -> f64 {
    let mixed = (row as u64 * 1009 + column as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ (mixed >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (((mixed >> 32) % 2001) as f64 - 1000.0) / 1000.0
}

/// X, and y = 5 + x₁ − 2 x₂ + noise.
pub fn problem(rows: usize, features: usize) -> (Mat<f64>, Mat<f64>) {
    let x = Mat::from_fn(rows, features, noise);
    let y = Mat::from_fn(rows, 1, |i, _| 5.0 + x[(i, 0)] - 2.0 * x[(i, 1)] + noise(i, 999) / 2.0);
    (x, y)
}

pub fn numbers(value: &Value) -> Vec<f64> {
    value.as_array().unwrap().iter().map(|one| one.as_f64().unwrap()).collect()
}

pub fn coefficients(fit: &Value) -> Vec<f64> {
    numbers(&fit["targets"][0]["coefficients"])
}

#[track_caller]
pub fn assert_close(got: &[f64], wanted: &[f64], tolerance: f64) {
    let size = wanted.iter().fold(0.0, |size, value| value.abs().max(size));
    let close = got.iter().zip(wanted).all(|(a, b)| (a - b).abs() <= tolerance * size);
    assert!(close && got.len() == wanted.len(), "{got:?} is not {wanted:?}");
}

impl Folder {
    /// Holds one problem of 40 rows and 3 features as d.csv, X.npy, y.npy, X.mtx and beta.npy.
    pub fn new() -> Self {
        let (folder, (x, y)) = (Self(TempDir::new().unwrap()), problem(40, 3));
        folder.csv("d.csv", x.as_ref(), y.as_ref());
        folder.npy("X.npy", x.as_ref());
        folder.npy("y.npy", y.as_ref());
        folder.mtx("X.mtx", x.as_ref());
        folder.npy("beta.npy", Mat::from_fn(3, 1, |j, _| [1.0, -2.0, 0.0][j]).as_ref());
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let name = |entry: std::io::Result<fs::DirEntry>| entry.unwrap().file_name().into_string();
        let mut names: Vec<_> = fs::read_dir(&self.0).unwrap().flat_map(name).collect();
        names.sort();
        names
    }

    /// Columns x1, x2, … and y.
    pub fn csv(&self, name: &str, x: MatRef<'_, f64>, y: MatRef<'_, f64>) {
        let mut text: String = (1..=x.ncols()).map(|j| format!("x{j},")).collect();
        text += "y\n";
        for i in 0..x.nrows() {
            text.extend(x.row(i).iter().map(|value| format!("{value},")));
            text += &format!("{}\n", y[(i, 0)]);
        }
        self.write(name, text);
    }

    pub fn npy(&self, name: &str, values: MatRef<'_, f64>) {
        let mut output = spectral_io::Output::create(self.path(name)).unwrap();
        write_npy(&mut output, values).unwrap();
        output.commit().unwrap();
    }

    pub fn mtx(&self, name: &str, x: MatRef<'_, f64>) {
        let cells = (0..x.nrows()).flat_map(|i| (0..x.ncols()).map(move |j| (i, j)));
        let entry = |(i, j): (usize, usize)| format!("{} {} {}\n", i + 1, j + 1, x[(i, j)]);
        let entries: Vec<_> = cells.filter(|&cell| x[cell] != 0.0).map(entry).collect();
        let size = format!("{} {} {}", x.nrows(), x.ncols(), entries.len());
        self.write(
            name,
            format!("%%MatrixMarket matrix coordinate real general\n{size}\n{}", entries.concat()),
        );
    }

    pub fn array(&self, name: &str) -> Mat<f64> {
        let input = Input::open(self.path(name)).unwrap();
        Array::read(&input, &ReadOptions::default()).unwrap().view().to_owned()
    }

    /// Runs the command with these words, which are split at spaces.
    pub fn run(&self, words: &str) -> Output {
        let mut command = assert_cmd::Command::new(BINARY);
        command.current_dir(&self.0).args(words.split_whitespace()).output().unwrap()
    }

    /// Runs a line in a shell that can find `specreg`.
    #[cfg(unix)]
    pub fn shell(&self, line: &str) -> Output {
        let folder = std::path::Path::new(BINARY).parent().unwrap().display();
        let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
        let mut command = assert_cmd::Command::new("sh");
        command.current_dir(&self.0).env("PATH", path).args(["-ec", line]).output().unwrap()
    }

    #[track_caller]
    pub fn ok(&self, words: &str) -> String {
        let done = self.run(words);
        assert!(done.status.success(), "{words}: {}", String::from_utf8_lossy(&done.stderr));
        String::from_utf8(done.stdout).unwrap()
    }

    #[track_caller]
    pub fn json(&self, words: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{words} --json"))).unwrap()
    }

    /// The message of a run that must exit with 2 and print no result.
    #[track_caller]
    pub fn refusal(&self, words: &str) -> String {
        let done = self.run(words);
        assert_eq!((done.status.code(), &done.stdout[..]), (Some(2), &[][..]), "{words}");
        String::from_utf8(done.stderr).unwrap()
    }

    /// Each command with all that it printed, for a snapshot.
    pub fn transcript(&self, commands: &[&str]) -> String {
        let one = |words: &&str| {
            let done = self.run(words);
            let printed = String::from_utf8([done.stderr, done.stdout].concat()).unwrap();
            format!("$ specreg {words}\n{printed}\n")
        };
        commands.iter().map(one).collect()
    }
}
