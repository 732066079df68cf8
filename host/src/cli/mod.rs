//! The command line. Not part of the public API.
//!
//! Arguments become a [`Task`](table::Task) for a row of the [`table`], a [`Plan`] accepts or
//! refuses it, and a [`Job`] runs, times and validates it.

mod arguments;
mod backend;
mod bounds;
mod console;
mod devices;
mod failure;
pub mod files;
mod ids;
mod inputs;
mod job;
mod memory;
mod operation;
mod plan;
pub mod report;
mod request;
mod summary;
pub mod table;
mod values;

pub use crate::reference;
pub use backend::{DeviceArgs, compiler};
pub use failure::Failure;
pub use job::{CpuTimes, Job, Run, Stage, Times};
pub use plan::{Form, Plan};
pub use values::{ALL_TYPES, Scalar, Values};

use std::process::ExitCode;

/// Runs the process's command line.
pub fn main() -> ExitCode {
    let matches = arguments::command().get_matches();
    let (name, matches) = matches.subcommand().expect("clap requires one");
    let verified = match name {
        "devices" => devices::run(matches),
        "report" => report::run(&report::Args::of(matches)),
        "ids" => ids::run(matches),
        _ => operation::run(table::find(name).expect("the rest are rows"), matches),
    };
    exit_status(verified)
}

fn exit_status(verified: Result<bool, Failure>) -> ExitCode {
    match verified {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(failure) => {
            let text = failure.to_string();
            // The emulator's reports bring their own heading.
            let heading = if text.starts_with("error") {
                ""
            } else {
                "error: "
            };
            console::tell(&format!("{heading}{text}"));
            ExitCode::from(failure.status())
        }
    }
}
