//! Judges a stretch of rounds in which threads only repeat their operations.
//!
//! That is a deadlock or a bounded loop. From time to time a probe tells them apart, by sampling
//! each thread's own state for some rounds. Its first half lets the threads find their cycles, and
//! its second half shows whether any of them still moves on.

use crate::block::Activity;
use crate::spin::Motion;

const DEFAULT_POLL_LIMIT: u64 = 250_000_000;
/// Threads that say they are waiting get this fraction of the limit.
const WAITING_SHARE: u64 = 32;
/// The weighted spins, and the rounds, before the first probe.
const SPINS_BEFORE_PROBE: u64 = 1 << 27;
const MIN_ROUNDS: u64 = 1024;
/// A probe is slow, so it takes this fraction of the rounds so far, or the least that will do.
const PROBE_SHARE: u64 = 64;
const MIN_PROBE_ROUNDS: u64 = 64;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Deadlock {
    Certain,
    Guessed,
}

/// How long a worker has seen no progress anywhere.
#[derive(Default)]
pub(crate) struct Stall {
    pub spins: u64,
    pub rounds: u64,
    polls: u64,
    /// `spins` when the last probe ended.
    probed_at: u64,
    probe: Option<Probe>,
}

struct Probe {
    /// The round at which its second half starts, and the one at which it has a verdict.
    middle: u64,
    end: u64,
    /// The most that a thread has moved since the middle.
    motion: Motion,
}

impl Stall {
    pub fn add(&mut self, activity: Activity) {
        self.spins += activity.spins;
        self.polls += activity.polls;
        self.rounds += u64::from(activity.spins > 0);
        if let Some(probe) = &mut self.probe
            && self.rounds >= probe.middle
        {
            probe.motion = probe.motion.max(activity.motion);
        }
    }

    pub fn is_probing(&self) -> bool {
        self.probe.is_some()
    }

    /// Whether the threads are stuck. A probe that says so goes on, to notice if that changes.
    pub fn judge(&mut self, poll_limit: Option<u64>) -> Option<Deadlock> {
        let limit = poll_limit.unwrap_or(DEFAULT_POLL_LIMIT);
        let over = |limit| self.polls >= limit && self.rounds >= MIN_ROUNDS;
        match &self.probe {
            Some(probe) if self.rounds < probe.end => {}
            Some(probe) => match probe.motion {
                Motion::Circling => return Some(Deadlock::Certain),
                Motion::Waiting if over(limit / WAITING_SHARE) => return Some(Deadlock::Guessed),
                _ if over(limit) => return Some(Deadlock::Guessed),
                _ => (self.probe, self.probed_at) = (None, self.spins),
            },
            None => {
                let due = SPINS_BEFORE_PROBE.max(2 * self.probed_at);
                if over(limit) || (self.spins >= due && self.rounds >= MIN_ROUNDS) {
                    let rounds = MIN_PROBE_ROUNDS.max(self.rounds / PROBE_SHARE);
                    self.probe = Some(Probe {
                        middle: self.rounds + rounds / 2,
                        end: self.rounds + rounds,
                        motion: Motion::Circling,
                    });
                }
            }
        }
        None
    }
}
