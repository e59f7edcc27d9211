//! The eigenproblem of D + ρzzᵀ, for a diagonal D that strictly increases and ρ > 0.
//!
//! Its eigenvalues are the roots of the secular function f(x) = 1/ρ + Σ zⱼ²/(dⱼ − x), and one lies
//! above each pole dⱼ.

use std::ops::Range;

use faer::Mat;

use crate::{dot, vectorised};

/// A root, kept as its offset from the nearer pole so that each dⱼ − x has all its digits.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Root {
    pole: f64,
    offset: f64,
}

impl Root {
    pub fn value(self) -> f64 {
        self.pole + self.offset
    }

    /// `pole` less this root.
    #[inline(always)]
    fn gap(self, pole: f64) -> f64 {
        (pole - self.pole) - self.offset
    }

    /// Σ zⱼ²/(dⱼ − x) at this point, and its derivative.
    #[inline(always)]
    fn sums(self, poles: &[f64], z: &[f64]) -> (f64, f64) {
        let (poles, z) = (poles.as_chunks::<8>(), z.as_chunks::<8>());
        let (mut values, mut slopes) = ([0.0; 8], [0.0; 8]);
        for (poles, z) in poles.0.iter().zip(z.0) {
            for lane in 0..8 {
                let ratio = z[lane] / self.gap(poles[lane]);
                values[lane] += ratio * z[lane];
                slopes[lane] += ratio * ratio;
            }
        }
        // The compiler would otherwise pair each value with its slope, and divide one at a time.
        let total = |lanes: [f64; 8]| std::hint::black_box(lanes).iter().sum::<f64>();
        let (mut value, mut slope) = (total(values), total(slopes));
        for (&pole, z) in poles.1.iter().zip(z.1) {
            let ratio = z / self.gap(pole);
            value += ratio * z;
            slope += ratio * ratio;
        }
        (value, slope)
    }
}

/// The secular function. `z` has no zeros, and a length of at most 1.
pub(super) struct Secular {
    pub poles: Vec<f64>,
    pub z: Vec<f64>,
    pub rho: f64,
}

impl Secular {
    /// The root above pole `at`.
    pub fn root(&self, at: usize) -> Root {
        if self.poles.len() == 1 {
            return Root { pole: self.poles[0], offset: self.rho * self.z[0] * self.z[0] };
        }
        vectorised(
            #[inline(always)]
            || self.iterate(at),
        )
    }

    /// Each step matches f and its slope on either side by c + s/(d₁ − x) + t/(d₂ − x), with the
    /// two nearest poles, and goes to the root of that (Li's "middle way"). A step that leaves the
    /// bracket is replaced by bisection.
    #[inline(always)]
    fn iterate(&self, at: usize) -> Root {
        let last = at + 1 == self.poles.len();
        let split = if last { at } else { at + 1 };
        let (poles, z) = (self.poles.split_at(split), self.z.split_at(split));
        let near = [self.poles[split - 1], self.poles[split]];
        let width = if last { 2.0 * self.rho } else { near[1] - near[0] };
        let mut x = Root { pole: self.poles[at], offset: width / 2.0 };
        let (mut low, mut high) = (0.0, width);
        for step in 0..200 {
            let (below, above) = (x.sums(poles.0, z.0), x.sums(poles.1, z.1));
            let f = self.rho.recip() + below.0 + above.0;
            if f.abs() <= 2.0 * f64::EPSILON * (self.rho.recip() + below.0.abs() + above.0.abs()) {
                break;
            }
            if step == 0 && !last && f < 0.0 {
                (x, high) = (Root { pole: near[1], offset: -width / 2.0 }, 0.0);
            }
            *(if f < 0.0 { &mut low } else { &mut high }) = x.offset;

            let gaps = near.map(|pole| x.gap(pole));
            let c = f - gaps[0] * below.1 - gaps[1] * above.1;
            let (s, t) = (gaps[0] * gaps[0] * below.1, gaps[1] * gaps[1] * above.1);
            // With the origin at one of the poles, the model's roots solve c x² − a x + b = 0.
            let [first, second] = near.map(|pole| pole - x.pole);
            let (a, b) = (c * (first + second) + s + t, s * second + t * first);
            let radical = (a * a - 4.0 * b * c).abs().sqrt() * if last { 1.0 } else { -1.0 };
            let next = if a * radical >= 0.0 {
                (a + radical) / (2.0 * c)
            } else {
                2.0 * b / (a - radical)
            };
            if (next - x.offset).abs() <= 2.0 * f64::EPSILON * x.offset.abs() {
                break;
            }
            x.offset = if low < next && next < high { next } else { low.midpoint(high) };
            if high - low <= 2.0 * f64::EPSILON * x.offset.abs() {
                break;
            }
        }
        x
    }

    /// Some entries, from `first` on, of the z for which `roots` are exact, up to a common factor.
    /// Eigenvectors made from it are orthogonal however close the roots are (Gu and Eisenstat).
    pub fn exact_z(&self, roots: &[Root], first: usize, out: &mut [f64]) {
        let own = &self.poles[first..first + out.len()];
        out.fill(1.0);
        vectorised(
            #[inline(always)]
            || {
                for (root, &other) in roots.iter().zip(&self.poles) {
                    for (product, &pole) in out.iter_mut().zip(own) {
                        *product *= root.gap(pole) / if pole == other { 1.0 } else { pole - other };
                    }
                }
            },
        );
        out.iter_mut()
            .zip(&self.z[first..])
            .for_each(|(out, &z)| *out = out.abs().sqrt().copysign(z));
    }
}

/// The unit eigenvector (D − x)⁻¹z, for poles and z in any order.
pub(super) fn eigenvector(root: Root, poles: &[f64], z: &[f64], out: &mut [f64]) {
    vectorised(
        #[inline(always)]
        || {
            for (out, (&pole, z)) in out.iter_mut().zip(poles.iter().zip(z)) {
                *out = z / root.gap(pole);
            }
            let inverse = dot(out, out).sqrt().recip();
            out.iter_mut().for_each(|value| *value *= inverse);
        },
    );
}

/// Some roots x of Σ zⱼ²/(dⱼ − x), and for each a column of the zⱼ/(dⱼ − x), to full relative
/// accuracy. They are the eigenvalues and eigenvectors of diag(d) on the vectors orthogonal to z.
///
/// The `poles` d strictly increase, and `z` has no zeros. Root k lies between poles k and k + 1.
pub fn secular_roots(poles: &[f64], z: &[f64], wanted: Range<usize>) -> (Vec<f64>, Mat<f64>) {
    assert!(wanted.end < poles.len() && z.len() == poles.len());
    let secular = Secular { poles: poles.to_vec(), z: z.to_vec(), rho: f64::INFINITY };
    let mut vectors = Mat::zeros(poles.len(), wanted.len());
    let one = |(column, at)| {
        let (root, out) = (secular.root(at), vectors.col_as_slice_mut(column));
        vectorised(
            #[inline(always)]
            || {
                for (out, (&pole, z)) in out.iter_mut().zip(poles.iter().zip(z)) {
                    *out = z / root.gap(pole);
                }
            },
        );
        root.value()
    };
    (wanted.enumerate().map(one).collect(), vectors)
}
