//! Any number of rows, reduced to a size that doesn't depend on that number.

mod factor;
pub(crate) mod householder;
mod moments;
mod panel;
pub(crate) mod rounding;
mod split;

use std::ops::Range;

pub(crate) use factor::Factor;
pub(crate) use moments::{Chunk, Moments, centre_rows, heaviest};
pub(crate) use panel::{Panel, panel_rows, runs};
pub(crate) use split::Split;

use crate::{Data, Error, Result, Route};
use spectral_linalg::column;

/// All that a fit needs of its rows: their weight, means and column sizes, a square factor of X,
/// and Y projected on it. It takes p(p + targets) numbers for p features.
///
/// Summaries of disjoint rows merge into the summary of their union, so folds, streams and
/// workers all use this one type. [`Method`](crate::Method) makes and decomposes them.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(into = "SummaryParts", try_from = "SummaryParts"))]
pub struct Summary {
    pub(crate) centred: bool,
    pub(crate) rows: usize,
    pub(crate) x: Moments,
    pub(crate) y: Moments,
    pub(crate) factor: Factor,
}

impl Summary {
    pub(crate) fn empty(features: usize, targets: usize, centred: bool, route: Route) -> Self {
        let (x, y) = (Moments::empty(features), Moments::empty(targets));
        Self { centred, rows: 0, x, y, factor: Factor::empty(features, targets, route) }
    }

    /// The number of rows of positive weight.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Their total weight.
    pub fn weight(&self) -> f64 {
        self.x.weight
    }

    /// The number of columns of X.
    pub fn features(&self) -> usize {
        self.x.len()
    }

    /// The number of columns of Y.
    pub fn targets(&self) -> usize {
        self.y.len()
    }

    /// The route by which the rows were reduced.
    pub fn route(&self) -> Route {
        self.factor.route
    }

    /// Takes in more rows, on all threads. After an error the summary holds only some of them.
    pub fn absorb(&mut self, data: &Data<'_>) -> Result<()> {
        self.check_columns(data.features(), data.targets())?;
        // Each lane but the first has a factor of its own, and together those take at most an eighth of the
        // data's size. Their number doesn't depend on the threads, and so neither does the result.
        let (rows, features) = (data.len(), self.features());
        let lanes = (1 + rows / (8 * features).max(1)).min(rows / (2 * panel_rows(features)));
        self.absorb_lanes(data, 0..rows, lanes.min(64))
    }

    fn absorb_lanes(
        &mut self,
        data: &Data<'_>,
        positions: Range<usize>,
        lanes: usize,
    ) -> Result<()> {
        if lanes >= 2 {
            let middle = positions.start.midpoint(positions.end);
            let mut other =
                Self::empty(self.features(), self.targets(), self.centred, self.route());
            let (first, second) = rayon::join(
                || self.absorb_lanes(data, positions.start..middle, lanes / 2),
                || other.absorb_lanes(data, middle..positions.end, lanes / 2),
            );
            return first.and(second).and_then(|()| self.merge(&other));
        }
        let (mut x, mut y) = (Panel::default(), Panel::default());
        let responses = data.responses(0..data.targets());
        // One row of each panel is left for the bridge between means.
        let step = panel_rows(self.features()) - 1;
        for start in positions.clone().step_by(step) {
            data.check_stop()?;
            let chunk = Chunk::new(data, start..positions.end.min(start + step));
            let x_moments =
                Moments::measure(data.values(), 0..self.features(), &chunk, self.centred, &mut x)?;
            let y_moments =
                Moments::measure(&responses, 0..self.targets(), &chunk, self.centred, &mut y)?;
            if !(x_moments.is_finite() && y_moments.is_finite()) {
                data.check_finite()?;
                x_moments.check_magnitude("X")?;
                y_moments.check_magnitude("y")?;
            }
            x.push(&self.x.merge(&x_moments));
            y.push(&self.y.merge(&y_moments));
            let is_gram = self.route() == Route::Gram;
            let split = is_gram.then(|| Split::new(&x, &x_moments, &chunk.weights)).flatten();
            self.factor.absorb(x.view(), y.view(), split);
            self.rows += chunk.rows.len();
        }
        Ok(())
    }

    /// Takes in the summary of other rows, made with the same route and centring.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.check_columns(other.features(), other.targets())?;
        if (self.centred, self.route()) != (other.centred, other.route()) {
            let expected = "made with the same route and centring";
            return Err(Error::setting("the other summary", "of another kind", expected));
        }
        if self.rows == 0 {
            self.clone_from(other);
        } else if other.rows > 0 {
            let (x, y) = (self.x.merge(&other.x), self.y.merge(&other.y));
            self.factor.merge(&other.factor);
            self.factor.absorb(column(&x).transpose(), column(&y).transpose(), None);
            self.rows += other.rows;
        }
        Ok(())
    }

    pub(crate) fn check_columns(&self, features: usize, targets: usize) -> Result<()> {
        Error::check_length("features", features, "in the summary", self.features())?;
        Error::check_length("targets", targets, "in the summary", self.targets())
    }
}

/// The numbers of a [`Summary`], for a program that stores them in its own way.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SummaryParts {
    /// Whether the rows are taken about their mean.
    pub centred: bool,
    /// The number of rows of positive weight.
    pub rows: usize,
    /// For X and then Y: the total weight, and each column's origin, the offset of its mean from
    /// that, and its sum of squares.
    pub moments: [(f64, [Vec<f64>; 3]); 2],
    /// How the rows were reduced.
    pub route: Route,
    /// XᵀX or R, then XᵀY or QᵀY, and then each target's sum of squares outside Q.
    pub factor: [Vec<f64>; 3],
}

impl From<Summary> for SummaryParts {
    fn from(Summary { centred, rows, x, y, factor }: Summary) -> Self {
        let moments = [x, y].map(|own| (own.weight, [own.origin, own.offset, own.squares]));
        let Factor { route, square, cross, rest, .. } = factor;
        Self { centred, rows, moments, route, factor: [square, cross, rest] }
    }
}

impl TryFrom<SummaryParts> for Summary {
    type Error = Error;

    fn try_from(parts: SummaryParts) -> Result<Self> {
        let SummaryParts { centred, rows, moments, route, factor: [square, cross, rest] } = parts;
        let is_whole =
            moments.iter().all(|own| own.1.iter().all(|one| one.len() == own.1[0].len()));
        let [x, y] = moments.map(|(weight, [origin, offset, squares])| Moments {
            weight,
            origin,
            offset,
            squares,
        });
        let (size, targets) = (x.len(), y.len());
        if !is_whole
            || [square.len(), cross.len(), rest.len()] != [size * size, size * targets, targets]
        {
            return Err(Error::Unsuitable("the parts of the summary disagree in size".into()));
        }
        Ok(Self { centred, rows, x, y, factor: Factor { route, size, square, cross, rest } })
    }
}
