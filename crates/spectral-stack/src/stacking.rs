//! The settings of a stack, and its rows in the order and units that members work in.

use std::collections::HashMap;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use spectral_core::{Data, Error, Mat, Result};

use crate::training::Training;
use crate::view::standardisation;

/// Rows that are in sequence are held out in so many runs.
const RUNS: usize = 10;

/// The settings of a fit. By default it has an intercept, and standardises the columns.
#[derive(Clone, Debug)]
pub struct Stacking {
    pub(crate) fixed: Vec<usize>,
    pub(crate) intercept: bool,
    pub(crate) scale: bool,
    shuffle: bool,
    seed: u64,
}

/// Each row's residual under members that were fitted without it, or its group. Their penalties
/// were chosen on all the rows, so on a hundred rows or fewer these are several percent too small.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HeldOut {
    /// The index of each row in X.
    pub rows: Vec<usize>,
    /// One row for each of `rows`, and one column a target.
    pub residuals: Mat<f64>,
}

/// A value's mean, and one over its standard deviation, or 0 if it is constant.
pub(crate) type Unit = (f64, f64);

/// The rows in use, shuffled a group at a time.
pub(crate) struct Arranged {
    /// The index of each in X.
    pub rows: Vec<usize>,
    /// The columns that are not fixed, and their values.
    pub columns: Vec<usize>,
    pub x: Mat<f64>,
    pub fixed_units: Vec<Unit>,
    /// All but the response.
    pub base: Training,
}

impl Default for Stacking {
    fn default() -> Self {
        Self { fixed: Vec::new(), intercept: true, scale: true, shuffle: true, seed: 0 }
    }
}

impl Stacking {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps these columns out of the kernels, and fits them without shrinkage.
    pub fn fixed(self, fixed: Vec<usize>) -> Self {
        Self { fixed, ..self }
    }

    /// Whether an unpenalised intercept is fitted.
    pub fn intercept(self, intercept: bool) -> Self {
        Self { intercept, ..self }
    }

    /// With `false`, the members that take the columns as they are keep their relative sizes.
    pub fn scale(self, scale: bool) -> Self {
        Self { scale, ..self }
    }

    /// With `false`, rows without groups are held out in ten contiguous runs, and not one by one.
    pub fn shuffle(self, shuffle: bool) -> Self {
        Self { shuffle, ..self }
    }

    /// The seed of the folds in which columns' scales and members' weights are learnt.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// About the most numbers that a fit of so many rows and columns holds at once.
    pub fn numbers(rows: usize, columns: usize) -> f64 {
        let threads = rayon::current_num_threads();
        let side_by_side = if rows <= crate::member::SIDE_BY_SIDE { 2 * threads } else { 1 };
        rows as f64 * (4 * side_by_side * rows + (16 + 4 * side_by_side) * columns) as f64
    }

    pub(crate) fn arrange(&self, data: &Data<'_>) -> Result<Arranged> {
        data.check_finite()?;
        if let Some(column) = self.fixed.iter().find(|&&column| column >= data.features()) {
            let expected = format!("below the {} features", data.features());
            return Err(Error::setting("a fixed column", column, expected));
        }
        let columns: Vec<_> = (0..data.features()).filter(|j| !self.fixed.contains(j)).collect();
        let counts = [(data.len(), "rows of positive weight"), (columns.len(), "features")];
        if let Some((_, what)) = counts.into_iter().find(|count| count.0 == 0) {
            return Err(Error::Empty(what));
        }
        let members = self.groups(data);
        let rows = members.concat();
        let groups = members.iter().enumerate().flat_map(|(at, own)| vec![at; own.len()]).collect();
        let mean = rows.iter().map(|&row| data.weight(row) / rows.len() as f64).sum::<f64>();
        let roots = rows.iter().map(|&row| (data.weight(row) / mean).sqrt()).collect();
        let mut base = Training { y: vec![0.0; rows.len()], roots, groups, fixed: Mat::new() };

        let all = data.copy(&rows, 0..data.features())?;
        check_magnitude("X", &all)?;
        let unit = |&j: &usize| standardisation(all.col_as_slice(j), &base, self.intercept);
        let fixed_units: Vec<_> = self.fixed.iter().map(unit).collect();
        base.fixed =
            Mat::from_fn(rows.len(), self.fixed.len() + usize::from(self.intercept), |i, j| {
                fixed_units.get(j).map_or(1.0, |(mean, by)| (all[(i, self.fixed[j])] - mean) * by)
            });
        if !self.fixed.is_empty() && base.fixed.ncols() >= rows.len() {
            let why = "the fixed columns leave no row for the kernels; fix fewer columns";
            return Err(Error::Unsuitable(why.into()));
        }
        check_magnitude("y", &data.y().to_owned())?;
        let x = Mat::from_fn(rows.len(), columns.len(), |i, j| all[(i, columns[j])]);
        Ok(Arranged { rows, columns, x, fixed_units, base })
    }

    /// The rows of each unit that is held out together, with the units in random order.
    fn groups(&self, data: &Data<'_>) -> Vec<Vec<usize>> {
        let (mut places, mut members) = (HashMap::new(), Vec::<Vec<usize>>::new());
        for (position, row) in data.indices().enumerate() {
            let label = match data.groups() {
                Some(groups) => groups[row],
                None if self.shuffle => row as u64,
                None => (position * RUNS / data.len()) as u64,
            };
            let place = *places.entry(label).or_insert(members.len());
            members.resize_with(places.len(), Vec::new);
            members[place].push(row);
        }
        members.shuffle(&mut ChaCha8Rng::seed_from_u64(self.seed));
        members
    }

    /// One target, standardised, with its unit.
    pub(crate) fn response(
        &self,
        data: &Data<'_>,
        rows: &Arranged,
        target: usize,
    ) -> (Training, Unit) {
        let y: Vec<_> = rows.rows.iter().map(|&row| data.y()[(row, target)]).collect();
        let (mean, by) = standardisation(&y, &rows.base, self.intercept);
        let y = y.iter().map(|y| (y - mean) * by).collect();
        (Training { y, ..rows.base.clone() }, (mean, by))
    }
}

fn check_magnitude(what: &'static str, values: &Mat<f64>) -> Result<()> {
    let is_extreme = |size: f64| size > 0.0 && size.is_finite() && !(1e-140..1e140).contains(&size);
    match values.col_iter().position(|column| is_extreme(column.norm_max())) {
        Some(column) => Err(Error::Magnitude { what, column }),
        None => Ok(()),
    }
}
