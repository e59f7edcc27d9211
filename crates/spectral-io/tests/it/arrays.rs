//! .npy and Matrix Market files.

use spectral_io::{Array, ArrayInputs, SparseMatrix};

use super::*;

fn matrix(input: &Input) -> Vec<Vec<f64>> {
    nested(Array::read(input, &ReadOptions::default()).unwrap().view())
}

#[test]
fn files_from_numpy() {
    for name in ["half.npy", "double.npy"] {
        assert_eq!(matrix(&fixture(name)), [[0.25, -0.5, 0.75], [1.0, 1.25, 1.5]]);
    }
}

#[test]
fn every_number_type_in_either_byte_order() {
    macro_rules! check {
        ($($descr:literal: $value:expr),*) => {$(
            for (order, bytes) in [('<', $value.to_le_bytes()), ('>', $value.to_be_bytes())] {
                let file = npy(&format!("{order}{}", $descr), false, "1,", &bytes);
                assert_eq!(matrix(&Input::from_bytes("a.npy", file)), [[$value as f64]]);
            }
        )*};
    }
    check!("b1": 1u8, "i1": -3i8, "u1": 200u8, "i2": -300i16, "u2": 60_000u16, "i4": -70_000i32);
    check!("u4": u32::MAX - 1, "i8": i64::MIN, "u8": u64::MAX - 1, "f4": 0.1f32, "f8": 0.1f64);
}

#[test]
fn both_orders_stream_and_select_columns() {
    let (n, p) = (700, 4);
    let cell = |row: usize, column: usize| (row * 10 + column) as f64;
    let want: Vec<_> = (0..n)
        .map(|row| vec![cell(row, 0), cell(row, 2), cell(row, 3), -(row as f64), 2.0])
        .collect();
    for (fortran, budget) in [(false, None), (true, None), (false, Some(9000)), (true, Some(9000))]
    {
        let values =
            (0..n * p).map(|at| if fortran { cell(at % n, at / n) } else { cell(at / p, at % p) });
        let y = doubles("y.npy", false, "700,", (0..n).map(|row| -(row as f64)));
        let mut inputs = ArrayInputs::new(doubles("X.npy", fortran, "700, 4", values), y);
        inputs.weights = Some(doubles("w.npy", false, "700,", vec![2.0; n]));
        let roles = roles("", |r| r.drop = vec![if fortran { "x2" } else { "2" }.into()]);
        let training =
            Training::from_arrays(&inputs, &options(|o| o.max_memory = budget), &roles).unwrap();
        assert_eq!(training.is_streamed(), budget.is_some());
        assert_eq!(training.recipe().feature_names(), ["x1", "x3", "x4"]);
        assert_eq!(rows(&training), want);
    }
}

#[test]
fn a_mapped_file_has_its_values() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let bytes: Vec<u8> = (0..150_000).flat_map(|at| f64::from(at).to_le_bytes()).collect();
    std::fs::write(file.path(), npy("<f8", false, "50000, 3", &bytes)).unwrap();
    assert_eq!(
        matrix(&Input::open(file.path()).unwrap())[49_999],
        [149_997.0, 149_998.0, 149_999.0]
    );
}

#[test]
fn large_integer_groups_stay_apart() {
    let column = || doubles("a.npy", false, "2,", [1.0, 2.0]);
    let mut inputs = ArrayInputs::new(column(), column());
    let labels = [(1i64 << 60).to_le_bytes(), ((1i64 << 60) + 1).to_le_bytes()].concat();
    inputs.groups = Some(Input::from_bytes("g.npy", npy("<i8", false, "2,", &labels)));
    let training =
        Training::from_arrays(&inputs, &ReadOptions::default(), &Roles::default()).unwrap();
    assert_eq!(
        training.batches()[0].in_memory().unwrap().groups().unwrap(),
        [1 << 60, (1 << 60) + 1]
    );
}

#[test]
fn matrix_market() {
    let read = |text: &str| {
        let input = Input::from_bytes("a.mtx", format!("%%MatrixMarket matrix coordinate {text}"));
        let matrix = SparseMatrix::read(&input, &ReadOptions::default()).unwrap();
        (matrix.row_starts, matrix.indices, matrix.values)
    };
    let general =
        read("real general\r\n% note\r\n3 4 4\r\n3 1 2.5\r\n1 4 -1\r\n1 2 7\r\n3 1 1e0\r\n");
    assert_eq!(general, (vec![0, 2, 2, 3], vec![1, 3, 0], vec![7.0, -1.0, 3.5]));
    assert_eq!(
        read("pattern symmetric\n2 2 2\n1 1\n2 1"),
        (vec![0, 2, 3], vec![0, 1, 0], vec![1.0; 3])
    );
    assert_eq!(
        read("integer skew-symmetric\n2 2 1\n2 1 5\n"),
        (vec![0, 1, 2], vec![1, 0], vec![-5.0, 5.0])
    );
}
