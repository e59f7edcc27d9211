//! `cargo xtask compat`: programs written against version 0.1.0 still compile.

use anyhow::{Context, Result};

use crate::shell::{self, cargo};

/// The commit of version 0.1.0.
const RELEASE: &str = "c45a4a7";

/// The libraries of that version. A later one has nothing to be compared with.
const CRATES: [&str; 8] = [
    "spectral-core",
    "spectral-iter",
    "spectral-risk",
    "spectral-sim",
    "spectral-fit",
    "spectral-io",
    "spectral-plot",
    "specreg",
];

/// Compares the public interface of each library with the release's.
pub fn run() -> Result<()> {
    let sh = shell::new()?;
    cargo(&sh, "semver-checks --version")
        .run()
        .context("install the tool with `cargo install --locked cargo-semver-checks`")?;
    // Without a release type, the step from 0.1 to 0.2 would excuse every break.
    cargo(&sh, "semver-checks --release-type minor --baseline-rev")
        .arg(RELEASE)
        .args(CRATES.iter().flat_map(|name| ["--package", name]))
        .run()?;
    Ok(())
}
