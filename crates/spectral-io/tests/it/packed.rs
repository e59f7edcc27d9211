//! gzip, .npz files, and the formats that are refused by name.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use spectral_io::{ArrayInputs, SparseMatrix};

use super::*;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn open(bytes: &[u8]) -> Result<Training> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), bytes).unwrap();
    Training::from_table(&Input::open(file.path())?, &options(|_| {}), &Roles::new(["y"]))
}

#[test]
fn every_member_of_a_gzip_file_is_read_and_a_short_one_is_refused() {
    let (first, second) = (gzip(b"x,y\n1,2\n3,"), gzip(b"4\n5,7\n"));
    let whole = [&first[..], &second].concat();
    assert_eq!(rows(&open(&whole).unwrap()), [[1., 2.], [3., 4.], [5., 7.]]);
    for end in (2..whole.len()).filter(|&end| end != first.len()) {
        assert!(open(&whole[..end]).unwrap_err().to_string().contains("cut short"), "{end}");
    }
}

#[test]
fn the_arrays_of_an_npz_file_are_found_by_name() {
    let mut roles = Roles::default();
    roles.weights = Some("w".into());
    let inputs = ArrayInputs::from_npz(&fixture("dense.npz"), &roles).unwrap();
    let training = Training::from_arrays(&inputs, &options(|_| {}), &roles).unwrap();
    assert_eq!(rows(&training), [[1., 4., 7., 1.], [-2., 5., 8., 2.], [3., 6., 9., 3.]]);
    let (file, named) = (fixture("dense.npz"), Roles::new(["w"]));
    let other = Training::from_join(&file, &file, &options(|_| {}), &named).unwrap();
    assert_eq!(rows(&other), [[1., 4., 1.], [-2., 5., 2.], [3., 6., 3.]]);
    let error = ArrayInputs::from_npz(&fixture("dense.npz"), &Roles::new(["fat"])).unwrap_err();
    assert!(error.to_string().contains("no array named \"fat\"; it has \"X\", \"y\", \"w\""));
}

#[test]
fn scipy_s_three_layouts_give_one_matrix() {
    for name in ["csr.npz", "csc.npz", "coo.npz"] {
        let x = SparseMatrix::read(&fixture(name), &options(|_| {})).unwrap();
        assert_eq!((x.rows, x.columns, &x.row_starts[..]), (2, 3, &[0, 1, 3][..]));
        assert_eq!((x.indices, x.values), (vec![1, 0, 2], vec![2.5, -1., 4.]));
    }
}

#[test]
fn other_formats_are_named_with_the_way_to_export_them() {
    for (bytes, name, way) in [
        (b"MATLAB 5.0 MAT-file".to_vec(), "MATLAB", "writematrix"),
        (b"\x89HDF\r\n\x1a\n".to_vec(), "HDF5", "h5py"),
        (gzip(b"RDX3\nX\n\0\0\0\x03"), "RData", "write.csv"),
        (gzip(b"X\n\0\0\0\x03"), "RDS", "write.csv"),
        (gzip(b"##fileformat=VCFv4.2\n"), "VCF", "--make-bed"),
    ] {
        let message = open(&bytes).unwrap_err().to_string();
        assert!(message.contains(name) && message.contains(way), "{message}");
    }
}
