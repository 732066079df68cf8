//! Copies into shared memory that go on while the thread works.

use crate::hardware::{Background, Space};
use crate::{In, Pod, Shared, Thread};

impl<T: Pod> Shared<'_, T> {
    /// Starts to copy element `from` of `source` to element `index`, with no stop in a register. An
    /// element has 4, 8 or 16 bytes, and is aligned to its size: a number or a [`Packet`](crate::Packet).
    ///
    /// No thread may use the element until this one has [waited](Thread::wait_for_copies) for the copy,
    /// and another thread needs a barrier after that. In a kernel for `sm_75` this is a plain copy.
    ///
    /// ```
    /// use kernels_gpu::{In, Out, Shared, Thread, kernel};
    ///
    /// #[kernel(block = 128, target = sm_80)]
    /// fn reverse(thread: &Thread, input: In<u32>, output: Out<u32>, #[shared(128)] tile: Shared<u32>) {
    ///     let t = thread.thread_idx().x;
    ///     tile.copy_async(t, input, t);
    ///     thread.commit_copies();
    ///     thread.wait_for_copies::<0>();
    ///     thread.sync_threads();
    ///     output.set(t, tile.get(127 - t));
    /// }
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn copy_async(self, index: usize, source: In<T>, from: usize) {
        const {
            assert!(
                matches!(size_of::<T>(), 4 | 8 | 16) && align_of::<T>() == size_of::<T>(),
                "copy_async moves 4, 8 or 16 bytes that are aligned to their size"
            )
        };
        let (from, to) = (source.checked(from), self.checked(index));
        // SAFETY: `checked` returns the aligned address of an element.
        unsafe { self.core.copy_async::<T>((Space::ReadOnly, from), to) }
    }
}

impl Thread<'_> {
    /// Makes a group of the [copies](Shared::copy_async) that this thread has started since the last
    /// such call. A group may be empty.
    #[inline(always)]
    pub fn commit_copies(&self) {
        self.core.commit(Background::Copies);
    }

    /// Waits until all but the latest `PENDING` of this thread's groups of copies have landed.
    #[inline(always)]
    pub fn wait_for_copies<const PENDING: usize>(&self) {
        self.core.wait_for_groups::<PENDING>(Background::Copies);
    }
}
