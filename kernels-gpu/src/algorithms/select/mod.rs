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

use crate::lookback::{Grid, LookBack};
use crate::{In, Kernel, Number, Out, Packet, Pod, Shared, Thread, Zeroable, kernel};
use part::{Counts, Part, ROWS};

pub use crate::lookback::Plan;

/// The threads in a block.
pub const BLOCK: usize = 384;
/// The `u32`s of shared memory.
pub const SHARED: usize = LookBack::SHARED + BLOCK * ROWS * 4;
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

/// The plan for `len` elements of `T`, or `None` if they are over a tebibyte.
pub fn plan<T: Pod>(len: usize) -> Option<Plan> {
    Plan::new(len, BLOCK * ROWS * Packet::<T>::LEN, BLOCK)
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

    /// A pass for each bound that is set is quicker than asking for each element.
    #[inline(always)]
    fn mark(self, part: Part<T>) -> u32 {
        let mut marks = u32::MAX;
        if self.has_above != 0 {
            marks &= part.mark(|_, value| value > self.above);
        }
        if self.has_below != 0 {
            marks &= part.mark(|_, value| value < self.below);
        }
        marks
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
    /// order, and writes their number to `count[0]`. `T` is 4, 8 or 16 bytes wide.
    /// `keep` may be called more than once for the last element.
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
            output,
            count,
            #[inline(always)]
            |part| part.mark(keep),
        );
    }

    #[inline(always)]
    fn select_marked<T: Pod>(
        self,
        input: In<T>,
        output: Out<T>,
        count: Out<u64>,
        mark: impl FnOnce(Part<T>) -> u32,
    ) {
        const {
            assert!(
                size_of::<T>() >= 4,
                "select takes elements of 4, 8 or 16 bytes"
            )
        };
        let (thread, warp) = (self.grid.thread, self.grid.thread.warp());
        let tile_len = BLOCK * ROWS * Packet::<T>::LEN;
        let look_back = self.grid.next_tile(input, tile_len);
        if input.is_empty() {
            if thread.global_index() == 0 {
                count.set(0, 0);
            }
            return;
        }
        let start = look_back.tile * tile_len + warp.index() * Part::<T>::LEN;
        let part = Part::load(warp, self.grid.staging(), input, start);
        let marks = part.present() & mark(part);
        let counts = Counts::new(warp, marks);
        let kept = counts.total();
        let before = look_back.warp_prefix(
            u64::from(kept),
            0,
            |a, b| a + b,
            #[inline(always)]
            || part.pack(marks, counts),
        );
        if look_back.is_last() && thread.thread_idx().x == BLOCK - 1 {
            count.set(0, before + u64::from(kept));
        }
        part.store(output, before, kept);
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
        output,
        count,
        #[inline(always)]
        |part| keep.mark(part),
    );
}

/// Keeps the elements whose flag is not 0. Other types go through the unsigned one of their width.
#[kernel(T = [u32, u64], block = BLOCK, min_blocks = RESIDENT)]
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
