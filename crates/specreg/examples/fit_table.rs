//! Fits a table with the default filter, and predicts a new row with an interval.

use specreg::spectral_io::{Input, ReadOptions, Roles, Training};
use specreg::{Mat, Model, Regression, Result};

fn main() -> Result<()> {
    let row = |i: u32| format!("{i},{},{}\n", ["a", "b"][i as usize % 2], 2 * i + i % 2 + i % 3);
    let table = "dose,site,yield\n".to_owned() + &(0..30).map(row).collect::<String>();
    let input = Input::from_bytes("trial.csv", table);
    let training = Training::from_table(&input, &ReadOptions::default(), &Roles::new(["yield"]))?;
    let model = Model::fit(&Regression::new("auto".parse()?), &training)?;

    // A dose of 12 at site b.
    let predicted = model.predict(Mat::from_fn(1, 2, |_, j| [12.0, 1.0][j]).as_ref())?[(0, 0)];
    println!("features {:?}", model.feature_names());
    println!("yield {predicted:.1} ± {:.1}", model.half_widths(0.9)?[0]);
    Ok(())
}
