//! What one instruction moves to or from global memory.

use crate::{Number, Packet, Pod};

/// A packet of `T`s where every row starts on one, and otherwise a single `T`.
pub trait Unit<T>: Pod {
    /// The number of elements.
    const LEN: usize;
    /// Element `index`.
    fn element(&self, index: usize) -> T;
    /// The unit whose element `i` is `element(i)`.
    fn gather(element: impl FnMut(usize) -> T) -> Self;
}

impl<T: Number> Unit<T> for T {
    const LEN: usize = 1;

    #[inline(always)]
    fn element(&self, _: usize) -> T {
        *self
    }

    #[inline(always)]
    fn gather(mut element: impl FnMut(usize) -> T) -> Self {
        element(0)
    }
}

impl<T: Number> Unit<T> for Packet<T> {
    const LEN: usize = Packet::<T>::LEN;

    #[inline(always)]
    fn element(&self, index: usize) -> T {
        self.get(index)
    }

    #[inline(always)]
    fn gather(mut element: impl FnMut(usize) -> T) -> Self {
        // Adding -0 changes no bits, but it copies. A packet needs four registers in a row, and
        // sums that are tied to those conflict in the register banks all through the main loop.
        Self::from_fn(
            #[inline(always)]
            |i| element(i).mul_add(T::ONE, T::from_f64(-0.0)),
        )
    }
}
