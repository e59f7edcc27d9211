//! A kernel against tuned ridge and against CatBoost, set by set.

use std::time::Instant;

use anyhow::Result;
use spectral_core::{Data, Mat};
use spectral_fit::{KernelSpec, Regression};

use super::findings::table;
use super::measure::{mean, split};
use super::sets::Set;
use crate::reproduce::fixed;

/// Test errors come from at most so many rows.
const MOST_TEST_ROWS: usize = 1500;

/// The level of the intervals whose coverage is measured.
const LEVEL: f64 = 0.9;

/// Predicts new rows from training rows and their responses, unless it declines.
pub type Peer<'a> = &'a dyn Fn(&Mat<f64>, &[f64], &Mat<f64>) -> Result<Option<Vec<f64>>>;

/// What one split shows. Errors are the logarithms of mean squared errors.
struct Trial {
    ridge: f64,
    kernel: f64,
    peer: Option<f64>,
    /// The error that the kernel's fit expected.
    claimed: f64,
    coverage: f64,
}

pub struct Measurement {
    name: String,
    shape: (usize, usize),
    trials: Vec<Trial>,
}

impl Measurement {
    pub fn of(
        set: &Set,
        kernel: &KernelSpec,
        (rows, splits): (usize, u64),
        peer: Peer<'_>,
    ) -> Result<Self> {
        let (rows, start) = ((3 * set.x.nrows() / 4).min(rows), Instant::now());
        let trials = (0..splits).map(|seed| Trial::run(set, kernel, (rows, seed), peer));
        let trials = trials.collect::<Result<_>>()?;
        eprintln!("{}: predicted {} in {:.0?}", set.name, set.target, start.elapsed());
        Ok(Self { name: set.name.clone(), shape: (rows, set.x.ncols()), trials })
    }

    /// The mean over splits of each column of the tables, with the ratios as logarithms.
    fn means(&self) -> [Option<f64>; 5] {
        let columns: [fn(&Trial) -> Option<f64>; 5] = [
            |one| Some(one.kernel - one.ridge),
            |one| Some(one.peer? - one.ridge),
            |one| Some(one.kernel - one.peer?),
            |one| Some(one.claimed - one.kernel),
            |one| Some(one.coverage),
        ];
        columns.map(|column| {
            Some(mean(self.trials.iter().map(column).collect::<Option<Vec<_>>>()?.into_iter()))
        })
    }
}

impl Trial {
    fn run(
        set: &Set,
        kernel: &KernelSpec,
        (rows, seed): (usize, u64),
        peer: Peer<'_>,
    ) -> Result<Self> {
        let (train, mut test) = split(set.x.nrows(), rows, seed);
        test.truncate(MOST_TEST_ROWS);
        let all = Data::new(set.x.as_ref(), set.y.as_ref())?;
        let (training, new) = (all.select(&train)?, all.copy(&test, 0..set.x.ncols())?);
        let misses = |predicted: &[f64]| -> Vec<f64> {
            test.iter().zip(predicted).map(|(&row, own)| set.y[(row, 0)] - own).collect()
        };
        let error = |misses: &[f64]| mean(misses.iter().map(|miss| miss * miss)).ln();

        let ridge = Regression::new("ridge".parse()?);
        let line = ridge.fit_rows(&training)?.predict(new.as_ref())?;
        let model = ridge.kernel(kernel.clone()).fit_rows(&training)?;
        let (own, target) =
            (misses(model.predict(new.as_ref())?.col_as_slice(0)), &model.targets()[0]);
        let width = target.intervals.as_ref().map_or(Ok(0.0), |table| table.half_width(LEVEL))?;
        let y: Vec<_> = train.iter().map(|&row| set.y[(row, 0)]).collect();
        let theirs = peer(&all.copy(&train, 0..set.x.ncols())?, &y, &new)?;
        Ok(Self {
            ridge: error(&misses(line.col_as_slice(0))),
            kernel: error(&own),
            peer: theirs.map(|predicted| error(&misses(&predicted))),
            claimed: target.score.as_ref().map_or(f64::NAN, |score| score.mse.ln()),
            coverage: mean(own.iter().map(|miss| f64::from(miss.abs() <= width))),
        })
    }
}

const COLUMNS: [&str; 5] = [
    "kernel / ridge",
    "CatBoost / ridge",
    "kernel / CatBoost",
    "own score / test error",
    "90% intervals cover",
];

fn cell(column: usize, value: f64) -> String {
    if column == 4 { format!("{}%", fixed(100.0 * value, 1)) } else { fixed(value.exp(), 3) }
}

/// A row for each measure, and then a row for each set, in Markdown.
pub fn tables(sets: &[Measurement]) -> String {
    let of_measure = |(column, name): (usize, &&str)| {
        let mut values: Vec<_> = sets.iter().filter_map(|set| set.means()[column]).collect();
        values.sort_by(f64::total_cmp);
        let (least, most, count) = (*values.first()?, *values.last()?, values.len());
        let median = values[(count - 1) / 2].midpoint(values[count / 2]);
        let figures = [mean(values.into_iter()), median, least, most].map(|one| cell(column, one));
        Some([&[name.to_string(), count.to_string()], &figures[..]].concat())
    };
    let of_set = |set: &Measurement| {
        let (rows, features) = set.shape;
        let cells = set.means().into_iter().enumerate();
        let cells = cells.map(|(at, value)| value.map(|one| cell(at, one)).unwrap_or_default());
        [set.name.replace('|', "\\|"), format!("{rows}×{features}")]
            .into_iter()
            .chain(cells)
            .collect()
    };
    let by_measure = ["measure", "sets", "mean", "median", "least", "most"];
    [
        table(&by_measure, COLUMNS.iter().enumerate().filter_map(of_measure)),
        table(&[&["set", "trained on"], &COLUMNS[..]].concat(), sets.iter().map(of_set)),
    ]
    .join("\n")
}

#[test]
fn a_curve_beats_a_line_and_a_peer_that_predicts_the_mean() {
    let x = Mat::from_fn(120, 1, |i, _| i as f64 / 6.0);
    let y = Mat::from_fn(120, 1, |i, _| x[(i, 0)].sin() + 0.1 * ((i * i) as f64).sin());
    let set = Set { name: "wave".into(), target: String::new(), x, y };
    let peer: Peer<'_> = &|_, y, new| Ok(Some(vec![mean(y.iter().copied()); new.nrows()]));
    let measured = Measurement::of(&set, &"auto".parse().unwrap(), (400, 2), peer).unwrap();
    let [over_ridge, peer_over_ridge, over_peer, claimed, coverage] =
        measured.means().map(Option::unwrap);
    assert!(over_ridge < -3.0 && over_peer < -3.0 && peer_over_ridge.abs() < 0.2);
    assert!(claimed.abs() < 0.7 && coverage > 0.7, "{claimed} {coverage}");
    assert!(tables(&[measured]).contains("| wave | 90×1 |"));
}
