//! The rules of inverse problems: the discrepancy principle and the L-curve.

use rayon::prelude::*;
use spectral_core::{Gain, Mat, Response, Result, Search};

use super::choice::Pick;
use super::{Criterion, Curves, Formula, Selection};
use crate::engines::{Assessment, Retention};

/// The step in the logarithm of a strength over which curvature is measured.
const STEP: f64 = 0.05;

/// Points of the L-curve that are closer than this give a curvature that is mostly rounding.
const CLOSEST: f64 = 1e-6;

/// Whole components and steps give a jagged curve, which is measured between points so far apart.
const JAGGED: f64 = 0.1;

/// ‖y − ŷ‖ and ‖b‖.
pub(crate) fn norms(response: &Response<'_>, gains: &[Gain]) -> (f64, f64) {
    let (mut residual, mut solution) = (response.outside(), 0.0);
    let directions = response.along().iter().zip(response.spectrum().singular_values());
    for (gain, (c, sigma)) in gains.iter().zip(directions) {
        residual += (gain.removed() * c).powi(2);
        solution += (gain.kept() * c / sigma).powi(2);
    }
    (residual.sqrt(), solution.sqrt())
}

/// A curve for each target, from its [`norms`] at some `strengths`.
fn curves(
    path: &Formula<'_>,
    (grid, strengths): (&[f64], &[f64]),
    curve: impl Fn(&[(f64, f64)]) -> Vec<f64> + Sync,
) -> Result<Curves> {
    let (responses, shrinkage) = (path.whole.responses(), path.shrinkage);
    let first = shrinkage.path(&responses.target(0)?, strengths)?;
    let one = |target| -> Result<Vec<f64>> {
        let response = responses.target(target)?;
        let own = shrinkage.depends_on_response().then(|| shrinkage.path(&response, strengths));
        let own = own.transpose()?;
        let each = own.as_ref().unwrap_or(&first).iter().map(|gains| norms(&response, gains));
        Ok(curve(&each.collect::<Vec<_>>()))
    };
    let each = (0..responses.targets()).into_par_iter().map(one).collect::<Result<Vec<_>>>()?;
    Ok(Curves {
        grid: grid.to_vec(),
        errors: Mat::from_fn(grid.len(), each.len(), |at, target| each[target][at]),
        standard_errors: Mat::zeros(grid.len(), each.len()),
    })
}

/// The most shrinkage whose mean squared residual is at most the noise variance. Its curves are
/// those residuals, and it holds the formula that scores its choice.
pub(super) struct Discrepancy<'a>(pub Formula<'a>);

impl Discrepancy<'_> {
    /// The mean squared residual of some targets together.
    fn residual(&self, targets: &[usize], strength: f64) -> Result<f64> {
        let Formula { whole, shrinkage, .. } = self.0;
        let one = |&target: &usize| {
            let response = whole.response(target)?;
            Ok(norms(&response, &shrinkage.path(&response, &[strength])?[0]).0.powi(2))
        };
        Ok(targets.iter().map(one).sum::<Result<f64>>()? / (whole.weight() * targets.len() as f64))
    }

    fn pick_for(
        &self,
        targets: &[usize],
        curves: &Curves,
        search: &Search,
        selection: &Selection,
    ) -> Result<Pick> {
        let (grid, noise) = (&curves.grid, selection.noise_sd.unwrap_or(0.0).powi(2));
        let mean = |at| {
            targets.iter().map(|&t| curves.errors[(at, t)]).sum::<f64>() / targets.len() as f64
        };
        let index = match (0..grid.len()).find(|&at| mean(at) <= noise) {
            Some(index) if index > 0 && selection.grid.is_none() => index,
            found => {
                let index = found.unwrap_or(grid.len() - 1);
                return Ok(Pick { index, strength: grid[index] });
            }
        };
        // Bisection among the strengths that have five digits, or that are whole.
        let (mut fails, mut passes) = (grid[index - 1], grid[index]);
        loop {
            let middle = fails.midpoint(passes);
            let middle = if search.is_whole() {
                middle.round()
            } else {
                format!("{middle:.4e}").parse().unwrap_or(passes)
            };
            if !(fails.min(passes) < middle && middle < fails.max(passes)) {
                return Ok(Pick { index, strength: passes });
            }
            if self.residual(targets, middle)? <= noise { passes = middle } else { fails = middle }
        }
    }
}

impl Criterion for Discrepancy<'_> {
    fn curves(&self, grid: Vec<f64>) -> Result<Curves> {
        let weight = self.0.whole.weight();
        curves(&self.0, (&grid, &grid), |all| {
            all.iter().map(|one| one.0 * one.0 / weight).collect()
        })
    }

    fn assess(&self, strengths: &[f64], retention: Option<&Retention>) -> Result<Assessment> {
        self.0.assess(strengths, retention)
    }

    fn own_picks(
        &self,
        curves: &Curves,
        search: &Search,
        selection: &Selection,
    ) -> Result<Option<Vec<Pick>>> {
        let all: Vec<_> = (0..self.0.whole.targets()).collect();
        let pick = |targets: &[usize]| self.pick_for(targets, curves, search, selection);
        Ok(Some(if selection.shared {
            vec![pick(&all)?; all.len()]
        } else {
            all.par_chunks(1).map(pick).collect::<Result<_>>()?
        }))
    }
}

/// The point of greatest curvature of (ln ‖residual‖, ln ‖b‖). Its curves are minus the curvature,
/// and it holds the formula that scores its choice.
pub(super) struct Corner<'a>(pub Formula<'a>);

fn distance(a: (f64, f64), b: (f64, f64)) -> f64 {
    (b.0 / a.0).ln().hypot((b.1 / a.1).ln())
}

/// Minus the curvature of the circle through three points that shrink less and less, or 0 if they
/// don't define one. At the corner the curve turns from the left to upwards, which is clockwise.
fn bend([a, b, c]: [(f64, f64); 3]) -> f64 {
    let turn = (b.0 / a.0).ln() * (c.1 / b.1).ln() - (b.1 / a.1).ln() * (c.0 / b.0).ln();
    let sides = [distance(a, b), distance(b, c), distance(a, c)];
    let is_measurable = sides.iter().all(|side| (CLOSEST..f64::INFINITY).contains(side));
    if is_measurable { 2.0 * turn / sides.iter().product::<f64>() } else { 0.0 }
}

/// The bend at each point of a jagged curve.
fn jagged_bends(points: &[(f64, f64)]) -> Vec<f64> {
    let one = |(at, &point): (usize, &(f64, f64))| {
        let is_far = |other: &&(f64, f64)| distance(point, **other) >= JAGGED;
        let (before, after) = (points[..at].iter().rfind(is_far), points[at..].iter().find(is_far));
        before.zip(after).map_or(0.0, |(&before, &after)| bend([before, point, after]))
    };
    points.iter().enumerate().map(one).collect()
}

/// A strength between its two neighbours, from the one that shrinks most.
fn around(search: &Search, strength: f64) -> [f64; 3] {
    let step = if search.larger_shrinks_more() { STEP } else { -STEP };
    [strength * step.exp(), strength, strength / step.exp()]
}

impl Corner<'_> {
    fn search(&self) -> Search {
        self.0.shrinkage.search(self.0.whole.spectrum())
    }
}

impl Criterion for Corner<'_> {
    fn curves(&self, grid: Vec<f64>) -> Result<Curves> {
        if !self.interpolates() {
            return curves(&self.0, (&grid, &grid), jagged_bends);
        }
        let search = self.search();
        let strengths: Vec<_> = grid.iter().flat_map(|&one| around(&search, one)).collect();
        curves(&self.0, (&grid, &strengths), |all| {
            all.as_chunks().0.iter().copied().map(bend).collect()
        })
    }

    fn assess(&self, strengths: &[f64], retention: Option<&Retention>) -> Result<Assessment> {
        self.0.assess(strengths, retention)
    }

    fn minimised(&self, strengths: &[f64]) -> Result<Option<Vec<f64>>> {
        if !self.interpolates() {
            return Ok(None);
        }
        let (Formula { whole, shrinkage, .. }, search) = (&self.0, self.search());
        let one = |(target, &strength): (usize, &f64)| {
            let response = whole.response(target)?;
            let path = shrinkage.path(&response, &around(&search, strength))?;
            Ok(bend([0, 1, 2].map(|at| norms(&response, &path[at]))))
        };
        strengths.par_iter().enumerate().map(one).collect::<Result<_>>().map(Some)
    }

    fn interpolates(&self) -> bool {
        !self.search().is_whole()
    }
}
