//! One member of the stack: how it is fitted, and how it predicts.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use spectral_core::{Error, MatRef, Result};

use crate::relevance::Relevance;
use crate::ridge::{Ridge, times};
use crate::shape::{Shape, scaled};
use crate::training::{Training, select_rows, spaced};
use crate::view::Viewed;
use crate::warp::Warp;
use crate::{linear, penalty};

/// Up to so many rows, several fits run at once. Larger ones take turns, each on all threads.
pub(crate) const SIDE_BY_SIDE: usize = 1000;
/// Scales are learnt from at most this many rows.
const LEARNT_ROWS: usize = 1500;
/// Rows that are predicted at once.
const BLOCK: usize = 256;

/// How the columns' scales are set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scales {
    /// All alike, with the kernel this many median distances wide.
    Equal(f64),
    /// Each from the response.
    Learnt,
    /// All zero, which leaves the mean and any fixed columns.
    Zero,
}

/// A member that is yet to be fitted.
#[derive(Clone, Copy)]
pub(crate) struct Candidate<'a> {
    pub viewed: &'a Viewed,
    pub shape: Shape,
    pub scales: Scales,
    pub is_warped: bool,
}

/// A kernel ridge on all the training rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fit {
    pub scales: Vec<f64>,
    pub penalty: f64,
    /// For the linear kernel, these are the coefficients of the scaled columns.
    pub dual: Vec<f64>,
    pub fixed_coefficients: Vec<f64>,
}

/// A fitted candidate, with each row's residual under a fit and scales that did not see it.
pub(crate) struct Fitted<'a> {
    pub candidate: Candidate<'a>,
    /// One for each fold in which scales were learnt. Their predictions are averaged.
    pub fits: Vec<Fit>,
    pub warp: Option<Warp>,
    pub residuals: Vec<f64>,
}

impl<'a> Candidate<'a> {
    pub fn new(viewed: &'a Viewed, shape: Shape, scales: Scales) -> Self {
        Self { viewed, shape, scales, is_warped: false }
    }

    /// The same, fitted to the logarithm of a skewed response.
    pub fn warped(self) -> Self {
        Self { is_warped: true, ..self }
    }

    /// Whether it is linear in the columns themselves.
    pub fn is_line(&self) -> bool {
        self.shape == Shape::Linear && self.viewed.name == Viewed::RAW && !self.is_warped
    }

    pub fn name(&self) -> String {
        let scales = match self.scales {
            Scales::Zero => return "the mean".into(),
            _ if self.shape == Shape::Linear => String::new(),
            Scales::Equal(width) => format!(", width {width}"),
            Scales::Learnt => ", learnt scales".into(),
        };
        let warp = if self.is_warped { ", log response" } else { "" };
        format!("{} on {}{scales}{warp}", self.shape.name(), self.viewed.name)
    }

    /// Fits the rows `x` of the view. `None` if rounding defeats it, or it wants a warp and the
    /// response needs none.
    pub fn fit(self, x: MatRef<'_, f64>, training: &Training) -> Option<Fitted<'a>> {
        if !self.is_warped {
            return self.fit_response(x, training);
        }
        let (warp, warped) = Warp::learn(training)?;
        let fitted = self.fit_response(x, &warped)?;
        let predicted: Vec<_> =
            warped.y.iter().zip(&fitted.residuals).map(|(t, e)| t - e).collect();
        let warp = warp.corrected(&warped, &predicted);
        let residuals = training.y.iter().zip(predicted).map(|(y, t)| y - warp.undo(t)).collect();
        Some(Fitted { warp: Some(warp), residuals, ..fitted })
    }

    fn fit_response(self, x: MatRef<'_, f64>, training: &Training) -> Option<Fitted<'a>> {
        let matrix = |scales: &[f64]| self.shape.kernel().within(scaled(x, scales).as_ref());
        let alone = |ridge, scales| {
            let (fit, residuals) = Fit::new(ridge, scales);
            Some(Fitted { candidate: self, fits: vec![fit], warp: None, residuals })
        };
        match self.scales {
            Scales::Zero => {
                return alone(linear::tune(x.subcols(0, 0), training)?, vec![0.0; x.ncols()]);
            }
            Scales::Equal(width) => {
                let scales = vec![self.shape.scale(x, width); x.ncols()];
                let ridge = match self.shape {
                    Shape::Linear => linear::tune(scaled(x, &scales).as_ref(), training),
                    _ => penalty::tune(&matrix(&scales), training),
                };
                return alone(ridge?, scales);
            }
            Scales::Learnt => {}
        }
        // Scales that saw a row would flatter its residual, so each fold's come from the others.
        let folds = folds(training);
        let of_fold = |fold| {
            let (held_out, rest) = training.fold(fold, folds);
            let rows: Vec<_> = spaced(rest.len(), LEARNT_ROWS).iter().map(|&i| rest[i]).collect();
            let learnt = Relevance::learn(
                self.shape,
                select_rows(x, &rows).as_ref(),
                &self.viewed.sources,
                &training.select(&rows),
            );
            let matrix = matrix(&learnt.scales);
            let mut ridge = penalty::at_least(&matrix, training, learnt.penalty)?;
            // The likelihood takes rows for independent, so its penalty is too small for groups.
            if training.group_ranges().count() < training.len() {
                ridge = penalty::descend(&matrix, training, ridge);
            }
            Some((held_out, Fit::new(ridge, learnt.scales)))
        };
        let (mut fits, mut residuals) = (Vec::new(), vec![0.0; training.len()]);
        let each: Option<Vec<_>> = if training.len() <= SIDE_BY_SIDE {
            (0..folds).into_par_iter().map(of_fold).collect()
        } else {
            (0..folds).map(of_fold).collect()
        };
        for (held_out, (fit, of_all)) in each? {
            held_out.into_iter().for_each(|i| residuals[i] = of_all[i]);
            fits.push(fit);
        }
        Some(Fitted { candidate: self, fits, warp: None, residuals })
    }
}

/// With more rows, fewer folds leave enough to learn from.
fn folds(training: &Training) -> usize {
    let wanted = match training.len() {
        ..=600 => 4,
        601..=1500 => 3,
        _ => 2,
    };
    wanted.min(training.group_ranges().count())
}

impl Fit {
    fn new(ridge: Ridge, scales: Vec<f64>) -> (Self, Vec<f64>) {
        let Ridge { penalty, dual, fixed_coefficients, residuals, .. } = ridge;
        (Self { scales, penalty, dual, fixed_coefficients }, residuals)
    }

    /// Predictions for the rows `x`, given the training rows in the same view, without the part of
    /// the fixed columns.
    pub fn predict(
        &self,
        shape: Shape,
        x: MatRef<'_, f64>,
        training: MatRef<'_, f64>,
    ) -> Result<Vec<f64>> {
        Error::check_length("scales", self.scales.len(), "columns", x.ncols())?;
        let (x, training) = (scaled(x, &self.scales), scaled(training, &self.scales));
        let terms = if shape == Shape::Linear { x.ncols() } else { training.nrows() };
        Error::check_length("coefficients", self.dual.len(), "terms", terms)?;
        if shape == Shape::Linear {
            return Ok(times(x.as_ref(), &self.dual));
        }
        let (kernel, mut predictions) = (shape.kernel(), vec![0.0; x.nrows()]);
        predictions.par_chunks_mut(BLOCK).enumerate().for_each(|(block, sums)| {
            let values = kernel.between(x.subrows(block * BLOCK, sums.len()), training.as_ref());
            sums.iter_mut()
                .zip(times(values.as_ref(), &self.dual))
                .for_each(|(sum, part)| *sum += part);
        });
        Ok(predictions)
    }
}
