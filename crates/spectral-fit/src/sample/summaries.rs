//! One summary for each fold, for rows that can't be replayed.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use spectral_core::{Data, Error, Result, Route, Summary};

use super::Folds;
use crate::{Regression, Rule};

/// The most folds that get a summary each.
const MOST_FOLDS: usize = 1000;

/// Rows that were seen once, as one [`Summary`] for each fold. Those of disjoint rows merge, so
/// pieces can be summarised where they are, and fitted by [`Regression::fit_summaries`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FoldSummaries {
    pub(crate) parts: Vec<Summary>,
    pub(crate) grouped: bool,
    pub(crate) intercept: bool,
}

impl FoldSummaries {
    /// The number of rows of positive weight.
    pub fn rows(&self) -> usize {
        self.parts.iter().map(Summary::rows).sum()
    }

    /// Takes in the summaries of other rows, made with the same settings.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        Error::check_length("folds", other.parts.len(), "so far", self.parts.len())?;
        self.grouped |= other.grouped;
        self.parts.par_iter_mut().zip(&other.parts).try_for_each(|(own, other)| own.merge(other))
    }
}

impl Regression {
    /// Summarises a piece of the data, which starts at row `first_row` of the whole. QR is used
    /// from the start, since the rows won't come again.
    ///
    /// Folds are shuffled. A group's fold follows from its label, which must be the same in every
    /// piece.
    pub fn summarise(&self, piece: &Data<'_>, first_row: usize) -> Result<FoldSummaries> {
        if !self.shuffle || self.splits.is_some() {
            let why = "rows that arrive in pieces can only be dealt to shuffled folds";
            return Err(Error::Unsuitable(format!("{why}; give a number of folds")));
        }
        let count = match self.rule {
            None | Some(Rule::Cv) => self.folds.unwrap_or(10),
            Some(Rule::Holdout) => self.folds.unwrap_or(5),
            Some(Rule::Loo) => return Err(super::needs_rows("leave-one-out")),
            Some(_) => 1,
        };
        if !(1..=MOST_FOLDS).contains(&count) {
            return Err(Error::setting("the number of folds", count, format!("2 to {MOST_FOLDS}")));
        }
        let (features, targets) = (piece.x().ncols(), piece.y().ncols());
        crate::memory::check_summaries(self, features, targets, count)?;
        let mut parts =
            vec![self.method().route(Route::Qr).empty_summary(features, targets); count];
        let piece = piece.clone().starting_at(first_row).with_stop(&self.stop);
        absorb(&mut parts, &piece, &Folds::unbounded(count, self.seed).labels(&piece, first_row))?;
        Ok(FoldSummaries { parts, grouped: piece.groups().is_some(), intercept: self.intercept })
    }
}

/// Gives each row of a block to the summary of its fold.
pub(super) fn absorb(parts: &mut [Summary], block: &Data<'_>, labels: &[u32]) -> Result<()> {
    let one = |(fold, part): (usize, &mut Summary)| {
        part.absorb(&block.filter(|row| labels[row] == fold as u32))
    };
    if let Err(error) = parts.par_iter_mut().enumerate().try_for_each(one) {
        // Whichever fold failed first, the message names the first bad value of the block.
        return block.check_finite().and(Err(error));
    }
    Ok(())
}
