//! What turns the columns of X into the features of a linear model.

mod columns;
mod explain;
mod first_levels;
mod kernel;
mod stack;
mod unit_kernel;
mod warp;

pub use columns::ColumnMap;
pub use first_levels::FirstLevels;
pub use kernel::{Function, KernelInfo, KernelMap, LearntKernel, OwnKernel, Standardised};
use spectral_core::{Error, Mat, MatRef, Result};
use spectral_signal::Preprocessor;
pub use stack::{Member, MemberFit, Mix, Stack};
pub use unit_kernel::{UnitKernel, scaled};
pub use warp::Warp;

use crate::{Delays, Factor, History, Smoothing};

/// Learnt from training rows, applied to any row, and stored in the model.
#[derive(Clone, Debug, PartialEq)]
pub enum FeatureMap {
    /// Steps along each row, as a spectrum.
    Preprocess(Preprocessor),
    /// Copies of the columns from earlier or later rows.
    Delays(Delays),
    /// The features of several chains of maps, one chain after another.
    SideBySide(Vec<FeatureMaps>),
    /// It serves the fit only, whose coefficients are mapped back.
    Smooth(Smoothing),
    /// A kernel's values at some training rows.
    Kernel(KernelMap),
    /// The prediction of each target's mix of kernels.
    Stack(Stack),
    /// It occurs only in the views of a stack or of a learnt kernel.
    Columns(ColumnMap),
    /// It stays only before a kernel. A linear fit's coefficients are mapped back.
    FirstLevels(FirstLevels),
    /// The columns, and then the features of a random effect. These maps come last.
    Random(Factor),
    /// The products with some vectors, which [`Coefficients`](crate::Coefficients) are combinations of. Only a
    /// [`Predictor`](crate::Predictor) has it, so no file holds those vectors.
    Products(std::sync::Arc<spectral_core::DualRows>),
}

impl FeatureMap {
    /// The number of features that it makes of so many columns, if it takes that many.
    fn features(&self, columns: usize) -> Option<usize> {
        match self {
            Self::Preprocess(_) => Some(columns),
            Self::Products(basis) => (basis.shape().0 == columns).then(|| basis.shape().1),
            Self::Kernel(kernel) => kernel.features(columns),
            Self::Stack(stack) => stack.features(columns),
            Self::Columns(map) => map.features(columns),
            Self::FirstLevels(map) => map.features(columns),
            Self::Random(map) => map.features(columns),
            Self::Smooth(map) => map.takes(columns).then_some(columns),
            Self::Delays(delays) => delays.takes(columns).then(|| delays.features()),
            Self::SideBySide(chains) => chains.iter().map(|chain| chain.features(columns)).sum(),
        }
    }

    /// `runs` labels the rows that follow one another, which only delays look at.
    pub fn apply(
        &self,
        x: MatRef<'_, f64>,
        runs: Option<&[u64]>,
        history: &mut History,
    ) -> Result<Mat<f64>> {
        match self {
            Self::Preprocess(steps) => steps.apply(x),
            Self::Products(basis) => basis.products(x),
            Self::Kernel(kernel) => kernel.apply(x),
            Self::Stack(stack) => stack.apply(x),
            Self::Columns(map) => Ok(map.apply(x)),
            Self::FirstLevels(map) => Ok(map.apply(x)),
            Self::Random(map) => Ok(map.apply(x)),
            Self::Smooth(map) => map.apply(x),
            Self::Delays(delays) => Ok(delays.apply(x, runs, history)),
            Self::SideBySide(chains) => {
                let width = self.features(x.ncols()).unwrap_or(0);
                let (mut all, mut first) = (Mat::zeros(x.nrows(), width), 0);
                for (at, chain) in chains.iter().enumerate() {
                    let mapped = chain.apply(x, runs, history.of_chain(at))?;
                    let own = mapped.as_ref().map_or(x, Mat::as_ref);
                    all.as_mut().subcols_mut(first, own.ncols()).copy_from(own);
                    first += own.ncols();
                }
                Ok(all)
            }
        }
    }

    fn names(&self, columns: Vec<String>) -> Vec<String> {
        match self {
            Self::Preprocess(_) | Self::Smooth(_) | Self::Columns(_) => columns,
            Self::FirstLevels(map) => {
                columns.into_iter().chain(map.categories.iter().map(|own| own.0.clone())).collect()
            }
            Self::Kernel(kernel) => kernel.names(&columns),
            Self::Random(map) => map.names(columns),
            Self::Products(basis) => {
                (1..=basis.shape().1).map(|row| format!("row {row}")).collect()
            }
            Self::Stack(stack) => {
                let fixed = stack.fixed.iter().map(|&column| columns[column].clone());
                fixed.chain((1..=stack.mixes.len()).map(|target| format!("mix {target}"))).collect()
            }
            Self::Delays(delays) => delays.names(&columns),
            Self::SideBySide(chains) => {
                chains.iter().flat_map(|chain| chain.names(columns.clone())).collect()
            }
        }
    }
}

/// A chain of feature maps, such as preprocessing and then delays. It is empty if the features are
/// the columns of X themselves.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FeatureMaps {
    /// The columns that the first map takes.
    pub(crate) columns: usize,
    pub(crate) maps: Vec<FeatureMap>,
}

impl FeatureMaps {
    /// Appends a map that takes so many `columns`.
    pub fn push(&mut self, map: FeatureMap, columns: usize) {
        self.extend(Self { columns, maps: vec![map] });
    }

    /// Appends the maps of another chain.
    pub fn extend(&mut self, later: Self) {
        if self.is_empty() {
            self.columns = later.columns;
        }
        self.maps.extend(later.maps);
    }

    /// Whether the features are the columns themselves.
    pub fn is_empty(&self) -> bool {
        self.maps.is_empty()
    }

    /// The preprocessing that comes before every other map.
    pub(crate) fn preprocessor(&self) -> Option<&Preprocessor> {
        match self.maps.first() {
            Some(FeatureMap::Preprocess(steps)) => Some(steps),
            _ => None,
        }
    }

    /// Whether a row's features depend on the rows before it in its run.
    pub fn has_delays(&self) -> bool {
        self.maps.iter().any(|map| match map {
            FeatureMap::SideBySide(chains) => chains.iter().any(Self::has_delays),
            _ => matches!(map, FeatureMap::Delays(_)),
        })
    }

    /// Whether a delay is negative, so that a row's features depend on the rows after it.
    pub fn looks_ahead(&self) -> bool {
        self.maps.iter().any(|map| match map {
            FeatureMap::SideBySide(chains) => chains.iter().any(Self::looks_ahead),
            FeatureMap::Delays(own) => own.delays().iter().any(|&delay| delay < 0),
            _ => false,
        })
    }

    /// The last map before any random effects.
    pub(crate) fn last(&self) -> Option<&FeatureMap> {
        self.maps.iter().rfind(|map| !matches!(map, FeatureMap::Random(_)))
    }

    /// Whether it ends with the features of random effects.
    pub fn has_random_effects(&self) -> bool {
        matches!(self.maps.last(), Some(FeatureMap::Random(_)))
    }

    /// The name of each column that its kernel is given, from those of the columns of X.
    pub(crate) fn kernel_column_names(&self, columns: Vec<String>) -> Vec<String> {
        if self.features(columns.len()).is_none() {
            return columns;
        }
        self.maps.iter().rev().skip(1).rev().fold(columns, |names, map| map.names(names))
    }

    /// The delays of the chain itself, if it has any.
    pub fn delays(&self) -> Option<&[isize]> {
        self.maps.iter().find_map(|map| match map {
            FeatureMap::Delays(map) => Some(map.delays()),
            _ => None,
        })
    }

    /// As [`apply`](Self::apply), with k(x, x) for each row if the last map is a kernel's.
    pub(crate) fn apply_with_diagonal(
        &self,
        x: MatRef<'_, f64>,
        runs: Option<&[u64]>,
        history: &mut History,
    ) -> Result<(Option<Mat<f64>>, Vec<f64>)> {
        let Some((FeatureMap::Kernel(kernel), before)) = self.maps.split_last() else {
            return Ok((self.apply(x, runs, history)?, Vec::new()));
        };
        Error::check_length("features", x.ncols(), "in the model", self.columns)?;
        let mapped =
            Self { columns: self.columns, maps: before.to_vec() }.apply(x, runs, history)?;
        let rows = mapped.as_ref().map_or(x, Mat::as_ref);
        Ok((Some(kernel.apply(rows)?), kernel.diagonal(rows)?))
    }

    /// Removes the last map, if it is for smoothness.
    pub fn take_smoothing(&mut self) -> Option<Smoothing> {
        let last = self.maps.pop_if(|map| matches!(map, FeatureMap::Smooth(_)));
        let Some(FeatureMap::Smooth(smoothing)) = last else { return None };
        if self.is_empty() {
            *self = Self::default();
        }
        Some(smoothing)
    }

    pub(crate) fn has_first_levels(&self) -> bool {
        self.maps.iter().any(|map| matches!(map, FeatureMap::FirstLevels(_)))
    }

    /// Removes the map of first levels, if it is the only one.
    pub fn take_first_levels(&mut self) -> Option<FirstLevels> {
        let [FeatureMap::FirstLevels(map)] = &self.maps[..] else { return None };
        let map = map.clone();
        *self = Self::default();
        Some(map)
    }

    /// The number of columns that it takes. An empty chain takes any.
    pub fn columns(&self) -> Option<usize> {
        (!self.is_empty()).then_some(self.columns)
    }

    /// The number of features that it makes of so many columns, or `None` if it doesn't take them.
    pub fn features(&self, columns: usize) -> Option<usize> {
        let given = Some(columns).filter(|_| self.columns().is_none_or(|own| own == columns))?;
        self.maps.iter().try_fold(given, |columns, map| map.features(columns))
    }

    /// The name of each feature, given those of the columns.
    pub fn names(&self, columns: Vec<String>) -> Vec<String> {
        if self.features(columns.len()).is_none() {
            return columns;
        }
        self.maps.iter().fold(columns, |names, map| map.names(names))
    }

    /// The features of rows that are one run.
    pub fn of_rows(&self, x: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(self.apply(x, None, &mut History::default())?.unwrap_or_else(|| x.to_owned()))
    }

    /// The features of some rows, or `None` if they are the columns themselves.
    ///
    /// Delays follow the rows that have the same label in `runs`, or all rows if there are no
    /// labels, and carry on from the rows that `history` has seen.
    pub fn apply(
        &self,
        x: MatRef<'_, f64>,
        runs: Option<&[u64]>,
        history: &mut History,
    ) -> Result<Option<Mat<f64>>> {
        let columns = self.columns().unwrap_or(x.ncols());
        Error::check_length("features", x.ncols(), "in the model", columns)?;
        let labels = runs.map_or(x.nrows(), <[u64]>::len);
        Error::check_length("group labels", labels, "rows", x.nrows())?;
        self.maps.iter().try_fold(None, |so_far: Option<Mat<f64>>, map| {
            map.apply(so_far.as_ref().map_or(x, Mat::as_ref), runs, history).map(Some)
        })
    }
}
