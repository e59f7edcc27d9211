//! The eigenvectors M of D + ρzzᵀ, kept as the few numbers that they follow from.
//!
//! Rotations first leave some columns finished. The secular equation then mixes the others, which
//! are called live, into the first places.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Mat, MatMut, MatRef};

use super::secular::{Root, Secular, eigenvector};
use crate::{Result, Stop, add_product, join, multiply_into};

/// Two columns, with a cosine and a sine.
type Rotation = (usize, usize, f64, f64);

/// The halves of D that a column has entries in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Top,
    Both,
    Bottom,
}

#[derive(Debug)]
pub(super) struct Merge {
    rotations: Vec<Rotation>,
    /// The live columns. Those with a top half come first, and those with a bottom half last.
    live: Vec<usize>,
    /// How many of them have a top half, and how many a bottom half.
    halves: (usize, usize),
    /// Each finished column that is in one of the first places, and the place that it moves to.
    moves: Vec<(usize, usize)>,
    /// D and z in the live columns, and the new eigenvalues.
    poles: Vec<f64>,
    z: Vec<f64>,
    roots: Vec<Root>,
}

impl Merge {
    /// Replaces the `values` of D by the eigenvalues.
    pub fn new(values: &mut [f64], mut z: Vec<f64>, rho: f64, threaded: bool) -> Self {
        let size = values.len();
        let mut reach = vec![Reach::Bottom; size];
        reach[..size / 2].fill(Reach::Top);
        let (live, rotations) = deflate(values, &mut z, rho, &mut reach);
        let of_live = |all: &[f64]| live.iter().map(|&j| all[j]).collect();
        let secular = Secular { poles: of_live(values), z: of_live(&z), rho };
        let (mut roots, mut z) = (vec![Root::default(); live.len()], vec![0.0; live.len()]);
        in_pieces(&mut roots, 0, threaded, &|first, roots| {
            roots.iter_mut().zip(first..).for_each(|(root, at)| *root = secular.root(at));
        });
        in_pieces(&mut z, 0, threaded, &|first, z| secular.exact_z(&roots, first, z));

        let mut is_finished = vec![true; size];
        live.iter().for_each(|&j| is_finished[j] = false);
        let free = live.iter().copied().filter(|&j| j >= live.len());
        let moves: Vec<_> = (0..live.len()).filter(|&j| is_finished[j]).zip(free).collect();
        moves.iter().for_each(|&(from, to)| values[to] = values[from]);
        values.iter_mut().zip(&roots).for_each(|(value, root)| *value = root.value());

        let mut order: Vec<_> = (0..live.len()).collect();
        order.sort_by_key(|&at| reach[live[at]]);
        let [poles, z] = [&secular.poles, &z].map(|all| order.iter().map(|&at| all[at]).collect());
        let without = |absent| live.iter().filter(|&&j| reach[j] != absent).count();
        let halves = (without(Reach::Bottom), without(Reach::Top));
        let live = order.iter().map(|&at| live[at]).collect();
        Self { rotations, live, halves, moves, poles, z, roots }
    }

    /// Replaces `rows` by `rows · M`. If they are two blocks on a diagonal, `split` is the first's height.
    pub fn turn(
        &self,
        mut rows: MatMut<'_, f64>,
        split: Option<usize>,
        threaded: bool,
        stop: Stop<'_>,
    ) -> Result<()> {
        self.rotations.iter().for_each(|&rotation| rotate(rows.rb_mut(), rotation));
        let count = self.live.len();
        let (tops, bottoms) = if split.is_some() { self.halves } else { (count, 0) };
        let split = split.unwrap_or(rows.nrows());
        let (upper, lower) = rows.rb().split_at_row(split);
        let (top, bottom) = join(
            threaded && bottoms > 0,
            || select(upper, &self.live[..tops]),
            || select(lower, &self.live[count - bottoms..]),
        );
        self.moves.iter().for_each(|&(from, to)| copy_column(rows.rb_mut(), from, to));
        let fill = |out: MatMut<'_, f64>, mix: MatRef<'_, f64>| {
            let (upper, lower) = out.split_at_row_mut(split);
            multiply_into(upper, top.as_ref(), mix.get(..tops, ..));
            multiply_into(lower, bottom.as_ref(), mix.get(count - bottoms.., ..));
        };
        self.by_pieces(rows.subcols_mut(0, count), &self.roots, threaded, stop, &fill)
    }

    /// Replaces `rows` by `rows · Mᵀ`.
    pub fn turn_back(
        &self,
        mut rows: MatMut<'_, f64>,
        threaded: bool,
        stop: Stop<'_>,
    ) -> Result<()> {
        // Two sums, however many threads there are.
        let (count, height) = (self.live.len(), rows.nrows());
        let sum = |part: MatRef<'_, f64>, roots: &[Root]| {
            let (mut sum, width) = (Mat::zeros(count, height), piece(height));
            for (first, roots) in (0..).step_by(width).zip(roots.chunks(width)) {
                stop.check()?;
                let part = part.subcols(first, roots.len()).transpose();
                add_product(sum.as_mut(), self.mix(roots).as_ref(), part, 1.0);
            }
            Ok(sum)
        };
        let parts = rows.rb().subcols(0, count).split_at_col(count / 2);
        let roots = self.roots.split_at(count / 2);
        let (first, second): (Result<_>, Result<_>) =
            join(threaded, || sum(parts.0, roots.0), || sum(parts.1, roots.1));
        let sums = first? + second?;
        self.moves.iter().for_each(|&(from, to)| copy_column(rows.rb_mut(), to, from));
        for (&j, sum) in self.live.iter().zip(sums.row_iter()) {
            rows.rb_mut().col_mut(j).copy_from(sum.transpose());
        }
        for &(i, j, cos, sin) in self.rotations.iter().rev() {
            rotate(rows.rb_mut(), (i, j, cos, -sin));
        }
        Ok(())
    }

    /// The eigenvectors of some `roots`, with a row for each live column.
    fn mix(&self, roots: &[Root]) -> Mat<f64> {
        let mut mix = Mat::zeros(self.live.len(), roots.len());
        for (at, &root) in roots.iter().enumerate() {
            eigenvector(root, &self.poles, &self.z, mix.col_as_slice_mut(at));
        }
        mix
    }

    /// Gives `fill` each piece of the columns of `out`, with the eigenvectors of their `roots`.
    fn by_pieces(
        &self,
        out: MatMut<'_, f64>,
        roots: &[Root],
        threaded: bool,
        stop: Stop<'_>,
        fill: &(dyn Fn(MatMut<'_, f64>, MatRef<'_, f64>) + Sync),
    ) -> Result<()> {
        if roots.len() <= piece(out.nrows()) {
            return stop.check().map(|()| fill(out, self.mix(roots).as_ref()));
        }
        let half = (roots.len() / 2).next_multiple_of(4);
        let (out, roots) = (out.split_at_col_mut(half), roots.split_at(half));
        let part = |out, roots| self.by_pieces(out, roots, threaded, stop, fill);
        let (first, second) = join(threaded, || part(out.0, roots.0), || part(out.1, roots.1));
        first.and(second)
    }
}

/// The eigenvectors that are made at a time, for a product with so many rows. For a few rows they
/// stay in the cache.
fn piece(rows: usize) -> usize {
    rows.clamp(16, 256)
}

/// The live columns by increasing value, and the rotations. The term of rank one leaves a column
/// alone if its z is negligible, and a rotation makes it so for one of two close values.
fn deflate(
    values: &mut [f64],
    z: &mut [f64],
    rho: f64,
    reach: &mut [Reach],
) -> (Vec<usize>, Vec<Rotation>) {
    let largest = values.iter().fold(1.0, |most: f64, value| most.max(value.abs()));
    let tolerance = 2.0 * f64::EPSILON * largest;
    let mut order: Vec<_> = (0..z.len()).filter(|&j| rho * z[j].abs() > tolerance).collect();
    order.sort_unstable_by(|&i, &j| values[i].total_cmp(&values[j]));
    let (mut live, mut rotations) = (Vec::<usize>::with_capacity(order.len()), Vec::new());
    for j in order {
        if let Some(&i) = live.last() {
            let length = (z[i].powi(2) + z[j].powi(2)).sqrt();
            let (cos, sin, gap) = (z[j] / length, z[i] / length, values[j] - values[i]);
            if (gap * cos * sin).abs() <= tolerance {
                rotations.push((i, j, cos, sin));
                values[i] += sin * sin * gap;
                values[j] -= sin * sin * gap;
                z[j] = length;
                if reach[i] != reach[j] {
                    reach[j] = Reach::Both;
                }
                live.pop();
            }
        }
        live.push(j);
    }
    (live, rotations)
}

fn rotate(rows: MatMut<'_, f64>, (i, j, cos, sin): Rotation) {
    let (first, second) = rows.two_cols_mut(i, j);
    for (a, b) in first.iter_mut().zip(second.iter_mut()) {
        (*a, *b) = (cos * *a - sin * *b, sin * *a + cos * *b);
    }
}

fn copy_column(rows: MatMut<'_, f64>, from: usize, to: usize) {
    let (source, mut target) = rows.two_cols_mut(from, to);
    target.copy_from(source.rb());
}

fn select(matrix: MatRef<'_, f64>, columns: &[usize]) -> Mat<f64> {
    let mut some = Mat::zeros(matrix.nrows(), columns.len());
    some.col_iter_mut().zip(columns).for_each(|(mut out, &j)| out.copy_from(matrix.col(j)));
    some
}

/// Gives `work` each piece of `all`, with the place where it starts. `all` starts at `first`.
fn in_pieces<T: Send>(
    all: &mut [T],
    first: usize,
    threaded: bool,
    work: &(dyn Fn(usize, &mut [T]) + Sync),
) {
    if !threaded || all.len() <= 64 {
        return work(first, all);
    }
    let half = all.len() / 2;
    let (early, late) = all.split_at_mut(half);
    rayon::join(
        || in_pieces(early, first, true, work),
        || in_pieces(late, first + half, true, work),
    );
}
