//! Targets that were fitted together, and so share their features.

use serde::{Deserialize, Serialize};
use spectral_core::{Mat, MatRef};
use spectral_fit::{FeatureMaps, History, Layout, Predictor};
use spectral_io::Extensions;

use super::Model;
use crate::Result;

/// The section of a model whose features are not its columns, which version 1 can't express.
const MAPPED: &str = "Features";

/// The section of one that only has fixed columns or bands.
const PLAIN: &str = "features";

/// One fit among those of a model. There are several if targets were missing in different rows.
///
/// The model file holds this type as it is, so its fields can't change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Part {
    /// The place of each of its targets among the model's.
    pub targets: Vec<usize>,
    pub maps: FeatureMaps,
    pub layout: Layout,
}

pub(super) fn write(parts: &[Part], sections: &mut Extensions) -> Result<()> {
    if parts.iter().any(|part| !part.maps.is_empty()) {
        sections.put(MAPPED, &parts)?;
    } else if parts.iter().any(|part| part.layout != Layout::default()) {
        sections.put(PLAIN, &parts)?;
    }
    Ok(())
}

pub(super) fn read(stored: &spectral_io::Model, sections: &mut Extensions) -> Result<Vec<Part>> {
    let every: Vec<_> = (0..stored.targets.len()).collect();
    let found = sections.take(MAPPED)?.or(sections.take(PLAIN)?);
    let parts: Vec<Part> =
        found.unwrap_or_else(|| vec![Part { targets: every.clone(), ..Part::default() }]);
    let mut places: Vec<_> = parts.iter().flat_map(|part| part.targets.iter().copied()).collect();
    places.sort_unstable();
    let is_sound = |part: &Part| {
        let Some(features) = part.maps.features(stored.recipe.features()) else { return false };
        let banded = part.layout.bands().iter().flat_map(|band| band.columns());
        part.targets.iter().all(|&target| stored.targets[target].coefficients.len() == features)
            && part.layout.fixed().iter().chain(banded).all(|&feature| feature < features)
    };
    if places != every || !parts.iter().all(is_sound) {
        return Err(sections.damaged("its coefficients don't match its features").into());
    }
    Ok(parts)
}

impl Model {
    pub(super) fn part(&self, target: usize) -> &Part {
        // The first part is not searched, since it usually has all the targets, and they can be many.
        let later = self.parts[1..].iter().find(|part| part.targets.contains(&target));
        later.unwrap_or(&self.parts[0])
    }

    /// What turns the [`columns`](Self::columns) into a target's features.
    pub fn feature_maps(&self, target: usize) -> &FeatureMaps {
        &self.part(target).maps
    }

    /// Which of a target's features are fixed, and which belong to each band.
    pub fn layout(&self, target: usize) -> &Layout {
        &self.part(target).layout
    }

    /// The feature maps and the coefficients, ready for many calls or for a linear operator.
    pub fn predictor(&self) -> Result<Predictor> {
        let targets = self.targets();
        self.predictor_of(|at| (targets[at].intercept, &targets[at].coefficients))
    }

    /// The feature maps, with any intercept and coefficients for each target.
    pub(super) fn predictor_of<'a>(
        &self,
        linear: impl Fn(usize) -> (f64, &'a [f64]),
    ) -> Result<Predictor> {
        let of_part = |part: &Part| {
            Predictor::new(part.targets.iter().map(|&target| linear(target)))?
                .after(part.maps.clone())
        };
        let each = self.parts.iter().map(|part| Ok((of_part(part)?, &part.targets[..])));
        Ok(Predictor::join(each.collect::<Result<_>>()?)?)
    }

    /// Predictions for rows of [`columns`](Self::columns), one column a target. With delays, the
    /// rows are one run.
    pub fn predict(&self, x: MatRef<'_, f64>) -> Result<Mat<f64>> {
        self.predict_runs(x, None)
    }

    /// The same for rows that are labelled with their runs, which delays stay inside.
    pub fn predict_runs(&self, x: MatRef<'_, f64>, runs: Option<&[u64]>) -> Result<Mat<f64>> {
        Ok(self.predictor()?.predict_runs(x, runs, &mut History::default())?)
    }
}
