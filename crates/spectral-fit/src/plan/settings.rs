//! Everything that a caller can ask for, as it was asked.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use spectral_core::{Error, Family, Filter, Mat, Result, Search, Spec};
use spectral_signal::Preprocessing;

use crate::context::{Context, ProgressReport};
use crate::engines::{Design, HeldOutReport, Shrinkage, Step};
use crate::folds::{Dealing, Split};
use crate::model::{Function, Layout};
use crate::rule::Rule;
use crate::setting::Vocabulary;

/// The most strengths in a grid.
const MOST_STRENGTHS: usize = 10_000;

/// What is fitted.
#[derive(Clone)]
pub(crate) enum FilterChoice {
    Spec(Spec),
    Filter(Arc<dyn Filter>),
    Family(Arc<dyn Family>),
}

#[derive(Clone)]
pub(crate) enum Grid {
    Spaced { low: f64, high: f64, count: usize },
    Listed(Vec<f64>),
}

/// How much the rows of each class count.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ClassWeights {
    /// Every class counts as much in all as any other.
    Balanced,
    /// A weight for some labels. The others have 1.
    Given(Vec<(String, f64)>),
}

/// How the kernel `auto` is fitted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AutoKernel {
    Stack,
    /// One learnt kernel on centres. If it has seen much of the response, each fold learns its own.
    Learnt {
        in_folds: bool,
    },
}

/// The fields behind [`Regression`](crate::Regression), whose methods describe them.
#[derive(Clone)]
pub(crate) struct Settings {
    pub filter: FilterChoice,
    pub rule: Option<Rule>,
    pub grid: Option<Grid>,
    pub max_components: Option<usize>,
    pub one_se: bool,
    pub shared: bool,
    pub explicit: bool,

    pub folds: Option<usize>,
    pub splits: Option<Arc<[Split]>>,
    pub shuffle: bool,
    pub seed: u64,

    pub scale: bool,
    pub intercept: bool,
    pub preprocess: Option<Preprocessing>,
    pub delays: Option<Vec<usize>>,
    pub layout: Layout,
    pub smooth: Option<usize>,
    pub noise_sd: Option<f64>,
    pub uncertainty: bool,
    pub kernel: Option<Function>,
    pub centers: Option<usize>,
    pub center_rows: Option<Arc<Mat<f64>>>,
    pub matrix_rows: Option<Arc<(Vec<usize>, usize)>>,
    /// What the plan has made of the kernel `auto`.
    pub auto_kernel: Option<AutoKernel>,
    pub hint: bool,

    /// Whether the responses are the indicators of classes.
    pub classifies: bool,
    pub class_weights: Option<ClassWeights>,

    pub intervals: bool,
    pub keep_held_out: bool,
    pub keep_curves: bool,
    pub keep_components: bool,
    pub keep_leverage: bool,
    pub on_held_out: Option<HeldOutReport>,

    pub max_memory: Option<u64>,
    pub progress: Option<ProgressReport>,
    pub stop: Arc<AtomicBool>,
    pub vocabulary: Vocabulary,
}

impl Settings {
    pub fn new(filter: FilterChoice) -> Self {
        Self {
            filter,
            rule: None,
            grid: None,
            max_components: None,
            one_se: false,
            shared: false,
            explicit: false,

            folds: None,
            splits: None,
            shuffle: true,
            seed: 0,

            scale: true,
            intercept: true,
            preprocess: None,
            delays: None,
            layout: Layout::default(),
            smooth: None,
            noise_sd: None,
            uncertainty: false,
            kernel: None,
            centers: None,
            center_rows: None,
            matrix_rows: None,
            auto_kernel: None,
            hint: true,

            classifies: false,
            class_weights: None,

            intervals: true,
            keep_held_out: false,
            keep_curves: false,
            keep_components: false,
            keep_leverage: false,
            on_held_out: None,

            max_memory: None,
            progress: None,
            stop: Arc::default(),
            vocabulary: crate::setting::as_method,
        }
    }

    pub fn context(&self) -> Context<'_> {
        Context::new(self.progress.as_ref(), &self.stop)
    }

    /// `None` for `auto`, which is no single filter.
    pub fn shrinkage(&self) -> Result<Option<Shrinkage>> {
        match &self.filter {
            _ if self.is_auto_with_bands() => Shrinkage::named("ridge").map(Some),
            FilterChoice::Spec(spec) => {
                Ok(Shrinkage::of(spec)?.map(|one| one.up_to(self.max_components)))
            }
            FilterChoice::Filter(filter) => Ok(Some(Shrinkage::of_filter(Arc::clone(filter)))),
            FilterChoice::Family(family) => Ok(Some(Shrinkage::of_family(Arc::clone(family)))),
        }
    }

    /// The filter as it was asked for.
    pub fn filter_name(&self) -> String {
        match &self.filter {
            FilterChoice::Spec(spec) => spec.to_string(),
            _ => "custom".into(),
        }
    }

    /// The feature maps in the order in which they are applied, and how their result is prepared.
    pub fn design(&self) -> Design {
        let steps = [
            self.preprocess.clone().map(Step::Preprocess),
            self.delays.clone().map(Step::Delays),
            self.smooth.map(|order| Step::Smooth { order, scale: self.scale }),
            self.kernel_step().map(Step::Kernel),
        ];
        let (layout, intercept, scale) = (self.layout.clone(), self.intercept, self.scale);
        Design {
            steps: steps.into_iter().flatten().collect(),
            layout,
            intercept,
            scale,
            learnt_from: self.center_rows.clone(),
        }
    }

    /// How rows are dealt for a rule, to the `usual` number of folds unless one was given.
    pub fn dealing(&self, rule: Rule, usual: usize) -> Dealing {
        // Delayed rows need whole stretches of time, and an unshuffled hold-out the last rows.
        let follows_time = self.delays.is_some() || rule == Rule::Holdout && !self.shuffle;
        let (shuffle, stratified) = (self.shuffles(), self.classifies && !follows_time);
        Dealing { rule, asked: self.folds, usual, shuffle, stratified, seed: self.seed }
    }

    /// Whether rows are dealt to folds at random. Delayed rows overlap their neighbours, so
    /// shuffling them would put much of each test row among the training rows.
    pub fn shuffles(&self) -> bool {
        self.shuffle && self.delays.is_none()
    }
}

impl Grid {
    /// The strengths, rounded if they must be whole.
    pub fn strengths(&self, whole: bool) -> Result<Vec<f64>> {
        let count = match self {
            Self::Spaced { count, .. } => *count,
            Self::Listed(strengths) => strengths.len(),
        };
        if !(1..=MOST_STRENGTHS).contains(&count) {
            let expected = format!("between 1 and {MOST_STRENGTHS}");
            return Err(Error::setting("the size of the grid", count, expected));
        }
        match *self {
            Self::Listed(ref strengths) => Ok(strengths.clone()),
            Self::Spaced { low, high, .. } if low > 0.0 && low <= high && high.is_finite() => {
                let mut strengths = Search::log_spaced(low, high, count);
                if whole {
                    strengths.iter_mut().for_each(|strength| *strength = strength.round());
                }
                strengths.dedup();
                Ok(strengths)
            }
            Self::Spaced { low, high, .. } => {
                let expected = "from a positive low end to a finite high end that is no smaller";
                Err(Error::setting("the grid", format!("from {low} to {high}"), expected))
            }
        }
    }
}
