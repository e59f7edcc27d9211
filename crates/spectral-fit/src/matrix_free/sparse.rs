//! Sparse matrices: decomposed where that is cheap or needed, and otherwise left as products.

use spectral_core::{Data, Error, Estimator, Mat, Result, Rows, Shape};
use spectral_iter::{Operator, Sparse};

use super::Solver;
use crate::explicit::weights_in_use;
use crate::job::Job;
use crate::{Model, Regression, Rule, memory};

/// A decomposition of so many operations takes about a second, and gives exact leave-one-out and
/// the full `auto`.
const CHEAP: f64 = 2e10;

/// The numbers in a dense block of rows.
const BLOCK: usize = 1 << 20;

/// The memory for a decomposition if no limit is set. A dense copy can be larger than any machine.
const DEFAULT_MEMORY: u64 = 4_000_000_000;

/// A sparse matrix as blocks of dense rows.
pub(crate) struct Blocks<'a> {
    x: &'a Sparse,
    responses: &'a Data<'a>,
    weights: Vec<f64>,
}

impl<'a> Blocks<'a> {
    pub fn new(x: &'a Sparse, responses: &'a Data<'a>) -> Self {
        Self { x, responses, weights: weights_in_use(responses) }
    }

    /// Gives `visit` a dense copy of some rows.
    fn with_rows<T>(
        &self,
        rows: std::ops::Range<usize>,
        visit: impl FnOnce(&Data<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut columns = Mat::zeros(self.x.columns(), rows.len());
        for (at, row) in rows.clone().enumerate() {
            self.x.row(row).for_each(|(column, value)| columns[(column, at)] = value);
        }
        let data = Data::new(columns.transpose(), self.responses.y().get(rows.clone(), ..))?;
        let data = data.starting_at(rows.start).with_weights(&self.weights[rows.clone()])?;
        match self.responses.groups() {
            Some(groups) => visit(&data.with_groups(&groups[rows])?),
            None => visit(&data),
        }
    }
}

impl Rows for Blocks<'_> {
    fn shape(&self) -> Shape {
        let shape = Shape::new(self.x.rows(), self.x.columns(), self.responses.y().ncols());
        shape
            .with_weights(self.weights.iter().any(|&w| w != 1.0))
            .with_groups(self.responses.groups().is_some())
    }

    fn scan(&self, visit: &mut dyn FnMut(&Data<'_>) -> Result<()>) -> Result<()> {
        let (rows, step) = (self.x.rows(), (BLOCK / self.x.columns().max(1)).max(1024));
        (0..rows)
            .step_by(step)
            .try_for_each(|start| self.with_rows(start..rows.min(start + step), &mut *visit))
    }
}

impl Regression {
    /// Fits on a sparse matrix. `responses` carries y and any weights and groups; its own X is not
    /// used, and may have no columns.
    ///
    /// A matrix that is cheap to decompose is fitted as dense data is. So is one whose filter or
    /// rule needs the spectrum, if memory allows. Any other goes to
    /// [`fit_operator`](Self::fit_operator).
    pub fn fit_sparse(&self, x: &Sparse, responses: &Data<'_>) -> Result<Model> {
        Error::check_length("responses", responses.y().nrows(), "rows", x.rows())?;
        let job = Job::with_default_rule(self, false, Rule::Cv)?;
        let (rows, features) = (x.rows() as f64, x.columns() as f64);
        let cheap = rows * features * rows.min(features) <= CHEAP;
        let needed = Solver::of(&job)?.is_none() || job.rule.is_formula() || job.rule == Rule::Loo;
        if job.is(Estimator::LanczosWiener) && !job.rule.is_formula() || !(cheap || needed) {
            return self.fit_operator(x, responses);
        }
        let limited = self.clone().max_memory(self.max_memory.unwrap_or(DEFAULT_MEMORY));
        let blocks = Blocks::new(x, responses);
        let what = format!(
            "{} on a dense copy of {} rows of {} features",
            job.name(),
            x.rows(),
            x.columns()
        );
        let copy = memory::check(
            &limited,
            2.0 * rows * features,
            &what,
            "use ridge, pls, lanczos-wiener or an iteration, with the default rule",
        );
        let streamable = self.splits.is_none()
            && !self.explicit
            && rows > features
            && (job.rule != Rule::Loo || job.is_ridge());
        let stream = memory::check_summaries(&limited, x.columns(), responses.y().ncols(), 10);
        if copy.is_ok() && (rows * features <= 4.0 * BLOCK as f64 || !streamable || stream.is_err())
        {
            blocks.with_rows(0..x.rows(), |data| limited.fit_rows(data))
        } else if streamable && stream.is_ok() {
            limited.fit_rows(&blocks)
        } else if needed {
            copy.and(stream).and_then(|()| self.fit_operator(x, responses))
        } else {
            self.fit_operator(x, responses)
        }
    }
}
