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

use crate::collective::staged::Tiling;
use crate::iter::{Columns, Counting, Pipeline, Read, RunOf, Sink, Yields, Zip};
use crate::lookback::{Grid, LookBack};
use crate::simt::run::Run;
use crate::{In, Kernel, Number, Out, Pod, Shared, Thread, WARP_SIZE, Zeroable, kernel};
use part::{Part, Unmarked};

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

    /// The marks of the values that [pass](Self::passes), with no work for a bound that is not set.
    #[inline(always)]
    fn marks<G: Tiling>(self, part: &Unmarked<T, G>) -> u32 {
        let marks = match self.has_above {
            0 => part.marks(|_, _| true),
            _ => part.marks(|_, &value| value > self.above),
        };
        match self.has_below {
            0 => marks,
            _ => marks & part.marks(|_, &value| value < self.below),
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
        self.select_marked(
            input,
            (output, count),
            #[inline(always)]
            |part| part.marks(|index, &value| keep(index, value)),
        );
    }

    /// [`Self::select`] for the elements to which `mark` gives marks.
    #[inline(always)]
    fn select_marked<T: Pod>(
        self,
        input: In<T>,
        (output, count): (Out<T>, Out<u64>),
        mark: impl FnOnce(&Unmarked<T, SelectTiling<Run<T>, T>>) -> u32,
    ) {
        let (look_back, start) = self.next_part::<SelectTiling<Run<T>, T>>(Read(input));
        let (warp, shared) = (self.grid.thread.warp(), self.grid.staging::<u64>());
        let part = Unmarked::load(warp, shared, &Read(input), (start, input.len()));
        let marks = mark(&part);
        if let Some(total) = self.store_kept(look_back, part.marked(marks), output) {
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
        let (look_back, start) =
            self.next_part::<SelectTiling<RunOf<P>, S::Item>>(pipeline.columns());
        let part = Part::<_, SelectTiling<RunOf<P>, S::Item>>::load(
            self.grid.thread.warp(),
            self.grid.staging::<u64>(),
            &pipeline,
            (start, len),
        );
        self.store_kept(look_back, part, sink)
    }

    /// The block's next tile of `input`, and where the running warp's part of it starts.
    #[inline(always)]
    fn next_part<G: Tiling>(self, input: impl Columns) -> (LookBack<'a>, usize) {
        let (lane_len, warp) = (G::ROWS * G::LEN, self.grid.thread.warp().index());
        let look_back = self.grid.next_tile(input, BLOCK * lane_len);
        let start = look_back.tile * (BLOCK * lane_len) + warp * (WARP_SIZE * lane_len);
        (look_back, start)
    }

    /// Copies the part's marked items to their places in `sink`. One thread gets the number of all.
    #[inline(always)]
    fn store_kept<S: Sink, G: Tiling>(
        self,
        look_back: LookBack,
        part: Part<S::Item, G>,
        sink: S,
    ) -> Option<u64> {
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
        (look_back.is_last() && self.grid.thread.thread_idx().x == BLOCK - 1)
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
    Job::new(thread, plan, scratch, shared).select_marked(
        input,
        (output, count),
        #[inline(always)]
        |part| keep.marks(part),
    );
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
