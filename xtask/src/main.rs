//! The project's tasks, run as `cargo xtask TASK`. Each task is one module.

mod shell;
#[cfg(test)]
mod stack;
mod test;
#[cfg_attr(not(test), expect(dead_code, reason = "no task runs Python"))]
mod venv;

use clap::Parser;

/// The project's tasks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Check the format, the lints, every test and the documentation.
    Test,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Test => test::run(),
    }
}
