//! Reads a table and prints each feature's mean, with what was assumed on the way.
//!
//! `cargo run -p spectral-io --example read -- [FILE TARGET]`

use spectral_io::{Input, ReadOptions, Roles, Rows, Training, printable};

const SAMPLE: &str = "Field trial\n\nplot;soil;rain;yield\nA1;clay;1,5;3,1\nA2;sand;2,5;4\nB1;clay;NA;5\nB2;sand;4;9\n";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (input, target) = match &arguments[..] {
        [path, target] => (Input::open(path)?, target.as_str()),
        _ => (Input::from_bytes("trial.csv", SAMPLE), "yield"),
    };
    let training = Training::from_table(&input, &ReadOptions::default(), &Roles::new([target]))?;
    for remark in training.notes().iter().chain(training.warnings()) {
        eprintln!("note: {remark}");
    }

    let batch = training.batches()[0];
    let mut names = training.recipe().feature_names();
    names.push(training.recipe().target_names().swap_remove(batch.targets()[0]));
    let mut sums = vec![0.0; names.len()];
    batch.scan(&mut |block| {
        for row in block.indices() {
            let values = block.x().row(row).iter().chain(block.y().row(row).iter());
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
        }
        Ok(())
    })?;
    println!("{} rows", batch.rows_used());
    for (name, sum) in names.iter().zip(sums) {
        println!("{}: {:.6}", printable(name), sum / batch.rows_used() as f64);
    }
    Ok(())
}
