//! Each stage of the pipeline, for finding which one a change has slowed.

use criterion::Criterion;
use specreg::spectral_core::filter::Ridge;
use specreg::spectral_core::{Method, Route, Search};
use specreg::spectral_risk::estimate::LeaveOneOut;
use specreg::spectral_sim::{Decay, Design, Noise, Signal, Simulation};
use specreg::{Data, Mat, Regression, Result};

fn stages(criterion: &mut Criterion, rows: usize, features: usize) -> Result<()> {
    let design = Design::random(rows, features, Decay::PowerLaw(1.0), 0)?;
    let beta = Signal::Isotropic.draw(&design, 0)?;
    let simulation = Simulation::new(&design, &beta, Noise::gaussian(0.1)?, 0)?;
    let response = simulation.response(0);
    let y = Mat::from_fn(rows, 1, |row, _| response[row]);
    let data = Data::new(design.matrix(), y.as_ref())?;

    let mut group = criterion.benchmark_group(format!("{rows}x{features}"));
    let mut time = |name: &str, work: &dyn Fn() -> Result<(), specreg::spectral_core::Error>| {
        group.bench_function(name, |bencher| bencher.iter(|| work().expect("the data is sound")));
    };
    let method = Method::new().intercept(true);
    time("decompose by Gram", &|| method.decompose(&data).map(drop));
    time("decompose by QR", &|| method.route(Route::Qr).decompose(&data).map(drop));

    let (decomposition, penalties) = (method.decompose(&data)?, Search::log_spaced(1e-4, 10.0, 50));
    let (left_out, ridge) = (LeaveOneOut::new(&decomposition, &data)?, [Ridge::new(0.01)?]);
    time("leave-one-out, 50 penalties", &|| left_out.errors(&penalties).map(drop));
    time("simulate 1000 fits", &|| simulation.filters(&ridge, 1000).map(drop));
    for spec in ["ridge", "pcr", "pls", "auto"] {
        let regression = Regression::new(spec.parse()?);
        time(&format!("fit {spec}"), &|| regression.fit_rows(&data).map(drop));
    }
    Ok(())
}

fn main() -> Result<()> {
    let second = std::time::Duration::from_secs(1);
    let criterion = Criterion::default().sample_size(10).warm_up_time(second / 2);
    let mut criterion = criterion.measurement_time(2 * second).configure_from_args();
    stages(&mut criterion, 20_000, 100)?;
    stages(&mut criterion, 200, 2000)?;
    criterion.final_summary();
    Ok(())
}
