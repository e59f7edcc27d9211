//! A target of labels.

use serde_json::json;

use crate::folder::{Folder, assert_close, noise};
use crate::sheet::{joined, mean};

const KINDS: [&str; 3] = ["rye", "<b>oat", "wheat"];

/// Three classes that overlap, as text in c.csv and as numbers in n.csv.
fn grains() -> Folder {
    let folder = Folder::new();
    let x = |i: usize| joined([(i % 3) as f64 + noise(i, 0), noise(i, 1)]);
    folder.table("c.csv", "a,b,kind", 0..90, |i| format!("{},{}", x(i), KINDS[i % 3]));
    folder.table("n.csv", "a,b,kind", 0..90, |i| format!("{},{}", x(i), [20, 10, 30][i % 3]));
    folder
}

/// The accuracy and the log loss of a file of probabilities, whose `labels` are a column.
fn figures(folder: &Folder, file: &str, labels: &str) -> [f64; 2] {
    let got = folder.sheet(file);
    let right = (0..90).map(|i| f64::from(got.texts(labels)[i] == KINDS[i % 3]));
    let loss = (0..90).map(|i| -got.numbers(&format!("kind={}", KINDS[i % 3]))[i].ln());
    [mean(right), mean(loss)]
}

fn reported(score: &serde_json::Value) -> [f64; 2] {
    ["accuracy", "log_loss"].map(|name| score[name].as_f64().unwrap())
}

#[test]
fn scores_are_those_of_the_probabilities_that_are_written() {
    let folder = grains();
    let files = "--out m --held-out h.csv --rows r.csv --scores s.csv --report r.html";
    let fit = folder.json(&format!("fit c.csv --target kind --filter ridge {files}"));
    assert_eq!(folder.json("show m"), fit);
    let target = &fit["targets"][0];
    assert_eq!(target["classes"], json!(["<b>oat", "rye", "wheat"]));
    assert_close(&figures(&folder, "h.csv", "kind"), &reported(&target["score"]), 1e-12);
    assert_close(&figures(&folder, "r.csv", "kind_held_out"), &reported(&target["score"]), 1e-12);
    assert_eq!(folder.sheet("r.csv").texts("kind")[..3], KINDS);
    assert_eq!(folder.sheet("s.csv").numbers("accuracy"), reported(&target["score"])[..1]);

    let verdict = folder.json("predict m c.csv --out p.csv");
    assert_eq!(joined(&folder.sheet("p.csv").header), "kind,kind=<b>oat,kind=rye,kind=wheat");
    assert_close(&figures(&folder, "p.csv", "kind"), &reported(&verdict["targets"][0]), 1e-12);
    let page = folder.read("r.html");
    assert!(
        ["Confusion matrix", "ROC curves", "Reliability"].iter().all(|title| page.contains(title))
    );
    assert!(!page.contains("<b>oat"));
    insta::assert_snapshot!(folder.transcript(&[
        "show m",
        "compare c.csv --target kind --filter ridge pcr:k=1",
        "predict m c.csv --interval 0.9",
        "predict m c.csv --out p.npy",
    ]));
}

#[test]
fn numbers_are_classified_on_request_and_come_back_as_they_were() {
    let folder = grains();
    let text = folder.json("fit c.csv --target kind --filter ridge");
    let numbers = folder.json("fit n.csv --target kind --filter ridge --classify --out m");
    assert_eq!(text["targets"][0]["score"], numbers["targets"][0]["score"]);
    folder.ok("predict m n.csv --out p.npy");
    assert!(folder.array("p.npy").col(0).iter().all(|label| [10.0, 20.0, 30.0].contains(label)));
    folder.write("new.csv", "a,b,kind\n0,0,20.0\n1,0,40\n");
    let verdict = folder.json("predict m new.csv");
    assert_eq!(verdict["targets"][0]["rows"], 1);
    assert!(verdict["warnings"][0].as_str().unwrap().contains("\"40\""));
}

#[test]
fn the_page_says_what_a_classifier_depends_on() {
    let folder = grains();
    folder.write("two.csv", folder.read("c.csv").replace("wheat", "rye"));
    for (flags, titles) in [
        ("two.csv --filter pls --fixed b", ["Largest effects for rye", "Fixed effects"]),
        ("two.csv --filter pls", ["score of rye", "Importance (VIP)"]),
        ("c.csv --kernel auto", ["Members", "Weights of the columns"]),
    ] {
        folder.ok(&format!("fit {flags} --target kind --report r.html"));
        assert!(titles.iter().all(|title| folder.read("r.html").contains(title)), "{flags}");
    }
}

#[test]
fn a_heavier_class_is_predicted_more_often() {
    let folder = grains();
    let oats = |flags: &str| {
        folder.ok(&format!("fit c.csv --target kind --filter ridge {flags} --out m"));
        folder.ok("predict m c.csv --out p.csv");
        folder.sheet("p.csv").only("kind", KINDS[1]).rows.len()
    };
    assert!(oats("--class-weights <b>oat=5") > oats("") + 10);
}
