//! Sorting a tile: each thread sorts its stretch, and then the stretches are merged.

use super::{MAX_OWN_LEN, Tile};
use crate::hardware::unroll::rolled;
use crate::simt::run::{Slots, Wide};
use crate::{Pod, WARP_SIZE, unroll};
use core::ops::Range;

impl<T: Pod, F: Fn(&T, &T) -> bool> Tile<'_, T, F> {
    /// Sorts the first `len` items.
    #[inline(always)]
    pub fn sort(&self, len: u32) {
        let first = self.thread.thread_idx().x * Self::OWN_LEN;
        let own_len = len.saturating_sub(first as u32) as usize;
        self.thread.sync_threads();
        if own_len >= Self::OWN_LEN {
            self.sort_stretch(Self::OWN_LEN, 0);
        } else {
            self.insert(Wide(self.slots.0.slice(first, own_len)));
        }
        self.merge_stretches::<false>(len, len, |_| 0..len);
    }

    /// Sorts each segment among the first `len` items, of which none is longer than `longest`. Bit `k`
    /// of `heads` says that one begins at item `k` of the thread's stretch, and `segment_at(t)` is the
    /// one at the start of thread `t`'s.
    #[inline(always)]
    pub fn sort_segments(
        &self,
        (len, longest): (u32, u32),
        heads: u32,
        segment_at: impl Fn(usize) -> Range<u32>,
    ) {
        let first = self.thread.thread_idx().x * Self::OWN_LEN;
        let own_len = len.saturating_sub(first as u32).min(Self::OWN_LEN as u32);
        self.thread.sync_threads();
        self.sort_stretch(own_len as usize, heads | u32::MAX << own_len);
        self.merge_stretches::<true>(len, longest, segment_at);
    }

    /// Merges ever wider groups of sorted stretches. Once a group is twice as wide as any segment,
    /// one last round merges across all the borders that are left.
    #[inline(always)]
    fn merge_stretches<const SEGMENTS: bool>(
        &self,
        len: u32,
        longest: u32,
        segment_at: impl Fn(usize) -> Range<u32>,
    ) {
        let (thread, own_len) = (self.thread, Self::OWN_LEN as u32);
        let (rank, mut threads, mut is_last) = (thread.thread_idx().x as u32, 1, false);
        while threads * own_len < len {
            let partner = match is_last {
                true => (rank + threads) & !(2 * threads - 1),
                false => rank & !(threads - 1) | threads,
            };
            let (width, middle) = (threads * own_len, partner * own_len);
            let segment = if middle < len {
                segment_at(partner as usize)
            } else {
                0..0
            };
            let places = [
                segment.start.max(middle.saturating_sub(width)),
                middle,
                segment.end.min(middle + width),
            ];
            self.merge::<SEGMENTS>(
                places,
                #[inline(always)]
                || match threads < WARP_SIZE as u32 && !is_last {
                    true => thread.warp().sync(),
                    false => thread.sync_threads(),
                },
            );
            if is_last {
                break;
            }
            is_last = SEGMENTS && longest <= width + 1 && 2 * width < len;
            threads <<= u32::from(!is_last);
        }
        thread.sync_threads();
    }

    /// An odd-even transposition sort of the thread's `own_len` items, which is stable. None passes
    /// the start of an item that has a bit in `walls`.
    #[inline(always)]
    fn sort_stretch(&self, own_len: usize, walls: u32) {
        let first = self.thread.thread_idx().x * Self::OWN_LEN;
        let own = Wide(self.slots.0.slice(first, Self::OWN_LEN));
        let mut items = [T::zeroed(); MAX_OWN_LEN + 1];
        unroll!(k in 0..Self::OWN_LEN => {
            if k < own_len {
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

    /// An insertion sort, for the one stretch that is not full.
    #[inline(always)]
    fn insert(&self, own: Wide<T>) {
        rolled(
            own.0.len(),
            #[inline(always)]
            |mut place| {
                let item = own.get(place);
                while place > 0 && (self.is_less)(&item, &own.get(place - 1)) {
                    own.set(place, own.get(place - 1));
                    place -= 1;
                }
                own.set(place, item);
            },
        );
    }
}
