//! Sorts a block's tile by one digit, from registers into shared memory.
//!
//! Each warp holds a contiguous part of the tile as rows of 32 keys, and has a counter for each
//! digit. [`Tile::count`] fills the counters, [`Tile::scan`] turns them into places in the tile,
//! and [`Tile::reorder`] hands those out in the order of the keys, which keeps the sort stable.

use super::digit::{Pass, RADIX};
use super::{Size, has_values, tiling};
use crate::view::{Readable, View};
use crate::{Integer, Ordering::Relaxed, Packet, Pod, Shared, Thread, WARP_SIZE, Zeroable, unroll};
use core::marker::PhantomData;

/// The most rows of any tiling. Those that a tiling leaves unused take no registers.
pub(super) const MOST_ROWS: usize = 32;

/// The counters that a block of `threads` needs.
pub(super) const fn counters(threads: usize) -> usize {
    threads / WARP_SIZE * RADIX
}

/// A thread's keys and values.
pub(super) struct Tile<'a, K, V, S> {
    thread: &'a Thread<'a>,
    pass: Pass,
    /// The rows in use, which are fewer than the tiling has only in a lone block.
    rows: usize,
    counters: Shared<'a, u32>,
    keys: [K; MOST_ROWS],
    values: [V; MOST_ROWS],
    size: PhantomData<S>,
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

impl<'a, K: Integer, V: Pod, S: Size> Tile<'a, K, V, S> {
    const ROWS: usize = tiling::<K, V, S>().rows;

    /// Reads the tile at the start of `keys` and `values`, and pads it to whole `rows`.
    #[inline(always)]
    pub fn load<M: Readable>(
        thread: &'a Thread<'a>,
        pass: Pass,
        rows: usize,
        counters: Shared<'a, u32>,
        keys: View<K, M>,
        values: View<V, M>,
    ) -> Self {
        let mut keys = Self::load_rows(thread, keys, rows, pass.padding());
        let values = if has_values::<V>() {
            Self::load_rows(thread, values, rows, V::zeroed())
        } else {
            [V::zeroed(); MOST_ROWS]
        };
        if pass.folds::<K>() {
            unroll!(row in 0..Self::ROWS => { keys[row] = pass.order.fold(keys[row]) });
        }
        Self {
            thread,
            pass,
            rows,
            counters,
            keys,
            values,
            size: PhantomData,
        }
    }

    /// Counts the digits into cleared counters. Returns to thread `place` of the first [`RADIX`]
    /// how many keys have the digit with that place in the order, and 0 to the others.
    #[inline(always)]
    pub fn count(&self) -> u32 {
        let (thread, own) = (self.thread, warp_counters(self.thread, self.counters));
        unroll!(row in 0..Self::ROWS => {
            if row < self.rows {
                own.atomic_add(self.pass.digit(thread, self.keys[row]), 1, Relaxed);
            }
        });
        thread.sync_threads();
        let mut total = 0;
        self.for_each_counter(
            #[inline(always)]
            |counter| total += self.counters.get(counter),
        );
        total
    }

    /// Takes the result of [`count`](Self::count), and returns where those keys start in the
    /// sorted tile. `scratch` needs a word for each warp.
    #[inline(always)]
    pub fn scan(&self, count: u32, scratch: Shared<u32>) -> u32 {
        let start = self
            .thread
            .block()
            .exclusive_scan(count, 0, u32::wrapping_add, scratch);
        let mut next = start;
        self.for_each_counter(
            #[inline(always)]
            |counter| {
                let count = self.counters.get(counter);
                self.counters.set(counter, next);
                next += count;
            },
        );
        self.thread.sync_threads();
        start
    }

    /// Writes the tile, sorted by the digit, to `keys` and `values`.
    #[inline(always)]
    pub fn reorder(self, keys: Shared<K>, values: Shared<V>) {
        let (thread, own) = (self.thread, warp_counters(self.thread, self.counters));
        let (warp, last) = (thread.warp(), keys.len() as u32 - 1);
        let (lanes_below, lanes_above) =
            (!(u32::MAX << warp.lane()), (u32::MAX - 1) << warp.lane());
        unroll!(row in 0..Self::ROWS => {
            if row < self.rows {
                let digit = self.pass.digit(thread, self.keys[row]);
                let peers = warp.match_byte(digit as u32);
                let place = own.get(digit) + (peers & lanes_below).count_ones();
                warp.sync();
                if peers & lanes_above == 0 {
                    own.set(digit, place + 1);
                }
                warp.sync();
                // No place is past `last`. Saying so is cheaper than the bounds check.
                let place = place.min(last) as usize;
                keys.set(place, self.keys[row]);
                if has_values::<V>() {
                    values.set(place, self.values[row]);
                }
            }
        });
    }

    /// The thread's elements of the tile at the start of `rest`, with `fill` past its end.
    #[inline(always)]
    fn load_rows<T: Pod>(
        thread: &Thread,
        rest: View<T, impl Readable>,
        rows: usize,
        fill: T,
    ) -> [T; MOST_ROWS] {
        let (warp, len) = (thread.warp(), thread.block_dim().x * Self::ROWS);
        let mut elements = [fill; MOST_ROWS];
        if rest.len() >= len {
            let (tile, first) = (
                rest.slice(0, len),
                warp.index() * Self::ROWS * WARP_SIZE + warp.lane(),
            );
            unroll!(row in 0..Self::ROWS => { elements[row] = tile.get(first + row * WARP_SIZE) });
        } else {
            let own = rest.skip(warp.index() * rows * WARP_SIZE + warp.lane());
            unroll!(row in 0..Self::ROWS => {
                if row < rows {
                    elements[row] = own.get_or(row * WARP_SIZE, fill);
                }
            });
        }
        elements
    }

    /// Visits each warp's counter of the digit whose place in the order is the thread's number.
    #[inline(always)]
    fn for_each_counter(&self, mut visit: impl FnMut(usize)) {
        let place = self.thread.thread_idx().x;
        if place < RADIX {
            let digit = self.pass.digit_at::<K>(place);
            unroll!(warp in 0..tiling::<K, V, S>().threads / WARP_SIZE => { visit(warp * RADIX + digit) });
        }
    }
}
