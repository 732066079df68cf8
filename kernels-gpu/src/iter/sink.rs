//! Memory that is read and written in another order than that of its indices.

use crate::view::{Readable, View};
use crate::{Out, Pod, Zeroable};

/// One output, or two that share each item between them.
pub trait Sink: Copy {
    /// What goes in one place.
    type Item: Pod;

    /// The `len` places from `start` on.
    fn window(self, start: usize, len: usize) -> Self;

    /// Fills a place.
    fn put(self, index: usize, item: Self::Item);
}

impl<T: Pod> Sink for Out<'_, T> {
    type Item = T;

    #[inline(always)]
    fn window(self, start: usize, len: usize) -> Self {
        self.slice(start, len)
    }

    #[inline(always)]
    fn put(self, index: usize, item: T) {
        self.set(index, item);
    }
}

/// Two values with no padding between them.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Pair<A, B>(pub A, pub B);

// SAFETY: the fields are `Pod`, and a packed struct has no padding.
unsafe impl<A: Pod, B: Pod> Zeroable for Pair<A, B> {}
// SAFETY: as above.
unsafe impl<A: Pod, B: Pod> Pod for Pair<A, B> {}

impl<A: Sink, B: Sink> Sink for (A, B) {
    type Item = Pair<A::Item, B::Item>;

    #[inline(always)]
    fn window(self, start: usize, len: usize) -> Self {
        (self.0.window(start, len), self.1.window(start, len))
    }

    #[inline(always)]
    fn put(self, index: usize, Pair(a, b): Self::Item) {
        self.0.put(index, a);
        self.1.put(index, b);
    }
}

/// One input, or two that each have a half of every item.
pub trait Source: Copy {
    /// What is in one place.
    type Item: Pod;

    /// The `len` places from `start` on.
    fn part(self, start: usize, len: usize) -> Self;

    /// The bits in a place.
    fn read(self, index: usize) -> Self::Item;

    /// The bits in a place of this source followed by the `next`.
    fn read_joined(self, next: Self, index: usize) -> Self::Item;

    /// Asks the cache for a place, if there is one.
    fn prefetch(self, index: usize);

    /// The item that has those bits.
    #[inline(always)]
    fn decode(self, bits: Self::Item) -> Self::Item {
        bits
    }

    /// The item in a place.
    #[inline(always)]
    fn take(self, index: usize) -> Self::Item {
        self.decode(self.read(index))
    }
}

impl<T: Pod, M: Readable> Source for View<'_, T, M> {
    type Item = T;

    #[inline(always)]
    fn part(self, start: usize, len: usize) -> Self {
        self.slice(start, len)
    }

    #[inline(always)]
    fn read(self, index: usize) -> T {
        self.get(index)
    }

    #[inline(always)]
    fn read_joined(self, next: Self, index: usize) -> T {
        self.get_joined(next, index)
    }

    #[inline(always)]
    fn prefetch(self, index: usize) {
        View::prefetch(self, index);
    }
}

impl<A: Source, B: Source> Source for (A, B) {
    type Item = Pair<A::Item, B::Item>;

    #[inline(always)]
    fn part(self, start: usize, len: usize) -> Self {
        (self.0.part(start, len), self.1.part(start, len))
    }

    #[inline(always)]
    fn read(self, index: usize) -> Self::Item {
        Pair(self.0.read(index), self.1.read(index))
    }

    #[inline(always)]
    fn read_joined(self, next: Self, index: usize) -> Self::Item {
        Pair(
            self.0.read_joined(next.0, index),
            self.1.read_joined(next.1, index),
        )
    }

    #[inline(always)]
    fn prefetch(self, index: usize) {
        self.0.prefetch(index);
        self.1.prefetch(index);
    }

    #[inline(always)]
    fn decode(self, Pair(a, b): Self::Item) -> Self::Item {
        Pair(self.0.decode(a), self.1.decode(b))
    }
}
