//! A warp's part of a tile: which elements it keeps, and packing them in shared memory.
//!
//! The part has rows of a run to each lane. A lane's marks are a word, with a nibble to a row.

use super::BLOCK;
use crate::collective::staged::{Staged, Tiling};
use crate::hardware::unroll::{closure, rolled};
use crate::iter::widths::{Widths, fitting, fitting_power, min};
use crate::iter::{Runs, Yields};
use crate::lookback::LookBack;
use crate::simt::run::{MAX_RUN, RunLen, Slots, Wide};
use crate::{Pod, Shared, WARP_SIZE, Warp, unroll};
use core::marker::PhantomData;

/// As many as a word has nibbles.
const ROWS: usize = 8;

/// A thread's runs in a tile of columns `R` that gives items `T`.
pub struct SelectTiling<R, T>(PhantomData<(R, T)>);

impl<R: Runs, T> RunLen for SelectTiling<R, T> {
    const LEN: usize = {
        let widths = R::WIDTHS.and(Widths::of(size_of::<T>()));
        fitting_power(size_of::<T>(), 16 * ROWS, min(4, widths.run_len()))
    };
}

impl<R: Runs, T> Tiling for SelectTiling<R, T> {
    const ROWS: usize = fitting(Self::LEN * size_of::<T>(), 16 * ROWS, ROWS);
}

impl<R: Runs, T> SelectTiling<R, T> {
    pub const TILE_LEN: usize = BLOCK * Self::ROWS * Self::LEN;
    pub const SHARED: usize = LookBack::shared_len::<u64>() + Self::TILE_LEN * size_of::<T>() / 4;
}

pub struct Part<'a, T, G> {
    warp: Warp<'a>,
    pub staged: Staged<'a, T, G>,
    marks: u32,
    counts: Counts,
}

/// How many elements each row keeps: a byte to a row, in one word for the even rows and one for
/// the odd, so that two scans serve all eight.
#[derive(Clone, Copy)]
struct Counts {
    in_earlier_lanes: [u32; 2],
    in_row: [u32; 2],
}

/// All items of a dense pipeline's part. They are parked before any is marked, so that no load waits
/// for the registers that a predicate takes.
pub struct Unmarked<'a, T, G> {
    warp: Warp<'a>,
    staged: Staged<'a, T, G>,
    start: usize,
    len: usize,
}

impl<'a, T: Pod, G: Tiling> Unmarked<'a, T, G> {
    /// The part that begins at `start` of the pipeline's `len` elements.
    #[inline(always)]
    pub fn load(
        warp: Warp<'a>,
        shared: Shared<'a, u32>,
        pipeline: &impl Yields<T>,
        (start, len): (usize, usize),
    ) -> Self {
        let staged = Staged::new(warp, shared);
        staged.load_all(pipeline, (start, len), T::zeroed());
        Self {
            warp,
            staged,
            start,
            len,
        }
    }

    /// The marks of the lane's items for which `keeps(index, item)` holds.
    #[inline(always)]
    pub fn marks(&self, keeps: impl Fn(usize, &T) -> bool) -> u32 {
        let (is_whole, mut marks) = (self.start + Staged::<T, G>::LEN <= self.len, 0);
        let mut mark_row = closure(
            #[inline(always)]
            |row| {
                let first = self.start + (row * WARP_SIZE + self.warp.lane()) * G::LEN;
                let run = self.staged.run(row);
                unroll!(k in 0..G::LEN => {
                    let is_kept = (is_whole || first + k < self.len) && keeps(first + k, &run[k]);
                    marks |= u32::from(is_kept) << (4 * row + k);
                });
            },
        );
        if is_whole {
            unroll!(row in 0..G::ROWS => { mark_row(row) });
        } else if self.start < self.len {
            rolled(G::ROWS, mark_row);
        }
        marks
    }

    /// The part that keeps the items with these `marks`.
    #[inline(always)]
    pub fn marked(self, marks: u32) -> Part<'a, T, G> {
        Part::new(self.warp, self.staged, marks)
    }
}

impl<'a, T: Pod, G: Tiling> Part<'a, T, G> {
    /// The items of the part that begins at the first of `elements`, of as many as the second.
    #[inline(always)]
    pub fn load(
        warp: Warp<'a>,
        shared: Shared<'a, u32>,
        pipeline: &impl Yields<T>,
        elements: (usize, usize),
    ) -> Self {
        let (staged, mut marks) = (Staged::new(warp, shared), 0);
        staged.load(pipeline, elements, T::zeroed(), |row, k| {
            marks |= 1 << (4 * row + k)
        });
        Self::new(warp, staged, marks)
    }

    #[inline(always)]
    fn new(warp: Warp<'a>, staged: Staged<'a, T, G>, marks: u32) -> Self {
        Self {
            warp,
            staged,
            marks,
            counts: Counts::new(warp, marks),
        }
    }

    /// Moves the marked items to the front and the others after them, both in order.
    #[inline(always)]
    pub fn split(&self) {
        let mut runs = [[T::zeroed(); MAX_RUN]; ROWS];
        unroll!(row in 0..G::ROWS => { runs[row] = self.staged.run(row) });
        self.warp.sync();
        let (items, kept, mut packed) = (Wide(self.staged.elements()), self.kept(), 0);
        unroll!(row in 0..G::ROWS => {
            let mut front = packed + of_row(self.counts.in_earlier_lanes, row);
            unroll!(k in 0..G::LEN => {
                let index = ((row * WARP_SIZE + self.warp.lane()) * G::LEN + k) as u32;
                let marked = (self.marks >> (4 * row + k)) & 1 != 0;
                let place = if marked { front } else { kept + index - front };
                items.set(place.min(Staged::<T, G>::LEN as u32 - 1) as usize, runs[row][k]);
                front += u32::from(marked);
            });
            packed += of_row(self.counts.in_row, row);
        });
        self.warp.sync();
    }

    /// How many items the warp has.
    #[inline(always)]
    pub fn kept(&self) -> u32 {
        let mut total = 0;
        unroll!(row in 0..G::ROWS => { total += of_row(self.counts.in_row, row) });
        total
    }

    /// Row by row, moves the items to the front, which is never past the row just read.
    #[inline(always)]
    pub fn pack(&self) {
        let mut packed = 0;
        unroll!(row in 0..G::ROWS => {
            let run = self.staged.run(row);
            self.warp.sync();
            let place = packed + of_row(self.counts.in_earlier_lanes, row);
            // One check covers the run, and the `min` only lets the compiler see that it holds.
            let first = (place as usize).min(Staged::<T, G>::LEN - G::LEN);
            let (target, mut written) = (Wide(self.staged.elements().slice(first, G::LEN)), 0);
            unroll!(k in 0..G::LEN => {
                let marked = (self.marks >> (4 * row + k)) & 1 != 0;
                if marked {
                    target.set(written, run[k]);
                }
                written += usize::from(marked);
            });
            packed += of_row(self.counts.in_row, row);
        });
    }
}

impl Counts {
    #[inline(always)]
    fn new(warp: Warp, marks: u32) -> Self {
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
}

#[inline(always)]
fn of_row(counts: [u32; 2], row: usize) -> u32 {
    (counts[row % 2] >> (row / 2 * 8)) & 0xff
}
