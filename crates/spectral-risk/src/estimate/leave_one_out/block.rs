//! The leverages and the residuals of a block of rows.

use spectral_core::faer::RowRef;
use spectral_core::{Decomposition, Mat, Projection};
use spectral_linalg::{self as linalg, multiply_into, vectorised};

use super::{LeaveOneOut, Penalties};

/// The 1 − h of least squares below which a row may be an exception.
const CHECKED: f64 = 1e-3;

/// The 1 − h below which half its digits are rounding.
const SMALL: f64 = 1e-8;

/// A row whose residual is not e/(1 − h).
pub(super) enum Exception {
    /// The fixed columns fit it exactly, so that is 0/0 at every penalty.
    Isolated { fixed_scores: Vec<f64> },
    /// Its 1 − h is lost in rounding, but is not known to be zero.
    Dominant { row: usize },
}

/// For one block, residual = outside · `of_outside` + inside · `of_inside`.
pub(super) struct Block {
    /// The squares of the scores.
    pub squares: Mat<f64>,
    /// The residuals of least squares.
    pub outside: Mat<f64>,
    /// Its 1 − h for each row, or `None` for an exception.
    pub free: Vec<Option<f64>>,
    /// Whether `outside` is y itself, and the inside part is the fit.
    pub is_direct: bool,
    of_outside: Mat<f64>,
    of_inside: Mat<f64>,
}

impl Default for Block {
    fn default() -> Self {
        Self {
            squares: Mat::new(),
            outside: Mat::new(),
            free: Vec::new(),
            is_direct: false,
            of_outside: Mat::new(),
            of_inside: Mat::new(),
        }
    }
}

impl Block {
    /// Prepares a block. Returns the exceptions with their places, and leaves their residuals zero.
    pub fn fill(
        &mut self,
        LeaveOneOut { decomposition, solution, .. }: &LeaveOneOut<'_>,
        projection: &Projection,
        penalties: &Penalties,
    ) -> Vec<(usize, Exception)> {
        let scores = projection.scores();
        let (rows, count) = (scores.nrows(), penalties.shares.len());
        let resize = |matrix: &mut Mat<f64>, columns| matrix.resize_with(rows, columns, |_, _| 0.0);
        resize(&mut self.squares, scores.ncols());
        resize(&mut self.outside, solution.ncols());
        resize(&mut self.of_outside, count + 1);
        resize(&mut self.of_inside, count);
        vectorised(
            #[inline(always)]
            || {
                for j in 0..scores.ncols() {
                    let squares = self.squares.col_as_slice_mut(j).iter_mut();
                    squares.zip(scores.col_as_slice(j)).for_each(|(square, z)| *square = z * z);
                }
            },
        );
        multiply_into(self.of_outside.as_mut(), self.squares.as_ref(), penalties.leverage.as_ref());

        // The leverage left outside the intercept and the fixed columns, and then outside U too.
        let of_mean = f64::from(decomposition.has_intercept()) / decomposition.weight();
        let mut unfixed: Vec<_> = projection.weights().iter().map(|w| 1.0 - w * of_mean).collect();
        for column in projection.fixed_scores().col_iter() {
            unfixed.iter_mut().zip(column.iter()).for_each(|(left, score)| *left -= score * score);
        }
        let inside = self.of_outside.col_as_slice(count);
        let free: Vec<_> = unfixed.iter().zip(inside).map(|(left, inside)| left - inside).collect();

        // The tests below tell a residual from the rounding of double precision.
        self.is_direct = penalties.direct && free.iter().all(|&free| free > CHECKED);
        if !penalties.interpolates {
            self.outside.copy_from(projection.responses());
        }
        if !(penalties.interpolates || self.is_direct) {
            linalg::add_product(self.outside.as_mut(), scores.as_ref(), solution.as_ref(), -1.0);
        }

        let (mut exceptions, mut shows) = (Vec::new(), vec![false; rows]);
        let mut check = None;
        for place in (0..rows).filter(|&i| penalties.interpolates || free[i] < CHECKED) {
            let check = check.get_or_insert_with(|| Check::new(decomposition, penalties));
            shows[place] = !check.spans && check.shows(self.outside.row(place));
            let fixed_scores = projection.fixed_scores().row(place);
            let in_fixed = unfixed[place] <= check.isolated && fixed_scores.norm_max() > 1e-7;
            if in_fixed && !check.shows(projection.responses().row(place)) {
                let fixed_scores = fixed_scores.iter().copied().collect();
                exceptions.push((place, Exception::Isolated { fixed_scores }));
            } else if in_fixed && check.weakest.is_some()
                || check.is_dominant(self, place, free[place], shows[place])
            {
                exceptions.push((place, Exception::Dominant { row: projection.rows()[place] }));
            }
        }
        self.invert(&free, &shows, penalties);
        if self.is_direct {
            self.of_inside = -self.of_outside.subcols(0, count);
        }
        self.free = free.into_iter().map(Some).collect();
        for &(place, _) in &exceptions {
            self.free[place] = None;
            self.of_outside.row_mut(place).fill(0.0);
            self.of_inside.row_mut(place).fill(0.0);
        }
        exceptions
    }

    /// Turns the inside parts of 1 − h into the two factors of the residuals. An outside part is
    /// dropped where it is only rounding.
    fn invert(&mut self, free: &[f64], shows: &[bool], penalties: &Penalties) {
        vectorised(
            #[inline(always)]
            || {
                for (at, &share) in penalties.shares.iter().enumerate() {
                    let (rounding, damped) = (penalties.rounding[at], penalties.damped[at]);
                    let outs = self.of_outside.col_as_slice_mut(at).iter_mut();
                    let factors = outs.zip(self.of_inside.col_as_slice_mut(at));
                    for ((out, of_inside), (&free, &shows)) in factors.zip(free.iter().zip(shows)) {
                        let real = free.abs().min(free + share * *out) > rounding;
                        let free = if real { free } else { 0.0 };
                        let counts = real | damped | (shows & (share > 0.0));
                        let (share, counts) = if counts { (share, 1.0) } else { (1.0, 0.0) };
                        let inverse = 1.0 / (free + share * *out);
                        (*out, *of_inside) = (counts * inverse, share * inverse);
                    }
                }
            },
        );
    }

    /// Σ e² and Σ e⁴ of [`residuals`](Self::residuals), in one pass and in lanes that vectorise.
    #[inline(always)]
    pub fn power_sums(&self, target: usize, penalty: usize, inside: &[f64]) -> [f64; 2] {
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
    pub fn residuals(&self, target: usize, penalty: usize, inside: &[f64], out: &mut [f64]) {
        let outside =
            self.outside.col_as_slice(target).iter().zip(self.of_outside.col_as_slice(penalty));
        let inside = inside.iter().zip(self.of_inside.col_as_slice(penalty));
        for (out, ((outside, a), (inside, b))) in out.iter_mut().zip(outside.zip(inside)) {
            *out = outside * a + inside * b;
        }
    }
}

/// The tests for a row that least squares fits almost exactly.
struct Check<'a> {
    penalties: &'a Penalties,
    /// The place of the smallest penalty, or `None` if no row is to be refitted.
    weakest: Option<usize>,
    /// Whether least squares fits every row exactly.
    spans: bool,
    /// For each target, the largest residual that may be only rounding.
    noise: Vec<f64>,
    /// The most leverage that rounding may leave outside the fixed columns.
    isolated: f64,
    /// σ²ₗ/σ⁴, for a σₗ that a tenth of the spectrum lies below.
    weakness: Vec<f64>,
}

impl<'a> Check<'a> {
    fn new(decomposition: &Decomposition<'_>, penalties: &'a Penalties) -> Self {
        let (spectrum, values) = (decomposition.spectrum(), &penalties.values);
        let (rank, (smallest, largest)) = (spectrum.rank(), spectrum.range());
        let error = 64.0 * (decomposition.precision() + f64::EPSILON * (largest / smallest).sqrt());
        let noise = |spread: &f64| error * spread * decomposition.weight().sqrt();
        let low = spectrum.eigenvalues().nth_back(rank / 10).unwrap_or(1.0);
        // Results far below the least knee are not used, and so are not worth a refit.
        let used = |&at: &usize| values[at] >= 1e-3 * decomposition.responses().least_knee();
        let weakest =
            (0..values.len()).filter(used).min_by(|&a, &b| values[a].total_cmp(&values[b]));
        Self {
            penalties,
            weakest: weakest.filter(|_| !decomposition.is_kernel()),
            spans: rank == decomposition.responses().dimensions(),
            noise: decomposition.target_spreads().iter().map(noise).collect(),
            isolated: (64.0 * decomposition.precision()).clamp(1e-12, SMALL),
            weakness: spectrum.eigenvalues().map(|d| low / d / d).collect(),
        }
    }

    /// Whether any of a row's residuals stands above rounding, which shows that h is not 1.
    fn shows(&self, residuals: RowRef<'_, f64>) -> bool {
        residuals.iter().zip(&self.noise).any(|(e, &noise)| noise > 0.0 && e.abs() > noise)
    }

    /// Whether the row must be refitted. Most rows with no `free` leverage have none exactly, as
    /// the only one with some level has, and need no refit. So it takes some sign of the contrary:
    /// an outside part that can be seen, or a row that lies in the strongest directions alone.
    fn is_dominant(&self, block: &Block, place: usize, free: f64, shows: bool) -> bool {
        let Some(at) = self.weakest else { return false };
        let squares = block.squares.row(place).iter().zip(&self.weakness);
        let weak_share: f64 = squares.map(|(square, weakness)| square * weakness).sum();
        if self.spans {
            // Nothing is subtracted then, so U's entries can be as small as 1 − h may otherwise be.
            return weak_share < SMALL * SMALL;
        }
        let rounding = self.penalties.rounding[at];
        let left = free + self.penalties.shares[at] * block.of_outside[(place, at)];
        left < SMALL.max(rounding) && (free > rounding || shows || weak_share < SMALL)
    }
}
