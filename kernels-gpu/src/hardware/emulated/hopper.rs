//! Hopper's barriers, copy engine and products of shared tiles, on a CPU.
//!
//! Each takes effect at once. The emulator's checks treat it as going on until it is waited for.

use super::Core;
use crate::hardware::machine::{Signal, WarpOp};
use crate::hardware::tiled::{MapLayout, MappedBox, ROW_BYTES, STORED_ROWS, swizzled};
use crate::hardware::{Background, Half, MAX_SUMS, Space};
use core::{array, ops::Range};

/// What a tensor map says.
pub type Map = MapLayout;

/// The side of a slab of 16-bit floats, and the bytes of that, which is the largest box.
const SIDE: usize = ROW_BYTES / 2;
const SLAB_BYTES: usize = SIDE * ROW_BYTES;

/// For each packet of a box of `rows` that lies in the matrix, its global address and its bytes in the box.
fn packets(mapped: MappedBox, rows: usize) -> impl Iterator<Item = (u64, Range<usize>)> {
    let (MapLayout { lens, strides, .. }, size) = (mapped.map, mapped.element_bytes);
    let [left, top, matrix] = mapped.corner.map(|index| index as usize);
    assert!(
        (left * size).is_multiple_of(16),
        "a box must start on a packet"
    );
    (0..rows * ROW_BYTES).step_by(16).filter_map(move |offset| {
        let (row, col) = (top + offset / ROW_BYTES, left + offset % ROW_BYTES / size);
        (col < lens[0] && row < lens[1] && matrix < lens[2]).then(|| {
            let element = matrix * strides[1] + row * strides[0] + col;
            let (start, bytes) = (swizzled(offset), ((lens[0] - col) * size).min(16));
            (mapped.start + (element * size) as u64, start..start + bytes)
        })
    })
}

impl Core<'_> {
    pub(crate) unsafe fn tensor_map<const INDEX: usize>(self, layout: MapLayout) -> Map {
        layout
    }

    pub(crate) fn prefetch_map(self, _: Map) {}

    pub(crate) fn elect(self) -> bool {
        self.thread_idx().x.is_multiple_of(32)
    }

    pub(crate) fn set_registers<const COUNT: usize>(self, _grows: bool) {}

    #[track_caller]
    pub(crate) fn sync_cluster(self) {
        self.sync_threads();
    }

    pub(crate) fn fence_background(self) {}

    #[track_caller]
    pub(crate) unsafe fn barrier_init(self, barrier: u64, arrivals: usize) {
        (self.machine).barrier_init(self.access(Space::Shared, barrier), arrivals);
    }

    #[track_caller]
    pub(crate) unsafe fn barrier_expect(self, barrier: u64, bytes: usize) {
        (self.machine).barrier_arrive(self.access(Space::Shared, barrier), bytes);
    }

    #[track_caller]
    pub(crate) unsafe fn barrier_arrive<const BLOCKS: usize>(self, barrier: u64, lane: usize) {
        if lane < BLOCKS {
            let barrier = self.in_block::<BLOCKS>(lane, barrier);
            (self.machine).barrier_arrive(self.access(Space::Shared, barrier), 0);
        }
    }

    #[track_caller]
    pub(crate) unsafe fn barrier_wait(self, barrier: u64, parity: u32) {
        (self.machine).barrier_wait(self.access(Space::Shared, barrier), parity);
    }

    #[track_caller]
    pub(crate) unsafe fn load_box<const BLOCKS: usize>(self, slab: MappedBox, barrier: u64) {
        let rows = ROW_BYTES / slab.element_bytes;
        let bytes = &mut [0; SLAB_BYTES][..rows * ROW_BYTES];
        for (address, place) in packets(slab, rows) {
            (self.machine).load(self.access(Space::ReadOnly, address), &mut bytes[place]);
        }
        for block in 0..BLOCKS {
            let signal = Signal::Barrier(self.in_block::<BLOCKS>(block, barrier));
            let access = self.access(Space::Shared, self.in_block::<BLOCKS>(block, slab.shared));
            self.machine.store_in_background(signal, access, bytes);
        }
    }

    #[track_caller]
    pub(crate) unsafe fn store_box(self, stored: MappedBox) {
        let mut bytes = [0; STORED_ROWS * ROW_BYTES];
        let access = self.access(Space::Shared, stored.shared);
        (self.machine).load_in_background(Background::Stores, access, &mut bytes);
        for (address, place) in packets(stored, STORED_ROWS) {
            (self.machine).store(self.access(Space::Global, address), &bytes[place]);
        }
    }

    #[track_caller]
    pub(crate) unsafe fn start_product<
        const COLS: usize,
        const A_ACROSS: bool,
        const B_ACROSS: bool,
    >(
        self,
        half: Half,
        (a, b): (u64, u64),
        sums: &mut [f32; MAX_SUMS],
    ) {
        let (core, rank) = (self.called_from_here(), self.thread_idx().x);
        core.machine.meet_warp(WarpOp::Vote, 0, core.site());
        let slab = |address| {
            let (mut slab, access) = ([0; SLAB_BYTES], core.access(Space::Shared, address));
            (core.machine).load_in_background(Background::Products, access, &mut slab);
            slab
        };
        let line = |slab: &[u8; SLAB_BYTES], across: bool, index: usize| -> [f32; SIDE] {
            array::from_fn(|k| {
                let (row, col) = if across { (k, index) } else { (index, k) };
                let at = swizzled(row * ROW_BYTES + 2 * col);
                half.widen(u16::from_le_bytes([slab[at], slab[at + 1]]))
            })
        };
        let (a, top) = (slab(a), rank / 32 % 4 * 16 + rank % 32 / 4);
        let rows = [top, top + 8].map(|row| line(&a, A_ACROSS, row));
        for (index, sums) in sums[..COLS / 2].chunks_mut(SIDE / 2).enumerate() {
            let b = slab(b + (index * SLAB_BYTES) as u64);
            for own in 0..SIDE / 4 {
                let col = line(&b, B_ACROSS, own / 2 * 8 + rank % 4 * 2 + own % 2);
                for (lower, row) in rows.iter().enumerate() {
                    let sum = &mut sums[own / 2 * 4 + lower * 2 + own % 2];
                    // A product of two such floats is exact in an `f64`.
                    let add = |sum, (&a, &b)| (f64::from(sum) + f64::from(a) * f64::from(b)) as f32;
                    *sum = row.iter().zip(&col).fold(*sum, add);
                }
            }
        }
    }

    pub(crate) fn zero_sums<const COLS: usize>(self) -> [f32; MAX_SUMS] {
        [0.0; MAX_SUMS]
    }

    pub(crate) fn finish_products<const COLS: usize>(self, _: &mut [f32; MAX_SUMS]) {}

    /// The same place as the shared `address` in another `block` of a cluster of `BLOCKS`.
    fn in_block<const BLOCKS: usize>(self, block: usize, address: u64) -> u64 {
        let block = (BLOCKS > 1).then_some(block);
        address - self.machine.shared_base(None) + self.machine.shared_base(block)
    }
}
