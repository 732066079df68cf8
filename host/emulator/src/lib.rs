//! Runs `kernels-gpu` kernels on the CPU, and finds their mistakes.
//!
//! Use it through the `host` crate, which re-exports [`Options`], [`Report`] and [`Problem`].
//! The other items serve `host` alone, and may change.

mod block;
mod check;
mod download;
mod fiber;
mod fingerprint;
mod memory;
mod options;
mod panics;
mod phases;
mod plan;
mod report;
mod resident;
mod schedule;
mod spin;
mod stall;
mod thread;
mod worker;

#[doc(hidden)]
pub use download::check_download;
#[doc(hidden)]
pub use memory::Memory;
pub use options::Options;
#[doc(hidden)]
pub use plan::{Argument, Launch};
pub use report::{Problem, Report};

/// Runs a launch to its end, or to the first problem.
#[doc(hidden)]
pub fn run(launch: &Launch, options: &Options) -> Result<(), Box<Report>> {
    plan::Plan::new(launch)
        .and_then(|plan| worker::run(plan, options))
        .map_err(|report| report.in_launch(launch.entry.name(), options))
}
