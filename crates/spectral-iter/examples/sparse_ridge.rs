//! A ridge path on a sparse design, scored on rows that were given no weight.

use spectral_iter::{Operator, Preparation, Result, RidgeSolver, Sparse};

fn main() -> Result<()> {
    let (rows, columns) = (3000, 1009);
    let entry = |at: usize| (at / 5, (at * at / 7 + at) % columns, 1.0);
    let x = Sparse::from_triplets(rows, columns, &(0..5 * rows).map(entry).collect::<Vec<_>>())?;
    let truth: Vec<_> = (0..columns).map(|j| (j as f64).sin()).collect();
    let mut y = vec![0.0; rows];
    x.apply(&truth, &mut y)?;
    y.iter_mut().enumerate().for_each(|(i, y)| *y += 7.0 + 2.0 * ((i * i) as f64).sin());

    let weights: Vec<_> = (0..rows).map(|i| if i % 10 == 0 { 0.0 } else { 1.0 }).collect();
    let prepared = Preparation::new().intercept(true).prepare(&x, Some(&weights))?;
    let target = prepared.target(&y)?;
    let path = RidgeSolver::new().path(&prepared, target.values(), &[0.04, 0.4, 4.0, 40.0])?;

    let mut fitted = vec![0.0; rows];
    for (j, solve) in path.solves().iter().enumerate() {
        let (coefficients, intercept) =
            prepared.restore(path.coefficients().col_as_slice(j), &target)?;
        x.apply(&coefficients, &mut fitted)?;
        let squares: f64 =
            (0..rows).step_by(10).map(|i| (y[i] - intercept - fitted[i]).powi(2)).sum();
        let (penalty, steps, error) =
            (solve.penalty(), solve.steps(), squares / (rows / 10) as f64);
        println!("penalty {penalty:>5}: {steps:>3} steps, held-out mean squared error {error:.3}");
    }
    Ok(())
}
