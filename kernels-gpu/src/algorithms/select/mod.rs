//! Stable selection in one pass.
//!
//! A warp packs what it keeps into shared memory, learns from the look-back where that goes, and
//! writes it in whole cache lines. Launch each kernel with its [`plan`]'s shape and scratch, which
//! is for `u64` totals.
//!
//! For your own predicate, write a kernel like this and hand it to `host::ops::select_with`:
//!
//! ```
//! use kernels_gpu::select::{self, Job, Plan};
//! use kernels_gpu::{In, Out, Shared, Thread, kernel};
//!
//! #[kernel(block = select::BLOCK)]
//! pub fn multiples(
//!     thread: &Thread,
//!     input: In<u32>,
//!     of: u32,
//!     output: Out<u32>,
//!     count: Out<u64>,
//!     plan: Plan,
//!     scratch: Out<u64>,
//!     #[shared(select::SHARED)] shared: Shared<u32>,
//! ) {
//!     Job::new(thread, plan, scratch, shared).select(input, output, count, |_, x| x % of == 0);
//! }
//!
//! let _: select::SelectKernel<u32, u32> = multiples::kernel();
//! ```

mod part;
#[doc(hidden)]
pub mod partition;

pub(crate) use part::SelectTiling;

use crate::iter::{Counting, Pipeline, Read, RunOf, Sink, Yields, Zip};
use crate::lookback::Grid;
use crate::simt::run::Run;
use crate::{In, Kernel, Number, Out, Pod, Shared, Thread, WARP_SIZE, Zeroable, kernel};
use part::Part;

pub use crate::lookback::Plan;

/// The threads in a block.
pub const BLOCK: usize = 384;
/// The `u32`s of shared memory.
pub const SHARED: usize = SelectTiling::<Run<u32>, u32>::SHARED;
/// The blocks whose shared memory fits on a large multiprocessor.
const RESIDENT: usize = 4;

/// A kernel that selects `T`s by a predicate with the parameter `P`.
pub type SelectKernel<T, P> = Kernel<(
    In<'static, T>,
    P,
    Out<'static, T>,
    Out<'static, u64>,
    Plan,
    Out<'static, u64>,
)>;

/// The plan for `len` elements of `T`, or `None` if they are over 2^25 tiles.
pub fn plan<T: Pod>(len: usize) -> Option<Plan> {
    Plan::new(len, SelectTiling::<Run<T>, T>::TILE_LEN, BLOCK)
}

/// Which values to keep. Bounds are strict, and NaN passes none.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Keep<T> {
    above: T,
    below: T,
    has_above: u32,
    has_below: u32,
}

// SAFETY: a `Number` is 4 or 8 bytes, so there is no padding, and any bits are valid.
unsafe impl<T: Number> Zeroable for Keep<T> {}
// SAFETY: as above.
unsafe impl<T: Number> Pod for Keep<T> {}

impl<T: Number> Keep<T> {
    /// Every value.
    pub fn all() -> Self {
        Self::zeroed()
    }

    /// Sets the lower bound: only values `> bound`.
    #[must_use]
    pub fn above(self, bound: T) -> Self {
        Self {
            above: bound,
            has_above: 1,
            ..self
        }
    }

    /// Sets the upper bound: only values `< bound`.
    #[must_use]
    pub fn below(self, bound: T) -> Self {
        Self {
            below: bound,
            has_below: 1,
            ..self
        }
    }

    #[inline(always)]
    pub(crate) fn passes(self, value: T) -> bool {
        ((self.has_above == 0) | (value > self.above))
            & ((self.has_below == 0) | (value < self.below))
    }
}

/// The arguments that every selection takes.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    grid: Grid<'a, BLOCK>,
}

impl<'a> Job<'a> {
    /// Gathers the kernel's arguments.
    #[inline(always)]
    pub fn new(
        thread: &'a Thread,
        plan: Plan,
        scratch: Out<'a, u64>,
        shared: Shared<'a, u32>,
    ) -> Self {
        let grid = Grid::new(thread, plan, scratch, shared);
        Self { grid }
    }

    /// Copies each `input[i]` for which `keep(i, input[i])` holds to the front of `output`, in
    /// order, and writes their number to `count[0]`. `T` is at most 128 bytes wide.
    #[inline(always)]
    pub fn select<T: Pod>(
        self,
        input: In<T>,
        output: Out<T>,
        count: Out<u64>,
        keep: impl Fn(usize, T) -> bool,
    ) {
        let indexed = Zip((Counting(0), Read(input)));
        let kept = indexed.filter_map(|(index, value)| keep(index, value).then_some(value));
        if let Some(total) = self.select_items((kept, input.len()), output) {
            count.set(0, total);
        }
    }

    /// Copies the items of the first `len` elements to the front of `sink`, in order. One thread
    /// gets their number.
    #[inline(always)]
    pub(crate) fn select_items<P: Yields<S::Item>, S: Sink>(
        self,
        (pipeline, len): (P, usize),
        sink: S,
    ) -> Option<u64> {
        let (thread, warp) = (self.grid.thread, self.grid.thread.warp());
        let tile_len = SelectTiling::<RunOf<P>, S::Item>::TILE_LEN;
        let look_back = self.grid.next_tile(pipeline.columns(), tile_len);
        let start = look_back.tile * tile_len + warp.index() * (tile_len / (BLOCK / WARP_SIZE));
        let part = Part::<_, SelectTiling<RunOf<P>, S::Item>>::load(
            warp,
            self.grid.staging::<u64>(),
            &pipeline,
            (start, len),
        );
        let kept = part.kept();
        let before = look_back.warp_prefix(
            u64::from(kept),
            0,
            |a, b| a + b,
            #[inline(always)]
            || part.pack(),
        );
        part.staged
            .store_front(sink, (before as usize, kept as usize));
        (look_back.is_last() && thread.thread_idx().x == BLOCK - 1)
            .then_some(before + u64::from(kept))
    }
}

/// Keeps the values within bounds.
#[kernel(T = Number, block = BLOCK, min_blocks = RESIDENT)]
pub fn select_within<T: Number>(
    thread: &Thread,
    input: In<T>,
    keep: Keep<T>,
    output: Out<T>,
    count: Out<u64>,
    plan: Plan,
    scratch: Out<u64>,
    #[shared(SHARED)] shared: Shared<u32>,
) {
    Job::new(thread, plan, scratch, shared)
        .select(input, output, count, |_, value| keep.passes(value));
}

/// Keeps the elements whose flag is not 0. Other types go through the unsigned one of their width.
#[kernel(T = [u8, u16, u32, u64], block = BLOCK, min_blocks = RESIDENT)]
pub fn select_flagged<T: Pod>(
    thread: &Thread,
    input: In<T>,
    flags: In<u8>,
    output: Out<T>,
    count: Out<u64>,
    plan: Plan,
    scratch: Out<u64>,
    #[shared(SHARED)] shared: Shared<u32>,
) {
    let flags = flags.slice(0, input.len());
    Job::new(thread, plan, scratch, shared).select(input, output, count, |i, _| flags.get(i) != 0);
}

/// [`select_flagged`] for elements of any size, as so many `words` each. The plan is for the words.
#[doc(hidden)]
#[kernel(W = [u8, u16, u32, u64], block = BLOCK, min_blocks = 2)]
pub fn select_flagged_words<W: Pod>(
    thread: &Thread,
    input: In<W>,
    words: usize,
    flags: In<u8>,
    output: Out<W>,
    count: Out<u64>,
    plan: Plan,
    scratch: Out<u64>,
    #[shared(SHARED)] shared: Shared<u32>,
) {
    let indexed = Zip((Counting(0), Read(input)));
    let kept = indexed.filter_map(|(index, word)| (flags.get(index / words) != 0).then_some(word));
    if let Some(total) =
        Job::new(thread, plan, scratch, shared).select_items((kept, input.len()), output)
    {
        count.set(0, total / words as u64);
    }
}
