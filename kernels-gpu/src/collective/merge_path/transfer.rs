//! Filling a tile from global memory, and copying it back.

use super::{BLOCK, MAX_OWN_LEN, Tile};
use crate::hardware::unroll::{opaque, rolled};
use crate::iter::{Sink, Source};
use crate::simt::run::{Slots, Wide};
use crate::{Pod, WARP_SIZE, unroll};
use core::ops::Range;

/// The rows that move together where a tile moves in a loop.
const AT_ONCE: usize = 4;

impl<T: Pod, F: Fn(&T, &T) -> bool> Tile<'_, T, F> {
    /// Fills a place. The `min` only lets the compiler drop the check.
    #[inline(always)]
    pub fn set(&self, place: u32, item: T) {
        self.slots
            .set(place.min(Self::LEN as u32 - 1) as usize, item);
    }

    /// Fills the tile with `a` and then `b`, each given with its length. A thread takes every
    /// `BLOCK`-th place. Only a nearly full tile loads at once, as ptxas keeps few conditional loads
    /// in flight.
    #[inline(always)]
    pub fn load<S: Source<Item = T>>(&self, (a, a_len): (S, u32), (b, b_len): (S, u32)) {
        let rank = self.thread.thread_idx().x as u32;
        let (a_first, b_first) = (rank.min(a_len), rank.saturating_sub(a_len).min(b_len));
        let (a_len, b_len) = ((a_len - a_first) as usize, (b_len - b_first) as usize);
        let (a, b) = (
            a.part(a_first as usize, a_len),
            b.part(b_first as usize, b_len),
        );
        let len = a_len + b_len;
        if Self::OWN_LEN > 1 && len > Self::LEN - 2 * BLOCK {
            let (last, mut items) = (Self::LEN - BLOCK, [T::zeroed(); MAX_OWN_LEN]);
            let is_there = |row: usize| row * BLOCK < last || last < len;
            let slots = Wide(self.slots.0.slice(rank as usize, last + 1));
            unroll!(row in 0..Self::OWN_LEN => {
                if is_there(row) {
                    items[row] = a.read_joined(b, row * BLOCK);
                }
            });
            unroll!(row in 0..Self::OWN_LEN => { slots.set(row * BLOCK, a.decode(items[row])) });
            return;
        }
        rolled(
            len.div_ceil(AT_ONCE * BLOCK),
            #[inline(always)]
            |round| {
                let (last, mut items) = ((len as u32 - 1) / BLOCK as u32, [T::zeroed(); AT_ONCE]);
                let place = |row: usize| last.min((round * AT_ONCE + row) as u32) * BLOCK as u32;
                unroll!(row in 0..AT_ONCE => { items[row] = a.read_joined(b, place(row) as usize) });
                unroll!(row in 0..AT_ONCE => { self.set(rank + place(row), a.decode(items[row])) });
            },
        );
    }

    /// Fills the tile with the `inputs`, each given with its length. A warp reads from only one of them,
    /// so all its addresses are a constant apart.
    #[inline(always)]
    pub fn fill<S: Source<Item = T>, const WAYS: usize>(&self, inputs: [(S, u32); WAYS]) {
        const fn rows(len: usize, ways: usize) -> usize {
            len.div_ceil(BLOCK - (ways - 1) * WARP_SIZE)
        }
        let (warp, share) = (
            self.thread.warp(),
            (rows(Self::LEN, WAYS) * WARP_SIZE) as u32,
        );
        let ((mut source, mut len), mut start, mut first) =
            (inputs[0], 0, warp.index() as u32 * share);
        unroll!(next in 0..WAYS => {
            if next > 0 && first >= len {
                (start, first) = (start + len, first - opaque(len + share - 1) / share * share);
                (source, len) = inputs[next];
            }
        });
        let first = (first + warp.lane() as u32).min(len);
        let left = opaque(len - first);
        let (source, mut items) = (
            source.part(first as usize, left as usize),
            [T::zeroed(); 32],
        );
        unroll!(row in 0..rows(Self::LEN, WAYS) => {
            if row * WARP_SIZE < left as usize {
                items[row] = source.read(row * WARP_SIZE);
            }
        });
        // This keeps ptxas from waiting for some loads before it starts the others.
        warp.sync();
        if left > 0 {
            let last = (left - 1) & !31;
            let slots = Wide(
                self.slots
                    .0
                    .slice((start + first) as usize, last as usize + 1),
            );
            unroll!(back in 0..rows(Self::LEN, WAYS) => {
                let row = rows(Self::LEN, WAYS) - 1 - back;
                slots.set(last.min((row * WARP_SIZE) as u32) as usize, source.decode(items[row]));
            });
        }
    }

    /// Copies the items at some `places` to the start of `sink`.
    #[inline(always)]
    pub fn store(&self, places: Range<u32>, sink: impl Sink<Item = T>) {
        let len = places.end - places.start;
        let (slots, sink) = (
            self.slots.0.slice(places.start as usize, len as usize),
            sink.window(0, len as usize),
        );
        let (mut place, reach) = (self.thread.thread_idx().x, (AT_ONCE - 1) * BLOCK + 1);
        while place + reach <= len as usize {
            let (slots, sink) = (Wide(slots.slice(place, reach)), sink.window(place, reach));
            unroll!(row in 0..AT_ONCE => { sink.put(row * BLOCK, slots.get(row * BLOCK)) });
            place = opaque(place as u32 + (AT_ONCE * BLOCK) as u32) as usize;
        }
        while place < len as usize {
            sink.put(place, Wide(slots).get(place));
            place = opaque((place + BLOCK) as u32) as usize;
        }
    }
}
