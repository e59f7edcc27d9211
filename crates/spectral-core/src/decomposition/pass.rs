//! A pass over the columns of all the rows, which the wide and kernel bases share.

use std::ops::Range;

use faer::{Mat, MatRef};

use super::deflation::Deflation;
use super::fixed::{self, Fixed};
use super::frame::{Frame, Remainder, Scaling};
use crate::summary::{Chunk, Moments, Panel, runs};
use crate::{Data, Error, Method, Result, Structure};
use spectral_linalg::multiply;

/// Columns prepared at a time.
pub(super) const TILE: usize = 256;

/// Some columns, a tile at a time.
pub(super) fn tiles(columns: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    columns.clone().step_by(TILE).map(move |start| start..columns.end.min(start + TILE))
}

/// The rows, with Y already centred, weighted and freed of the fixed columns.
pub(super) struct Pass<'a> {
    pub data: Data<'a>,
    pub chunk: Chunk,
    pub method: Method,
    pub deflation: Deflation,
    pub scaling: Scaling,
    kernel: bool,
    pub y: Panel,
    y_moments: Moments,
    first_target: usize,
    fixed: Fixed,
    /// The fixed columns, made orthonormal.
    q: Mat<f64>,
}

/// What a pass has learned of some columns.
#[derive(Default)]
pub(super) struct Columns {
    pub moments: Moments,
    pub factors: Vec<f64>,
    rounding: Vec<f64>,
    /// The loadings on the fixed columns, one column after another.
    loadings: Vec<f64>,
}

impl Columns {
    /// Whether the fixed columns explain at most half of these.
    pub fn are_mostly_free(&self) -> bool {
        let explained: f64 = self.loadings.iter().map(|loading| loading * loading).sum();
        2.0 * explained <= self.moments.squares.iter().sum()
    }

    pub fn extend(&mut self, other: Self) {
        self.moments.extend(other.moments);
        self.factors.extend(other.factors);
        self.rounding.extend(other.rounding);
        self.loadings.extend(other.loadings);
    }
}

impl<'a> Pass<'a> {
    pub fn new(data: &Data<'a>, method: &Method, structure: &Structure) -> Result<Self> {
        let (rows, centred) = (data.len(), method.intercept);
        if rows == 0 {
            return Err(Error::Empty("rows of positive weight"));
        }
        let scaling = Scaling::new(method, structure, data.features())?;
        let targets = method.targets(data.targets())?;
        let (chunk, mut y) = (Chunk::new(data, 0..rows), Panel::default());
        let responses = data.responses(targets.clone());
        let y_moments = Moments::measure(&responses, 0..targets.len(), &chunk, centred, &mut y)?;

        let mut own = Mat::zeros(rows, structure.fixed.len());
        let (mut moments, mut panel) = (Moments::default(), Panel::default());
        for run in runs(&structure.fixed) {
            let measured = Moments::measure(data.values(), run, &chunk, centred, &mut panel)?;
            own.as_mut().subcols_mut(moments.len(), measured.len()).copy_from(panel.view());
            moments.extend(measured);
        }
        if !(moments.is_finite() && y_moments.is_finite()) {
            data.check_finite()?;
        }
        y.scale(&y_moments.spreads().iter().map(|&s| f64::from(s > 0.0)).collect::<Vec<_>>());
        let (mut fixed, q) = Fixed::orthonormalise(own, &structure.fixed, &moments, rows);
        fixed.check_rows(rows, centred)?;
        fixed.responses = fixed::remove(q.as_ref(), y.view_mut());
        let deflation = Deflation::new(&chunk.weights, centred, q.as_ref());
        let (data, method, first_target) = (data.clone(), *method, targets.start);
        let kernel = structure.kernel;
        Ok(Self {
            data,
            chunk,
            method,
            deflation,
            scaling,
            kernel,
            y,
            y_moments,
            first_target,
            fixed,
            q,
        })
    }

    /// Leaves some columns in `panel`, prepared.
    pub fn prepare(&self, columns: Range<usize>, panel: &mut Panel) -> Result<Columns> {
        self.prepare_showing(columns, panel, &mut |_, _| ())
    }

    /// The same, and `show` sees them once they are centred and weighted.
    pub fn prepare_showing(
        &self,
        columns: Range<usize>,
        panel: &mut Panel,
        show: &mut dyn FnMut(&Moments, &mut Panel),
    ) -> Result<Columns> {
        self.data.check_stop()?;
        let (values, centred) = (self.data.values(), self.method.intercept);
        let moments = Moments::measure(values, columns.clone(), &self.chunk, centred, panel)?;
        show(&moments, panel);
        let loadings = fixed::remove(self.q.as_ref(), panel.view_mut());
        let norms = if self.fixed.rank() == 0 {
            (0..moments.len()).map(|j| moments.norm(j)).collect()
        } else {
            panel.column_norms()
        };
        let rounding = self.fixed.rounding(&moments, loadings.as_ref());
        let left =
            Remainder { norms, rounding, response: self.fixed.response_norm(&self.y_moments) };
        let emphasised = self.y.view().subcols(0, usize::from(self.scaling.emphasises));
        let products = multiply(panel.view().transpose(), emphasised);
        let factors = if self.kernel {
            self.scaling.multipliers[columns].to_vec()
        } else {
            self.scaling.factors(columns.start, &moments, &left, |j| products[(j, 0)])
        };
        if factors.iter().any(|&factor| factor != 1.0) {
            panel.scale(&factors);
        }
        let loadings = loadings.col_iter().flat_map(|column| column.iter().copied()).collect();
        Ok(Columns { moments, factors, rounding: left.rounding, loadings })
    }

    /// The frame, once every column has been `seen`.
    pub fn frame(&self, seen: Columns) -> Result<Frame> {
        let Columns { moments: x, factors, rounding, loadings } = seen;
        if !x.is_finite() {
            self.data.check_finite()?;
        }
        x.check_magnitude("X")?;
        self.y_moments.check_magnitude("y")?;
        let mut fixed = self.fixed.clone();
        fixed.loadings =
            MatRef::from_column_major_slice(&loadings, fixed.rank(), x.len()).to_owned();
        Ok(Frame {
            rows: self.data.len(),
            centred: self.method.intercept,
            kernel: self.kernel,
            x,
            y: self.y_moments.clone(),
            first_target: self.first_target,
            factors,
            rounding,
            fixed,
        })
    }

    /// Y as it was prepared. A constant target is zero.
    pub fn responses(&self) -> MatRef<'_, f64> {
        self.y.view()
    }
}
