//! Results on standard output; notes, warnings and progress on standard error.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use specreg::spectral_io::{Output, ReadOptions, printable};
use specreg::{Regression, Result};

use crate::failure::refusal;

/// Work that ends sooner shows no progress.
const PATIENCE: Duration = Duration::from_millis(400);

/// Prints a result, with one line end after it.
pub fn print(text: &str) -> Result<()> {
    let mut output = Output::create("-")?;
    output.put(text.trim_end().as_bytes())?;
    output.put(b"\n")?;
    Ok(output.commit()?)
}

pub fn print_json(document: &impl serde::Serialize) -> Result<()> {
    let text = serde_json::to_string(document).map_err(|cause| refusal(cause.to_string()))?;
    print(&text)
}

/// Prints each message on a line of standard error, after its `kind`.
pub fn say(kind: &str, messages: impl IntoIterator<Item: AsRef<str>>) {
    for message in messages {
        // With standard error closed there is nobody to tell.
        _ = writeln!(io::stderr(), "{kind}: {}", printable(message.as_ref()));
    }
}

/// A progress bar that appears on a terminal once work has gone on for a while, until it is dropped.
pub struct Progress(ProgressBar);

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}

/// Shows `done` of `total`, or only the stage if `total` is 0.
fn advance(bar: &ProgressBar, done: u64, total: u64) {
    if bar.length().is_none_or(|before| (before == 0) != (total == 0)) {
        let divided = "{spinner} {msg:22} {bar:32} {percent:>3}% {elapsed}";
        bar.set_style(style(if total == 0 { "{spinner} {msg:22} {elapsed}" } else { divided }));
    }
    bar.set_length(total);
    bar.set_position(done);
}

impl Progress {
    pub fn start(stage: &'static str) -> Self {
        let bar = ProgressBar::hidden().with_message(stage);
        advance(&bar, 0, 0);
        if io::stderr().is_terminal() {
            let bar = bar.clone();
            thread::spawn(move || {
                thread::sleep(PATIENCE);
                if !bar.is_finished() {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                    bar.enable_steady_tick(Duration::from_millis(120));
                }
            });
        }
        Self(bar)
    }

    /// Follows each pass over a file.
    pub fn follow_reading(&self, options: &mut ReadOptions) {
        let bar = self.0.clone();
        options.progress = Some(Arc::new(move |done, total| advance(&bar, done, total)));
    }

    /// Follows the stages of a fit.
    pub fn follow_fit(&self, regression: Regression) -> Regression {
        let bar = self.0.clone();
        regression.on_progress(move |progress| {
            bar.set_message(progress.stage);
            advance(&bar, progress.done as u64, progress.total as u64);
        })
    }

    /// As [`say`], above the bar.
    pub fn say(&self, kind: &str, messages: impl IntoIterator<Item: AsRef<str>>) {
        self.0.suspend(|| say(kind, messages));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
