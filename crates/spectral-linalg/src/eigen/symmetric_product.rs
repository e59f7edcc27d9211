//! The product of a symmetric matrix and a vector, which is half of the work of making it
//! tridiagonal. Memory limits its speed, so each entry is read once and used for both its places.

use std::ops::Range;

use faer::MatRef;

use crate::vector::{has_avx512, prefetch, vectorised};

/// The columns that are read side by side.
pub(super) const STRIP: usize = 8;

/// Other work on the result, which costs as much as reading so many entries.
type Beside<'a> = (usize, &'a (dyn Fn(&mut [f64]) + Sync));

/// (L + Lᵀ)x. L has zeros on and above its diagonal, and its size is a multiple of [`STRIP`].
#[derive(Clone, Copy)]
pub(super) struct Product<'a> {
    pub lower: MatRef<'a, f64>,
    pub x: &'a [f64],
    /// Going backwards every other time starts with the strips that are still in the cache.
    pub backwards: bool,
}

impl Product<'_> {
    /// Adds what some `strips` of columns give to `out`, in as many `parts` at once. The first part
    /// takes fewer of them, and does the work `beside` too.
    pub fn add(
        self,
        out: &mut [f64],
        strips: Range<usize>,
        parts: usize,
        beside: Option<Beside<'_>>,
    ) {
        let Self { lower, x, backwards } = self;
        if parts < 2 {
            vectorised(
                #[inline(always)]
                || {
                    for at in 0..strips.len() {
                        let strip = if backwards { strips.end - 1 - at } else { strips.start + at };
                        if has_avx512() {
                            add_strip::<8>(out, lower, x, strip * STRIP);
                        } else {
                            add_strip::<4>(out, lower, x, strip * STRIP);
                        }
                    }
                },
            );
            return beside.into_iter().for_each(|(_, work)| work(out));
        }
        // Twice the entries of the triangle from a strip on.
        let area = |strip: usize| ((x.len() - strip * STRIP) as f64).powi(2);
        let all = area(strips.start) + 2.0 * beside.map_or(0, |own| own.0) as f64;
        let share = (parts / 2) as f64 / parts as f64;
        let height = (all * (1.0 - share) + area(strips.end) * share).sqrt() / STRIP as f64;
        let middle = (x.len() / STRIP).saturating_sub(height.round() as usize);
        let middle = middle.clamp(strips.start, strips.end);
        let ((), other) = rayon::join(
            || self.add(out, strips.start..middle, parts / 2, beside),
            || {
                let mut other = vec![0.0; x.len()];
                self.add(&mut other, middle..strips.end, parts - parts / 2, None);
                other
            },
        );
        let first = middle * STRIP;
        out[first..].iter_mut().zip(&other[first..]).for_each(|(out, other)| *out += other);
    }
}

/// With `L` numbers in a register, so that each column's sums take only one.
#[inline(always)]
fn add_strip<const L: usize>(out: &mut [f64], lower: MatRef<'_, f64>, x: &[f64], first: usize) {
    let lower = lower.try_as_col_major().expect("the columns are contiguous");
    let (x, out) = (x[first..].as_chunks::<L>().0, out[first..].as_chunks_mut::<L>().0);
    let (own, length) = (x.as_flattened().as_chunks::<STRIP>().0[0], x.len());
    let out = &mut out[..length];
    let mut columns = [x; STRIP];
    for (j, column) in columns.iter_mut().enumerate() {
        *column = &lower.col(first + j).as_slice()[first..].as_chunks().0[..length];
    }
    let mut sums = [[0.0; L]; STRIP];
    for at in 0..length {
        let (x, mut y) = (x[at], out[at]);
        for j in 0..STRIP {
            let entries = columns[j][at];
            // With half a cache line in a register, asking ahead costs more than it saves.
            if L == 8 {
                prefetch(&columns[j][at], 64);
            }
            for lane in 0..L {
                sums[j][lane] = entries[lane].mul_add(x[lane], sums[j][lane]);
                y[lane] = entries[lane].mul_add(own[j], y[lane]);
            }
        }
        out[at] = y;
    }
    // The compiler would otherwise vectorise across the columns, with a gather for each entry.
    for (out, sums) in out.as_flattened_mut().iter_mut().zip(std::hint::black_box(sums)) {
        *out += sums.iter().sum::<f64>();
    }
}
