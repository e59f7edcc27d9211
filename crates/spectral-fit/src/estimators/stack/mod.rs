//! The kernel `auto`: a mix of ridges, on rows in memory.
//!
//! Members differ in how they see the columns, in their kernel, and in whether they learn a scale
//! for each column. Each has a residual for every row from a fit that did not see it, and the mix
//! is the weighted mean of members that makes those residuals least.

mod curvature;
mod linear;
mod member;
mod mix;
mod recipe;

pub(crate) use curvature::curvature;
use rayon::prelude::*;
use spectral_core::moments::of_features;
use spectral_core::{Data, Mat, Result};
use spectral_model::{Concern, FeatureMap, FeatureMaps, Predictor, Rule, Stack, Unscored};

use super::{Fit, Measured, Outputs, ScoredLearner};
use crate::context::Context;
use crate::engines::{Assessment, Basis, FoldScore, Residuals, Sample};
use crate::folds::FoldScheme;
use crate::kernels::Arranged;
use crate::select::{Learner, cross_validate};

/// Up to so many rows, several targets are fitted at once.
const SIDE_BY_SIDE: usize = 500;

pub(crate) struct Stacked {
    /// Leave-one-out takes the members' own residuals. Other rules fit the stack afresh in each fold.
    pub rule: Rule,
}

impl Stacked {
    /// About the most numbers that a fit of so many rows and columns holds at once.
    pub fn numbers(rows: usize, columns: usize) -> f64 {
        let threads = rayon::current_num_threads();
        let side_by_side = if rows <= member::SIDE_BY_SIDE { 2 * threads } else { 1 };
        rows as f64 * (4 * side_by_side * rows + (16 + 4 * side_by_side) * columns) as f64
    }
}

/// The stack of some rows, and each one's held-out residual for each target.
fn stack(
    sample: &Sample<'_>,
    rows: &Arranged<'_>,
    context: &Context<'_>,
) -> Result<(Stack, Mat<f64>)> {
    let (features, count) = (&sample.features, rows.target_units.len());
    let one = |target| recipe::fit(rows, target, features, context);
    let each: Result<Vec<_>> = if rows.rows.len() <= SIDE_BY_SIDE {
        (0..count).into_par_iter().map(one).collect()
    } else {
        (0..count).map(one).collect()
    };
    let (mixes, residuals): (Vec<_>, Vec<_>) = each?.into_iter().unzip();
    let residuals = Mat::from_fn(rows.rows.len(), count, |i, t| mixes[t].unit * residuals[t][i]);
    let data = sample.in_memory()?;
    let x = data.copy(&rows.rows, 0..data.features())?;
    let stack = Stack {
        fixed: features.description().layout.fixed.clone(),
        columns: rows.columns.clone(),
        rows: x.row_iter().map(|row| row.iter().copied().collect()).collect(),
        mixes,
    };
    Ok((stack, residuals))
}

/// The members hold out the caller's folds if those are `given`, and runs under any other splits.
fn arrange<'a>(sample: &'a Sample<'_>, given: &'a Option<Vec<u64>>) -> Result<Arranged<'a>> {
    let (mut data, features) = (sample.in_memory()?, &sample.features);
    if let (None, Some(folds)) = (data.groups(), given) {
        data = data.with_groups(folds)?;
    }
    let scheme = FoldScheme { shuffle: sample.is_independent(), ..sample.scheme() };
    Arranged::new(data, &features.description().layout, features.design.intercept, scheme)
}

/// Each target takes its own mix whole, beside the fixed columns.
fn predictor(stack: Stack) -> Result<Predictor> {
    let (first, count) = (stack.fixed.len(), stack.mixes.len());
    let coefficients = Mat::from_fn(first + count, count, |j, t| {
        stack.mixes[t].fixed_coefficients.get(j).copied().unwrap_or(f64::from(j == first + t))
    });
    let intercepts = stack.mixes.iter().map(|mix| mix.intercept).collect();
    let (columns, mut maps) = (first + stack.columns.len(), FeatureMaps::default());
    maps.push(FeatureMap::Stack(stack), columns);
    Predictor::linear(coefficients, intercepts).after(maps)
}

impl Learner for Stacked {
    fn learn(&self, basis: &Basis<'_>, context: &Context<'_>) -> Result<Predictor> {
        predictor(
            stack(basis.sample, &arrange(basis.sample, &basis.sample.given_folds())?, context)?.0,
        )
    }

    fn takes_all_memory(&self) -> bool {
        true
    }
}

impl ScoredLearner for Stacked {
    fn fit(&self, basis: &Basis<'_>, outputs: &Outputs, context: &Context<'_>) -> Result<Fit> {
        let (sample, retention) = (basis.sample, outputs.residuals.as_ref());
        let (data, given) = (sample.in_memory()?, sample.given_folds());
        let rows = arrange(sample, &given)?;
        let (stack, residuals) = stack(sample, &rows, context)?;
        let used = |tried: &[(String, f64)]| -> Vec<_> {
            tried.iter().filter(|member| member.1 > 0.0).map(|member| member.0.clone()).collect()
        };
        let members: Vec<_> = stack.mixes.iter().map(|mix| used(&mix.tried)).collect();
        let (predictor, centred) = (predictor(stack)?, sample.features.design.intercept);
        let measured = measure(&predictor.maps, &data, &rows, centred)?;
        let mut fit = Fit::new(predictor, measured)?;
        for (at, (target, members)) in fit.targets.iter_mut().zip(members).enumerate() {
            (target.filter, target.members) = ("ridge".into(), members);
            if fit.data.target_spreads[at] == 0.0 {
                context.warn_of(at, Concern::ConstantTarget { centred });
            }
        }

        if self.rule == Rule::Loo && rows.base.group_count() > 1 {
            let mut kept = retention.map(|own| Residuals::new(own, residuals.ncols()));
            let mut score = FoldScore::new(residuals.ncols());
            score.add(&data, 0, &rows.rows, &residuals, &mut kept)?;
            let rule = if sample.scheme().shuffle { Rule::Loo } else { Rule::Cv };
            fit.score(&Assessment::pooled(vec![score], kept)?, rule, true, context);
            fit.folds = Some(rows.base.group_count());
        } else if sample.folds() > 0 {
            let validated = cross_validate(&[self], sample, retention, context)?;
            fit.score(&validated[0], self.rule, false, context);
        } else if self.rule != Rule::None {
            context.warn(Concern::NoScore { why: Unscored::NoFolds, by_gcv: false });
        }
        Ok(fit)
    }
}

/// The spreads of the stack's features and of the targets.
fn measure(
    maps: &FeatureMaps,
    data: &Data<'_>,
    rows: &Arranged<'_>,
    centre: bool,
) -> Result<Measured> {
    let features = maps.of_rows(data.copy(&rows.rows, 0..data.features())?.as_ref())?;
    let weights: Vec<_> = rows.base.roots.iter().map(|root| root * root).collect();
    let features = Data::new(features.as_ref(), features.subcols(0, 0))?.with_weights(&weights)?;
    let spread = |&(_, by): &(f64, f64)| if by > 0.0 { by.recip() } else { 0.0 };
    Ok(Measured {
        rows: rows.rows.len(),
        singular_values: None,
        feature_means: Vec::new(),
        dependent_fixed: Vec::new(),
        feature_spreads: of_features(&features, centre)?.iter().map(|own| own.spread()).collect(),
        target_spreads: rows.target_units.iter().map(spread).collect(),
    })
}
