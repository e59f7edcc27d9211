//! Everything that gives gains from a spectrum and a response.

use std::sync::Arc;

use rayon::prelude::*;
use spectral_core::{
    Estimator, Family, Filter, Gain, Mat, Response, Responses, Result, Search, Spec, Spectrum,
};
use spectral_iter::{Diagonal, pls_path};
use spectral_risk::estimate::{wiener, wiener_each};

#[derive(Clone)]
pub(crate) enum Shrinker {
    /// A filter, with its spec if it has one.
    Fixed(Arc<dyn Filter>, Option<Spec>),
    Family(Arc<dyn Family>),
    /// Partial least squares, which is conjugate gradients on the spectrum.
    Pls(Spec),
    Wiener,
}

impl Shrinker {
    /// `None` for `auto`.
    pub fn of(spec: &Spec) -> Result<Option<Self>> {
        Ok(Some(match spec.estimator() {
            Estimator::Auto => return Ok(None),
            Estimator::Pls => Self::Pls(spec.clone()),
            Estimator::Wiener | Estimator::LanczosWiener => Self::Wiener,
            _ if spec.is_family() => Self::Family(Arc::new(spec.clone())),
            _ => Self::Fixed(spec.filter()?.into(), Some(spec.clone())),
        }))
    }

    /// The family of this name.
    pub fn named(name: &str) -> Result<Self> {
        Ok(Self::Family(Arc::new(name.parse::<Spec>()?)))
    }

    /// Whether there is a strength to choose.
    pub fn is_tuned(&self) -> bool {
        match self {
            Self::Family(_) => true,
            Self::Pls(spec) => spec.is_family(),
            Self::Fixed(..) | Self::Wiener => false,
        }
    }

    /// The strength, if it was given.
    pub fn strength(&self) -> Option<f64> {
        match self {
            Self::Fixed(_, spec) => spec.as_ref()?.strength(),
            Self::Pls(spec) => spec.strength(),
            Self::Family(_) | Self::Wiener => None,
        }
    }

    pub fn search(&self, spectrum: &Spectrum) -> Search {
        match self {
            Self::Family(family) => family.search(spectrum),
            Self::Pls(spec) | Self::Fixed(_, Some(spec)) => spec.search(spectrum),
            Self::Fixed(..) | Self::Wiener => Search::penalties(spectrum),
        }
    }

    /// The filter at each strength, unless it depends on y.
    pub fn filters(&self, strengths: &[f64]) -> Result<Option<Vec<Arc<dyn Filter>>>> {
        match self {
            Self::Fixed(filter, _) => Ok(Some(vec![Arc::clone(filter); strengths.len()])),
            Self::Family(family) => {
                strengths.iter().map(|&one| Ok(Some(family.member(one)?.into()))).collect()
            }
            Self::Pls(_) | Self::Wiener => Ok(None),
        }
    }

    /// The gains for one response at each of some strengths.
    pub fn path(&self, response: &Response<'_>, strengths: &[f64]) -> Result<Vec<Vec<Gain>>> {
        let spectrum = response.spectrum();
        if let Some(filters) = self.filters(strengths)? {
            return filters.par_iter().map(|filter| spectrum.gains(filter)).collect();
        }
        let Self::Pls(spec) = self else {
            return Ok(vec![wiener(response).gains().to_vec(); strengths.len()]);
        };
        strengths.iter().try_for_each(|&k| spec.with_strength(k).map(drop))?;
        let (sigma, along) = (spectrum.singular_values(), response.along());
        let steps = |k: f64| (k as usize).min(sigma.len());
        let most = strengths.iter().map(|&k| steps(k)).max().unwrap_or(0);
        if most == 0 {
            return Ok(vec![vec![Gain::NONE; sigma.len()]; strengths.len()]);
        }
        let path = pls_path(&Diagonal::new(sigma), along, most)?;
        let gains = |&k: &f64| {
            let directions =
                path.col_as_slice(steps(k).min(path.ncols() - 1)).iter().zip(sigma).zip(along);
            // Past the rank PLS is least squares, exactly.
            let gain = |((a, sigma), &c): ((&f64, &f64), &f64)| match c {
                _ if steps(k) == along.len() => Gain::ALL,
                0.0 => Gain::NONE,
                _ => Gain::keeping(a * sigma / c),
            };
            directions.map(gain).collect()
        };
        Ok(strengths.iter().map(gains).collect())
    }

    /// `work(target, response, gains)` for every target at its own strength.
    pub fn map<T: Send>(
        &self,
        responses: &Responses,
        strengths: &[f64],
        work: impl Fn(usize, &Response<'_>, &[Gain]) -> T + Sync,
    ) -> Result<Vec<T>> {
        // A schedule costs an operation a step, so targets with one strength share its gains.
        let mut distinct = strengths.to_vec();
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        let shared = match self {
            Self::Fixed(..) | Self::Family(_) => Some(self.path(&responses.target(0)?, &distinct)?),
            Self::Pls(_) => None,
            Self::Wiener => {
                return wiener_each(responses, |target, response, filter| {
                    work(target, response, filter.gains())
                });
            }
        };
        let one = |(target, &strength): (usize, &f64)| {
            let response = responses.target(target)?;
            Ok(match &shared {
                Some(path) => {
                    work(target, &response, &path[distinct.partition_point(|&s| s < strength)])
                }
                None => work(target, &response, &self.path(&response, &[strength])?[0]),
            })
        };
        strengths.par_iter().enumerate().map(one).collect()
    }

    /// Every target's coordinates at its own strength, and its degrees of freedom.
    pub fn coordinates(
        &self,
        responses: &Responses,
        strengths: &[f64],
    ) -> Result<(Mat<f64>, Vec<f64>)> {
        let each = self.map(responses, strengths, |_, response, gains| {
            (response.coordinates(gains), gains.iter().fold(0.0, |sum, gain| sum + gain.kept()))
        })?;
        let coordinates =
            Mat::from_fn(responses.spectrum().rank(), each.len(), |i, t| each[t].0[i]);
        Ok((coordinates, each.iter().map(|(_, freedom)| *freedom).collect()))
    }
}
