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

mod kernels;
mod plan;

pub use kernels::{dot, max, min, pi, sum};
pub use plan::{Plan, depth};

use crate::collective::mailbox::{Mailboxes, take_ticket};
use crate::collective::tile::Layout;
use crate::{In, Kernel, Out, Packet, Pod, Shared, Thread, unroll};

/// The threads in a block.
pub const BLOCK: usize = 256;
/// The `u32`s of shared memory, for totals of up to 56 bytes.
pub const SHARED: usize = 4 + BLOCK / 32 * 14;
/// The packets that a thread has in flight.
const PACKETS: usize = 4;
/// The scratch holds the count of started blocks, then from here on the segments' totals.
const MAILBOXES_AT: usize = 16;
/// The totals that a thread of the last block asks for at once.
const TOTALS_AT_ONCE: usize = 4;

/// A kernel that reduces `T`s to an `A`.
pub type ReduceKernel<T, A> = Kernel<(In<'static, T>, Plan, Out<'static, u64>, Out<'static, A>)>;
/// A kernel that integrates over the interval in its first argument.
pub type IntegralKernel = Kernel<([f64; 2], Plan, Out<'static, u64>, Out<'static, f64>)>;

/// The arguments that every reduction takes.
///
/// An `op` must be associative and commutative, with `identity` as its neutral element.
#[derive(Clone, Copy)]
pub struct Job<'a, A> {
    thread: &'a Thread<'a>,
    plan: Plan,
    scratch: Out<'a, u64>,
    total: Out<'a, A>,
    shared: Shared<'a, u32>,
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
        assert!(
            thread.block_dim().x == BLOCK,
            "a reduction needs blocks of reduce::BLOCK threads"
        );
        Self {
            thread,
            plan,
            scratch,
            total,
            shared,
        }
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
        let started = self.check_in();
        let own = self.fold_segment::<T, PACKETS>(input, None, identity, |x, _| map(x), &op);
        self.finish(started, own, identity, op, |total| total);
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
        let started = self.check_in();
        let own = self.fold_segment::<T, { PACKETS / 2 }>(a, Some(b), identity, map, &op);
        self.finish(started, own, identity, op, |total| total);
    }

    /// Counts the block as started. Only thread 0 learns how many were before it, and does not
    /// look until its segment is done, so this costs no wait.
    #[inline(always)]
    fn check_in(self) -> usize {
        let counts = self.thread.thread_idx().x == 0 && self.plan.segments > 1;
        if counts {
            take_ticket(self.scratch, self.plan.segments)
        } else {
            0
        }
    }

    /// The start and length of the block's segment in this launch.
    #[inline(always)]
    fn segment(self) -> (usize, usize) {
        let start = self.thread.block_idx().x * self.plan.segment_len;
        (
            start,
            self.plan
                .len
                .saturating_sub(start)
                .min(self.plan.segment_len),
        )
    }

    /// The thread's share of the block's segment.
    #[inline(always)]
    fn fold_segment<T: Pod, const N: usize>(
        self,
        a: In<T>,
        b: Option<In<T>>,
        identity: A,
        map: impl Fn(T, T) -> A,
        op: impl Fn(A, A) -> A,
    ) -> A {
        let layout = Layout::<N>::new(self.thread.thread_idx().x, BLOCK, BLOCK);
        let (start, len) = self.segment();
        let (a, b) = (a.slice(start, len), b.map(|b| b.slice(start, len)));
        let (tile_len, mut done, mut total) = (layout.len::<T>(), 0, identity);
        if let (Some(left), Some(right)) = (a.packets(), b.unwrap_or(a).packets()) {
            for tile in 0..left.len() / (BLOCK * N) {
                let left = layout.load_whole(left.slice(tile * BLOCK * N, BLOCK * N));
                let right = if b.is_some() {
                    layout.load_whole(right.slice(tile * BLOCK * N, BLOCK * N))
                } else {
                    left
                };
                let mut in_tile = identity;
                unroll!(p in 0..N => {
                    unroll!(k in 0..Packet::<T>::LEN => { in_tile = op(in_tile, map(left[p].get(k), right[p].get(k))) });
                });
                total = op(total, in_tile);
                done += tile_len;
            }
        }
        // Partial and misaligned tiles combine the same elements in the same order.
        while done < len {
            let (mut first, mut in_tile) = (done + layout.index::<T>(0, 0), identity);
            done += tile_len;
            while first < done.min(len) {
                unroll!(k in 0..Packet::<T>::LEN => {
                    if first + k < len {
                        let left = a.get(first + k);
                        in_tile = op(in_tile, map(left, b.map_or(left, |b| b.get(first + k))));
                    }
                });
                first += BLOCK * Packet::<T>::LEN;
            }
            total = op(total, in_tile);
        }
        total
    }

    /// Combines the threads' totals, and in the block that started last, the segments' totals.
    #[inline(always)]
    fn finish(
        self,
        started: usize,
        own: A,
        identity: A,
        op: impl Fn(A, A) -> A,
        last_step: impl Fn(A) -> A,
    ) {
        let Self {
            thread,
            plan,
            scratch,
            shared,
            ..
        } = self;
        let (block, warp_totals) = (thread.block(), shared.skip(4).cast::<A>());
        let is_first_thread = block.rank() == 0;
        if is_first_thread {
            shared.set(0, u32::from(started + 1 == plan.segments));
        }
        let mut total = block.reduce(own, &op, warp_totals);

        if plan.segments > 1 {
            let totals = Mailboxes::new(scratch.skip(MAILBOXES_AT), 1);
            if is_first_thread {
                totals.post(plan.first_segment + thread.block_idx().x, total);
            }
            if shared.get(0) == 0 {
                return;
            }
            // No lane starts to wait before the first has posted this block's own total.
            thread.warp().sync();
            total = block.reduce(self.collect(totals, identity, &op), &op, warp_totals);
        }
        if is_first_thread {
            self.total.set(0, last_step(total));
        }
    }

    /// Folds the thread's share of the segments' totals, and empties their mailboxes.
    #[inline(always)]
    fn collect(self, totals: Mailboxes<A>, identity: A, op: impl Fn(A, A) -> A) -> A {
        let (mut first, mut total) = (self.thread.thread_idx().x, identity);
        while first < self.plan.segments {
            total = self.thread.wait_for(
                #[inline(always)]
                || {
                    // Past the end this reads the first one again, so that no load waits on a branch.
                    let is_there = |n: usize| first + n * BLOCK < self.plan.segments;
                    let mut peeked = [(identity, true); TOTALS_AT_ONCE];
                    unroll!(n in 0..TOTALS_AT_ONCE => { peeked[n] = totals.peek(if is_there(n) { first + n * BLOCK } else { first }) });
                    let (mut total, mut arrived) = (total, true);
                    unroll!(n in 0..TOTALS_AT_ONCE => { arrived &= peeked[n].1 });
                    unroll!(n in 0..TOTALS_AT_ONCE => {
                        if arrived && is_there(n) {
                            total = op(total, peeked[n].0);
                            totals.empty(first + n * BLOCK);
                        }
                    });
                    arrived.then_some(total)
                },
            );
            first += TOTALS_AT_ONCE * BLOCK;
        }
        total
    }
}

impl Job<'_, f64> {
    /// The midpoint rule for `f` on `[start, end]`, with the plan's length as the number of steps.
    #[inline(always)]
    pub fn integrate(self, [start, end]: [f64; 2], f: impl Fn(f64) -> f64) {
        const IN_TILE: usize = PACKETS * Packet::<f64>::LEN;
        let started = self.check_in();
        let width = (end - start) / self.plan.len as f64;
        let (first, mut left) = self.segment();
        let rank = self.thread.thread_idx().x;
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
        self.finish(started, total, 0.0, |a, b| a + b, |sum| sum * width);
    }
}
