//! `auto`: the mean of ridge and the estimated Wiener filter, on plain and on emphasised columns.
//!
//! Picking the best filter by cross-validation loses to tuned ridge on real data, because the pick
//! is noisy. Averaging wins.

use rayon::prelude::*;
use spectral_core::{Decomposition, Mat, Result};
use spectral_risk::estimate::LeaveOneOut;

use crate::job::Job;
use crate::sample::Sample;
use crate::tuning::{Fold, Formula, Judge, Policy, Shrinker, Tuned};
use crate::{Predictor, Rule};

/// The emphasised pair takes a decomposition for each target, so it is used up to so many.
pub(crate) const EMPHASISED_TARGETS: usize = 20;

/// Two filters on one decomposition.
pub(crate) struct Pair {
    /// The mean of their coordinates.
    pub coordinates: Mat<f64>,
    freedom: Vec<f64>,
    /// Ridge's tuning, and the rule that it used.
    pub ridge: (Tuned, Rule),
    /// The knees of the soft cutoff, where it stands in for the Wiener filter.
    knees: Option<Vec<f64>>,
}

pub(crate) struct Average {
    pub model: Predictor,
    pub freedom: Vec<f64>,
    pub members: Vec<Vec<String>>,
    pub plain: Pair,
}

/// Ridge's default rule where rows are independent. With thousands of rows and far fewer columns
/// leverages are small and alike, so GCV agrees with leave-one-out and needs no pass.
pub(crate) fn ridge_judge<'a>(
    sample: &'a Sample<'a>,
    whole: &'a Decomposition<'a>,
) -> Result<(Judge<'a>, Rule)> {
    let plenty = whole.rows() >= 2000.max(10 * whole.features());
    Ok(match sample.data() {
        Some(data) if !plenty && whole.rows() > 1 => {
            (Judge::Shortcut(LeaveOneOut::new(whole, data)?, whole.weight()), Rule::Loo)
        }
        _ => (Judge::Formula(Formula { rule: Rule::Gcv, whole }), Rule::Gcv),
    })
}

impl Pair {
    fn new(
        job: &Job<'_>,
        sample: &Sample<'_>,
        whole: &Decomposition<'_>,
        emphasised: Option<usize>,
    ) -> Result<Self> {
        let (ridge, responses) = (Shrinker::named("ridge")?, whole.responses());
        let tune = |judge: &Judge<'_>, shrinker: &Shrinker| {
            judge.tune(shrinker, shrinker.search(whole.spectrum()), None, Policy::default())
        };
        // Leave-one-out and evidence both take rows to be independent, which those of a group aren't.
        let (tuned, second, knees) = if job.grouped && sample.folds() > 0 {
            let (folds, cutoff) = (Fold::all(sample, emphasised)?, Shrinker::named("soft-cutoff")?);
            let judge = Judge::Folds(sample, &folds);
            let knees = tune(&judge, &cutoff)?.strengths();
            ((tune(&judge, &ridge)?, Rule::Cv), cutoff.coordinates(responses, &knees)?, Some(knees))
        } else {
            if job.grouped {
                job.warn("some fits inside auto had one group only, and were tuned on its rows as if they were independent");
            }
            let (judge, rule) = ridge_judge(sample, whole)?;
            let unused = vec![0.0; whole.targets()];
            ((tune(&judge, &ridge)?, rule), Shrinker::Wiener.coordinates(responses, &unused)?, None)
        };
        let first = ridge.coordinates(responses, &tuned.0.strengths())?;
        let (rank, targets) = first.0.shape();
        let coordinates =
            Mat::from_fn(rank, targets, |i, t| first.0[(i, t)].midpoint(second.0[(i, t)]));
        let freedom = first.1.iter().zip(&second.1).map(|(a, b)| a.midpoint(*b)).collect();
        Ok(Self { coordinates, freedom, ridge: tuned, knees })
    }

    fn members(&self, target: usize, suffix: &str) -> Result<[String; 2]> {
        let named =
            |name: &str, strength| name.parse::<spectral_core::Spec>()?.with_strength(strength);
        let second = match &self.knees {
            Some(knees) => named("soft-cutoff", knees[target])?.to_string(),
            None => "wiener".into(),
        };
        Ok([
            format!("{}{suffix}", named("ridge", self.ridge.0.picks[target].strength)?),
            second + suffix,
        ])
    }
}

/// Fits `auto` to a sample, given its decomposition.
pub(crate) fn fit(
    job: &Job<'_>,
    sample: &Sample<'_>,
    whole: &Decomposition<'_>,
) -> Result<Average> {
    let dealt = if job.grouped { sample.for_tuning(job.settings)? } else { None };
    let inner = dealt.as_ref().unwrap_or(sample);
    let targets = whole.targets();
    let emphasise = |target| -> Result<_> {
        let own = sample.decompose(Some(target), false)?;
        let pair = Pair::new(job, inner, &own, Some(target))?;
        let members = pair.members(0, " on correlation-weighted columns")?;
        Ok((own.expand(pair.coordinates.as_ref())?, pair.freedom[0], members))
    };
    let emphasised = if targets <= EMPHASISED_TARGETS { targets } else { 0 };
    let (plain, others) = rayon::join(
        || Pair::new(job, inner, whole, None),
        || (0..emphasised).into_par_iter().map(emphasise).collect::<Result<Vec<_>>>(),
    );
    let plain = plain?;
    let (mut coefficients, mut freedom) =
        (whole.expand(plain.coordinates.as_ref())?, plain.freedom.clone());
    let mut members =
        (0..targets).map(|t| Ok(plain.members(t, "")?.to_vec())).collect::<Result<Vec<_>>>()?;
    for (target, (other, other_freedom, names)) in others?.into_iter().enumerate() {
        let own = coefficients.col_as_slice_mut(target).iter_mut();
        own.zip(other.col_as_slice(0)).for_each(|(own, other)| *own = own.midpoint(*other));
        freedom[target] = freedom[target].midpoint(other_freedom);
        members[target].extend(names);
    }
    let model = Predictor { intercepts: whole.intercepts(coefficients.as_ref())?, coefficients };
    Ok(Average { model, freedom, members, plain })
}
