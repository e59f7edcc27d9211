//! Fits a curve in one of two columns, and prints what the stack has learnt.

use spectral_core::{Data, Mat, Result};
use spectral_stack::Stacking;

fn main() -> Result<()> {
    let x = Mat::from_fn(90, 2, |i, j| ((i * (7 + 4 * j)) % 31) as f64 / 5.0);
    let y = Mat::from_fn(90, 1, |i, _| x[(i, 0)].sin());
    let (stack, _) = Stacking::new().fit(&Data::new(x.as_ref(), y.as_ref())?, &|_, _| Ok(()))?;
    for (member, weight) in stack.member_weights(0) {
        println!("{weight:.2}  {member}");
    }
    println!("weights of the columns: {:?}", stack.column_weights(0));
    println!("sin 2.1 is about {:.3}", stack.predict(Mat::full(1, 2, 2.1).as_ref())?[(0, 0)]);
    Ok(())
}
