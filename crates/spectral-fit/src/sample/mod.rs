//! Rows divided into folds, whether they are in memory, streamed or only summarised.

mod folds;
mod score;
mod summaries;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

pub use folds::Split;
pub(crate) use folds::{Census, Folds, scramble};
pub(crate) use score::{FoldScore, pool};
use spectral_core::{
    Data, Decomposition, Error, HeldOut, Method, Result, Route, Rows, Shape, Summary,
};
pub use summaries::FoldSummaries;

use crate::job::Job;
use crate::{Regression, Rule, memory};

/// Where the rows are.
#[derive(Clone)]
pub(crate) enum Source<'a> {
    Memory(Data<'a>),
    Stream(&'a dyn Rows),
    Summaries(&'a FoldSummaries),
}

impl<'a> Source<'a> {
    pub fn of(rows: &'a dyn Rows, stop: &'a AtomicBool) -> Self {
        rows.in_memory().map_or(Self::Stream(rows), |data| Self::Memory(data.with_stop(stop)))
    }

    pub fn shape(&self) -> Shape {
        match self {
            Self::Memory(data) => data.shape(),
            Self::Stream(rows) => rows.shape(),
            Self::Summaries(all) => {
                let (features, targets) =
                    all.parts.first().map_or((0, 0), |one| (one.features(), one.targets()));
                Shape::new(all.rows(), features, targets).with_groups(all.grouped)
            }
        }
    }
}

pub(crate) fn needs_rows(what: &str) -> Error {
    Error::Unsuitable(format!(
        "{what} needs the rows themselves, and only their summary is at hand; use cv or gcv"
    ))
}

/// Some rows, and the folds that they can be divided into. The training rows of a fold are a
/// sample too, which is how cross-validation nests.
pub(crate) struct Sample<'a> {
    method: Method,
    data: Option<Data<'a>>,
    /// The stream with its folds, if this sample is the whole of one.
    stream: Option<(&'a dyn Rows, Option<Folds>)>,
    division: Division,
    /// A summary for each fold, where merging them is cheaper than going back to the rows.
    parts: Vec<Arc<Summary>>,
    /// How many of the first folds are tested.
    tested: usize,
    total: OnceLock<Summary>,
}

#[derive(Clone)]
enum Division {
    /// The folds present, and the fold of each row if rows are in memory.
    Labelled(Vec<u32>, Arc<[u32]>),
    Given(Arc<[Split]>),
}

impl<'a> Sample<'a> {
    /// A sample with no folds.
    pub fn whole(source: &Source<'a>, method: Method) -> Result<Self> {
        let (data, stream, parts) = match source {
            Source::Memory(data) => (Some(data.clone()), None, Vec::new()),
            Source::Stream(rows) => {
                (None, Some((*rows, None)), vec![Arc::new(method.summarise(*rows)?)])
            }
            Source::Summaries(all) => {
                let used = all.parts.iter().filter(|part| part.rows() > 0);
                (None, None, used.cloned().map(Arc::new).collect())
            }
        };
        let division = Division::Labelled(Vec::new(), Arc::default());
        Ok(Self { method, data, stream, division, parts, tested: 0, total: OnceLock::new() })
    }

    /// A sample divided as the job asks. With a single row it has no folds.
    pub fn divided(
        job: &Job<'_>,
        source: &Source<'a>,
        method: Method,
        route: Route,
    ) -> Result<Self> {
        let (settings, rule, method) = (job.settings, job.rule, method.route(route));
        let mut sample = match (source, &settings.splits) {
            (Source::Memory(_), Some(splits)) if rule != Rule::Loo => {
                let division = Division::Given(Arc::clone(splits));
                Self { division, tested: splits.len(), ..Self::whole(source, method)? }
            }
            (Source::Memory(data), _) => Self::in_memory(
                settings,
                data,
                method,
                route,
                Folds::new(settings, rule, settings.folds, Census::of(data)?)?,
            )?,
            (_, Some(_)) => {
                return Err(Error::Unsuitable("given splits need rows in memory".into()));
            }
            (Source::Stream(rows), None) => Self::streamed(job, *rows, method)?,
            (Source::Summaries(_), None) => {
                let whole = Self::whole(source, method)?;
                if rule == Rule::Loo {
                    return Err(needs_rows("leave-one-out"));
                }
                Self::labelled(whole.parts.len(), Arc::default(), whole)
            }
        };
        if rule == Rule::Holdout {
            sample.tested = sample.tested.min(1);
        }
        Ok(sample)
    }

    fn labelled(count: usize, labels: Arc<[u32]>, whole: Self) -> Self {
        let division = Division::Labelled((0..count as u32).collect(), labels);
        Self { division, tested: if count > 1 { count } else { 0 }, ..whole }
    }

    fn in_memory(
        settings: &Regression,
        data: &Data<'a>,
        method: Method,
        route: Route,
        folds: Folds,
    ) -> Result<Self> {
        let (labels, shape) = (folds.labels(data, 0), data.shape());
        let mut sample = Self::whole(&Source::Memory(data.clone()), method)?;
        // Gram matrices merge by addition, but merging triangles costs as much as p rows each.
        let worth = if route == Route::Gram { 2 * data.len() } else { data.len() };
        let fits = || {
            memory::check_summaries(settings, shape.features, shape.targets, folds.count).is_ok()
        };
        if folds.count <= 32 && (1..=worth).contains(&(folds.count * shape.features)) && fits() {
            let mut parts = vec![method.empty_summary(shape.features, shape.targets); folds.count];
            summaries::absorb(&mut parts, data, &labels)?;
            sample.parts = parts.into_iter().map(Arc::new).collect();
        }
        Ok(Self::labelled(folds.count, labels.into(), sample))
    }

    fn streamed(job: &Job<'_>, rows: &'a dyn Rows, method: Method) -> Result<Self> {
        let (settings, shape) = (job.settings, rows.shape());
        if job.rule == Rule::Loo && !shape.grouped {
            return Err(Error::Unsuitable(format!(
                "leave-one-out refits {} for every row, which needs the data in memory; use cv, or allow more memory",
                job.name()
            )));
        }
        let folds = Folds::new(settings, job.rule, settings.folds, Census::of(rows)?)?;
        memory::check_stream(settings, shape, folds.count)?;
        let mut parts = vec![method.empty_summary(shape.features, shape.targets); folds.count];
        let mut first = 0;
        rows.scan(&mut |block| {
            job.report("summarising", first, shape.rows)?;
            summaries::absorb(&mut parts, block, &folds.labels(block, first))?;
            first += block.len();
            Ok(())
        })?;
        let (count, parts) = (folds.count, parts.into_iter().map(Arc::new).collect());
        let (division, total) = (Division::Given(Arc::default()), OnceLock::new());
        let whole = Self {
            method,
            data: None,
            stream: Some((rows, Some(folds))),
            division,
            parts,
            tested: 0,
            total,
        };
        Ok(Self::labelled(count, Arc::default(), whole))
    }

    /// The number of folds that are held out in turn.
    pub fn folds(&self) -> usize {
        self.tested
    }

    pub fn data(&self) -> Option<&Data<'a>> {
        self.data.as_ref()
    }

    /// The rows, if they can be replayed.
    pub fn rows(&self) -> Option<&dyn Rows> {
        let streamed = self.stream.as_ref().map(|(rows, _)| *rows);
        self.data.as_ref().map(|data| data as &dyn Rows).or(streamed)
    }

    /// Decomposes all the rows, with columns multiplied by their correlation with a target if one
    /// is `emphasised`.
    pub fn decompose(
        &self,
        emphasised: Option<usize>,
        threaded: bool,
    ) -> Result<Decomposition<'a>> {
        let method = emphasised.map_or(self.method, |target| self.method.emphasise(target));
        let method = method.threaded_solver(threaded);
        match (&self.parts[..], &self.data) {
            ([], Some(data)) => method.decompose(data),
            ([], None) => Err(Error::Empty("rows of positive weight")),
            ([only], _) => method.decompose_summary(only),
            ([first, others @ ..], _) => {
                if let Some(total) = self.total.get() {
                    return method.decompose_summary(total);
                }
                let mut total = Summary::clone(first);
                others.iter().try_for_each(|part| total.merge(part))?;
                method.decompose_summary(self.total.get_or_init(|| total))
            }
        }
    }

    /// Frees the merged summary, and starts later decompositions on the route that the whole took.
    pub fn follow(&mut self, whole: &Decomposition<'_>) {
        self.method = self.method.route(whole.route());
        self.total = OnceLock::new();
    }

    /// The rows that a fold is trained on, with the other folds as its own.
    pub fn training(&self, fold: usize) -> Result<Self> {
        let (mut parts, mut data) = (self.parts.clone(), self.data.clone());
        let (division, tested) = match &self.division {
            Division::Given(splits) => {
                data = data.map(|data| data.select(&splits[fold].train)).transpose()?;
                (Division::Given(Arc::default()), 0)
            }
            Division::Labelled(present, labels) => {
                let mut present = present.clone();
                let left_out = present.remove(fold);
                data = data.map(|data| data.filter(|row| labels[row] != left_out));
                if !parts.is_empty() {
                    parts.remove(fold);
                }
                let tested = if present.len() > 1 { present.len() } else { 0 };
                (Division::Labelled(present, Arc::clone(labels)), tested)
            }
        };
        Ok(Self {
            method: self.method,
            data,
            stream: None,
            division,
            parts,
            tested,
            total: OnceLock::new(),
        })
    }

    /// The same rows with folds fit for tuning. Rows in memory are dealt afresh if their own folds
    /// are too few or too many.
    pub fn for_tuning(&self, settings: &Regression) -> Result<Option<Self>> {
        let Some(data) = self.data.as_ref().filter(|_| !(4..=20).contains(&self.tested)) else {
            return Ok(None);
        };
        match Folds::new(settings, Rule::Cv, None, Census::of(data)?) {
            Ok(folds) => {
                let whole = Self::whole(&Source::Memory(data.clone()), self.method)?;
                Ok(Some(Self::labelled(folds.count, folds.labels(data, 0).into(), whole)))
            }
            Err(_) => Ok(None),
        }
    }

    /// The rows that test a fold, if they are in memory.
    pub fn test_rows(&self, fold: usize) -> Result<Option<Data<'a>>> {
        let rows = |data: &Data<'a>| match &self.division {
            Division::Given(splits) => data.select(&splits[fold].test),
            Division::Labelled(present, labels) => {
                Ok(data.filter(|row| labels[row] == present[fold]))
            }
        };
        self.data.as_ref().map(rows).transpose()
    }

    /// A fold's test rows in the directions of its training rows, and whether they are still rows.
    /// Many rows are scored through their summary, which is smaller and faster.
    pub fn hold_out(&self, fold: usize, training: &Decomposition<'_>) -> Result<(HeldOut, bool)> {
        let few = |rows: &Data<'_>| {
            rows.len() <= 2 * training.features() || training.rows() <= training.features()
        };
        Ok(match (self.test_rows(fold)?, self.parts.get(fold)) {
            (Some(rows), Some(part)) if !few(&rows) => (training.hold_out_summary(part)?, false),
            (Some(rows), _) => (training.hold_out(&rows)?, true),
            (None, Some(part)) => (training.hold_out_summary(part)?, false),
            (None, None) => return Err(needs_rows("this rule")),
        })
    }
}
