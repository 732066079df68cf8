//! The check on downloads: a GPU gives stale data for bytes that nothing wrote.

use crate::{Memory, Options, Problem, Report};
use std::cell::Cell;

thread_local! {
    /// Each test has a thread of its own, and so gets one warning.
    static WARNED: Cell<bool> = const { Cell::new(false) };
}

/// Judges a download of `bytes` bytes, as [`Options::check_downloads`] describes.
pub fn check_download(
    memory: &Memory,
    offset: usize,
    bytes: usize,
    options: &Options,
) -> Result<(), Box<Report>> {
    if !options.checks || options.check_downloads == Some(false) {
        return Ok(());
    }
    let Some(first) = memory.first_unwritten(offset, bytes) else {
        return Ok(());
    };
    let summary = format!(
        "nothing wrote byte {} of the {bytes} downloaded, where a GPU gives stale data",
        first - offset
    );
    let report = Report::new(Problem::UninitializedRead, summary).help(
        "download only the part that was written, or start from `stream.zeros`; \
         `Options::check_downloads` allows or forbids all such downloads",
    );
    if options.check_downloads == Some(true) || !memory.is_used() {
        return Err(report);
    }
    if !WARNED.replace(true) {
        eprintln!("warning: {report}");
    }
    Ok(())
}
