//! Atomic operations on views.

use crate::hardware::Update;
use crate::view::{View, Writable};
use crate::{Integer, Number, Ordering};

macro_rules! updates {
    ($($(#[$doc:meta])* $name:ident: $update:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// Returns the value that was there before.
        #[inline(always)]
        #[track_caller]
        pub fn $name(self, index: usize, value: T, order: Ordering) -> T {
            self.update(index, Update::$update, value, order)
        }
    )*};
}

/// Atomics are visible to the whole GPU in global memory, and to the block in shared memory.
/// An ordering keeps the half that applies to the operation, and `SeqCst` adds a full fence.
impl<T: Number, M: Writable> View<'_, T, M> {
    /// Reads element `index` atomically.
    #[inline(always)]
    #[track_caller]
    pub fn atomic_load(self, index: usize, order: Ordering) -> T {
        // SAFETY: `checked` returns the aligned address of an element of this view.
        T::from_word(unsafe {
            self.core
                .atomic_load(M::SPACE, self.checked(index), T::TYPE, order)
        })
    }

    /// Writes element `index` atomically.
    #[inline(always)]
    #[track_caller]
    pub fn atomic_store(self, index: usize, value: T, order: Ordering) {
        // SAFETY: `checked` returns the aligned address of an element of this writable view.
        unsafe {
            self.core.atomic_store(
                M::SPACE,
                self.checked(index),
                (T::TYPE, value.to_word()),
                order,
            )
        }
    }

    updates! {
        /// Adds to element `index`. Float sums depend on the order of arrival, and the GPU flushes
        /// subnormal `f32`s in global memory to zero.
        atomic_add: Add;
        /// Replaces element `index`.
        atomic_swap: Swap;
    }

    /// Replaces element `index` with `new` if its bits are those of `expected`.
    ///
    /// Returns the value that was there before.
    #[inline(always)]
    #[track_caller]
    pub fn atomic_compare_swap(self, index: usize, expected: T, new: T, order: Ordering) -> T {
        self.update(
            index,
            Update::CompareSwap {
                expected: expected.to_word(),
            },
            new,
            order,
        )
    }

    #[inline(always)]
    #[track_caller]
    fn update(self, index: usize, update: Update, value: T, order: Ordering) -> T {
        // SAFETY: `checked` returns the aligned address of an element of this writable view.
        T::from_word(unsafe {
            self.core.atomic_update(
                M::SPACE,
                self.checked(index),
                update,
                (T::TYPE, value.to_word()),
                order,
            )
        })
    }
}

impl<T: Integer, M: Writable> View<'_, T, M> {
    updates! {
        /// Lowers element `index` to `value` if that is smaller.
        atomic_min: Min;
        /// Raises element `index` to `value` if that is larger.
        atomic_max: Max;
        /// Bitwise and.
        atomic_and: And;
        /// Bitwise or.
        atomic_or: Or;
        /// Bitwise exclusive or.
        atomic_xor: Xor;
    }
}

impl<M: Writable> View<'_, u32, M> {
    /// CUDA's `atomicInc`: counts element `index` up to `last`, and then from zero again.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn atomic_increment(self, index: usize, last: u32) -> u32 {
        self.update(index, Update::Increment, last, Ordering::Relaxed)
    }
}
