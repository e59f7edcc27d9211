//! The filters that need only products with X and Xᵀ.

use spectral_core::{Data, Error, Estimator, Mat, Result, Search};
use spectral_iter::{Operator, Prepared, RidgeSolver, largest_eigenvalue, pls_path};
use spectral_risk::lanczos::LanczosWiener;

use crate::explicit::{descend, weights_in_use};
use crate::job::Job;
use crate::{Diagnostics, TargetModel};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Solver {
    Ridge,
    Iteration,
    Pls,
    Lanczos,
}

impl Solver {
    /// `None` for a filter that needs the whole spectrum.
    pub fn of(job: &Job<'_>) -> Result<Option<Self>> {
        let member =
            job.shrinker.as_ref().map(|shrinker| shrinker.filters(&[1.0])).transpose()?.flatten();
        Ok(match member {
            _ if job.is_ridge() => Some(Self::Ridge),
            _ if job.is(Estimator::Pls) => Some(Self::Pls),
            _ if job.is(Estimator::Auto) || job.is(Estimator::LanczosWiener) => Some(Self::Lanczos),
            Some(member) if member[0].iteration().is_some() => Some(Self::Iteration),
            _ => None,
        })
    }

    /// Ranges of strengths that shrink less and less, and cost more and more. The spectrum's lower
    /// end is unknown, so the search goes on to the next only while the error still falls.
    pub fn stages(self, largest: f64) -> Vec<Vec<f64>> {
        let (grid, ends): (_, &[usize]) = match self {
            Self::Ridge => (Search::log_spaced(1e3 * largest, 1e-9 * largest, 61), &[31, 46]),
            Self::Pls => (Search::components(200, 200).grid(), &[21, 61]),
            _ => (Search::steps(1e4, 10_000).grid(), &[19, 29]),
        };
        [&grid[..ends[0]], &grid[ends[0]..ends[1]], &grid[ends[1]..]].map(<[f64]>::to_vec).into()
    }
}

/// Some of the rows, prepared for solving.
pub(super) struct Training<'a> {
    job: &'a Job<'a>,
    solver: Solver,
    x: Prepared<'a>,
    rows: Data<'a>,
    /// The largest σ², if the solver or its search needs it.
    pub largest: f64,
}

impl<'a> Training<'a> {
    pub fn new(
        job: &'a Job<'a>,
        solver: Solver,
        x: &'a dyn Operator,
        rows: &Data<'a>,
        searching: bool,
    ) -> Result<Self> {
        let x = job.settings.preparation().prepare(x, Some(&weights_in_use(rows)))?;
        let needed = solver == Solver::Iteration || solver == Solver::Ridge && searching;
        let largest = if needed { largest_eigenvalue(&x)? } else { 1.0 };
        Ok(Self { job, solver, x, rows: rows.clone(), largest })
    }

    fn target(&self, target: usize) -> Result<spectral_iter::Target> {
        let mut y = vec![0.0; self.x.rows()];
        self.rows.indices().for_each(|row| y[row] = self.rows.y()[(row, target)]);
        self.x.target(&y)
    }

    fn restore(&self, solution: &[f64], y: &spectral_iter::Target) -> Result<TargetModel> {
        let (coefficients, intercept) = self.x.restore(solution, y)?;
        Ok(TargetModel { coefficients, intercept, ..TargetModel::default() })
    }

    /// Gives `visit` one target's model at each strength, from one run where the solver allows.
    /// A `rough` path is only good enough for choosing among them.
    pub fn path(
        &self,
        target: usize,
        strengths: &[f64],
        rough: bool,
        mut visit: impl FnMut(TargetModel) -> Result<()>,
    ) -> Result<()> {
        let y = self.target(target)?;
        strengths
            .iter()
            .filter(|_| rough)
            .try_for_each(|&one| self.job.name_at(Some(one)).map(drop))?;
        match self.solver {
            Solver::Ridge => {
                // The smallest penalty sets the cost of a path, and is seldom the one chosen.
                let solver = match rough {
                    true => RidgeSolver::new().tolerance(1e-6)?.settle_for(1e-2)?,
                    false => RidgeSolver::new(),
                };
                let path = solver.path(&self.x, y.values(), strengths)?;
                if let Some(solve) = path.solves().iter().find(|solve| !solve.converged()) {
                    let which = if rough {
                        "the smallest penalties that were tried"
                    } else {
                        "the penalty"
                    };
                    let message = format!(
                        "the solve for {which} has not converged after {} steps",
                        solve.steps()
                    );
                    self.job.warn_of(
                        Some(target),
                        format!("{message}; a larger penalty converges sooner"),
                    );
                }
                (0..strengths.len()).try_for_each(|at| {
                    visit(self.restore(path.coefficients().col_as_slice(at), &y)?)
                })
            }
            Solver::Pls => {
                let most = strengths.iter().copied().fold(0.0, f64::max) as usize;
                let (rows, columns) = (self.x.rows(), self.x.columns());
                let numbers = most.min(rows).min(columns) as f64 * (rows + 2 * columns) as f64;
                crate::memory::check(
                    self.job.settings,
                    numbers,
                    &format!("pls with {most} components"),
                    "use fewer",
                )?;
                let path = pls_path(&self.x, y.values(), most)?;
                let column = |k: f64| path.col_as_slice((k as usize).min(path.ncols() - 1));
                strengths.iter().try_for_each(|&k| visit(self.restore(column(k), &y)?))
            }
            _ => {
                let path = self.iterates(y.values(), strengths)?;
                (0..strengths.len())
                    .try_for_each(|at| visit(self.restore(path.col_as_slice(at), &y)?))
            }
        }
    }

    /// The iterate after each of some increasing numbers of steps. One run passes through them
    /// all, unless the steps themselves depend on how many there will be.
    fn iterates(&self, y: &[f64], steps: &[f64]) -> Result<Mat<f64>> {
        let filters = self
            .job
            .shrinker
            .as_ref()
            .map(|shrinker| shrinker.filters(steps))
            .transpose()?
            .flatten();
        let filters = filters.ok_or_else(|| crate::explicit::not_an_iteration(self.job))?;
        let (x, mut path) = ((&self.x, self.largest), Mat::zeros(self.x.columns(), steps.len()));
        match filters.last().filter(|_| {
            steps.len() > 1 && self.job.spec().is_some_and(|spec| spec.name() != "schedule")
        }) {
            Some(longest) => drop(descend(self.job, x, y, longest, |step, iterate| {
                if let Some(at) = steps.iter().position(|&wanted| wanted == step as f64) {
                    path.col_as_slice_mut(at).copy_from_slice(iterate);
                }
            })?),
            None => {
                for (at, filter) in filters.iter().enumerate() {
                    path.col_as_slice_mut(at).copy_from_slice(&descend(
                        self.job,
                        x,
                        y,
                        filter,
                        |_, _| {},
                    )?);
                }
            }
        }
        Ok(path)
    }

    /// Every target's model at its own strength.
    pub fn fit(&self, strengths: &[f64]) -> Result<Vec<TargetModel>> {
        let mut models = Vec::new();
        if self.solver != Solver::Lanczos {
            for (target, &strength) in strengths.iter().enumerate() {
                self.job.report("solving", target, strengths.len())?;
                self.path(target, &[strength], false, |model| {
                    models.push(model);
                    Ok(())
                })?;
            }
            return Ok(models);
        }
        let settings = self.job.settings;
        let mut lanczos = LanczosWiener::new(&self.x, self.x.dimensions())?.seed(settings.seed);
        if let Some(bytes) = settings.max_memory {
            lanczos = lanczos.memory_limit(usize::try_from(bytes / 2).unwrap_or(usize::MAX));
        }
        for target in 0..strengths.len() {
            self.job.report("solving", target, strengths.len())?;
            let y = self.target(target)?;
            let fit = lanczos.fit(y.values())?;
            if !fit.settled() {
                let message =
                    format!("the Lanczos process has not converged after {} steps", fit.steps());
                self.job.warn_of(
                    Some(target),
                    format!("{message}, so weak directions may be underfitted"),
                );
            }
            let (noise_sd, exponent) = (Some(fit.noise_sd()), Some(fit.exponent()));
            models.push(TargetModel {
                dof: Some(fit.degrees_of_freedom()),
                diagnostics: Some(Diagnostics { noise_sd, exponent, ..Diagnostics::default() }),
                ..self.restore(fit.coefficients(), &y)?
            });
        }
        Ok(models)
    }
}

pub(super) fn needs_spectrum(what: &str) -> Error {
    Error::Unsuitable(format!(
        "{what} needs a dense decomposition, which this data is too large for; ridge, pls, lanczos-wiener and \
         the iterations work without one, with the rules holdout, cv and none"
    ))
}
