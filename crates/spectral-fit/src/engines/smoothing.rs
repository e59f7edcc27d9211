//! Measuring the columns that a smoothness penalty acts on.

use spectral_core::{Error, Result, Rows};

use crate::model::{Layout, Smoothing};

/// Rows are read about so many numbers at a time.
const BLOCK: usize = 1 << 18;

/// Weighted means and sums of squares about them, by Welford's updates.
struct Running {
    weight: f64,
    columns: Vec<(f64, f64)>,
}

impl Running {
    fn add(&mut self, row: &[f64], weight: f64) {
        let before = self.weight;
        self.weight += weight;
        let share = weight / self.weight;
        for ((mean, squares), x) in self.columns.iter_mut().zip(row) {
            *squares += before * share * (x - *mean).powi(2);
            *mean += share * (x - *mean);
        }
    }

    /// As a decomposition measures them: zero for a column that varies by rounding alone.
    fn spreads(&self, centred: bool) -> Vec<f64> {
        let spread = |&(mean, squares): &(f64, f64)| match (squares / self.weight).sqrt() {
            spread if !centred => spread.hypot(mean),
            spread if spread <= 2.0 * f64::EPSILON * mean.abs() => 0.0,
            spread => spread,
        };
        self.columns.iter().filter(|_| self.weight > 0.0).map(spread).collect()
    }
}

/// The map for differences of this `order`. With `scale`, they are those of the standardised
/// coefficients.
pub(super) fn learn(
    rows: &dyn Rows,
    order: usize,
    (centred, scale): (bool, bool),
    layout: &mut Layout,
) -> Result<Smoothing> {
    let columns = rows.shape().features;
    let mut running = Running { weight: 0.0, columns: vec![(0.0, 0.0); columns] };
    let (mut first, mut values) = (None, Vec::new());
    rows.scan(&mut |block| {
        block.check_finite()?;
        for some in block.indices().collect::<Vec<_>>().chunks((BLOCK / columns).max(64)) {
            values.resize(some.len() * columns, 0.0);
            block.read(some, 0..columns, &mut values)?;
            first.get_or_insert_with(|| values[..columns].to_vec());
            let each = values.chunks_exact(columns).zip(some);
            each.for_each(|(values, &row)| running.add(values, block.weight(row)));
        }
        Ok(())
    })?;
    let spreads = running.spreads(centred);
    if let Some(column) = spreads.iter().position(|spread| !spread.is_finite()) {
        return Err(Error::Magnitude { what: "X", column });
    }
    let factor = |column: usize| match spreads.get(column).filter(|_| scale) {
        Some(0.0) => 0.0,
        Some(spread) => spread.recip(),
        None => 1.0,
    };
    Ok(Smoothing::new(
        order,
        ((0..columns).map(factor).collect(), spreads),
        first.as_deref(),
        layout,
    ))
}
