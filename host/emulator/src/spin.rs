//! Tells a thread that is working from one that is waiting in a loop.
//!
//! A thread is spinning when it repeats the same operations on the same addresses and values.
//! Brent's cycle detection finds that in constant space: one operation is the anchor, the
//! operations between two sights of it are a lap, and a lap is compared with an earlier one.

/// A thread that is not spinning gives way after this many operations.
const SLICE: u32 = 256;
/// The longest lap that is noticed.
const MAX_LAP: u32 = 1 << 14;

/// What an operation can learn from other threads.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sight {
    #[default]
    Nothing,
    PlainRead,
    Atomic,
}

impl Sight {
    /// How much a repeated lap of `len` operations counts towards a deadlock. One with no atomics
    /// counts for little, since it may be a long computation on the same few values.
    pub fn weight(self, len: u32) -> u64 {
        match self {
            Self::Nothing => 1,
            Self::PlainRead => 8,
            Self::Atomic => 64 * u64::from(len),
        }
    }
}

pub(crate) enum Pace {
    /// Nothing to note.
    Continue,
    /// The thread has done a slice of new work.
    Worked,
    /// The thread has repeated a lap of this weight.
    Spun(u64),
}

#[derive(Default)]
pub(crate) struct SpinDetector {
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
                return Pace::Spun(sight.weight(len));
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
