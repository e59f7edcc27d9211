//! Variance components, fixed effects, bands, and the standard errors and parts of predictions.

use spectral_core::{Mat, MatRef};
use spectral_fit::{Effects, History, LCurve, Predictor, StandardErrors, Uncertainty, Variance};
use spectral_io::Extensions;

use super::{Model, Part};
use crate::{Error, Result};

/// A reader that skips these sections still predicts rightly.
const EFFECTS: &str = "effects";
const UNCERTAINTY: &str = "uncertainty";

/// A feature that was fitted without shrinkage.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FixedEffect {
    /// The feature's name.
    pub name: String,
    /// Its coefficient, in the data's own units.
    pub estimate: f64,
    /// For ridge and least squares on a decomposition, if the data determines the effect.
    pub standard_error: Option<f64>,
}

/// What a model keeps of the structure of its fit.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Structure {
    /// One for each target, or none for a file that was written without them.
    pub effects: Vec<Effects>,
    pub smoothness: Option<usize>,
    /// One for each part, or none.
    pub uncertainty: Vec<Uncertainty>,
}

impl Structure {
    pub fn write(&self, sections: &mut Extensions) -> Result<()> {
        if !self.effects.is_empty() {
            sections.put(EFFECTS, &(&self.effects, self.smoothness))?;
        }
        if !self.uncertainty.is_empty() {
            sections.put(UNCERTAINTY, &self.uncertainty)?;
        }
        Ok(())
    }

    pub fn read(
        stored: &spectral_io::Model,
        parts: &[Part],
        sections: &mut Extensions,
    ) -> Result<Self> {
        let (effects, smoothness) = sections.take(EFFECTS)?.unwrap_or_default();
        let uncertainty = sections.take(UNCERTAINTY)?.unwrap_or_default();
        let own = Self { effects, smoothness, uncertainty };
        let suits = |(uncertainty, part): (&Uncertainty, &Part)| {
            let features = part.maps.features(stored.recipe.features()).unwrap_or(0);
            uncertainty.suits(features, part.targets.len())
        };
        if [0, stored.targets.len()].contains(&own.effects.len())
            && [0, parts.len()].contains(&own.uncertainty.len())
            && own.uncertainty.iter().zip(parts).all(suits)
        {
            Ok(own)
        } else {
            Err(sections.damaged("its effects or standard errors don't match its targets").into())
        }
    }
}

impl Model {
    fn effects(&self, target: usize) -> Option<&Effects> {
        self.structure.effects.get(target)
    }

    /// The delays of the features, if they have any.
    pub fn delays(&self) -> Option<&[usize]> {
        self.feature_maps(0).delays()
    }

    /// The order of the differences that were penalised, if the penalty was for smoothness.
    pub fn smoothness(&self) -> Option<usize> {
        self.structure.smoothness
    }

    /// A target's variance components, if it was fitted by ridge on a decomposition.
    pub fn variance(&self, target: usize) -> Option<&Variance> {
        self.effects(target)?.variance.as_ref()
    }

    /// A target's fixed features, in their order.
    pub fn fixed_effects(&self, target: usize) -> Vec<FixedEffect> {
        let (fixed, Some(own)) = (self.layout(target).fixed(), self.targets().get(target)) else {
            return Vec::new();
        };
        if fixed.is_empty() {
            return Vec::new();
        }
        let names = self.feature_maps(target).names(self.recipe().feature_names());
        let errors = self.effects(target).map_or(&[][..], |effects| &effects.fixed_errors);
        let one = |&feature: &usize| FixedEffect {
            name: names.get(feature).cloned().unwrap_or_default(),
            estimate: own.coefficients[feature],
            standard_error: errors.iter().find(|error| error.0 == feature).map(|error| error.1),
        };
        fixed.iter().map(one).collect()
    }

    /// Each band's name and prior variance. The target's model is its filter on columns times √weight.
    pub fn band_weights(&self, target: usize) -> Vec<(&str, f64)> {
        let weights =
            self.effects(target).into_iter().flat_map(|own| own.band_weights.iter().copied());
        self.layout(target).bands().iter().map(|band| band.name()).zip(weights).collect()
    }

    /// The L-curve that chose the strength of one of the first few targets.
    pub fn l_curve(&self, target: usize) -> Option<&LCurve> {
        self.effects(target)?.l_curve.as_ref()
    }

    /// Whether the model keeps what [`standard_errors`](Self::standard_errors) needs.
    pub fn has_uncertainty(&self) -> bool {
        !self.structure.uncertainty.is_empty()
    }

    /// The standard error and the reliability of each prediction, for rows of
    /// [`columns`](Self::columns). `runs` and `history` are as for [`Predictor::predict_runs`], but
    /// the history must not be one that predictions use too.
    pub fn standard_errors(
        &self,
        x: MatRef<'_, f64>,
        runs: Option<&[u64]>,
        history: &mut History,
    ) -> Result<StandardErrors> {
        spectral_core::Error::check_length("features", x.ncols(), "in the model", self.columns())?;
        let mut each = Vec::new();
        for (at, (uncertainty, part)) in
            self.structure.uncertainty.iter().zip(&self.parts).enumerate()
        {
            each.push(uncertainty.at(&part.maps, x, runs, history.of_chain(at))?);
        }
        let place = |table: fn(&StandardErrors) -> &Mat<f64>| {
            let mut all = Mat::zeros(x.nrows(), self.targets().len());
            for (own, part) in each.iter().zip(&self.parts) {
                for (column, &target) in table(own).col_iter().zip(&part.targets) {
                    all.col_mut(target).copy_from(column);
                }
            }
            all
        };
        let placed = (place(|own| &own.errors), place(|own| &own.reliability));
        let mut all = each.pop().ok_or_else(Uncertainty::missing)?;
        (all.errors, all.reliability) = placed;
        Ok(all)
    }

    /// Named predictors that sum to the model's: `fixed`, and then `features` or one for each band.
    /// Features are centred, so the first holds the intercept.
    pub fn part_predictors(&self) -> Result<Vec<(String, Predictor)>> {
        let unknown = Effects::default();
        let split = |(at, target): (usize, &spectral_io::Target)| {
            let effects = self.effects(at).unwrap_or(&unknown);
            effects.split(self.layout(at), (target.intercept, &target.coefficients))
        };
        let split: Vec<_> =
            self.targets().iter().enumerate().map(split).collect::<Result<_, _>>()?;
        let names = self.layout(0).part_names();
        if split.iter().any(|parts| parts.len() != names.len()) {
            return Err(Error::unsuitable("the model's targets differ in their bands"));
        }
        let one = |(at, name): (usize, &str)| {
            let of_target = |target: usize| (split[target][at].0, &split[target][at].1[..]);
            Ok((name.to_owned(), self.predictor_of(of_target)?))
        };
        names.into_iter().enumerate().map(one).collect()
    }

    /// What each of the [`part_predictors`](Self::part_predictors) gives for some rows.
    pub fn predict_parts(
        &self,
        x: MatRef<'_, f64>,
        runs: Option<&[u64]>,
    ) -> Result<Vec<(String, Mat<f64>)>> {
        let one = |(name, part): (String, Predictor)| {
            Ok((name, part.predict_runs(x, runs, &mut History::default())?))
        };
        self.part_predictors()?.into_iter().map(one).collect()
    }
}
