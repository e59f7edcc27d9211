//! How alike rows are in some of their features: the matrix ZZᵀ, scaled to a mean diagonal of 1.
//!
//! Z is read a panel of columns at a time, so it is never held. The records of one individual have
//! the same features, so only distinct rows are multiplied.

use std::collections::HashMap;

use spectral_core::{Data, Error, Mat, MatRef, Method, Result, Structure};
use spectral_linalg::{
    add_gram, add_product_threaded, centre_products, dot, mirror, multiply_threaded,
};
use spectral_model::scramble;

/// The columns in a panel.
const PANEL: usize = 512;

/// The rows of a mixed model.
pub(super) struct Records<'a> {
    pub data: Data<'a>,
    /// The index in X of each row in use, and then of any others that are to be ranked.
    pub rows: Vec<usize>,
    /// The weights of those in use, which have a mean of 1.
    pub weights: Vec<f64>,
    pub centre: bool,
}

pub(super) struct Relationship {
    pub columns: Vec<usize>,
    /// Z is each column less its mean, times its factor, over the root of `size`.
    pub means: Vec<f64>,
    pub factors: Vec<f64>,
    pub size: f64,
    /// The spread of each column about that mean.
    pub spreads: Vec<f64>,
    /// The place of each record among the distinct rows, of which those in use come first.
    pub places: Vec<usize>,
    /// The index in X of each distinct row, and each one's share of the weight if it is in use.
    distinct: Vec<usize>,
    shares: Vec<f64>,
    /// It has a row for each distinct row, and a column for each of those in use.
    pub matrix: Mat<f64>,
    pub diagonal: Vec<f64>,
    /// Whether the columns hold a kernel's values, one for each row in use.
    pub is_kernel: bool,
}

/// Gives `visit` the place of each panel among the `columns`, and its values with a column for each
/// of the `rows`. It goes on while `visit` says so.
pub(super) fn each_panel(
    data: &Data<'_>,
    (rows, columns): (&[usize], &[usize]),
    mut visit: impl FnMut(usize, &mut [f64], usize) -> Result<bool>,
) -> Result<()> {
    let (mut values, mut run_values) = (Vec::new(), Vec::new());
    for (at, panel) in columns.chunks(PANEL).enumerate() {
        data.check_stop()?;
        let (width, mut first) = (panel.len(), 0);
        values.resize(rows.len() * width, 0.0);
        for run in panel.chunk_by(|a, b| a + 1 == *b) {
            if run.len() == width {
                data.read(rows, run[0]..run[0] + width, &mut values)?;
                break;
            }
            run_values.resize(rows.len() * run.len(), 0.0);
            data.read(rows, run[0]..run[0] + run.len(), &mut run_values)?;
            for (to, from) in values.chunks_mut(width).zip(run_values.chunks(run.len())) {
                to[first..][..run.len()].copy_from_slice(from);
            }
            first += run.len();
        }
        if !visit(at * PANEL, &mut values, width)? {
            break;
        }
    }
    Ok(())
}

/// Numbers some keys from 0, in the order in which they first appear.
pub(super) fn numbered<T: std::hash::Hash + Eq>(keys: impl IntoIterator<Item = T>) -> Vec<usize> {
    let mut seen = HashMap::new();
    let number = |key| {
        let next = seen.len();
        *seen.entry(key).or_insert(next)
    };
    keys.into_iter().map(number).collect()
}

/// How many numbers [`numbered`] has used.
pub(super) fn count(numbers: &[usize]) -> usize {
    numbers.iter().max().map_or(0, |last| last + 1)
}

/// The same number for rows that are the same. If none are, the first panel usually shows it.
fn places(records: &Records<'_>, columns: &[usize]) -> Result<Vec<usize>> {
    let mut hashes = vec![0_u64; records.rows.len()];
    each_panel(&records.data, (&records.rows, columns), |_, values, width| {
        for (hash, row) in hashes.iter_mut().zip(values.chunks(width)) {
            *hash = row.iter().fold(*hash, |hash, value| scramble(hash ^ value.to_bits()));
        }
        Ok(count(&numbered(&hashes)) < hashes.len())
    })?;
    Ok(numbered(hashes))
}

impl Relationship {
    fn empty(records: &Records<'_>, columns: &[usize], places: Vec<usize>) -> Self {
        let used = records.weights.len();
        let (mut distinct, mut shares) =
            (vec![0; count(&places)], vec![0.0; count(&places[..used])]);
        places.iter().zip(&records.rows).for_each(|(&place, &row)| distinct[place] = row);
        places.iter().zip(&records.weights).for_each(|(&at, w)| shares[at] += w / used as f64);
        Self {
            columns: columns.to_vec(),
            means: Vec::new(),
            factors: Vec::new(),
            size: 1.0,
            spreads: Vec::new(),
            places,
            matrix: Mat::zeros(distinct.len(), shares.len()),
            diagonal: vec![0.0; distinct.len()],
            distinct,
            shares,
            is_kernel: false,
        }
    }

    /// Takes in the mean, the spread and the factor of each column of a panel.
    fn measure(&mut self, values: &[f64], width: usize, (centre, scale): (bool, bool)) {
        let rows = || values.chunks(width).zip(&self.shares);
        // Sums are taken about the first row, so that a constant column becomes exactly zero.
        let mut means = vec![0.0; width];
        if centre {
            for (row, share) in rows() {
                let gaps = row.iter().zip(&values[..width]).map(|(x, first)| x - first);
                means.iter_mut().zip(gaps).for_each(|(mean, gap)| *mean += share * gap);
            }
            means.iter_mut().zip(values).for_each(|(mean, first)| *mean += first);
        }
        let mut squares = vec![0.0; width];
        for (row, share) in rows() {
            let gaps = row.iter().zip(&means).map(|(x, mean)| x - mean);
            squares.iter_mut().zip(gaps).for_each(|(sum, gap)| *sum += share * gap * gap);
        }
        for spread in squares.into_iter().map(f64::sqrt) {
            let standardising = if spread > 0.0 { spread.recip() } else { 0.0 };
            self.factors.push(if scale { standardising } else { 1.0 });
            self.spreads.push(spread);
        }
        self.means.extend(means);
    }

    /// Centres and scales the panel that starts at `first`.
    fn prepare<'v>(&self, first: usize, values: &'v mut [f64], width: usize) -> MatRef<'v, f64> {
        let units = self.means[first..].iter().zip(&self.factors[first..]);
        for row in values.chunks_mut(width) {
            row.iter_mut().zip(units.clone()).for_each(|(x, (mean, by))| *x = (*x - mean) * by);
        }
        MatRef::from_column_major_slice(values, width, values.len() / width)
    }

    pub fn of_columns(records: &Records<'_>, columns: &[usize], scale: bool) -> Result<Self> {
        let mut own = Self::empty(records, columns, places(records, columns)?);
        let (rows, used) = (own.distinct.clone(), own.shares.len());
        // A decomposition's own pass is faster on markers, but multiplies every pair of rows and every column.
        let at_once =
            !scale && rows.len() <= 2 * used && 10 * columns.len() >= 9 * records.data.features();
        each_panel(&records.data, (&rows, columns), |first, values, width| {
            own.measure(values, width, (records.centre, scale));
            if at_once {
                return Ok(true);
            }
            let z = own.prepare(first, values, width);
            let (fitted, others) = z.split_at_col(used);
            let (gram, cross) = own.matrix.split_at_row_mut(used);
            add_gram(gram, fitted);
            add_product_threaded(cross, others.transpose(), fitted, 1.0);
            let squares = values.chunks(width).map(|row| dot(row, row));
            own.diagonal.iter_mut().zip(squares).for_each(|(sum, square)| *sum += square);
            Ok(true)
        })?;
        if at_once {
            own.multiply_at_once(records)?;
        }
        mirror(own.matrix.as_mut().subrows_mut(0, used));
        own.normalised(records)
    }

    /// Fills the diagonal, and the matrix on and below it.
    fn multiply_at_once(&mut self, records: &Records<'_>) -> Result<()> {
        let (data, mut wanted) = (&records.data, vec![0.0; records.data.features()]);
        self.columns.iter().for_each(|&column| wanted[column] = 1.0);
        let rows =
            data.weightless().select(&self.distinct)?.with_responses(data.y().subcols(0, 0))?;
        let structure = Structure::new().column_weights(wanted);
        let mut all = Method::new().intercept(records.centre).row_products(&rows, &structure)?;
        // Those are about the plain mean of all the rows, and move to the weighted mean of those in use.
        let mut shares: Vec<_> =
            self.shares.iter().map(|own| own * f64::from(records.centre)).collect();
        shares.resize(all.nrows(), 0.0);
        centre_products(&mut all, &shares, &vec![1.0; shares.len()]);
        self.diagonal = (0..all.nrows()).map(|i| all[(i, i)]).collect();
        all.truncate(all.nrows(), self.shares.len());
        self.matrix = all;
        Ok(())
    }

    /// `own_values` has the kernel's value of each row that is not in use with itself.
    pub fn of_kernel(records: &Records<'_>, columns: &[usize], own_values: &[f64]) -> Result<Self> {
        let mut own = Self::empty(records, columns, (0..records.rows.len()).collect());
        each_panel(&records.data, (&records.rows, columns), |first, values, width| {
            own.measure(values, width, (records.centre, false));
            let z = own.prepare(first, values, width);
            own.matrix.as_mut().subcols_mut(first, width).copy_from(z.transpose());
            Ok(true)
        })?;
        let (used, grand) = (own.shares.len(), dot(&own.means, &own.shares));
        let mut of_rows = spectral_linalg::times(own.matrix.as_ref(), &own.shares);
        of_rows.iter_mut().for_each(|mean| *mean *= f64::from(records.centre));
        for column in 0..used {
            let entries = own.matrix.col_as_slice_mut(column).iter_mut();
            entries.zip(&of_rows).for_each(|(entry, mean)| *entry -= mean);
        }
        let diagonal = |i: usize| match i.checked_sub(used) {
            None => own.matrix[(i, i)],
            Some(other) => own_values[other] - 2.0 * of_rows[i] - grand,
        };
        own.diagonal = (0..of_rows.len()).map(diagonal).collect();
        Self { is_kernel: true, ..own }.normalised(records)
    }

    fn normalised(mut self, records: &Records<'_>) -> Result<Self> {
        let size = dot(&self.diagonal[..self.shares.len()], &self.shares);
        let is_extreme = |spread: &f64| *spread != 0.0 && !(1e-140..1e140).contains(spread);
        if let Some(at) = self.spreads.iter().position(is_extreme) {
            records.data.check_finite()?;
            return Err(Error::Magnitude { what: "X", column: self.columns[at] });
        }
        if size > 0.0 {
            self.size = size;
            self.matrix /= size;
            self.diagonal.iter_mut().for_each(|entry| *entry /= size);
        }
        Ok(self)
    }

    /// Gives `visit` the place of each panel, and its centred and scaled values with a column for
    /// each distinct row in use.
    pub fn each_panel(
        &self,
        data: &Data<'_>,
        mut visit: impl FnMut(usize, MatRef<'_, f64>),
    ) -> Result<()> {
        let rows = &self.distinct[..self.shares.len()];
        each_panel(data, (rows, &self.columns), |first, values, width| {
            visit(first, self.prepare(first, values, width));
            Ok(true)
        })
    }

    /// Sums the rows of a matrix, one for each record in use, within each distinct row.
    pub fn summed(&self, records: MatRef<'_, f64>) -> Mat<f64> {
        let mut sums = Mat::zeros(self.shares.len(), records.ncols());
        for (j, column) in records.col_iter().enumerate() {
            let sums = sums.col_as_slice_mut(j);
            column.iter().zip(&self.places).for_each(|(value, &place)| sums[place] += value);
        }
        sums
    }

    /// For each column a of `duals`, the coefficients of the centred columns that predict ZZᵀa.
    pub fn coefficients(&self, data: &Data<'_>, duals: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let duals = self.summed(duals);
        if self.is_kernel {
            let is_centred = f64::from(self.means.iter().any(|&mean| mean != 0.0));
            let sums: Vec<_> = duals.col_iter().map(|own| is_centred * own.sum()).collect();
            let entry = |i: usize, j: usize| (duals[(i, j)] - self.shares[i] * sums[j]) / self.size;
            return Ok(Mat::from_fn(duals.nrows(), duals.ncols(), entry));
        }
        let mut all = Mat::zeros(self.columns.len(), duals.ncols());
        self.each_panel(data, |first, z| {
            let own = multiply_threaded(z, duals.as_ref());
            all.as_mut().subrows_mut(first, z.nrows()).copy_from(own);
        })?;
        let factors: Vec<_> = self.factors.iter().map(|factor| factor / self.size).collect();
        spectral_linalg::scale_rows(&mut all, &factors);
        Ok(all)
    }
}
