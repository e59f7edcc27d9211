//! Data that is streamed, or never decomposed.

use specreg::Mat;

use crate::folder::{Folder, assert_close, coefficients, noise, problem};

fn tall() -> Folder {
    let (folder, (x, y)) = (Folder::new(), problem(5000, 6));
    folder.csv("d.csv", x.as_ref(), y.as_ref());
    folder.npy("X.npy", x.as_ref());
    folder.npy("y.npy", y.as_ref());
    folder
}

#[test]
fn streaming_changes_neither_the_model_nor_its_predictions() {
    let folder = tall();
    for data in ["d.csv --target y", "X.npy --y y.npy"] {
        for spec in ["auto", "ridge", "pls"] {
            let (words, small) = (format!("fit {data} --filter {spec}"), "--max-memory 100k");
            let streamed = folder.run(&format!("{words} {small} --json --out streamed"));
            assert!(String::from_utf8_lossy(&streamed.stderr).contains("read in blocks"));
            let streamed = serde_json::from_slice(&streamed.stdout).unwrap();
            let whole = folder.json(&format!("{words} --out whole"));
            assert_close(&coefficients(&streamed), &coefficients(&whole), 1e-7);
            folder.ok(&format!("predict streamed d.csv --interval 0.9 {small} --out a.npy"));
            folder.ok("predict whole X.npy --interval 0.9 --out b.npy");
            let (a, b) = (folder.array("a.npy"), folder.array("b.npy"));
            assert_close(a.col_as_slice(0), b.col_as_slice(0), 1e-7);
            // The limit leaves room for only a sample of the residuals that set the width.
            assert_close(&[a[(0, 2)] - a[(0, 0)]], &[b[(0, 2)] - b[(0, 0)]], 0.01);
        }
    }
}

#[test]
fn a_fault_in_the_last_block_names_its_line_and_leaves_nothing() {
    let folder = tall();
    folder.ok("fit d.csv --target y --out m");
    folder.write("d.csv", folder.read("d.csv") + "1,2,oops,4,5,6,7\n");
    let before = folder.names();
    for words in ["fit d.csv --target y --out new", "predict m d.csv --out new", "predict m d.csv"]
    {
        let message = folder.refusal(&format!("{words} --max-memory 100k"));
        assert!(message.contains("5002") && message.contains("oops"), "{message}");
    }
    assert_eq!(folder.names(), before);
}

#[test]
fn a_wide_array_is_read_by_columns_and_a_wide_table_is_told_a_size_that_holds_it() {
    let (folder, (x, y)) = (Folder::new(), problem(20, 3000));
    folder.npy("X.npy", x.as_ref());
    folder.npy("y.npy", y.as_ref());
    for spec in ["auto", "ridge", "pls", "pcr"] {
        let words = format!("fit X.npy --y y.npy --filter {spec}");
        let streamed = folder.json(&format!("{words} --max-memory 300k"));
        assert_close(&coefficients(&streamed), &coefficients(&folder.json(&words)), 1e-8);
    }
    folder.csv("d.csv", x.as_ref(), y.as_ref());
    let message = folder.refusal("fit d.csv --target y --max-memory 300k");
    let size = message.split_once("allow about ").and_then(|(_, rest)| rest.split_once(" of"));
    let size = size.expect(&message).0.replace(' ', "");
    assert_eq!(folder.json(&format!("fit d.csv --target y --max-memory {size}"))["rank"], 19);
}

#[test]
fn a_sparse_matrix_with_no_room_to_decompose_is_solved_by_products() {
    let folder = Folder::new();
    let x = Mat::from_fn(700, 500, |i, j| if noise(j, i) > 0.98 { noise(i, j) } else { 0.0 });
    let y = Mat::from_fn(700, 1, |i, _| x.row(i).iter().sum::<f64>() + noise(i, 999) / 4.0);
    folder.mtx("X.mtx", x.as_ref());
    folder.npy("y.npy", y.as_ref());
    let words = "fit X.mtx --y y.npy --select holdout";
    for spec in ["ridge:lambda=3", "pls:k=4", "momentum:eta=0.0001,steps=9"] {
        let dense = folder.json(&format!("{words} --filter {spec}"));
        let free = folder.json(&format!("{words} --filter {spec} --max-memory 2M"));
        assert!(dense["rank"].is_u64() && free.get("rank").is_none());
        assert_close(&coefficients(&free), &coefficients(&dense), 1e-8);
    }
    assert_eq!(
        folder.json(&format!("{words} --max-memory 2M"))["targets"][0]["filter"],
        "lanczos-wiener"
    );
    let message = folder.refusal(&format!("{words} --filter pcr --max-memory 2M"));
    assert!(message.contains("MB") && message.contains("lanczos-wiener"), "{message}");
}
