//! Fits from products with X and Xᵀ alone, scored and tuned on held-out rows.

mod solver;
mod sparse;

use std::sync::atomic::{AtomicBool, Ordering};

use solver::{Solver, Training, needs_spectrum};
pub(crate) use sparse::Blocks;
use spectral_core::{Data, Error, Estimator, Mat, Result, Route, Spectrum};
use spectral_iter::Operator;

use crate::assessment::{Assessment, Keep, Residuals};
use crate::explicit::weights_in_use;
use crate::job::Job;
use crate::sample::{FoldScore, Sample, Source, pool};
use crate::tuning::{Curves, Policy, Shrinker, Tuned};
use crate::{Model, Predictor, Regression, Rule, TargetModel, caveats, memory};

/// The most rows that leave-one-out refits without a decomposition.
const MOST_REFITS: usize = 1000;

/// An operator whose products fail once the fit is asked to stop, which ends any solver.
pub(crate) struct Stoppable<'a>(pub &'a dyn Operator, pub &'a AtomicBool);

impl Operator for Stoppable<'_> {
    fn rows(&self) -> usize {
        self.0.rows()
    }

    fn columns(&self) -> usize {
        self.0.columns()
    }

    fn apply(&self, v: &[f64], out: &mut [f64]) -> Result<()> {
        if self.1.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { self.0.apply(v, out) }
    }

    fn apply_transpose(&self, u: &[f64], out: &mut [f64]) -> Result<()> {
        self.0.apply_transpose(u, out)
    }

    fn apply_block(&self, width: usize, v: &[f64], out: &mut [f64]) -> Result<()> {
        if self.1.load(Ordering::Relaxed) {
            return Err(Error::Interrupted);
        }
        self.0.apply_block(width, v, out)
    }

    fn apply_transpose_block(&self, width: usize, u: &[f64], out: &mut [f64]) -> Result<()> {
        self.0.apply_transpose_block(width, u, out)
    }

    fn column(&self, index: usize) -> Result<Vec<f64>> {
        self.0.column(index)
    }

    fn moments(&self, weights: &[f64], centre: bool) -> Result<Vec<spectral_iter::Moments>> {
        self.0.moments(weights, centre)
    }
}

impl Predictor {
    /// Predictions for the rows of a sparse matrix or any other operator, one column a target.
    pub fn predict_operator(&self, x: &dyn Operator) -> Result<Mat<f64>> {
        self.check_features(x.columns())?;
        let mut predictions = Mat::zeros(x.rows(), self.intercepts.len());
        for (target, intercept) in self.intercepts.iter().enumerate() {
            let out = predictions.col_as_slice_mut(target);
            x.apply(self.coefficients.col_as_slice(target), out)?;
            out.iter_mut().for_each(|prediction| *prediction += intercept);
        }
        Error::check_finite("the prediction", predictions.as_ref())?;
        Ok(predictions)
    }
}

impl Regression {
    /// Fits on any linear operator, which is never formed. `responses` carries y and any weights
    /// and groups; its own X is not used, and may have no columns.
    ///
    /// Ridge, least squares, `pls`, the iterations and `lanczos-wiener` work, and `auto` means the
    /// last. The default rule is [`Rule::Holdout`].
    pub fn fit_operator(&self, x: &dyn Operator, responses: &Data<'_>) -> Result<Model> {
        let folds_given = self.folds.is_some() || self.splits.is_some();
        let rule = if folds_given { Rule::Cv } else { Rule::Holdout };
        let job = Job::with_default_rule(self, responses.groups().is_some(), rule)?;
        let (x, rows) = (&Stoppable(x, &self.stop), responses.without_features());
        let (solver, targets) = (check(&job, x, &rows)?, rows.y().ncols());
        let weights = weights_in_use(&rows);
        let spreads = |x: &dyn Operator| -> Result<Vec<f64>> {
            Ok(x.moments(&weights, self.intercept)?
                .iter()
                .map(|one| if one.is_constant() { 0.0 } else { one.spread() })
                .collect())
        };
        let y = Mat::from_fn(x.rows(), targets, |row, t| {
            if weights[row] > 0.0 { rows.y()[(row, t)] } else { 0.0 }
        });
        let (feature_spreads, target_spreads) = (spreads(x)?, spreads(&y)?);

        let source = Source::Memory(rows.clone());
        let sample = match job.rule {
            Rule::None => Sample::whole(&source, self.method())?,
            _ => Sample::divided(&job, &source, self.method(), Route::Gram)?,
        };
        let splits = Splits { job: &job, solver, x, sample: &sample };
        let shrinker = job.shrinker.as_ref();
        let tuned = shrinker
            .filter(|one| one.is_tuned())
            .map(|one| splits.tune(one, targets))
            .transpose()?;
        let given = shrinker.and_then(Shrinker::strength);
        let strengths =
            tuned.as_ref().map_or_else(|| vec![given.unwrap_or(0.0); targets], Tuned::strengths);
        let fit = || Training::new(&job, solver, x, &rows, false)?.fit(&strengths);
        let assess = || splits.assess(&strengths, Keep::of(&job, rows.len(), targets));
        // The other solvers may each hold all the memory that is allowed.
        let (models, assessment) = match solver {
            Solver::Ridge | Solver::Iteration => rayon::join(fit, assess),
            _ => (Ok(fit()?), assess()),
        };
        let mut models = models?;

        for (at, model) in models.iter_mut().enumerate() {
            let chosen = tuned.as_ref().map(|_| strengths[at]);
            model.filter = if solver == Solver::Lanczos {
                "lanczos-wiener".into()
            } else {
                job.name_at(chosen)?
            };
            model.strength = chosen.or(given);
            if at >= Model::DIAGNOSED_TARGETS {
                model.diagnostics = None;
            } else if let Some(tuned) = &tuned {
                model.diagnostics.get_or_insert_default().curve =
                    Some(tuned.curve(at, job.rule, job.strength_name()));
            }
        }
        if job.is(Estimator::Auto) {
            job.warn("no dense decomposition fits, so auto is lanczos-wiener here");
        }
        tuned.iter().for_each(|tuned| tuned.warn_of_edges(&job, &target_spreads));
        caveats::of_data(&job, &feature_spreads, &target_spreads);
        match assessment {
            Ok(Some(assessment)) => assessment.attach(&job, &target_spreads, &mut models),
            Ok(None) if job.rule == Rule::None => {}
            Ok(None) => job.warn(format!("there is no score: {}", caveats::NO_FOLDS)),
            Err(Error::Diverges { eta, largest }) => {
                job.warn(format!("there is no score: {}", caveats::diverges_in_fold(eta, largest)))
            }
            Err(error) => return Err(error),
        }
        let (scaled, intercept, warnings) = (self.scale, self.intercept, job.warnings());
        Ok(Model {
            rows: rows.len(),
            scaled,
            intercept,
            singular_values: None,
            feature_spreads,
            targets: models,
            warnings,
        })
    }
}

/// The solver, if the work can be done at all.
fn check(job: &Job<'_>, x: &dyn Operator, rows: &Data<'_>) -> Result<Solver> {
    Error::check_length("responses", rows.y().nrows(), "rows", x.rows())?;
    for (count, what) in [
        (rows.len(), "rows of positive weight"),
        (x.columns(), "features"),
        (rows.y().ncols(), "targets"),
    ] {
        if count == 0 {
            return Err(Error::Empty(what));
        }
    }
    rows.check_finite()?;
    let solver = Solver::of(job)?.ok_or_else(|| needs_spectrum(&job.name()))?;
    if job.rule.is_formula() || job.rule == Rule::Loo && !job.grouped && rows.len() > MOST_REFITS {
        return Err(needs_spectrum(&format!("the rule {}", job.rule)));
    }
    if job.settings.explicit && solver != Solver::Iteration {
        return Err(crate::explicit::not_an_iteration(job));
    }
    let path = job.grid.as_ref().map_or(if job.is_tuned() { 31 } else { 1 }, Vec::len);
    let numbers =
        (2 * path + 3 * rows.y().ncols() + 48) as f64 * x.columns() as f64 + 32.0 * x.rows() as f64;
    memory::check(
        job.settings,
        numbers,
        "solving without a decomposition",
        "use a shorter grid or fewer targets",
    )?;
    Ok(solver)
}

/// The training and test rows of each fold.
struct Splits<'a> {
    job: &'a Job<'a>,
    solver: Solver,
    x: &'a dyn Operator,
    sample: &'a Sample<'a>,
}

impl<'a> Splits<'a> {
    fn open(&self, fold: usize, searching: bool) -> Result<(Training<'a>, Data<'a>)> {
        let (training, test) = (self.sample.training(fold)?, self.sample.test_rows(fold)?);
        let (training, test) = training.data().zip(test).ok_or(Error::Empty("rows"))?;
        Ok((Training::new(self.job, self.solver, self.x, training, searching)?, test))
    }

    /// A model's errors on the `rows` of `test`.
    fn errors(
        &self,
        model: &TargetModel,
        target: usize,
        test: &Data<'_>,
        rows: &[usize],
    ) -> Result<Vec<f64>> {
        let mut fitted = vec![0.0; self.x.rows()];
        self.x.apply(&model.coefficients, &mut fitted)?;
        Ok(rows
            .iter()
            .map(|&row| test.y()[(row, target)] - model.intercept - fitted[row])
            .collect())
    }

    /// For each target and strength, the mean squared error and its standard error.
    fn scan(&self, strengths: &[f64], targets: usize) -> Result<Vec<Vec<(f64, f64)>>> {
        let mut scores = vec![vec![Vec::new(); strengths.len()]; targets];
        for fold in 0..self.sample.folds() {
            self.job.report("choosing the strength", fold, self.sample.folds())?;
            let (training, test) = self.open(fold, false)?;
            let rows: Vec<_> = test.indices().collect();
            let weight: f64 = rows.iter().map(|&row| test.weight(row)).sum();
            for (target, scores) in scores.iter_mut().enumerate() {
                let mut scores = scores.iter_mut();
                training.path(target, strengths, true, |model| {
                    let errors = self.errors(&model, target, &test, &rows)?;
                    let squares: f64 =
                        errors.iter().zip(&rows).map(|(e, &row)| test.weight(row) * e * e).sum();
                    scores.next().into_iter().for_each(|folds| folds.push((squares, weight)));
                    Ok(())
                })?;
            }
        }
        Ok(scores
            .iter()
            .map(|own| own.iter().map(|folds| pool(folds.iter().copied())).collect())
            .collect())
    }

    fn tune(&self, shrinker: &Shrinker, targets: usize) -> Result<Tuned> {
        if self.sample.folds() == 0 {
            return Err(Error::Unsuitable(format!(
                "the strength can't be chosen: {}",
                caveats::NO_FOLDS
            )));
        }
        let (job, search) = (self.job, shrinker.search(&Spectrum::default()));
        let stages = match &job.grid {
            Some(given) => vec![Tuned::grid(&search, Some(given))],
            None => self
                .solver
                .stages(Some(self.open(0, true)?.0.largest).filter(|&d| d > 0.0).unwrap_or(1.0)),
        };
        let (mut grid, mut scores, mut falling) = (Vec::new(), vec![Vec::new(); targets], true);
        for stage in stages {
            if falling {
                scores
                    .iter_mut()
                    .zip(self.scan(&stage, targets)?)
                    .for_each(|(own, more)| own.extend(more));
                grid.extend(stage);
                falling = scores.iter().any(|own: &Vec<(f64, f64)>| match own[..] {
                    [ref earlier @ .., _, _, _, last] => {
                        earlier.iter().all(|one| last.0 < (1.0 - 1e-5) * one.0)
                    }
                    _ => false,
                });
            }
        }
        let errors = Mat::from_fn(grid.len(), targets, |at, target| scores[target][at].0);
        let standard_errors = Mat::from_fn(grid.len(), targets, |at, target| scores[target][at].1);

        let policy =
            Policy { refine: job.grid.is_none() && self.solver == Solver::Ridge, ..job.policy() };
        Ok(Tuned {
            capped: falling,
            ..Tuned::new(search, Curves { grid, errors, standard_errors }, policy)
        })
    }

    fn assess(&self, strengths: &[f64], keep: Option<Keep>) -> Result<Option<Assessment>> {
        let (mut scores, mut kept) =
            (Vec::new(), keep.map(|keep| Residuals::new(keep, strengths.len())));
        for fold in 0..self.sample.folds() {
            let (training, test) = self.open(fold, false)?;
            let rows: Vec<_> = test.indices().collect();
            let mut errors = Mat::zeros(rows.len(), strengths.len());
            for (target, model) in training.fit(strengths)?.iter().enumerate() {
                errors
                    .col_as_slice_mut(target)
                    .copy_from_slice(&self.errors(model, target, &test, &rows)?);
            }
            let mut score = FoldScore::new(strengths.len());
            score.add(&test, 0, &rows, &errors, &mut kept);
            scores.push(score);
        }
        (!scores.is_empty()).then(|| Assessment::pooled(&scores, kept)).transpose()
    }
}
