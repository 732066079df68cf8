//! Prefix sums in one pass, with the same bits on every run.
//!
//! A thread totals its stretch of a tile, learns from the look-back what came before it, and then
//! scans the stretch. Launch each kernel with its [`plan`]'s shape and scratch.
//!
//! For your own operator, write a kernel like this and hand it to `host::ops::scan_with`:
//!
//! ```
//! use kernels_gpu::scan::{self, Job, Mode, Plan};
//! use kernels_gpu::{In, Out, Shared, Thread, kernel};
//!
//! #[kernel(block = scan::BLOCK)]
//! pub fn running_max(
//!     thread: &Thread,
//!     input: In<u32>,
//!     output: Out<u32>,
//!     mode: Mode,
//!     carry: Out<u32>,
//!     plan: Plan,
//!     scratch: Out<u64>,
//!     #[shared(scan::SHARED)] shared: Shared<u32>,
//! ) {
//!     Job::new(thread, plan, scratch, shared).scan(input, output, mode, carry, 0, u32::max);
//! }
//!
//! let _: scan::ScanKernel<u32> = running_max::kernel();
//! ```

use crate::collective::staged::{LANE_BYTES, Staged, Tiling};
use crate::iter::widths::{Widths, fitting, fitting_power, min};
use crate::iter::{Read, Yields};
use crate::lookback::{Grid, LookBack};
use crate::simt::run::RunLen;
use crate::types::additive_identity;
use crate::{
    In, Kernel, Number, Out, Packet, Pod, Shared, Thread, WARP_SIZE, Zeroable, kernel, unroll,
};
use core::marker::PhantomData;

pub use crate::lookback::Plan;

/// The threads in a block.
pub const BLOCK: usize = 256;
/// The `u32`s of shared memory.
pub const SHARED: usize = ScanTiling::<u32>::SHARED;
/// The blocks whose shared memory fits on a large multiprocessor.
const RESIDENT: usize = 6;
/// The most rows in a warp's part.
const MAX_ROWS: usize = LANE_BYTES / 16;

/// A thread's runs in a tile of `T`s.
pub(crate) struct ScanTiling<T>(PhantomData<T>);

impl<T> RunLen for ScanTiling<T> {
    const LEN: usize = fitting_power(
        size_of::<T>(),
        LANE_BYTES,
        min(4, Widths::of(size_of::<T>()).run_len()),
    );
}

impl<T> Tiling for ScanTiling<T> {
    /// An odd count keeps the lanes' stretches in different banks.
    const ROWS: usize = (fitting(Self::LEN * size_of::<T>(), LANE_BYTES, MAX_ROWS) - 1) | 1;
}

impl<T> ScanTiling<T> {
    pub const TILE_LEN: usize = BLOCK * Self::ROWS * Self::LEN;
    pub const SHARED: usize = LookBack::shared_len::<T>() + Self::TILE_LEN * size_of::<T>() / 4;
}

/// A kernel that scans `T`s.
pub type ScanKernel<T> = Kernel<(
    In<'static, T>,
    Out<'static, T>,
    Mode,
    Out<'static, T>,
    Plan,
    Out<'static, u64>,
)>;

/// Whether an element's own value counts towards its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Mode(u32);

impl Mode {
    /// `output[i]` combines `input[..=i]`.
    pub const INCLUSIVE: Self = Self(0);
    /// `output[i]` combines `input[..i]`.
    pub const EXCLUSIVE: Self = Self(1);
}

// SAFETY: one word, of which any value is valid.
unsafe impl Zeroable for Mode {}
// SAFETY: as above.
unsafe impl Pod for Mode {}

/// The plan for `len` elements of `T`, or `None` if they are over a tebibyte.
pub fn plan<T: Pod>(len: usize) -> Option<Plan> {
    Plan::new(len, ScanTiling::<T>::TILE_LEN, BLOCK)
}

/// The most roundings between an element and a result of [`prefix_sum()`] over `len` elements.
/// See [`reduce::depth`](crate::reduce::depth) for the bound that follows.
pub fn depth<T: Pod>(len: usize) -> usize {
    let tiles = len.div_ceil(BLOCK * MAX_ROWS * Packet::<T>::LEN).max(1);
    let (in_thread, in_warp, in_block) = (Packet::<T>::LEN * MAX_ROWS, 5, 5);
    let in_tree = 6 * (tiles.ilog(32) as usize + 1) + BLOCK / WARP_SIZE;
    in_thread + in_warp + in_block + in_tree + 3
}

/// The arguments that every scan takes.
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

    /// Scans `input` into `output`, or `output` in place if `input` is empty.
    ///
    /// `op` must be associative, need not commute, and has `identity` as its neutral element.
    /// `T` is 4, 8 or 16 bytes wide. `carry` is empty or has two elements: `carry[0]` goes before
    /// the input, and `carry[1]` receives the total.
    #[inline(always)]
    pub fn scan<T: Pod>(
        self,
        input: In<T>,
        output: Out<T>,
        mode: Mode,
        carry: Out<T>,
        identity: T,
        op: impl Fn(T, T) -> T,
    ) {
        self.scan_from(input, output, mode, carry, (identity, identity), op);
    }

    /// `empty` is the result of no elements, which may differ from `identity` in its bits.
    #[inline(always)]
    fn scan_from<T: Pod>(
        self,
        input: In<T>,
        output: Out<T>,
        mode: Mode,
        carry: Out<T>,
        (identity, empty): (T, T),
        op: impl Fn(T, T) -> T,
    ) {
        let source = if input.is_empty() {
            output.readable()
        } else {
            input.readable()
        };
        self.scan_items(
            (Read(source), source.len()),
            output,
            (mode, carry),
            (identity, empty),
            op,
        );
    }

    /// Scans the first `len` items of a dense pipeline.
    #[inline(always)]
    pub(crate) fn scan_items<T: Pod>(
        self,
        (pipeline, len): (impl Yields<T>, usize),
        output: Out<T>,
        (mode, carry): (Mode, Out<T>),
        (identity, empty): (T, T),
        op: impl Fn(T, T) -> T,
    ) {
        let (thread, warp) = (self.grid.thread, self.grid.thread.warp());
        let staged = Staged::<T, ScanTiling<T>>::new(warp, self.grid.staging::<T>());
        let (tile_len, own_len) = (ScanTiling::<T>::TILE_LEN, ScanTiling::<T>::TILE_LEN / BLOCK);
        let look_back = self.grid.next_tile(pipeline.columns(), tile_len);
        let start = look_back.tile * tile_len + warp.index() * WARP_SIZE * own_len;
        staged.load_all(&pipeline, (start, len), identity);

        let own = staged.stretch();
        let mut total = identity;
        unroll!(row in 0..ScanTiling::<T>::ROWS => {
            let run = own.get_run::<ScanTiling<T>>(row);
            unroll!(k in 0..ScanTiling::<T>::LEN => { total = op(total, run[k]) });
        });
        let through = warp.inclusive_scan(total, &op);
        let earlier_lanes = warp.shuffle_up(through, 1);
        let mut before =
            look_back.warp_prefix(warp.shuffle(through, WARP_SIZE - 1), identity, &op, || ());
        if warp.lane() > 0 {
            before = op(before, earlier_lanes);
        }
        if !carry.is_empty() {
            before = op(carry.get(0), before);
            if look_back.is_last() && thread.thread_idx().x == BLOCK - 1 {
                carry.set(1, op(before, total));
            }
        }

        // Summing from zero and adding the prefix last keeps small floats from being swamped.
        let mut running = identity;
        unroll!(row in 0..ScanTiling::<T>::ROWS => {
            let mut run = own.get_run::<ScanTiling<T>>(row);
            unroll!(k in 0..ScanTiling::<T>::LEN => {
                let through = op(running, run[k]);
                run[k] = op(before, if mode == Mode::EXCLUSIVE { running } else { through });
                running = through;
            });
            own.set_run::<ScanTiling<T>>(row, &run);
        });
        let is_first = look_back.is_first() && thread.thread_idx().x == 0;
        if is_first && mode == Mode::EXCLUSIVE && carry.is_empty() {
            staged.elements().set(0, empty);
        }
        staged.store(output.skip(start));
    }
}

/// Running sums, with arguments as for [`Job::scan`]. Signed integers go through their unsigned type.
#[kernel(T = [f32, f64, u32, u64], block = BLOCK, min_blocks = RESIDENT)]
pub fn prefix_sum<T: Number>(
    thread: &Thread,
    input: In<T>,
    output: Out<T>,
    mode: Mode,
    carry: Out<T>,
    plan: Plan,
    scratch: Out<u64>,
    #[shared(SHARED)] shared: Shared<u32>,
) {
    Job::new(thread, plan, scratch, shared).scan_from(
        input,
        output,
        mode,
        carry,
        (additive_identity(), T::ZERO),
        T::wrapping_add,
    );
}
