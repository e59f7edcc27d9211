use std::ops::ControlFlow;

use proptest::prelude::*;

use spectral_core::filter::*;
use spectral_iter::{
    Adam, ConjugateGradient, Descent, Diagonal, Error, MOST_STEPS, Mat, Stop, closed_form_gap,
};

use crate::literal::*;

proptest! {
    #![proptest_config(config(96))]

    #[test]
    fn iterations_equal_their_closed_forms(
        seed: u64,
        (rows, columns, rank) in (1..25_usize, 1..25_usize, 1..25),
        (share, mu, steps) in (0.01..0.99_f64, 0.0..0.99_f64, 0..200_u64),
        unit in prop::sample::select(vec![1e-40, 1.0, 1e40]),
    ) {
        let values: Vec<_> = (0..rank).map(|i| unit * 0.8_f64.powi(i)).collect();
        let (x, y) = (design(seed, rows, columns, &values), vector(seed, rows));
        let eta = share / (unit * unit);
        let rates: Vec<_> = vector(seed, steps as usize).iter().map(|r| eta * (1.0 + r)).collect();
        let filters: [&dyn Filter; 9] = [
            &GradientDescent::new(2.0 * eta, steps)?,
            &GradientDescent::new(StepSize::Auto, steps)?,
            &Schedule::new(ScheduleShape::Cosine, 2.0 * eta, steps)?,
            &Schedule::new(ScheduleShape::WarmupCosine, StepSize::Auto, steps)?,
            &Schedule::from_rates(&rates)?,
            &Momentum::heavy_ball(2.0 * (1.0 + mu) * eta, mu, steps)?,
            &Momentum::nesterov(2.0 * (1.0 + mu) / (1.0 + 2.0 * mu) * eta, mu, steps)?,
            &NuMethod::new(0.5 + 2.0 * mu, eta, steps)?,
            &NuMethod::new(1.0, StepSize::Auto, steps)?,
        ];
        for (index, filter) in filters.into_iter().enumerate() {
            let gap = closed_form_gap(x.as_ref(), &y, filter)?;
            prop_assert!(gap < 1e-11, "filter {index}: {gap:e}");
        }
    }

    /// The directions sit on both double roots, and on either side of the first.
    #[test]
    fn momentum_holds_at_the_double_root(seed: u64, mu in 0.05..0.95_f64, steps in 1..300_u64) {
        let (low, high) = (1.0 - mu.sqrt(), 1.0 + mu.sqrt());
        let x = design(seed, 9, 6, &[high, 1.0, low * (1.0 + 1e-9), low, low * (1.0 - 1e-9), low / 3.0]);
        let y = vector(seed, 9);
        prop_assert!(closed_form_gap(x.as_ref(), &y, &Momentum::heavy_ball(1.0, mu, steps)?)? < 1e-12);
        let root = (1.0 - mu) / (1.0 + mu);
        let x = design(seed, 9, 6, &[1.0, root * (1.0 + 1e-9), root, root / 3.0]);
        prop_assert!(closed_form_gap(x.as_ref(), &y, &Momentum::nesterov(1.0, mu, steps)?)? < 1e-12);
    }

    #[test]
    fn conjugate_gradients_stop_at_the_shortest_solution(
        seed: u64,
        (rows, columns, rank) in (1..30_usize, 1..30_usize, 1..30),
        unit in prop::sample::select(vec![1e-80, 1.0, 1e80]),
    ) {
        let values: Vec<_> = (0..rank).map(|i| unit * 0.9_f64.powi(i)).collect();
        let (x, y) = (design(seed, rows, columns, &values), vector(seed, rows));
        let run = ConjugateGradient::new(1000)?.run(&x, &y, carry_on)?;
        prop_assert_eq!(run.stop(), Stop::Converged);
        prop_assert!(distance(run.coefficients(), &closed_form(&x, &y, &Ols)) < 1e-10);
    }
}

/// Claims that every direction is kept, while iterating far too boldly.
struct Reckless(u64);

impl Filter for Reckless {
    fn gain(&self, _: Direction) -> Gain {
        Gain::ALL
    }

    fn iteration(&self) -> Option<&dyn Iteration> {
        Some(self)
    }
}

impl Iteration for Reckless {
    fn steps(&self) -> u64 {
        self.0
    }

    fn step(&self, _: u64, largest: f64) -> Step {
        Step::new(100.0 / largest, 0.0)
    }
}

#[test]
fn a_wrong_closed_form_is_caught() {
    assert!(closed_form_gap(random(0, 6, 3).as_ref(), &vector(0, 6), &Reckless(1)).unwrap() > 0.5);
}

#[test]
fn divergence_and_bad_settings_are_typed_errors() {
    let x = Diagonal::new(&[2.0, 1.0]);
    let refusal = |filter: &dyn Filter| Descent::new(&x, filter).err().unwrap();
    let Error::Diverges { largest, .. } = refusal(&GradientDescent::new(0.51, 3).unwrap()) else {
        panic!("the step size was accepted");
    };
    assert!((largest - 0.5).abs() < 1e-14);
    assert!(matches!(refusal(&Ols), Error::Setting { name: "the filter", .. }));
    assert!(matches!(refusal(&Reckless(MOST_STEPS + 1)), Error::Setting { name: "steps", .. }));
    let descent = Descent::new(&x, &Reckless(1000)).unwrap();
    assert!(matches!(descent.run(&[1.0, 1.0], carry_on), Err(Error::NotFinite { .. })));
    assert!(matches!(descent.run(&[1.0], carry_on), Err(Error::Length { .. })));
    assert!(
        Adam::new(0.0, 1).is_err() && Adam::new(1.0, 1).unwrap().with_decays(1.0, 0.5).is_err()
    );
}

#[test]
fn the_caller_sees_each_step_and_can_stop() {
    let (x, filter) = (Diagonal::new(&[1.0]), GradientDescent::new(0.5, 10).unwrap());
    let mut seen = Vec::new();
    let run = Descent::new(&x, &filter).unwrap().run(&[8.0], |step, coefficients| {
        seen.push((step, coefficients[0]));
        if step == 3 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    assert_eq!(seen, [(1, 4.0), (2, 6.0), (3, 7.0)]);
    assert_eq!(run.map(|run| (run.steps(), run.stop())).unwrap(), (3, Stop::Interrupted));
}

#[test]
fn a_design_of_zeros_gives_zeros() {
    let (x, y) = (Mat::<f64>::zeros(3, 2), [1.0, 2.0, 3.0]);
    let filter = GradientDescent::new(StepSize::Auto, 5).unwrap();
    let descent = Descent::new(&x, &filter).unwrap().run(&y, carry_on).unwrap();
    assert_eq!(descent.coefficients(), [0.0; 2]);
    assert_eq!(ConjugateGradient::new(5).unwrap().run(&x, &y, carry_on).unwrap(), descent);
}

#[test]
fn conjugate_gradients_take_one_step_for_each_distinct_value() {
    let x = Diagonal::new(&[3.0, 3.0, 2.0, 2.0, 2.0, 1.0, 1.0]);
    let run = ConjugateGradient::new(3).unwrap().run(&x, &[6.0; 7], carry_on).unwrap();
    assert!(distance(run.coefficients(), &[2.0, 2.0, 3.0, 3.0, 3.0, 6.0, 6.0]) < 1e-13);
}

#[test]
fn adam_matches_steps_worked_by_hand_and_reaches_least_squares() {
    // The gradients are 3 and 2, so m = (0.5·1.5 + 0.5·2)/0.75 and v = (0.75·2.25 + 0.25·4)/0.4375.
    let adam = Adam::new(1.0, 2).unwrap().with_decays(0.5, 0.75).unwrap().with_epsilon(1e-300);
    let run = adam.unwrap().run(&Diagonal::new(&[1.0]), &[3.0], carry_on).unwrap();
    assert!(distance(run.coefficients(), &[1.0 + (7.0 / 3.0) / (43.0_f64 / 7.0).sqrt()]) < 1e-15);
    let (x, y) = (random(1, 20, 4), vector(1, 20));
    let run = Adam::new(0.01, 600).unwrap().run(&x, &y, carry_on).unwrap();
    assert!(distance(run.coefficients(), &closed_form(&x, &y, &Ols)) < 1e-8);
}
