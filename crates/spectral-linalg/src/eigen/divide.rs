//! The eigenvectors S of a tridiagonal matrix, by Cuppen's divide and conquer.
//!
//! The matrix is two smaller ones plus a term of rank one, and a [`Merge`] turns their eigenvectors
//! into its own. Finding that takes only the first and last rows of each S, so the whole tree of
//! merges takes size² operations.

use faer::reborrow::ReborrowMut;
use faer::{Mat, MatMut};

use super::merge::Merge;
use crate::{Result, Stop, join};

/// The least size that is shared between threads.
const SHARED: usize = 96;

/// The two halves and their merge, unless there is only one row.
#[derive(Debug)]
pub(super) struct Tree(Option<Box<([Tree; 2], Merge)>>);

impl Tree {
    /// Replaces `diagonal` by the eigenvalues, in no order. The matrix has a norm near 1 or above.
    /// With the tree come the first and the last row of S.
    pub fn solve(
        diagonal: &mut [f64],
        beside: &[f64],
        threaded: bool,
        stop: Stop<'_>,
    ) -> Result<(Self, Mat<f64>)> {
        let size = diagonal.len();
        if size < 2 {
            return Ok((Self(None), Mat::ones(2, size)));
        }
        let (half, threaded) = (size / 2, threaded && size >= SHARED);
        let link = beside[half - 1];
        diagonal[half - 1] -= link.abs();
        diagonal[half] -= link.abs();
        let (upper, lower) = diagonal.split_at_mut(half);
        let (first, second) = join(
            threaded,
            || Self::solve(upper, beside, threaded, stop),
            || Self::solve(lower, &beside[half..], threaded, stop),
        );
        let ((first, top), (second, bottom)) = (first?, second?);
        let entry = |j| if j < half { top[(1, j)] } else { bottom[(0, j - half)] * link.signum() };
        let z = (0..size).map(|j| entry(j) * std::f64::consts::FRAC_1_SQRT_2).collect();
        let merge = Merge::new(diagonal, z, 2.0 * link.abs(), threaded);
        let mut ends = Mat::from_fn(2, size, |end, j| match (end, j.checked_sub(half)) {
            (0, None) => top[(0, j)],
            (1, Some(j)) => bottom[(1, j)],
            _ => 0.0,
        });
        merge.turn(ends.as_mut(), None, threaded, stop)?;
        Ok((Self(Some(Box::new(([first, second], merge)))), ends))
    }

    /// Replaces the `identity` matrix by S.
    pub fn form(
        &self,
        mut identity: MatMut<'_, f64>,
        threaded: bool,
        stop: Stop<'_>,
    ) -> Result<()> {
        let Some((halves, merge)) = self.0.as_deref() else { return Ok(()) };
        let (half, threaded) = (identity.ncols() / 2, threaded && identity.ncols() >= SHARED);
        let (top, _, _, bottom) = identity.rb_mut().split_at_mut(half, half);
        both(halves, (top, bottom), threaded, |own, block| own.form(block, threaded, stop))?;
        merge.turn(identity, Some(half), threaded, stop)
    }

    /// Replaces `rows` by `rows · S`.
    pub fn turn(&self, mut rows: MatMut<'_, f64>, threaded: bool, stop: Stop<'_>) -> Result<()> {
        let Some((halves, merge)) = self.0.as_deref() else { return Ok(()) };
        let (half, threaded) = (rows.ncols() / 2, threaded && rows.ncols() >= SHARED);
        let parts = rows.rb_mut().split_at_col_mut(half);
        both(halves, parts, threaded, |own, part| own.turn(part, threaded, stop))?;
        merge.turn(rows, None, threaded, stop)
    }

    /// Replaces `rows` by `rows · Sᵀ`.
    pub fn turn_back(
        &self,
        mut rows: MatMut<'_, f64>,
        threaded: bool,
        stop: Stop<'_>,
    ) -> Result<()> {
        let Some((halves, merge)) = self.0.as_deref() else { return Ok(()) };
        let (half, threaded) = (rows.ncols() / 2, threaded && rows.ncols() >= SHARED);
        merge.turn_back(rows.rb_mut(), threaded, stop)?;
        let parts = rows.split_at_col_mut(half);
        both(halves, parts, threaded, |own, part| own.turn_back(part, threaded, stop))
    }
}

/// Gives `work` each half with its part of a matrix.
fn both(
    [first, second]: &[Tree; 2],
    parts: (MatMut<'_, f64>, MatMut<'_, f64>),
    threaded: bool,
    work: impl Fn(&Tree, MatMut<'_, f64>) -> Result<()> + Sync,
) -> Result<()> {
    let (first, second) = join(threaded, || work(first, parts.0), || work(second, parts.1));
    first.and(second)
}
