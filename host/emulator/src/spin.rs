//! Tells a thread that is working from one that is waiting in a loop.
//!
//! A thread is spinning when it repeats the same operations on the same addresses and values.
//! Brent's cycle detection finds that in constant space: one operation is the anchor, the
//! operations between two sights of it are a lap, and a lap is compared with an earlier one.
//! A bounded loop can spin too, so [`Recurrence`] asks the same of the thread's own state.

/// A thread that is not spinning gives way after this many operations.
const SLICE: u32 = 256;
/// The longest lap that is noticed.
const MAX_LAP: u32 = 1 << 14;
/// An odd number that spreads the bits of a hash.
pub(crate) const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;

/// What an operation can learn from other threads.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sight {
    #[default]
    Nothing,
    PlainRead,
    Atomic,
}

/// A lap that a thread has repeated.
#[derive(Clone, Copy)]
pub(crate) struct Lap {
    pub sight: Sight,
    pub len: u32,
}

impl Lap {
    /// How much it suggests a wait. One with no atomics counts for little, since it may be a long
    /// computation on the same few values.
    pub fn weight(self) -> u64 {
        match self.sight {
            Sight::Nothing => 1,
            Sight::PlainRead => 8,
            Sight::Atomic => 64 * u64::from(self.len),
        }
    }

    /// How much it counts towards `Options::poll_limit`.
    pub fn polls(self) -> u64 {
        match self.sight {
            Sight::Nothing | Sight::PlainRead => 1,
            Sight::Atomic => self.len.into(),
        }
    }
}

pub(crate) enum Pace {
    /// Nothing to note.
    Continue,
    /// The thread has done a slice of new work.
    Worked,
    /// The thread has repeated a lap.
    Spun(Lap),
}

#[derive(Default)]
pub(crate) struct SpinDetector {
    /// The last operation.
    pub latest: u64,
    anchor: u64,
    /// How long a lap may get before another anchor is tried.
    patience: u32,
    lap: u64,
    lap_len: u32,
    lap_sight: Sight,
    earlier_lap: u64,
    laps: u32,
    /// Operations since the last verdict.
    fresh: u32,
    /// What is added to the slice so that it outlasts the laps of a thread that was spinning.
    grace: u32,
}

impl SpinDetector {
    /// Notes one operation, given as a hash of its source line, address and value.
    #[inline]
    pub fn observe(&mut self, operation: u64, sight: Sight) -> Pace {
        self.latest = operation;
        self.lap_sight = self.lap_sight.max(sight);
        self.lap = self.lap.rotate_left(5).wrapping_add(operation);
        self.lap_len += 1;
        if operation == self.anchor {
            let (lap, len) = (
                std::mem::take(&mut self.lap),
                std::mem::take(&mut self.lap_len),
            );
            let sight = std::mem::take(&mut self.lap_sight);
            if lap == self.earlier_lap {
                (self.fresh, self.grace) = (0, 4 * len);
                return Pace::Spun(Lap { sight, len });
            }
            self.laps = self.laps % SLICE + 1;
            if self.laps.is_power_of_two() {
                self.earlier_lap = lap;
            }
        } else if self.lap_len > self.patience {
            self.patience = (2 * self.patience + 4).min(MAX_LAP);
            (self.anchor, self.lap, self.lap_len, self.laps) = (operation, 0, 0, 0);
        }
        self.fresh += 1;
        if self.fresh < SLICE + self.grace {
            return Pace::Continue;
        }
        (self.fresh, self.grace) = (0, 0);
        Pace::Worked
    }

    /// Notes that the thread itself said it is waiting.
    pub fn paused(&mut self) {
        self.fresh = 0;
    }
}

/// What a thread's own state does, from the least like work to the most.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Motion {
    /// It goes round in a circle.
    #[default]
    Circling,
    /// It moves on, but inside `wait_for`, which counts its own rounds.
    Waiting,
    Working,
}

/// Finds a cycle in the samples of one thread's state that one probe takes.
#[derive(Default)]
pub(crate) struct Recurrence {
    pub probe: u32,
    anchor: u64,
    patience: u64,
    /// The hash and the length of the samples since the anchor.
    lap: (u64, u64),
    last_lap: (u64, u64),
    repeating: bool,
    since_pause: u64,
    between_pauses: u64,
}

impl Recurrence {
    pub fn new(probe: u32) -> Self {
        Self {
            probe,
            ..Self::default()
        }
    }

    /// Notes a hash of the thread's state, or `None` if that is unknown.
    pub fn observe(&mut self, state: Option<u64>) -> Motion {
        if let Some(state) = state {
            self.lap = (
                (self.lap.0.rotate_left(29) ^ state).wrapping_mul(MIXER),
                self.lap.1 + 1,
            );
            if state == self.anchor {
                self.repeating = self.lap == self.last_lap;
                self.last_lap = std::mem::take(&mut self.lap);
            } else if self.lap.1 > self.patience {
                self.patience = 2 * self.patience + 1;
                (self.anchor, self.lap, self.repeating) = (state, (0, 0), false);
            }
        }
        self.since_pause += 1;
        if self.repeating && self.lap.1 < self.last_lap.1 {
            Motion::Circling
        } else if self.since_pause <= self.between_pauses {
            Motion::Waiting
        } else {
            Motion::Working
        }
    }

    pub fn paused(&mut self) {
        self.between_pauses = std::mem::take(&mut self.since_pause);
    }
}
