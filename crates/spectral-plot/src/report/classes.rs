//! A classifier's held-out results: the confusion matrix, ROC curves and reliability.

use std::borrow::Borrow;

use super::card::{Card, Tile, axes, largest};
use super::strings;
use super::table::{Cell, Table};
use crate::series::numbers;
use crate::{Axis, Series, numerals};

/// With more classes than this, the matrix gives way to a list of the commonest mistakes.
const LARGEST_MATRIX: usize = 12;
const BINS: usize = 10;

/// The classes of a target, and how well they were predicted.
#[derive(Clone, Debug, Default)]
pub struct Classes {
    levels: Vec<String>,
    pub(super) rule: Option<String>,
    accuracy: Option<f64>,
    auc: Option<f64>,
    log_loss: Option<f64>,
    /// Each held-out row's observed class, and the probability of every class.
    rows: Vec<(usize, Vec<f64>)>,
}

impl Classes {
    /// The classes' labels, in the order of their probabilities.
    pub fn new(levels: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { levels: strings(levels), ..Self::default() }
    }

    /// The scores by `rule`, which is shown as it is given. One that is not known is NaN.
    #[must_use]
    pub fn score(self, rule: impl Into<String>, accuracy: f64, auc: f64, log_loss: f64) -> Self {
        let [accuracy, auc, log_loss] = [accuracy, auc, log_loss].map(Some);
        Self { rule: Some(rule.into()), accuracy, auc, log_loss, ..self }
    }

    /// Adds a row: the position of its class among the levels, and its held-out probabilities. It
    /// is left out unless it has a finite one for each level.
    #[must_use]
    pub fn held_out(
        mut self,
        observed: usize,
        probabilities: impl IntoIterator<Item: Borrow<f64>>,
    ) -> Self {
        let row: Vec<_> = numbers(probabilities).filter(|value| value.is_finite()).collect();
        if observed < self.levels.len() && row.len() == self.levels.len() {
            self.rows.push((observed, row));
        }
        self
    }

    pub(super) fn tiles(&self) -> Vec<Tile> {
        let levels = Some(self.levels.len() as f64);
        let tiles = [
            Tile::new("Accuracy", self.accuracy, numerals::share, "share of rows classed right"),
            Tile::new("AUC", self.auc, numerals::share, "area under ROC; 0.5 is chance"),
            Tile::new(
                "Log loss",
                self.log_loss,
                numerals::number,
                "of the probabilities; 0 is best",
            ),
            Tile::new("Classes", levels, numerals::setting, "labels that can be predicted"),
        ];
        tiles.into_iter().flatten().collect()
    }

    /// Each row's observed class, its likeliest class, and the probability of that one.
    fn choices(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        self.rows.iter().map(|(observed, row)| {
            let best =
                (0..row.len()).fold(0, |best, at| if row[at] > row[best] { at } else { best });
            (*observed, best, row[best])
        })
    }

    fn sizes(&self) -> Vec<f64> {
        let mut sizes = vec![0.0; self.levels.len()];
        self.rows.iter().for_each(|row| sizes[row.0] += 1.0);
        sizes
    }

    pub(super) fn confusion(&self) -> Option<Card> {
        let (levels, sizes) = (&self.levels, self.sizes());
        let mut counts = std::collections::BTreeMap::new();
        for (observed, predicted, _) in self.choices() {
            *counts.entry((observed, predicted)).or_insert(0) += 1;
        }
        let cell = |pair: (usize, usize)| {
            let count = counts.get(&pair).copied().unwrap_or(0);
            Cell::heat(numerals::count(count), count as f64 / sizes[pair.0].max(1.0))
        };
        let (table, reading) = if levels.len() <= LARGEST_MATRIX {
            let row = |observed: usize| {
                let cells = (0..levels.len()).map(|predicted| cell((observed, predicted)));
                [Cell::words(&levels[observed])].into_iter().chain(cells).collect()
            };
            let header = ["Observed"].into_iter().chain(levels.iter().map(String::as_str));
            let reading = "A row is an observed class and a column a predicted one, so mistakes \
                lie off the diagonal.";
            (Table::new(header, (0..levels.len()).map(row)), reading)
        } else {
            let mut mistakes: Vec<_> = counts.keys().copied().filter(|(a, b)| a != b).collect();
            mistakes.sort_by_key(|pair| std::cmp::Reverse(counts[pair]));
            let row = |(a, b): (usize, usize)| {
                vec![Cell::words(&levels[a]), Cell::words(&levels[b]), cell((a, b))]
            };
            let rows = mistakes.into_iter().take(LARGEST_MATRIX).map(row);
            let reading = "There are too many classes for a matrix, so these are the commonest \
                mistakes.";
            (Table::new(["Observed", "Predicted", "Rows"], rows), reading)
        };
        let rows = numerals::count(self.rows.len());
        let caption = format!("The classes of {rows} rows, each predicted without it. {reading}");
        (!self.rows.is_empty()).then(|| Card::table("Confusion matrix", table, caption))
    }

    /// The false and the true positive rate as the threshold falls. Tied rows make one step.
    fn roc_points(&self, class: usize) -> Option<(Vec<f64>, Vec<f64>)> {
        let mut rows: Vec<_> = self.rows.iter().map(|row| (row.1[class], row.0 == class)).collect();
        rows.sort_by(|a, b| b.0.total_cmp(&a.0));
        let positives = rows.iter().filter(|row| row.1).count();
        let negatives = rows.len() - positives;
        let (mut seen, mut found, mut points) = (0, 0, vec![(0.0, 0.0)]);
        for tied in rows.chunk_by(|a, b| a.0 == b.0) {
            seen += tied.len();
            found += tied.iter().filter(|row| row.1).count();
            points
                .push(((seen - found) as f64 / negatives as f64, found as f64 / positives as f64));
        }
        (positives > 0 && negatives > 0).then(|| points.into_iter().unzip())
    }

    pub(super) fn roc(&self) -> Option<Card> {
        // With two classes one curve is the mirror of the other.
        let mut shown =
            if self.levels.len() == 2 { vec![1] } else { largest(&self.sizes(), LARGEST_MATRIX) };
        shown.sort_unstable();
        let line = |&class: &usize| {
            let (x, y) = self.roc_points(class)?;
            Some(Series::line(x, y).label(&self.levels[class]))
        };
        let lines: Vec<_> = shown.iter().filter_map(line).collect();
        let some = if self.levels.len() > LARGEST_MATRIX { " The largest are drawn." } else { "" };
        let caption = format!(
            "Each class against the rest, as the probability needed to call it falls. A perfect \
            model reaches the top left corner, and guessing follows the diagonal.{some}"
        );
        (!lines.is_empty()).then(|| {
            let figure =
                axes(Axis::linear("false positive rate"), Axis::linear("true positive rate"))
                    .with(diagonal())
                    .with_all(lines);
            Card::figure("ROC curves", figure, caption)
        })
    }

    pub(super) fn reliability(&self) -> Option<Card> {
        let (claims, subject): (Vec<_>, _) = if self.levels.len() == 2 {
            let claims = self.rows.iter().map(|(observed, row)| (row[1], *observed == 1));
            (claims.collect(), super::card::name(&self.levels[1]))
        } else {
            let claims = self.choices().map(|(observed, best, chance)| (chance, observed == best));
            (claims.collect(), "their likeliest class".into())
        };
        // Each bin holds its number of rows, their summed probability, and how many came true.
        let mut bins = [[0.0; 3]; BINS];
        for (chance, came_true) in claims {
            let bin = &mut bins[((chance * BINS as f64) as usize).min(BINS - 1)];
            *bin = [bin[0] + 1.0, bin[1] + chance, bin[2] + f64::from(came_true)];
        }
        let bins = || bins.iter().filter(|bin| bin[0] > 0.0);
        let claimed = || bins().map(|[rows, chances, _]| chances / rows);
        let errors = claimed().zip(bins()).map(|(p, bin)| (p * (1.0 - p) / bin[0]).sqrt());
        let shares = bins().map(|[rows, _, came_true]| came_true / rows);
        let unit = |label| Axis::linear(label).range(0.0, 1.0);
        let figure = axes(unit("predicted probability"), unit("observed share"))
            .with(diagonal())
            .with(Series::points(claimed(), shares).y_errors(errors));
        let caption = format!(
            "Rows are grouped by the probability of {subject}. Honest probabilities lie on the \
            diagonal, give or take the bars, which reach one standard error."
        );
        (!self.rows.is_empty()).then(|| Card::figure("Reliability", figure, caption))
    }
}

fn diagonal() -> Series {
    Series::line([0.0, 1.0], [0.0, 1.0]).guide()
}

#[test]
fn tied_rows_make_one_step_of_the_roc_curve() {
    let rows = [(1, 0.9), (0, 0.5), (1, 0.5), (0, 0.1)];
    let add = |classes: Classes, (class, p): (usize, f64)| classes.held_out(class, [1.0 - p, p]);
    let points = rows.into_iter().fold(Classes::new(["a", "b"]), add).roc_points(1);
    assert_eq!(points, Some((vec![0.0, 0.0, 0.5, 1.0], vec![0.0, 0.5, 1.0, 1.0])));
}
