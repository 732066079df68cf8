//! Moves a thread's packets of a tile, whatever the view's alignment and however little is left.
//!
//! Packet `p` of a thread is packet `first + p * step` of the tile. Which elements a thread gets
//! never depends on alignment, so neither does the order of float operations.

use crate::view::{Readable, View};
use crate::{Packet, Pod, Zeroable, unroll};

/// Where a thread's `PACKETS` packets lie in a tile.
#[derive(Clone, Copy)]
pub(crate) struct Layout<const PACKETS: usize> {
    first: usize,
    step: usize,
    threads: usize,
}

impl<const PACKETS: usize> Layout<PACKETS> {
    /// Each group of `group` neighbouring threads (a warp, or the block) takes a contiguous part
    /// of the tile, and sweeps it in coalesced rows.
    #[inline(always)]
    pub fn new(rank: usize, group: usize, threads: usize) -> Self {
        Self {
            first: rank / group * group * PACKETS + rank % group,
            step: group,
            threads,
        }
    }

    /// The elements in a whole tile.
    #[inline(always)]
    pub fn len<T: Pod>(self) -> usize {
        self.threads * PACKETS * Packet::<T>::LEN
    }

    /// The place in the tile of element `k` of the thread's packet `p`.
    #[inline(always)]
    pub fn index<T: Pod>(self, p: usize, k: usize) -> usize {
        (self.first + p * self.step) * Packet::<T>::LEN + k
    }

    /// The tile at the start of `rest` as packets, if it is whole and aligned.
    #[inline(always)]
    pub fn whole<'a, T: Pod, M: Readable>(
        self,
        rest: View<'a, T, M>,
    ) -> Option<View<'a, Packet<T>, M>> {
        rest.whole_packets(self.len::<T>())
    }

    /// The thread's packets of a [`whole`](Self::whole) tile.
    #[inline(always)]
    pub fn load_whole<T: Pod>(self, tile: View<Packet<T>, impl Readable>) -> [Packet<T>; PACKETS] {
        let mut packets = [Packet::zeroed(); PACKETS];
        unroll!(p in 0..PACKETS => { packets[p] = tile.get(self.first + p * self.step) });
        packets
    }

    /// The thread's packets of the tile at the start of `rest`, with `fill` past its end.
    #[inline(always)]
    pub fn load<T: Pod>(self, rest: View<T, impl Readable>, fill: T) -> [Packet<T>; PACKETS] {
        if let Some(tile) = self.whole(rest) {
            return self.load_whole(tile);
        }
        let mut packets = [Packet::zeroed(); PACKETS];
        unroll!(p in 0..PACKETS => {
            packets[p] = Packet::from_fn(#[inline(always)] |k| rest.get_or(self.index::<T>(p, k), fill));
        });
        packets
    }
}
