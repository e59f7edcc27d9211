//! Rows that Python gives again at every pass, a block at a time.

use pyo3::prelude::*;
use spectral_core::{Data, Error, Shape};

use crate::arrays::Rows;
use crate::error::Result;

/// An iterable of `specreg._arrays.Rows`.
pub struct Passes {
    blocks: Py<PyAny>,
    shape: Shape,
}

impl Passes {
    pub fn new(passes: Bound<'_, PyAny>) -> Result<Self> {
        let rest: Rows<'_> = passes.getattr("rest")?.extract()?;
        let mut shape = spectral_core::Rows::shape(&rest.data()?);
        shape.features = passes.getattr("columns")?.extract()?;
        Ok(Self { blocks: passes.unbind(), shape })
    }
}

impl spectral_core::Rows for Passes {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn scan(
        &self,
        visit: &mut dyn FnMut(&Data<'_>) -> spectral_core::Result<()>,
    ) -> spectral_core::Result<()> {
        // `visit` can't be sent through `detach`, and holding the GIL while it works would keep
        // Ctrl-C from being seen. So each block is copied out.
        let failed = |error: PyErr| Error::Source(Box::new(error));
        let blocks = Python::attach(|py| self.blocks.bind(py).try_iter().map(Bound::unbind));
        let (blocks, mut first_row) = (blocks.map_err(failed)?, 0);
        let next = |py: Python<'_>| -> PyResult<Option<Block>> {
            let Some(block) = blocks.bind(py).clone().next().transpose()? else { return Ok(None) };
            Ok(Some(Block::of(&block.extract::<Rows<'_>>()?.data()?)))
        };
        while let Some(block) = Python::attach(next).map_err(failed)? {
            visit(&block.data()?.starting_at(first_row))?;
            first_row += block.y.nrows();
        }
        Ok(())
    }
}

struct Block {
    x: spectral_core::Mat<f64>,
    y: spectral_core::Mat<f64>,
    weights: Option<Vec<f64>>,
    groups: Option<Vec<u64>>,
}

impl Block {
    fn of(data: &Data<'_>) -> Self {
        Self {
            x: data.x().to_owned(),
            y: data.y().to_owned(),
            weights: data.weights().map(<[f64]>::to_vec),
            groups: data.groups().map(<[u64]>::to_vec),
        }
    }

    fn data(&self) -> spectral_core::Result<Data<'_>> {
        let mut data = Data::new(self.x.as_ref(), self.y.as_ref())?;
        if let Some(weights) = &self.weights {
            data = data.with_weights(weights)?;
        }
        self.groups.as_deref().into_iter().try_fold(data, Data::with_groups)
    }
}
