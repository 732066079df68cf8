//! Reductions in one launch: one transform-reduce serves sum, min, max, dot and integrals.
//!
//! Each block reduces a contiguous segment and posts its total. The block that started last folds
//! the totals, in a fixed order. Launch each kernel with its [`Plan`]'s shape and scratch.
//!
//! For your own operator, write a kernel like this and hand it to `host::ops::reduce_with`:
//!
//! ```
//! use kernels_gpu::reduce::{self, Job, Plan};
//! use kernels_gpu::{In, Out, Shared, Thread, kernel};
//!
//! #[kernel(block = reduce::BLOCK)]
//! pub fn count_ones(
//!     thread: &Thread,
//!     input: In<u32>,
//!     plan: Plan,
//!     scratch: Out<u64>,
//!     total: Out<u64>,
//!     #[shared(reduce::SHARED)] shared: Shared<u32>,
//! ) {
//!     let job = Job::new(thread, plan, scratch, total, shared);
//!     job.transform_reduce(input, 0, |word| word.count_ones().into(), |a, b| a + b);
//! }
//!
//! let _: reduce::ReduceKernel<u32, u64> = count_ones::kernel();
//! ```

pub(crate) mod fold;
mod grid;
mod kernels;
mod plan;

pub use kernels::{dot, max, min, pi, sum};
pub use plan::{Plan, depth};

pub(crate) use grid::Grid;
pub(crate) use plan::{ORDERED_SEGMENTS, SEGMENTS};

use crate::iter::{Pipeline, Read, Yields, Zip};
use crate::{In, Kernel, Out, Packet, Pod, Shared, Thread, unroll};
use fold::Interleaved;

/// The threads in a block.
pub const BLOCK: usize = 256;
/// The `u32`s of shared memory, for totals of up to 56 bytes.
pub const SHARED: usize = Grid::shared_len::<[u32; 14]>();
/// The packets that a thread has in flight.
const PACKETS: usize = 4;
/// The scratch holds the count of started blocks, then from here on the segments' totals.
const MAILBOXES_AT: usize = 16;

/// A kernel that reduces `T`s to an `A`.
pub type ReduceKernel<T, A> = Kernel<(In<'static, T>, Plan, Out<'static, u64>, Out<'static, A>)>;
/// A kernel that integrates over the interval in its first argument.
pub type IntegralKernel = Kernel<([f64; 2], Plan, Out<'static, u64>, Out<'static, f64>)>;

/// The arguments that every reduction takes.
///
/// An `op` must be associative and commutative, with `identity` as its neutral element.
#[derive(Clone, Copy)]
pub struct Job<'a, A> {
    grid: Grid<'a>,
    total: Out<'a, A>,
}

impl<'a, A: Pod> Job<'a, A> {
    /// Gathers the kernel's arguments. The result goes to `total[0]`.
    #[inline(always)]
    pub fn new(
        thread: &'a Thread,
        plan: Plan,
        scratch: Out<'a, u64>,
        total: Out<'a, A>,
        shared: Shared<'a, u32>,
    ) -> Self {
        const { assert!(size_of::<A>() <= 56, "a total has at most 56 bytes") };
        let grid = Grid::new(thread, plan, scratch, shared);
        Self { grid, total }
    }

    /// Combines `map(input[i])` over all `i`.
    #[inline(always)]
    pub fn transform_reduce<T: Pod>(
        self,
        input: In<T>,
        identity: A,
        map: impl Fn(T) -> A,
        op: impl Fn(A, A) -> A,
    ) {
        self.reduce(Read(input).map(map), identity, op);
    }

    /// Combines `map(a[i], b[i])` over all `i`.
    #[inline(always)]
    pub fn zip_reduce<T: Pod>(
        self,
        (a, b): (In<T>, In<T>),
        identity: A,
        map: impl Fn(T, T) -> A,
        op: impl Fn(A, A) -> A,
    ) {
        self.reduce(
            Zip((Read(a), Read(b))).map(|(a, b)| map(a, b)),
            identity,
            op,
        );
    }

    #[inline(always)]
    fn reduce(self, pipeline: impl Yields<A>, identity: A, op: impl Fn(A, A) -> A) {
        if let Some(total) = self
            .grid
            .reduce::<Interleaved, _, _>(pipeline, identity, op)
        {
            self.total.set(0, total);
        }
    }
}

impl Job<'_, f64> {
    /// The midpoint rule for `f` on `[start, end]`, with the plan's length as the number of steps.
    #[inline(always)]
    pub fn integrate(self, [start, end]: [f64; 2], f: impl Fn(f64) -> f64) {
        const IN_TILE: usize = PACKETS * Packet::<f64>::LEN;
        let (grid, ticket) = (self.grid, self.grid.check_in());
        let width = (end - start) / grid.plan.len as f64;
        let (first, mut left) = grid.segment();
        let rank = grid.thread.thread_idx().x;
        // Whole numbers and halves are exact in an `f64`, so counting in one saves conversions.
        let (mut middle, mut total) = ((first + rank) as f64 + 0.5, 0.0);
        while left > 0 {
            let (steps, mut in_tile) = (left.min(BLOCK * IN_TILE), 0.0);
            let at = |middle: f64| f(crate::Number::mul_add(middle, width, start));
            if steps == BLOCK * IN_TILE {
                unroll!(n in 0..IN_TILE => { in_tile += at(middle + (n * BLOCK) as f64) });
                middle += steps as f64;
            } else {
                for _ in (rank..steps).step_by(BLOCK) {
                    in_tile += at(middle);
                    middle += BLOCK as f64;
                }
            }
            total += in_tile;
            left -= steps;
        }
        if let Some(sum) = grid.finish::<Interleaved, _>(ticket, total, 0.0, |a, b| a + b) {
            self.total.set(0, sum * width);
        }
    }
}
