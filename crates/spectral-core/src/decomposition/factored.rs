//! Ridge from the side of the rows, with a Cholesky factor of XXᵀ + λI for each of a few
//! penalties in the place of any eigenproblem.
//!
//! With M = (XXᵀ + λI)⁻¹ the coefficients are XᵀMy, and row i has the leave-one-out residual
//! (My)ᵢ/Mᵢᵢ.

use std::sync::{Arc, Mutex, PoisonError};

use faer::{Mat, MatRef};
use rayon::prelude::*;
use spectral_linalg::{self as linalg, Shifted, Solved, Stop};

use super::frame::Frame;
use super::left::MANY_TARGETS;
use super::pass::Pass;
use super::{Decomposition, Right, implicit, polish, trust};
use crate::{
    Data, Error, GRAM_CONDITION, Method, Need, Responses, Result, Route, Spectrum, Structure,
};

/// Matrix products of so many n³ operations take as long as one factor with its inverse's diagonal,
/// and as the tridiagonal form that serves any number of penalties.
const FACTOR_COST: f64 = 0.85;
const TRIDIAGONAL_COST: f64 = 3.8;

/// A penalty, with My and the diagonal of M less the intercept's part.
type Fit = Arc<(f64, Solved)>;

/// XXᵀ + μqqᵀ, ready for solves. Centring leaves no component along q = √w, so μ, the mean
/// eigenvalue, keeps the matrix well conditioned and changes nothing else.
#[derive(Debug)]
pub(super) struct Factored {
    lower: Mat<f64>,
    /// μ, and the square of each entry of q as a unit vector. They are zero without centring.
    level: (f64, Vec<f64>),
    /// The smallest and the largest eigenvalue, to within a small factor.
    pub range: (f64, f64),
    /// The responses, centred and weighted.
    y: Mat<f64>,
    /// The penalties that have been asked for so far, since each has taken a Cholesky factor.
    fits: Mutex<Vec<Fit>>,
}

/// Whether the side of the rows serves ridge in less time than singular vectors do, and in little
/// more memory. Costs are in operations of a matrix product.
pub(super) fn pays(data: &Data<'_>, method: &Method, structure: &Structure) -> bool {
    let is_plain =
        method.route == Route::Gram && method.emphasis.is_none() && *structure == Structure::new();
    let (Some(penalties), Need::Ridge { .. }, true) = (method.penalties, method.need, is_plain)
    else {
        return false;
    };
    let [n, p, targets, count] =
        [data.len(), data.features(), data.targets(), penalties].map(|size| size as f64);
    // A decomposition compresses a long path to about eight penalties.
    let (order, products) = (n.min(p), 2.0 + count.min(8.0));
    let passes = if n > p { 3.0 * n * p * p + 4.0 * p * p * targets } else { n * n * p };
    let decomposed = passes + 6.0 * order.powi(3) + 2.0 * n * order * targets * products;
    // Triangular solves run at two thirds of the rate of products.
    let solves = n * targets * (3.0 * n * count + 2.0 * p);
    n <= 1.6 * p
        && !trust::is_small(data.len(), data.features())
        && if has_few_penalties(method) {
            count * targets <= 3.0 * n
        } else {
            data.targets() < MANY_TARGETS
        }
        && n * n * (p + n * (FACTOR_COST * count).min(TRIDIAGONAL_COST)) + solves < decomposed
}

/// Whether a factor for each takes less time than a tridiagonal form.
pub(super) fn has_few_penalties(method: &Method) -> bool {
    method.penalties.is_some_and(|count| FACTOR_COST * (count as f64) < TRIDIAGONAL_COST)
}

impl Factored {
    /// From the lower triangle of XXᵀ, which comes back if the route would lose too many digits. It
    /// does so too if one row has most of the weight: the intercept's part of M would cancel the rest.
    pub fn new(
        pass: &Pass<'_>,
        frame: &Frame,
        mut lower: Mat<f64>,
    ) -> Result<std::result::Result<Self, Mat<f64>>> {
        let (method, weights, stop) = (&pass.method, &pass.chunk.weights, pass.data.stop());
        let per_weight = f64::from(method.intercept) / weights.iter().sum::<f64>();
        let shares: Vec<_> = weights.iter().map(|weight| weight * per_weight).collect();
        let (Need::Ridge { penalty: least, condition }, ..=0.9) =
            (method.need, pass.deflation.most_leverage)
        else {
            return Ok(Err(lower));
        };
        let typical = lower.diagonal().column_vector().sum() / shares.len() as f64;
        let along: Vec<_> = shares.iter().map(|share| (typical * share).sqrt()).collect();
        for (j, by) in along.iter().enumerate() {
            let column = lower.col_as_slice_mut(j)[j..].iter_mut();
            column.zip(&along[j..]).for_each(|(entry, along)| *entry += along * by);
        }
        let largest = linalg::largest_eigenvalue(&lower)?;
        let floor = (largest / condition).max(frame.inherited());
        if floor >= least {
            match Shifted::new(&lower, least - floor, stop) {
                Err(linalg::Error::IllConditioned) => return Ok(Err(lower)),
                outcome => outcome?,
            };
        }
        let (y, fits) = (pass.responses().to_owned(), Mutex::default());
        let mut own = Self { lower, level: (typical, shares), range: (0.0, largest), y, fits };
        if largest > GRAM_CONDITION * least {
            let factor = Shifted::new(&own.lower, least, stop)?;
            own.range.0 = (factor.smallest()? - least).max(floor - least).max(0.0);
        }
        Ok(Ok(own))
    }

    /// The decomposition that has these factors for its vectors.
    pub fn finish(self, pass: Pass<'_>, frame: Frame) -> Decomposition<'_> {
        let (smallest, largest) = self.range;
        let responses = Responses {
            spectrum: Spectrum::default(),
            along: Mat::zeros(0, self.y.ncols()),
            outside: self.y.col_iter().map(|y| y.squared_norm_l2()).collect(),
            dimensions: frame.dimensions(),
            least_knee: f64::from(largest > GRAM_CONDITION * smallest) * largest / GRAM_CONDITION,
        };
        let (right, factored) = (Right::Implicit(pass.data), Some(Arc::new(self)));
        Decomposition {
            responses,
            frame,
            right,
            left: None,
            factored,
            route: Route::Gram,
            growth: 1.0,
        }
    }

    /// The fit at each penalty.
    pub fn fits(&self, penalties: &[f64], stop: Stop<'_>) -> Result<Vec<Fit>> {
        let cache = || self.fits.lock().unwrap_or_else(PoisonError::into_inner);
        let find = |penalty: &f64| cache().iter().find(|fit| fit.0 == *penalty).cloned();
        let mut new: Vec<_> = penalties.iter().copied().filter(|one| find(one).is_none()).collect();
        new.sort_by(f64::total_cmp);
        new.dedup();
        new.into_par_iter().with_max_len(1).try_for_each(|penalty| {
            let mut solved =
                Shifted::new(&self.lower, penalty, stop)?.solved(self.y.clone(), stop)?;
            let entries = solved.diagonal.iter_mut().zip(&self.level.1);
            entries.for_each(|(entry, share)| *entry -= share / (self.level.0 + penalty));
            cache().push(Arc::new((penalty, solved)));
            Ok::<_, Error>(())
        })?;
        Ok(penalties.iter().filter_map(find).collect())
    }

    /// The coefficients, with one penalty for each target. Those of `rough` penalties are corrected.
    pub fn ridge(
        &self,
        (frame, data): (&Frame, &Data<'_>),
        penalties: &[f64],
        rough: &[f64],
    ) -> Result<Mat<f64>> {
        let fits = self.fits(penalties, data.stop())?;
        let dual = Mat::from_fn(frame.rows, fits.len(), |i, t| fits[t].1.product[(i, t)]);
        let mut coefficients = implicit::from_dual(frame, data, dual.as_ref())?;
        if !rough.is_empty() {
            let solve = |gaps: Mat<f64>| self.solve(penalties, rough, gaps.as_ref(), data.stop());
            polish::from_rows_side((frame, data), penalties, dual, solve, &mut coefficients)?;
        }
        Error::check_finite("the coefficient matrix", coefficients.as_ref())?;
        Ok(coefficients)
    }

    /// Each target's M times its column of `right`, or zero if its penalty is not among the `rough`.
    fn solve(
        &self,
        penalties: &[f64],
        rough: &[f64],
        right: MatRef<'_, f64>,
        stop: Stop<'_>,
    ) -> Result<Mat<f64>> {
        let mut all = Mat::zeros(right.nrows(), right.ncols());
        for &penalty in rough {
            let own: Vec<_> = (0..right.ncols()).filter(|&t| penalties[t] == penalty).collect();
            let some = Mat::from_fn(right.nrows(), own.len(), |i, at| right[(i, own[at])]);
            let solved = Shifted::new(&self.lower, penalty, stop)?.solve(some, stop)?;
            own.iter().zip(solved.col_iter()).for_each(|(&t, one)| all.col_mut(t).copy_from(one));
        }
        Ok(all)
    }
}

impl Decomposition<'_> {
    /// Whether it has factors in the place of singular vectors, as [`Method::only_ridge`] allows.
    /// It then serves ridge alone, and any other use fails with [`Error::IllConditioned`].
    pub fn is_factored(&self) -> bool {
        self.factored.is_some()
    }
}
