//! Indices and offsets whose width is chosen at launch, so that one kernel serves both.

use crate::hardware::unroll::opaque;
use crate::view::{Readable, View, Writable};
use crate::{Integer, unroll};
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

    /// Calls `visit(n, [this, next])` for every `STEP`-th of the `len` from `start` on, beginning with
    /// number `first` among those.
    #[inline(always)]
    pub fn each_pair<const STEP: usize>(
        self,
        (start, len): (usize, u32),
        first: u32,
        visit: impl FnMut(u32, [usize; 2]),
    ) {
        if first >= len {
            return;
        }
        match self.is_wide {
            true => each_pair::<u64, STEP>(self.words.cast(), (start, len), first, visit),
            false => each_pair::<u32, STEP>(self.words, (start, len), first, visit),
        }
    }

    #[inline(always)]
    pub fn prefetch(self, index: usize) {
        self.words.prefetch(index << u32::from(self.is_wide));
    }
}

#[inline(always)]
fn each_pair<I: Integer, const STEP: usize>(
    integers: View<I, impl Readable>,
    (start, len): (usize, u32),
    mut first: u32,
    mut visit: impl FnMut(u32, [usize; 2]),
) {
    const fn at_once<I>() -> usize {
        16 / size_of::<I>()
    }
    let both = integers.slice(start, len as usize + 1);
    let (these, nexts) = (both.slice(0, len as usize), both.slice(1, len as usize));
    while first < len {
        let (mut pairs, number) = ([[I::ZERO; 2]; 4], |n: usize| first + (n * STEP) as u32);
        unroll!(n in 0..at_once::<I>() => {
            pairs[n] = [these.get_clamped(number(n)), nexts.get_clamped(number(n))];
        });
        unroll!(n in 0..at_once::<I>() => {
            if number(n) < len {
                visit(number(n), [pairs[n][0].to_word() as usize, pairs[n][1].to_word() as usize]);
            }
        });
        first = opaque(number(at_once::<I>()));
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
