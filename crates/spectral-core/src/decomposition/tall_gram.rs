//! The directions of tall data, from XᵀX.

use faer::{Mat, MatRef};

use super::directions::{Directions, Vectors, from_triangle};
use super::right::Unformed;
use super::second_gram::{self, Rotation, STRONG, STRONG_FOR_RANK};
use super::trust::Shortcuts;
use super::weak_sums::WeakSums;
use super::{Frame, defers_vectors};
use crate::route::{GRAM_CONDITION, RANK_CONDITION};
use crate::{Error, Method, Need, Result, Rows};
use spectral_linalg::{self as linalg, Stop, multiply_threaded};

/// The eigenvalues and the eigenvectors V of a Gram matrix, with VᵀXᵀY.
struct Eigen {
    values: Vec<f64>,
    v: Vectors,
    cross: Mat<f64>,
}

/// XᵀX and XᵀY with any fixed columns projected out, before the columns are scaled.
pub(super) struct Gram<'a> {
    pub square: MatRef<'a, f64>,
    pub cross: MatRef<'a, f64>,
    pub frame: &'a Frame,
    /// The columns in use.
    pub columns: &'a [usize],
    /// The size that each column's errors are relative to, which counts what fixed columns have
    /// cancelled.
    pub reach: &'a [f64],
    pub method: &'a Method,
    /// The rows, and the number of decompositions that one pass by QR would serve.
    pub rows: Option<(&'a dyn Rows, usize)>,
    pub stop: Stop<'a>,
}

impl Gram<'_> {
    /// The eigenvectors of the prepared Gram matrix, if they are good enough or can be made so.
    pub fn directions(&self) -> Result<Directions> {
        let (size, frame) = (self.columns.len(), self.frame);
        let factors: Vec<_> = self.columns.iter().map(|&j| frame.factors[j]).collect();
        let to_unit: Vec<_> = self.columns.iter().map(|&j| self.reach[j].recip()).collect();
        let norms: Vec<_> = factors.iter().zip(&to_unit).map(|(by, unit)| by / unit).collect();
        let mut shortcuts = Shortcuts::new(self.method, frame.rows, norms.clone());
        // With no row to spare, some directions are null or are all that leave-one-out rests on.
        if size >= frame.dimensions() {
            shortcuts.need = Need::Everything;
        }
        shortcuts.second_gram &= self.rows.is_some();
        if !shortcuts.any() && !self.pivots_are_trusted(&to_unit, &norms)? {
            return self.by_cholesky(&to_unit, &norms);
        }

        let (mut eigen, mut least_knee) = (self.eigen(&factors)?, 0.0);
        if !self.is_trusted(&eigen.values, &norms) {
            // An SVD costs less than a pass over so many rows.
            let very_tall = frame.rows > 60 * size;
            let exact = || very_tall.then(|| self.by_cholesky(&to_unit, &norms).ok()).flatten();
            // Fixed columns can cancel so much of the others that the errors are far above εd₁.
            let sound = norms.iter().all(|norm| norm * norm <= 10.0 * eigen.values[0]);
            if sound && let Some(knee) = shortcuts.least_knee(&mut eigen.values, frame.inherited())
            {
                least_knee = knee;
            } else if sound && shortcuts.need == Need::Rank && self.regrade(&mut eigen, &norms)? {
                least_knee = eigen.values[0] / GRAM_CONDITION;
            } else if let Some(exact) = exact() {
                return Ok(exact);
            } else if sound
                && shortcuts.second_gram
                && let Some((rows, ratio)) = self.rows_if_cheaper(&eigen.values, shortcuts.need)
            {
                eigen = self.settle(rows, eigen, ratio)?;
                least_knee = f64::from(ratio > GRAM_CONDITION) * eigen.values[0] / GRAM_CONDITION;
            } else {
                drop(eigen);
                return self.by_cholesky(&to_unit, &norms);
            }
        }
        let values: Vec<_> = eigen.values.iter().map(|d| d.sqrt()).collect();
        let inverse = |&sigma: &f64| if sigma > 0.0 { sigma.recip() } else { 0.0 };
        linalg::scale_rows(&mut eigen.cross, &values.iter().map(inverse).collect::<Vec<_>>());
        Ok(Directions { values, v: eigen.v, along: eigen.cross, least_knee, graded: false })
    }

    fn eigen(&self, factors: &[f64]) -> Result<Eigen> {
        let eigen = linalg::Eigen::new(self.scaled(factors), self.method.threaded, self.stop)?;
        let (values, cross) = (eigen.values().to_vec(), self.scaled_cross(factors));
        // Ridge at listed penalties goes on to leave-one-out, which needs all of V.
        if self.method.need == Need::Rank
            && defers_vectors(self.method, cross.ncols(), values.len())
        {
            let cross = eigen.along(cross.as_ref(), self.stop)?;
            let v = Vectors::Unformed(Box::new(Unformed { eigen, rotation: None }));
            return Ok(Eigen { values, v, cross });
        }
        let v = eigen.vectors(values.len(), self.stop)?;
        let cross = multiply_threaded(v.transpose(), cross.as_ref());
        Ok(Eigen { values, v: Vectors::Formed(v), cross })
    }

    /// A Gram matrix has small errors relative to each column's own size. So if only the columns'
    /// `norms` make it ill-conditioned, its Cholesky factor is as good as a QR triangle, and the
    /// rows need no replay.
    fn by_cholesky(&self, to_unit: &[f64], norms: &[f64]) -> Result<Directions> {
        let (size, threaded) = (norms.len(), self.method.threaded);
        let equal_sizes = norms.iter().all(|norm| (norm / norms[0] - 1.0).abs() < 1e-6);
        if equal_sizes
            || !self.is_trusted(&linalg::eigenvalues(self.scaled(to_unit), threaded)?, &[1.0])
        {
            return Err(Error::IllConditioned);
        }
        let lower = linalg::cholesky(self.scaled(to_unit)).ok_or(Error::IllConditioned)?;
        let mut projected = self.scaled_cross(to_unit);
        linalg::solve_lower(lower.as_ref(), projected.as_mut());
        let triangle = Mat::from_fn(size, size, |i, j| lower[(j, i)] * norms[j]);
        from_triangle(triangle, projected.as_ref(), self.frame, self.columns, threaded)
    }

    /// The lower triangle of the Gram matrix, with the columns in use multiplied `by` these.
    fn scaled(&self, by: &[f64]) -> Mat<f64> {
        let mut lower = Mat::zeros(by.len(), by.len());
        for (j, &column) in self.columns.iter().enumerate() {
            let (own, others) = (self.square.col(column), self.columns[j..].iter().zip(&by[j..]));
            let entries = lower.col_as_slice_mut(j)[j..].iter_mut().zip(others);
            entries.for_each(|(out, (&i, other))| *out = own[i] * other * by[j]);
        }
        lower
    }

    fn scaled_cross(&self, by: &[f64]) -> Mat<f64> {
        let entry = |i: usize, target| self.cross[(self.columns[i], target)] * by[i];
        Mat::from_fn(by.len(), self.cross.ncols(), entry)
    }

    /// Whether all of `values` stand well above the errors of a matrix with columns of some `sizes`.
    fn is_trusted(&self, values: &[f64], sizes: &[f64]) -> bool {
        let cancelled = if self.frame.fixed.rank() > 0 { sizes } else { &[] };
        let squares = cancelled.iter().map(|size| size * size);
        let largest = values.iter().copied().chain(squares).fold(0.0, f64::max);
        values.iter().all(|value| value * GRAM_CONDITION >= largest)
    }

    /// The pivots lie between the extreme eigenvalues, so they expose most trouble cheaply. It is an
    /// error if columns of equal size would be in trouble too.
    fn pivots_are_trusted(&self, to_unit: &[f64], norms: &[f64]) -> Result<bool> {
        let lower = linalg::cholesky(self.scaled(to_unit)).ok_or(Error::IllConditioned)?;
        let pivots = |by: &[f64]| -> Vec<_> {
            by.iter().enumerate().map(|(i, by)| (lower[(i, i)] * by).powi(2)).collect()
        };
        if !self.is_trusted(&pivots(&vec![1.0; norms.len()]), &[1.0]) {
            return Err(Error::IllConditioned);
        }
        Ok(self.is_trusted(&pivots(norms), norms))
    }

    /// The rows, unless a pass over them for each decomposition costs more than QR does for all.
    /// With them comes the ratio within which directions are left as strong.
    fn rows_if_cheaper(&self, values: &[f64], need: Need) -> Option<(&dyn Rows, f64)> {
        let ((rows, sharers), size) = (self.rows?, values.len() as f64);
        // Operations for each entry of X, with QR and the SVD at their slower rates.
        let cost = |ratio| 40.0 + 5.0 * second_gram::weak_count(values, ratio) as f64;
        let by_qr = 6.0 * size / sharers as f64 + 60.0 * size * size / self.frame.rows as f64;
        let is_lesser = need == Need::Rank && 2.0 * cost(STRONG_FOR_RANK) < cost(STRONG);
        let ratio = if is_lesser { STRONG_FOR_RANK } else { STRONG };
        (sharers == 1 || cost(ratio) < by_qr).then_some((rows, ratio))
    }

    /// Corrects the weak directions by passes over the rows.
    fn settle(
        &self,
        rows: &dyn Rows,
        Eigen { mut values, v, mut cross }: Eigen,
        ratio: f64,
    ) -> Result<Eigen> {
        let (null, mut v) = (self.frame.tolerance().powi(2) * values[0], v.formed(self.stop)?);
        second_gram::settle(&mut values, (null, ratio), |first, values| {
            let (strong, weak) = v.split_at_col(first);
            let sums =
                WeakSums::of_rows(self.frame, self.frame.basis(weak, self.columns).as_ref(), rows)?;
            let strong = self.frame.basis(strong, self.columns);
            let overlaps = multiply_threaded(strong.transpose(), sums.with_x.as_ref());
            drop(strong);
            self.rotation(sums, overlaps, values, &mut cross)?.apply(v.as_mut(), self.stop)
        })?;
        Ok(Eigen { values, v: Vectors::Formed(v), cross })
    }

    /// Corrects, from the Gram matrix itself, the directions that are weak because emphasis made
    /// their columns small. It says whether each eigenvalue then has six digits, and changes
    /// nothing if not.
    fn regrade(&self, eigen: &mut Eigen, norms: &[f64]) -> Result<bool> {
        let (frame, is_emphasised) = (self.frame, self.method.emphasis.is_some());
        let (Vectors::Unformed(v), true, 0) = (&mut eigen.v, is_emphasised, frame.fixed.rank())
        else {
            return Ok(false);
        };
        let (size, largest) = (norms.len(), eigen.values[0]);
        let first = eigen.values.partition_point(|d| d * RANK_CONDITION > largest).min(size - 1);
        let axes = Mat::from_fn(size, size - first, |i, k| f64::from(i == first + k));
        let weak = frame.basis(v.times(axes.as_ref(), self.stop)?.as_ref(), self.columns);
        let sums = WeakSums::of_gram(self.square, self.cross, weak.as_ref());
        let entry =
            |i: usize, k| sums.with_x[(self.columns[i], k)] * frame.factors[self.columns[i]];
        let mut overlaps =
            v.eigen.along(Mat::from_fn(size, size - first, entry).as_ref(), self.stop)?;
        overlaps.truncate(first, size - first);
        let (mut values, mut cross) = (eigen.values.clone(), eigen.cross.clone());
        let rotation = self.rotation(sums, overlaps, &mut values, &mut cross)?;
        let weak = v.times(rotation.times(axes.as_ref()).as_ref(), self.stop)?;
        let holds = |i: usize| {
            let parts = weak.col_as_slice(i - first).iter().zip(norms).zip(self.columns);
            let (reach, inherited) = parts.fold((0.0, 0.0), |sums, ((v, norm), &j)| {
                (sums.0 + (v * norm).powi(2), sums.1 + (v * frame.noise(j)).powi(2))
            });
            values[i] * RANK_CONDITION > values[first].max(10.0 * reach) && values[i] > inherited
        };
        let all_hold = (first..size).all(holds);
        if all_hold {
            (v.rotation, eigen.values, eigen.cross) = (Some(rotation), values, cross);
        }
        Ok(all_hold)
    }

    /// One round of a second Gram matrix, on the last directions. It turns `cross`, which is VᵀXᵀY.
    fn rotation(
        &self,
        sums: WeakSums,
        overlaps: Mat<f64>,
        values: &mut [f64],
        cross: &mut Mat<f64>,
    ) -> Result<Rotation> {
        drop(sums.with_x);
        cross.get_mut(overlaps.nrows().., ..).copy_from(sums.with_y);
        let rotation = Rotation::new(values, overlaps, sums.gram, self.method.threaded, self.stop)?;
        rotation.apply(cross.as_mut().transpose_mut(), self.stop)?;
        Ok(rotation)
    }
}
