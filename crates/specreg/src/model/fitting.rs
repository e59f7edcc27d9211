//! Joining fits to names.

use std::collections::HashMap;

use spectral_fit::{Classes, Concern, Levels, Regression, Rows, Sparse, TargetModel, Warning};
use spectral_io::{Batch, Intervals, Recipe, Score, Target, Training, printable};

use super::{Calibration, Details, FitRecord, Model, Part, Structure, classes};
use crate::{Error, Result};

/// How many names a warning lists before it counts the rest.
const LISTED: usize = 5;

impl Model {
    /// Fits a table or arrays. Targets that are missing in different rows are fitted apart.
    pub fn fit(regression: &Regression, training: &Training) -> Result<Self> {
        let regression = Self::suited(regression, training)?;
        let batches = training.batches();
        let sources: Vec<_> = batches.iter().map(|batch| batch as &dyn Rows).collect();
        let fits = classes::fit_batches(&regression, training, &sources);
        let fits = fits.map_err(|(at, cause)| Error::in_batch(cause, training, &batches[at]))?;
        let classes = fits.first().and_then(|fit| fit.classes().cloned());
        let mut assembly = Assembly::new(training.recipe().clone(), classes);
        let every: Vec<_> = (0..assembly.stored.targets.len()).collect();
        for (fit, batch) in fits.into_iter().zip(&batches) {
            assembly.add(fit, if batches.len() > 1 { batch.targets() } else { &every });
        }
        Ok(assembly.finish().tied_to(training))
    }

    /// Fits a sparse matrix, whose responses, weights, groups and ids are those of `responses`.
    pub fn fit_sparse(regression: &Regression, x: &Sparse, responses: &Training) -> Result<Self> {
        let regression = Self::suited(regression, responses)?;
        let [batch] = responses.batches()[..] else {
            return Err(Error::unsuitable(
                "with a sparse matrix, the targets must be missing in the same rows; fit them one at a time",
            ));
        };
        let streamed = || Error::unsuitable("the responses of a sparse matrix must fit in memory");
        let y = batch.in_memory().ok_or_else(streamed)?.without_features();
        let fit = match responses.classes() {
            Some(labels) => regression.classify(Levels::of_text(labels.to_vec())).fit_sparse(x, &y),
            None => regression.fit_sparse(x, &y),
        };
        Ok(Self::from_fit(fit?, None, Some(responses.recipe().target_names()))?.tied_to(responses))
    }

    /// The settings, told of the rows that were dropped as they were read, or refused because of them.
    #[doc(hidden)]
    pub fn suited(regression: &Regression, training: &Training) -> Result<Regression> {
        if regression.has_delays() && training.dropped_rows() > 0 {
            return Err(Error::unsuitable(format!(
                "delays count rows, but {} with missing values were dropped, which would shift the rest; fill them in first",
                training.dropped_rows()
            )));
        }
        let mut regression = regression.clone();
        if regression.has_kernel() && training.rows() < training.input_rows() {
            let kept = (0..training.rows()).map(|row| training.original_row(row)).collect();
            regression = regression.matrix_rows(kept, training.input_rows());
        }
        Ok(regression)
    }

    /// The model with what the reading of its rows had to say, and with those rows numbered as in
    /// the input.
    fn tied_to(mut self, training: &Training) -> Self {
        if training.batches().len() > 1 {
            // Rows of weight zero are not counted by a fit, which a lone batch can tell.
            self.stored.rows = training.rows();
        }
        self.stored.dropped_rows = training.dropped_rows();
        self.stored.warnings.splice(..0, training.warnings().iter().cloned());
        self.record.notes.splice(..0, training.notes().iter().cloned());
        self.name_rows(training);
        let of_targets = self.record.targets.iter_mut().flat_map(|target| &mut target.held_out);
        let of_classes = self.classes.iter_mut().flat_map(Classes::held_out_mut);
        for rows in of_targets.map(|own| &mut own.rows).chain(of_classes.map(|own| &mut own.0)) {
            rows.iter_mut().for_each(|row| *row = training.original_row(*row));
        }
        self
    }

    /// Names a fit of arrays. By default features are `x1`, `x2`, … and are found by position, and
    /// targets are `y`, or `y1`, `y2`, ….
    pub fn from_fit(
        fit: spectral_fit::Model,
        feature_names: Option<Vec<String>>,
        target_names: Option<Vec<String>>,
    ) -> Result<Self> {
        let (features, targets) = (fit.columns(), named_targets(&fit));
        let check = |what, names: &Option<Vec<String>>, against, count| {
            let found = names.as_ref().map_or(count, Vec::len);
            spectral_core::Error::check_length(what, found, against, count)
        };
        check("feature names", &feature_names, "features", features)?;
        check("target names", &target_names, "targets", targets)?;
        let unnamed = Recipe::unnamed(if feature_names.is_some() { 0 } else { features }, targets);
        let target_names = target_names.unwrap_or_else(|| unnamed.target_names());
        let recipe = match feature_names {
            Some(names) => Recipe::from_names(names, target_names),
            None => unnamed.with_target_names(target_names),
        };
        Self::from_fit_with_recipe(fit, recipe)
    }

    /// Joins a fit to the recipe that made its columns from a table and that names its targets.
    pub fn from_fit_with_recipe(fit: spectral_fit::Model, recipe: Recipe) -> Result<Self> {
        let (targets, check) = (fit.targets().len(), spectral_core::Error::check_length);
        check("features in the recipe", recipe.features(), "columns", fit.columns())?;
        check("target names", recipe.target_names().len(), "targets", named_targets(&fit))?;
        let mut assembly = Assembly::new(recipe, fit.classes().cloned());
        assembly.add(fit, &(0..targets).collect::<Vec<_>>());
        Ok(assembly.finish())
    }
}

/// The indicators of classes share the name of one column.
fn named_targets(fit: &spectral_fit::Model) -> usize {
    if fit.classes().is_some() { 1 } else { fit.targets().len() }
}

impl Error {
    /// Adds a name to an error from fitting `batch`, where it gives only a column's number or
    /// concerns only some of the targets.
    pub fn in_batch(cause: spectral_core::Error, training: &Training, batch: &Batch<'_>) -> Self {
        use spectral_core::Error::{Empty, Magnitude, NotFinite, Unsuitable};
        let recipe = training.recipe();
        let target =
            |column: usize| recipe.target_names().into_iter().nth(*batch.targets().get(column)?);
        let (role, name) = match cause {
            Magnitude { what: "X", column } | NotFinite { what: "X", column, .. } => {
                ("feature", recipe.feature_names().into_iter().nth(column))
            }
            Magnitude { column, .. } | NotFinite { column, .. } => ("target", target(column)),
            Empty(_) | Unsuitable(_) if training.batches().len() > 1 => ("target", target(0)),
            _ => ("", None),
        };
        match name {
            Some(name) => Self::Column { role, name, cause },
            None => cause.into(),
        }
    }
}

/// A model whose targets arrive in batches, in any order.
struct Assembly {
    stored: spectral_io::Model,
    parts: Vec<Part>,
    structure: Structure,
    calibration: Calibration,
    classes: Option<Classes>,
    details: Vec<Details>,
    notes: Vec<String>,
    /// Each message with the targets that it concerns, and where each message is in that list.
    warnings: Vec<(String, Vec<usize>)>,
    places: HashMap<String, usize>,
}

impl Assembly {
    fn new(recipe: Recipe, classes: Option<Classes>) -> Self {
        let blank = |name| Target::new(name, "", 0.0, Vec::new());
        let targets: Vec<_> =
            classes::target_names(&recipe, classes.as_ref()).into_iter().map(blank).collect();
        Self {
            structure: Structure {
                effects: vec![Default::default(); targets.len()],
                ..Structure::default()
            },
            details: vec![Details::default(); targets.len()],
            stored: spectral_io::Model::new(recipe, targets),
            parts: Vec::new(),
            calibration: Calibration::default(),
            classes,
            notes: Vec::new(),
            warnings: Vec::new(),
            places: HashMap::new(),
        }
    }

    /// Takes in a fit whose targets have these places among the recipe's.
    fn add(&mut self, mut fit: spectral_fit::Model, places: &[usize]) {
        fit.warnings().iter().for_each(|warning| self.warn(warning, &fit, places));
        for note in fit.notes() {
            let note = self.worded(note, &fit);
            if !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
        self.structure.smoothness = fit.smoothness();
        self.structure.uncertainty.extend(fit.take_uncertainty());
        let (maps, layout) = (fit.feature_maps().clone(), fit.layout().clone());
        self.parts.push(Part { targets: places.to_vec(), maps, layout });
        self.calibration.add(&fit);
        let (rows, leads) = (fit.rows(), places.contains(&0));
        let singular_values = fit.singular_values().map(<[f64]>::to_vec);
        if leads {
            let stored = &mut self.stored;
            (stored.rows, stored.rank) = (rows, fit.rank());
            (stored.scaled, stored.fit_intercept) = (fit.is_scaled(), fit.has_intercept());
            stored.singular_values = singular_values.clone().unwrap_or_default();
            stored.spreads = fit.feature_spreads().to_vec();
        }
        for (mut fitted, &place) in fit.into_targets().into_iter().zip(places) {
            self.calibration.take(place, &mut fitted);
            let diagnostics = fitted.diagnostics.take();
            self.details[place] = Details {
                held_out: fitted.held_out.take(),
                singular_values: fitted.singular_values.take().or_else(|| {
                    singular_values.as_ref().filter(|_| diagnostics.is_some() && !leads).cloned()
                }),
                diagnostics,
            };
            self.structure.effects[place] = std::mem::take(&mut fitted.effects);
            fill(&mut self.stored.targets[place], fitted, rows);
        }
    }

    /// A message with the names of the features that the fit knows only by number.
    fn worded(&self, warning: &Warning, fit: &spectral_fit::Model) -> String {
        let Some(Concern::ConstantFeatures { features, .. } | Concern::DependentFixed { features }) =
            &warning.concern
        else {
            return warning.message.clone();
        };
        let names = fit.feature_maps().names(self.stored.recipe.feature_names());
        format!("{}: {}", warning.message, list(features.iter().filter_map(|&at| names.get(at))))
    }

    fn warn(&mut self, warning: &Warning, fit: &spectral_fit::Model, places: &[usize]) {
        let message = self.worded(warning, fit);
        let at = *self.places.entry(message.clone()).or_insert(self.warnings.len());
        if at == self.warnings.len() {
            self.warnings.push((message, Vec::new()));
        }
        let targets = &mut self.warnings[at].1;
        match &warning.targets[..] {
            [] => targets.extend(places),
            some => targets.extend(some.iter().map(|&target| places[target])),
        }
    }

    fn finish(mut self) -> Model {
        for (message, mut targets) in self.warnings {
            let all = &self.stored.targets;
            targets.sort_unstable();
            let names = list(targets.iter().map(|&target| &all[target].name));
            self.stored.warnings.push(match targets.len() {
                count if count == all.len() => message,
                1 => format!("target {names}: {message}"),
                _ => format!("targets {names}: {message}"),
            });
        }
        Model {
            stored: self.stored,
            parts: self.parts,
            structure: self.structure,
            classes: self.classes,
            calibration: self.calibration,
            record: FitRecord { notes: self.notes, targets: self.details },
        }
    }
}

fn fill(target: &mut Target, fitted: TargetModel, rows: usize) {
    target.rows = rows;
    (target.filter, target.strength, target.dof) = (fitted.filter, fitted.strength, fitted.dof);
    (target.intercept, target.coefficients) = (fitted.intercept, fitted.coefficients);
    target.members = fitted.members;
    target.score = fitted
        .score
        .map(|score| Score::new(score.rule.name(), score.mse, score.r2, score.used_for_tuning));
    target.intervals =
        fitted.intervals.map(|table| Intervals::new(table.count(), table.table().to_vec()));
}

fn list<'a>(mut names: impl Iterator<Item = &'a String>) -> String {
    let listed: Vec<_> =
        names.by_ref().take(LISTED).map(|name| format!("\"{}\"", printable(name))).collect();
    match names.count() {
        0 => listed.join(", "),
        more => format!("{} and {more} more", listed.join(", ")),
    }
}
