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
    /// Whether a thread takes its elements [one by one](super::OneByOne).
    pub is_one_by_one: bool,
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
    // rust-cuda counts the bits of 32-bit integers only.
    1 << (fitting(bytes, room, most) as u32).ilog2()
}

impl Widths {
    /// No column, but runs of one.
    pub const ONE_BY_ONE: Self = Self {
        is_one_by_one: true,
        ..Self::of(0)
    };

    /// One column, or none in memory for 0 bytes.
    pub const fn of(bytes: usize) -> Self {
        Self {
            total: bytes,
            widest: bytes,
            whole_packets: 16 / piece_bytes(bytes),
            is_one_by_one: false,
        }
    }

    /// These columns and the `other` ones.
    pub const fn and(self, other: Self) -> Self {
        Self {
            total: self.total + other.total,
            widest: max(self.widest, other.widest),
            whole_packets: max(self.whole_packets, other.whole_packets),
            is_one_by_one: self.is_one_by_one || other.is_one_by_one,
        }
    }

    /// The elements in a run: enough for whole packets, unless that spreads a warp's loads of the
    /// widest column past a sector to a thread, or takes too many registers.
    pub const fn run_len(self) -> usize {
        if self.is_one_by_one {
            return 1;
        }
        let coalesced = max(
            Self::of(self.widest).whole_packets,
            fitting_power(self.widest, 32, 16),
        );
        fitting_power(self.total, 256, min(self.whole_packets, coalesced))
    }
}
