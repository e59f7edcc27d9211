//! Streams and summaries give the model that rows in memory do.

use spectral_fit::{Data, FoldSummaries, Rows, Rule};

use crate::literal::{Problem, distance, mse, settings};
use crate::stream::Stream;

/// The second has two nearly equal columns, which sends it through QR.
fn problems() -> [Problem; 2] {
    let mut hard = Problem::new(2, 2600, 6, 2);
    (0..2600).for_each(|i| hard.x[(i, 5)] = hard.x[(i, 0)] + 1e-4 * hard.x[(i, 5)]);
    [Problem::new(1, 2600, 6, 2), hard]
}

#[test]
fn a_stream_gives_the_same_model_scores_and_intervals() {
    let groups: Vec<_> = (0..2600).map(|i| i / 7 % 31).collect();
    for mut problem in problems() {
        problem.weights[500] = 0.0;
        for (spec, groups) in ["ols", "ridge", "pcr", "pls", "wiener", "auto"]
            .into_iter()
            .flat_map(|spec| [(spec, None), (spec, Some(&groups[..]))])
        {
            let data = groups
                .into_iter()
                .fold(problem.data(), |data, groups| data.with_groups(groups).unwrap());
            let fit =
                |rows: &dyn Rows| settings(spec).fit_rows(rows).unwrap().into_targets().remove(1);
            let (got, want) = (fit(&Stream(data.clone(), 437)), fit(&data));
            assert!(distance(&got.coefficients, &want.coefficients) < 1e-7, "{spec}");
            assert!((mse(&got) / mse(&want) - 1.0).abs() < 1e-9, "{spec}");
            assert!(
                distance(got.intervals.unwrap().table(), want.intervals.unwrap().table()) < 1e-7
            );
            assert_eq!(got.held_out.unwrap().rows, want.held_out.unwrap().rows);
        }
    }
}

#[test]
fn merged_summaries_give_the_same_model_and_score() {
    for (problem, spec) in problems()
        .iter()
        .flat_map(|problem| ["ridge", "flow", "pls", "auto"].map(|spec| (problem, spec)))
    {
        let (settings, stream) = (settings(spec).select(Rule::Cv), Stream(problem.data(), 437));
        let travel = |(at, block): (usize, Data<'_>)| -> FoldSummaries {
            let summaries = settings.summarise(&block, at * 437).unwrap();
            serde_json::from_str(&serde_json::to_string(&summaries).unwrap()).unwrap()
        };
        let mut pieces = stream.blocks().enumerate().map(travel);
        let mut merged = pieces.next().unwrap();
        pieces.for_each(|piece| merged.merge(&piece).unwrap());
        let (got, want) = (
            settings.fit_summaries(&merged).unwrap().into_targets().remove(0),
            problem.fit(settings.clone()),
        );
        assert!(distance(&got.coefficients, &want.coefficients) < 1e-7, "{spec}");
        assert!((mse(&got) / mse(&want) - 1.0).abs() < 1e-9, "{spec}");
        assert!(got.intervals.is_none());
    }
}

#[test]
fn a_bad_value_in_the_last_block_is_named() {
    let mut problem = Problem::new(3, 1000, 3, 1);
    problem.x[(998, 1)] = f64::NAN;
    for spec in ["ridge", "auto"] {
        let error = settings(spec).fit_rows(&Stream(problem.data(), 437)).unwrap_err();
        assert!(error.to_string().contains("row 999, column 2"), "{error}");
    }
}
