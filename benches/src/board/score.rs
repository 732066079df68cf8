//! Validates and times one row at one size.

use crate::race::median;
use crate::{Case, Lab, PeerTime, Race, Row, Runner, Size, Work};
use anyhow::{Context, Result};
use host::Stream;
use host::reference::Cores;
use std::time::{Duration, Instant};

/// A CPU call that takes longer than this is not repeated.
const SLOW: Duration = Duration::from_millis(100);
/// The time to spend on one CPU column.
const CPU_BUDGET: Duration = Duration::from_millis(15);

/// One line of the scoreboard.
pub struct Score {
    /// The operation.
    pub row: &'static Row,
    /// Its size.
    pub size: Size,
    /// The times, or why there are none: a wrong result is never timed.
    pub timed: Result<Timed, String>,
}

/// The median seconds of one call, for each who ran.
#[derive(Clone, Copy, Debug)]
pub struct Timed {
    /// What one call does.
    pub work: Work,
    /// Whether the inputs and outputs fit in L2, where that can help.
    pub fits_l2: Option<bool>,
    /// Ours.
    pub ours: f64,
    /// The peer's.
    pub peer: Option<PeerTime>,
    /// One core's.
    pub cpu: Option<f64>,
    /// All cores'.
    pub cpu_parallel: Option<f64>,
}

impl Score {
    /// Validates ours and the peer, then races them, then times the CPU if `with_cpu`.
    pub fn measure(lab: &Lab, row: &'static Row, size: Size, with_cpu: bool) -> Self {
        let timed = measure(lab, row, size, with_cpu).map_err(|error| format!("{error:#}"));
        Self { row, size, timed }
    }

    /// The peer's time over ours.
    pub fn ratio(&self) -> Option<f64> {
        let timed = self.timed.as_ref().ok()?;
        Some(timed.peer?.seconds / timed.ours)
    }
}

fn measure(lab: &Lab, row: &Row, size: Size, with_cpu: bool) -> Result<Timed> {
    let mut case = row.prepare(lab, size)?;
    case.validate(Runner::Ours).context("ours")?;
    let with_peer =
        lab.runs(row, Runner::Peer, size) && case.validate_peer().context("the peer")?;

    let needs_reset = case.needs_reset();
    let clock = case.clock();
    let mut race = Race::new(lab.stream, &mut case)
        .clock(clock)
        .warm()
        .ours(row.name, |case| case.run(Runner::Ours));
    if with_peer {
        race = race.peer(|case| case.run(Runner::Peer));
    }
    if needs_reset {
        race = race.reset(|case| case.reset());
    }
    let times = race.run()?;

    let mut time_cpu = |cores| {
        let runner = Runner::Cpu(cores);
        let wanted = with_cpu && lab.runs(row, runner, size);
        (wanted.then(|| time_cpu(lab.stream, &mut *case, runner))).transpose()
    };
    let (cpu, cpu_parallel) = (time_cpu(Cores::One)?, time_cpu(Cores::All)?);
    let l2_bytes = lab.stream.device().info().l2_bytes;
    Ok(Timed {
        work: row.work(size),
        fits_l2: case.footprint().map(|bytes| bytes <= l2_bytes),
        ours: times.ours[0].1,
        peer: times.peer,
        cpu,
        cpu_parallel,
    })
}

fn time_cpu(stream: &Stream, case: &mut dyn Case, runner: Runner) -> Result<f64> {
    let first = case.time(stream, runner, 1)?;
    if first > SLOW {
        return Ok(first.as_secs_f64());
    }
    let (start, mut samples) = (Instant::now(), Vec::new());
    while samples.is_empty() || start.elapsed() < CPU_BUDGET {
        samples.push(case.time(stream, runner, 1)?.as_secs_f64());
    }
    Ok(median(&samples))
}
