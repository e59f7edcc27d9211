//! The model file.

use spectral_io::{Intervals, Missing, Model, Score, Target};

use super::*;

pub const SAVED: &[u8] = include_bytes!("../fixtures/version-1.specreg");

fn model() -> Model {
    let text = "id;rain;soil;yield\n1;1,5;clay;3\n2;-200;sand;4\n3;2,5;sand;5\n4;5;sand;9\n";
    let options = options(|o| o.na = vec!["-200".into()]);
    let training =
        read_with(text, &options, &roles("yield", |r| r.missing = Some(Missing::Mean))).unwrap();
    let mut target = Target::new("yield", "ridge:lambda=0.5", 1.25, vec![0.1, -2.0]);
    (target.rows, target.strength, target.dof) = (4, Some(0.5), Some(1.75));
    target.score = Some(Score::new("loo", 0.3, Some(0.9), true));
    target.members = vec!["pcr:k=1".into()];
    target.intervals = Some(Intervals::new(4, vec![0.1, 0.2, 0.4, 0.8]));
    let mut model = Model::new(training.recipe().clone(), vec![target]);
    (model.rows, model.dropped_rows, model.scaled, model.rank) = (4, 1, true, Some(2));
    (model.singular_values, model.spreads) = (vec![2.5, 1.0], vec![1.3, 0.4]);
    model.warnings = vec!["few rows".into()];
    model
}

/// The bytes with their checksum made right again.
pub fn sealed(mut body: Vec<u8>) -> Vec<u8> {
    body.extend(crc32fast::hash(&body).to_le_bytes());
    body
}

#[test]
fn version_1_is_read_and_written_unchanged() {
    assert_eq!(Model::from_bytes("m", SAVED).unwrap(), model());
    assert_eq!(model().to_bytes().unwrap(), SAVED);
}

#[test]
fn saves_and_loads_by_path() {
    let folder = tempfile::tempdir().unwrap();
    model().save(folder.path().join("m")).unwrap();
    assert_eq!(Model::load(folder.path().join("m")).unwrap(), model());
}

#[test]
fn any_cut_or_flipped_bit_is_refused_by_name() {
    for at in 0..SAVED.len() {
        let mut flipped = SAVED.to_vec();
        flipped[at] ^= 1;
        for bytes in [&SAVED[..at], &flipped] {
            assert!(
                Model::from_bytes("bad.specreg", bytes)
                    .unwrap_err()
                    .to_string()
                    .starts_with("bad.specreg: ")
            );
        }
    }
}

#[test]
fn an_unknown_section_is_skipped_and_a_later_version_is_not() {
    let body = &SAVED[..SAVED.len() - 4];
    let extended = sealed([body, b"\x03new", &2u64.to_le_bytes(), b"hi"].concat());
    assert_eq!(Model::from_bytes("m", &extended).unwrap(), model());
    let later = sealed([&body[..8], &[3], &body[9..]].concat());
    assert!(Model::from_bytes("m", &later).unwrap_err().to_string().contains("format version 3"));
}

#[test]
fn a_coefficient_that_is_not_finite_is_neither_saved_nor_loaded() {
    let mut broken = model();
    broken.targets[0].coefficients[1] = f64::NAN;
    assert!(broken.to_bytes().unwrap_err().to_string().ends_with("a coefficient is not finite"));
    let mut body = SAVED[..SAVED.len() - 4].to_vec();
    let at = body.windows(8).position(|bytes| bytes == (-2f64).to_le_bytes()).unwrap();
    body[at..at + 8].copy_from_slice(&f64::NAN.to_le_bytes());
    assert!(
        Model::from_bytes("m", &sealed(body))
            .unwrap_err()
            .to_string()
            .ends_with("a coefficient is not finite")
    );
}
