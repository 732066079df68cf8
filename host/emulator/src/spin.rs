//! Tells a thread that is working from one that is waiting in a loop.
//!
//! A thread is spinning when it repeats the same operations on the same addresses and values.
//! Brent's cycle detection finds that in constant space: one operation is the anchor, the
//! operations between two sights of it are a lap, and a lap is compared with an earlier one.

/// A thread that is not spinning gives way after this many operations.
const SLICE: u32 = 256;
/// The longest lap that is noticed.
const MAX_LAP: u32 = 1 << 14;

pub(crate) enum Pace {
    /// Nothing to note.
    Continue,
    /// The thread has done a slice of new work.
    Worked,
    /// The thread has repeated a lap.
    Spun,
}

#[derive(Default)]
pub(crate) struct SpinDetector {
    anchor: u64,
    /// How long a lap may get before another anchor is tried.
    patience: u32,
    lap: u64,
    lap_len: u32,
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
    pub fn observe(&mut self, operation: u64) -> Pace {
        self.lap = self.lap.rotate_left(5).wrapping_add(operation);
        self.lap_len += 1;
        if operation == self.anchor {
            let (lap, len) = (
                std::mem::take(&mut self.lap),
                std::mem::take(&mut self.lap_len),
            );
            if lap == self.earlier_lap {
                (self.fresh, self.grace) = (0, 4 * len);
                return Pace::Spun;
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
