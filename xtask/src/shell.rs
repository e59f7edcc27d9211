//! A shell at the workspace root, wherever the task was started.

use std::path::Path;

use anyhow::Result;
use xshell::{Cmd, Shell};

/// The folder that holds the workspace's `Cargo.toml`.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// A shell whose commands run in the workspace root.
pub fn new() -> Result<Shell> {
    let sh = Shell::new()?;
    sh.change_dir(root());
    Ok(sh)
}

/// A command without the variables that describe xtask itself. Build scripts that watch them would
/// run again in a nested cargo.
pub fn command(sh: &Shell, program: impl AsRef<Path>) -> Cmd<'_> {
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    names
        .filter(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
        .fold(sh.cmd(program), Cmd::env_remove)
}

/// The cargo that built this task, with these words, which are split at spaces.
pub fn cargo<'a>(sh: &'a Shell, words: &str) -> Cmd<'a> {
    command(sh, env!("CARGO")).args(words.split(' '))
}
