//! Python virtual environments, kept under `target/`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Cmd, Shell};

use crate::shell;

/// The source of the Python package, from the workspace root.
pub const PACKAGE: &str = "crates/spectral-py";

/// A virtual environment with the packages of one requirements file.
pub struct Venv<'a> {
    sh: &'a Shell,
    folder: PathBuf,
}

impl<'a> Venv<'a> {
    /// The environment `target/venv/NAME`, built again only when `requirements`, a path from the
    /// workspace root, has changed. `$PYTHON` names the interpreter; the default is `python3`.
    pub fn prepare(sh: &'a Shell, name: &str, requirements: impl AsRef<Path>) -> Result<Self> {
        let requirements = shell::root().join(requirements);
        let wanted = sh.read_file(&requirements)?;
        let venv = Self { sh, folder: shell::root().join("target/venv").join(name) };

        // Written last, so that an interrupted installation is not taken for a finished one.
        let stamp = venv.folder.join("installed.txt");
        if sh.read_file(&stamp).is_ok_and(|installed| installed == wanted) {
            return Ok(venv);
        }
        let python = sh.var_os("PYTHON").unwrap_or_else(|| "python3".into());
        sh.cmd(python).args(["-m", "venv", "--clear"]).arg(&venv.folder).run()?;
        venv.pip("install").arg("--requirement").arg(&requirements).run()?;
        sh.write_file(&stamp, wanted)?;
        Ok(venv)
    }

    /// Builds the package's wheel in `target/wheel` as `pip install` does for a user, and installs
    /// it with the dependencies that it declares.
    pub fn install_package(&self) -> Result<()> {
        let wheels = shell::root().join("target/wheel");
        self.sh.remove_path(&wheels)?;
        self.pip("wheel")
            .args(["--no-deps", "--wheel-dir"])
            .args([&wheels, &shell::root().join(PACKAGE)])
            .env("MATURIN_PEP517_ARGS", "--locked")
            .run()?;
        // pip would keep an earlier build of the same version.
        self.pip("uninstall").args(["--yes", "specreg"]).run()?;
        Ok(self.pip("install").args(self.sh.read_dir(&wheels)?).run()?)
    }

    /// A command for one of the environment's programs, such as `python` or `pytest`.
    pub fn command(&self, program: &str) -> Cmd<'a> {
        let programs = self.folder.join(if cfg!(windows) { "Scripts" } else { "bin" });
        shell::command(self.sh, programs.join(program)).env("VIRTUAL_ENV", &self.folder)
    }

    fn pip(&self, action: &str) -> Cmd<'a> {
        self.command("python").args(["-m", "pip", action, "--quiet", "--disable-pip-version-check"])
    }
}

#[test]
fn an_environment_is_reused_until_its_requirements_change() -> Result<()> {
    let (sh, requirements) = (shell::new()?, tempfile::NamedTempFile::new()?);
    let venv = Venv::prepare(&sh, "self-test", &requirements)?;
    let isolated = "import sys; assert sys.prefix != sys.base_prefix";
    venv.command("python").args(["-c", isolated]).run()?;

    let witness = venv.folder.join("witness");
    sh.write_file(&witness, "")?;
    Venv::prepare(&sh, "self-test", &requirements)?;
    assert!(witness.exists());

    sh.write_file(&requirements, "# changed\n")?;
    Venv::prepare(&sh, "self-test", &requirements)?;
    assert!(!witness.exists());
    Ok(sh.remove_path(venv.folder)?)
}
