//! Indices and offsets whose width is chosen at launch, so that one kernel serves both.

use crate::view::{Readable, View, Writable};
use core::ops::{Add, Range, Shr, Sub};

/// Unsigned integers of one word each, or of two.
#[derive(Clone, Copy)]
pub struct Indices<'a, M> {
    words: View<'a, u32, M>,
    is_wide: bool,
}

impl<'a, M: Readable> Indices<'a, M> {
    /// The integers in `words`, each of which has so many `bytes`.
    #[inline(always)]
    pub fn new(words: View<'a, u32, M>, bytes: usize) -> Self {
        Self {
            words,
            is_wide: bytes == 8,
        }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.words.len() >> u32::from(self.is_wide)
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> usize {
        let low = index << u32::from(self.is_wide);
        let high = if self.is_wide {
            self.words.get(low + 1)
        } else {
            0
        };
        self.words.get(low) as usize | (high as usize) << 32
    }

    /// The `len` of them from `start` on, by their number among those.
    #[inline(always)]
    pub fn window(self, start: usize, len: u32) -> impl Fn(u32) -> usize + Copy {
        let shift = u32::from(self.is_wide);
        let words = self.words.slice(start << shift, (len << shift) as usize);
        move |index| {
            let high = if self.is_wide {
                words.get_clamped(2 * index + 1)
            } else {
                0
            };
            words.get_clamped(index << shift) as usize | (high as usize) << 32
        }
    }

    #[inline(always)]
    pub fn prefetch(self, index: usize) {
        self.words.prefetch(index << u32::from(self.is_wide));
    }
}

impl<M: Writable> Indices<'_, M> {
    #[inline(always)]
    pub fn set(self, index: usize, value: usize) {
        match self.is_wide {
            true => self.words.cast().set(index, value as u64),
            false => self.words.set(index, value as u32),
        }
    }
}

/// The first number in `range` for which `holds` is false, or its end.
#[inline(always)]
pub fn partition_point<N>(range: Range<N>, holds: impl Fn(N) -> bool) -> N
where
    N: Copy + Ord + From<u8> + Add<Output = N> + Sub<Output = N> + Shr<u32, Output = N>,
{
    // The answer is one of `count` from `start` on.
    let (mut start, one) = (range.start, N::from(1));
    let mut count = range.end.max(start) - start + one;
    while count > one {
        let half = count >> 1;
        if holds(start + half - one) {
            start = start + half;
        }
        count = count - half;
    }
    start
}
