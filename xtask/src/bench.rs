//! `cargo xtask bench`: criterion's timings of each stage, and the comparison with peers.

use anyhow::Result;

use crate::shell::{self, cargo};
use crate::venv::Venv;

/// Runs everything, or only `stages`, or only the comparisons whose name contains `name`.
pub fn run(name: Option<&str>, rounds: u32) -> Result<()> {
    if name.is_none_or(|name| name == "stages") {
        shell::run(&mut cargo(&["bench", "--package", "specreg-benches"]))?;
    }
    if name == Some("stages") {
        return Ok(());
    }
    let programs = ["--package", "specreg", "--package", "specreg-benches"];
    shell::run(cargo(&["build", "--release", "--target-dir", "target"]).args(programs))?;
    let venv = Venv::prepare("bench", "benches/requirements.txt")?;
    let install = ["install", "--quiet", "--no-deps", "--force-reinstall", "./crates/spectral-py"];
    shell::run(venv.command("pip").args(install))?;

    let mut peers = venv.command("python");
    peers.args(["-m", "peers", "--rounds", &rounds.to_string()]).args(name);
    peers.env("PYTHONPATH", shell::root().join("benches"));
    peers.env("SPECREG_PROGRAMS", shell::root().join("target/release"));
    // These can hold NumPy to a slower kernel than the CPU has.
    shell::run(peers.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE"))
}
