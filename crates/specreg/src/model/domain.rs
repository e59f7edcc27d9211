//! Whether a row is like those that the model was fitted on.

use spectral_core::Rows;
use spectral_fit::{Diagnosis, Domain};
use spectral_io::Training;

use super::Model;
use crate::{Error, Result};

/// Training rows are copied and judged about so many numbers at a time.
const BLOCK: usize = 1 << 18;

impl Model {
    /// What judges new rows. The first call learns it from a sample of the training rows, unless
    /// the model was loaded.
    pub fn domain(&self) -> Option<&Domain> {
        self.calibration.domain.get()
    }

    /// The same, with an error that says why a model may have none.
    pub fn require_domain(&self) -> Result<&Domain> {
        self.domain().ok_or_else(|| {
            Error::unsuitable(
                "the model has no limits for T² and Q: it was saved by an earlier release, or fitted on \
                 fewer than 5 rows, on a sparse matrix with no common column, or on summaries alone",
            )
        })
    }

    /// The training rows that the domain was learnt from, which are at most a thousand, each as it
    /// was judged when held out. Rows are numbered as in the input.
    pub fn training_distances(&self) -> Vec<(usize, Diagnosis)> {
        let held_out = self.domain().into_iter().flat_map(Domain::held_out);
        self.calibration.sampled.iter().copied().zip(held_out).collect()
    }

    /// Gives `visit` the number in the input and the diagnosis of each row of the `training` data
    /// that this model was fitted on, in order. No row is judged by components that it helped to make.
    pub fn diagnose_training(
        &self,
        training: &Training,
        mut visit: impl FnMut(usize, Diagnosis) -> Result<()>,
    ) -> Result<()> {
        let (domain, sampled) = (self.require_domain()?, self.training_distances());
        let (mut first, mut outcome) = (0, Ok(()));
        let scanned = training.batches()[0].scan(&mut |block| {
            let (all, width): (Vec<_>, _) = ((0..block.total_rows()).collect(), block.features());
            for rows in all.chunks((BLOCK / width.max(1)).max(64)) {
                let judged = domain.diagnose(block.copy(rows, 0..width)?.as_ref())?;
                outcome = rows.iter().zip(judged).try_for_each(|(row, own)| {
                    let row = training.original_row(first + row);
                    let place = sampled.binary_search_by_key(&row, |one| one.0);
                    visit(row, place.map_or(own, |at| sampled[at].1))
                });
                if outcome.is_err() {
                    return Err(spectral_core::Error::Interrupted);
                }
            }
            first += all.len();
            Ok(())
        });
        outcome.and(scanned.map_err(Error::from))
    }
}
