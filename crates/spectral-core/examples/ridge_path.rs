//! A ridge path and an early-stopped descent from one decomposition.

use spectral_core::filter::{GradientDescent, Ridge, StepSize};
use spectral_core::{Decomposition, Mat};

fn main() -> Result<(), spectral_core::Error> {
    let x = Mat::from_fn(100, 3, |i, j| (i as f64 / 99.0).powi(j as i32));
    let y = Mat::from_fn(100, 1, |i, _| 1.0 + 2.0 * x[(i, 1)] - 3.0 * x[(i, 2)]);
    let problem = Decomposition::new(x.as_ref(), y.as_ref())?;

    let penalties = [0.0, 0.01, 1.0, 100.0];
    let ridges = penalties.map(Ridge::new).into_iter().collect::<Result<Vec<_>, _>>()?;
    let path = problem.path(&ridges, 0)?;
    for (at, penalty) in penalties.iter().enumerate() {
        println!("ridge, λ = {penalty:<5} {:.3?}", path.col_as_slice(at));
    }
    let stopped = problem.coefficients(&GradientDescent::new(StepSize::Auto, 100)?)?;
    println!("100 steps of GD   {:.3?}", stopped.col_as_slice(0));
    Ok(())
}
