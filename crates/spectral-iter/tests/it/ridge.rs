use proptest::prelude::*;
use spectral_core::Search;
use spectral_core::filter::Ridge;
use spectral_iter::{Diagonal, Mat, Preparation, RidgeSolver};

use crate::literal::*;

proptest! {
    #![proptest_config(config(128))]

    #[test]
    fn the_path_agrees_with_the_svd(
        seed: u64,
        (rows, columns, rank) in (1..70_usize, 1..70_usize, 1..70),
        decay in 0.92..1.0_f64,
        unit in prop::sample::select(vec![1e-60, 1.0, 1e60]),
    ) {
        let values: Vec<_> = (0..rank).map(|i| unit * decay.powi(i)).collect();
        let (x, y) = (design(seed, rows, columns, &values), vector(seed, rows));
        let penalties = [1.0, 0.0, 1e12, 1e-3, 1e-30, 1e-7, 1.0].map(|penalty| penalty * unit * unit);
        let path = RidgeSolver::new().path(&x, &y, &penalties)?;
        for (j, solve) in path.solves().iter().enumerate() {
            let want = closed_form(&x, &y, &Ridge::new(penalties[j])?);
            let gap = distance(path.coefficients().col_as_slice(j), &want);
            prop_assert!(solve.converged() && gap < 1e-9, "{solve:?}: {gap:e}");
        }
    }
}

#[test]
fn the_tolerance_bounds_the_error_and_strong_penalties_stop_early() {
    let values: Vec<_> = (1..=2000).map(|i| f64::from(i).powf(-0.5)).collect();
    let (y, penalties) = (vector(1, 2000), Search::log_spaced(1e-4, 1e2, 13));
    for tolerance in [1e-3, 1e-10] {
        let solver = RidgeSolver::new().tolerance(tolerance).unwrap();
        let path = solver.path(&Diagonal::new(&values), &y, &penalties).unwrap();
        for (j, penalty) in penalties.iter().enumerate() {
            let want: Vec<_> =
                values.iter().zip(&y).map(|(s, y)| s * y / (s * s + penalty)).collect();
            assert!(distance(path.coefficients().col_as_slice(j), &want) < tolerance);
        }
        assert!(path.solves()[0].steps() > 10 * path.solves()[12].steps());
    }
}

#[test]
fn a_prepared_sparse_design_meets_the_normal_equations() {
    let ((x, _), y) = (sparse(2, 300, 500, 3000), vector(2, 300));
    let prepared = Preparation::new().intercept(true).prepare(&x, None).unwrap();
    let target = prepared.target(&y).unwrap();
    let path = RidgeSolver::new().path(&prepared, target.values(), &[2.0, 0.0]).unwrap();
    let restore = |j| prepared.restore(path.coefficients().col_as_slice(j), &target).unwrap();
    let (coefficients, intercept) = restore(0);
    let fitted = times(&x, &coefficients);
    let half: Vec<_> = y.iter().zip(fitted).map(|(y, fit)| (y - fit - intercept) / 2.0).collect();
    assert!(distance(&transpose_times(&x, &half), &coefficients) < 1e-10);
    let (coefficients, intercept) = restore(1);
    let fitted: Vec<_> = times(&x, &coefficients).iter().map(|fit| fit + intercept).collect();
    assert!(distance(&fitted, &y) < 1e-12);
}

#[test]
fn running_out_of_steps_is_reported_for_each_penalty() {
    let (x, y) = (random(3, 60, 50), vector(3, 60));
    let path = RidgeSolver::new().step_limit(5).path(&x, &y, &[1e-3, 1e9]).unwrap();
    let [weak, strong] = path.solves() else { panic!("there are two penalties") };
    assert!(!weak.converged() && weak.steps() == 5 && strong.converged());
}

#[test]
fn empty_problems_fit_and_bad_settings_are_refused() {
    let (solver, x) = (RidgeSolver::new(), Diagonal::new(&[1.0, 0.0]));
    for y in [[0.0, 0.0], [0.0, 1.0]] {
        let path = solver.path(&x, &y, &[0.0, 1.0]).unwrap();
        assert_eq!(path.coefficients(), &Mat::<f64>::zeros(2, 2));
        assert!(path.solves().iter().all(|solve| solve.converged()));
    }
    assert!(solver.path(&x, &[1.0, 1.0], &[]).unwrap().solves().is_empty());
    assert!(solver.path(&x, &[1.0, 1.0], &[-1.0]).is_err());
    assert!(solver.path(&x, &[1.0], &[1.0]).is_err());
    assert!(solver.tolerance(f64::NAN).is_err());
}

#[test]
fn a_run_that_settles_for_less_still_finishes_its_strong_penalties() {
    let values: Vec<_> = (1..=2000).map(|i| f64::from(i).powf(-0.5)).collect();
    let (x, y, penalties) = (Diagonal::new(&values), vector(1, 2000), [1e-4, 1.0]);
    let full = RidgeSolver::new().path(&x, &y, &penalties).unwrap();
    let early = RidgeSolver::new().settle_for(1e-2).unwrap().path(&x, &y, &penalties).unwrap();
    let gap =
        |j| distance(early.coefficients().col_as_slice(j), full.coefficients().col_as_slice(j));
    assert!(gap(0) < 1e-2 && gap(1) < 1e-14 && early.solves()[0].converged());
    assert!(2 * early.solves()[0].steps() < full.solves()[0].steps());
}
