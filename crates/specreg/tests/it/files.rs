//! Two files, samples in columns and genotypes give what the plain table gives.

use specreg::Mat;

use crate::folder::{Folder, assert_close, coefficients, noise, problem};

const RIDGE: &str = "--filter ridge:lambda=2";

fn line(name: &str, values: impl Iterator<Item = impl ToString>) -> String {
    values.fold(name.to_owned(), |line, value| line + "," + &value.to_string()) + "\n"
}

#[test]
fn spectra_in_columns_are_joined_to_responses_in_another_order() {
    let (folder, (x, y)) = (Folder::new(), problem(40, 3));
    let variable = |at: usize| line(&format!("x{}", at + 1), x.col(at).iter());
    let names = line("nm", (0..40).map(|row| format!("s{row}")));
    folder.write("turned.csv", names + &(0..3).map(variable).collect::<String>());
    let lab: String = (0..40).rev().map(|row| format!("{};s{row}\n", y[(row, 0)])).collect();
    folder.write("lab.csv", format!("y;sample\n{lab}"));

    let both = "turned.csv --transpose --y lab.csv --id sample";
    let joined = folder.json(&format!("fit {both} {RIDGE} --out m"));
    let plain = folder.json(&format!("fit d.csv --target y {RIDGE}"));
    assert_close(&coefficients(&joined), &coefficients(&plain), 1e-12);
    let error = |data: &str| folder.json(&format!("predict m {data}"))["targets"][0]["mse"].clone();
    assert_eq!(error(both).as_f64().unwrap(), error("d.csv").as_f64().unwrap());
}

#[test]
fn genotypes_read_by_markers_are_fitted_with_a_fixed_column_of_the_phenotypes() {
    let (folder, (rows, markers)) = (Folder::new(), (30, 2000));
    let count = |row, marker| (noise(marker, row) * 1.49 + 1.5) as usize;
    let mut bed = vec![0x6c, 0x1b, 1];
    for marker in 0..markers {
        let codes: Vec<u8> = (0..rows).map(|row| [3, 2, 0][count(row, marker)]).collect();
        bed.extend(codes.chunks(4).map(|four| four.iter().rfold(0, |byte, code| byte << 2 | code)));
    }
    folder.write("g.bed", bed);
    folder.write("g.bim", (0..markers).map(|at| format!("1 m{at} 0 1 A G\n")).collect::<String>());
    folder.write("g.fam", (0..rows).map(|at| format!("f c{at} 0 0 0 -9\n")).collect::<String>());
    let milk = Mat::from_fn(rows, 1, |row, _| (row % 2 + count(row, 0)) as f64 + noise(row, 999));
    let record = |row: usize| format!("c{row} {} {}\n", ["f", "m"][row % 2], milk[(row, 0)]);
    folder.write(
        "p.txt",
        "IID sex y\n".to_owned() + &(0..rows).rev().map(record).collect::<String>(),
    );
    let value = |row, at| if at < markers { count(row, at) } else { row % 2 } as f64;
    folder.npy("X.npy", Mat::from_fn(rows, markers + 1, value).as_ref());
    folder.npy("y.npy", milk.as_ref());

    let words = format!("fit g.bed --y p.txt --target y --fixed sex {RIDGE} --max-memory 500k");
    let streamed = folder.run(&format!("{words} --json --out m"));
    assert!(String::from_utf8_lossy(&streamed.stderr).contains("read in blocks"));
    let whole = folder.json(&format!("fit X.npy --y y.npy --fixed 2001 {RIDGE} --out whole"));
    let streamed = serde_json::from_slice(&streamed.stdout).unwrap();
    assert_close(&coefficients(&streamed), &coefficients(&whole), 1e-9);

    folder.ok("predict m g.bed --y p.txt --out a.npy");
    folder.ok("predict whole X.npy --out b.npy");
    assert_close(
        folder.array("a.npy").col_as_slice(0),
        folder.array("b.npy").col_as_slice(0),
        1e-9,
    );
    assert!(folder.refusal("predict m g.bed").contains("--y"));
    assert!(folder.refusal(&format!("{words} --out g.bim")).contains("g.bim"));
}

#[test]
fn a_sparse_matrix_keeps_its_rows_in_step_with_responses_that_have_gaps() {
    let (folder, (_, y)) = (Folder::new(), problem(40, 3));
    let cell = |row: usize| if row % 7 == 2 { "NA\n".into() } else { format!("{}\n", y[(row, 0)]) };
    folder.write("y.csv", "y\n".to_owned() + &(0..40).map(cell).collect::<String>());
    let [sparse, dense] = ["X.mtx", "X.npy"].map(|x| {
        folder.ok(&format!("fit {x} --y y.csv {RIDGE} --held-out h.npy"));
        let held_out = folder.array("h.npy");
        assert!((0..40).all(|row| held_out[(row, 0)].is_nan() == (row % 7 == 2)));
        held_out.col(0).iter().copied().filter(|value| !value.is_nan()).collect::<Vec<_>>()
    });
    assert_close(&sparse, &dense, 1e-9);
}
