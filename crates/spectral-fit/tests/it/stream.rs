//! Rows in memory, passed off as a stream.

use spectral_fit::spectral_core::Shape;
use spectral_fit::{Data, Result, Rows};

/// Some rows, and the number in each block.
pub struct Stream<'a>(pub Data<'a>, pub usize);

impl Stream<'_> {
    pub fn blocks(&self) -> impl Iterator<Item = Data<'_>> {
        let Self(all, step) = self;
        (0..all.total_rows()).step_by(*step).map(move |start| {
            let rows = start..all.total_rows().min(start + step);
            let (x, y) = (all.x().get(rows.clone(), ..), all.y().get(rows.clone(), ..));
            let mut block = Data::new(x, y).unwrap().starting_at(start);
            if let Some(weights) = all.weights() {
                block = block.with_weights(&weights[rows.clone()]).unwrap();
            }
            if let Some(groups) = all.groups() {
                block = block.with_groups(&groups[rows]).unwrap();
            }
            block
        })
    }
}

impl Rows for Stream<'_> {
    fn shape(&self) -> Shape {
        self.0.shape()
    }

    fn scan(&self, visit: &mut dyn FnMut(&Data<'_>) -> Result<()>) -> Result<()> {
        self.blocks().try_for_each(|block| visit(&block))
    }
}
