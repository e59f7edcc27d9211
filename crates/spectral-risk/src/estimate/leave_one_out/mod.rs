//! Exact leave-one-out, in one pass over the rows: for ridge here, and for other filters in `filters`.

mod block;

#[cfg(test)]
mod filter_tests;
mod filters;
mod penalties;
mod secular;
mod solved;
#[cfg(test)]
mod tests;

use std::sync::OnceLock;

use block::{Block, Exception};
use penalties::Penalties;
use spectral_core::{Decomposition, Error, Mat, Projection, Response, Responses, Result, Rows};
use spectral_linalg::{self as linalg, dot, multiply, vectorised};

use super::single::Single;
use super::table::Table;

/// The residual of each row under a ridge fit to all the others, e/(1 − h), with the intercept
/// refitted and the column scales held at their full-data values.
///
/// Both e and 1 − h are a part outside the singular vectors plus λ Σ u c/(σ² + λ) or
/// λ Σ u²/(σ² + λ), so neither is a difference that cancels when λ is small. A row that least
/// squares fits exactly, as every row of wide data, has no outside parts. λ then divides out, and
/// the ratio that is left holds at λ = 0 too. A row whose 1 − h is lost in rounding without being
/// zero, as one wild value makes it, is refitted.
///
/// [`filter_errors`](Self::filter_errors) does the same for any other filter.
pub struct LeaveOneOut<'a> {
    decomposition: &'a Decomposition<'a>,
    rows: &'a dyn Rows,
    /// c/σ: the coordinates of least squares.
    solution: Mat<f64>,
    /// The basis's rows for the fixed columns, which only a row that they fit exactly needs.
    fixed_basis: OnceLock<Mat<f64>>,
    /// Whether both X and Y came in single precision.
    single: bool,
}

/// From a fit that has not seen a row, and that row's scores and targets, to its residuals, with one
/// row a strength and one column a target.
type Unseen<'a> = &'a dyn Fn(&Responses, &[f64], &[f64]) -> Mat<f64>;

/// Mean squared errors, with one row a penalty or a filter, and one column a target.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PathErrors {
    /// Σ w e²/Σ w. It is infinite where a row can't be left out.
    pub mean: Mat<f64>,
    /// The standard error of that mean.
    pub standard_error: Mat<f64>,
}

impl PathErrors {
    /// From Σ w e² and Σ (w e²)² over so many `rows` of some total `weight`. The `sums` come target
    /// by target, with `count` strengths for each.
    fn new(sums: &[[f64; 2]], (count, targets): (usize, usize), rows: usize, weight: f64) -> Self {
        let each = |value: &dyn Fn([f64; 2]) -> f64| {
            Mat::from_fn(count, targets, |at, target| value(sums[target * count + at]) / weight)
        };
        let rows = rows as f64;
        let spread = |[sum, fourth]: [f64; 2]| ((fourth * rows - sum * sum) / (rows - 1.0)).sqrt();
        Self {
            mean: each(&|[sum, _]| if sum.is_nan() { f64::INFINITY } else { sum }),
            standard_error: each(&|sums| {
                Some(spread(sums)).filter(|se| se.is_finite()).unwrap_or(0.0)
            }),
        }
    }
}

/// Some consecutive rows, each left out in turn.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LeftOut {
    /// The index of each row in its source.
    pub rows: Vec<usize>,
    /// The weight of each row.
    pub weights: Vec<f64>,
    /// y, one column a target.
    pub observed: Mat<f64>,
    /// y less its prediction from the other rows.
    pub residuals: Mat<f64>,
}

impl<'a> LeaveOneOut<'a> {
    /// For a decomposition and the `rows` that it was made from, of which there must be two.
    pub fn new(decomposition: &'a Decomposition<'a>, rows: &'a dyn Rows) -> Result<Self> {
        if decomposition.rows() < 2 {
            return Err(Error::setting("the number of rows", 1, "at least 2 to leave one out"));
        }
        let sigma = decomposition.spectrum().singular_values();
        let mut solution = decomposition.responses().along().to_owned();
        linalg::scale_rows(&mut solution, &sigma.iter().map(|s| s.recip()).collect::<Vec<_>>());
        let single = rows.in_memory().is_some_and(|data| data.is_single());
        Ok(Self { decomposition, rows, solution, fixed_basis: OnceLock::new(), single })
    }

    /// The error of every target at every penalty. With 16 targets or more the gains may be
    /// compressed, with a relative error of at most 1e-8 in each.
    pub fn errors(&self, penalties: &[f64]) -> Result<PathErrors> {
        self.path_errors(penalties, false)
    }

    /// The same to five digits, which is enough to rank fits, and faster for many targets.
    pub fn rough_errors(&self, penalties: &[f64]) -> Result<PathErrors> {
        self.path_errors(penalties, true)
    }

    fn path_errors(&self, penalties: &[f64], rough: bool) -> Result<PathErrors> {
        if let Some(errors) = self.solved_errors(penalties)? {
            return Ok(errors);
        }
        let (mut shared, values) = Penalties::new(self.decomposition, penalties)?;
        let (count, targets, rows) =
            (penalties.len(), self.solution.ncols(), self.decomposition.rows());
        let single = (rough || self.single) && Single::pays(self.solution.as_ref());
        // Products in single precision are no better than 1e-6 themselves.
        let compressed = |values| match single {
            true => Table::within(1e-6, values, rows, targets),
            false => Table::for_targets(values, rows, targets),
        };
        shared.direct = single && !shared.interpolates && is_noisy(self.decomposition.responses());
        let d: Vec<_> = self.decomposition.spectrum().eigenvalues().collect();
        let gains = || Mat::from_fn(d.len(), count, |i, at| d[i] / (d[i] + penalties[at]));
        let (table, of_gains) =
            rayon::join(|| compressed(values), || shared.direct.then(|| compressed(gains())));
        let sums_of = |block: &Block, projection: &Projection| {
            let sums = |target, inside: &Mat<f64>| {
                vectorised(
                    #[inline(always)]
                    || {
                        let mut sums = Vec::with_capacity(count);
                        for at in 0..count {
                            sums.push(block.power_sums(target, at, inside.col_as_slice(at)));
                        }
                        sums
                    },
                )
            };
            let table = of_gains.as_ref().filter(|_| block.is_direct).unwrap_or(&table);
            if single {
                table.map_single(projection.scores().as_ref(), self.solution.as_ref(), sums)
            } else {
                table.map(projection.scores().as_ref(), self.solution.as_ref(), sums)
            }
        };
        let mut totals = vec![[0.0; 2]; count * targets];
        let amend = |sums: &mut Vec<Vec<[f64; 2]>>, _, errors: Mat<f64>| {
            for (sums, errors) in sums.iter_mut().zip(errors.col_iter()) {
                for (sums, error) in sums.iter_mut().zip(errors.iter()) {
                    *sums = [sums[0] + error.powi(2), sums[1] + error.powi(4)];
                }
            }
        };
        self.replay_ridge(&shared, sums_of, amend, |sums| {
            for (total, sums) in totals.iter_mut().zip(sums.iter().flatten()) {
                *total = [total[0] + sums[0], total[1] + sums[1]];
            }
        })?;
        Ok(PathErrors::new(&totals, (count, targets), rows, self.decomposition.weight()))
    }

    /// Gives `visit` the residuals in the order of the rows, with one penalty for each target.
    pub fn residuals(&self, penalties: &[f64], mut visit: impl FnMut(LeftOut)) -> Result<()> {
        Error::check_length("penalties", penalties.len(), "targets", self.solution.ncols())?;
        let mut distinct = penalties.to_vec();
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        let place: Vec<_> =
            penalties.iter().map(|own| distinct.partition_point(|p| p < own)).collect();
        if let Some(all) = self.solved_residuals(&distinct, place.len(), |t| (t, place[t]))? {
            visit(all);
            return Ok(());
        }
        let (shared, values) = Penalties::new(self.decomposition, &distinct)?;
        let (rank, targets) = self.solution.shape();
        let scaled =
            Mat::from_fn(rank, targets, |i, t| values[(i, place[t])] * self.solution[(i, t)]);
        let work = |block: &Block, projection: &Projection| {
            let inside = multiply(projection.scores().as_ref(), scaled.as_ref());
            let mut residuals = Mat::zeros(inside.nrows(), targets);
            for (t, &at) in place.iter().enumerate() {
                block.residuals(t, at, inside.col_as_slice(t), residuals.col_as_slice_mut(t));
            }
            self.left_out(projection, residuals)
        };
        let amend = |block: &mut LeftOut, row, errors: Mat<f64>| {
            block.set(row, place.iter().enumerate().map(|(t, &at)| errors[(at, t)]));
        };
        self.replay_ridge(&shared, work, amend, visit)
    }

    /// Gives `visit` the residuals at every penalty, in the order of the rows. Column
    /// `target · penalties.len() + penalty` of each block holds one target at one penalty.
    pub fn residual_path(&self, penalties: &[f64], mut visit: impl FnMut(LeftOut)) -> Result<()> {
        let (count, targets) = (penalties.len(), self.solution.ncols());
        let source = |column| (column / count, column % count);
        if let Some(all) = self.solved_residuals(penalties, count * targets, source)? {
            visit(all);
            return Ok(());
        }
        let (shared, values) = Penalties::new(self.decomposition, penalties)?;
        let table = Table::exact(values);
        let work = |block: &Block, projection: &Projection| {
            let scores = projection.scores().as_ref();
            let inside = table.map(scores, self.solution.as_ref(), |_, inside| inside.clone());
            let mut residuals = Mat::zeros(scores.nrows(), inside.len() * count);
            for (t, inside) in inside.iter().enumerate() {
                for at in 0..count {
                    let out = residuals.col_as_slice_mut(t * count + at);
                    block.residuals(t, at, inside.col_as_slice(at), out);
                }
            }
            self.left_out(projection, residuals)
        };
        let amend = |block: &mut LeftOut, row, errors: Mat<f64>| {
            block.set(row, errors.col_iter().flat_map(|errors| errors.iter().copied()));
        };
        self.replay_ridge(&shared, work, amend, visit)
    }

    fn replay_ridge<T: Send>(
        &self,
        penalties: &Penalties,
        work: impl Fn(&Block, &Projection) -> T + Sync,
        amend: impl Fn(&mut T, usize, Mat<f64>),
        collect: impl FnMut(T),
    ) -> Result<()> {
        let unseen = |fit: &Responses, scores: &[f64], targets: &[f64]| {
            ridge_errors(fit, scores, targets, &penalties.values)
        };
        self.replay(penalties, &unseen, work, amend, collect)
    }

    /// Gives `collect` the result of `work` on each block, in order. `work` sees residuals of zero
    /// for the exceptions. `amend` then gets each one's place in the block, and its weighted
    /// residuals as `unseen` gives them.
    fn replay<T: Send>(
        &self,
        penalties: &Penalties,
        unseen: Unseen<'_>,
        work: impl Fn(&Block, &Projection) -> T + Sync,
        amend: impl Fn(&mut T, usize, Mat<f64>),
        mut collect: impl FnMut(T),
    ) -> Result<()> {
        let each = |block: &mut Block, projection: &Projection| {
            let exceptions = block.fill(self, projection, penalties);
            (work(block, projection), exceptions)
        };
        let mut outcome = Ok(());
        self.decomposition.replay(self.rows, each, |(mut result, exceptions)| {
            if outcome.is_ok() {
                outcome = exceptions.into_iter().try_for_each(|(place, exception)| {
                    let errors = self.errors_of(exception, unseen)?;
                    amend(&mut result, place, errors);
                    Ok(())
                });
            }
            if outcome.is_ok() {
                collect(result);
            }
        })?;
        outcome
    }

    fn errors_of(&self, exception: Exception, unseen: Unseen<'_>) -> Result<Mat<f64>> {
        let decomposition = self.decomposition;
        match exception {
            Exception::Dominant { row } => {
                let own = decomposition.refit_without(self.rows, row)?;
                Ok(unseen(&own.others, &own.scores, &own.targets))
            }
            Exception::Isolated { fixed_scores } => {
                let basis = match self.fixed_basis.get() {
                    Some(basis) => basis,
                    None => {
                        let basis = decomposition.fixed_basis()?;
                        self.fixed_basis.get_or_init(|| basis)
                    }
                };
                let (scores, targets) = decomposition
                    .without_isolated(&fixed_scores, basis.as_ref())
                    .ok_or(Error::Empty("other rows of comparable weight"))?;
                Ok(unseen(decomposition.responses(), &scores, &targets))
            }
        }
    }

    /// Undoes the centring and the weighting of a block.
    fn left_out(&self, projection: &Projection, mut residuals: Mat<f64>) -> LeftOut {
        let weights = projection.weights().to_vec();
        let undo: Vec<_> = weights.iter().map(|weight| weight.sqrt().recip()).collect();
        linalg::scale_rows(&mut residuals, &undo);
        let observed = self.decomposition.observed(projection);
        LeftOut { rows: projection.rows().to_vec(), weights, observed, residuals }
    }
}

impl LeftOut {
    /// Replaces a row's residuals, given them multiplied by √w.
    fn set(&mut self, row: usize, weighted: impl Iterator<Item = f64>) {
        let root = self.weights[row].sqrt();
        self.residuals.row_mut(row).iter_mut().zip(weighted).for_each(|(out, e)| *out = e / root);
    }
}

/// Whether least squares leaves so much of every target that y less any fit cancels little.
fn is_noisy(responses: &Responses) -> bool {
    let leaves_enough = |own: Response<'_>| own.outside() >= 1e-3 * dot(own.along(), own.along());
    (0..responses.targets()).all(|target| responses.target(target).is_ok_and(leaves_enough))
}

/// One row's `targets` less their predictions from its `scores`, with one row a penalty.
fn ridge_errors(fit: &Responses, scores: &[f64], targets: &[f64], penalties: &[f64]) -> Mat<f64> {
    let sigma = fit.spectrum().singular_values();
    let weight = |at: usize, k: usize| scores[k] / (sigma[k] + penalties[at] / sigma[k]);
    let fitted = multiply(Mat::from_fn(penalties.len(), sigma.len(), weight).as_ref(), fit.along());
    Mat::from_fn(penalties.len(), targets.len(), |at, t| targets[t] - fitted[(at, t)])
}
