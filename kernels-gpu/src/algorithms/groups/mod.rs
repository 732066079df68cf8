//! A total for each key below a given number, in an order that the keys alone decide.
//!
//! A block adds up a stretch of the items in tables, and a second launch folds the blocks' totals.
//! For many groups, `host::ops::groups` first sorts the items into buckets of 256 neighbouring keys, and
//! a block takes what one bucket has in one stretch.

pub(crate) mod tables;

use crate::collective::carries::fold;
use crate::collective::indices::partition_point;
use crate::collective::operator::{Least, Monoid, Operator, Sum};
use crate::collective::step::{Phase, Step};
use crate::iter::{Read, Yields, Zip};
use crate::{In, Number, Out, Pod, Shared, Thread, kernel};
use tables::{UNIT, Work, slots, tabulate};

/// The threads in a block.
pub const BLOCK: usize = 256;
/// The keys in a bucket, which differ only in the sort's lowest digit.
pub const BUCKET: usize = crate::sort::RADIX;
/// More groups than a table holds are shared among blocks that read the same items. Past this many
/// shares, a sort is faster.
const MAX_SHARES: usize = 3;
/// Several rounds of what a large GPU holds at once.
const MAX_STRETCHES: usize = 1584;

/// How the work is shared among blocks.
#[derive(Clone, Copy)]
pub struct Layout {
    groups: usize,
    /// The groups that one stretch can have: all, or those of a bucket.
    width: usize,
    shares: usize,
    stretch_len: usize,
    stretches: usize,
}

impl Layout {
    /// Whether so many `groups` of values of so many `bytes` are sorted first.
    #[inline(always)]
    pub fn sorts(groups: usize, bytes: usize) -> bool {
        groups > BUCKET.max(MAX_SHARES * slots(bytes))
    }

    /// The layout for `len` items.
    #[inline(always)]
    pub fn new(len: usize, groups: usize, bytes: usize) -> Self {
        let width = if Self::sorts(groups, bytes) {
            BUCKET
        } else {
            groups
        };
        let stretch_len = len
            .div_ceil(MAX_STRETCHES)
            .max(32 * width)
            .max(1)
            .next_multiple_of(UNIT);
        Self {
            groups,
            width,
            shares: width.div_ceil(slots(bytes)).max(1),
            stretch_len,
            stretches: len.div_ceil(stretch_len).max(1),
        }
    }

    /// The buckets, of which there is one if nothing is sorted.
    #[inline(always)]
    pub fn buckets(self) -> usize {
        self.groups.div_ceil(self.width.max(1))
    }

    /// The two launches, each with its number of blocks.
    pub fn phases(self) -> [(Phase, usize); 2] {
        let blocks = (self.stretches + self.buckets() - 1) * self.shares;
        match self.buckets() {
            1 => [(Phase::TILES, blocks), (Phase::FINISH, self.groups)],
            _ => [(Phase::SORTED, blocks), (Phase::CARRY, self.stretches)],
        }
    }

    /// The items in a stretch, and the blocks that read each.
    pub fn stretch(self) -> (usize, usize) {
        (self.stretch_len, self.shares)
    }

    /// The number of totals that the first launch leaves.
    pub fn partial_totals(self) -> usize {
        self.stretches * self.width * self.buckets().min(2)
    }
}

/// The arguments of every launch.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a, T> {
    pub thread: &'a Thread<'a>,
    pub layout: Layout,
    pub shared: Shared<'a, u32>,
    /// Where each bucket begins among the sorted items, and the last ends.
    pub buckets: Out<'a, u32>,
    /// For each stretch, the totals of all groups, or of the buckets that it shares with others at its ends.
    pub partial_totals: Out<'a, T>,
    pub totals: Out<'a, T>,
}

impl<T: Pod> Job<'_, T> {
    /// The first launch, over `len` items that may be `sorted`.
    #[inline(always)]
    pub fn tabulate(
        self,
        (items, len): (impl Yields<(u32, T)>, usize),
        is_sorted: bool,
        Monoid { identity, op, .. }: Monoid<T, impl Fn(T, T) -> T>,
    ) {
        let (Self { thread, layout, .. }, block) = (self, self.thread.block_idx().x as u32);
        let (span, share) = (
            (block / layout.shares as u32) as usize,
            (block % layout.shares as u32) as usize,
        );
        // The work is cut at every stretch and every bucket, so a span's number is the sum of theirs.
        let first_span = |bucket: usize| {
            (self.buckets.get(bucket) / layout.stretch_len as u32) as usize + bucket
        };
        let bucket = if is_sorted {
            partition_point(1..layout.buckets(), |bucket| first_span(bucket) <= span) - 1
        } else {
            0
        };
        let [from, to] = if is_sorted {
            [bucket, bucket + 1].map(|end| self.buckets.get(end) as usize)
        } else {
            [0, len]
        };
        let (stretch, first_key) = (span - bucket, bucket * BUCKET);
        let (start, end) = (
            stretch * layout.stretch_len,
            (stretch + 1) * layout.stretch_len,
        );
        let work = Work {
            items: start.max(from)..end.min(to),
            keys: first_key..layout.groups.min(first_key + layout.width),
            first_group: first_key + share * slots(size_of::<T>()),
        };
        if is_sorted && work.items.is_empty() {
            return;
        }
        let row = if is_sorted {
            2 * stretch + usize::from(start <= from)
        } else {
            stretch
        };
        tabulate(
            thread,
            self.shared,
            (items, work),
            (identity, &op),
            |group, total| match is_sorted && start <= from && to <= end {
                true => self.totals.set(group, op(self.totals.get(group), total)),
                false => self
                    .partial_totals
                    .set(row * layout.width + group - first_key, total),
            },
        );
    }

    /// The second launch, with a block for each group, or for each stretch if the items are sorted.
    #[inline(always)]
    pub fn finish(
        self,
        is_sorted: bool,
        Monoid {
            identity,
            empty,
            op,
        }: Monoid<T, impl Fn(T, T) -> T>,
    ) {
        let (Self { thread, layout, .. }, rank, block) =
            (self, self.thread.thread_idx().x, self.thread.block_idx().x);
        if !is_sorted {
            let own = 0..(layout.stretches + BLOCK - 1 - rank) / BLOCK;
            let own = fold(
                own,
                |n| {
                    self.partial_totals
                        .get((rank + n * BLOCK) * layout.width + block)
                },
                identity,
                &op,
            );
            let total = thread.block().reduce(own, &op, self.shared.cast());
            if rank == 0 {
                self.totals.set(block, op(empty, total));
            }
            return;
        }
        // The block has the bucket that begins in its stretch and goes on, if there is one.
        let (start, end) = (block * layout.stretch_len, (block + 1) * layout.stretch_len);
        let bucket = partition_point(1..layout.buckets(), |bucket| {
            (self.buckets.get(bucket) as usize) < end
        }) - 1;
        let ([from, to], group) = (
            [bucket, bucket + 1].map(|end| self.buckets.get(end) as usize),
            bucket * BUCKET + rank,
        );
        if start <= from && end < to && group < layout.groups {
            let partial = |stretch: usize| {
                self.partial_totals
                    .get((2 * stretch + usize::from(stretch == block)) * BUCKET + rank)
            };
            let total = fold(
                block..to.div_ceil(layout.stretch_len),
                partial,
                identity,
                &op,
            );
            self.totals.set(group, op(self.totals.get(group), total));
        }
    }
}

/// Finds where each bucket begins among the sorted keys, with a thread to each and one for the end.
#[kernel(block = BLOCK)]
pub fn find_buckets(thread: &Thread, keys: In<u32>, buckets: Out<u32>) {
    let bucket = thread.global_index();
    if bucket < buckets.len() {
        let is_before =
            |index| keys.get(index) as usize / BUCKET < bucket || bucket + 1 == buckets.len();
        buckets.set(bucket, partition_point(0..keys.len(), is_before) as u32);
    }
}

/// One launch, on some whole stretches of the `step.extent` items. Items that are sorted, as `buckets`
/// says, are added to what `totals` holds.
#[kernel(T = [f32, f64, u32, u64], O = [Sum, Least], block = BLOCK, min_blocks = 4)]
pub fn reduce_groups<T: Number, O: Operator>(
    thread: &Thread,
    keys: In<u32>,
    values: In<T>,
    flip: u64,
    totals: Out<T>,
    step: Step,
    buckets: Out<u32>,
    scratch: Out<u64>,
    #[shared(tables::SHARED)] shared: Shared<u32>,
) {
    let (layout, is_sorted) = (
        Layout::new(step.extent, totals.len(), size_of::<T>()),
        !buckets.is_empty(),
    );
    let job = Job {
        thread,
        layout,
        shared,
        buckets,
        partial_totals: scratch.cast(),
        totals,
    };
    match step.phase {
        Phase::TILES | Phase::SORTED => job.tabulate(
            (Zip((Read(keys), Read(values))), keys.len()),
            is_sorted,
            O::monoid(flip),
        ),
        _ => job.finish(is_sorted, O::monoid(flip)),
    }
}
