//! How much of the scatter between spectra of one material each preprocessing leaves.

use spectral_signal::spectral_core::Data;
use spectral_signal::{Mat, Preprocessing, Result};

fn main() -> Result<()> {
    let peak = |j: usize| (-(j as f64 - 50.0).powi(2) / 200.0).exp();
    let x = Mat::from_fn(2, 100, |i, j| 0.3 * i as f64 + (1.0 + 0.2 * i as f64) * peak(j));
    let y = Mat::zeros(2, 1);
    let rows = Data::new(x.as_ref(), y.as_ref())?;
    for text in ["savgol", "savgol:deriv=1", "snv", "msc"] {
        let prepared = text.parse::<Preprocessing>()?.learn(&rows, &[])?.apply(x.as_ref())?;
        let gap = (prepared.row(1) - prepared.row(0)).norm_l2() / prepared.row(0).norm_l2();
        println!("{text:15} the two spectra differ by {:.0}%", 100.0 * gap);
    }
    Ok(())
}
