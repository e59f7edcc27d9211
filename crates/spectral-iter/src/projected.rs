//! Fixed columns, projected out inside each product.

use crate::operator::{Operator, Prepared, Target, check_block};
use crate::{Error, Result, vector};

/// A fixed column of which less than this share is left by those before it depends on them.
const DEPENDENT: f64 = 1e-9;

/// The operator (I − QQᵀ)Z, where Q spans some columns of a [`Prepared`] operator that are fitted
/// without shrinkage, and Z is that operator with zeros in their places. Only Q is dense.
///
/// ```
/// use spectral_iter::{Mat, Preparation, Projected};
///
/// let x = Mat::from_fn(4, 2, |i, j| (i as f64).powi(j as i32 + 1));
/// let x = Projected::new(Preparation::new().intercept(true).prepare(&x, None)?, &[0])?;
/// // However much the second column is shrunk, the first is not.
/// let (coefficients, intercept) = x.restore(&[0.0, 0.0], &x.target(&[5.0, 7.0, 9.0, 11.0])?)?;
/// assert!((coefficients[0] - 2.0).abs() < 1e-14 && (intercept - 5.0).abs() < 1e-14);
/// # Ok::<(), spectral_iter::Error>(())
/// ```
pub struct Projected<'a> {
    x: Prepared<'a>,
    fixed: Vec<Direction>,
    dependent: Vec<usize>,
}

/// A fixed column, with its columns of Q and R.
struct Direction {
    column: usize,
    q: Vec<f64>,
    r: Vec<f64>,
}

/// A response with the fixed columns projected out.
#[derive(Clone, Debug, PartialEq)]
pub struct ProjectedTarget {
    prepared: Target,
    left: Vec<f64>,
    /// Qᵀy.
    along: Vec<f64>,
}

impl ProjectedTarget {
    /// What the fixed columns leave of √w (y − mean).
    pub fn values(&self) -> &[f64] {
        &self.left
    }
}

impl<'a> Projected<'a> {
    /// Takes the `fixed` columns out of `x`. One that depends on those before it gets the
    /// coefficient 0.
    pub fn new(x: Prepared<'a>, fixed: &[usize]) -> Result<Self> {
        let mut own = Self { x, fixed: Vec::new(), dependent: Vec::new() };
        for &column in fixed {
            let mut q = own.x.column(column)?;
            let length = vector::norm("X", &q)?;
            let mut r = own.remove_twice(&mut q);
            r.push(vector::normalise("X", &mut q)?);
            if r[own.fixed.len()] > DEPENDENT * length {
                own.fixed.push(Direction { column, q, r });
            } else {
                own.dependent.push(column);
            }
        }
        if !own.fixed.is_empty() && own.fixed.len() >= own.x.dimensions() {
            let fault = "the fixed columns fit all the rows exactly, which leaves none for the other columns";
            return Err(Error::Unsuitable(format!("{fault}; fix fewer columns")));
        }
        Ok(own)
    }

    /// The rows of positive weight, less the intercept and the rank of the fixed columns.
    pub fn dimensions(&self) -> usize {
        self.x.dimensions() - self.fixed.len()
    }

    /// The fixed columns that are constant, or that depend on those before them.
    pub fn dependent(&self) -> &[usize] {
        &self.dependent
    }

    /// Prepares a response, which has a value for every row of X.
    pub fn target(&self, y: &[f64]) -> Result<ProjectedTarget> {
        let prepared = self.x.target(y)?;
        let mut left = prepared.values().to_vec();
        let along = self.remove_twice(&mut left);
        Ok(ProjectedTarget { prepared, left, along })
    }

    /// All the coefficients and the intercept in the data's own units, from a `solution` for this
    /// operator and `target`. The fixed columns get the least-squares fit of what it leaves.
    pub fn restore(&self, solution: &[f64], target: &ProjectedTarget) -> Result<(Vec<f64>, f64)> {
        if self.is_plain() {
            return self.x.restore(solution, &target.prepared);
        }
        Error::check_length("coefficients", solution.len(), "columns", self.columns())?;
        Error::check_length("components", target.along.len(), "fixed columns", self.fixed.len())?;
        let (mut solution, mut fitted) = (solution.to_vec(), vec![0.0; self.rows()]);
        self.clear_fixed(1, &mut solution);
        self.x.apply(&solution, &mut fitted)?;
        let mut left = target.along.clone();
        vector::add(&mut left, -1.0, &self.remove(&mut fitted));
        for (at, Direction { column, r, .. }) in self.fixed.iter().enumerate().rev() {
            solution[*column] = left[at] / r[at];
            vector::add(&mut left[..at], -solution[*column], r);
        }
        self.x.restore(&solution, &target.prepared)
    }

    fn is_plain(&self) -> bool {
        self.fixed.is_empty() && self.dependent.is_empty()
    }

    /// Projects Q out of `values`, and returns Qᵀ values.
    fn remove(&self, values: &mut [f64]) -> Vec<f64> {
        let one = |direction: &Direction| {
            let along = vector::dot(&direction.q, values);
            vector::add(values, -along, &direction.q);
            along
        };
        self.fixed.iter().map(one).collect()
    }

    /// A second pass restores the orthogonality that cancellation costs the first.
    fn remove_twice(&self, values: &mut [f64]) -> Vec<f64> {
        let mut along = self.remove(values);
        vector::add(&mut along, 1.0, &self.remove(values));
        along
    }

    /// The same for each column of a block that is stored row by row.
    fn remove_from_block(&self, width: usize, block: &mut [f64]) {
        if width == 1 {
            self.remove(block);
            return;
        }
        for lane in 0..width {
            let mut values: Vec<_> = block.iter().skip(lane).step_by(width).copied().collect();
            self.remove(&mut values);
            block
                .iter_mut()
                .skip(lane)
                .step_by(width)
                .zip(values)
                .for_each(|(to, left)| *to = left);
        }
    }

    fn clear_fixed(&self, width: usize, block: &mut [f64]) {
        for &column in self.fixed.iter().map(|one| &one.column).chain(&self.dependent) {
            block[column * width..][..width].fill(0.0);
        }
    }
}

impl Operator for Projected<'_> {
    fn rows(&self) -> usize {
        self.x.rows()
    }

    fn columns(&self) -> usize {
        self.x.columns()
    }

    fn apply(&self, v: &[f64], out: &mut [f64]) -> Result<()> {
        self.apply_block(1, v, out)
    }

    fn apply_transpose(&self, u: &[f64], out: &mut [f64]) -> Result<()> {
        self.apply_transpose_block(1, u, out)
    }

    fn apply_block(&self, width: usize, v: &[f64], out: &mut [f64]) -> Result<()> {
        let product = |v: &[f64], out: &mut [f64]| match width {
            1 => self.x.apply(v, out),
            _ => self.x.apply_block(width, v, out),
        };
        if self.is_plain() {
            return product(v, out);
        }
        check_block(self, width, v, out)?;
        let mut v = v.to_vec();
        self.clear_fixed(width, &mut v);
        product(&v, out).map(|()| self.remove_from_block(width, out))
    }

    fn apply_transpose_block(&self, width: usize, u: &[f64], out: &mut [f64]) -> Result<()> {
        let product = |u: &[f64], out: &mut [f64]| match width {
            1 => self.x.apply_transpose(u, out),
            _ => self.x.apply_transpose_block(width, u, out),
        };
        if self.is_plain() {
            return product(u, out);
        }
        check_block(self, width, out, u)?;
        let mut u = u.to_vec();
        self.remove_from_block(width, &mut u);
        product(&u, out).map(|()| self.clear_fixed(width, out))
    }
}
