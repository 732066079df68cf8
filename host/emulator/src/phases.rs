//! Barriers in shared memory, which count arrivals and the bytes of copies, phase after phase.

use std::collections::HashMap;

/// A block's barriers, by their addresses.
pub(crate) type Barriers = HashMap<u64, Phases>;

pub(crate) struct Phases {
    /// How many have ended.
    pub ended: u32,
    arrivals: usize,
    /// What this phase still waits for. A copy may land before it is announced.
    missing: isize,
    missing_bytes: isize,
}

impl Phases {
    pub fn new(arrivals: usize) -> Self {
        Self {
            ended: 0,
            arrivals,
            missing: arrivals as isize,
            missing_bytes: 0,
        }
    }

    /// Counts `arrivals`, and `bytes` that are announced or, below 0, have landed. True if that ends the phase.
    pub fn count(&mut self, arrivals: isize, bytes: isize) -> bool {
        self.missing -= arrivals;
        self.missing_bytes += bytes;
        let ends = (self.missing, self.missing_bytes) == (0, 0);
        if ends {
            (self.ended, self.missing) = (self.ended + 1, self.arrivals as isize);
        }
        ends
    }
}
