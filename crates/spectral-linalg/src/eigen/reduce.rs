//! A = Q T Qᵀ for a tridiagonal T, by Householder reflections in panels (Dongarra, Hammarling and
//! Sorensen 1989).

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Mat, MatMut, MatRef};

use super::symmetric_product::{Product, STRIP};
use crate::Result;
use crate::product::add_lower;
use crate::{Stop, add_product, column, dot, join, multiply, vectorised};

/// The reflections that are gathered before the rest of the matrix is updated.
const PANEL: usize = 24;

/// The reflections that are applied to eigenvectors at once.
const BATCH: usize = 48;

/// Up to so many vectors take the reflections one by one, since a batch costs more to prepare.
const FEW: usize = 16;

/// T, and Q as the product of the reflections I − τⱼvⱼvⱼᵀ.
#[derive(Debug)]
pub(super) struct Reduction {
    pub diagonal: Vec<f64>,
    /// The entries just below the diagonal, and a last zero.
    pub beside: Vec<f64>,
    /// Column j holds vⱼ once it is reduced, and until then its entries below the diagonal.
    matrix: Mat<f64>,
    taus: Vec<f64>,
}

impl Reduction {
    /// Reduces the symmetric matrix of this lower triangle, whose largest entry is near 1.
    pub fn new(mut lower: Mat<f64>, threaded: bool, stop: Stop<'_>) -> Result<Self> {
        let size = lower.nrows();
        let padded = size.next_multiple_of(STRIP);
        lower.resize_with(padded, size, |_, _| 0.0);
        lower.resize_with(padded, padded, |_, _| 0.0);
        // Nothing further above the diagonal is ever read.
        (0..size).for_each(|j| lower.col_as_slice_mut(j)[j.saturating_sub(BATCH)..j].fill(0.0));
        let zeros = || vec![0.0; padded];
        let mut own = Self { diagonal: zeros(), beside: zeros(), matrix: lower, taus: zeros() };
        // The columns are v and w of each reflection in turn, and w and v. Together a panel's
        // reflections subtract `pairs · swappedᵀ`.
        let (mut pairs, mut swapped) =
            (Mat::zeros(padded, 2 * PANEL), Mat::zeros(padded, 2 * PANEL));
        for first in (0..size).step_by(PANEL) {
            for j in first..padded {
                own.diagonal[j] += std::mem::take(&mut own.matrix[(j, j)]);
            }
            let end = size.min(first + PANEL);
            let threads = if threaded { rayon::current_num_threads() } else { 1 };
            let parts = threads.min((size - first) / 256);
            for j in first..end {
                stop.check()?;
                let done = 2 * (j - first);
                let w = own.reflect(j, pairs.subcols(0, done), swapped.subcols(0, done), parts);
                let v = own.matrix.col_as_slice(j);
                for (matrix, at) in [(&mut pairs, 0), (&mut swapped, 1)] {
                    matrix.col_as_slice_mut(done + at)[first..].copy_from_slice(&v[first..]);
                    matrix.col_as_slice_mut(done + 1 - at)[first..].copy_from_slice(&w[first..]);
                }
            }
            if end < size {
                let (rest, swapped) = (own.matrix.get_mut(end.., end..), swapped.get(end.., ..));
                add_lower(rest, pairs.get(end.., ..), Some(swapped), -1.0, parts > 1);
            }
        }
        own.diagonal.truncate(size);
        own.beside.truncate(size);
        Ok(own)
    }

    /// Reduces column j, given the panel's reflections so far. Returns the w for which the
    /// reflection subtracts vwᵀ + wvᵀ.
    fn reflect(
        &mut self,
        j: usize,
        pairs: MatRef<'_, f64>,
        swapped: MatRef<'_, f64>,
        parts: usize,
    ) -> Vec<f64> {
        let (size, aligned) = (self.matrix.nrows(), j / STRIP * STRIP);
        let own = self.matrix.col_as_slice_mut(j);
        let row: Vec<_> = swapped.row(j).iter().copied().collect();
        subtract(&mut own[aligned..], pairs.get(aligned.., ..), &row);
        self.diagonal[j] += own[j];
        own[aligned..=j].fill(0.0);
        (self.beside[j], self.taus[j]) = householder(&mut own[j + 1..]);

        let (tau, v) = (self.taus[j], self.matrix.col_as_slice(j));
        let mut w = vec![0.0; size];
        if tau == 0.0 {
            return w;
        }
        // The panel's own reflections are not yet in the matrix.
        let pairs = pairs.get(aligned.., ..);
        let correct = |w: &mut [f64]| {
            let overlaps = multiply(pairs.transpose(), column(&v[aligned..]));
            let overlaps: Vec<_> = (0..pairs.ncols()).map(|at| overlaps[(at ^ 1, 0)]).collect();
            subtract(&mut w[aligned..], pairs, &overlaps);
        };
        // v is zero in the places of the columns that are already reduced, so they add nothing.
        let product = Product { lower: self.matrix.as_ref(), x: v, backwards: j % 2 == 1 };
        let beside = (2 * pairs.nrows() * pairs.ncols(), &correct as _);
        product.add(&mut w, aligned / STRIP..size / STRIP, parts, Some(beside));
        let (live, v) = (&mut w[aligned..], &v[aligned..]);
        vectorised(
            #[inline(always)]
            || {
                for ((w, v), diagonal) in live.iter_mut().zip(v).zip(&self.diagonal[aligned..]) {
                    *w = tau * (*w + diagonal * v);
                }
                let along = tau / 2.0 * dot(live, v);
                live.iter_mut().zip(v).for_each(|(w, v)| *w -= along * v);
            },
        );
        w[aligned..=j].fill(0.0);
        w
    }

    /// Multiplies `vectors` by Q, or by Qᵀ if it is `transposed`.
    pub fn multiply(
        &self,
        mut vectors: MatMut<'_, f64>,
        transposed: bool,
        threaded: bool,
        stop: Stop<'_>,
    ) -> Result<()> {
        let size = vectors.nrows();
        if vectors.ncols() <= FEW {
            in_order(0..size, transposed).for_each(|j| self.reflect_each(j, vectors.rb_mut()));
            return Ok(());
        }
        let firsts: Vec<_> = (0..size).step_by(BATCH).collect();
        // Several batches are prepared at once, and then pass over columns that are in the cache.
        for firsts in in_order(firsts.chunks(8), transposed) {
            stop.check()?;
            let batches = self.batches(firsts, threaded && size > 4 * BATCH);
            apply(&batches, vectors.rb_mut(), transposed, threaded);
        }
        Ok(())
    }

    /// Applies reflection j to `vectors`, whose columns are contiguous.
    fn reflect_each(&self, j: usize, vectors: MatMut<'_, f64>) {
        let (v, tau) = (&self.matrix.col_as_slice(j)[j + 1..vectors.nrows()], self.taus[j]);
        for vector in vectors.col_iter_mut() {
            let vector = vector.try_as_col_major_mut().expect("it is contiguous").as_slice_mut();
            vectorised(
                #[inline(always)]
                || {
                    let along = tau * dot(v, &vector[j + 1..]);
                    vector[j + 1..].iter_mut().zip(v).for_each(|(x, v)| *x -= along * v);
                },
            );
        }
    }

    /// Q itself. Going backwards, each batch reaches only the columns from its own first on.
    pub fn orthogonal(&self, threaded: bool, stop: Stop<'_>) -> Result<Mat<f64>> {
        let size = self.diagonal.len();
        let mut q = Mat::identity(size, size);
        for firsts in (0..size).step_by(BATCH).collect::<Vec<_>>().rchunks(8) {
            let batches = self.batches(firsts, threaded && size > 4 * BATCH);
            for (batch, &first) in batches.chunks(1).zip(firsts).rev() {
                stop.check()?;
                apply(batch, q.get_mut(first.., first..), false, threaded);
            }
        }
        Ok(q)
    }

    fn batches(&self, firsts: &[usize], threaded: bool) -> Vec<Batch<'_>> {
        if let [first] = *firsts {
            let size = self.diagonal.len();
            let v = self.matrix.get(first..size, first..size.min(first + BATCH));
            return vec![Batch::new(v, &self.taus[first..])];
        }
        let (early, late) = firsts.split_at(firsts.len() / 2);
        let (mut all, late) =
            join(threaded, || self.batches(early, threaded), || self.batches(late, threaded));
        all.extend(late);
        all
    }
}

/// Consecutive reflections as I − V S Vᵀ, for an upper triangle S (Schreiber and Van Loan).
struct Batch<'a> {
    v: MatRef<'a, f64>,
    /// V S.
    mixed: Mat<f64>,
}

impl<'a> Batch<'a> {
    fn new(v: MatRef<'a, f64>, taus: &[f64]) -> Self {
        let width = v.ncols();
        let mut overlaps = Mat::zeros(width, width);
        add_lower(overlaps.as_mut(), v.transpose(), None, 1.0, false);
        let mut mix = Mat::zeros(width, width);
        for (j, &tau) in taus[..width].iter().enumerate() {
            let row: Vec<_> = (0..j).map(|i| tau * overlaps[(j, i)]).collect();
            let mut own = vec![0.0; j];
            subtract(&mut own, mix.get(..j, ..j), &row);
            own.push(tau);
            mix.col_as_slice_mut(j)[..=j].copy_from_slice(&own);
        }
        Self { v, mixed: multiply(v, mix.as_ref()) }
    }
}

/// The factors of Q in the order in which they act: from the last, or for Qᵀ from the first.
fn in_order<T>(
    mut factors: impl DoubleEndedIterator<Item = T>,
    transposed: bool,
) -> impl Iterator<Item = T> {
    std::iter::from_fn(move || if transposed { factors.next() } else { factors.next_back() })
}

fn apply(batches: &[Batch<'_>], mut vectors: MatMut<'_, f64>, transposed: bool, threaded: bool) {
    let (size, columns) = vectors.shape();
    if threaded && columns > (size * 3 / 4 / rayon::current_num_threads()).clamp(64, 256) {
        let (left, right) = vectors.split_at_col_mut((columns / 2).next_multiple_of(8));
        let part = |vectors| apply(batches, vectors, transposed, true);
        rayon::join(|| part(left), || part(right));
        return;
    }
    for Batch { v, mixed } in in_order(batches.iter(), transposed) {
        let (first, second) = if transposed { (mixed.as_ref(), *v) } else { (*v, mixed.as_ref()) };
        let rows = vectors.rb_mut().get_mut(size - v.nrows().., ..);
        let along = multiply(first.transpose(), rows.rb());
        add_product(rows, second, along.as_ref(), -1.0);
    }
}

/// `out −= matrix · factors`.
fn subtract(out: &mut [f64], matrix: MatRef<'_, f64>, factors: &[f64]) {
    let out = MatMut::from_column_major_slice_mut(out, matrix.nrows(), 1);
    add_product(out, matrix, column(factors), -1.0);
}

/// Turns x into the v of the reflection that takes it to a multiple of the first axis. Returns that
/// multiple and τ.
fn householder(x: &mut [f64]) -> (f64, f64) {
    let Some((head, tail)) = x.split_first_mut() else { return (0.0, 0.0) };
    let alpha = std::mem::replace(head, 1.0);
    vectorised(
        #[inline(always)]
        || {
            let squares = dot(tail, tail);
            // This is far below the rounding of the matrix, and its square root would be inexact.
            if squares < 1e-200 {
                tail.fill(0.0);
                return (alpha, 0.0);
            }
            let beta = -(alpha * alpha + squares).sqrt().copysign(alpha);
            let inverse = (alpha - beta).recip();
            tail.iter_mut().for_each(|value| *value *= inverse);
            (beta, (beta - alpha) / beta)
        },
    )
}
