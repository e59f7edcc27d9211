//! From a curve of errors to a strength.

use spectral_core::{Mat, Search};

/// A criterion to minimise, with one row a strength and one column a target.
pub(crate) struct Curves {
    /// From the strength that shrinks most.
    pub grid: Vec<f64>,
    pub errors: Mat<f64>,
    pub standard_errors: Mat<f64>,
}

#[derive(Clone, Copy)]
pub(crate) struct Pick {
    /// The place in the grid.
    pub index: usize,
    /// The strength, which may lie between points of the grid.
    pub strength: f64,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Policy {
    pub one_se: bool,
    pub shared: bool,
    /// Whether a strength may leave the grid.
    pub refine: bool,
}

impl Curves {
    /// A strength for each target.
    pub fn pick(&self, search: &Search, policy: Policy) -> Vec<Pick> {
        let targets = self.errors.ncols();
        if policy.shared {
            let mean = |values: &Mat<f64>| -> Vec<f64> {
                values.row_iter().map(|row| row.iter().sum::<f64>() / targets as f64).collect()
            };
            return vec![
                self.pick_one(
                    &mean(&self.errors),
                    &mean(&self.standard_errors),
                    search,
                    policy
                );
                targets
            ];
        }
        let own = |t| {
            self.pick_one(
                self.errors.col_as_slice(t),
                self.standard_errors.col_as_slice(t),
                search,
                policy,
            )
        };
        (0..targets).map(own).collect()
    }

    fn pick_one(
        &self,
        errors: &[f64],
        standard_errors: &[f64],
        search: &Search,
        policy: Policy,
    ) -> Pick {
        // Errors that differ by rounding alone are tied, and the tie goes to more shrinkage.
        let least = errors.iter().copied().fold(f64::INFINITY, f64::min);
        let first_below = |limit: f64| errors.iter().position(|&error| error <= limit).unwrap_or(0);
        let best = first_below(least + 1e-13 * least.abs());
        let index =
            if policy.one_se { first_below(errors[best] + standard_errors[best]) } else { best };
        let between =
            (policy.refine && !policy.one_se).then(|| self.minimum_near(index, errors, search));
        Pick { index, strength: between.flatten().unwrap_or(self.grid[index]) }
    }

    /// The minimum of the polynomial through the neighbouring points, in the logarithm of the
    /// strength. The curve is analytic there, so this is as good as a search, at no cost.
    fn minimum_near(&self, best: usize, errors: &[f64], search: &Search) -> Option<f64> {
        let usable =
            |at: &usize| self.grid.get(*at).is_some_and(|&s| s > 0.0) && errors[*at].is_finite();
        let reach = (1..=3.min(best))
            .take_while(|step| [best - step, best + step].iter().all(usable))
            .last()?;
        if search.is_whole() && (self.grid[best + 1] - self.grid[best - 1]).abs() <= 2.0 {
            return None;
        }
        let nodes: Vec<_> = (best - reach..=best + reach)
            .map(|at| (self.grid[at].ln(), errors[at] - errors[best]))
            .collect();
        let polynomial = |x: f64| -> f64 {
            let term = |&(own, value): &(f64, f64)| {
                let others = nodes.iter().filter(|node| node.0 != own);
                others.fold(value, |term, node| term * (x - node.0) / (own - node.0))
            };
            nodes.iter().map(term).sum()
        };
        let (mut from, mut to) = (nodes[reach - 1].0, nodes[reach + 1].0);
        for _ in 0..30 {
            let (near, far) = (from + 0.45 * (to - from), from + 0.55 * (to - from));
            if polynomial(near) <= polynomial(far) { to = far } else { from = near }
        }
        let strength = from.midpoint(to).exp();
        // The curve is flat at its minimum, so further digits would only be noise.
        if search.is_whole() {
            Some(strength.round())
        } else {
            format!("{strength:.4e}").parse().ok()
        }
    }
}
