//! The project's tasks, run as `cargo xtask TASK`. Each task is one module.

mod reproduce;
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
    /// Check the claims of docs/theory.md, and write their tables and figures.
    Reproduce {
        /// One experiment to run, in place of all.
        #[arg(value_parser = reproduce::names())]
        name: Option<String>,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Test => test::run(),
        Task::Reproduce { name } => reproduce::run(name.as_deref()),
    }
}
