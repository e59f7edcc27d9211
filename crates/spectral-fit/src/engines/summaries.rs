//! One summary for each fold, for rows that can't be replayed.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use spectral_core::{Data, Error, Result, Shape, Summary};

/// Rows that were seen once, as one [`Summary`] for each fold. Those of disjoint rows merge, so
/// pieces can be summarised where they are, and fitted by [`fit_summaries`](crate::Regression::fit_summaries).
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

    /// The size of the rows that were summarised.
    pub(crate) fn shape(&self) -> Shape {
        let (features, targets) =
            self.parts.first().map_or((0, 0), |one| (one.features(), one.targets()));
        Shape::new(self.rows(), features, targets).with_groups(self.grouped)
    }

    /// Takes in the summaries of other rows, made with the same settings.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        Error::check_length("folds", other.parts.len(), "so far", self.parts.len())?;
        self.grouped |= other.grouped;
        self.parts.par_iter_mut().zip(&other.parts).try_for_each(|(own, other)| own.merge(other))
    }
}

/// Gives each row of a block to the summary of its fold.
pub(crate) fn absorb(parts: &mut [Summary], block: &Data<'_>, labels: &[u32]) -> Result<()> {
    let one = |(fold, part): (usize, &mut Summary)| {
        part.absorb(&block.filter(|row| labels[row] == fold as u32))
    };
    if let Err(error) = parts.par_iter_mut().enumerate().try_for_each(one) {
        // Whichever fold failed first, the message names the first bad value of the block.
        return block.check_finite().and(Err(error));
    }
    Ok(())
}
