//! A warp's part of a tile: which elements it keeps, and packing them in shared memory.
//!
//! The part has rows of a packet to each lane. A lane's marks are a word, with a nibble to a row.

use crate::collective::staged::Staged;
use crate::{In, Out, Packet, Pod, Shared, WARP_SIZE, Warp, unroll};

/// As many as a word has nibbles.
pub const ROWS: usize = 8;

#[derive(Clone, Copy)]
pub struct Part<'a, T> {
    warp: Warp<'a>,
    staged: Staged<'a, T, ROWS>,
    /// The indices in the input of the part's first element, and of the input's last.
    start: usize,
    last: usize,
}

/// How many elements each row keeps: a byte to a row, in one word for the even rows and one for
/// the odd, so that two scans serve all eight.
#[derive(Clone, Copy)]
pub struct Counts {
    in_earlier_lanes: [u32; 2],
    in_row: [u32; 2],
}

impl<'a, T: Pod> Part<'a, T> {
    const ROW_LEN: usize = WARP_SIZE * Packet::<T>::LEN;
    pub const LEN: usize = ROWS * Self::ROW_LEN;

    /// The elements from `start` on of an `input` that is not empty.
    #[inline(always)]
    pub fn load(warp: Warp<'a>, shared: Shared<'a, u32>, input: In<T>, start: usize) -> Self {
        let (staged, last) = (Staged::new(warp, shared), input.len() - 1);
        // Padding with the last element lets a predicate run with no branch.
        staged.load(input.skip(start), input.get(last));
        Self {
            warp,
            staged,
            start,
            last,
        }
    }

    /// Marks the lane's elements that are not padding.
    #[inline(always)]
    pub fn present(self) -> u32 {
        let all = 0x1111_1111 * ((1 << Packet::<T>::LEN) - 1);
        let len = (self.last + 1).saturating_sub(self.start);
        if len >= Self::LEN {
            return all;
        }
        let in_last_row = (len % Self::ROW_LEN).saturating_sub(self.warp.lane() * Packet::<T>::LEN);
        all & ((1u64 << (len / Self::ROW_LEN * 4 + in_last_row.min(4))) - 1) as u32
    }

    /// Marks the lane's elements for which `keep(index, value)` holds.
    #[inline(always)]
    pub fn mark(self, keep: impl Fn(usize, T) -> bool) -> u32 {
        let (first, mut marks) = (self.start + self.warp.lane() * Packet::<T>::LEN, 0);
        unroll!(row in 0..ROWS => {
            let packet = self.staged.column().get(row * WARP_SIZE);
            unroll!(k in 0..Packet::<T>::LEN => {
                let index = (first + row * Self::ROW_LEN + k).min(self.last);
                marks |= u32::from(keep(index, packet.get(k))) << (4 * row + k);
            });
        });
        marks
    }

    /// Row by row, moves what is marked to the front, which is never past the row just read.
    #[inline(always)]
    pub fn pack(self, marks: u32, counts: Counts) {
        let mut packed = 0;
        unroll!(row in 0..ROWS => {
            let packet = self.staged.column().get(row * WARP_SIZE);
            self.warp.sync();
            let place = packed + of_row(counts.in_earlier_lanes, row);
            // One check covers the packet, and the `min` only lets the compiler see that it holds.
            let first = (place as usize).min(Self::LEN - Packet::<T>::LEN);
            let (target, mut written) = (self.staged.elements().slice(first, Packet::<T>::LEN), 0);
            unroll!(k in 0..Packet::<T>::LEN => {
                let marked = (marks >> (4 * row + k)) & 1 != 0;
                if marked {
                    target.set(written, packet.get(k));
                }
                written += usize::from(marked);
            });
            packed += of_row(counts.in_row, row);
        });
    }

    /// Writes the `kept` elements at the front to `output`, from `start` on.
    #[inline(always)]
    pub fn store(self, output: Out<T>, start: u64, kept: u32) {
        let target = output.slice(start as usize, kept as usize);
        self.staged.store_elements(target, start as u32 % 32);
    }
}

impl Counts {
    #[inline(always)]
    pub fn new(warp: Warp, marks: u32) -> Self {
        let in_pairs = marks - ((marks >> 1) & 0x5555_5555);
        let in_nibbles = (in_pairs & 0x3333_3333) + ((in_pairs >> 2) & 0x3333_3333);
        let (even, odd) = (in_nibbles & 0x0f0f_0f0f, (in_nibbles >> 4) & 0x0f0f_0f0f);
        let through_even = warp.inclusive_scan(even, |a, b| a + b);
        let through_odd = warp.inclusive_scan(odd, |a, b| a + b);
        Self {
            in_earlier_lanes: [through_even - even, through_odd - odd],
            in_row: warp.shuffle([through_even, through_odd], WARP_SIZE - 1),
        }
    }

    #[inline(always)]
    pub fn total(self) -> u32 {
        let mut total = 0;
        unroll!(row in 0..ROWS => { total += of_row(self.in_row, row) });
        total
    }
}

#[inline(always)]
fn of_row(counts: [u32; 2], row: usize) -> u32 {
    (counts[row % 2] >> (row / 2 * 8)) & 0xff
}
