//! The subcommand of a row of the table.

use super::failure::refuse;
use super::request::{Request, flag};
use super::summary::Summary;
use super::table::Operation;
use super::values::with_type;
use super::{DeviceArgs, Failure, Job, Plan, console, files, memory};
use std::path::PathBuf;

/// Returns whether the result is verified.
pub fn run(operation: &'static Operation, matches: &clap::ArgMatches) -> Result<bool, Failure> {
    let (json, save_to) = (matches.get_flag("json"), flag::<PathBuf>(matches, "output"));
    let piped = save_to.as_ref().is_some_and(|path| path == "-");
    if piped && json {
        refuse!("-o - and --json both want standard output; give -o a file");
    }
    if let Some(path) = &save_to {
        files::check_format(path)?;
        files::check_writable(path)?;
    }

    let mut request = Request::new(operation, matches)?;
    let (task, form, inputs) = (
        request.task.clone(),
        request.form,
        std::mem::take(&mut request.inputs),
    );
    let seed = inputs
        .is_empty()
        .then(|| flag(matches, "seed").unwrap_or(0));
    memory::start_threads()?;
    Plan::check_host(&task, form, seed.is_none())?;
    let choice = DeviceArgs::of(matches);
    let device = choice.open()?;
    let form = match &task.wide_range {
        Some(range) => Plan::feasible_form(&range.task(&task), &device, form, false)?,
        None => Plan::feasible_form(&task, &device, form, seed.is_none())?,
    };

    let (cpu, run) = console::with_progress(|stage| {
        stage("making random data");
        let job = match seed {
            Some(seed) => Job::random(task, seed)?,
            None => Job::new(task, inputs),
        };
        let job = job.within_its_type()?;
        // In this order, only one output is in memory at a time.
        Ok::<_, Failure>((job.time_cpu(stage)?, job.run(&device, form, stage)?))
    })?;

    let summary = Summary {
        task: &request.task,
        form,
        seed: seed.filter(|_| operation.inputs > 0),
        device: &device,
        choice: &choice,
        run: &run,
        cpu,
    };
    let saved = match &save_to {
        Some(path) if run.verdict.verified() => {
            let (output, shape) = (&run.output, request.output_shape(run.output.len()));
            let save = || with_type!(output.number_type(), T => files::write(path, output.as_slice::<T>(), &shape));
            match piped {
                true => save(),
                false => console::with_progress(|stage| {
                    stage("saving");
                    save()
                }),
            }
        }
        Some(_) => {
            console::tell("note: the result is wrong, so it is not saved");
            Ok(())
        }
        None => Ok(()),
    };
    // A failure to save does not lose what the run found.
    match (json, piped) {
        (true, _) => console::print(|out| writeln!(out, "{}", summary.json()))?,
        (_, true) => console::tell(summary.text().trim_end()),
        _ => console::print(|out| write!(out, "{}", summary.text()))?,
    }
    saved?;
    Ok(run.verdict.verified())
}
