//! Standard output and error, and progress on a terminal.

use super::Failure;
use super::failure::refuse;
use crate::Dim3;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde_json::{Value, json};
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::{thread, time::Duration};

/// Writes to standard output. A reader that has gone, as `head` does, is no failure.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            refuse!("cannot write to standard output: {error}")
        }
        _ => Ok(()),
    }
}

/// Writes a line to standard error, if that is still there.
pub fn tell(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// One line of a summary.
pub fn field(name: &str, value: impl std::fmt::Display) -> String {
    format!("{name:<14}{value}\n")
}

pub fn json_dimensions(size: Dim3) -> Value {
    json!([size.x, size.y, size.z])
}

/// Runs `work`. If that takes long, a terminal shows the stage that it last named.
pub fn with_progress<R>(work: impl FnOnce(super::Stage) -> R) -> R {
    if !io::stderr().is_terminal() {
        return work(&|_| ());
    }
    let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})").expect("it is valid");
    let spinner = &ProgressBar::hidden().with_style(style);
    thread::scope(|scope| {
        let (_running, done) = mpsc::channel::<()>();
        // With no thread to be had, the work goes on without a spinner.
        let _ = thread::Builder::new().spawn_scoped(scope, move || {
            let still_running = |millis| {
                done.recv_timeout(Duration::from_millis(millis)) == Err(RecvTimeoutError::Timeout)
            };
            if still_running(700) {
                spinner.set_draw_target(ProgressDrawTarget::stderr());
                while still_running(100) {
                    spinner.tick();
                }
                spinner.finish_and_clear();
            }
        });
        work(&|stage| spinner.set_message(stage))
    })
}
