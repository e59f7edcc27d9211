//! Three filters with their strengths chosen from the data, and a prediction interval.

use spectral_fit::{Mat, Regression};

fn main() -> Result<(), spectral_fit::Error> {
    // Twenty overlapping bands, and a response that needs two of them.
    let wobble = |i: usize, j: usize| ((i * 131 + j * 71) as f64).powi(2).sin();
    let x = Mat::from_fn(80, 20, |i, j| (0..4).map(|k| wobble(i, j + k)).sum::<f64>());
    let y = Mat::from_fn(80, 1, |i, _| x[(i, 3)] - 0.5 * x[(i, 12)] + wobble(i, 99));

    for filter in ["ridge", "pls", "auto"] {
        let model = Regression::new(filter.parse()?).fit(x.as_ref(), y.as_ref())?;
        let target = &model.targets()[0];
        if let (Some(score), Some(intervals)) = (&target.score, &target.intervals) {
            let (rmse, half_width) = (score.mse.sqrt(), intervals.half_width(0.9)?);
            println!("{:<22} RMSE {rmse:.3}, 90% within ±{half_width:.3}", target.filter);
        }
    }
    Ok(())
}
