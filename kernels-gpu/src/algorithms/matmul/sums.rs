//! A thread's part of `c`, held in registers.
//!
//! Its rows and columns come in groups of up to a packet, interleaved with those of the other
//! lanes, so that a warp reads neighbouring packets of shared memory.

use super::tiling::{TILINGS, Tiling};
use super::unit::Unit;
use crate::{Number, Out, Packet, Shared, WARP_SIZE, Zeroable, unroll};
use core::marker::PhantomData;

/// The most rows or columns that a thread sums.
const MAX: usize = 16;

/// The running sums of one thread.
pub struct Sums<T, U, const TILING: usize> {
    sums: [[T; MAX]; MAX],
    /// A column of `a` and a row of `b` that are not yet in the sums. Staying one step behind hides
    /// the wait for shared memory.
    pending: [[T; MAX]; 2],
    /// The thread's first row and column in the tile.
    row: usize,
    col: usize,
    unit: PhantomData<U>,
}

impl<T: Number, U: Unit<T>, const TILING: usize> Sums<T, U, TILING> {
    const TILE: Tiling = TILINGS[TILING];
    const ROWS: usize = Self::TILE.thread_rows;
    const COLS: usize = Self::TILE.thread_cols;
    /// The lanes of a warp form a rectangle of this size.
    const ACROSS: usize = Self::TILE.lanes_across;
    const DOWN: usize = WARP_SIZE / Self::ACROSS;

    /// Sums of zero for thread `rank` of the block.
    #[inline(always)]
    pub fn new(rank: usize) -> Self {
        let (warp, lane) = (rank / WARP_SIZE, rank % WARP_SIZE);
        let warps_across = Self::TILE.cols / (Self::ACROSS * Self::COLS);
        // Each four lanes form a square. Shared memory serves such pairs at twice the rate.
        let x = lane % 2 + lane / 4 % (Self::ACROSS / 2) * 2;
        let y = lane / 2 % 2 + lane / (2 * Self::ACROSS) * 2;
        Self {
            sums: Zeroable::zeroed(),
            pending: Zeroable::zeroed(),
            row: warp / warps_across * Self::DOWN * Self::ROWS + y * group::<T>(Self::ROWS),
            col: warp % warps_across * Self::ACROSS * Self::COLS + x * group::<T>(Self::COLS),
            unit: PhantomData,
        }
    }

    /// Adds the product of two shared tiles.
    #[inline(always)]
    pub fn add_product(&mut self, a: Shared<T>, b: Shared<T>) {
        let (run, cols) = (Self::TILE.run, Self::TILE.cols);
        let a_span = Self::a_column(run - 1) + Self::row_offset(Self::ROWS - 1) + 1;
        let b_span = (run - 1) * cols + Self::col_offset(Self::COLS - 1) + 1;
        let mut done = 0u32;
        while done < (Self::TILE.depth / run) as u32 {
            let a = Groups::new(a, Self::ROWS, self.row, done, Self::a_column(run), a_span);
            let b = Groups::new(b, Self::COLS, self.col, done, run * cols, b_span);
            unroll!(k in 0..Self::TILE.run => {
                let mut next: [[T; MAX]; 2] = Zeroable::zeroed();
                unroll!(i in 0..Self::ROWS / group::<T>(Self::ROWS) => {
                    let i = i * group::<T>(Self::ROWS);
                    a.read(Self::a_column(k) + Self::row_offset(i), &mut next[0], i);
                });
                unroll!(j in 0..Self::COLS / group::<T>(Self::COLS) => {
                    let j = j * group::<T>(Self::COLS);
                    b.read(k * cols + Self::col_offset(j), &mut next[1], j);
                });
                self.add_pending();
                self.pending = next;
            });
            done += 1;
        }
    }

    /// Finishes the sums, and writes those that lie in `c`. The tile's corner is at `top`, `left`.
    #[inline(always)]
    pub fn store(&mut self, c: Out<U>, (top, left): (usize, usize), rows: usize, cols: usize) {
        self.add_pending();
        let pitch = cols / U::LEN;
        let first = ((left + self.col) / U::LEN).min(pitch);
        unroll!(i in 0..Self::ROWS => {
            let row = top + self.row + Self::row_offset(i);
            if row < rows {
                let rest = c.slice(row * pitch + first, pitch - first);
                unroll!(unit in 0..Self::COLS / U::LEN => {
                    let (j, sums) = (unit * U::LEN, &self.sums[i]);
                    let index = Self::col_offset(j) / U::LEN;
                    if index < rest.len() {
                        rest.set(index, U::gather(#[inline(always)] |k| sums[j + k]));
                    }
                });
            }
        });
    }

    #[inline(always)]
    fn add_pending(&mut self) {
        let [a, b] = &self.pending;
        unroll!(i in 0..Self::ROWS => {
            unroll!(j in 0..Self::COLS => {
                // Going to and fro, each multiply-add reuses a factor of the one before.
                let j = if i.is_multiple_of(2) { j } else { Self::COLS - 1 - j };
                self.sums[i][j] = a[i].mul_add(b[j], self.sums[i][j]);
            });
        });
    }

    #[inline(always)]
    fn a_column(k: usize) -> usize {
        Self::TILE.a_column::<T, U>(k)
    }

    /// From the thread's first row to its row `i`.
    #[inline(always)]
    fn row_offset(i: usize) -> usize {
        let group = group::<T>(Self::ROWS);
        i / group * group * Self::DOWN + i % group
    }

    /// From the thread's first column to its column `j`.
    #[inline(always)]
    fn col_offset(j: usize) -> usize {
        let group = group::<T>(Self::COLS);
        j / group * group * Self::ACROSS + j % group
    }
}

/// How many of a thread's `count` rows or columns are neighbours.
#[inline(always)]
const fn group<T: Number>(count: usize) -> usize {
    if count < Packet::<T>::LEN {
        1
    } else {
        Packet::<T>::LEN
    }
}

/// The part of a shared tile that a thread reads in one run of the innermost loop.
enum Groups<'a, T> {
    Packets(Shared<'a, Packet<T>>),
    /// With the elements in a group. The assembler joins the loads of two `f64`s, whereas out of
    /// a packet it would copy each half of each one.
    Elements(Shared<'a, T>, usize),
}

impl<'a, T: Number> Groups<'a, T> {
    /// The `span` elements from `first + done * step` on, for a thread with `count` rows or columns.
    #[inline(always)]
    fn new(
        tile: Shared<'a, T>,
        count: usize,
        first: usize,
        done: u32,
        step: usize,
        span: usize,
    ) -> Self {
        let len = group::<T>(count);
        if len == 1 || size_of::<T>() == 8 {
            return Self::Elements(tile.slice(first + done as usize * step, span), len);
        }
        let (tile, span) = (tile.cast::<Packet<T>>(), span / len);
        let start = (first / len) as u32 + done * (step / len) as u32;
        // The `min` changes nothing, but is cheaper than a check where the compiler would keep one.
        Self::Packets(tile.slice(start.min((tile.len() - span) as u32) as usize, span))
    }

    /// Copies the group at element `offset` to `factors[first..]`.
    #[inline(always)]
    fn read(&self, offset: usize, factors: &mut [T; MAX], first: usize) {
        match *self {
            Self::Packets(packets) => {
                let packet = packets.get(offset / Packet::<T>::LEN);
                unroll!(k in 0..Packet::<T>::LEN => { factors[first + k] = packet.get(k) });
            }
            Self::Elements(elements, len) => unroll!(k in 0..Packet::<T>::LEN => {
                if k < len {
                    factors[first + k] = elements.get(offset + k);
                }
            }),
        }
    }
}
