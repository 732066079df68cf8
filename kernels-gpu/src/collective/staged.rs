//! A warp's part of a tile, parked in shared memory.
//!
//! Shared memory holds more than the registers can, so more of the input is in flight while blocks
//! wait for their prefix. Whole, aligned parts move as packets, and others element by element.

use crate::view::{Readable, View};
use crate::{Out, Packet, Pod, Shared, WARP_SIZE, Warp, Zeroable, unroll};

/// `PACKETS` packets for each lane of a warp.
#[derive(Clone, Copy)]
pub(crate) struct Staged<'a, T, const PACKETS: usize> {
    warp: Warp<'a>,
    packets: Shared<'a, Packet<T>>,
}

impl<'a, T: Pod, const PACKETS: usize> Staged<'a, T, PACKETS> {
    /// The elements in a warp's part.
    pub const LEN: usize = WARP_SIZE * PACKETS * Packet::<T>::LEN;

    /// The running warp's share of `shared`.
    #[inline(always)]
    pub fn new(warp: Warp<'a>, shared: Shared<'a, u32>) -> Self {
        Self {
            warp,
            packets: shared
                .cast()
                .slice(warp.index() * WARP_SIZE * PACKETS, WARP_SIZE * PACKETS),
        }
    }

    #[inline(always)]
    pub fn packets(self) -> Shared<'a, Packet<T>> {
        self.packets
    }

    /// The packets from the running lane's first on. Its others follow `WARP_SIZE` apart.
    #[inline(always)]
    pub fn column(self) -> Shared<'a, Packet<T>> {
        self.column_of(self.packets)
    }

    /// One address then serves all of a lane's packets, which saves registers.
    #[inline(always)]
    fn column_of<'v, M: Readable>(self, rows: View<'v, Packet<T>, M>) -> View<'v, Packet<T>, M> {
        rows.slice(self.warp.lane(), (PACKETS - 1) * WARP_SIZE + 1)
    }

    #[inline(always)]
    pub fn elements(self) -> Shared<'a, T> {
        self.packets.cast()
    }

    /// Copies in the start of `rest`, with `fill` past its end.
    #[inline(always)]
    pub fn load(self, rest: View<T, impl Readable>, fill: T) {
        let lane = self.warp.lane();
        if let Some(source) = rest.whole_packets(Self::LEN) {
            let mut packets = [Packet::zeroed(); PACKETS];
            unroll!(p in 0..PACKETS => { packets[p] = self.column_of(source).get(p * WARP_SIZE) });
            unroll!(p in 0..PACKETS => { self.column().set(p * WARP_SIZE, packets[p]) });
        } else {
            for row in (0..Packet::<T>::LEN).map(|row| row * PACKETS * WARP_SIZE) {
                let (source, mut values) = (rest.skip(row + lane), [fill; PACKETS]);
                unroll!(p in 0..PACKETS => { values[p] = source.get_or(p * WARP_SIZE, fill) });
                unroll!(p in 0..PACKETS => { self.elements().set(row + lane + p * WARP_SIZE, values[p]) });
            }
        }
        self.warp.sync();
    }

    /// Copies out to the start of `rest`, as far as that goes.
    #[inline(always)]
    pub fn store(self, rest: Out<T>) {
        self.warp.sync();
        if let Some(target) = rest.whole_packets(Self::LEN) {
            let (source, target) = (self.column(), self.column_of(target));
            unroll!(p in 0..PACKETS => { target.set(p * WARP_SIZE, source.get(p * WARP_SIZE)) });
        } else {
            self.store_elements(rest.slice(0, rest.len().min(Self::LEN)), 0);
        }
    }

    /// Fills `target` from the front. If it starts `skew` elements into a row of 32, this lines
    /// the stores up with the cache.
    #[inline(always)]
    pub fn store_elements(self, target: Out<T>, skew: u32) {
        let source = self.elements().slice(0, target.len());
        let (len, mut i) = (
            target.len() as u32,
            (self.warp.lane() as u32).wrapping_sub(skew),
        );
        while (i as i32) < len as i32 {
            unroll!(_ in 0..4 => {
                if (i as usize) < target.len() {
                    target.set(i as usize, source.get(i as usize));
                }
                i = i.wrapping_add(32);
            });
        }
    }
}
