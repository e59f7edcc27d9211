//! A model of classes: one named column of labels, whose indicators are the targets.

use spectral_core::{Mat, MatRef};
use spectral_fit::{Classes, Levels, Regression, Rows};
use spectral_io::{Extensions, Recipe, Training};

use super::Model;
use crate::{Error, Result};

const SECTION: &str = "Classes";

/// The held-out probabilities, which only a snapshot keeps.
const HELD_OUT: &str = "held-out classes";

/// The fit of each batch of some training data, as classes if that is what it holds.
pub(super) fn fit_batches(
    regression: &Regression,
    training: &Training,
    batches: &[&dyn Rows],
) -> Result<Vec<spectral_fit::Model>, (usize, spectral_core::Error)> {
    let Some(labels) = training.classes() else { return regression.fit_batches(batches) };
    let classifier = regression.classify(Levels::of_text(labels.to_vec()));
    batches.iter().map(|rows| classifier.fit_rows(*rows).map_err(|cause| (0, cause))).collect()
}

/// The name of each target of a fit. An indicator is named `NAME=LEVEL`.
pub(super) fn target_names(recipe: &Recipe, classes: Option<&Classes>) -> Vec<String> {
    match (recipe.target_names(), classes) {
        (names, Some(classes)) if names.len() == 1 => {
            classes.indicated().iter().map(|level| format!("{}={level}", names[0])).collect()
        }
        (names, _) => names,
    }
}

pub(super) fn write(
    classes: Option<&Classes>,
    sections: &mut Extensions,
    whole: bool,
) -> Result<()> {
    let Some(classes) = classes else { return Ok(()) };
    if let Some(held_out) = classes.held_out().filter(|_| whole) {
        sections.put(HELD_OUT, &held_out)?;
    }
    Ok(sections.put(SECTION, classes)?)
}

pub(super) fn read(
    stored: &spectral_io::Model,
    sections: &mut Extensions,
) -> Result<Option<Classes>> {
    let mut classes: Option<Classes> = sections.take(SECTION)?;
    let (named, targets) = (stored.recipe.target_names().len(), stored.targets.len());
    let is_sound = classes.as_ref().map_or(named == targets, |classes| {
        let (levels, confusion) = (classes.levels().len(), classes.confusion());
        named == 1
            && levels > 1
            && classes.indicated().len() == targets
            && classes.probabilities(Mat::zeros(1, targets).as_ref()).is_ok()
            && [0, levels].contains(&confusion.len())
            && confusion.iter().all(|row| row.len() == levels)
    });
    if !is_sound {
        return Err(sections.damaged("its targets don't match its recipe or its classes").into());
    }
    if let Some(classes) = &mut classes {
        *classes.held_out_mut() = sections.take(HELD_OUT)?;
    }
    Ok(classes)
}

impl Model {
    /// The classes, if the model is a classifier. Its [`targets`](Self::targets) are then their
    /// indicators, and [`predict`](Self::predict) gives the indicators' scores.
    pub fn classes(&self) -> Option<&Classes> {
        self.classes.as_ref()
    }

    /// The name of the column that held the labels, if the model is a classifier.
    pub fn class_target(&self) -> Option<&str> {
        let (indicator, level) =
            (&self.targets().first()?.name, self.classes()?.indicated().first()?);
        indicator.strip_suffix(level.as_str())?.strip_suffix('=')
    }

    /// The probability of each class, one column a level, for rows of [`columns`](Self::columns).
    pub fn probabilities(&self, x: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let classes = self.classes().ok_or_else(|| {
            Error::unsuitable("the model predicts numbers, so it has no probabilities of classes")
        })?;
        Ok(classes.probabilities(self.predict(x)?.as_ref())?)
    }
}
