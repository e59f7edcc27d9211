//! Products along a whole path of filters, for many targets at once.

use rayon::prelude::*;
use spectral_core::linalg::{self, multiply, multiply_into, vectorised};
use spectral_core::{Mat, MatRef};

/// The relative error that a compressed table may have in any entry.
const TOLERANCE: f64 = 1e-8;

/// Targets from which compressing a table pays.
const MANY_TARGETS: usize = 16;

/// A factor for each direction (row) and each filter of a path (column).
pub(super) struct Table {
    values: Mat<f64>,
    form: Form,
}

enum Form {
    Full,
    /// `values ≈ basis · mix`. Smooth filters need far fewer columns than a grid has.
    LowRank {
        basis: Mat<f64>,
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

    /// A table whose products are good to [`TOLERANCE`], and cheaper if there are many targets.
    pub fn for_targets(values: Mat<f64>, targets: usize) -> Self {
        let table = Self::exact(values);
        match table.form {
            Form::Full if targets >= MANY_TARGETS => {
                Self { form: compress(&table.values).unwrap_or(Form::Full), ..table }
            }
            _ => table,
        }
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
        let (rows, filters) = (matrix.nrows(), self.values.ncols());
        let (basis, mix) = match &self.form {
            Form::Full => (&self.values, None),
            Form::LowRank { basis, mix } => (basis, Some(mix)),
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

        // Several targets share one product, which is then wide enough to run at full speed.
        let width = basis.ncols();
        let batch = (192 / width.max(1)).clamp(1, along.ncols().max(1));
        let scratch = || {
            let shared = if batch > 1 || mix.is_some() { batch * width } else { 0 };
            (
                Mat::zeros(basis.nrows(), batch * width),
                Mat::zeros(rows, shared),
                Mat::zeros(rows, filters),
            )
        };
        let one_batch = |(scaled, shared, product): &mut (Mat<f64>, Mat<f64>, Mat<f64>),
                         first: usize| {
            let targets = first..along.ncols().min(first + batch);
            for (slot, target) in targets.clone().enumerate() {
                let along: Vec<_> = along.col(target).iter().copied().collect();
                vectorised(
                    #[inline(always)]
                    || {
                        for k in 0..width {
                            let pairs = basis.col_as_slice(k).iter().zip(&along);
                            let out = scaled.col_as_slice_mut(slot * width + k);
                            out.iter_mut()
                                .zip(pairs)
                                .for_each(|(out, (value, c))| *out = value * c);
                        }
                    },
                );
            }
            if shared.ncols() == 0 {
                multiply_into(product.as_mut(), matrix, scaled.as_ref());
                return vec![visit(first, product)];
            }
            let used = targets.len() * width;
            multiply_into(shared.subcols_mut(0, used), matrix, scaled.subcols(0, used));
            let one = |(slot, target)| {
                let own = shared.subcols(slot * width, width);
                match mix {
                    Some(mix) => multiply_into(product.as_mut(), own, mix.as_ref()),
                    None => product.copy_from(own),
                }
                visit(target, product)
            };
            targets.enumerate().map(one).collect()
        };
        let batches = (0..along.ncols()).into_par_iter().step_by(batch).with_min_len(8);
        batches.map_init(scratch, one_batch).flatten_iter().collect()
    }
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

/// The truncated SVD of lowest rank that reproduces every entry, if that saves work. Rows and
/// columns are first brought to one size, or small entries would get no digits.
fn compress(values: &Mat<f64>) -> Option<Form> {
    let (directions, filters) = values.shape();
    let size = |largest: f64| if largest > 0.0 { largest } else { 1.0 };
    let columns: Vec<_> = values.col_iter().map(|column| size(column.norm_max())).collect();
    let mut even = Mat::from_fn(directions, filters, |i, l| values[(i, l)] / columns[l]);
    let rows: Vec<_> = even.row_iter().map(|row| size(row.norm_max())).collect();
    linalg::scale_rows(&mut even, &rows.iter().map(|size| size.recip()).collect::<Vec<_>>());

    let v = linalg::svd(even.clone(), false).ok()?.v;
    let mut basis = multiply(even.as_ref(), v.as_ref());
    let mut left = even.clone();
    let rank = (1..=v.ncols().min(3 * filters / 4)).find(|&rank| {
        let term = (basis.subcols(rank - 1, 1), v.subcols(rank - 1, 1).transpose());
        linalg::add_product(left.as_mut(), term.0, term.1, -1.0);
        // A zero entry is held to the error of an entry of size 1e-4.
        let fits = |(left, value): (&f64, &f64)| {
            left.abs() <= TOLERANCE * if *value == 0.0 { 1e-4 } else { value.abs() }
        };
        (0..filters).all(|l| left.col_as_slice(l).iter().zip(even.col_as_slice(l)).all(fits))
    })?;
    basis.truncate(directions, rank);
    linalg::scale_rows(&mut basis, &rows);
    Some(Form::LowRank { basis, mix: Mat::from_fn(rank, filters, |k, l| v[(l, k)] * columns[l]) })
}
