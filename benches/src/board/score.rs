//! Validates and times one row at one size.

use super::Timing;
use crate::race::median;
use crate::rows::Kind;
use crate::{Case, Clock, Lab, PeerTime, Race, Row, Runner, Size, Times, Work};
use anyhow::{Context, Result};
use host::reference::Cores;
use host::{Error, Stream};
use std::time::{Duration, Instant};

/// A CPU call that takes longer than this is not repeated.
const SLOW: Duration = Duration::from_millis(100);
/// The time to spend on one CPU column.
const CPU_BUDGET: Duration = Duration::from_millis(15);
/// The calls in a graph: enough to hide what its launch costs.
const CALLS_IN_GRAPH: usize = 200;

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
    /// Both sides in a graph, for a small row whose calls can be recorded.
    pub graph: Option<Pair>,
    /// Both sides' lone calls, for a small row.
    pub lone: Option<Pair>,
    /// One core's.
    pub cpu: Option<f64>,
    /// All cores'.
    pub cpu_parallel: Option<f64>,
}

/// The median seconds of one call of ours and of the peer's, made in the same way.
#[derive(Clone, Copy, Debug)]
pub struct Pair {
    /// Ours.
    pub ours: f64,
    /// The peer's.
    pub peer: PeerTime,
}

impl Pair {
    /// From the `times` of so many `calls`.
    fn of(times: &Times, calls: usize) -> Option<Self> {
        let (ours, peer) = (times.ours[0].1 / calls as f64, times.peer?);
        let seconds = peer.seconds / calls as f64;
        let peer = PeerTime { seconds, ..peer };
        Some(Self { ours, peer })
    }

    /// The peer's time over ours.
    pub fn ratio(self) -> f64 {
        self.peer.seconds / self.ours
    }
}

impl Score {
    /// Validates ours and the peer, then races them, then times the CPU if `with_cpu`.
    pub fn measure(lab: &Lab, row: &'static Row, size: Size, with_cpu: bool) -> Self {
        let timed = measure(lab, row, size, with_cpu).map_err(|error| format!("{error:#}"));
        Self { row, size, timed }
    }

    /// Both sides' times, if they were measured so.
    pub fn pair(&self, timing: Timing) -> Option<Pair> {
        let timed @ Timed { ours, .. } = *self.timed.as_ref().ok()?;
        match timing {
            Timing::Queued => timed.peer.map(|peer| Pair { ours, peer }),
            Timing::Graph => timed.graph,
            Timing::Lone => timed.lone,
        }
    }

    /// The peer's time over ours, for queued calls.
    pub fn ratio(&self) -> Option<f64> {
        self.pair(Timing::Queued).map(Pair::ratio)
    }
}

fn measure(lab: &Lab, row: &Row, size: Size, with_cpu: bool) -> Result<Timed> {
    let mut case = row.prepare(lab, size)?;
    case.validate(Runner::Ours).context("ours")?;
    let with_peer =
        lab.runs(row, Runner::Peer, size) && case.validate_peer().context("the peer")?;

    let clock = case.clock();
    let times = race(lab, &mut *case, with_peer, clock, || Ok(()))?;
    let (mut graph, mut lone) = (None, None);
    if with_peer && row.kind == Kind::Buffers && Timing::Lone.suits(size) {
        let wait = || lab.stream.synchronize();
        lone = Pair::of(&race(lab, &mut *case, true, Clock::Host, wait)?, 1);
        graph = race_graphs(lab, &mut *case)?;
    }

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
        graph,
        lone,
        cpu,
        cpu_parallel,
    })
}

/// Times calls that each end with `finish`.
fn race(
    lab: &Lab,
    mut case: &mut dyn Case,
    with_peer: bool,
    clock: Clock,
    finish: impl Fn() -> host::Result<()>,
) -> Result<Times> {
    let needs_reset = case.needs_reset();
    let run = |case: &mut dyn Case, runner| case.run(runner).and_then(|()| Ok(finish()?));
    let mut race = Race::new(lab.stream, &mut case)
        .clock(clock)
        .warm()
        .ours("ours", |case| run(*case, Runner::Ours));
    if with_peer {
        race = race.peer(|case| run(*case, Runner::Peer));
    }
    if needs_reset {
        race = race.reset(|case| case.reset());
    }
    race.run()
}

/// `None` if a call waits, or needs a reset, whose time a graph could not leave out.
fn race_graphs(lab: &Lab, case: &mut dyn Case) -> Result<Option<Pair>> {
    if case.needs_reset() {
        return Ok(None);
    }
    let record = || Ok((0..CALLS_IN_GRAPH).try_for_each(|_| case.run(Runner::Ours)));
    let (ours, recorded) = lab.stream.capture(record)?;
    match recorded {
        Err(error) if matches!(error.downcast_ref(), Some(Error::InvalidArgument { .. })) => {
            return Ok(None);
        }
        recorded => recorded?,
    }
    // SAFETY: the case holds its buffers, and the peer gets no other job in this function.
    let peer = unsafe { (lab.peer()?).capture(CALLS_IN_GRAPH, || case.run(Runner::Peer))? };
    let times = Race::new(lab.stream, &mut ())
        .ours("ours", |()| lab.stream.replay(&ours))
        .peer(|()| peer.replay())
        .run()?;
    Ok(Pair::of(&times, CALLS_IN_GRAPH))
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
