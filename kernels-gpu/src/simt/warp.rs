//! What the lanes of a warp do together.

use crate::hardware::{Core, Shuffle};
use crate::types::words::{Exchange, Words};
use crate::unroll;
use bytemuck::Pod;

/// The lanes in a full warp.
pub const WARP_SIZE: usize = 32;

/// The running thread's warp. All its lanes must make each call together.
///
/// A block's last warp may be partial. A shuffle from a lane that does not exist returns the
/// caller's own value.
#[derive(Clone, Copy)]
pub struct Warp<'a> {
    pub(crate) core: Core<'a>,
    pub(crate) index: usize,
    pub(crate) lane: usize,
    pub(crate) lanes: usize,
}

impl Warp<'_> {
    /// Which warp of the block this is.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.index
    }

    /// Which lane of the warp the running thread is.
    #[inline(always)]
    pub fn lane(self) -> usize {
        self.lane
    }

    /// The number of lanes: 32, or fewer in a block's last warp.
    #[inline(always)]
    pub fn lanes(self) -> usize {
        self.lanes
    }

    /// `__syncwarp()`: waits for the warp, and makes its writes visible to it.
    #[inline(always)]
    #[track_caller]
    pub fn sync(self) {
        self.core.sync_warp(self.members());
    }

    /// The `value` of lane `source % 32`.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle<T: Pod>(self, value: T, source: usize) -> T {
        self.exchange(Shuffle::Index, value, source)
    }

    /// The `value` of the lane `distance % 32` below this one.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle_up<T: Pod>(self, value: T, distance: usize) -> T {
        self.exchange(Shuffle::Up, value, distance)
    }

    /// The `value` of the lane `distance % 32` above this one.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle_down<T: Pod>(self, value: T, distance: usize) -> T {
        self.exchange(Shuffle::Down, value, distance)
    }

    /// The `value` of lane `lane ^ (bits % 32)`.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle_xor<T: Pod>(self, value: T, bits: usize) -> T {
        self.exchange(Shuffle::Xor, value, bits)
    }

    /// A word with bit `i` set if lane `i` voted `true`.
    #[inline(always)]
    #[track_caller]
    pub fn ballot(self, vote: bool) -> u32 {
        self.core.ballot(self.members(), vote)
    }

    /// Whether any lane voted `true`.
    #[inline(always)]
    #[track_caller]
    pub fn any(self, vote: bool) -> bool {
        self.ballot(vote) != 0
    }

    /// Whether every lane voted `true`.
    #[inline(always)]
    #[track_caller]
    pub fn all(self, vote: bool) -> bool {
        self.ballot(!vote) == 0
    }

    /// A word with bit `i` set if lane `i` has the same `value` as this one.
    #[inline(always)]
    #[track_caller]
    pub fn match_any(self, value: u32) -> u32 {
        self.core.match_any(self.members(), value)
    }

    /// [`match_any`](Self::match_any) on the low byte of `value`, and faster where lanes differ.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn match_byte(self, value: u32) -> u32 {
        self.core.match_byte(self.members(), value)
    }

    /// Combines the lanes' values in a fixed tree, and returns the total to every lane.
    /// `op` must be associative, and need not commute.
    #[inline(always)]
    #[track_caller]
    pub fn reduce<T: Pod>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        self.shuffle(self.inclusive_scan(value, op), self.lanes - 1)
    }

    /// Combines the values of lanes `0..=lane`. `op` must be associative, and need not commute.
    #[inline(always)]
    #[track_caller]
    pub fn inclusive_scan<T: Pod>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        self.scan_words(value, op)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn scan_words<T: Words>(self, mut value: T, op: impl Fn(T, T) -> T) -> T {
        let core = self.core.called_from_here();
        let warp = Self { core, ..self };
        unroll!(step in 0..5 => {
            let earlier = warp.exchange(Shuffle::Up, value, 1 << step);
            if self.lane >= 1 << step {
                value = op(earlier, value);
            }
        });
        value
    }

    /// Combines `start` and the values of lanes `0..lane`.
    #[inline(always)]
    #[track_caller]
    pub fn exclusive_scan<T: Pod>(self, value: T, start: T, op: impl Fn(T, T) -> T) -> T {
        let earlier = self.shuffle_up(self.inclusive_scan(value, &op), 1);
        if self.lane == 0 {
            start
        } else {
            op(start, earlier)
        }
    }

    #[inline(always)]
    fn members(self) -> u32 {
        u32::MAX >> (WARP_SIZE - self.lanes)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn exchange<T: Words>(self, kind: Shuffle, value: T, operand: usize) -> T {
        let operand = operand % WARP_SIZE;
        let received = value.exchanged(Shuffling(self, kind, operand as u32));
        // The hardware covers the ends of a full warp, but not the end of a partial one.
        let exists = self.lanes == WARP_SIZE || kind.source(self.lane, operand) < self.lanes;
        if exists { received } else { value }
    }
}

/// A shuffle with its operand.
#[derive(Clone, Copy)]
struct Shuffling<'a>(Warp<'a>, Shuffle, u32);

impl Exchange for Shuffling<'_> {
    #[inline(always)]
    #[track_caller]
    fn of<T: Pod>(self, part: T) -> T {
        let Self(warp, kind, operand) = self;
        warp.core.shuffle(kind, warp.members(), part, operand)
    }
}
