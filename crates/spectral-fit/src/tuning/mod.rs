//! Choosing a strength for each target.

mod choice;
mod cross;
mod formula;
mod shrinker;

pub(crate) use choice::{Curves, Pick, Policy};
pub(crate) use cross::Fold;
pub use cross::FoldErrors;
pub(crate) use formula::Formula;
pub(crate) use shrinker::Shrinker;
use spectral_core::{Result, Search};
use spectral_risk::estimate::LeaveOneOut;

use crate::assessment::{Assessment, Keep, Residuals};
use crate::job::Job;
use crate::sample::Sample;
use crate::{Curve, Rule};

/// What estimates the error of a filter.
pub(crate) enum Judge<'a> {
    /// Ridge's exact leave-one-out, and the total weight of the rows.
    Shortcut(LeaveOneOut<'a>, f64),
    Folds(&'a Sample<'a>, &'a [Fold<'a>]),
    Formula(Formula<'a>),
}

/// The strengths that were chosen, and the curves that chose them.
pub(crate) struct Tuned {
    /// Whether the search was cut short of what the spectrum asks for.
    pub capped: bool,
    pub curves: Curves,
    pub picks: Vec<Pick>,
}

impl Judge<'_> {
    fn curves(&self, shrinker: &Shrinker, grid: Vec<f64>) -> Result<Curves> {
        match self {
            Self::Shortcut(rows, _) => {
                let path = rows.errors(&grid)?;
                Ok(Curves { grid, errors: path.mean, standard_errors: path.standard_error })
            }
            Self::Folds(_, folds) => cross::curves(folds, shrinker, grid),
            Self::Formula(formula) => formula.curves(shrinker, grid),
        }
    }

    /// The error of each target at its own strength.
    pub fn assess(
        &self,
        shrinker: &Shrinker,
        strengths: &[f64],
        keep: Option<Keep>,
    ) -> Result<Assessment> {
        match self {
            Self::Shortcut(rows, weight) => {
                let mut errors = vec![0.0; strengths.len()];
                let mut residuals = keep.map(|keep| Residuals::new(keep, strengths.len()));
                rows.residuals(strengths, |block| {
                    for (target, error) in errors.iter_mut().enumerate() {
                        let own = block.residuals.col_as_slice(target).iter().zip(&block.weights);
                        *error += own.map(|(e, w)| w * e * e).sum::<f64>() / weight;
                    }
                    if let Some(kept) = &mut residuals {
                        kept.add(&block.rows, block.residuals.as_ref(), |i, t| {
                            block.observed[(i, t)]
                        });
                    }
                })?;
                Ok(Assessment { errors, residuals })
            }
            Self::Folds(sample, folds) => cross::assess(sample, folds, shrinker, strengths, keep),
            Self::Formula(formula) => {
                let errors =
                    formula.verdicts(shrinker, strengths)?.iter().map(|one| one.mse).collect();
                Ok(Assessment { errors, residuals: None })
            }
        }
    }

    /// Scans the `given` strengths, or else the whole search, and picks one for each target.
    pub fn tune(
        &self,
        shrinker: &Shrinker,
        search: Search,
        given: Option<&[f64]>,
        policy: Policy,
    ) -> Result<Tuned> {
        let curves = self.curves(shrinker, Tuned::grid(&search, given))?;
        Ok(Tuned::new(search, curves, Policy { refine: given.is_none(), ..policy }))
    }

    /// The assessment of what was picked. A strength between points of the grid is checked here,
    /// and goes back to the grid if the curve was too rough for it.
    pub fn confirm(
        &self,
        shrinker: &Shrinker,
        tuned: &mut Tuned,
        shared: bool,
        keep: Option<Keep>,
    ) -> Result<Assessment> {
        let on_grid: Vec<_> = tuned
            .picks
            .iter()
            .enumerate()
            .map(|(t, pick)| tuned.curves.errors[(pick.index, t)])
            .collect();
        let moved = |pick: &Pick| pick.strength != tuned.curves.grid[pick.index];
        if matches!(self, Self::Shortcut(..)) && keep.is_none() && !tuned.picks.iter().any(moved) {
            return Ok(Assessment { errors: on_grid, residuals: None });
        }
        let assessment = self.assess(shrinker, &tuned.strengths(), keep)?;
        let reached = match self {
            Self::Formula(formula) => formula
                .verdicts(shrinker, &tuned.strengths())?
                .iter()
                .map(|one| one.criterion)
                .collect(),
            _ => assessment.errors.clone(),
        };
        let is_worse =
            |reached: f64, before: f64| reached.is_nan() || reached > before + 1e-7 * before.abs();
        let all_worse = is_worse(reached.iter().sum(), on_grid.iter().sum());
        let worse = |&t: &usize| {
            moved(&tuned.picks[t])
                && if shared { all_worse } else { is_worse(reached[t], on_grid[t]) }
        };
        let back: Vec<_> = (0..on_grid.len()).filter(worse).collect();
        if back.is_empty() {
            return Ok(assessment);
        }
        for target in back {
            tuned.picks[target].strength = tuned.curves.grid[tuned.picks[target].index];
        }
        self.assess(shrinker, &tuned.strengths(), keep)
    }
}

impl Tuned {
    /// The strengths to scan, from the one that shrinks most.
    pub fn grid(search: &Search, given: Option<&[f64]>) -> Vec<f64> {
        let Some(mut grid) = given.map(<[f64]>::to_vec) else { return search.grid() };
        grid.sort_by(f64::total_cmp);
        grid.dedup();
        if search.larger_shrinks_more() {
            grid.reverse();
        }
        grid
    }

    pub fn new(search: Search, curves: Curves, policy: Policy) -> Self {
        Self { picks: curves.pick(&search, policy), capped: search.is_capped(), curves }
    }

    pub fn strengths(&self) -> Vec<f64> {
        self.picks.iter().map(|pick| pick.strength).collect()
    }

    /// Warns of choices that the range of the search may have forced. `spreads` are the targets'.
    pub fn warn_of_edges(&self, job: &Job<'_>, spreads: &[f64]) {
        let last = self.curves.grid.len() - 1;
        for (target, pick) in
            self.picks.iter().enumerate().filter(|&(target, _)| spreads[target] > 0.0)
        {
            if job.grid.is_some() && last > 0 && (pick.index == 0 || pick.index == last) {
                let edge =
                    format!("the strength chosen, {}, is at the edge of the grid", pick.strength);
                job.warn_of(Some(target), format!("{edge}; widen the grid, or leave it out"));
            } else if job.grid.is_none() && self.capped && pick.index == last {
                let cap = format!(
                    "the search stopped at its cap of {} while the error was still falling",
                    pick.strength
                );
                job.warn_of(
                    Some(target),
                    format!("{cap}; give a larger strength or a grid, or use another filter"),
                );
            }
        }
    }

    pub fn curve(&self, target: usize, rule: Rule, strength_name: &str) -> Curve {
        let Curves { grid, errors, standard_errors } = &self.curves;
        let finite = || (0..grid.len()).filter(|&at| errors[(at, target)].is_finite());
        Curve {
            strength_name: strength_name.into(),
            rule,
            strengths: finite().map(|at| grid[at]).collect(),
            errors: finite().map(|at| errors[(at, target)]).collect(),
            standard_errors: finite().map(|at| standard_errors[(at, target)]).collect(),
            chosen: self.picks[target].strength,
        }
    }
}
