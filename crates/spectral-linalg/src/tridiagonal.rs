//! (A + λI)⁻¹ for many λ from A = QTQᵀ. Each shift costs only a sweep over Q.

use faer::{Mat, MatRef};
use rayon::prelude::*;

use crate::{Error, Result, Solved, Stop, multiply_threaded, vectorised};

/// The rows of Q that one task sweeps. Their sums stay in registers, and their entries in the cache.
const ROWS: usize = 24;

/// A semidefinite matrix A as Q T Qᵀ, which [`Eigen`](crate::Eigen) gives.
#[derive(Debug)]
pub struct Tridiagonal {
    pub(crate) diagonal: Vec<f64>,
    /// The entries just below T's diagonal, and a last zero.
    pub(crate) beside: Vec<f64>,
    /// It may be replaced by any matrix with as many orthonormal columns. Inverses are then taken
    /// within their span.
    pub q: Mat<f64>,
}

impl Tridiagonal {
    /// For each shift, (A + λI)⁻¹ times `right`, and the diagonal of that inverse.
    pub fn solve_each(
        &self,
        shifts: &[f64],
        right: MatRef<'_, f64>,
        stop: Stop<'_>,
    ) -> Result<Vec<Solved>> {
        let (q, (rows, size)) = (&self.q, self.q.shape());
        let factors = shifts.iter().map(|&shift| Bidiagonal::new(self, shift));
        let factors = factors.collect::<Result<Vec<_>>>()?;
        let of_rows = |block: &mut Vec<[f64; ROWS]>, first: usize| {
            stop.check()?;
            for (j, out) in block.iter_mut().enumerate() {
                let own = &q.col_as_slice(j)[first..];
                match own.first_chunk() {
                    Some(own) => *out = *own,
                    None => out[..own.len()].copy_from_slice(own),
                }
            }
            Ok(factors.iter().map(|factor| factor.diagonal(block)).collect::<Vec<_>>())
        };
        let firsts = (0..rows).into_par_iter().step_by(ROWS);
        let blocks =
            firsts.map_init(|| vec![[0.0; ROWS]; size], of_rows).collect::<Result<Vec<_>>>()?;
        let (along, targets) = (multiply_threaded(q.transpose(), right), right.ncols());
        // All shifts share one product with Q, which would otherwise be bound by reading it.
        let mut solved =
            Mat::from_fn(size, shifts.len() * targets, |i, at| along[(i, at % targets)]);
        (0..solved.ncols()).for_each(|at| factors[at / targets].solve(solved.col_as_slice_mut(at)));
        let solved = multiply_threaded(q.as_ref(), solved.as_ref());
        let one = |at: usize| Solved {
            product: solved.subcols(at * targets, targets).to_owned(),
            diagonal: blocks.iter().flat_map(|block| block[at]).take(rows).collect(),
        };
        Ok((0..shifts.len()).map(one).collect())
    }
}

/// T + λI = LDLᵀ, as the entries below L's diagonal of ones and the reciprocals of D.
struct Bidiagonal {
    below: Vec<f64>,
    inverse_pivots: Vec<f64>,
}

impl Bidiagonal {
    fn new(matrix: &Tridiagonal, shift: f64) -> Result<Self> {
        let (mut own, mut lost) = (Self { below: Vec::new(), inverse_pivots: Vec::new() }, 0.0);
        for (diagonal, beside) in matrix.diagonal.iter().zip(&matrix.beside) {
            let pivot = diagonal + shift - lost;
            if pivot <= 0.0 {
                return Err(Error::IllConditioned);
            }
            lost = beside / pivot * beside;
            own.below.push(beside / pivot);
            own.inverse_pivots.push(pivot.recip());
        }
        Ok(own)
    }

    fn solve(&self, x: &mut [f64]) {
        let mut carried = 0.0;
        for (x, below) in x.iter_mut().zip(&self.below) {
            *x -= carried;
            carried = below * *x;
        }
        let mut next = 0.0;
        for ((x, below), inverse) in x.iter_mut().zip(&self.below).zip(&self.inverse_pivots).rev() {
            *x = *x * inverse - below * next;
            next = *x;
        }
    }

    /// The diagonal of Q(T + λI)⁻¹Qᵀ, for the rows of Q in `block`, which are padded to [`ROWS`].
    fn diagonal(&self, block: &[[f64; ROWS]]) -> [f64; ROWS] {
        vectorised(
            #[inline(always)]
            || {
                let (mut sums, mut z, mut before) = ([0.0; ROWS], [0.0; ROWS], 0.0);
                for ((q, below), inverse) in block.iter().zip(&self.below).zip(&self.inverse_pivots)
                {
                    for i in 0..ROWS {
                        z[i] = q[i] - before * z[i];
                        sums[i] += z[i] * z[i] * inverse;
                    }
                    before = *below;
                }
                sums
            },
        )
    }
}
