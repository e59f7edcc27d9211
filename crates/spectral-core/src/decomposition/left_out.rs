//! Leave-one-out residuals that don't come from a pass over the rows' leverages.

use faer::{Mat, MatRef};

use super::{Decomposition, Form, Right, implicit};
use crate::{Data, Error, Method, Responses, Result, Route, Rows, Shape, Structure};
use spectral_linalg::{Solved, Stop, multiply};

/// A row, multiplied by √w, as a fit to all the other rows sees it. With that fit's coordinates a,
/// its residuals are `targets − scores · a`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct UnseenRow {
    /// The spectrum and the responses of the other rows.
    pub others: Responses,
    /// The row along each direction.
    pub scores: Vec<f64>,
    /// Its responses, less what the intercept and the fixed columns predict.
    pub targets: Vec<f64>,
}

/// The rows of a source, but for one, with some of the targets.
struct Others<'a> {
    rows: &'a dyn Rows,
    skipped: usize,
    first_target: usize,
    targets: usize,
}

impl Others<'_> {
    /// Those rows of a block that are the skipped one, or those that are not.
    fn part<'b>(&self, block: &Data<'b>, start: usize, skipped: bool) -> Data<'b> {
        let rows = block.filter(|row| (start + row == self.skipped) == skipped);
        rows.with_targets(self.first_target..self.first_target + self.targets)
    }

    fn scan_part(
        &self,
        skipped: bool,
        visit: &mut dyn FnMut(&Data<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut start = 0;
        self.rows.scan(&mut |block| {
            let part = self.part(block, start, skipped);
            start += block.total_rows();
            if part.is_empty() { Ok(()) } else { visit(&part) }
        })
    }
}

impl Rows for Others<'_> {
    fn shape(&self) -> Shape {
        Shape { targets: self.targets, ..self.rows.shape() }
    }

    fn scan(&self, visit: &mut dyn FnMut(&Data<'_>) -> Result<()>) -> Result<()> {
        self.scan_part(false, visit)
    }

    fn in_memory(&self) -> Option<Data<'_>> {
        Some(self.part(&self.rows.in_memory()?, 0, false))
    }
}

impl Decomposition<'_> {
    /// Ridge's leave-one-out residuals times √w, if wide data can have them without singular vectors.
    /// For each penalty there is a row for each row in use, and a column for each target.
    ///
    /// With M = (XXᵀ + λI)⁻¹, that of row i is (My)ᵢ/Mᵢᵢ.
    pub fn left_out(&self, penalties: &[f64]) -> Result<Option<Vec<Mat<f64>>>> {
        let Right::Implicit(data) = &self.right else { return Ok(None) };
        let residuals = |Solved { product, diagonal }: &Solved| {
            let all =
                Mat::from_fn(self.rows(), self.targets(), |i, t| product[(i, t)] / diagonal[i]);
            let is_sound = diagonal.iter().all(|entry| entry.is_normal()) && all.is_all_finite();
            if is_sound { Ok(all) } else { Err(Error::IllConditioned) }
        };
        match &self.factored {
            Some(own) => Some(
                own.fits(penalties, data.stop())?.iter().map(|fit| residuals(&fit.1)).collect(),
            ),
            None => {
                let solved = self.left()?.solve_each(&self.responses, penalties, data.stop())?;
                solved.map(|all| all.iter().map(residuals).collect())
            }
        }
        .transpose()
    }

    /// The responses of its own targets in the rows in use of `data`, as they were given.
    pub fn responses_of(&self, data: &Data<'_>) -> Result<Mat<f64>> {
        self.check_block(data)?;
        let first = self.frame.first_target;
        Ok(Mat::from_fn(data.len(), self.targets(), |i, t| data.response(data.index(i), first + t)))
    }

    /// Decomposes the `rows` again without one of them, with the columns' factors as they are.
    pub fn refit_without(&self, rows: &dyn Rows, row: usize) -> Result<UnseenRow> {
        let frame = &self.frame;
        if frame.kernel {
            return Err(Error::Unsuitable(
                "a kernel matrix can't be refitted without a row".into(),
            ));
        }
        let (first_target, targets) = (frame.first_target, self.targets());
        let others = Others { rows, skipped: row, first_target, targets };
        let structure = Structure::new()
            .fixed(frame.fixed.columns.clone())
            .column_weights(frame.factors.clone());
        let method = Method::new().intercept(frame.centred).route(Route::Qr);
        let refit = method.decompose_rows(&others, &structure)?;
        let mut found = None;
        others.scan_part(true, &mut |own| refit.hold_out(own).map(|own| found = Some(own)))?;
        let own = found.ok_or_else(|| Error::setting("the row", row, "one that is in use"))?;
        let first = |matrix: MatRef<'_, f64>| matrix.row(0).iter().copied().collect();
        let (scores, targets) = (first(own.matrix()), first(own.responses()));
        Ok(UnseenRow { others: refit.into_responses(), scores, targets })
    }

    /// The scores and the targets of [`UnseenRow`] for a row that the fixed columns fit exactly,
    /// such as the only one with some level, given its [`fixed_scores`](super::Projection::fixed_scores)
    /// and the [`fixed_basis`](Self::fixed_basis).
    ///
    /// Such a row has no effect on the spectrum. Without it, the combination n of fixed columns that
    /// picks it out is constant, so the last column j in n loses its coefficient γⱼ. That moves the
    /// row's prediction by γⱼ/nⱼ.
    pub fn without_isolated(
        &self,
        fixed_scores: &[f64],
        basis: MatRef<'_, f64>,
    ) -> Option<(Vec<f64>, Vec<f64>)> {
        let fixed = &self.frame.fixed;
        if fixed_scores.len() != fixed.rank() || basis.nrows() != fixed.rank() {
            return None;
        }
        // W is an upper triangle, so n = Wq ends where the scores q do.
        let last = fixed_scores.iter().rposition(|score| score.abs() > 1e-7)?;
        let entry = fixed.whitening[(last, last)] * fixed_scores[last];
        let base = multiply(fixed.whitening.subrows(last, 1), fixed.responses.as_ref());
        let scores = basis.row(last).iter().map(|value| -value / entry).collect();
        Some((scores, base.row(0).iter().map(|value| value / entry).collect()))
    }

    /// The fixed columns F that are not dependent; the triangle W for which Q = FW is orthonormal,
    /// once F is centred and weighted; and QᵀX, for every centred column in the data's units.
    pub fn fixed_directions(&self) -> (&[usize], MatRef<'_, f64>, MatRef<'_, f64>) {
        let fixed = &self.frame.fixed;
        (&fixed.columns, fixed.whitening.as_ref(), fixed.loadings.as_ref())
    }

    /// The rows of the [`basis`](Self::basis) for the fixed columns that are not dependent.
    pub fn fixed_basis(&self) -> Result<Mat<f64>> {
        let (fixed, rank) = (&self.frame.fixed, self.spectrum().rank());
        if fixed.rank() == 0 {
            return Ok(Mat::zeros(0, rank));
        }
        match self.form_of_basis(Stop::default())? {
            Form::Matrix(basis) => {
                Ok(Mat::from_fn(fixed.rank(), rank, |at, k| basis[(fixed.columns[at], k)]))
            }
            Form::Rows(data) => {
                let along = implicit::times_basis(self, data, fixed.rank(), |tile, panel| {
                    panel.resize(fixed.rank(), tile.len());
                    panel.view_mut().copy_from(fixed.loadings.get(.., tile));
                    Ok(())
                })?;
                Ok(-multiply(fixed.whitening.as_ref(), along.as_ref()))
            }
        }
    }
}
