//! Stable merging and sorting of a block's tile in shared memory.
//!
//! A thread finds by a binary search where its stretch of the output begins in the two inputs, and
//! merges from there. No comparison sees padding.

use super::indices::partition_point;
use crate::hardware::unroll::rolled;
use crate::iter::widths::fitting;
use crate::iter::{Sink, Source};
use crate::simt::run::{Slots, Wide};
use crate::{Pod, Shared, Thread, WARP_SIZE, unroll};
use core::ops::{Add, Range, Shr, Sub};

/// The threads in a block.
pub const BLOCK: usize = 512;
const MAX_OWN_LEN: usize = 17;

/// The items of so many `bytes` in a thread's stretch. An odd count keeps the lanes in different banks.
pub const fn own_len(bytes: usize) -> usize {
    (fitting(bytes, 88, MAX_OWN_LEN) - 1) | 1
}

/// The items of so many `bytes` in a tile.
pub const fn tile_len(bytes: usize) -> usize {
    BLOCK * own_len(bytes)
}

/// The `u32`s of shared memory for a tile.
pub const fn shared_len(bytes: usize) -> usize {
    tile_len(bytes) * bytes / 4
}

/// How many of the first `outputs` of a merge come from the first input. `comes_first(j, i)` says
/// whether item `j` of the second is less than item `i` of the first.
#[inline(always)]
pub fn split<N>((a_len, b_len): (N, N), outputs: N, comes_first: impl Fn(N, N) -> bool) -> N
where
    N: Copy + Ord + From<u8> + Add<Output = N> + Sub<Output = N> + Shr<u32, Output = N>,
{
    let possible = outputs - outputs.min(b_len)..outputs.min(a_len);
    partition_point(
        possible,
        #[inline(always)]
        |i| !comes_first(outputs - N::from(1) - i, i),
    )
}

/// A block's items, and their order.
pub struct Tile<'a, T, F> {
    thread: &'a Thread<'a>,
    slots: Wide<'a, T>,
    is_less: F,
}

impl<'a, T: Pod, F: Fn(&T, &T) -> bool> Tile<'a, T, F> {
    const OWN_LEN: usize = own_len(size_of::<T>());
    const LEN: usize = tile_len(size_of::<T>());

    #[inline(always)]
    pub fn new(thread: &'a Thread, shared: Shared<'a, u32>, is_less: F) -> Self {
        Self {
            thread,
            slots: Wide(shared.cast().slice(0, Self::LEN)),
            is_less,
        }
    }

    /// The item at `place`. The `min` only lets the compiler drop the check.
    #[inline(always)]
    pub fn get(&self, place: u32) -> T {
        self.slots.get(place.min(Self::LEN as u32 - 1) as usize)
    }

    #[inline(always)]
    pub fn set(&self, place: u32, item: T) {
        self.slots
            .set(place.min(Self::LEN as u32 - 1) as usize, item);
    }

    /// The running thread's share of `len` places is every `BLOCK`-th from its rank on. These are
    /// the first of them, and the places from there on.
    #[inline(always)]
    fn column(rank: usize, len: u32) -> (usize, usize) {
        (
            (rank as u32).min(len) as usize,
            len.saturating_sub(rank as u32) as usize,
        )
    }

    /// The places from `first` on that a thread's column has.
    #[inline(always)]
    fn slots_from(&self, first: usize) -> Wide<'a, T> {
        Wide(self.slots.0.slice(first, Self::LEN - BLOCK + 1))
    }

    /// Fills the tile with `a` and then `b`, each given with its length.
    ///
    /// A thread's registers take `a` from the first on and `b` from the last back, with the threads
    /// in reverse too. So the two never meet, and every address is a constant away from the first.
    #[inline(always)]
    pub fn load<S: Source<Item = T>>(&self, (a, a_len): (S, u32), (b, b_len): (S, u32)) {
        let (rank, last_row) = (self.thread.thread_idx().x, Self::OWN_LEN - 1);
        let ((a_first, a_left), (b_first, b_left)) = (
            Self::column(rank, a_len),
            Self::column(BLOCK - 1 - rank, b_len),
        );
        let (a, b, mut items) = (
            a.part(a_first, a_left),
            b.part(b_first, b_left),
            [T::zeroed(); MAX_OWN_LEN],
        );
        unroll!(row in 0..Self::OWN_LEN => {
            if row * BLOCK < a_left {
                items[row] = a.read(row * BLOCK);
            }
            if (last_row - row) * BLOCK < b_left {
                items[row] = b.read((last_row - row) * BLOCK);
            }
        });
        let (a_slots, b_slots) = (
            self.slots_from(rank),
            Wide(self.slots.0.slice(a_len as usize + b_first, b_left)),
        );
        unroll!(row in 0..Self::OWN_LEN => {
            let item = a.decode(items[row]);
            if row * BLOCK < a_left {
                a_slots.set(row * BLOCK, item);
            }
            if (last_row - row) * BLOCK < b_left {
                b_slots.set((last_row - row) * BLOCK, item);
            }
        });
    }

    /// Copies the items at some `places` to the start of `sink`.
    #[inline(always)]
    pub fn store(&self, places: Range<u32>, sink: impl Sink<Item = T>) {
        let (first, left) = Self::column(self.thread.thread_idx().x, places.end - places.start);
        let (slots, sink) = (
            Wide(self.slots.0.slice(places.start as usize + first, left)),
            sink.window(first, left),
        );
        unroll!(row in 0..Self::OWN_LEN => {
            if row * BLOCK < left {
                sink.put(row * BLOCK, slots.get(row * BLOCK));
            }
        });
    }

    /// Merges the sorted places `start..middle` and `middle..end`. All threads whose stretches they
    /// touch make the call, and meet in `sync`, which is also called before and not after.
    #[inline(always)]
    pub fn merge(&self, [start, middle, end]: [u32; 3], sync: impl Fn()) {
        let own = (self.thread.thread_idx().x * Self::OWN_LEN) as u32;
        let places = own.max(start)..(own + Self::OWN_LEN as u32).min(end);
        let is_active = start < middle && middle < end && !places.is_empty();
        let mut items = [T::zeroed(); MAX_OWN_LEN];
        sync();
        if is_active {
            let outputs = places.start - start;
            let from_a = split(
                (middle - start, end - middle),
                outputs,
                #[inline(always)]
                |j, i| (self.is_less)(&self.get(middle + j), &self.get(start + i)),
            );
            // An input that has run out shows some other item of the two, which is never taken.
            let last = (end - 1).min(Self::LEN as u32 - 1);
            let (mut i, mut j) = (start + from_a, middle + outputs - from_a);
            let (mut a, mut b) = (self.get(i.min(last)), self.get(j.min(last)));
            let sum = i + j;
            unroll!(k in 0..Self::OWN_LEN => {
                let takes_b = (j < end) & ((i >= middle) | (self.is_less)(&b, &a));
                items[k] = if takes_b { b } else { a };
                let taken = if takes_b { j } else { i } + 1;
                let next = self.get(taken.min(last));
                (j, a, b) = if takes_b { (taken, a, next) } else { (j, next, b) };
                i = sum + k as u32 + 1 - j;
            });
        }
        sync();
        if is_active {
            self.put_back(places, &items);
        }
    }

    #[inline(always)]
    fn put_back(&self, places: Range<u32>, items: &[T; MAX_OWN_LEN]) {
        let (first, len) = (places.start, places.end - places.start);
        if len == Self::OWN_LEN as u32 {
            let own = Wide(self.slots.0.slice(first as usize, Self::OWN_LEN));
            unroll!(k in 0..Self::OWN_LEN => { own.set(k, items[k]) });
        } else {
            unroll!(k in 0..Self::OWN_LEN => {
                if (k as u32) < len {
                    self.set(first + k as u32, items[k]);
                }
            });
        }
    }

    /// Sorts each segment among the first `len` items. Bit `k` of `heads` says that one begins at
    /// item `k` of the thread's stretch, and `segment_at(t)` is the one at the start of thread `t`'s.
    #[inline(always)]
    pub fn sort(&self, len: u32, heads: u32, segment_at: impl Fn(usize) -> Range<u32>) {
        let (thread, rank) = (self.thread, self.thread.thread_idx().x);
        thread.sync_threads();
        self.sort_stretch(len, heads);
        rolled(
            BLOCK.ilog2() as usize,
            #[inline(always)]
            |level| {
                let threads = 1 << level;
                let (width, partner) = (
                    (threads * Self::OWN_LEN) as u32,
                    rank & !(threads - 1) | threads,
                );
                let middle = (partner * Self::OWN_LEN) as u32;
                if width < len {
                    let segment = if middle < len {
                        segment_at(partner)
                    } else {
                        0..0
                    };
                    let places = [
                        segment.start.max(middle - width),
                        middle,
                        segment.end.min(middle + width),
                    ];
                    self.merge(
                        places,
                        #[inline(always)]
                        || match threads < WARP_SIZE {
                            true => thread.warp().sync(),
                            false => thread.sync_threads(),
                        },
                    );
                }
            },
        );
        thread.sync_threads();
    }

    /// An odd-even transposition sort, which is stable.
    #[inline(always)]
    fn sort_stretch(&self, len: u32, heads: u32) {
        let first = self.thread.thread_idx().x * Self::OWN_LEN;
        let own_len = len.saturating_sub(first as u32).min(Self::OWN_LEN as u32);
        let (own, walls) = (
            Wide(self.slots.0.slice(first, Self::OWN_LEN)),
            heads | u32::MAX << own_len,
        );
        let mut items = [T::zeroed(); MAX_OWN_LEN + 1];
        unroll!(k in 0..Self::OWN_LEN => {
            if (k as u32) < own_len {
                items[k] = own.get(k);
            }
        });
        rolled(
            Self::OWN_LEN.div_ceil(2),
            #[inline(always)]
            |_| {
                unroll!(parity in 0..2 => {
                    unroll!(pair in 0..Self::OWN_LEN / 2 => {
                        let k = 2 * pair + parity;
                        let (a, b) = (items[k], items[k + 1]);
                        let swaps = walls >> (k + 1) & 1 == 0 && (self.is_less)(&b, &a);
                        (items[k], items[k + 1]) = if swaps { (b, a) } else { (a, b) };
                    });
                });
            },
        );
        unroll!(k in 0..Self::OWN_LEN => { own.set(k, items[k]) });
    }
}
