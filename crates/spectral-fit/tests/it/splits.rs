//! The caller's own splits of tall data, which share summaries if they are folds, against refits.

use spectral_fit::{Rule, Split};

use crate::literal::{Problem, mse, settings};

const ROWS: usize = 480;

/// Training rows and test rows.
type Splits = Vec<(Vec<usize>, Vec<usize>)>;
type Change = fn(&mut Splits);

/// The pooled error of a fit of each split's training rows alone.
fn refitted(problem: &Problem, spec: &str, splits: &Splits) -> f64 {
    let (mut squares, mut weight) = (0.0, 0.0);
    for (train, test) in splits {
        let rows = problem.data().select(train).unwrap();
        let model = settings(spec).select(Rule::None).fit_rows(&rows).unwrap();
        let predicted = model.predict(problem.x.as_ref()).unwrap();
        for &row in test {
            squares += problem.weights[row] * (problem.y[(row, 0)] - predicted[(row, 0)]).powi(2);
            weight += problem.weights[row];
        }
    }
    squares / weight
}

#[test]
fn folds_and_splits_that_are_nearly_folds_score_as_refits_do() {
    let changes: [(&str, Change); 8] = [
        ("folds", |_| ()),
        ("in another order", |splits| splits[1].0.reverse()),
        ("rows that do not train", |splits| splits[1].0.truncate(300)),
        ("a row that trains twice", |splits| splits[1].0[0] = splits[1].0[1]),
        ("rows that are not tested", |splits| splits[2].1.truncate(100)),
        ("a row that is tested twice", |splits| splits[2].1.push(2)),
        ("a row that trains its own split", |splits| splits[0].0.push(0)),
        ("a row in no split", |splits| {
            for (train, test) in splits {
                train.retain(|&row| row != 9);
                test.retain(|&row| row != 9);
            }
        }),
    ];
    // PLS has folds of its own kind from a hundred columns.
    for features in [6, 110] {
        let mut problem = Problem::new(3, ROWS, features, 1);
        (problem.weights[17], problem.y[(17, 0)]) = (0.0, 1e9);
        for (name, change) in changes {
            let fold = |fold| (0..ROWS).partition(|row| row % 4 != fold);
            let mut splits: Splits = (0..4).map(fold).collect();
            change(&mut splits);
            let given = splits.iter().map(|(train, test)| Split::new(train.clone(), test.clone()));
            for spec in ["ridge:lambda=2", "pls:k=3"] {
                let got = mse(&problem.fit(settings(spec).splits(given.clone().collect())));
                let want = refitted(&problem, spec, &splits);
                assert!((got / want - 1.0).abs() < 1e-10, "{name}, {spec}: {got} for {want}");
            }
        }
    }
}
