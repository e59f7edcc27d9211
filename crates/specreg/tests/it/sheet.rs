//! CSV that a test writes for the command, or reads back from it.

use crate::folder::Folder;

/// A file with no quoted cells.
pub struct Sheet {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Sheet {
    #[track_caller]
    pub fn texts(&self, name: &str) -> Vec<&str> {
        let at = self.header.iter().position(|own| own == name).expect(name);
        self.rows.iter().map(|row| &row[at][..]).collect()
    }

    /// An empty cell is NaN.
    #[track_caller]
    pub fn numbers(&self, name: &str) -> Vec<f64> {
        let number = |cell: &str| if cell.is_empty() { f64::NAN } else { cell.parse().unwrap() };
        self.texts(name).into_iter().map(number).collect()
    }

    /// The rows that have this `cell` in the column `name`.
    pub fn only(&self, name: &str, cell: &str) -> Self {
        let rows = self.rows.iter().zip(self.texts(name)).filter(|row| row.1 == cell);
        Self { header: self.header.clone(), rows: rows.map(|row| row.0.clone()).collect() }
    }
}

impl Folder {
    pub fn sheet(&self, name: &str) -> Sheet {
        let cells = |line: &str| line.replace("\"\"", "").split(',').map(String::from).collect();
        let mut rows: Vec<_> = self.read(name).lines().map(cells).collect();
        Sheet { header: rows.remove(0), rows }
    }

    /// Writes a table with the cells that `row` gives for each number in `rows`.
    pub fn table(
        &self,
        name: &str,
        header: &str,
        rows: impl IntoIterator<Item = usize>,
        row: impl Fn(usize) -> String,
    ) {
        let lines = [header.to_owned()].into_iter().chain(rows.into_iter().map(row));
        self.write(name, lines.map(|line| line + "\n").collect::<String>());
    }

    /// What a run that must succeed says on standard error.
    #[track_caller]
    pub fn said(&self, words: &str) -> String {
        let done = self.run(words);
        let said = String::from_utf8(done.stderr).unwrap();
        assert!(done.status.success(), "{words}: {said}");
        said
    }
}

pub fn joined(values: impl IntoIterator<Item: ToString>) -> String {
    values.into_iter().map(|value| value.to_string()).collect::<Vec<_>>().join(",")
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<_> = values.into_iter().collect();
    values.iter().sum::<f64>() / values.len() as f64
}
