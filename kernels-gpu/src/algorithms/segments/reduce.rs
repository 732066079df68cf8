//! A total for each segment, in two launches that wait for nothing.
//!
//! In the first, a block scans its span in place and picks out the value at each segment's end. It
//! leaves a carry for the segment that goes on. The second adds those to the segments that need them.

use super::tile::{Tail, Tile, each_segment, on_tails};
use super::{BLOCK, Boundaries};
use crate::collective::operator::Monoid;
use crate::collective::staged::{Stretches, Tiling};
use crate::collective::step::Phase;
use crate::iter::{Pair, Yields};
use crate::simt::run::{RunLen, Slots, Wide};
use crate::{Out, Pod, Shared, Thread, WARP_SIZE, unroll};
use core::ops::Range;

/// A thread folds up to this many carries alone. For more, its whole block helps.
const FEW_CARRIES: usize = 32;

/// The `u64`s of scratch for so many `spans`, with items of so many `bytes`.
pub fn scratch_len(spans: usize, bytes: usize) -> usize {
    2 * spans + (spans * bytes).div_ceil(8)
}

/// The arguments of both launches. The first has a block for each span, and the second a thread.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a, T> {
    thread: &'a Thread<'a>,
    shared: Shared<'a, u32>,
    totals: Out<'a, T>,
    /// For each span, the first one whose carry it needs, and the segment that is for.
    links: Out<'a, [usize; 2]>,
    carries: Out<'a, T>,
}

impl<'a, T: Pod> Job<'a, T> {
    #[inline(always)]
    pub fn new(
        thread: &'a Thread,
        (scratch, spans): (Out<'a, u64>, usize),
        shared: Shared<'a, u32>,
        totals: Out<'a, T>,
    ) -> Self {
        Self {
            thread,
            shared,
            totals,
            links: scratch.cast().slice(0, spans),
            carries: scratch.skip(2 * spans).cast(),
        }
    }

    #[inline(always)]
    pub fn run(
        self,
        phase: Phase,
        boundaries: impl Boundaries,
        pipeline: impl Yields<T>,
        monoid: Monoid<T, impl Fn(T, T) -> T>,
    ) {
        match phase == Phase::TILES {
            true => self.reduce_span(boundaries, pipeline, monoid),
            false => self.add_carries(monoid),
        }
    }

    #[inline(always)]
    fn reduce_span(
        self,
        boundaries: impl Boundaries,
        pipeline: impl Yields<T>,
        Monoid {
            identity,
            empty,
            op,
        }: Monoid<T, impl Fn(T, T) -> T>,
    ) {
        let (thread, number) = (self.thread, self.thread.block_idx().x);
        let span = boundaries.span(number, Tile::<T>::LEN);
        let tile = Tile::load(thread, self.shared, (boundaries, span), &pipeline, identity);

        let (own, mut running) = (tile.staged.stretch(), identity);
        unroll!(row in 0..Stretches::<T>::ROWS => {
            let mut run = own.get_run::<Stretches<T>>(row);
            unroll!(k in 0..Stretches::<T>::LEN => {
                running = if tile.is_head(row * Stretches::<T>::LEN + k) { run[k] } else { op(running, run[k]) };
                run[k] = running;
            });
            own.set_run::<Stretches<T>>(row, &run);
        });
        let (tail, join) = (Pair(tile.heads, running), on_tails(&op));
        let before = self.earlier_threads(tail, identity, &join);
        // Only the last item of the segment that was open is read, so only it needs what came before.
        let open_len = (tile.heads.trailing_zeros() as usize).min(Tile::<T>::OWN_LEN);
        if open_len > 0 {
            Wide(own).set(open_len - 1, op(before.1, Wide(own).get(open_len - 1)));
        }
        if thread.thread_idx().x == BLOCK - 1 {
            self.carries.set(number, join(before, tail).1);
            let first = if span.first < span.next {
                boundaries.first_span(span.first, Tile::<T>::LEN)
            } else {
                number
            };
            let is_continued = boundaries.offset(span.first) < span.start;
            self.links.set(
                number,
                [if is_continued { first } else { number }, span.first],
            );
        }
        thread.sync_threads();

        each_segment(
            thread,
            (boundaries, span),
            #[inline(always)]
            |segment, begin, end| {
                let last = (end.wrapping_sub(tile.start + 1) as u32).min(Tile::<T>::LEN as u32 - 1);
                let total = Wide(tile.items).get(last as usize);
                self.totals
                    .set(segment, if begin < end { total } else { empty });
            },
        );
    }

    /// Joins the tails of the threads before this one.
    #[inline(always)]
    fn earlier_threads(
        self,
        tail: Tail<T>,
        identity: T,
        join: impl Fn(Tail<T>, Tail<T>) -> Tail<T>,
    ) -> Tail<T> {
        let (warp, warp_tails) = (self.thread.warp(), Wide(self.shared.cast()));
        let through = warp.inclusive_scan(tail, &join);
        let earlier_lanes = warp.shuffle_up(through, 1);
        if warp.lane() == WARP_SIZE - 1 {
            warp_tails.set(warp.index(), through);
        }
        self.thread.sync_threads();
        let mut before = Pair(0, identity);
        unroll!(earlier in 0..BLOCK / WARP_SIZE - 1 => {
            if earlier < warp.index() {
                before = join(before, warp_tails.get(earlier));
            }
        });
        if warp.lane() > 0 {
            join(before, earlier_lanes)
        } else {
            before
        }
    }

    #[inline(always)]
    fn add_carries(self, Monoid { identity, op, .. }: Monoid<T, impl Fn(T, T) -> T>) {
        let (thread, rank, number) = (
            self.thread,
            self.thread.thread_idx().x,
            self.thread.global_index(),
        );
        let [first, segment] = self.links.get_or(number, [number, 0]);
        let count = number.saturating_sub(first);
        let long = self.shared.slice(0, BLOCK / WARP_SIZE);
        let votes = thread.warp().ballot(count > FEW_CARRIES);
        if thread.warp().lane() == 0 {
            long.set(thread.warp().index(), votes);
        }
        thread.sync_threads();

        let mut carry = identity;
        if count <= FEW_CARRIES {
            carry = self.fold(first..number, identity, &op);
        }
        for warp in 0..BLOCK / WARP_SIZE {
            let mut owners = long.get(warp);
            while owners != 0 {
                let owner = warp * WARP_SIZE + owners.trailing_zeros() as usize;
                let end = number - rank + owner;
                let [start, _] = self.links.get(end);
                let each = (end - start).div_ceil(BLOCK);
                let own = self.fold(
                    start + rank * each..end.min(start + (rank + 1) * each),
                    identity,
                    &op,
                );
                let total =
                    thread
                        .block()
                        .reduce(own, &op, self.shared.skip(BLOCK / WARP_SIZE).cast());
                if rank == owner {
                    carry = total;
                }
                owners &= owners - 1;
            }
        }
        if count > 0 {
            self.totals
                .set(segment, op(carry, self.totals.get(segment)));
        }
    }

    #[inline(always)]
    fn fold(
        self,
        Range { mut start, end }: Range<usize>,
        identity: T,
        op: impl Fn(T, T) -> T,
    ) -> T {
        const fn at_once<T>() -> usize {
            crate::iter::widths::fitting(size_of::<T>(), 64, 8)
        }
        let mut total = identity;
        while start < end {
            let mut carries = [identity; 8];
            unroll!(n in 0..at_once::<T>() => { carries[n] = self.carries.get((start + n).min(end - 1)) });
            unroll!(n in 0..at_once::<T>() => {
                if start + n < end {
                    total = op(total, carries[n]);
                }
            });
            start += at_once::<T>();
        }
        total
    }
}
