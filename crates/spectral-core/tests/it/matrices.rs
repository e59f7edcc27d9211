use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use spectral_core::filter::Ridge;
use spectral_core::{Data, Error, Mat, Matrix, Method, Result, Structure};

use crate::literal::{distance, random};

/// A matrix that acts as a large file would: it can fail, and must not be read all at once.
struct File {
    values: Mat<f64>,
    widest: AtomicUsize,
    broken: AtomicBool,
}

impl File {
    fn new(values: Mat<f64>) -> Self {
        Self { values, widest: AtomicUsize::new(0), broken: AtomicBool::new(false) }
    }
}

impl Matrix for File {
    fn nrows(&self) -> usize {
        self.values.nrows()
    }

    fn ncols(&self) -> usize {
        self.values.ncols()
    }

    fn read(&self, rows: &[usize], columns: Range<usize>, out: &mut [f64]) -> Result<()> {
        if self.broken.load(Relaxed) {
            return Err(Error::Source("the disk has gone".into()));
        }
        self.widest.fetch_max(columns.len(), Relaxed);
        let places = rows.iter().flat_map(|&i| columns.clone().map(move |j| (i, j)));
        out.iter_mut().zip(places).for_each(|(out, place)| *out = self.values[place]);
        Ok(())
    }

    fn fits_in_memory(&self) -> bool {
        false
    }
}

fn fit(data: &Data<'_>) -> Result<Mat<f64>> {
    let (method, structure) = (Method::new().intercept(true).scale(true), Structure::new());
    method.decompose_with(data, &structure.fixed(vec![1]))?.coefficients(&Ridge::new(0.5)?)
}

#[test]
fn single_precision_gives_the_bits_of_its_widened_copy() {
    for (rows, features) in [(700, 12), (30, 600)] {
        let (x, y) = (random(1, rows, features), random(2, rows, 2));
        let narrow = Mat::from_fn(rows, features, |i, j| x[(i, j)] as f32 + 3.0);
        let wide = Mat::from_fn(rows, features, |i, j| f64::from(narrow[(i, j)]));
        let want = fit(&Data::new(wide.as_ref(), y.as_ref()).unwrap()).unwrap();
        let by_rows = narrow.transpose().to_owned();
        for view in [narrow.as_ref(), by_rows.transpose()] {
            let data = Data::from_matrix(&view, y.as_ref()).unwrap();
            assert_eq!(fit(&data).unwrap(), want);
            assert_eq!(data.copy(&[4, 5], 2..features).unwrap(), wide.get(4..6, 2..));
        }
    }
}

#[test]
fn a_wide_file_is_read_in_tiles_even_if_rows_repeat() {
    for distinct in [30, 25] {
        let (x, y) = (random(1, 30, 2000), random(2, 30, 1));
        let file = File::new(Mat::from_fn(30, 2000, |i, j| x[(i % distinct, j)]));
        let got = fit(&Data::from_matrix(&file, y.as_ref()).unwrap()).unwrap();
        let want = fit(&Data::new(file.values.as_ref(), y.as_ref()).unwrap()).unwrap();
        assert!(distance(got.as_ref(), want.as_ref()) < 1e-11);
        assert!(file.widest.load(Relaxed) <= 256);
    }
}

#[test]
fn failed_reads_and_bad_values_are_errors() {
    let (mut file, y) = (File::new(random(1, 10, 300)), random(2, 10, 1));
    let data = Data::from_matrix(&file, y.as_ref()).unwrap();
    let problem = Method::new().decompose(&data).unwrap();
    file.broken.store(true, Relaxed);
    assert!(matches!(fit(&data), Err(Error::Source(_))));
    assert!(matches!(problem.coefficients(&Ridge::new(1.0).unwrap()), Err(Error::Source(_))));
    assert!(matches!(problem.hold_out(&data), Err(Error::Source(_))));

    file.broken.store(false, Relaxed);
    file.values[(7, 280)] = f64::NAN;
    let refusal = fit(&Data::from_matrix(&file, y.as_ref()).unwrap());
    assert!(matches!(refusal, Err(Error::NotFinite { row: 7, column: 280, .. })));
}
