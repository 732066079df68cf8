//! Runs the tasks, with a progress bar.

use super::findings::{Attempt, Row, Run, Section};
use crate::cli::table::{Layout, Task};
use crate::cli::{Failure, Form, Job, console};
use crate::reference::Verdict;
use crate::{Device, Dim3};
use indicatif::{ProgressBar, ProgressStyle};
use std::time::{Duration, Instant};

/// A job times its copies once, so a short one is repeated this often, or for [`REPEAT_FOR`].
const MAX_RUNS: usize = 5;
const REPEAT_FOR: Duration = Duration::from_millis(60);

/// A section for each list of tasks, and the first failure. A failure does not stop the rest.
pub(super) fn sections(
    device: &Device,
    tasks: &[Vec<Task>],
    textbook: Form,
    seed: u64,
) -> (Vec<Section>, Option<Failure>) {
    let style =
        ProgressStyle::with_template("[{bar:30}] {pos}/{len} {elapsed} {prefix}: {wide_msg}");
    let bar = ProgressBar::new(tasks.iter().map(Vec::len).sum::<usize>() as u64)
        .with_style(style.expect("it is valid").progress_chars("=> "));
    let mut runner = Runner {
        device,
        textbook,
        seed,
        bar,
        first_failure: None,
    };
    let sections = tasks.iter().map(|tasks| runner.section(tasks)).collect();
    runner.bar.finish_and_clear();
    (sections, runner.first_failure)
}

struct Runner<'a> {
    device: &'a Device,
    textbook: Form,
    seed: u64,
    bar: ProgressBar,
    first_failure: Option<Failure>,
}

impl Runner<'_> {
    fn section(&mut self, tasks: &[Task]) -> Section {
        let Task {
            operation,
            number_type,
            ..
        } = tasks[0];
        if self.bar.is_hidden() {
            console::tell(&format!("running {}", operation.name));
        }
        Section {
            name: operation.name,
            about: operation.about,
            number_type: number_type.name(),
            counted: match operation.layout {
                Layout::Vector => "elements",
                Layout::Steps => "steps",
                Layout::Matrix | Layout::Product => "elements of each matrix",
            },
            source: operation.textbook_source,
            rows: tasks.iter().map(|task| self.row(task)).collect(),
        }
    }

    fn row(&mut self, task: &Task) -> Row {
        self.bar
            .set_prefix(format!("{} of {}", task.operation.name, task.describe()));
        let size = task.size;
        let mut row = Row {
            n: size.elements(),
            sides: task
                .operation
                .is_matrix()
                .then(|| format!("{} × {}", size.rows, size.cols)),
            cpu: None,
            cpu_parallel: None,
            textbook: None,
            tuned: Err(String::new()),
        };
        match Job::random(task.clone(), self.seed) {
            Ok(job) => {
                match job.time_cpu(&|stage| self.bar.set_message(stage)) {
                    Ok(cpu) => {
                        row.cpu = cpu.sequential.map(|time| time.as_secs_f64());
                        row.cpu_parallel = Some(cpu.parallel.as_secs_f64());
                    }
                    Err(failure) => _ = self.record(failure),
                }
                row.textbook = task
                    .operation
                    .textbook_source
                    .map(|_| self.attempt(&job, self.textbook));
                row.tuned = self.attempt(&job, Form::Tuned);
            }
            Err(failure) => row.tuned = Err(self.record(failure)),
        }
        self.bar.inc(1);
        row
    }

    /// The median run by time with copies, or the first that went wrong.
    fn attempt(&mut self, job: &Job, form: Form) -> Attempt {
        let most = if self.device.is_gpu() { MAX_RUNS } else { 1 };
        let (mut runs, mut deadline) = (Vec::new(), Instant::now() + REPEAT_FOR);
        while runs.is_empty() || (runs.len() < most && Instant::now() < deadline) {
            let run = job.run(self.device, form, &|stage| self.bar.set_message(stage));
            let run = run.map_err(|failure| self.record(failure))?;
            deadline += run.times.load;
            let found = Run {
                shape: run
                    .shape
                    .map(|shape| (sides(shape.grid), sides(shape.block))),
                verified: run.verdict.verified(),
                error: error(&run.verdict),
                bytes: job.task().bytes_moved(run.output.len()),
                kernel: run.times.kernel.as_secs_f64(),
                with_copies: run.times.with_copies().as_secs_f64(),
            };
            if !found.verified {
                let (name, size) = (job.task().operation.name, job.task().describe());
                self.bar
                    .suspend(|| console::tell(&format!("{name} of {size}: {}", run.verdict)));
                return Ok(found);
            }
            runs.push(found);
        }
        runs.sort_by(|a, b| a.with_copies.total_cmp(&b.with_copies));
        Ok(runs.swap_remove((runs.len() - 1) / 2))
    }

    fn record(&mut self, failure: Failure) -> String {
        let text = failure.to_string();
        self.first_failure.get_or_insert(failure);
        text
    }
}

/// `256` or `16 × 16`.
fn sides(size: Dim3) -> String {
    match (size.x, size.y, size.z) {
        (x, 1, 1) => x.to_string(),
        (x, y, 1) => format!("{x} × {y}"),
        (x, y, z) => format!("{x} × {y} × {z}"),
    }
}

fn error(verdict: &Verdict) -> String {
    let distance = match verdict.rounding {
        _ if !verdict.verified() => return verdict.to_string(),
        Some(rounding) => format!(
            "{:.2e}, within the bound {:.2e}",
            rounding.error, rounding.bound
        ),
        None => "none".to_owned(),
    };
    match verdict.overflowed {
        0 => distance,
        count => format!("{distance}; {count} wrapped or overflowed, as on the CPU"),
    }
}
