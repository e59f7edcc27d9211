//! A classifier's held-out score and confusion matrix.

use specreg::Model;
use specreg::spectral_fit::Classes;
use specreg::spectral_io::printable;

use super::effects;
use crate::text::{cells, class_score, list, number, table};

/// The confusion matrix of more classes than this would not fit a terminal.
const LISTED: usize = 12;

pub fn sections(model: &Model, name: &str, classes: &Classes) -> Vec<String> {
    let levels = classes.levels();
    let listed = list(&levels[..levels.len().min(LISTED)], levels.len());
    let mut rows = vec![cells(["Target", name]), cells(["Classes", &listed])];
    rows.extend(effects::filter(model, 0));
    match classes.score() {
        Some(score) => rows.extend([
            cells(["Held-out score", &class_score(&score)]),
            cells(["", &format!("by {}", classes.rule().description())]),
        ]),
        None => rows.push(cells(["Held-out score", "not estimated"])),
    }
    let mut sections = vec![table(2, rows)];
    sections.extend(confusion(classes));
    if let [only] = classes.indicated() {
        let heading = format!("A higher score favours {}.\n", printable(only));
        let effects = effects::sections(model, 0).collect::<Vec<_>>().join("\n");
        sections.extend((!effects.is_empty()).then(|| heading + &effects));
    }
    sections
}

fn confusion(classes: &Classes) -> Option<String> {
    let (levels, counts) = (classes.levels(), classes.confusion());
    // With weights, a cell is no whole number of rows.
    let cell = |&count: &f64| if count.fract() == 0.0 { count.to_string() } else { number(count) };
    let header = ["Observed \\ predicted".to_owned()].into_iter().chain(levels.iter().cloned());
    let rows = levels.iter().zip(counts).map(|(level, counts)| {
        [level.clone()].into_iter().chain(counts.iter().map(cell)).collect()
    });
    (1..=LISTED)
        .contains(&counts.len())
        .then(|| table(1, [header.collect()].into_iter().chain(rows)))
}
