//! How many elements a thread takes at a time, when its columns differ in width.

use crate::simt::run::piece_bytes;

/// What matters about the sizes of some columns' elements.
#[derive(Clone, Copy)]
pub struct Widths {
    /// The bytes of one element of each column together.
    pub total: usize,
    /// Those of the widest one.
    pub widest: usize,
    /// The fewest elements that fill whole packets in every column.
    whole_packets: usize,
}

pub const fn min(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}

pub const fn max(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

/// How many things of `bytes` each fit in `room`: at least one, and at most `most`.
pub const fn fitting(bytes: usize, room: usize, most: usize) -> usize {
    max(1, min(most, room / max(bytes, 1)))
}

/// [`fitting`], rounded down to a power of two.
pub const fn fitting_power(bytes: usize, room: usize, most: usize) -> usize {
    1 << fitting(bytes, room, most).ilog2()
}

impl Widths {
    /// One column, or none in memory for 0 bytes.
    pub const fn of(bytes: usize) -> Self {
        Self {
            total: bytes,
            widest: bytes,
            whole_packets: 16 / piece_bytes(bytes),
        }
    }

    /// These columns and the `other` ones.
    pub const fn and(self, other: Self) -> Self {
        Self {
            total: self.total + other.total,
            widest: max(self.widest, other.widest),
            whole_packets: max(self.whole_packets, other.whole_packets),
        }
    }

    /// The elements in a run: enough for whole packets, unless that spreads a warp's loads of the
    /// widest column past a sector to a thread, or takes too many registers.
    pub const fn run_len(self) -> usize {
        let coalesced = max(
            Self::of(self.widest).whole_packets,
            fitting_power(self.widest, 32, 16),
        );
        fitting_power(self.total, 256, min(self.whole_packets, coalesced))
    }
}
