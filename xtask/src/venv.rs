//! Python virtual environments, kept under `target/`.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell;

/// A virtual environment with the packages of one requirements file.
pub struct Venv {
    folder: PathBuf,
}

impl Venv {
    /// The environment `target/venv/NAME`, built again only when `requirements`, a path from the
    /// workspace root, has changed. `$PYTHON` names the interpreter; the default is `python3`.
    pub fn prepare(name: &str, requirements: impl AsRef<Path>) -> Result<Self> {
        let requirements = shell::root().join(requirements);
        let wanted = fs::read(&requirements)
            .with_context(|| format!("could not read {}", requirements.display()))?;
        let venv = Self { folder: shell::root().join("target/venv").join(name) };

        // Written last, so that an interrupted installation is not taken for a finished one.
        let stamp = venv.folder.join("installed.txt");
        if fs::read(&stamp).is_ok_and(|installed| installed == wanted) {
            return Ok(venv);
        }
        let python = std::env::var_os("PYTHON").unwrap_or_else(|| "python3".into());
        shell::run(shell::command(python).args(["-m", "venv", "--clear"]).arg(&venv.folder))?;
        let install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r"];
        shell::run(venv.command("python").args(install).arg(&requirements))?;
        fs::write(&stamp, wanted)
            .with_context(|| format!("could not write {}", stamp.display()))?;
        Ok(venv)
    }

    /// A command for one of the environment's programs, such as `python` or `pytest`.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let programs = self.folder.join(if cfg!(windows) { "Scripts" } else { "bin" });
        let mut command = shell::command(programs.join(program.as_ref()));
        command.env("VIRTUAL_ENV", &self.folder);
        command
    }
}

#[test]
fn an_environment_is_reused_until_its_requirements_change() -> Result<()> {
    let requirements = tempfile::NamedTempFile::new()?;
    let venv = Venv::prepare("self-test", &requirements)?;
    let isolated = "import sys; assert sys.prefix != sys.base_prefix";
    shell::run(venv.command("python").args(["-c", isolated]))?;

    let witness = venv.folder.join("witness");
    fs::write(&witness, "")?;
    Venv::prepare("self-test", &requirements)?;
    assert!(witness.exists());

    fs::write(&requirements, "# changed\n")?;
    Venv::prepare("self-test", &requirements)?;
    assert!(!witness.exists());
    Ok(fs::remove_dir_all(venv.folder)?)
}
