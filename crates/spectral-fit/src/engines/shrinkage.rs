//! Everything that gives gains from a spectrum and a response.

use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use spectral_core::{
    Error, Estimator, Family, Filter, Gain, Mat, Properties, Response, Responses, Result, Search,
    Spec, Spectrum,
};
use spectral_iter::{Diagonal, pls_path};
use spectral_linalg::column;
use spectral_risk::estimate::{wiener, wiener_each};

/// A filter or a family of them.
#[derive(Clone)]
pub(crate) struct Shrinkage {
    kind: Kind,
    /// A filter of the caller's own has none.
    spec: Option<Spec>,
    /// The most components to search, in place of the family's own cap.
    most_components: Option<usize>,
}

#[derive(Clone)]
enum Kind {
    Fixed(Arc<dyn Filter>),
    Family(Arc<dyn Family>),
    /// Partial least squares, which is conjugate gradients on the spectrum.
    Pls,
    Wiener,
}

impl Shrinkage {
    /// `None` for `auto`, which is no single filter.
    pub fn of(spec: &Spec) -> Result<Option<Self>> {
        let kind = match spec.estimator() {
            Estimator::Auto => return Ok(None),
            Estimator::Pls => Kind::Pls,
            Estimator::Wiener | Estimator::LanczosWiener => Kind::Wiener,
            _ if spec.is_family() => Kind::Family(Arc::new(spec.clone())),
            _ => Kind::Fixed(spec.filter()?.into()),
        };
        Ok(Some(Self { kind, spec: Some(spec.clone()), most_components: None }))
    }

    pub fn of_filter(filter: Arc<dyn Filter>) -> Self {
        Self { kind: Kind::Fixed(filter), spec: None, most_components: None }
    }

    pub fn of_family(family: Arc<dyn Family>) -> Self {
        Self { kind: Kind::Family(family), spec: None, most_components: None }
    }

    /// The filter or family of this spec, which must not be `auto`.
    pub fn named(spec: &str) -> Result<Self> {
        Self::of(&spec.parse()?)?.ok_or_else(|| Error::Spec(format!("{spec} is no single filter")))
    }

    /// The same, with a cap on its search if its strength is a number of components.
    pub fn up_to(self, most_components: Option<usize>) -> Self {
        Self {
            most_components: most_components.filter(|_| self.properties().counts_components),
            ..self
        }
    }

    pub fn estimator(&self) -> Estimator {
        self.spec.as_ref().map_or(Estimator::Filter, Spec::estimator)
    }

    pub fn properties(&self) -> Properties {
        self.spec.as_ref().map(Spec::properties).unwrap_or_default()
    }

    /// The filter as it was asked for.
    pub fn name(&self) -> String {
        self.spec.as_ref().map_or_else(|| "custom".into(), Spec::to_string)
    }

    /// The filter with the strength that was chosen, if it had one to choose.
    pub fn name_at(&self, strength: f64) -> Result<String> {
        match &self.spec {
            Some(spec) if self.is_tuned() => Ok(spec.with_strength(strength)?.to_string()),
            _ => Ok(self.name()),
        }
    }

    pub fn strength_name(&self) -> &'static str {
        self.spec.as_ref().and_then(Spec::strength_name).unwrap_or("strength")
    }

    /// Whether there is a strength to choose.
    pub fn is_tuned(&self) -> bool {
        self.spec.as_ref().map_or(matches!(self.kind, Kind::Family(_)), Spec::is_family)
    }

    /// The strength, if it was given.
    pub fn strength(&self) -> Option<f64> {
        self.spec.as_ref()?.strength()
    }

    /// Whether its gains depend on y.
    pub fn depends_on_response(&self) -> bool {
        matches!(self.kind, Kind::Pls | Kind::Wiener)
    }

    /// Whether its gains can be had by running an iteration.
    pub fn is_iteration(&self) -> Result<bool> {
        Ok(self.filters(&[1.0])?.is_some_and(|member| member[0].iteration().is_some()))
    }

    pub fn search(&self, spectrum: &Spectrum) -> Search {
        if let Some(most) = self.most_components {
            return Search::components(spectrum.rank(), most);
        }
        match (&self.kind, &self.spec) {
            (Kind::Family(family), _) => family.search(spectrum),
            (_, Some(spec)) => spec.search(spectrum),
            (_, None) => Search::penalties(spectrum),
        }
    }

    /// The filter at each strength, unless it depends on y.
    pub fn filters(&self, strengths: &[f64]) -> Result<Option<Vec<Arc<dyn Filter>>>> {
        match &self.kind {
            Kind::Fixed(filter) => Ok(Some(vec![Arc::clone(filter); strengths.len()])),
            Kind::Family(family) => {
                strengths.iter().map(|&one| Ok(Some(family.member(one)?.into()))).collect()
            }
            Kind::Pls | Kind::Wiener => Ok(None),
        }
    }

    /// The gains for one response at each of some strengths.
    pub fn path(&self, response: &Response<'_>, strengths: &[f64]) -> Result<Vec<Vec<Gain>>> {
        let spectrum = response.spectrum();
        if let Some(filters) = self.filters(strengths)? {
            return filters.par_iter().map(|filter| spectrum.gains(filter)).collect();
        }
        if matches!(self.kind, Kind::Wiener) {
            return Ok(vec![wiener(response).gains().to_vec(); strengths.len()]);
        }
        strengths.iter().try_for_each(|&k| self.name_at(k).map(drop))?;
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
        let shared = match self.kind {
            Kind::Fixed(_) | Kind::Family(_) => Some(self.path(&responses.target(0)?, &distinct)?),
            Kind::Pls => None,
            Kind::Wiener => {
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
        let mut coordinates = Mat::zeros(responses.spectrum().rank(), strengths.len());
        // Each column is written once, by whichever thread has its target.
        let columns: Vec<_> = coordinates.col_iter_mut().map(Mutex::new).collect();
        let freedom = self.map(responses, strengths, |target, response, gains| {
            let mut out = columns[target].lock().unwrap_or_else(PoisonError::into_inner);
            out.copy_from(column(&response.coordinates(gains)).col(0));
            gains.iter().fold(0.0, |sum, gain| sum + gain.kept())
        })?;
        Ok((coordinates, freedom))
    }
}
