//! Fits from products alone, against dense fits of the same numbers.

use spectral_fit::{Data, Mat, Predictor, Rule, Sparse};

use crate::literal::{Problem, distance, mse, settings};

/// Four entries in five are zero.
fn sparse(rows: usize, features: usize) -> (Problem, Sparse) {
    let mut problem = Problem::new(1, rows, features, 2);
    let mut triplets = Vec::new();
    for (i, j) in (0..rows).flat_map(|i| (0..features).map(move |j| (i, j))) {
        if (i * 31 + j * 17 + i * j) % 5 == 0 {
            triplets.push((i, j, problem.x[(i, j)]));
            problem.y[(i, 0)] += problem.x[(i, j)] / (1 + j % 7) as f64;
        } else {
            problem.x[(i, j)] = 0.0;
        }
    }
    problem.weights[3] = 0.0;
    (problem, Sparse::from_triplets(rows, features, &triplets).unwrap())
}

#[test]
fn given_strengths_match_the_dense_fit_and_its_score() {
    for (rows, features) in [(120, 15), (30, 50)] {
        let (problem, x) = sparse(rows, features);
        for spec in [
            "ols",
            "ridge:lambda=3",
            "gd:steps=40",
            "schedule:steps=20",
            "nesterov:steps=15",
            "pls:k=4",
        ] {
            let got = settings(spec).fit_operator(&x, &problem.data()).unwrap();
            let want = problem.fit(settings(spec).select(Rule::Holdout));
            assert_eq!(got.rank(), None);
            assert!(distance(&got.targets()[0].coefficients, &want.coefficients) < 1e-8, "{spec}");
            assert!((mse(&got.targets()[0]) / mse(&want) - 1.0).abs() < 1e-7, "{spec}");
        }
    }
}

#[test]
fn tuning_matches_the_dense_fit() {
    let (problem, x) = sparse(150, 20);
    for (spec, high) in
        [("ridge", 1e4), ("gd", 300.0), ("schedule", 300.0), ("momentum", 300.0), ("pls", 12.0)]
    {
        let on_grid = settings(spec).folds(3).grid(1.0, high, 12);
        let (got, want) =
            (on_grid.fit_operator(&x, &problem.data()).unwrap(), problem.fit(on_grid));
        assert_eq!(got.targets()[0].filter, want.filter);
        let searched = settings(spec).folds(3).fit_operator(&x, &problem.data()).unwrap();
        assert!(mse(&searched.targets()[0]) < 1.01 * mse(&want), "{spec}");
    }
}

#[test]
fn auto_is_lanczos_wiener_where_no_decomposition_fits() {
    let (problem, x) = sparse(400, 150);
    let dense = problem.fit(settings("wiener"));
    let cramped = settings("auto").max_memory(700_000);
    for model in [cramped.fit_sparse(&x, &problem.data()), cramped.fit_rows(&problem.data())] {
        let model = model.unwrap();
        assert_eq!((model.targets()[0].filter.as_str(), model.rank()), ("lanczos-wiener", None));
        assert!(distance(&model.targets()[0].coefficients, &dense.coefficients) < 0.1);
    }
    let refusal = settings("pcr")
        .max_memory(700_000)
        .fit_sparse(&x, &problem.data())
        .unwrap_err()
        .to_string();
    assert!(
        refusal.contains("MB") || refusal.contains("kB") && refusal.contains("lanczos-wiener"),
        "{refusal}"
    );
}

#[test]
fn a_small_sparse_matrix_is_decomposed_whole_or_in_blocks() {
    let (problem, x) = sparse(3000, 8);
    let none = Mat::zeros(3000, 0);
    let responses = Data::new(none.as_ref(), problem.y.as_ref())
        .unwrap()
        .with_weights(&problem.weights)
        .unwrap();
    let want = settings("auto").fit_rows(&problem.data()).unwrap();
    for memory in [1_000_000_000, 200_000] {
        let got = settings("auto").max_memory(memory).fit_sparse(&x, &responses).unwrap();
        assert!(distance(&got.targets()[0].coefficients, &want.targets()[0].coefficients) < 1e-9);
    }
    let predictor =
        Predictor::new(want.targets().iter().map(|one| (one.intercept, &one.coefficients[..])))
            .unwrap();
    let (got, want) =
        (predictor.predict_operator(&x).unwrap(), want.predict(problem.x.as_ref()).unwrap());
    assert!(distance(got.col_as_slice(1), want.col_as_slice(1)) < 1e-14);
}

#[test]
fn a_solve_that_has_not_converged_says_so() {
    // Without reorthogonalisation, a spectrum this wide takes far more steps than it has values.
    let triplets: Vec<_> = (0..300).map(|i| (i, i, 0.93_f64.powi(i as i32))).collect();
    let (x, y) = (Sparse::from_triplets(300, 300, &triplets).unwrap(), Mat::full(300, 1, 1.0));
    let settings = settings("ridge:lambda=1e-20").select(Rule::None).scale(false).intercept(false);
    let model = settings.fit_operator(&x, &Data::new(y.as_ref(), y.as_ref()).unwrap()).unwrap();
    assert!(model.warnings().iter().any(|warning| warning.message.contains("not converged")));
}
