//! How a run ends badly: a refusal, a closed pipe, an interrupt or a bug.

use std::io::ErrorKind;
use std::panic::{self, AssertUnwindSafe};
use std::process::{self, ExitCode};
use std::sync::{Mutex, PoisonError};

use specreg::{Error, spectral_core, spectral_io};

use crate::terminal;

pub use specreg::Result;

/// The error for flags that don't suit each other or the data.
pub fn refusal(message: impl Into<String>) -> Error {
    spectral_core::Error::Unsuitable(message.into()).into()
}

/// Runs a command, and turns its end into a message and an exit code.
pub fn guard(command: impl FnOnce() -> Result<()>) -> ExitCode {
    // This fails where a signal is ignored, as under nohup, and then it should stay ignored.
    _ = ctrlc::try_set_handler(|| {
        spectral_io::discard_pending_outputs();
        process::exit(130);
    });
    // Passing a quota on file size then fails the write, and doesn't kill the process in mid-file.
    #[cfg(unix)]
    drop(signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Default::default()));

    // A decoder's panic on a damaged file is caught and becomes a refusal, so panics are silent
    // until one gets as far as this.
    static PANIC: Mutex<String> = Mutex::new(String::new());
    let last = || PANIC.lock().unwrap_or_else(PoisonError::into_inner);
    panic::set_hook(Box::new(move |info| *last() = info.to_string()));
    match panic::catch_unwind(AssertUnwindSafe(command)) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        // The reader has all that it wants, as `head` does.
        Ok(Err(error)) if error.io_kind() == Some(ErrorKind::BrokenPipe) => ExitCode::SUCCESS,
        Ok(Err(error)) => {
            let memory = error.io_kind() == Some(ErrorKind::OutOfMemory);
            let advice =
                if memory { "; give a smaller --max-memory to stream the data" } else { "" };
            terminal::say("error", [format!("{error}{advice}")]);
            ExitCode::from(2)
        }
        Err(_) => {
            terminal::say("internal error", [last().clone()]);
            ExitCode::from(101)
        }
    }
}
