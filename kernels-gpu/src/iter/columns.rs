//! The memory that a pipeline reads and writes.

use super::Widths;
use crate::simt::run::{MAX_RUN, Run, RunLen};
use bytemuck::Pod;

/// What a thread holds of some columns.
pub trait Runs: Copy + 'static {
    /// The sizes of the columns' elements.
    const WIDTHS: Widths;

    /// One with no elements loaded.
    fn blank() -> Self;
}

impl<T: Pod> Runs for Run<T> {
    const WIDTHS: Widths = Widths::of(size_of::<T>());

    #[inline(always)]
    fn blank() -> Self {
        [T::zeroed(); MAX_RUN]
    }
}

/// One column, or several of one length. What a column does not do is left out.
pub trait Columns: Copy {
    /// What a thread holds of them.
    type Run: Runs;

    /// The `len` elements from `start` on. With a constant `len`, this is a tile's only bounds check.
    fn window(self, start: usize, len: usize) -> Self;

    /// Whether [`Self::load`] and [`Self::store`] can be used.
    fn has_runs<L: RunLen>(self) -> bool;

    /// The run with this `index`.
    #[inline(always)]
    fn load<L: RunLen>(self, _index: usize) -> Self::Run {
        Self::Run::blank()
    }

    /// Puts the element with this `index` at place `k` of `run`.
    #[inline(always)]
    fn load_one(self, _index: usize, _run: &mut Self::Run, _k: usize) {}

    /// Writes back a run.
    #[inline(always)]
    fn store<L: RunLen>(self, _index: usize, _run: &Self::Run) {}

    /// Writes back one element of a run.
    #[inline(always)]
    fn store_one(self, _index: usize, _run: &Self::Run, _k: usize) {}

    /// Asks the L2 cache for the share of thread `rank` among `threads` in `len` elements.
    #[inline(always)]
    fn prefetch(self, (_start, _len): (usize, usize), (_rank, _threads): (usize, usize)) {}
}
