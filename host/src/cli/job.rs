//! Runs a task on its data: times it, and validates the result.

use super::plan::{Form, Plan, validator_bytes};
use super::table::{Buffers, Layout, Output, Task};
use super::values::{Values, poison, width};
use super::{Failure, memory};
use crate::ops::textbook::write_midpoints;
use crate::reference::work::PIECE;
use crate::reference::{Cores, Verdict};
use crate::{Device, Result, Shape};
use kernels_gpu::NumberType;
use std::time::{Duration, Instant};

/// A time is the median of this many runs, or of as many as fit in [`REPEAT_FOR`].
const MAX_RUNS: usize = 9;
const REPEAT_FOR: Duration = Duration::from_millis(100);
/// One core is not timed if all cores' time suggests that it would take longer than this.
const LONGEST_ON_ONE_CORE: Duration = Duration::from_secs(60);

/// Told what is happening, in a word or two.
pub type Stage<'a> = &'a dyn Fn(&'static str);

/// A task with its inputs.
///
/// ```
/// use host::cli::{Form, Job, table};
///
/// let sum = table::find("sum").unwrap();
/// let job = Job::random(table::Task::new(sum, sum.types[0], sum.size(1000)), 0)?;
/// let run = job.run(&host::Device::emulator(), Form::TEXTBOOK, &|_| ())?;
/// assert!(run.verdict.verified());
/// # Ok::<(), host::cli::Failure>(())
/// ```
pub struct Job {
    task: Task,
    inputs: Vec<Values>,
}

/// What came of running a job on a device.
pub struct Run {
    /// The textbook kernel's first launch, or the tuned one's last. `None` if there was none, or
    /// one for each chunk.
    pub shape: Option<Shape>,
    /// Whether the output is right, and how near.
    pub verdict: Verdict,
    /// The device's times. On the emulator they are CPU times, and say nothing about a GPU.
    pub times: Times,
    /// The output.
    pub output: Values,
}

/// The times of a [`Run`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    /// Compiling and loading the kernels that the device had not run before.
    pub load: Duration,
    /// Copying the inputs to the device.
    pub upload: Duration,
    /// The kernels, between events, after a warm-up.
    pub kernel: Duration,
    /// Copying the output back.
    pub download: Duration,
    /// All three at once, for [`Form::Chunked`]. They overlap there, so each alone is 0.
    pub chunked: Duration,
}

impl Times {
    /// Upload, kernel and download together.
    pub fn with_copies(&self) -> Duration {
        self.upload + self.kernel + self.download + self.chunked
    }
}

/// The CPU's times for a job.
#[derive(Clone, Copy, Debug)]
pub struct CpuTimes {
    /// On one core. `None` if that would have taken over a minute.
    pub sequential: Option<Duration>,
    /// On all cores.
    pub parallel: Duration,
}

impl Job {
    /// The task on seeded random data.
    pub fn random(task: Task, seed: u64) -> Result<Self, Failure> {
        Plan::check_host(&task, Form::Tuned, false)?;
        let inputs = (task.input_sizes().into_iter().zip(0..))
            .map(|((rows, cols), input)| Values::random(task.number_type, rows * cols, seed, input))
            .collect::<Result<_>>()?;
        Ok(Self { task, inputs })
    }

    /// The task on `inputs`, which have its type and size.
    pub(crate) fn new(task: Task, inputs: Vec<Values>) -> Self {
        Self { task, inputs }
    }

    /// The job itself, or for a histogram with a wide range, one that gives the same counts.
    pub(crate) fn within_its_type(self) -> Result<Self> {
        Ok(match &self.task.wide_range {
            Some(range) => Self::new(
                range.task(&self.task),
                vec![range.offsets(&self.inputs[0])?],
            ),
            None => self,
        })
    }

    /// What the job is.
    pub fn task(&self) -> &Task {
        &self.task
    }

    /// The output of the CPU's version.
    pub fn run_on_cpu(&self, cores: Cores) -> Result<Values> {
        let mut output = self.blank_output()?;
        let len = self
            .task
            .steps()
            .cpu(cores, &self.task, &self.inputs, &mut output);
        output.truncate(len);
        Ok(output)
    }

    /// Times the CPU's version.
    pub fn time_cpu(&self, stage: Stage) -> Result<CpuTimes, Failure> {
        let (steps, mut output) = (self.task.steps(), self.blank_output()?);
        let mut time = |cores| {
            median(|| {
                let start = Instant::now();
                steps.cpu(cores, &self.task, &self.inputs, &mut output);
                Ok(start.elapsed())
            })
        };
        stage("timing all CPU cores");
        let parallel = time(Cores::All)?;
        stage("timing one CPU core");
        let bearable = parallel * Cores::All.count() as u32 <= LONGEST_ON_ONE_CORE;
        let sequential = bearable.then(|| time(Cores::One)).transpose()?;
        Ok(CpuTimes {
            sequential,
            parallel,
        })
    }

    /// Runs the job on `device`, and checks every element of the output.
    pub fn run(&self, device: &Device, form: Form, stage: Stage) -> Result<Run, Failure> {
        let plan = Plan::new(&self.task, device, form, true)?;
        let load_before = device.load_time();
        let run = match form {
            Form::Chunked => self.run_in_chunks(device, stage),
            _ => self.run_whole(device, plan.textbook, stage),
        };
        let mut run = run.map_err(|error| Failure::on(device, error))?;
        run.times.load = device.load_time().saturating_sub(load_before);
        run.times.chunked = run.times.chunked.saturating_sub(run.times.load);
        if run.verdict.verified() {
            stage("validating");
            memory::check_limit(validator_bytes(&self.task))?;
            run.verdict = self.validate(&run.output, plan.textbook);
        }
        Ok(run)
    }

    /// Checks an output of the tuned kernel, or of the textbook one with this shape.
    pub fn validate(&self, output: &Values, textbook: Option<Shape>) -> Verdict {
        self.task
            .steps()
            .validate(&self.task, &self.inputs, output, textbook)
    }

    /// What the output holds before a run: a pattern that shows up unwritten elements.
    pub fn blank_output(&self) -> Result<Values> {
        Ok(Values::zeros(self.task.output_type(), self.task.output_len())?.poisoned())
    }

    fn run_in_chunks(&self, device: &Device, stage: Stage) -> Result<Run> {
        stage("running in chunks");
        let (mut output, start) = (self.blank_output()?, Instant::now());
        let len = self
            .task
            .steps()
            .chunked(device, &self.task, &self.inputs, &mut output)?;
        let times = Times {
            chunked: start.elapsed(),
            ..Times::default()
        };
        output.truncate(len);
        Ok(Run {
            shape: None,
            verdict: Verdict::default(),
            times,
            output,
        })
    }

    /// Runs with all of the data on the device at once. Only a count is validated.
    fn run_whole(&self, device: &Device, textbook: Option<Shape>, stage: Stage) -> Result<Run> {
        let (task, steps, stream) = (&self.task, self.task.steps(), device.stream()?);
        let in_place = task.operation.output == Output::InPlace;
        let midpoints = self.midpoints(textbook)?;
        let inputs = Vec::from_iter(self.inputs.iter().chain(&midpoints).map(Values::bytes));
        let mut output = self.blank_output()?;
        let room = |index: usize| device.alloc(inputs.get(index).map_or(0, |input| input.len()));
        let mut buffers = Buffers {
            inputs: [room(0)?, room(1)?],
            output: device.alloc(if in_place { 0 } else { output.bytes().len() })?,
            count: device.alloc(1)?,
        };
        let upload = |buffers: &mut Buffers| {
            (inputs.iter().zip(&mut buffers.inputs))
                .try_for_each(|(input, buffer)| stream.write(input, buffer))
        };
        let mut times = Times::default();

        stage("uploading");
        let start = Instant::now();
        upload(&mut buffers)?;
        times.upload = start.elapsed();

        stage("running the kernel");
        let mut spent = false;
        let mut run_once = || {
            if std::mem::replace(&mut spent, in_place || midpoints.is_some()) {
                upload(&mut buffers)?;
            }
            stream.fill_bytes(&mut buffers.output, poison(task.output_type()))?;
            stream.fill_bytes(&mut buffers.count, poison(NumberType::U64))?;
            stream.time(|| steps.launch(&stream, task, &mut buffers, textbook))
        };
        // The first run loads the kernels and allocates their scratch. The emulator loads nothing.
        times.kernel = run_once()?;
        if device.is_gpu() {
            times.kernel = median(run_once)?;
        }

        stage("downloading");
        let (start, mut verdict) = (Instant::now(), Verdict::default());
        if task.operation.output == Output::Kept {
            let count = stream.download(&buffers.count)?[0] as usize;
            if count > output.len() {
                verdict.checked = 1;
                let most = output.len();
                verdict.reject(
                    0,
                    &format_args!("a count of {count}"),
                    &format_args!("at most {most}"),
                );
            }
            output.truncate(count);
        }
        let source = if in_place {
            &buffers.inputs[0]
        } else {
            &buffers.output
        };
        let bytes = output.len() * width(output.number_type());
        stream.read(source.slice(..bytes)?, output.bytes_mut())?;
        times.download = start.elapsed();

        let shape = textbook.or(stream.last_shape());
        Ok(Run {
            shape,
            verdict,
            times,
            output,
        })
    }

    /// The input of a textbook integral, which the tuned one does without.
    fn midpoints(&self, textbook: Option<Shape>) -> Result<Option<Values>> {
        if self.task.operation.layout != Layout::Steps || textbook.is_none() {
            return Ok(None);
        }
        let steps = self.task.size.cols;
        let mut points = Values::zeros(NumberType::F64, steps)?;
        Cores::All.fill(points.as_mut_slice(), PIECE, |at, piece| {
            write_midpoints(steps, at.start, piece)
        });
        Ok(Some(points))
    }
}

fn median(mut run: impl FnMut() -> Result<Duration>) -> Result<Duration> {
    let (start, mut times) = (Instant::now(), vec![run()?]);
    while times.len() < MAX_RUNS && start.elapsed() < REPEAT_FOR {
        times.push(run()?);
    }
    times.sort();
    Ok(times[(times.len() - 1) / 2])
}
