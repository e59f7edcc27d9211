//! One kernel with learnt scales, for more rows than a stack can hold.

use serde::{Deserialize, Serialize};
use spectral_core::{Data, Error, Mat, MatRef, Result};

use crate::penalty;
use crate::relevance::Relevance;
use crate::shape::{Shape, scaled};
use crate::stacking::Stacking;
use crate::view::{View, Viewed};

/// Scales are learnt from so many of the first targets.
const TARGETS: usize = 4;

/// A kernel of the columns that are not fixed, in their own units.
///
/// A model file holds this type as it is, so its fields can't change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LearntKernel {
    view: View,
    shape: Shape,
    scales: Vec<f64>,
}

impl Stacking {
    /// Learns a scale for each column from a sample of a thousand rows or two, under the kernel
    /// that predicts them best. Several targets share the root mean square of their scales.
    pub fn learn_kernel(&self, data: &Data<'_>) -> Result<LearntKernel> {
        let arranged = self.arrange(data)?;
        let standard = Viewed::raw(arranged.x.as_ref()).standardised(&arranged.base, true)?;
        let viewed = standard.half_ranked(&arranged.base)?.clipped()?;
        let targets = 0..data.y().ncols().min(TARGETS);
        let responses: Vec<_> =
            targets.map(|target| self.response(data, &arranged, target).0).collect();
        let learn = |shape: Shape| {
            let (mut squares, mut error) = (vec![0.0; viewed.x.ncols()], 0.0);
            for training in &responses {
                let Relevance { scales, penalty } =
                    Relevance::learn(shape, viewed.x.as_ref(), &viewed.sources, training);
                let matrix = shape.kernel().within(scaled(viewed.x.as_ref(), &scales).as_ref());
                error += penalty::at_least(&matrix, training, penalty)
                    .map_or(f64::INFINITY, |fit| fit.error);
                squares.iter_mut().zip(scales).for_each(|(sum, scale)| *sum += scale * scale);
            }
            let scales = squares.iter().map(|sum| (sum / responses.len() as f64).sqrt()).collect();
            (error, LearntKernel { view: viewed.view.clone(), shape, scales })
        };
        let (smooth, rough) = rayon::join(|| learn(Shape::Matern3), || learn(Shape::Rational));
        Ok(if rough.0 < smooth.0 { rough.1 } else { smooth.1 })
    }
}

impl LearntKernel {
    /// What it is, in words.
    pub fn name(&self) -> String {
        format!("{} on half-ranked columns, learnt scales", self.shape.name())
    }

    /// The scale of each column, relative to the largest.
    pub fn column_weights(&self) -> Vec<f64> {
        let largest = self.scales.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        self.scales.iter().map(|scale| scale / largest).collect()
    }

    /// The matrix of its values between the rows of `a` and those of `b`.
    pub fn between(&self, a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let seen = |x| {
            let viewed = self.view.apply(x)?;
            Error::check_length("columns", viewed.ncols(), "scales", self.scales.len())?;
            Ok::<_, Error>(scaled(viewed.as_ref(), &self.scales))
        };
        Ok(self.shape.kernel().between(seen(a)?.as_ref(), seen(b)?.as_ref()))
    }
}
