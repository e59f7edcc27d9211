//! Work on a pool of threads, while the caller's thread lets go of the GIL and watches for Ctrl-C.

use std::io::{IsTerminal, Write, stderr};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use spectral_fit::Progress;

use crate::error::{Exception, Result};

const POLL: Duration = Duration::from_millis(50);

/// Work that lasts longer than this shows its stage, if standard error is a terminal.
const QUIET: Duration = Duration::from_secs(2);

/// The most pools that wait for another call.
const MOST_IDLE: usize = 8;

/// Pools that are not in use, each with the process that started its threads.
///
/// It is locked only under the GIL, which `os.fork` holds too, so a child never finds it locked.
static IDLE: Mutex<Vec<(u32, Arc<ThreadPool>)>> = Mutex::new(Vec::new());

fn idle(_: Python<'_>) -> MutexGuard<'static, Vec<(u32, Arc<ThreadPool>)>> {
    let mut pools = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    // Threads don't survive a fork, and dropping their pool would take locks that they held.
    let own = std::process::id();
    pools.extract_if(.., |(process, _)| *process != own).for_each(std::mem::forget);
    pools
}

/// A pool for one call, so that calls from several Python threads don't wait for each other.
pub struct Worker<'py> {
    py: Python<'py>,
    process: u32,
    pool: Arc<ThreadPool>,
    /// Set by Ctrl-C. Work that reads it ends early.
    pub stop: Arc<AtomicBool>,
    progress: Arc<Mutex<Option<Progress>>>,
}

/// One line on the terminal, which is wiped when the work ends.
struct StatusLine(String);

impl StatusLine {
    fn show(&mut self, progress: Option<Progress>, elapsed: Duration) {
        let stage = match progress {
            None => "working".into(),
            Some(Progress { stage, total: 0, .. }) => stage.into(),
            Some(Progress { stage, done, total, .. }) => format!("{stage} {done}/{total}"),
        };
        self.replace(format!("specreg: {stage}, {} s", elapsed.as_secs()));
    }

    fn replace(&mut self, line: String) {
        if line != self.0 && stderr().is_terminal() {
            // A terminal that has gone is no reason to fail a fit.
            let _ = write!(stderr(), "\r{:width$}\r{line}", "", width = self.0.len());
        }
        self.0 = line;
    }
}

impl<'py> Worker<'py> {
    pub fn new(py: Python<'py>, threads: usize) -> Result<Self> {
        let mut pools = idle(py);
        let pool = match pools.iter().position(|(_, pool)| pool.current_num_threads() == threads) {
            Some(at) => pools.remove(at).1,
            None => {
                let builder = ThreadPoolBuilder::new().num_threads(threads);
                let pool = builder.thread_name(|_| "specreg".into()).build().map_err(|error| {
                    PyRuntimeError::new_err(format!("could not start {threads} threads: {error}"))
                })?;
                Arc::new(pool)
            }
        };
        Ok(Self {
            py,
            process: std::process::id(),
            pool,
            stop: Arc::default(),
            progress: Arc::default(),
        })
    }

    /// What a fit tells of its stages, so that they can be shown.
    pub fn listener(&self) -> impl Fn(Progress) + Send + Sync + 'static + use<> {
        let latest = Arc::clone(&self.progress);
        move |progress| *latest.lock().unwrap_or_else(PoisonError::into_inner) = Some(progress)
    }

    /// Runs `work` to its end. An exception from a signal handler is raised in place of its result.
    pub fn run<T: Send, E: Send + Into<Exception>>(
        &self,
        work: impl FnOnce() -> std::result::Result<T, E> + Send,
    ) -> Result<T> {
        let (pool, stop, mut outcome) = (&self.pool, &self.stop, None);
        let (progress, start, mut status) =
            (&self.progress, Instant::now(), StatusLine(String::new()));
        let signals = self.py.detach(|| {
            pool.in_place_scope(|scope| {
                let (running, finished) = channel::<()>();
                scope.spawn(|_| {
                    outcome = Some(catch_unwind(AssertUnwindSafe(work)));
                    drop(running);
                });
                while finished.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                    let signals = Python::try_attach(|py| py.check_signals()).unwrap_or(Ok(()));
                    signals.inspect_err(|_| stop.store(true, Ordering::Relaxed))?;
                    if start.elapsed() > QUIET {
                        let latest = *progress.lock().unwrap_or_else(PoisonError::into_inner);
                        status.show(latest, start.elapsed());
                    }
                }
                PyResult::Ok(())
            })
        });
        status.replace(String::new());
        signals?;
        match outcome {
            Some(Ok(result)) => result.map_err(Into::into),
            // A panic would reach Python as an exception that `except Exception` doesn't catch.
            _ => Err(PyRuntimeError::new_err("a fault in specreg; see standard error").into()),
        }
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        let mut pools = idle(self.py);
        pools.push((self.process, Arc::clone(&self.pool)));
        if pools.len() > MOST_IDLE {
            pools.remove(0);
        }
    }
}
