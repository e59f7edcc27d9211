//! The path of a family on a decomposition, and the rules that hold rows out of it.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use spectral_core::{Decomposition, Error, Estimator, Filter, Gain, Result, Search};
use spectral_model::Rule;
use spectral_risk::estimate::{LeaveOneOut, LeftOut, log_evidence};

use super::inverse::{Corner, Discrepancy};
use super::normal::NormalFolds;
use super::{Criterion, Curves, Formula, Path, least, leaves_few_residuals};
use crate::context::Context;
use crate::engines::{Assessment, Basis, Fold, Residuals, Retention, Sample, Shrinkage};

/// The evidence rejects a penalty whose log evidence is this far below the best.
const REJECTED: f64 = 1.0;

pub(crate) struct SpectralPath<'a, 's> {
    basis: &'a Basis<'s>,
    pub whole: &'a Decomposition<'s>,
    shrinkage: &'a Shrinkage,
    context: &'a Context<'a>,
    rough: bool,
}

impl<'a, 's> SpectralPath<'a, 's> {
    pub fn new(
        basis: &'a Basis<'s>,
        shrinkage: &'a Shrinkage,
        context: &'a Context<'a>,
    ) -> Result<Self> {
        let whole = basis.whole()?;
        // A step that diverges on the whole is an error. One that diverges in a fold only is not.
        for filter in
            shrinkage.filters(&[shrinkage.strength().unwrap_or(1.0)])?.into_iter().flatten()
        {
            whole.spectrum().gains(&filter)?;
        }
        Ok(Self { basis, whole, shrinkage, context, rough: false })
    }

    /// Settles for curves with five digits, which only rank one basis against others.
    pub fn for_ranking(self) -> Self {
        Self { rough: true, ..self }
    }

    fn refits(&self) -> Result<Box<dyn Criterion + '_>> {
        let (sample, folds) = (self.basis.sample, self.basis.folds(self.context)?);
        Ok(Box::new(Refits { sample, folds, shrinkage: self.shrinkage }))
    }
}

impl Path for SpectralPath<'_, '_> {
    fn shrinkage(&self) -> &Shrinkage {
        self.shrinkage
    }

    fn targets(&self) -> usize {
        self.whole.targets()
    }

    fn search(&self) -> Search {
        self.shrinkage.search(self.whole.spectrum())
    }

    fn check(&self, strengths: &[f64]) -> Result<()> {
        let responses = self.whole.responses();
        // An estimated filter averages over cutoffs, some of which fall far more slowly than ridge.
        let digits = if self.shrinkage.depends_on_response() { 8 } else { 10 };
        let trusted = responses.least_knee() == 0.0
            || !self
                .shrinkage
                .map(responses, strengths, |_, _, gains| responses.trusts(gains, digits))?
                .contains(&false);
        if trusted { Ok(()) } else { Err(Error::IllConditioned) }
    }

    /// With about as many features as rows, a tiny penalty leaves a handful of independent residuals.
    /// They are then small together now and then, though the fit is far worse than the mean. The
    /// evidence sees that, so such penalties are ruled out where it prefers a larger one.
    fn guard(&self, curves: &mut Curves, shared: bool) -> Result<()> {
        if !self.shrinkage.properties().is_ridge {
            return Ok(());
        }
        let (first, targets) = (self.whole.response(0)?, self.targets());
        let path = self.shrinkage.path(&first, &curves.grid)?;
        let is_thin: Vec<_> =
            path.iter().map(|gains| leaves_few_residuals(&first, gains, 1.0)).collect();
        let all: Vec<_> = (0..targets).collect();
        for some in all.chunks(if shared { targets } else { 1 }) {
            let summed = |at: usize| some.iter().map(|&t| curves.errors[(at, t)]).sum::<f64>();
            if !is_thin[least(&(0..path.len()).map(summed).collect::<Vec<_>>())] {
                continue;
            }
            let responses =
                some.iter().map(|&t| self.whole.response(t)).collect::<Result<Vec<_>>>()?;
            let doubt = |gains: &Vec<Gain>| {
                -responses.iter().map(|own| log_evidence(own, gains, 0.0).0).sum::<f64>()
            };
            let doubts: Vec<_> = path.iter().map(doubt).collect();
            let best = least(&doubts);
            for at in
                (best..path.len()).filter(|&at| is_thin[at] && doubts[at] > doubts[best] + REJECTED)
            {
                some.iter().for_each(|&t| curves.errors[(at, t)] = f64::INFINITY);
            }
        }
        Ok(())
    }

    fn criterion(&self, rule: Rule) -> Result<Option<Box<dyn Criterion + '_>>> {
        let (sample, whole, shrinkage) = (self.basis.sample, self.whole, self.shrinkage);
        if rule.is_formula() {
            let formula = Formula { rule: rule.scored_by(), whole, shrinkage };
            return Ok(Some(match rule {
                Rule::Discrepancy => Box::new(Discrepancy(formula)),
                Rule::LCurve => Box::new(Corner(formula)),
                _ => Box::new(formula),
            }));
        }
        // Groups are left out whole, by refitting, if there are folds for them.
        let by_groups = sample.features.source.shape().grouped && sample.folds() > 0;
        let has_shortcut = !shrinkage.depends_on_response() && !by_groups;
        Ok(match sample.rows() {
            Some(rows) if rule == Rule::Loo && has_shortcut && whole.rows() > 1 => {
                Some(Box::new(OnePass {
                    rows: LeaveOneOut::new(whole, rows)?,
                    shrinkage,
                    weight: whole.weight(),
                    rough: self.rough,
                }))
            }
            _ if sample.folds() == 0 => None,
            _ if shrinkage.estimator() == Estimator::Pls => {
                let (careful, folds) = (Box::new(|| self.refits()), OnceLock::new());
                Some(Box::new(NormalFolds { sample, whole, careful, folds, context: self.context }))
            }
            _ => Some(self.refits()?),
        })
    }
}

/// Exact leave-one-out for a filter that doesn't depend on y, and the total weight of the rows.
struct OnePass<'a> {
    rows: LeaveOneOut<'a>,
    shrinkage: &'a Shrinkage,
    weight: f64,
    rough: bool,
}

impl OnePass<'_> {
    /// The filter at each strength, or `None` for ridge, which has a faster formula.
    fn filters(&self, strengths: &[f64]) -> Result<Option<Vec<Arc<dyn Filter>>>> {
        if self.shrinkage.properties().is_ridge {
            Ok(None)
        } else {
            self.shrinkage.filters(strengths)
        }
    }
}

impl Criterion for OnePass<'_> {
    fn curves(&self, grid: Vec<f64>) -> Result<Curves> {
        let path = match self.filters(&grid)? {
            Some(filters) => self.rows.filter_errors(&filters),
            None if self.rough => self.rows.rough_errors(&grid),
            None => self.rows.errors(&grid),
        }?;
        Ok(Curves { grid, errors: path.mean, standard_errors: path.standard_error })
    }

    fn assess(&self, strengths: &[f64], retention: Option<&Retention>) -> Result<Assessment> {
        let (mut errors, mut outcome) = (vec![0.0; strengths.len()], Ok(()));
        let mut residuals = retention.map(|retention| Residuals::new(retention, strengths.len()));
        let add = |block: LeftOut| {
            for (target, error) in errors.iter_mut().enumerate() {
                let own = block.residuals.col_as_slice(target).iter().zip(&block.weights);
                *error += own.map(|(e, w)| w * e * e).sum::<f64>() / self.weight;
            }
            if let (Some(kept), Ok(())) = (&mut residuals, &outcome) {
                let observed = |i, target| block.observed[(i, target)];
                outcome = kept.add(&block.rows, &block.weights, block.residuals.as_ref(), observed);
            }
        };
        match self.filters(strengths)? {
            Some(filters) => self.rows.filter_residuals(&filters, add),
            None => self.rows.residuals(strengths, add),
        }?;
        outcome.map(|()| Assessment::of_errors(errors, residuals))
    }

    fn curves_are_scores(&self) -> bool {
        true
    }
}

/// Folds, each with a decomposition that serves every strength.
struct Refits<'a> {
    sample: &'a Sample<'a>,
    folds: Arc<[Fold]>,
    shrinkage: &'a Shrinkage,
}

impl Criterion for Refits<'_> {
    fn curves(&self, grid: Vec<f64>) -> Result<Curves> {
        let errors = |fold: &Fold| Ok((fold.errors(self.shrinkage, &grid)?, fold.weight()));
        // The error that is returned is the first by fold, and not by time.
        let each: Vec<Result<_>> = self.folds.par_iter().map(errors).collect();
        Ok(Curves::pooled(grid, &each.into_iter().collect::<Result<Vec<_>>>()?))
    }

    fn assess(&self, strengths: &[f64], retention: Option<&Retention>) -> Result<Assessment> {
        Fold::assess(&self.folds, self.sample, self.shrinkage, strengths, retention)
    }
}
