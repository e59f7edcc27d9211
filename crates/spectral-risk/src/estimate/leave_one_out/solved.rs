//! Leave-one-out of wide data, where the decomposition has it from solves with XXᵀ + λI.

use spectral_core::filter::Ridge;
use spectral_core::{Error, Mat, Result};

use super::{LeaveOneOut, LeftOut, PathErrors};

impl LeaveOneOut<'_> {
    fn solved(&self, penalties: &[f64]) -> Result<Option<Vec<Mat<f64>>>> {
        penalties.iter().try_for_each(|&penalty| Ridge::new(penalty).map(drop))?;
        self.decomposition.left_out(penalties)
    }

    pub(super) fn solved_errors(&self, penalties: &[f64]) -> Result<Option<PathErrors>> {
        let Some(each) = self.solved(penalties)? else { return Ok(None) };
        let (whole, count) = (self.decomposition, penalties.len());
        let sums_of = |at: usize| {
            let squares = each[at % count].col_as_slice(at / count).iter().map(|e| e * e);
            squares.fold([0.0; 2], |[a, b], s| [a + s, b + s * s])
        };
        let sums: Vec<_> = (0..count * whole.targets()).map(sums_of).collect();
        Ok(Some(PathErrors::new(&sums, (count, whole.targets()), whole.rows(), whole.weight())))
    }

    /// Residuals in so many `columns`. `source` gives each column's target and penalty.
    pub(super) fn solved_residuals(
        &self,
        penalties: &[f64],
        columns: usize,
        source: impl Fn(usize) -> (usize, usize),
    ) -> Result<Option<LeftOut>> {
        let Some(data) = self.rows.in_memory() else { return Ok(None) };
        let Some(each) = self.solved(penalties)? else { return Ok(None) };
        Error::check_length("rows", data.len(), "were decomposed", self.decomposition.rows())?;
        let rows: Vec<_> = data.indices().collect();
        let weights: Vec<_> = rows.iter().map(|&row| data.weight(row)).collect();
        let residuals = Mat::from_fn(rows.len(), columns, |i, column| {
            let (target, at) = source(column);
            each[at][(i, target)] / weights[i].sqrt()
        });
        let observed = self.decomposition.responses_of(&data)?;
        Ok(Some(LeftOut { rows, weights, observed, residuals }))
    }
}
