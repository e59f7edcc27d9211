//! Files that are written whole or not at all.

use std::fs;
use std::path::Path;

use spectral_io::{
    CsvWriter, NpyWriter, Output, check_outputs, discard_pending_outputs, write_npy,
};

use super::*;

fn written(fill: impl FnOnce(&mut Output)) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let mut output = Output::create(folder.path().join("out")).unwrap();
    fill(&mut output);
    output.commit().unwrap();
    assert_eq!(entries(folder.path()), 1);
    fs::read(folder.path().join("out")).unwrap()
}

fn entries(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn text_stays_text_and_numbers_round_trip() {
    let csv = written(|output| {
        let mut csv = CsvWriter::new(output);
        csv.text("=1+1")
            .text(" @x")
            .text("-5")
            .text("a,\"b\"")
            .text("x;=2")
            .text("\r=3\x1b")
            .end_row()
            .unwrap();
        csv.number(0.1 + 0.2).number(-3.0).number(5e-324).number(f64::NAN).end_row().unwrap();
        csv.empty().end_row().unwrap();
    });
    let want = "'=1+1,' @x,-5,\"a,\"\"b\"\"\",\"x;=2\",'\\r=3\\u{1b}\n0.30000000000000004,-3,5e-324,\n\"\"\n";
    assert_eq!(String::from_utf8(csv).unwrap(), want);
}

#[test]
fn npy_is_what_numpy_writes() {
    let matrix = MatRef::from_column_major_slice(&[0.25, 1.0, -0.5, 1.25, 0.75, 1.5], 2, 3);
    let (whole, numpy) = (
        written(|output| write_npy(output, matrix).unwrap()),
        include_bytes!("../fixtures/double.npy"),
    );
    // The headers differ only in a comma that Python ignores.
    let bare = |bytes: &[u8]| {
        bytes[..128].iter().copied().filter(|byte| !b", ".contains(byte)).collect::<Vec<_>>()
    };
    assert_eq!((bare(&whole), &whole[128..]), (bare(numpy), &numpy[128..]));
    let by_rows = written(|output| {
        let mut writer = NpyWriter::new(output, 2, 3).unwrap();
        writer.rows(matrix.subrows(0, 1)).unwrap();
        assert!(writer.rows(matrix).is_err());
        writer.rows(matrix.subrows(1, 1)).unwrap();
        writer.finish().unwrap();
    });
    assert_eq!(by_rows, whole);
    written(|output| assert!(NpyWriter::new(output, 2, 3).unwrap().finish().is_err()));
}

#[test]
fn an_output_that_is_dropped_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out");
    fs::write(&path, "old").unwrap();
    Output::create(&path).unwrap().put(&[1; 100_000]).unwrap();
    assert_eq!((fs::read(&path).unwrap(), entries(folder.path())), (b"old".to_vec(), 1));
}

/// Discarding ends all output in its process, so this test runs itself again as a child.
#[test]
fn an_interrupt_leaves_nothing() {
    if let Some(folder) = std::env::var_os("INTERRUPTED_FOLDER") {
        let output = Output::create(Path::new(&folder).join("out")).unwrap();
        assert_eq!(entries(Path::new(&folder)), 1);
        discard_pending_outputs();
        std::process::exit(if entries(Path::new(&folder)) == 0 && output.commit().is_err() {
            130
        } else {
            1
        });
    }
    let folder = tempfile::tempdir().unwrap();
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    child
        .args(["--exact", "output::an_interrupt_leaves_nothing"])
        .env("INTERRUPTED_FOLDER", folder.path());
    assert_eq!(child.output().unwrap().status.code(), Some(130));
    assert_eq!(entries(folder.path()), 0);
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_permissions_are_ordinary() {
    let folder = tempfile::tempdir().unwrap();
    let [data, soft, hard, new] =
        ["data", "soft", "hard", "new"].map(|name| folder.path().join(name));
    fs::write(&data, "old").unwrap();
    std::os::unix::fs::symlink("data", &soft).unwrap();
    fs::hard_link(&data, &hard).unwrap();
    for output in [&data, &soft, &hard] {
        assert!(
            check_outputs(&[output], &[&data])
                .unwrap_err()
                .to_string()
                .contains("would overwrite the input")
        );
    }
    assert!(check_outputs(&[&new], &[&data]).is_ok());
    assert!(check_outputs(&[&new, &folder.path().join("./new")], &[&data]).is_err());

    Output::commit_all([Output::create(&soft).unwrap(), Output::create(&new).unwrap()]).unwrap();
    assert!(soft.is_symlink() && fs::read(&data).unwrap().is_empty());
    assert_eq!(new.metadata().unwrap().permissions(), hard.metadata().unwrap().permissions());
}

#[cfg(target_os = "linux")]
#[test]
fn a_closed_pipe_fails_every_output_of_the_run() {
    use std::os::fd::AsRawFd;
    let folder = tempfile::tempdir().unwrap();
    let (reader, writer) = std::io::pipe().unwrap();
    let mut pipe = Output::create(format!("/dev/fd/{}", writer.as_raw_fd())).unwrap();
    drop(reader);
    // More than a pipe holds, in case a child of another test has the reading end for a moment.
    let failed = pipe.put(&[0; 1 << 20]).unwrap_err();
    assert_eq!(failed.io_kind(), Some(std::io::ErrorKind::BrokenPipe));
    pipe.put(b"more").unwrap();
    assert!(
        Output::commit_all([Output::create(folder.path().join("out")).unwrap(), pipe]).is_err()
    );
    assert_eq!(entries(folder.path()), 0);
}

#[cfg(unix)]
#[test]
fn what_is_not_an_ordinary_file_is_written_and_not_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("fifo");
    assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| fs::read(&path).unwrap());
        let mut output = Output::create(&path).unwrap();
        output.put(b"rows").unwrap();
        output.commit().unwrap();
        assert_eq!(reader.join().unwrap(), b"rows");
    });
    assert!(!path.is_file() && entries(folder.path()) == 1);
}
