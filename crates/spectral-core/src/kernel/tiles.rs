//! Filling a matrix on all threads, in tiles that stay in the cache while they are worked on.

use std::ops::Range;

use faer::reborrow::ReborrowMut;
use faer::{Mat, MatMut};
use rayon::prelude::*;

const HEIGHT: usize = 512;
const WIDTH: usize = 48;

/// A part of a matrix, which knows where it lies in the whole.
pub(super) struct Tile<'a> {
    pub values: MatMut<'a, f64>,
    pub top: usize,
    pub left: usize,
}

impl Tile<'_> {
    pub fn rows(&self) -> Range<usize> {
        self.top..self.top + self.values.nrows()
    }

    pub fn columns(&self) -> Range<usize> {
        self.left..self.left + self.values.ncols()
    }

    /// The tile's part of a column of the whole matrix.
    pub fn column(&mut self, j: usize) -> &mut [f64] {
        let column = self.values.rb_mut().col_mut(j - self.left);
        column.try_as_col_major_mut().expect("tiles are cut from an owned matrix").as_slice_mut()
    }
}

/// Writes the values of a tile, which starts as zeros.
pub(super) trait Fill: Fn(Tile<'_>) + Sync {}
impl<F: Fn(Tile<'_>) + Sync> Fill for F {}

pub(super) fn rectangle(rows: usize, columns: usize, fill: &dyn Fill) -> Mat<f64> {
    filled(rows, columns, false, fill)
}

/// Fills the lower half, and copies it to the upper.
pub(super) fn symmetric(size: usize, fill: &dyn Fill) -> Mat<f64> {
    let mut matrix = filled(size, size, true, fill);
    mirror(matrix.as_mut());
    matrix
}

fn filled(rows: usize, columns: usize, lower_only: bool, fill: &dyn Fill) -> Mat<f64> {
    let mut matrix = Mat::zeros(rows, columns);
    if rows == 0 || columns == 0 {
        return matrix;
    }
    matrix.par_col_chunks_mut(WIDTH).enumerate().for_each(|(index, strip)| {
        let left = index * WIDTH;
        let first = if lower_only { left } else { 0 };
        let tiles = strip.subrows_mut(first, rows - first).par_row_chunks_mut(HEIGHT).enumerate();
        tiles.for_each(|(index, values)| fill(Tile { values, top: first + index * HEIGHT, left }));
    });
    matrix
}

fn mirror(mut matrix: MatMut<'_, f64>) {
    let size = matrix.nrows();
    if size <= WIDTH {
        return (0..size).for_each(|j| (0..j).for_each(|i| matrix[(i, j)] = matrix[(j, i)]));
    }
    let (first, upper, lower, second) = matrix.split_at_mut(size / 2, size / 2);
    let strips = upper.par_col_chunks_mut(WIDTH).zip(lower.as_ref().par_row_chunks(WIDTH));
    strips.for_each(|(mut to, from)| to.copy_from(from.transpose()));
    rayon::join(|| mirror(first), || mirror(second));
}
