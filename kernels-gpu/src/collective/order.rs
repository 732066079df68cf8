//! Numbers as unsigned integers that order as the sort does, so that one kernel serves each width.

use crate::iter::{Sink, Source};
use crate::{Integer, Number, Out};
use kernels_gpu_macros::Pod;

/// A kernel's argument that says how the bits of keys order them.
#[derive(Clone, Copy, Debug, Pod)]
#[repr(C)]
pub struct Ranking {
    /// The bits to flip in every key.
    flip: u64,
    /// The bits to flip in a negative key too, which are a float's magnitude.
    magnitude: u64,
    /// The magnitude of infinity.
    infinity: u64,
}

impl Ranking {
    /// The order of `T`, which for floats is that of `total_cmp`.
    pub fn of<T: Number>(descending: bool) -> Self {
        let sign = 1 << (8 * size_of::<T>() - 1);
        let mask = |applies, mask| if applies { mask } else { 0 };
        Self {
            flip: mask(T::LOWEST < T::ZERO, sign) ^ mask(descending, u64::MAX),
            magnitude: mask(T::TYPE.is_float(), sign - 1),
            infinity: T::HIGHEST.to_word(),
        }
    }

    /// The rank of the key with these `bits`: lower if it comes earlier.
    #[inline(always)]
    pub fn rank<K: Integer>(self, bits: K) -> K {
        self.fold(bits) ^ K::from_word(self.flip)
    }

    /// The bits of the key with this `rank`.
    #[inline(always)]
    pub fn key<K: Integer>(self, rank: K) -> K {
        self.fold(rank ^ K::from_word(self.flip))
    }

    #[inline(always)]
    pub(crate) fn is_nan<K: Integer>(self, bits: K) -> bool {
        bits & K::from_word(self.magnitude) > K::from_word(self.infinity)
    }

    #[inline(always)]
    fn fold<K: Integer>(self, bits: K) -> K {
        let negative = K::ZERO.wrapping_sub(bits >> (8 * size_of::<K>() as u32 - 1));
        bits ^ (negative & K::from_word(self.magnitude))
    }
}

/// Keys in memory that are read and written as their ranks.
#[derive(Clone, Copy)]
pub(crate) struct Ranked<V>(pub V, pub Ranking);

impl<V: Source<Item: Integer>> Source for Ranked<V> {
    type Item = V::Item;

    #[inline(always)]
    fn part(self, start: usize, len: usize) -> Self {
        Self(self.0.part(start, len), self.1)
    }

    #[inline(always)]
    fn read(self, index: usize) -> V::Item {
        self.0.read(index)
    }

    #[inline(always)]
    fn read_joined(self, next: Self, index: usize) -> V::Item {
        self.0.read_joined(next.0, index)
    }

    #[inline(always)]
    fn prefetch(self, index: usize) {
        self.0.prefetch(index);
    }

    #[inline(always)]
    fn decode(self, bits: V::Item) -> V::Item {
        self.1.rank(bits)
    }
}

impl<K: Integer> Sink for Ranked<Out<'_, K>> {
    type Item = K;

    #[inline(always)]
    fn window(self, start: usize, len: usize) -> Self {
        Self(self.0.slice(start, len), self.1)
    }

    #[inline(always)]
    fn put(self, index: usize, rank: K) {
        self.0.set(index, self.1.key(rank));
    }
}
