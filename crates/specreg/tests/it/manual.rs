//! The manual's examples run, and it covers every flag.
#![cfg(unix)]

use std::fs;
use std::path::Path;

use crate::folder::Folder;

fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

/// Each page's blocks that start with `specreg` run in order, in a folder of the page's own.
#[test]
fn shell_examples_run() {
    let pages = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|page| page.extension().is_some_and(|kind| kind == "md"));
    // The worked example of calibration has a test of its own, which also checks what it prints.
    let pages = pages.filter(|page| !page.ends_with("calibration.md"));
    let mut examples = 0;
    for page in pages.chain([root().join("README.md")]) {
        let (text, folder) = (fs::read_to_string(&page).unwrap(), Folder::new());
        folder.write("meats.csv", include_str!("../../data/meats.csv"));
        let blocks = text.split("```").filter_map(|block| block.strip_prefix("sh\n"));
        for block in blocks.filter(|block| block.starts_with("specreg ")) {
            let done = folder.shell(block);
            let message = String::from_utf8_lossy(&done.stderr);
            assert!(done.status.success(), "{}:\n{block}{message}", page.display());
            examples += 1;
        }
    }
    assert!(examples >= 5);
}

#[test]
fn every_flag_is_in_the_manual() {
    let page = |name| fs::read_to_string(root().join("docs").join(name)).unwrap();
    let (manual, folder) = (page("command-line.md") + &page("files.md"), Folder::new());
    for command in ["demo", "fit", "predict", "show", "compare", "risk", "plot"] {
        let help = folder.ok(&format!("{command} -h"));
        let words = help.split(|c: char| !(c.is_alphanumeric() || c == '-'));
        for flag in words.filter(|word| word.starts_with("--")) {
            assert!(manual.contains(flag), "{command} {flag}");
        }
    }
}
