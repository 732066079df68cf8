//! Totals of groups that lie across several parts of an input, with no part waiting for another.
//!
//! Each part leaves a carry: the total of its items since a group last began. The part in which a
//! group ends writes only its own share. A second launch, with a thread to a part, adds the carries.

use super::indices::partition_point;
use super::operator::{Least, Monoid, Operator, Sum};
use crate::hardware::unroll::opaque;
use crate::iter::widths::fitting;
use crate::{Number, Out, Pod, Shared, Thread, WARP_SIZE, kernel, unroll};
use core::ops::Range;

/// The threads in a block of [`add_carries`](add_carries()).
pub const BLOCK: usize = 256;
/// A thread folds up to this many carries alone. For more, its whole block helps.
const FEW: usize = 32;
/// In a link, the group of a part that needs no carries.
pub(crate) const NONE: usize = usize::MAX;

/// The `u64`s of scratch for so many `parts`, with totals of so many `bytes`.
pub fn scratch_len(parts: usize, bytes: usize) -> usize {
    2 * parts + (parts * bytes).div_ceil(8)
}

/// The scratch.
#[derive(Clone, Copy)]
pub(crate) struct Carries<'a, T> {
    /// For each part, a mark, and the group that ends in it and began before it.
    links: Out<'a, [usize; 2]>,
    carries: Out<'a, T>,
}

impl<'a, T: Pod> Carries<'a, T> {
    #[inline(always)]
    pub fn new(scratch: Out<'a, u64>, parts: usize) -> Self {
        Self {
            links: scratch.cast().slice(0, parts),
            carries: scratch.skip(2 * parts).cast(),
        }
    }

    /// The `mark` is the part in which the `group` began, or else the number of groups begun before this part.
    #[inline(always)]
    pub fn link(self, part: usize, (mark, group): (usize, usize)) {
        self.links.set(part, [mark, group]);
    }

    #[inline(always)]
    pub fn carry(self, part: usize, carry: T) {
        self.carries.set(part, carry);
    }

    /// Leaves both a part's [link](Self::link) and its carry.
    #[inline(always)]
    pub fn leave(self, part: usize, link: (usize, usize), carry: T) {
        self.link(part, link);
        self.carry(part, carry);
    }

    /// The second launch. `is_counted` says that the marks are numbers of groups.
    #[inline(always)]
    pub fn add(
        self,
        thread: &Thread,
        shared: Shared<u32>,
        is_counted: bool,
        Monoid { identity, op, .. }: Monoid<T, impl Fn(T, T) -> T>,
        totals: Out<T>,
    ) {
        let threads = thread.block_dim().x;
        let (rank, part) = (thread.thread_idx().x, thread.global_index());
        let [mark, group] = self.links.get_or(part, [0, NONE]);
        let is_earlier = |other: usize| self.links.get(other)[0] < mark;
        let first = match (group, is_counted) {
            (NONE, _) => part,
            (_, false) => mark.min(part),
            _ => {
                // Most groups began nearby, so the search widens from here.
                let mut reach = 1;
                while reach < part && !is_earlier(part - reach) {
                    reach *= 2;
                }
                partition_point(part.saturating_sub(reach) + 1..part - reach / 2, is_earlier) - 1
            }
        };
        let (count, counts) = (part.saturating_sub(first), shared.slice(0, threads));
        let (long, totals_at) = (
            shared.slice(threads, threads / WARP_SIZE),
            (threads + threads / WARP_SIZE).next_multiple_of(4),
        );
        let votes = thread.warp().ballot(count > FEW);
        counts.set(rank, count as u32);
        if thread.warp().lane() == 0 {
            long.set(thread.warp().index(), votes);
        }
        thread.sync_threads();

        let mut carry = fold(
            if count <= FEW { first..part } else { 0..0 },
            |part| self.carries.get(part),
            identity,
            &op,
        );
        for warp in 0..threads / WARP_SIZE {
            let mut owners = long.get(warp);
            while owners != 0 {
                let owner = warp * WARP_SIZE + owners.trailing_zeros() as usize;
                let (end, count) = (part - rank + owner, counts.get(owner) as usize);
                let (start, each) = (end - count, count.div_ceil(threads));
                let own = fold(
                    start + rank * each..end.min(start + (rank + 1) * each),
                    |part| self.carries.get(part),
                    identity,
                    &op,
                );
                let total = thread
                    .block()
                    .reduce(own, &op, shared.skip(totals_at).cast());
                if rank == owner {
                    carry = total;
                }
                owners &= owners - 1;
            }
        }
        if count > 0 {
            totals.set(group, op(carry, totals.get(group)));
        }
    }
}

/// Combines `value(i)` over a short range, in order, with several loads in flight.
#[inline(always)]
pub(crate) fn fold<T: Copy>(
    Range { start, end }: Range<usize>,
    value: impl Fn(usize) -> T,
    identity: T,
    op: impl Fn(T, T) -> T,
) -> T {
    const fn at_once<T>() -> usize {
        fitting(size_of::<T>(), 32, 8)
    }
    let (len, mut done, mut total) = (end.saturating_sub(start) as u32, 0, identity);
    while done < len {
        let (mut values, left) = ([identity; 8], len - done);
        unroll!(n in 0..at_once::<T>() => { values[n] = value(start + (done + (left - 1).min(n as u32)) as usize) });
        unroll!(n in 0..at_once::<T>() => {
            if (n as u32) < left {
                total = op(total, values[n]);
            }
        });
        done = opaque(done + at_once::<T>() as u32);
    }
    total
}

/// The second launch for the shipped operations, over so many `parts`.
#[kernel(T = [f32, f64, u32, u64], O = [Sum, Least], block = BLOCK, min_blocks = 4)]
pub fn add_carries<T: Number, O: Operator>(
    thread: &Thread,
    flip: u64,
    parts: usize,
    is_counted: u32,
    scratch: Out<u64>,
    totals: Out<T>,
    #[shared(2 * BLOCK)] shared: Shared<u32>,
) {
    Carries::new(scratch, parts).add(thread, shared, is_counted != 0, O::monoid(flip), totals);
}
