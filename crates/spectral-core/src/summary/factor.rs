//! The part of a summary that stands in for the rows.

use faer::reborrow::ReborrowMut;
use faer::{MatMut, MatRef};

use super::{Split, householder};
use crate::Route;
use spectral_linalg as linalg;

/// | route | `square` | `cross` | `rest` |
/// |---|---|---|---|
/// | Gram | the lower triangle of XᵀX | XᵀY | zero |
/// | QR | the upper triangle R | QᵀY | each target's sum of squares outside Q |
#[derive(Clone, Debug)]
pub(crate) struct Factor {
    pub route: Route,
    pub(super) size: usize,
    pub(super) square: Vec<f64>,
    pub(super) cross: Vec<f64>,
    pub rest: Vec<f64>,
}

impl Factor {
    pub fn empty(size: usize, targets: usize, route: Route) -> Self {
        let (square, cross) = (vec![0.0; size * size], vec![0.0; size * targets]);
        Self { route, size, square, cross, rest: vec![0.0; targets] }
    }

    pub fn square(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.square, self.size, self.size)
    }

    pub fn cross(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.cross, self.size, self.rest.len())
    }

    /// Takes in some rows. A `split` of `x` makes its Gram matrix faster.
    pub fn absorb(&mut self, x: MatRef<'_, f64>, y: MatRef<'_, f64>, split: Option<Split>) {
        let size = self.size;
        let square = MatMut::from_column_major_slice_mut(&mut self.square, size, size);
        let mut cross = MatMut::from_column_major_slice_mut(&mut self.cross, size, self.rest.len());
        match self.route {
            Route::Gram => {
                match split {
                    Some(split) => split.add_gram(square),
                    None => linalg::add_gram(square, x),
                }
                linalg::add_product_threaded(cross, x.transpose(), y, 1.0);
            }
            // Y goes through the same reflections. Projecting it afterwards, as Σ⁻¹VᵀXᵀy, would
            // square the condition number.
            Route::Qr => {
                let (mut x, mut y) = (x.to_owned(), y.to_owned());
                let taus = householder::absorb(square, x.as_mut());
                householder::apply(x.as_ref(), &taus, cross.rb_mut(), y.as_mut(), false);
                for (rest, left) in self.rest.iter_mut().zip(y.col_iter()) {
                    *rest += left.squared_norm_l2();
                }
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        let add =
            |own: &mut [f64], other: &[f64]| own.iter_mut().zip(other).for_each(|(a, b)| *a += b);
        match self.route {
            Route::Gram => {
                // Only the lower triangle is in use.
                let columns = self
                    .square
                    .chunks_mut(self.size.max(1))
                    .zip(other.square.chunks(self.size.max(1)));
                columns.enumerate().for_each(|(j, (own, other))| add(&mut own[j..], &other[j..]));
                add(&mut self.cross, &other.cross);
            }
            Route::Qr => {
                self.absorb(other.square(), other.cross(), None);
                add(&mut self.rest, &other.rest);
            }
        }
    }
}
