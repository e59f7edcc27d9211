//! Classes as responses: a column of zeros and ones for each.

use spectral_core::{Data, Mat, MatRef, Rows, Shape};

use super::{Batch, Training};

/// The rows of a [`Training`] whose target holds classes, with an indicator of each as Y.
#[derive(Debug)]
pub struct Indicators<'a> {
    batch: Batch<'a>,
    classes: usize,
    /// Of all the rows, unless they are streamed.
    held: Option<Mat<f64>>,
}

fn indicators(indices: MatRef<'_, f64>, classes: usize) -> Mat<f64> {
    Mat::from_fn(indices.nrows(), classes, |row, class| (indices[(row, 0)] == class as f64).into())
}

impl Training {
    /// The rows with one response for each of the [`classes`](Self::classes), if there are any.
    pub fn indicators(&self) -> Option<Indicators<'_>> {
        let (classes, batch) = (self.classes()?.len(), self.batches()[0]);
        let held = batch.in_memory().map(|data| indicators(data.y(), classes));
        Some(Indicators { batch, classes, held })
    }
}

impl Rows for Indicators<'_> {
    fn shape(&self) -> Shape {
        let mut shape = self.batch.shape();
        shape.targets = self.classes;
        shape
    }

    fn scan(
        &self,
        visit: &mut dyn FnMut(&Data<'_>) -> spectral_core::Result<()>,
    ) -> spectral_core::Result<()> {
        self.batch.scan(&mut |block| {
            let y = indicators(block.y(), self.classes);
            visit(&block.clone().with_responses(y.as_ref())?)
        })
    }

    fn in_memory(&self) -> Option<Data<'_>> {
        self.batch.in_memory()?.with_responses(self.held.as_ref()?.as_ref()).ok()
    }
}
