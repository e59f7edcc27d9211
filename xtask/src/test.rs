//! `cargo xtask test`: every check that a change must pass, the quickest first.

use std::env::consts::EXE_SUFFIX;

use anyhow::Result;

use crate::shell::{self, cargo};
use crate::venv::{PACKAGE, Venv};

/// Runs the checks, and stops at the first that fails.
pub fn run() -> Result<()> {
    let sh = shell::new()?;
    cargo(&sh, "fmt --all --check").run()?;
    let python = Venv::prepare(&sh, "python", format!("{PACKAGE}/requirements-dev.txt"))?;
    python.command("ruff").arg("check").run()?;
    python.command("ruff").args(["format", "--check"]).run()?;
    {
        let _package = sh.push_dir(PACKAGE);
        python.command("mypy").run()?;
    }
    cargo(&sh, "clippy --locked --workspace --all-targets -- -D warnings").run()?;
    // This includes the doc tests and the check of the crate stack, and builds the command.
    cargo(&sh, "test --locked --workspace").run()?;
    cargo(&sh, "doc --locked --workspace --no-deps").env("RUSTDOCFLAGS", "-D warnings").run()?;

    python.install_package()?;
    // The tests and the examples in the docs see only the installed wheel, and not its source.
    let _package = sh.push_dir(PACKAGE);
    let command = std::env::current_exe()?.with_file_name(format!("specreg{EXE_SUFFIX}"));
    let pytest = python.command("pytest").args(["--quiet", "--pyargs", "specreg", "./tests"]);
    Ok(pytest.env_remove("PYTHONPATH").env("SPECREG", command).run()?)
}
