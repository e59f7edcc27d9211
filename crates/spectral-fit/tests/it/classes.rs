//! Classification, against refits, counts and noise.

use std::sync::{Arc, Mutex};

use spectral_fit::{
    ClassWeights, Classes, Concern, Data, LabelKind, Levels, Mat, Model, Regression, Rows, Rule,
};

use crate::literal::{distance, noise, settings};
use crate::stream::Stream;

fn levels(count: usize) -> Levels {
    Levels::new((0..count).map(|class| format!("c{class}")).collect(), LabelKind::Text)
}

/// Classes whose means lie along one line, `gap` apart, in noise of variance 1.
fn on_a_line(seed: u64, labels: &[usize], features: usize, gap: f64) -> (Mat<f64>, Mat<f64>) {
    let mut x = noise(seed, labels.len(), features);
    labels.iter().enumerate().for_each(|(row, &class)| x[(row, 0)] += gap * class as f64);
    (x, Mat::from_fn(labels.len(), 1, |row, _| labels[row] as f64))
}

fn fit(regression: &Regression, classes: usize, rows: &dyn Rows) -> Model {
    regression.classify(levels(classes)).fit_rows(rows).unwrap()
}

fn probabilities(model: &Model, x: &Mat<f64>) -> Mat<f64> {
    model.classes().unwrap().probabilities(model.predict(x.as_ref()).unwrap().as_ref()).unwrap()
}

fn cycle(rows: usize, classes: usize) -> Vec<usize> {
    (0..rows).map(|row| row % classes).collect()
}

#[test]
fn scores_are_the_regression_of_the_indicators_with_one_strength() {
    let labels = cycle(60, 3);
    let (x, y) = on_a_line(1, &labels, 8, 2.0);
    let model = fit(&settings("ridge"), 3, &Data::new(x.as_ref(), y.as_ref()).unwrap());
    let indicators = Mat::from_fn(60, 3, |row, class| f64::from(labels[row] == class));
    let plain = settings("ridge").shared_strength(true).fit(x.as_ref(), indicators.as_ref());
    for (own, plain) in model.targets().iter().zip(plain.unwrap().targets()) {
        assert_eq!(own.strength, plain.strength);
        assert!(distance(&own.coefficients, &plain.coefficients) < 1e-12);
    }
}

#[test]
fn a_middle_class_is_not_masked_by_any_filter_or_rule() {
    let labels = cycle(150, 3);
    let ((x, y), (new, _)) = (on_a_line(2, &labels, 3, 5.0), on_a_line(3, &labels, 3, 5.0));
    let by_formula = settings("ridge").select(Rule::Gcv);
    let unscored = settings("ridge:lambda=1").select(Rule::None);
    let others = ["auto", "ridge", "pls", "pcr"].map(settings);
    for regression in others.iter().chain([&by_formula, &unscored]) {
        let model = fit(regression, 3, &Data::new(x.as_ref(), y.as_ref()).unwrap());
        let given = probabilities(&model, &new);
        let right = (0..150).filter(|&row| given[(row, labels[row])] > 0.5).count();
        assert!(right >= 147, "{right} with {}", model.targets()[0].filter);
        assert!(model.classes().unwrap().score().unwrap().accuracy > 0.97);
    }
}

/// Holding out a group that has one class tips the rest towards the other, which the scores show.
#[test]
fn noise_gets_no_credit_when_each_group_has_one_class() {
    let groups: Vec<_> = (0..1200).map(|row| row / 100).collect();
    let labels: Vec<_> = groups.iter().map(|group| *group as usize % 2).collect();
    for seed in 0..4 {
        let (x, y) = on_a_line(seed, &labels, 2, 0.0);
        let data = Data::new(x.as_ref(), y.as_ref()).unwrap().with_groups(&groups).unwrap();
        let model = fit(&settings("ridge"), 2, &data);
        let score = model.classes().unwrap().score().unwrap();
        assert!(score.accuracy < 0.55 && score.auc < 0.55 && score.log_loss > 0.68, "{score:?}");
        assert!(probabilities(&model, &x).col(0).iter().all(|p| (p - 0.5).abs() < 0.05));
    }
}

#[test]
fn class_weights_move_the_probabilities_of_noise_to_the_weighted_shares() {
    let labels: Vec<_> = (0..400).map(|row| usize::from(row % 5 == 0)).collect();
    let (x, y) = on_a_line(5, &labels, 3, 0.0);
    let share = |regression: Regression| {
        let model = fit(&regression, 2, &Data::new(x.as_ref(), y.as_ref()).unwrap());
        probabilities(&model, &x).col(1).sum() / 400.0
    };
    let given = ClassWeights::Given(vec![("c1".into(), 16.0)]);
    assert!((share(settings("ridge")) - 0.2).abs() < 0.01);
    assert!((share(settings("ridge").class_weights(ClassWeights::Balanced)) - 0.5).abs() < 0.02);
    assert!((share(settings("ridge").class_weights(given)) - 0.8).abs() < 0.02);
}

/// The rows of each fold, as the held-out blocks of a fit show them.
fn folds(regression: Regression, data: &Data<'_>) -> Vec<Vec<usize>> {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let into = Arc::clone(&seen);
    let regression = regression.folds(4).on_held_out(move |block| {
        into.lock().unwrap().push(block.rows.to_vec());
        Ok(())
    });
    fit(&regression, 3, data);
    seen.lock().unwrap().clone()
}

#[test]
fn folds_hold_each_class_in_proportion_and_keep_groups_whole() {
    // Sorted by class, with 48, 24 and 8 rows, and two rows to a group.
    let labels: Vec<_> =
        (0..80).map(|row| usize::from(row >= 48) + usize::from(row >= 72)).collect();
    let groups: Vec<_> = (0..80).map(|row| row / 2).collect();
    let (x, y) = on_a_line(6, &labels, 3, 1.0);
    let rows = Data::new(x.as_ref(), y.as_ref()).unwrap();
    let grouped = rows.clone().with_groups(&groups).unwrap();
    let one = || settings("ridge:lambda=1");
    for (regression, data) in [(one(), &rows), (one().shuffle(false), &rows), (one(), &grouped)] {
        let folds = folds(regression, data);
        assert_eq!(folds.len(), 4);
        for fold in folds {
            let count = |class| fold.iter().filter(|&&row| labels[row] == class).count();
            assert_eq!([0, 1, 2].map(count), [12, 6, 2]);
            assert!(data.groups().is_none() || fold.iter().all(|row| fold.contains(&(row ^ 1))));
        }
    }
}

#[test]
fn a_stream_gives_the_probabilities_of_rows_in_memory() {
    let (x, y) = on_a_line(7, &cycle(90, 3), 4, 1.5);
    let weights: Vec<_> = (0..90).map(|row| (row % 4) as f64).collect();
    let data = Data::new(x.as_ref(), y.as_ref()).unwrap().with_weights(&weights).unwrap();
    let regression = settings("ridge").folds(5).class_weights(ClassWeights::Balanced);
    let [held, streamed] = [&data as &dyn Rows, &Stream(data.clone(), 17)].map(|rows| {
        let model = fit(&regression, 3, rows);
        (probabilities(&model, &x), model.classes().and_then(Classes::score).unwrap())
    });
    assert!((&held.0 - &streamed.0).norm_max() < 1e-7);
    assert!((held.1.log_loss - streamed.1.log_loss).abs() < 1e-7);
}

#[test]
fn compare_ranks_by_log_loss() {
    let (x, y) = on_a_line(8, &cycle(90, 3), 6, 3.0);
    let filters = ["ridge", "pcr:k=1"].map(|spec| spec.parse().unwrap());
    let data = Data::new(x.as_ref(), y.as_ref()).unwrap();
    let table = settings("ridge").classify(levels(3)).compare(&data, &filters).unwrap();
    let [ridge, one_component] = &table[0][..] else { panic!("{table:?}") };
    assert!(ridge.loss() < 0.4 && ridge.loss() + 0.1 < one_component.loss(), "{table:?}");
    assert_eq!((ridge.loss(), ridge.gap_standard_error), (ridge.classes.unwrap().log_loss, 0.0));
}

#[test]
fn rare_classes_are_named_and_targets_that_are_no_classes_refused() {
    let outcome = |labels: &[usize], classes| {
        let (x, y) = on_a_line(9, labels, 2, 3.0);
        settings("auto").classify(levels(classes)).fit_rows(&Data::new(x.as_ref(), y.as_ref())?)
    };
    let mut labels = cycle(40, 2);
    labels[7] = 2;
    let model = outcome(&labels, 3).unwrap();
    assert!(matches!(model.warnings()[0].concern, Some(Concern::RareClasses { .. })));
    assert!(model.warnings()[0].message.starts_with("the class \"c2\" has fewer than 5 rows"));
    let refusal = |labels: &[usize], classes| outcome(labels, classes).unwrap_err().to_string();
    assert!(refusal(&[1; 20], 2).contains("only one class, \"c1\""));
    assert!(refusal(&cycle(20, 19), 19).contains("a different label in nearly every row"));
    assert!(refusal(&cycle(20, 3), 2).contains("the number of a class"));
}
