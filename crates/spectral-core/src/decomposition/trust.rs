//! How far a Gram matrix can be trusted.
//!
//! Forming and solving one is exact for a matrix that is off by about εd₁, where d₁ is the largest
//! eigenvalue. That changes ridge by a relative εd₁/(dᵣ + λ). So a large penalty makes up for a
//! small dᵣ, and so does any filter that falls to zero below its knee as ridge does.

use crate::route::{GRAM_CONDITION, RANK_CONDITION};
use crate::{Method, Need};

/// Whether Householder QR of a matrix of this size takes only about a millisecond.
pub(super) fn is_small(rows: usize, columns: usize) -> bool {
    (rows.min(columns) as f64).powi(2) * (rows.max(columns) as f64) < 64_f64.powi(3)
}

/// The faster routes that suit an ill-conditioned design.
#[derive(Clone, Copy)]
pub(super) struct Shortcuts {
    /// What the first Gram matrix has to give.
    pub need: Need,
    /// Whether a second one may settle the weak directions.
    pub second_gram: bool,
}

impl Shortcuts {
    /// For so many `rows`, and prepared columns with these `norms`, none of them zero.
    pub fn new(method: &Method, rows: usize, mut norms: Vec<f64>) -> Self {
        if is_small(rows, norms.len()) {
            return Self { need: Need::Everything, second_gram: false };
        }
        // Columns of very different sizes need the routes whose errors are relative to each. If
        // most are far below the largest, a useful penalty is too. Emphasis always makes a few
        // columns tiny, but those are the ones that are meant not to count.
        norms.sort_unstable_by(f64::total_cmp);
        let within = |ratio: f64, at: usize| norms[at] * ratio >= norms[norms.len() - 1];
        let mostly_alike = within(1e2, norms.len() / 2);
        Self {
            need: if mostly_alike { method.need } else { Need::Everything },
            second_gram: within(1e3, 0) || mostly_alike && method.emphasis.is_some(),
        }
    }

    /// Whether an ill-conditioned Gram matrix could be of any use.
    pub fn any(self) -> bool {
        self.need != Need::Everything || self.second_gram
    }

    /// The least knee at which these ill-conditioned eigenvalues hold, if they meet the need.
    /// `inherited` is the eigenvalue that the rounding of X itself could make.
    ///
    /// Those below rounding are raised to it. Dropping them would be wrong: the response along
    /// such a direction can be as large as √ε.
    pub fn least_knee(self, eigenvalues: &mut [f64], inherited: f64) -> Option<f64> {
        let (&largest, &smallest) = eigenvalues.first().zip(eigenvalues.last())?;
        let enough = match self.need {
            Need::Ridge { penalty, condition } => {
                largest > 0.0
                    && largest <= condition * (smallest + penalty)
                    && inherited <= smallest + penalty
            }
            Need::Rank => smallest * RANK_CONDITION > largest && smallest > inherited,
            Need::Everything => false,
        };
        enough.then(|| {
            eigenvalues.iter_mut().for_each(|value| *value = value.max(f64::EPSILON * largest));
            largest / GRAM_CONDITION
        })
    }
}
