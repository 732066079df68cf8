//! How the blocks of a reduction arrive at one total.

use super::fold::Order;
use super::{BLOCK, MAILBOXES_AT, Plan};
use crate::collective::mailbox::{Mailboxes, take_ticket};
use crate::iter::{Columns, Yields};
use crate::simt::run::InWords;
use crate::types::words::Words;
use crate::{Out, Shared, Thread, WARP_SIZE, unroll};

/// The totals that a thread of the last block asks for at once.
const fn at_once<A: Words>() -> usize {
    if A::WORDS <= 4 { 4 } else { 1 }
}

/// The arguments that every reduction takes.
#[derive(Clone, Copy)]
pub struct Grid<'a> {
    pub thread: &'a Thread<'a>,
    pub plan: Plan,
    scratch: Out<'a, u64>,
    shared: Shared<'a, u32>,
}

impl<'a> Grid<'a> {
    /// The `u32`s of shared memory for totals of type `A`.
    pub const fn shared_len<A: Words>() -> usize {
        4 + BLOCK / WARP_SIZE * A::WORDS
    }

    #[inline(always)]
    pub fn new(
        thread: &'a Thread,
        plan: Plan,
        scratch: Out<'a, u64>,
        shared: Shared<'a, u32>,
    ) -> Self {
        assert!(
            thread.block_dim().x == BLOCK,
            "a reduction needs blocks of reduce::BLOCK threads"
        );
        Self {
            thread,
            plan,
            scratch,
            shared,
        }
    }

    /// Combines the pipeline's items. One thread of the whole input's last launch gets the total.
    #[inline(always)]
    pub fn reduce<O: Order, P: Yields<A>, A: Words>(
        self,
        pipeline: P,
        identity: A,
        op: impl Fn(A, A) -> A,
    ) -> Option<A> {
        // In the other order, the segment's bounds come out of a branch, and cannot be in uniform registers.
        let ((start, len), ticket) = (self.segment(), self.check_in());
        let segment = (pipeline.columns().window(start, len), len);
        let own = O::fold(self, &pipeline, segment, identity, &op);
        self.finish::<O, A>(ticket, own, identity, op)
    }

    /// Counts the block as started. Only thread 0 learns how many were before it, and does not
    /// look until its segment is done, so this costs no wait.
    #[inline(always)]
    pub fn check_in(self) -> u32 {
        match self.thread.thread_idx().x == 0 && self.plan.segments > 1 {
            true => take_ticket(self.scratch, self.plan.segments) as u32,
            // With a constant here, the compiler would look at the ticket at once.
            false => self.thread.block_idx().x as u32,
        }
    }

    /// The start and length of the block's segment in this launch.
    #[inline(always)]
    pub fn segment(self) -> (usize, usize) {
        let start = self.thread.block_idx().x * self.plan.segment_len;
        (
            start,
            self.plan
                .len
                .saturating_sub(start)
                .min(self.plan.segment_len),
        )
    }

    /// Combines the threads' totals, and in the block that started last, the segments' totals.
    #[inline(always)]
    pub fn finish<O: Order, A: Words>(
        self,
        ticket: u32,
        own: A,
        identity: A,
        op: impl Fn(A, A) -> A,
    ) -> Option<A> {
        let Self {
            thread,
            plan,
            scratch,
            shared,
        } = self;
        let (block, warp_totals) = (thread.block(), InWords(shared.skip(4)));
        let is_first_thread = block.rank() == 0;
        if is_first_thread {
            shared.set(0, ticket);
        }
        let mut total = block.reduce_in(own, &op, warp_totals);

        if plan.segments > 1 {
            let totals = Mailboxes::new(scratch.skip(MAILBOXES_AT), 1);
            if is_first_thread {
                totals.post(plan.first_segment + thread.block_idx().x, total);
            }
            if shared.get(0) as usize + 1 != plan.segments {
                return None;
            }
            // No lane starts to wait before the first has posted this block's own total.
            thread.warp().sync();
            if plan.segments <= WARP_SIZE {
                return self.collect_few(totals, identity, op);
            }
            let share = O::share(block.rank(), plan.segments);
            total = block.reduce_in(self.collect(totals, share, identity, &op), &op, warp_totals);
        }
        is_first_thread.then_some(total)
    }

    /// Folds up to a warp of totals, with no barrier, and empties their mailboxes. One thread gets the result.
    #[inline(always)]
    fn collect_few<A: Words>(
        self,
        totals: Mailboxes<A>,
        identity: A,
        op: impl Fn(A, A) -> A,
    ) -> Option<A> {
        let (rank, mut own) = (self.thread.thread_idx().x, identity);
        if rank < self.plan.segments {
            own = self.thread.wait_for(
                #[inline(always)]
                || {
                    let (total, arrived) = totals.peek(rank);
                    arrived.then_some(total)
                },
            );
            totals.empty(rank);
        }
        let through = self.thread.warp().scan_words(own, op);
        (rank == WARP_SIZE - 1).then_some(through)
    }

    /// Folds the totals from `first` to `end`, `step` apart, and empties their mailboxes.
    #[inline(always)]
    fn collect<A: Words>(
        self,
        totals: Mailboxes<A>,
        (mut first, step, end): (usize, usize, usize),
        identity: A,
        op: impl Fn(A, A) -> A,
    ) -> A {
        let mut total = identity;
        while first < end {
            total = self.thread.wait_for(
                #[inline(always)]
                || {
                    // Past the end this reads the first one again, so that no load waits on a branch.
                    let is_there = |n: usize| first + n * step < end;
                    let mut peeked = [(identity, true); 4];
                    unroll!(n in 0..at_once::<A>() => { peeked[n] = totals.peek(if is_there(n) { first + n * step } else { first }) });
                    let (mut total, mut arrived) = (total, true);
                    unroll!(n in 0..at_once::<A>() => { arrived &= peeked[n].1 });
                    unroll!(n in 0..at_once::<A>() => {
                        if arrived && is_there(n) {
                            total = op(total, peeked[n].0);
                            totals.empty(first + n * step);
                        }
                    });
                    arrived.then_some(total)
                },
            );
            first += at_once::<A>() * step;
        }
        total
    }
}
