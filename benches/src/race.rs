//! Times several calls turn about, so that clocks and temperature treat them alike.

use anyhow::{Error, Result};
use host::Stream;
use std::fmt;
use std::time::{Duration, Instant};

/// Long enough to hide the cost of the two events.
const BATCH_SECONDS: f64 = 1e-3;
const MAX_CALLS: usize = 1000;
const FEWEST_ROUNDS: usize = 3;

type Call<'a, S> = Box<dyn FnMut(&mut S) -> Result<()> + 'a>;

/// What a race reads its times from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// Events on the stream: the time until the work is done.
    Device,
    /// The host's: the time until the call returns.
    Host,
}

/// Calls that queue work on one stream. Each is lent the `state`, which holds the buffers that
/// they all write.
pub struct Race<'a, S> {
    stream: &'a Stream,
    state: &'a mut S,
    ours: Vec<(String, Call<'a, S>)>,
    peer: Option<Call<'a, S>>,
    reset: Option<Call<'a, S>>,
    clock: Clock,
    warm: bool,
    rounds: usize,
    budget: Duration,
}

/// The median seconds of one call.
#[derive(Clone, Debug)]
pub struct Times {
    /// Ours by name, in the order given.
    pub ours: Vec<(String, f64)>,
    /// The peer's, if it ran.
    pub peer: Option<PeerTime>,
}

/// The peer's time, and how well it repeats.
#[derive(Clone, Copy, Debug)]
pub struct PeerTime {
    /// The median seconds of one call.
    pub seconds: f64,
    /// The peer races twice. This is the gap between its two medians, as a share of `seconds`.
    pub spread: f64,
}

fn boxed<'a, S, R, E: Into<Error>>(
    mut call: impl FnMut(&mut S) -> Result<R, E> + 'a,
) -> Call<'a, S> {
    Box::new(move |state| call(state).map(drop).map_err(Into::into))
}

impl<'a, S> Race<'a, S> {
    /// A race with nobody in it yet.
    pub fn new(stream: &'a Stream, state: &'a mut S) -> Self {
        Self {
            stream,
            state,
            ours: Vec::new(),
            peer: None,
            reset: None,
            clock: Clock::Device,
            warm: false,
            rounds: 15,
            budget: Duration::from_millis(300),
        }
    }

    /// Enters one of our calls.
    pub fn ours<R, E: Into<Error>>(
        mut self,
        name: impl Into<String>,
        call: impl FnMut(&mut S) -> Result<R, E> + 'a,
    ) -> Self {
        self.ours.push((name.into(), boxed(call)));
        self
    }

    /// Enters the peer.
    pub fn peer<R, E: Into<Error>>(
        mut self,
        call: impl FnMut(&mut S) -> Result<R, E> + 'a,
    ) -> Self {
        self.peer = Some(boxed(call));
        self
    }

    /// Queues `call` before every call, untimed: for work in place, such as a sort.
    pub fn reset<R, E: Into<Error>>(
        mut self,
        call: impl FnMut(&mut S) -> Result<R, E> + 'a,
    ) -> Self {
        self.reset = Some(boxed(call));
        self
    }

    /// Times by `clock`. The default is the device's.
    pub fn clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// Says that every call has run before, which saves one slow call each.
    pub fn warm(self) -> Self {
        Self { warm: true, ..self }
    }

    /// Runs `rounds` rounds (15 by default), or as few as 3 once `budget` (0.3 s) is spent.
    pub fn rounds(self, rounds: usize, budget: Duration) -> Self {
        Self {
            rounds: rounds.max(1),
            budget,
            ..self
        }
    }

    /// Warms everyone up, then gives each a batch of about a millisecond in every round.
    pub fn run(mut self) -> Result<Times> {
        let lanes = self.ours.len() + 2 * usize::from(self.peer.is_some());
        let mut calls = (0..lanes.min(self.ours.len() + 1))
            .map(|lane| self.warm_up(lane))
            .collect::<Result<Vec<_>>>()?;
        calls.extend(calls.last().copied());

        let mut samples = vec![Vec::new(); lanes];
        let start = Instant::now();
        for round in 0..self.rounds {
            if round >= FEWEST_ROUNDS && start.elapsed() > self.budget {
                break;
            }
            for lane in (round..round + lanes).map(|turn| turn % lanes) {
                samples[lane].push(self.batch(lane, calls[lane])?);
            }
        }

        let (ours, peer) = samples.split_at(self.ours.len());
        let names = self.ours.into_iter().map(|(name, _)| name);
        Ok(Times {
            ours: names.zip(ours.iter().map(|lane| median(lane))).collect(),
            peer: self.peer.map(|_| PeerTime::of(&peer[0], &peer[1])),
        })
    }

    /// Returns the number of calls in a batch.
    fn warm_up(&mut self, lane: usize) -> Result<usize> {
        let fill = |seconds: f64| ((BATCH_SECONDS / seconds).ceil() as usize).clamp(1, MAX_CALLS);
        if !self.warm {
            self.batch(lane, 1)?;
        }
        match fill(self.batch(lane, 1)?) {
            1 => Ok(1),
            calls => Ok(fill(self.batch(lane, calls)?)),
        }
    }

    /// The mean seconds of `calls` calls.
    fn batch(&mut self, lane: usize, calls: usize) -> Result<f64> {
        let call = match self.ours.get_mut(lane) {
            Some((_, call)) => call,
            None => self.peer.as_mut().expect("the last lanes are the peer's"),
        };
        let reset = self.reset.as_mut();
        let total = (self.clock).time(self.stream, self.state, calls, call, reset)?;
        Ok(total.as_secs_f64() / calls as f64)
    }
}

impl Clock {
    /// The time of `calls` calls back to back, leaving out the `reset` before each.
    pub(crate) fn time<S: ?Sized>(
        self,
        stream: &Stream,
        state: &mut S,
        calls: usize,
        mut call: impl FnMut(&mut S) -> Result<()>,
        mut reset: Option<impl FnMut(&mut S) -> Result<()>>,
    ) -> Result<Duration> {
        let (spans, calls_in_span) = match reset {
            Some(_) => (calls, 1),
            None => (1, calls),
        };
        let (mut total, mut events) = (Duration::ZERO, Vec::new());
        for _ in 0..spans {
            reset.as_mut().map_or(Ok(()), |reset| reset(state))?;
            let mut span = || (0..calls_in_span).try_for_each(|_| call(state));
            if self == Self::Device {
                let start = stream.record()?;
                span()?;
                events.push((start, stream.record()?));
            } else {
                stream.synchronize()?;
                let start = Instant::now();
                span()?;
                total += start.elapsed();
            }
        }
        stream.synchronize()?;
        for (start, end) in events {
            total += end.since(&start)?;
        }
        Ok(total)
    }
}

pub(crate) fn median(samples: &[f64]) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
}

impl PeerTime {
    pub(crate) fn of(first: &[f64], second: &[f64]) -> Self {
        let seconds = median(&[first, second].concat());
        let spread = (median(first) - median(second)).abs() / seconds;
        Self { seconds, spread }
    }
}

/// One line for the peer, and one for each of ours with the peer's time over it.
impl fmt::Display for Times {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |name: &str, seconds: f64| format!("{name:<32} {:>11.2} µs", seconds * 1e6);
        let peer = self.peer.iter().map(|peer| {
            let spread = peer.spread * 100.0;
            format!("{}  spread {spread:.1}%", line("peer", peer.seconds))
        });
        let ours = self.ours.iter().map(|(name, seconds)| match self.peer {
            Some(peer) => format!("{}  {:.3}", line(name, *seconds), peer.seconds / seconds),
            None => line(name, *seconds),
        });
        f.write_str(&peer.chain(ours).collect::<Vec<_>>().join("\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_peer_has_the_median_of_both_its_lanes_and_their_gap() {
        let peer = PeerTime::of(&[9.0, 1.0, 100.0], &[11.0, 12.0, 2.0]);
        assert_eq!((peer.seconds, peer.spread), (10.0, 0.2));
    }

    #[test]
    fn everyone_runs_and_a_reset_comes_before_every_call() -> Result<()> {
        let stream = host::Device::emulator().stream()?;
        let push = |mark| {
            move |log: &mut String| {
                log.push(mark);
                anyhow::Ok(())
            }
        };
        let mut log = String::new();
        let race = Race::new(&stream, &mut log).reset(push('.'));
        let race = race.ours("a", push('a')).ours("b", push('b'));
        let times = race.peer(push('p')).rounds(2, Duration::ZERO).run()?;

        let names: Vec<_> = times.ours.iter().map(|(name, _)| name).collect();
        assert!(names == ["a", "b"] && times.peer.is_some());
        assert!("abp".chars().all(|mark| log.contains(mark)));
        let mut turns = log.as_bytes().chunks(2);
        assert!(turns.all(|turn| turn[0] == b'.' && turn[1] != b'.'));
        Ok(())
    }
}
