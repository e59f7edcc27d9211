//! The products of a table in single precision, for data that came in it or for a ranking.
//!
//! They run at twice the speed, with errors about as large as the rounding of Y itself. Each factor
//! is brought to a size of 1 first, since single precision has so small a range.

use std::ops::Range;

use spectral_core::{Mat, MatMut, MatRef};
use spectral_linalg::{column_slice, multiply_single, vectorised};

/// A matrix with each column divided by its size.
pub(super) struct Single {
    matrix: Mat<f32>,
    sizes: Vec<f64>,
}

#[derive(Default)]
pub(super) struct Scratch {
    column: Vec<f64>,
    right: Vec<f32>,
    /// The columns of some products, and the size that each has been divided by.
    products: Vec<f32>,
    sizes: Vec<f64>,
    mixed: Vec<f32>,
}

/// Writes `values` to `out`, divided by the size that is returned.
#[inline(always)]
fn narrow(values: &[f64], out: &mut [f32]) -> f64 {
    // The bits of positive numbers have their order, and integers vectorise where `max` doesn't.
    let largest = values.iter().map(|value| (value.abs().to_bits() >> 32) as u32).max();
    let size = f64::from_bits(u64::from(largest.unwrap_or(0)) << 32).max(f64::MIN_POSITIVE);
    let inverse = size.recip();
    out.iter_mut().zip(values).for_each(|(out, value)| *out = (value * inverse) as f32);
    size
}

/// The first `length` values of a buffer, which grows if it must.
fn room(buffer: &mut Vec<f32>, length: usize) -> &mut [f32] {
    buffer.resize(buffer.len().max(length), 0.0);
    &mut buffer[..length]
}

impl Single {
    /// Whether there are enough directions and targets.
    pub fn pays(along: MatRef<'_, f64>) -> bool {
        along.nrows().min(along.ncols()) >= 64
    }

    pub fn new(matrix: MatRef<'_, f64>) -> Self {
        let (mut own, mut sizes) = (Mat::zeros(matrix.nrows(), matrix.ncols()), Vec::new());
        vectorised(
            #[inline(always)]
            || {
                for j in 0..matrix.ncols() {
                    sizes.push(narrow(column_slice(matrix, j), own.col_as_slice_mut(j)));
                }
            },
        );
        Self { matrix: own, sizes }
    }

    /// Leaves in `scratch` the products with each column of each band's basis times `along`, for
    /// each of `targets`. The targets change fastest. A band comes with its first direction.
    pub fn multiply(
        &self,
        bands: &[(usize, &Mat<f64>)],
        (along, targets): (MatRef<'_, f64>, Range<usize>),
        Scratch { column, right, products, sizes, .. }: &mut Scratch,
    ) {
        let (rows, width) =
            (self.matrix.nrows(), bands.iter().map(|band| band.1.ncols()).sum::<usize>());
        let products = room(products, rows * width * targets.len());
        sizes.clear();
        for &(start, basis) in bands {
            let (directions, columns) = (basis.nrows(), basis.ncols() * targets.len());
            let out = &mut products[rows * sizes.len()..][..rows * columns];
            let right = room(right, directions * columns);
            column.resize(directions, 0.0);
            vectorised(
                #[inline(always)]
                || {
                    for at in 0..columns {
                        let values = basis.col_as_slice(at / targets.len()).iter();
                        let along = column_slice(along, targets.start + at % targets.len());
                        let factors = values.zip(&along[start..]).zip(&self.sizes[start..]);
                        for (out, ((value, c), size)) in column.iter_mut().zip(factors) {
                            *out = value * c * size;
                        }
                        sizes.push(narrow(column, &mut right[at * directions..][..directions]));
                    }
                },
            );
            multiply_single(
                MatMut::from_column_major_slice_mut(out, rows, columns),
                self.matrix.subcols(start, directions),
                MatRef::from_column_major_slice(right, directions, columns),
            );
        }
    }
}

impl Scratch {
    /// Writes the products of one of `count` targets to `out`, times any `mix`.
    pub fn finish(
        &mut self,
        (slot, count): (usize, usize),
        mix: Option<&Mat<f64>>,
        out: &mut Mat<f64>,
    ) {
        let Self { column, right, products, sizes, mixed } = self;
        let ((rows, filters), width) = (out.shape(), sizes.len() / count);
        let mut own = MatRef::from_column_major_slice_with_stride(
            &products[slot * rows..],
            rows,
            width,
            count * rows,
        );
        let mut sizes: Vec<_> = sizes[slot..].iter().copied().step_by(count).collect();
        if let Some(mix) = mix {
            let (right, mixed) = (room(right, width * filters), room(mixed, rows * filters));
            let of_filter = |(at, out)| {
                column.clear();
                column.extend(mix.col_as_slice(at).iter().zip(&sizes).map(|(by, size)| by * size));
                narrow(column, out)
            };
            sizes = right.chunks_mut(width).enumerate().map(of_filter).collect();
            let right = MatRef::from_column_major_slice(right, width, filters);
            multiply_single(MatMut::from_column_major_slice_mut(mixed, rows, filters), own, right);
            own = MatRef::from_column_major_slice(mixed, rows, filters);
        }
        vectorised(
            #[inline(always)]
            || {
                for (at, size) in sizes.iter().enumerate() {
                    let pairs = out.col_as_slice_mut(at).iter_mut().zip(column_slice(own, at));
                    pairs.for_each(|(out, &x)| *out = f64::from(x) * size);
                }
            },
        );
    }
}
