//! `cargo xtask test`: every check that a change must pass, the quickest first.

use anyhow::Result;

use crate::shell::{self, cargo};

/// Runs the checks, and stops at the first that fails.
pub fn run() -> Result<()> {
    shell::run(&mut cargo(&["fmt", "--all", "--check"]))?;
    shell::run(&mut cargo(&["clippy", "--workspace", "--all-targets", "--", "-D", "warnings"]))?;
    // This includes the doc tests and the check of the crate stack.
    shell::run(&mut cargo(&["test", "--workspace"]))?;
    shell::run(cargo(&["doc", "--workspace", "--no-deps"]).env("RUSTDOCFLAGS", "-D warnings"))
}
