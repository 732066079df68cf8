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

use crate::__private::closure as inlined;
use crate::lookback::Turn;
use crate::staged::Staged;
use crate::{
    In, Kernel, Number, Out, Packet, Pod, Shared, Thread, WARP_SIZE, Zeroable, kernel, unroll,
};

pub use crate::lookback::Plan;

/// The threads in a block.
pub const BLOCK: usize = 256;
/// The `u32`s of shared memory.
pub const SHARED: usize = Turn::SHARED + BLOCK * PACKETS * 4;
/// The packets for each thread.
const PACKETS: usize = 9;
/// The blocks whose shared memory fits on a large multiprocessor.
const RESIDENT: usize = 6;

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
    Plan::new(len, BLOCK * PACKETS * Packet::<T>::LEN, BLOCK)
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
    fn keeps(self, value: T) -> bool {
        ((self.has_above == 0) | (value > self.above))
            & ((self.has_below == 0) | (value < self.below))
    }
}

/// The arguments that every selection takes.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    thread: &'a Thread<'a>,
    plan: Plan,
    scratch: Out<'a, u64>,
    shared: Shared<'a, u32>,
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
        assert!(
            thread.block_dim().x == BLOCK,
            "a selection needs blocks of select::BLOCK threads"
        );
        Self {
            thread,
            plan,
            scratch,
            shared,
        }
    }

    /// Copies each `input[i]` for which `keep(i, input[i])` holds to the front of `output`, in
    /// order, and writes their number to `count[0]`. `T` is 4, 8 or 16 bytes wide.
    /// `keep` is called more than once for an element.
    #[inline(always)]
    pub fn select<T: Pod>(
        self,
        input: In<T>,
        output: Out<T>,
        count: Out<u64>,
        keep: impl Fn(usize, T) -> bool,
    ) {
        const {
            assert!(
                size_of::<T>() >= 4,
                "select takes elements of 4, 8 or 16 bytes"
            )
        };
        let (thread, warp) = (self.thread, self.thread.warp());
        let staged = Staged::<T, PACKETS>::new(warp, self.shared.skip(Turn::SHARED));
        let tile_len = BLOCK * PACKETS * Packet::<T>::LEN;
        let turn = Turn::take(
            thread,
            self.plan,
            self.scratch,
            self.shared,
            (input, tile_len),
        );
        let start = turn.tile * tile_len + warp.index() * Staged::<T, PACKETS>::LEN;
        let rest = input.skip(start);
        let Some(last) = input.len().checked_sub(1) else {
            if thread.global_index() == 0 {
                count.set(0, 0);
            }
            return;
        };
        // Padding with the last element lets the predicate run with no branch.
        staged.load(rest, input.get(last));

        let len = rest.len().min(Staged::<T, PACKETS>::LEN) as u32;
        let rows = len.div_ceil((WARP_SIZE * Packet::<T>::LEN) as u32) as usize;
        let mut read_row = inlined(
            #[inline(always)]
            |row: usize| {
                let slot = row * WARP_SIZE + warp.lane();
                let (packet, first, mut keeps) = (
                    staged.packets().get(slot),
                    slot * Packet::<T>::LEN,
                    [false; 4],
                );
                let present = len as i32 - first as i32;
                unroll!(k in 0..Packet::<T>::LEN => {
                    keeps[k] = (present > k as i32) & keep((start + first + k).min(last), packet.get(k));
                });
                (packet, keeps)
            },
        );
        let mut own = 0u32;
        for row in 0..rows {
            let (_, keeps) = read_row(row);
            unroll!(k in 0..Packet::<T>::LEN => { own += u32::from(keeps[k]) });
        }
        let kept = warp.reduce(own, |a, b| a + b);

        // Row by row, what is kept moves to the front, which is never past the row just read.
        let before = turn.warp_prefix(u64::from(kept), 0, |a, b| a + b, #[inline(always)] || {
            let (earlier_lanes, mut packed) = ((1u32 << warp.lane()) - 1, 0u32);
            for row in 0..rows {
                let ((packet, keeps), mut place) = (read_row(row), packed);
                unroll!(k in 0..Packet::<T>::LEN => { place += (warp.ballot(keeps[k]) & earlier_lanes).count_ones() });
                warp.sync();
                // One check covers the packet, and the `min` only lets the compiler see that it holds.
                let first = (place as usize).min(Staged::<T, PACKETS>::LEN - Packet::<T>::LEN);
                let (target, mut written) = (staged.elements().slice(first, Packet::<T>::LEN), 0);
                unroll!(k in 0..Packet::<T>::LEN => {
                    if keeps[k] {
                        target.set(written, packet.get(k));
                    }
                    written += usize::from(keeps[k]);
                });
                packed = warp.shuffle(place + written as u32, WARP_SIZE - 1);
            }
        });
        if turn.is_last() && thread.thread_idx().x == BLOCK - 1 {
            count.set(0, before + u64::from(kept));
        }
        staged.store_elements(
            output.slice(before as usize, kept as usize),
            before as u32 % 32,
        );
    }
}

/// Keeps the values within bounds.
#[kernel(T = [f32, f64, i32, u32, i64, u64], block = BLOCK, min_blocks = RESIDENT)]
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
        .select(input, output, count, |_, value| keep.keeps(value));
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
    Job::new(thread, plan, scratch, shared).select(input, output, count, |i, _| flags.get(i) != 0);
}
