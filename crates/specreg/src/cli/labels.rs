//! The columns of a classifier's results: the likeliest label, then each level's probability.

use crate::sink::Value;

pub fn probability_names<'a>(name: &'a str, levels: &'a [String]) -> impl Iterator<Item = String> {
    levels.iter().map(move |level| format!("{name}={level}"))
}

/// The cells of a row whose level `k` has this `probability(k)`. Of equals, the first is taken.
pub fn cells(
    levels: &[String],
    probability: impl Fn(usize) -> f64,
) -> impl Iterator<Item = Value<'_>> {
    let likelier = |best, level| if probability(level) > probability(best) { level } else { best };
    let label = Value::Text(&levels[(1..levels.len()).fold(0, likelier)]);
    [label].into_iter().chain((0..levels.len()).map(move |level| Value::Number(probability(level))))
}
