//! T² against Q: how far each training row lies from the others.

use std::borrow::Borrow;

use super::card::{Card, MOST_NAMED, any_positive, axes, list, thinned};
use crate::series::numbers;
use crate::{Axis, Color, Series};

/// Each row's distance within the principal components, T², and from their span, Q.
#[derive(Clone, Debug)]
pub struct Distances {
    t2: Vec<f64>,
    q: Vec<f64>,
    limits: (f64, f64),
    outliers: Vec<(String, f64, f64)>,
}

impl Distances {
    /// The two distances, row by row.
    pub fn new(
        t2: impl IntoIterator<Item: Borrow<f64>>,
        q: impl IntoIterator<Item: Borrow<f64>>,
    ) -> Self {
        let (t2, q) = numbers(t2).zip(numbers(q)).unzip();
        Self { t2, q, limits: (f64::NAN, f64::NAN), outliers: Vec::new() }
    }

    /// The limits beyond which a row is outside the model.
    #[must_use]
    pub fn limits(self, t2: f64, q: f64) -> Self {
        Self { limits: (t2, q), ..self }
    }

    /// Adds a row that is outside the model. The first ones added are named.
    #[must_use]
    pub fn outlier(mut self, name: impl Into<String>, t2: f64, q: f64) -> Self {
        self.outliers.push((name.into(), t2, q));
        self
    }

    pub(super) fn card(&self) -> Option<Card> {
        if !any_positive(&self.t2) {
            return None;
        }
        let outliers = &self.outliers;
        let has_q = any_positive(&self.q);
        let reading = if has_q {
            "T² is how extreme a row is along the main directions of the data, and Q how much of \
            it they fail to describe."
        } else {
            "T² is how extreme a row is along the main directions of the data. They describe \
            every row in full, so Q is zero."
        };
        let marked = Series::points(outliers.iter().map(|o| o.1), outliers.iter().map(|o| o.2))
            .color(Color::Vermilion)
            .names(outliers.iter().take(MOST_NAMED).map(|outlier| &outlier.0));
        let x = distance_axis("T², distance within the components", &self.t2, self.limits.0);
        let figure = axes(x, distance_axis("Q, distance from them", &self.q, self.limits.1))
            .with(Series::vertical(self.limits.0))
            .with_all(has_q.then(|| Series::horizontal(self.limits.1)))
            .with(Series::points(&self.t2, &self.q))
            .with(marked);
        let verdict = if !outliers.is_empty() {
            let names = list(outliers.iter().map(|outlier| &outlier.0));
            format!(" Beyond the dashed limits, and so unlike the other rows: {names}.")
        } else if self.limits.0.is_finite() {
            " A row beyond a dashed limit is unlike the others.".into()
        } else {
            String::new()
        };
        let caption = format!("{reading}{verdict}{}", thinned(self.t2.len(), "rows"));
        Some(Card::figure("T² against Q", figure, caption))
    }
}

/// One far row, or a far limit, would press all the others into the corner of a linear axis.
fn distance_axis(label: &str, distances: &[f64], limit: f64) -> Axis {
    let mut sorted = distances.to_vec();
    sorted.sort_by(f64::total_cmp);
    let (median, top) = (sorted[sorted.len() / 2], sorted[sorted.len() - 1].max(limit));
    if median > 0.0 && top > 20.0 * median {
        Axis::log(label).range(sorted[0].max(median / 100.0), f64::INFINITY)
    } else {
        Axis::linear(label).range(0.0, f64::INFINITY)
    }
}
