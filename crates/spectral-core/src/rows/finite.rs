//! Finding the value that is not finite, once a sum has shown that there is one.

use super::Data;
use crate::matrix::Values;
use crate::{Error, Result};

/// The rows and the columns that are looked at together.
const PIECE: (usize, usize) = (1024, 256);

impl Data<'_> {
    /// Checks that the rows in use are finite, and names the first value that is not.
    pub fn check_finite(&self) -> Result<()> {
        for (what, values) in [("X", self.values()), ("y", &self.responses(0..self.targets()))] {
            if !matches!(values, Values::Array(_)) {
                self.check_pieces(what, values)?;
            }
        }
        if self.x().is_all_finite() && self.y().is_all_finite() {
            return Ok(());
        }
        self.indices().try_for_each(|row| {
            Error::check_row("X", self.x(), row, self.first_row)?;
            Error::check_row("y", self.y(), row, self.first_row)
        })
    }

    fn check_pieces(&self, what: &'static str, values: &Values<'_>) -> Result<()> {
        let (rows, mut piece) = (self.indices().collect::<Vec<_>>(), Vec::new());
        let (columns, zeros) = (values.shape().1, [0.0; PIECE.1]);
        for rows in rows.chunks(PIECE.0) {
            for start in (0..columns).step_by(PIECE.1) {
                let width = (columns - start).min(PIECE.1);
                piece.resize(rows.len() * width, 0.0);
                values.read(rows, start, &zeros[..width], &mut piece)?;
                if let Some(at) = piece.iter().position(|value| !value.is_finite()) {
                    let (row, column) = (self.first_row + rows[at / width], start + at % width);
                    return Err(Error::NotFinite { what, row, column, value: piece[at] });
                }
            }
        }
        Ok(())
    }
}
