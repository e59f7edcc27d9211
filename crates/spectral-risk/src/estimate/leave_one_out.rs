//! Exact leave-one-out for ridge and least squares, in one pass over the rows.

use spectral_core::filter::Ridge;
use spectral_core::linalg::{self, multiply, multiply_into, vectorised};
use spectral_core::{Decomposition, Error, Mat, Projection, Result, Rows};

use super::table::Table;

/// The residual of each row under a ridge fit to all the others, e/(1 − h), with the intercept
/// refitted and the column scales held at their full-data values.
///
/// Both e and 1 − h are a part outside the singular vectors plus λ Σ u c/(σ² + λ) or
/// λ Σ u²/(σ² + λ), so neither is a difference that cancels when λ is small. A row that least
/// squares fits exactly, as every row of wide data, has no outside parts. λ then divides out, and
/// the ratio that is left holds at λ = 0 too.
pub struct LeaveOneOut<'a> {
    decomposition: &'a Decomposition<'a>,
    rows: &'a dyn Rows,
    /// c/σ: the coordinates of least squares.
    solution: Mat<f64>,
}

/// Mean squared errors, with one row a penalty and one column a target.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PathErrors {
    /// Σ w e²/Σ w. It is infinite where a row can't be left out.
    pub mean: Mat<f64>,
    /// The standard error of that mean.
    pub standard_error: Mat<f64>,
}

/// Some consecutive rows, each left out in turn.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LeftOut {
    /// The index of each row in its source.
    pub rows: Vec<usize>,
    /// The weight of each row.
    pub weights: Vec<f64>,
    /// y, one column a target.
    pub observed: Mat<f64>,
    /// y less its prediction from the other rows.
    pub residuals: Mat<f64>,
}

/// Penalties as a table T = (σ²ₘᵢₙ + λ)/(σ² + λ), which lies in (0, 1] whatever λ is.
struct Penalties {
    /// λ/(σ²ₘᵢₙ + λ), which turns T into 1 − g.
    shares: Vec<f64>,
    /// The error that 1 − h may have at each penalty.
    rounding: Vec<f64>,
    /// Whether the inside parts stand so far above rounding that a residual's outside part can be
    /// counted even where the leverage's is too small to see. The first is about the square root
    /// of the second, and a kernel's weakest directions leave both.
    damped: Vec<bool>,
    /// Whether every row is known to have no outside parts.
    interpolates: bool,
    /// T/σ², and a last column of 1/σ².
    leverage: Mat<f64>,
}

/// For one block, residual = outside · `of_outside` + inside · `of_inside`.
struct Block {
    squares: Mat<f64>,
    outside: Mat<f64>,
    of_outside: Mat<f64>,
    of_inside: Mat<f64>,
}

impl Default for Block {
    fn default() -> Self {
        Self {
            squares: Mat::new(),
            outside: Mat::new(),
            of_outside: Mat::new(),
            of_inside: Mat::new(),
        }
    }
}

impl<'a> LeaveOneOut<'a> {
    /// For a decomposition and the `rows` that it was made from, of which there must be two.
    pub fn new(decomposition: &'a Decomposition<'a>, rows: &'a dyn Rows) -> Result<Self> {
        if decomposition.rows() < 2 {
            return Err(Error::setting("the number of rows", 1, "at least 2 to leave one out"));
        }
        let sigma = decomposition.spectrum().singular_values();
        let mut solution = decomposition.responses().along().to_owned();
        linalg::scale_rows(&mut solution, &sigma.iter().map(|s| s.recip()).collect::<Vec<_>>());
        Ok(Self { decomposition, rows, solution })
    }

    /// The error of every target at every penalty. With 16 targets or more the gains may be
    /// compressed, with a relative error of at most 1e-8 in each.
    pub fn errors(&self, penalties: &[f64]) -> Result<PathErrors> {
        let (shared, values) = self.prepare(penalties)?;
        let (count, targets) = (penalties.len(), self.solution.ncols());
        let table = Table::for_targets(values, self.decomposition.rows(), targets);
        let sums_of = |block: &mut Block, projection: &Projection| {
            self.fill(block, projection, &shared);
            table.map(projection.scores().as_ref(), &self.solution, |target, inside| {
                vectorised(
                    #[inline(always)]
                    || {
                        let mut sums = Vec::with_capacity(count);
                        for at in 0..count {
                            sums.push(block.power_sums(target, at, inside.col_as_slice(at)));
                        }
                        sums
                    },
                )
            })
        };
        let mut totals = vec![[0.0; 2]; count * targets];
        self.decomposition.replay(self.rows, sums_of, |sums| {
            for (total, sums) in totals.iter_mut().zip(sums.iter().flatten()) {
                *total = [total[0] + sums[0], total[1] + sums[1]];
            }
        })?;
        let (rows, weight) = (self.decomposition.rows() as f64, self.decomposition.weight());
        let each = |value: &dyn Fn([f64; 2]) -> f64| {
            Mat::from_fn(count, targets, |at, target| value(totals[target * count + at]) / weight)
        };
        let spread = |[sum, fourth]: [f64; 2]| ((fourth * rows - sum * sum) / (rows - 1.0)).sqrt();
        Ok(PathErrors {
            mean: each(&|[sum, _]| if sum.is_nan() { f64::INFINITY } else { sum }),
            standard_error: each(&|sums| {
                Some(spread(sums)).filter(|se| se.is_finite()).unwrap_or(0.0)
            }),
        })
    }

    /// Gives `visit` the residuals in the order of the rows, with one penalty for each target.
    pub fn residuals(&self, penalties: &[f64], visit: impl FnMut(LeftOut)) -> Result<()> {
        Error::check_length("penalties", penalties.len(), "targets", self.solution.ncols())?;
        let mut distinct = penalties.to_vec();
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        let (shared, values) = self.prepare(&distinct)?;
        let place: Vec<_> =
            penalties.iter().map(|own| distinct.partition_point(|p| p < own)).collect();
        let (rank, targets) = self.solution.shape();
        let scaled =
            Mat::from_fn(rank, targets, |i, t| values[(i, place[t])] * self.solution[(i, t)]);
        let work = |block: &mut Block, projection: &Projection| {
            self.fill(block, projection, &shared);
            let inside = multiply(projection.scores().as_ref(), scaled.as_ref());
            let mut residuals = Mat::zeros(inside.nrows(), targets);
            for (t, &at) in place.iter().enumerate() {
                block.residuals(t, at, inside.col_as_slice(t), residuals.col_as_slice_mut(t));
            }
            self.left_out(projection, residuals)
        };
        self.decomposition.replay(self.rows, work, visit)
    }

    /// Gives `visit` the residuals at every penalty, in the order of the rows. Column
    /// `target · penalties.len() + penalty` of each block holds one target at one penalty.
    pub fn residual_path(&self, penalties: &[f64], visit: impl FnMut(LeftOut)) -> Result<()> {
        let (shared, values) = self.prepare(penalties)?;
        let (count, table) = (penalties.len(), Table::exact(values));
        let work = |block: &mut Block, projection: &Projection| {
            self.fill(block, projection, &shared);
            let scores = projection.scores().as_ref();
            let inside = table.map(scores, &self.solution, |_, inside| inside.clone());
            let mut residuals = Mat::zeros(scores.nrows(), inside.len() * count);
            for (t, inside) in inside.iter().enumerate() {
                for at in 0..count {
                    let out = residuals.col_as_slice_mut(t * count + at);
                    block.residuals(t, at, inside.col_as_slice(at), out);
                }
            }
            self.left_out(projection, residuals)
        };
        self.decomposition.replay(self.rows, work, visit)
    }

    fn prepare(&self, penalties: &[f64]) -> Result<(Penalties, Mat<f64>)> {
        penalties.iter().try_for_each(|&penalty| Ridge::new(penalty).map(drop))?;
        let spectrum = self.decomposition.spectrum();
        let (d, smallest) = (spectrum.eigenvalues().collect::<Vec<_>>(), spectrum.range().0);
        let count = penalties.len();
        let values =
            Mat::from_fn(d.len(), count, |i, l| (smallest + penalties[l]) / (d[i] + penalties[l]));
        let leverage = Mat::from_fn(
            d.len(),
            count + 1,
            |i, l| if l < count { values[(i, l)] } else { 1.0 } / d[i],
        );
        let shares = penalties.iter().map(|penalty| penalty / (smallest + penalty)).collect();
        // U is least accurate in its weakest directions. Their errors cancel between the outside
        // and inside parts once λ damps them, so an outside part that is only rounding at λ = 0
        // must still be counted at a larger λ.
        let precision = self.decomposition.precision();
        let spans = d.len() == self.decomposition.responses().dimensions();
        let interpolates = spans && precision < 1e-9;
        let floor = 8.0 * f64::EPSILON * (d.len() + 1) as f64;
        let rounding = |&penalty: &f64| {
            if interpolates || spans && penalty == 0.0 {
                f64::INFINITY
            } else {
                (8.0 * precision * (smallest / (smallest + penalty)).sqrt()).min(1e-3).max(floor)
            }
        };
        let rounding = penalties.iter().map(rounding).collect();
        let is_damped = |&penalty: &f64| {
            self.decomposition.is_kernel() && !interpolates && penalty >= 1e-12 * spectrum.range().1
        };
        let damped = penalties.iter().map(is_damped).collect();
        Ok((Penalties { shares, rounding, damped, interpolates, leverage }, values))
    }

    fn fill(&self, block: &mut Block, projection: &Projection, penalties: &Penalties) {
        let (scores, decomposition) = (projection.scores(), self.decomposition);
        let (rows, count) = (scores.nrows(), penalties.shares.len());
        let resize = |matrix: &mut Mat<f64>, columns| matrix.resize_with(rows, columns, |_, _| 0.0);
        resize(&mut block.squares, scores.ncols());
        resize(&mut block.outside, self.solution.ncols());
        resize(&mut block.of_outside, count + 1);
        resize(&mut block.of_inside, count);
        vectorised(
            #[inline(always)]
            || {
                for j in 0..scores.ncols() {
                    let squares = block.squares.col_as_slice_mut(j).iter_mut();
                    squares.zip(scores.col_as_slice(j)).for_each(|(square, z)| *square = z * z);
                }
            },
        );
        multiply_into(
            block.of_outside.as_mut(),
            block.squares.as_ref(),
            penalties.leverage.as_ref(),
        );

        // The leverage left outside U, the intercept and the fixed columns. It is dropped where
        // it is only rounding.
        let of_mean = f64::from(decomposition.has_intercept()) / decomposition.weight();
        let free = projection.weights().iter().zip(block.of_outside.col_as_slice(count));
        let mut free: Vec<_> =
            free.map(|(weight, inside)| 1.0 - weight * of_mean - inside).collect();
        for column in projection.fixed_scores().col_iter() {
            free.iter_mut().zip(column.iter()).for_each(|(free, score)| *free -= score * score);
        }
        vectorised(
            #[inline(always)]
            || {
                for (at, &share) in penalties.shares.iter().enumerate() {
                    let (rounding, damped) = (penalties.rounding[at], penalties.damped[at]);
                    let outs = block.of_outside.col_as_slice_mut(at).iter_mut();
                    for ((out, of_inside), &free) in
                        outs.zip(block.of_inside.col_as_slice_mut(at)).zip(&free)
                    {
                        let real = free.abs().min(free + share * *out) > rounding;
                        let free = if real { free } else { 0.0 };
                        let (share, counts) =
                            if real || damped { (share, 1.0) } else { (1.0, 0.0) };
                        let inverse = 1.0 / (free + share * *out);
                        (*out, *of_inside) = (counts * inverse, share * inverse);
                    }
                }
            },
        );
        if !penalties.interpolates {
            block.outside.copy_from(projection.responses());
            linalg::add_product(
                block.outside.as_mut(),
                scores.as_ref(),
                self.solution.as_ref(),
                -1.0,
            );
        }
    }

    /// Undoes the centring and the weighting of a block.
    fn left_out(&self, projection: &Projection, mut residuals: Mat<f64>) -> LeftOut {
        let weights = projection.weights().to_vec();
        let undo: Vec<_> = weights.iter().map(|weight| weight.sqrt().recip()).collect();
        linalg::scale_rows(&mut residuals, &undo);
        let observed = self.decomposition.observed(projection);
        LeftOut { rows: projection.rows().to_vec(), weights, observed, residuals }
    }
}

impl Block {
    /// Σ e² and Σ e⁴ of [`residuals`](Self::residuals), in one pass and in lanes that vectorise.
    #[inline(always)]
    fn power_sums(&self, target: usize, penalty: usize, inside: &[f64]) -> [f64; 2] {
        let [outside, a, inside, b] = [
            self.outside.col_as_slice(target).as_chunks::<8>(),
            self.of_outside.col_as_slice(penalty).as_chunks(),
            inside.as_chunks(),
            self.of_inside.col_as_slice(penalty).as_chunks(),
        ];
        let (mut seconds, mut fourths) = ([0.0; 8], [0.0; 8]);
        let mut add = |lane: usize, [outside, a, inside, b]: [&[f64]; 4]| {
            let square = (outside[lane] * a[lane] + inside[lane] * b[lane]).powi(2);
            seconds[lane] += square;
            fourths[lane] += square * square;
        };
        for ((outside, a), (inside, b)) in outside.0.iter().zip(a.0).zip(inside.0.iter().zip(b.0)) {
            (0..8).for_each(|lane| add(lane, [outside, a, inside, b]));
        }
        (0..outside.1.len().min(8)).for_each(|lane| add(lane, [outside.1, a.1, inside.1, b.1]));
        [seconds.iter().sum(), fourths.iter().sum()]
    }

    /// The weighted residuals of one target at one penalty, from their part inside U.
    #[inline(always)]
    fn residuals(&self, target: usize, penalty: usize, inside: &[f64], out: &mut [f64]) {
        let outside =
            self.outside.col_as_slice(target).iter().zip(self.of_outside.col_as_slice(penalty));
        let inside = inside.iter().zip(self.of_inside.col_as_slice(penalty));
        for (out, ((outside, a), (inside, b))) in out.iter_mut().zip(outside.zip(inside)) {
            *out = outside * a + inside * b;
        }
    }
}
