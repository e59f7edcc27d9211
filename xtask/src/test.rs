//! `cargo xtask test`: every check that a change must pass, the quickest first.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::fs;

use anyhow::{Context, Result};

use crate::shell::{self, cargo};
use crate::venv::Venv;

const PACKAGE: &str = "crates/spectral-py";

/// Runs the checks, and stops at the first that fails.
pub fn run() -> Result<()> {
    shell::run(&mut cargo(&["fmt", "--all", "--check"]))?;
    let python = Venv::prepare("python", format!("{PACKAGE}/requirements-dev.txt"))?;
    shell::run(python.command("ruff").arg("check"))?;
    shell::run(python.command("ruff").args(["format", "--check"]))?;
    shell::run(python.command("mypy").current_dir(shell::root().join(PACKAGE)))?;
    shell::run(&mut cargo(&["clippy", "--workspace", "--all-targets", "--", "-D", "warnings"]))?;
    // This includes the doc tests and the check of the crate stack.
    shell::run(&mut cargo(&["test", "--workspace"]))?;
    test_package(&python)?;
    shell::run(cargo(&["doc", "--workspace", "--no-deps"]).env("RUSTDOCFLAGS", "-D warnings"))
}

/// Builds the Python package in place, and runs its tests and the examples in the docs.
fn test_package(python: &Venv) -> Result<()> {
    // These targets give every dependency the features that `cargo test` did. maturin builds one
    // crate, whose features differ, and so would compile faer and all above it a second time.
    shell::run(&mut cargo(&["build", "--workspace", "--lib", "--bins", "--tests"]))?;
    let (xtask, package) = (std::env::current_exe()?, shell::root().join(PACKAGE));
    let built = xtask.with_file_name(format!("{DLL_PREFIX}_native{DLL_SUFFIX}"));
    let name = if cfg!(windows) { "_native.pyd" } else { "_native.abi3.so" };
    // A rename, since writing over a library crashes any interpreter that has it loaded.
    let (staged, module) =
        (package.join("python/specreg/new.so"), package.join("python/specreg").join(name));
    fs::copy(&built, &staged)
        .and_then(|_| fs::rename(&staged, &module))
        .with_context(|| format!("could not copy {} to {}", built.display(), module.display()))?;
    shell::run(
        python
            .command("pytest")
            .arg("--quiet")
            .current_dir(&package)
            .env("PYTHONPATH", package.join("python"))
            .env("SPECREG", xtask.with_file_name(format!("specreg{EXE_SUFFIX}"))),
    )
}
