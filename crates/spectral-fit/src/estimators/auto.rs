//! `auto`: the mean of ridge and the estimated Wiener filter, on plain and on emphasised columns.
//!
//! Picking the best filter by cross-validation loses to tuned ridge on real data, because the pick
//! is noisy. Averaging wins.
//!
//! To emphasise a prepared column is to multiply it by the absolute value of its correlation with y,
//! once any fixed columns are projected out. Ridge is tuned by leave-one-out, or by GCV where rows are
//! plenty or are not in memory. Where rows are held out in groups, in runs or by given splits, a soft
//! cutoff of order 2 replaces the Wiener filter, and both filters are tuned on those folds. The Wiener
//! filter stays if only a few rows of tall data are in groups.

use std::collections::HashSet;

use rayon::prelude::*;
use spectral_core::{Decomposition, Gain, Mat, Result};
use spectral_model::{Concern, Mismatch, Model, Predictor, Rule, Unscored};

use super::filtered::diagnose;
use super::{Fit, Measured, Outputs, ScoredLearner, caveats};
use crate::context::Context;
use crate::engines::{Assessment, Basis, Sample, Shrinkage};
use crate::select::{
    Formula, Learner, Scoring, Selected, Selection, SpectralPath, cross_validate, select,
};

/// The emphasised pair takes a decomposition for each target, so it is used up to so many.
const EMPHASISED_TARGETS: usize = 20;

/// From so many features on, a pass of leave-one-out in each fold would be most of the work.
const COSTLY_FEATURES: usize = 500;

pub(crate) struct Auto {
    /// The rule that scores the average. Its members have rules of their own.
    pub rule: Rule,
    /// Whether all targets share each member's strength, as the indicators of classes do.
    pub shared: bool,
}

/// Two filters on one basis.
struct Pair {
    members: [(Shrinkage, Selected); 2],
    /// Their mean.
    model: Predictor,
    freedom: Vec<f64>,
}

struct Average {
    model: Predictor,
    freedom: Vec<f64>,
    members: Vec<Vec<String>>,
    plain: [(Shrinkage, Selected); 2],
}

/// With thousands of rows and far fewer columns leverages are small and alike, so GCV agrees with
/// leave-one-out and needs no pass.
fn has_plenty(whole: &Decomposition<'_>) -> bool {
    whole.rows() >= 2000.max(10 * whole.features())
}

/// Whether the evidence still holds, though some rows are in groups. It learns the noise from the
/// residuals of least squares, and each repeat of a row can make one of those zero.
fn repeats_are_few(sample: &Sample<'_>, whole: &Decomposition<'_>) -> bool {
    let data = sample.data().filter(|_| sample.scheme().shuffle);
    let Some((data, groups)) = data.as_ref().and_then(|own| Some((own, own.groups()?))) else {
        return false;
    };
    let distinct: HashSet<_> = data.indices().map(|row| groups[row]).collect();
    let residuals = whole.responses().dimensions() - whole.spectrum().rank();
    residuals > 0 && 3 * (data.len() - distinct.len()) <= residuals
}

impl Auto {
    /// Tunes by GCV if there are `plenty` of rows, or if the basis shows that there are.
    fn pair(&self, basis: &Basis<'_>, plenty: bool, context: &Context<'_>) -> Result<Pair> {
        let (sample, whole) = (basis.sample, basis.whole()?);
        let grouped = sample.features.source.shape().grouped;
        let plenty = plenty || has_plenty(whole);
        // Leave-one-out and evidence both take rows to be independent, which those of a group or a run aren't.
        let (rule, second) = if !sample.is_independent() && sample.folds() > 0 {
            (Rule::Cv, if repeats_are_few(sample, whole) { "wiener" } else { "soft-cutoff" })
        } else if plenty || sample.data().is_none() {
            (Rule::Gcv, "wiener")
        } else {
            (Rule::Loo, "wiener")
        };
        if grouped && sample.folds() == 0 {
            context.warn(Concern::AutoWithOneGroup);
        }
        let member = |spec: &str| -> Result<_> {
            let shrinkage = Shrinkage::named(spec)?;
            let rule = if shrinkage.is_tuned() { rule } else { Rule::None };
            let selection = Selection { shared: self.shared, guarded: true, ..Selection::by(rule) };
            let selected = select(
                &SpectralPath::new(basis, &shrinkage, context)?,
                &selection,
                Scoring::Skip,
                context,
            )?;
            Ok((
                shrinkage.coordinates(whole.responses(), &selected.strengths)?,
                (shrinkage, selected),
            ))
        };
        let ((first, ridge), (second, other)) = (member("ridge")?, member(second)?);
        let (rank, targets) = first.0.shape();
        let coordinates =
            Mat::from_fn(rank, targets, |i, t| first.0[(i, t)].midpoint(second.0[(i, t)]));
        let freedom = first.1.iter().zip(&second.1).map(|(a, b)| a.midpoint(*b)).collect();
        Ok(Pair {
            members: [ridge, other],
            model: Predictor::smallest_of(whole, &coordinates)?,
            freedom,
        })
    }

    fn average(&self, basis: &Basis<'_>, plenty: bool, context: &Context<'_>) -> Result<Average> {
        match (!basis.sample.is_independent())
            .then(|| basis.sample.for_tuning())
            .transpose()?
            .flatten()
        {
            Some(dealt) => {
                let basis = Basis::of_fold(&dealt);
                basis.tolerate();
                self.average_on(&basis, plenty, context)
            }
            None => self.average_on(basis, plenty, context),
        }
    }

    fn average_on(
        &self,
        basis: &Basis<'_>,
        plenty: bool,
        context: &Context<'_>,
    ) -> Result<Average> {
        let shape = basis.sample.features.source.shape();
        let pair = |basis: &Basis<'_>| basis.retrying(|| self.pair(basis, plenty, context));
        // The reweighted bases then start on the route that this one needed.
        let Pair { members: plain, mut model, mut freedom } = pair(basis)?;
        let whole = basis.whole()?;
        let emphasised = if shape.targets <= EMPHASISED_TARGETS && !whole.is_kernel() {
            shape.targets
        } else {
            0
        };
        let others = (0..emphasised).into_par_iter().map(|at| pair(&basis.emphasising(at)));
        let others = others.collect::<Result<Vec<_>>>();
        let names =
            |members: &[(Shrinkage, Selected)], target: usize, suffix: &str| -> Result<Vec<_>> {
                members
                    .iter()
                    .map(|(filter, chosen)| Ok(filter.name_at(chosen.strengths[target])? + suffix))
                    .collect()
            };
        let mut members =
            (0..shape.targets).map(|t| names(&plain, t, "")).collect::<Result<Vec<_>>>()?;
        for (target, other) in others?.into_iter().enumerate() {
            let own = model.coefficients.col_as_slice_mut(target).iter_mut();
            own.zip(other.model.coefficients.col_as_slice(0))
                .for_each(|(own, other)| *own = own.midpoint(*other));
            model.intercepts[target] = model.intercepts[target].midpoint(other.model.intercepts[0]);
            freedom[target] = freedom[target].midpoint(other.freedom[0]);
            members[target].extend(names(&other.members, 0, " on correlation-weighted columns")?);
        }
        Ok(Average { model, freedom, members, plain })
    }
}

impl Learner for Auto {
    fn learn(&self, basis: &Basis<'_>, context: &Context<'_>) -> Result<Predictor> {
        InFold { auto: self, plenty: false, rough: false }.learn(basis, context)
    }

    fn damps(&self) -> bool {
        true
    }
}

/// `auto` on a fold's training rows, which may tune by GCV because the whole fit did.
struct InFold<'a> {
    auto: &'a Auto,
    plenty: bool,
    /// Whether a few digits will do.
    rough: bool,
}

impl Learner for InFold<'_> {
    fn learn(&self, basis: &Basis<'_>, context: &Context<'_>) -> Result<Predictor> {
        if self.rough {
            basis.serve_a_score();
        }
        Ok(self.auto.average(basis, self.plenty, context)?.model)
    }

    fn damps(&self) -> bool {
        true
    }
}

impl ScoredLearner for Auto {
    fn fit(&self, basis: &Basis<'_>, outputs: &Outputs, context: &Context<'_>) -> Result<Fit> {
        basis.tolerate();
        let (sample, whole, rule) = (basis.sample, basis.whole()?, self.rule);
        let plenty = has_plenty(whole) && whole.features() >= COSTLY_FEATURES;
        // Rounding would be tried in vain on rows that are nearly dependent.
        let (smallest, largest) = whole.spectrum().range();
        let spans = whole.spectrum().rank() == whole.responses().dimensions();
        let in_fold = InFold { auto: self, plenty, rough: spans && largest <= 1e5 * smallest };
        // Half of the members have looked at y, so only outer folds that redo everything are honest.
        let validate = || cross_validate(&[&in_fold], sample, outputs.residuals.as_ref(), context);
        let (average, validated) = rayon::join(
            || self.average(basis, false, context),
            || (rule.holds_rows_out() && sample.folds() > 0).then(validate).transpose(),
        );
        let (Average { model, freedom, members, plain }, validated) = (average?, validated?);
        // The average may have needed a more exact decomposition.
        let whole = basis.whole()?;
        let gains = |target: usize| -> Result<Vec<Gain>> {
            let response = whole.response(target)?;
            let own = |(filter, chosen): &(Shrinkage, Selected)| {
                filter.path(&response, &chosen.strengths[target..=target])
            };
            let (first, second) = (own(&plain[0])?.swap_remove(0), own(&plain[1])?.swap_remove(0));
            let mean = |(a, b): (&Gain, &Gain)| {
                Gain::new(a.kept().midpoint(b.kept()), a.removed().midpoint(b.removed()))
            };
            Ok(first.iter().zip(&second).map(mean).collect())
        };
        let mut fit = Fit::new(model, Measured::of(whole))?;
        fit.name_filters(&plain[0].0, &plain[0].1, outputs)?;
        for (at, (target, members)) in fit.targets.iter_mut().zip(members).enumerate() {
            (target.filter, target.strength) = ("auto".into(), None);
            (target.dof, target.members) = (Some(freedom[at]), members);
            if at < Model::DIAGNOSED_TARGETS {
                let curve = target.diagnostics.take().and_then(|diagnostics| diagnostics.curve);
                target.diagnostics.insert(diagnose(whole, at, &gains(at)?)?).curve = curve;
            }
        }
        if outputs.leverage {
            fit.measure_leverage(basis, &gains(0)?)?;
        }

        caveats::of_data(basis, &fit.data, context);
        caveats::of_rows(basis, rule, context)?;
        if whole.targets() > EMPHASISED_TARGETS && !whole.is_kernel() {
            context.warn(Concern::AutoWithManyTargets { most: EMPHASISED_TARGETS });
        }
        if let Some(validated) = validated {
            fit.score(&validated[0], rule, false, context);
        } else if rule.is_formula() {
            context.warn(Concern::UnsuitedFormula {
                rule,
                filter: "auto".into(),
                why: Mismatch::SomeMembers,
            });
            let formula = Formula { rule, whole, shrinkage: &Shrinkage::named("ols")? };
            let error =
                |target| Ok(formula.estimate(&whole.response(target)?, &gains(target)?).mse);
            let errors = (0..whole.targets()).map(error).collect::<Result<_>>()?;
            fit.score(&Assessment::of_errors(errors, None), rule, false, context);
        } else if rule.holds_rows_out() {
            context.warn(Concern::NoScore { why: Unscored::NoFolds, by_gcv: false });
        }
        Ok(fit)
    }
}
