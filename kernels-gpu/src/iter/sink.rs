//! Where items go whose places are not their indices.

use crate::types::words::Pair;
use crate::{Out, Pod};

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
