//! Stable merging and sorting of a block's tile in shared memory.
//!
//! A thread finds by a binary search where its stretch of the output begins in the two inputs, and
//! merges from there. No comparison sees padding.

mod sort;
mod transfer;

use super::indices::partition_point;
use crate::hardware::unroll::{opaque, rolled};
use crate::iter::widths::fitting;
use crate::simt::run::{Slots, Wide};
use crate::{Pod, Shared, Thread, unroll};
use core::ops::{Add, Div, Mul, Shr, Sub};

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
///
/// It looks only at every `stride`-th item for as long as it can. Threads whose outputs are a stride
/// apart then share those items in the cache, or find them in different banks.
#[inline(always)]
pub fn split<N>(
    (a_len, b_len): (N, N),
    (outputs, stride): (N, N),
    comes_first: impl Fn(N, N) -> bool,
) -> N
where
    N: Copy + Ord + From<u8> + Shr<u32, Output = N>,
    N: Add<Output = N> + Sub<Output = N> + Mul<Output = N> + Div<Output = N>,
{
    let (least, most, one) = (outputs - outputs.min(b_len), outputs.min(a_len), N::from(1));
    let strides = partition_point(
        N::from(0)..(most - least) / stride,
        #[inline(always)]
        |n| {
            let taken = least + (n + one) * stride;
            !comes_first(outputs - taken, taken - one)
        },
    );
    let least = least + strides * stride;
    partition_point(
        least..most.min(least + stride - one),
        #[inline(always)]
        |i| !comes_first(outputs - one - i, i),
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
    const BYTES: u32 = size_of::<T>() as u32;

    #[inline(always)]
    pub fn new(thread: &'a Thread, shared: Shared<'a, u32>, is_less: F) -> Self {
        Self {
            thread,
            slots: Wide(shared.cast().slice(0, Self::LEN)),
            is_less,
        }
    }

    /// The item that begins so many `bytes` into the tile. Checks would be a third of a merge's work.
    ///
    /// # Safety
    /// One of the tile's places must begin there.
    #[inline(always)]
    unsafe fn at(&self, bytes: u32) -> T {
        // SAFETY: the caller's promise, and the tile starts on 16 bytes.
        unsafe { self.slots.slot_at(bytes) }.get(0)
    }

    /// Merges the sorted places `start..middle` and `middle..end`. All threads whose stretches they
    /// touch make the call, and meet in `sync`, which is also called before and not after.
    ///
    /// Unless there are `SEGMENTS`, a stretch begins at `start`, and no item that matters follows `end`
    /// in its stretch.
    #[inline(always)]
    pub fn merge<const SEGMENTS: bool>(&self, places: [u32; 3], sync: impl Fn()) {
        self.merge_at::<SEGMENTS>(self.thread.thread_idx().x * Self::OWN_LEN, places, sync);
    }

    /// Merges four sorted pieces, which end at these places and leave a stretch of the tile free.
    #[inline(always)]
    pub fn merge_four(&self, [a, b, c, d]: [u32; 4]) {
        let (own, own_len) = (
            self.thread.thread_idx().x as u32 * Self::OWN_LEN as u32,
            Self::OWN_LEN as u32,
        );
        rolled(
            2,
            #[inline(always)]
            |round| {
                let (own, places) = match round {
                    0 if own < b => (own, [0, a, b]),
                    0 => (own + b - b.next_multiple_of(own_len), [b, c, d]),
                    _ => (own, [0, b, d]),
                };
                self.merge_at::<true>(
                    own as usize,
                    places,
                    #[inline(always)]
                    || self.thread.sync_threads(),
                );
            },
        );
    }

    /// [`Self::merge`] by threads whose stretches begin at `own`.
    #[inline(always)]
    fn merge_at<const SEGMENTS: bool>(
        &self,
        own: usize,
        [start, middle, end]: [u32; 3],
        sync: impl Fn(),
    ) {
        let end = end.min(Self::LEN as u32);
        let places = start.max(own as u32)..end.min((own + Self::OWN_LEN) as u32);
        let is_active = (start < middle) & (middle < end) & !places.is_empty();
        let (mut items, size) = ([T::zeroed(); MAX_OWN_LEN], Self::BYTES);
        sync();
        if is_active {
            let outputs = places.start - start;
            let from_a = split(
                (middle - start, end - middle),
                (outputs, Self::OWN_LEN as u32),
                #[inline(always)]
                // SAFETY: whatever the order says, the search stays within the inputs.
                |j, i| unsafe {
                    (self.is_less)(&self.at((middle + j) * size), &self.at((start + i) * size))
                },
            );
            let (mut i, mut j) = ((start + from_a) * size, (middle + outputs - from_a) * size);
            let (middle, end) = (middle * size, end * size);
            // An input that has run out shows some other item of the two, which is never taken.
            // SAFETY: `i` stops at `middle`, `j` is read only before `end`, and both are within the tile.
            unsafe {
                let (mut a, mut b) = (self.at(i), self.at(j.min(end - size)));
                unroll!(k in 0..Self::OWN_LEN => {
                    let takes_b = (i >= middle) | (j < end) & (self.is_less)(&b, &a);
                    items[k] = if takes_b { b } else { a };
                    if takes_b { j += size } else { i += size }
                    if k + 1 < Self::OWN_LEN {
                        if !takes_b {
                            a = self.at(i);
                        }
                        if takes_b & (j < end) {
                            b = self.at(j);
                        }
                    }
                });
            }
        }
        sync();
        // A condition that LLVM knew would have it copy the barrier into both branches.
        if opaque(is_active.into()) != 0 {
            let (first, last) = match SEGMENTS {
                true => (places.start as usize, places.end - 1 - places.start),
                false => (own, Self::OWN_LEN as u32 - 1),
            };
            let own = Wide(self.slots.0.slice(first, last as usize + 1));
            // Those past the end go to the last place, before the item that belongs there.
            unroll!(back in 0..Self::OWN_LEN => {
                let k = Self::OWN_LEN - 1 - back;
                own.set(last.min(k as u32) as usize, items[k]);
            });
        }
    }
}
