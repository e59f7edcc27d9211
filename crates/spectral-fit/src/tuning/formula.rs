//! GCV, SURE and evidence, which need the spectrum only.

use rayon::prelude::*;
use spectral_core::{Decomposition, Gain, Mat, Response, Result};
use spectral_risk::estimate::{gcv, log_evidence, noise_variance, sure, wiener};

use super::{Curves, Shrinker};
use crate::Rule;

pub(crate) struct Formula<'a> {
    pub rule: Rule,
    pub whole: &'a Decomposition<'a>,
}

/// What is minimised, and the mean squared error that goes with it.
pub(crate) struct Verdict {
    pub criterion: f64,
    pub mse: f64,
}

impl Formula<'_> {
    /// The noise variance, if the rule needs it. Where least squares interpolates, it comes from
    /// the evidence.
    pub fn noise(&self, response: &Response<'_>) -> f64 {
        match self.rule {
            Rule::Sure => {
                noise_variance(response).unwrap_or_else(|| wiener(response).noise_sd().powi(2))
            }
            _ => 0.0,
        }
    }

    /// A filter that reaches 1 implies an improper prior. If it is `bounded`, its evidence is that
    /// of the best finite bound on the prior's variance.
    pub fn verdict(
        &self,
        response: &Response<'_>,
        gains: &[Gain],
        noise: f64,
        bounded: bool,
    ) -> Verdict {
        let (rows, weight) = (self.whole.rows(), self.whole.weight());
        let squares = match self.rule {
            Rule::Sure => sure(response, gains, rows, noise),
            Rule::Evidence => {
                let floors = (1..=16).filter(|_| bounded).map(|digits| 0.1_f64.powi(digits));
                let better = |best: (f64, f64), other: (f64, f64)| {
                    if other.0 > best.0 { other } else { best }
                };
                let at = |floor| log_evidence(response, gains, floor);
                let (evidence, variance) = floors.map(at).fold(at(0.0), better);
                // The posterior predictive variance at the training rows, s²(1 + df/n).
                let freedom = gains.iter().map(|gain| gain.kept()).sum::<f64>()
                    + (rows - response.dimensions()) as f64;
                return Verdict {
                    criterion: -evidence,
                    mse: variance * (rows as f64 + freedom) / weight,
                };
            }
            _ => gcv(response, gains, rows),
        };
        Verdict { criterion: squares / weight, mse: squares / weight }
    }

    fn is_bounded(&self, shrinker: &Shrinker) -> bool {
        match shrinker {
            Shrinker::Fixed(_, Some(spec)) if matches!(spec.name(), "ols" | "pcr") => true,
            _ => shrinker.search(self.whole.spectrum()).is_whole(),
        }
    }

    pub fn curves(&self, shrinker: &Shrinker, grid: Vec<f64>) -> Result<Curves> {
        let (responses, bounded) = (self.whole.responses(), self.is_bounded(shrinker));
        let first = shrinker.path(&responses.target(0)?, &grid)?;
        let one = |target| -> Result<Vec<f64>> {
            let response = responses.target(target)?;
            let own = matches!(shrinker, Shrinker::Pls(_))
                .then(|| shrinker.path(&response, &grid))
                .transpose()?;
            let noise = self.noise(&response);
            let criterion =
                |gains: &Vec<Gain>| self.verdict(&response, gains, noise, bounded).criterion;
            Ok(own.as_ref().unwrap_or(&first).iter().map(criterion).collect())
        };
        let each = (0..responses.targets()).into_par_iter().map(one).collect::<Result<Vec<_>>>()?;
        let errors = Mat::from_fn(grid.len(), each.len(), |at, target| each[target][at]);
        // A mean of n Gaussian squares has the relative error √(2/n). One standard error of a
        // parameter costs half a unit of log likelihood.
        let relative = (2.0 / self.whole.rows() as f64).sqrt();
        let spread = |at, target| {
            if self.rule == Rule::Evidence { 0.5 } else { relative * errors[(at, target)] }
        };
        Ok(Curves { standard_errors: Mat::from_fn(grid.len(), each.len(), spread), grid, errors })
    }

    pub fn verdicts(&self, shrinker: &Shrinker, strengths: &[f64]) -> Result<Vec<Verdict>> {
        let bounded = self.is_bounded(shrinker);
        shrinker.map(self.whole.responses(), strengths, |_, response, gains| {
            self.verdict(response, gains, self.noise(response), bounded)
        })
    }
}
