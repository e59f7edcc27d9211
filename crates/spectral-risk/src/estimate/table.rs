//! Products along a whole path of filters, for many targets at once.

use std::ops::Range;

use rayon::prelude::*;
use spectral_core::{Mat, MatMut, MatRef};
use spectral_linalg::{column_slice, multiply_into, vectorised};

use super::bands::Band;
use super::single::{Scratch, Single};

/// Targets from which compressing a table pays.
const MANY_TARGETS: usize = 16;

/// Rows times targets from which dividing it into bands pays too.
const MANY_ROWS_AND_TARGETS: usize = 50_000;

/// A factor for each direction (row) and each filter of a path (column).
pub(super) struct Table {
    values: Mat<f64>,
    form: Form,
}

enum Form {
    Full,
    /// Smooth filters need far fewer columns than a grid has. `mix` stacks those of the bands.
    LowRank {
        bands: Vec<Band>,
        mix: Mat<f64>,
    },
    /// Each column is the one before it with at most one more direction, as in PCR.
    Staircase(Vec<Option<usize>>),
}

impl Table {
    /// A table whose products are exact.
    pub fn exact(values: Mat<f64>) -> Self {
        Self { form: staircase(&values).map_or(Form::Full, Form::Staircase), values }
    }

    /// A table whose products are good to 1e-8, and cheaper if there are many targets.
    pub fn for_targets(values: Mat<f64>, rows: usize, targets: usize) -> Self {
        Self::within(1e-8, values, rows, targets)
    }

    /// The same, with this relative error in any entry.
    pub fn within(tolerance: f64, values: Mat<f64>, rows: usize, targets: usize) -> Self {
        let table = Self::exact(values);
        let (values, (directions, filters)) = (table.values.as_ref(), table.values.shape());
        let worth_trying = matches!(table.form, Form::Full) && targets >= MANY_TARGETS;
        let Some(whole) =
            worth_trying.then(|| Band::new(values, 0..directions, tolerance)).flatten()
        else {
            return table;
        };
        let bands = if rows * targets >= MANY_ROWS_AND_TARGETS {
            whole.divide(values)
        } else {
            vec![whole]
        };
        if bands.iter().map(Band::cost).sum::<usize>() >= directions * filters {
            return table;
        }
        let rows: Vec<_> = bands.iter().flat_map(|band| band.mix.row_iter()).collect();
        let mix = Mat::from_fn(rows.len(), filters, |k, l| rows[k][l]);
        Self { form: Form::LowRank { bands, mix }, ..table }
    }

    pub fn values(&self) -> &Mat<f64> {
        &self.values
    }

    /// For each target t, `visit(t, matrix · diag(along[t]) · values)`.
    pub fn map<T: Send>(
        &self,
        matrix: MatRef<'_, f64>,
        along: MatRef<'_, f64>,
        visit: impl Fn(usize, &Mat<f64>) -> T + Sync,
    ) -> Vec<T> {
        self.map_by(matrix, None, along, visit)
    }

    /// The same, with products in single precision.
    pub fn map_single<T: Send>(
        &self,
        matrix: MatRef<'_, f64>,
        along: MatRef<'_, f64>,
        visit: impl Fn(usize, &Mat<f64>) -> T + Sync,
    ) -> Vec<T> {
        self.map_by(matrix, Some(Single::new(matrix)), along, visit)
    }

    fn map_by<T: Send>(
        &self,
        matrix: MatRef<'_, f64>,
        single: Option<Single>,
        along: MatRef<'_, f64>,
        visit: impl Fn(usize, &Mat<f64>) -> T + Sync,
    ) -> Vec<T> {
        let (rows, filters) = (matrix.nrows(), self.values.ncols());
        let (bands, mix) = match &self.form {
            Form::Full => (vec![(0, &self.values)], None),
            Form::LowRank { bands, mix } => {
                (bands.iter().map(|band| (band.first, &band.basis)).collect(), Some(mix))
            }
            Form::Staircase(added) => {
                let one = |product: &mut Mat<f64>, target| {
                    for (at, added) in added.iter().enumerate() {
                        let (done, mut rest) = product.split_at_col_mut(at);
                        match at {
                            0 => rest.as_mut().col_mut(0).fill(0.0),
                            _ => rest.as_mut().col_mut(0).copy_from(done.col(at - 1)),
                        }
                        if let &Some(i) = added {
                            let amount = self.values[(i, at)] * along[(i, target)];
                            let sums = product.col_as_slice_mut(at).iter_mut();
                            sums.zip(matrix.col(i).iter()).for_each(|(sum, z)| *sum += amount * z);
                        }
                    }
                    visit(target, product)
                };
                let targets = (0..along.ncols()).into_par_iter();
                return targets.map_init(|| Mat::zeros(rows, filters), one).collect();
            }
        };

        // Several targets share each product, which is then wide enough to run at full speed.
        let width: usize = bands.iter().map(|(_, basis)| basis.ncols()).sum();
        let batch = (192 * bands.len() / width.max(1)).clamp(1, along.ncols().max(1));
        // An even batch would put the columns of one target in the same few places of the cache.
        let batch = (batch - 1) | 1;
        type Buffers = (Vec<f64>, Scratch, Vec<f64>, Mat<f64>);
        let scratch = || (Vec::new(), Scratch::default(), Vec::new(), Mat::zeros(rows, filters));
        let one_batch = |(scaled, narrow, shared, product): &mut Buffers, first| {
            let count = batch.min(along.ncols() - first);
            if let Some(single) = &single {
                single.multiply(&bands, (along, first..first + count), narrow);
                let one = |slot| {
                    narrow.finish((slot, count), mix, product);
                    visit(first + slot, product)
                };
                return (0..count).map(one).collect();
            }
            if count == 1 && mix.is_none() {
                let scaled = scale(&self.values, 0, along, first..first + 1, scaled);
                multiply_into(product.as_mut(), matrix, scaled);
                return vec![visit(first, product)];
            }
            shared.resize(rows * batch * width, 0.0);
            let mut rest = &mut shared[..];
            for &(start, basis) in &bands {
                let columns = count * basis.ncols();
                let (own, later) = rest.split_at_mut(rows * columns);
                rest = later;
                multiply_into(
                    MatMut::from_column_major_slice_mut(own, rows, columns),
                    matrix.subcols(start, basis.nrows()),
                    scale(basis, start, along, first..first + count, scaled),
                );
            }
            let one = |slot: usize| {
                let (values, stride) = (&shared[slot * rows..], count * rows);
                let own = MatRef::from_column_major_slice_with_stride(values, rows, width, stride);
                match mix {
                    Some(mix) => multiply_into(product.as_mut(), own, mix.as_ref()),
                    None => product.copy_from(own),
                }
                visit(first + slot, product)
            };
            (0..count).map(one).collect()
        };
        let batches = (0..along.ncols()).into_par_iter().step_by(batch).with_min_len(8);
        batches.map_init(scratch, one_batch).flatten_iter().collect()
    }
}

/// Each column of a basis that starts at direction `start`, times `along` for each of `targets`.
/// The targets change fastest.
fn scale<'a>(
    basis: &Mat<f64>,
    start: usize,
    along: MatRef<'_, f64>,
    targets: Range<usize>,
    out: &'a mut Vec<f64>,
) -> MatRef<'a, f64> {
    let (directions, columns) = (basis.nrows(), basis.ncols() * targets.len());
    out.resize(out.len().max(directions * columns), 0.0);
    vectorised(
        #[inline(always)]
        || {
            for at in 0..columns {
                let values = basis.col_as_slice(at / targets.len());
                let along = &column_slice(along, targets.start + at % targets.len())[start..];
                let outs = out[at * directions..][..directions].iter_mut();
                outs.zip(values.iter().zip(along)).for_each(|(out, (value, c))| *out = value * c);
            }
        },
    );
    MatRef::from_column_major_slice(&out[..directions * columns], directions, columns)
}

fn staircase(values: &Mat<f64>) -> Option<Vec<Option<usize>>> {
    let added = |at: usize| {
        let before = |i| if at == 0 { 0.0 } else { values[(i, at - 1)] };
        let mut changed = (0..values.nrows()).filter(|&i| values[(i, at)] != before(i));
        match (changed.next(), changed.next()) {
            (None, _) => Some(None),
            (Some(i), None) if before(i) == 0.0 => Some(Some(i)),
            _ => None,
        }
    };
    (0..values.ncols()).map(added).collect()
}

#[test]
fn bands_give_the_products_of_the_whole_table() {
    let noise = |i: usize, j: usize| ((i * i + 31 * i * j + j) as f64).sin();
    let penalty = |l: usize| 1e-5 * 1.6_f64.powi(l as i32);
    let values = Mat::from_fn(600, 30, |i, l| 1.0 / (1.0 / (1 + i) as f64 + penalty(l)));
    let (matrix, along) = (Mat::from_fn(9, 600, noise), Mat::from_fn(600, 61, noise));
    let table = Table::for_targets(values.clone(), MANY_ROWS_AND_TARGETS, 61);
    assert!(matches!(&table.form, Form::LowRank { bands, .. } if bands.len() > 2));
    table.map(matrix.as_ref(), along.as_ref(), |t, product| {
        for (row, l) in (0..9).flat_map(|row| (0..30).map(move |l| (row, l))) {
            let terms = (0..600).map(|i| matrix[(row, i)] * along[(i, t)] * values[(i, l)]);
            let size: f64 = terms.clone().map(f64::abs).sum();
            assert!((product[(row, l)] - terms.sum::<f64>()).abs() < 1e-8 * size);
        }
    });
    // Neither factor is within the range of single precision.
    let matrix = Mat::from_fn(9, 600, |i, j| 1e60 * noise(i, j));
    let along = Mat::from_fn(600, 64, |i, t| 1e-90 * noise(i, t));
    let double = table.map(matrix.as_ref(), along.as_ref(), |_, product| product.clone());
    for (single, double) in
        table.map_single(matrix.as_ref(), along.as_ref(), |_, p| p.clone()).iter().zip(double)
    {
        let gap = (single - &double).norm_max() / double.norm_max();
        assert!(gap > 0.0 && gap < 2e-6);
    }
}
