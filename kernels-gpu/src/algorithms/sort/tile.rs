//! Sorts a block's tile of keys by one digit, from registers into shared memory.
//!
//! Each warp has a counter for each digit. [`Tile::count`] fills the counters and turns them into
//! places in the tile, and [`Tile::reorder`] hands those out in the order of the keys, which keeps
//! the sort stable.

use super::digit::{Pass, RADIX};
use super::rows::{Column, Packed, Rows};
use super::{Size, has_values, tiling};
use crate::{Integer, Ordering::Relaxed, Packet, Shared, Thread, WARP_SIZE, Zeroable, unroll};

/// The warps that have a thread for each digit.
const DIGIT_WARPS: usize = RADIX / WARP_SIZE;

/// The words of shared memory that a tile counts in: each warp's counters, then a scan's totals.
pub(super) const fn counters<K, V, S: Size>() -> usize {
    tiling::<K, V, S>().threads / WARP_SIZE * RADIX + DIGIT_WARPS
}

/// Zeroes the counters of the thread's warp.
#[inline(always)]
pub(super) fn clear_counters(thread: &Thread, counters: Shared<u32>) {
    let packets = warp_counters(thread, counters).cast::<Packet<u32>>();
    unroll!(row in 0..RADIX / Packet::<u32>::LEN / WARP_SIZE => {
        packets.set(row * WARP_SIZE + thread.warp().lane(), Packet::zeroed());
    });
    thread.warp().sync();
}

#[inline(always)]
fn warp_counters<'a>(thread: &Thread, counters: Shared<'a, u32>) -> Shared<'a, u32> {
    counters.slice(thread.warp().index() * RADIX, RADIX)
}

/// The keys of one digit in the sorted tile.
#[derive(Clone, Copy, Default)]
pub(super) struct Run {
    pub start: u32,
    pub len: u32,
}

/// A thread's keys in one pass, in a block of at least [`RADIX`] threads.
pub(super) struct Tile<'a, K, V, S> {
    thread: &'a Thread<'a>,
    rows: &'a Rows<K, V, S>,
    pass: Pass,
    counters: Shared<'a, u32>,
    keys: Column<K>,
}

impl<'a, K: Integer, V, S: Size> Tile<'a, K, V, S> {
    const WARPS: usize = tiling::<K, V, S>().threads / WARP_SIZE;

    /// `counters` must have been [cleared](clear_counters).
    #[inline(always)]
    pub fn new(
        thread: &'a Thread<'a>,
        rows: &'a Rows<K, V, S>,
        pass: Pass,
        counters: Shared<'a, u32>,
        mut keys: Column<K>,
    ) -> Self {
        if pass.folds::<K>() {
            rows.each(
                #[inline(always)]
                |row| keys[row] = pass.order.fold(keys[row]),
            );
        }
        Self {
            thread,
            rows,
            pass,
            counters,
            keys,
        }
    }

    /// Counts the digits. Each of the first [`RADIX`] threads gets the run of the digit that has
    /// its rank in the order, and calls `announce` with the run's length as soon as that is known.
    #[inline(always)]
    pub fn count(&self, announce: impl FnOnce(u32)) -> Run {
        let Self {
            thread,
            pass,
            counters,
            ..
        } = *self;
        let (rank, warp, own) = (
            thread.thread_idx().x,
            thread.warp(),
            warp_counters(thread, counters),
        );
        self.rows.each(
            #[inline(always)]
            |row| {
                own.atomic_add(pass.digit(thread, self.keys[row]), 1, Relaxed);
            },
        );
        thread.sync_threads();

        let (digit, totals) = (pass.digit_at::<K>(rank), counters.skip(Self::WARPS * RADIX));
        let (mut run, mut in_earlier_warps) = (Run::default(), [0; 32]);
        if rank < RADIX {
            unroll!(w in 0..Self::WARPS => {
                in_earlier_warps[w] = run.len;
                run.len += counters.get(w * RADIX + digit);
            });
            announce(run.len);
            let end = warp.inclusive_scan(run.len, u32::wrapping_add);
            if warp.lane() == WARP_SIZE - 1 {
                totals.set(warp.index(), end);
            }
            run.start = end - run.len;
        }
        thread.sync_threads();
        if rank < RADIX {
            unroll!(w in 0..DIGIT_WARPS - 1 => {
                let total = totals.get(w);
                run.start += if (w as u32) < warp.index() as u32 { total } else { 0 };
            });
            unroll!(w in 0..Self::WARPS => { counters.set(w * RADIX + digit, run.start + in_earlier_warps[w]) });
        }
        thread.sync_threads();
        run
    }

    /// Writes the keys, sorted by the digit, to `sorted`. Returns their places if they have values.
    #[inline(always)]
    pub fn reorder(self, sorted: Shared<K>) -> Packed<2> {
        let (thread, warp) = (self.thread, self.thread.warp());
        let (own, mut places) = (warp_counters(thread, self.counters), Packed::ZERO);
        let (lanes_below, lanes_above) =
            (!(u32::MAX << warp.lane()), (u32::MAX - 1) << warp.lane());
        // The shuffle hides that these are the digits of `count`, which ptxas would keep and spill.
        let index = warp.shuffle(self.pass.index as u32, 0) as usize;
        let pass = Pass { index, ..self.pass };
        self.rows.each(
            #[inline(always)]
            |row| {
                let digit = pass.digit(thread, self.keys[row]);
                let peers = warp.match_byte(digit as u32);
                let place = own.get(digit) + (peers & lanes_below).count_ones();
                warp.sync();
                if peers & lanes_above == 0 {
                    own.set(digit, place + 1);
                }
                warp.sync();
                sorted.set_clamped(place, self.keys[row]);
                if has_values::<V>() {
                    places.set(thread, row, place);
                }
            },
        );
        places
    }
}
