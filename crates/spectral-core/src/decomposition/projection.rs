//! Rows seen in the directions of a decomposition.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::{Decomposition, Form, implicit};
use crate::summary::{Chunk, Panel, Split};
use crate::{Data, Error, Result, Rows};
use spectral_linalg::{add_product, multiply_into};

/// The rows of the widest tile in a matrix product. Whole tiles run fastest.
const TILE: usize = 48;

/// A block of rows in the directions of a decomposition, centred by its means and multiplied by
/// √w. For the rows that it was made from, the scores are UΣ.
pub struct Projection {
    pub(super) scores: Mat<f64>,
    /// The rows in the orthonormal directions of the fixed columns.
    fixed: Mat<f64>,
    x: Panel,
    y: Panel,
    /// The basis by rows, if a block has needed it. A projection serves one decomposition only.
    transposed: Option<Mat<f64>>,
    rows: Vec<usize>,
    weights: Vec<f64>,
}

impl Default for Projection {
    fn default() -> Self {
        Self {
            scores: Mat::new(),
            fixed: Mat::new(),
            x: Panel::default(),
            y: Panel::default(),
            transposed: None,
            rows: Vec::new(),
            weights: Vec::new(),
        }
    }
}

impl Projection {
    /// XV: one row for each of the block's, and one column a direction.
    pub fn scores(&self) -> &Mat<f64> {
        &self.scores
    }

    /// The index of each row in its source.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// The rows in the orthonormal directions of the fixed columns. A row's sum of squares is its
    /// leverage in them.
    pub fn fixed_scores(&self) -> MatRef<'_, f64> {
        self.fixed.as_ref()
    }

    /// Y less its fit on any fixed columns, one column a target.
    pub fn responses(&self) -> MatRef<'_, f64> {
        self.y.view()
    }

    /// The weight of each row.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }
}

impl Decomposition<'_> {
    /// Replays the rows that were decomposed, as projected blocks. `work` runs on all threads,
    /// each with a `Scratch` to reuse, and `collect` gets its results in the order of the rows.
    pub fn replay<Scratch: Default + Send, T: Send>(
        &self,
        rows: &dyn Rows,
        work: impl Fn(&mut Scratch, &Projection) -> T + Sync,
        mut collect: impl FnMut(T),
    ) -> Result<()> {
        let (mut seen, mut passed) = (0, 0);
        // Each piece prepares every target's coordinates afresh, so many targets take longer ones.
        let tiles = if (256..4096).contains(&self.targets()) { 10 } else { 5 };
        let step = TILE * if self.spectrum().rank() <= 32 { 40 } else { tiles };
        let buffers = Mutex::new(Vec::<(Scratch, Projection)>::new());
        let spares = || buffers.lock().unwrap_or_else(PoisonError::into_inner);
        rows.scan(&mut |block| {
            self.check_block(block)?;
            // Deferred vectors are formed here, or every thread would form them.
            self.form_of_basis(block.stop())?;
            self.left.iter().try_for_each(|u| u.matrix(block.stop()).map(drop))?;
            let first = seen;
            seen += block.len();
            if seen > self.rows() {
                return Error::check_length("rows", seen, "were decomposed", self.rows());
            }
            // An even number of equal pieces shares out well between threads.
            let pieces = block.len().div_ceil(step);
            let pieces = if pieces > 1 { pieces.next_multiple_of(2) } else { pieces };
            let edge = |piece: usize| {
                (piece * block.len() / pieces).next_multiple_of(TILE).min(block.len())
            };
            let one = |piece: usize| {
                block.check_stop()?;
                let spare = spares().pop();
                let (mut scratch, mut projection) = spare.unwrap_or_default();
                self.project(block, edge(piece)..edge(piece + 1), Some(first), &mut projection)?;
                projection.rows.iter_mut().for_each(|row| *row += passed);
                let result = work(&mut scratch, &projection);
                spares().push((scratch, projection));
                Ok::<_, Error>(result)
            };
            // Results wait for their turn, so only a wave of pieces is under way at once.
            let wave = 32 * rayon::current_num_threads();
            for start in (0..pieces).step_by(wave) {
                let wave = (start..pieces.min(start + wave)).into_par_iter().with_max_len(1);
                wave.map(one).collect::<Result<Vec<_>>>()?.into_iter().for_each(&mut collect);
            }
            passed += block.total_rows();
            Ok(())
        })?;
        Error::check_length("rows", seen, "were decomposed", self.rows())
    }

    /// U, one column a direction, given the rows that were decomposed.
    pub fn left_vectors(&self, rows: &dyn Rows) -> Result<Mat<f64>> {
        let sigma = self.spectrum().singular_values();
        let (mut u, mut filled) = (Mat::zeros(self.rows(), sigma.len()), 0);
        let scale = |(): &mut (), block: &Projection| {
            Mat::from_fn(block.weights.len(), sigma.len(), |i, j| block.scores[(i, j)] / sigma[j])
        };
        self.replay(rows, scale, |block| {
            u.as_mut().subrows_mut(filled, block.nrows()).copy_from(&block);
            filled += block.nrows();
        })?;
        Ok(u)
    }

    /// About how far from orthonormal the U of [`replay`](Self::replay) is.
    pub fn precision(&self) -> f64 {
        f64::EPSILON * (self.growth + self.spectrum().rank() as f64)
    }

    /// The responses of a projected block as they were given, with no centring or weighting.
    pub fn observed(&self, block: &Projection) -> Mat<f64> {
        let (mut y, fixed) = (block.responses().to_owned(), &self.frame.fixed);
        if fixed.rank() > 0 {
            add_product(y.as_mut(), block.fixed_scores(), fixed.responses.as_ref(), 1.0);
        }
        let undo: Vec<_> = block.weights.iter().map(|weight| weight.sqrt().recip()).collect();
        for (target, mean) in self.target_means().into_iter().enumerate() {
            y.col_as_slice_mut(target)
                .iter_mut()
                .zip(&undo)
                .for_each(|(y, by)| *y = mean + *y * by);
        }
        y
    }

    pub(super) fn check_block(&self, block: &Data<'_>) -> Result<()> {
        let targets = block.targets().saturating_sub(self.frame.first_target).min(self.targets());
        self.check_columns(block.features(), targets)
    }

    /// Projects some rows of a block. `first` is the block's place among the rows that were
    /// decomposed, if it is one of theirs.
    pub(super) fn project(
        &self,
        block: &Data<'_>,
        positions: Range<usize>,
        first: Option<usize>,
        out: &mut Projection,
    ) -> Result<()> {
        let (frame, sigma) = (&self.frame, self.spectrum().singular_values());
        let chunk = Chunk::new(block, positions.clone());
        out.fixed = frame.fixed_scores(block, &chunk)?;
        match (&self.left, first, self.form_of_basis(block.stop())?) {
            (Some(u), Some(first), _) => {
                let (u, start) = (u.matrix(block.stop())?, first + positions.start);
                out.scores.resize_with(positions.len(), sigma.len(), |_, _| 0.0);
                for (j, sigma) in sigma.iter().enumerate() {
                    let scores = out.scores.col_as_slice_mut(j).iter_mut();
                    scores.zip(&u.col_as_slice(j)[start..]).for_each(|(out, u)| *out = u * sigma);
                }
            }
            (.., Form::Rows(data)) => {
                out.scores = implicit::project(self, data, block, &chunk, out.fixed.as_ref())?;
            }
            (.., Form::Matrix(basis)) => {
                frame.x.centre(block.values(), 0..self.features(), &chunk, &mut out.x)?;
                out.scores.resize_with(positions.len(), sigma.len(), |_, _| 0.0);
                match Split::new(&out.x, &frame.x, &chunk.weights) {
                    Some(split) => {
                        let transposed =
                            out.transposed.get_or_insert_with(|| basis.transpose().to_owned());
                        split.multiply_into(out.scores.as_mut(), transposed);
                    }
                    None => multiply_into(out.scores.as_mut(), out.x.view(), basis.as_ref()),
                }
            }
        }
        frame.y.centre(&block.responses(frame.targets()), 0..self.targets(), &chunk, &mut out.y)?;
        if frame.fixed.rank() > 0 {
            add_product(out.y.view_mut(), out.fixed.as_ref(), frame.fixed.responses.as_ref(), -1.0);
        }
        (out.rows, out.weights) = (chunk.rows, chunk.weights);
        Ok(())
    }
}
