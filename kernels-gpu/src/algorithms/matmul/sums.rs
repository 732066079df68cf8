//! A thread's part of `c`, held in registers.
//!
//! Its rows and columns come in groups of up to a packet, interleaved with those of the other
//! lanes, so that a warp reads neighbouring packets of shared memory.

use super::panel::{A, B, Panel};
use super::product::Product;
use super::tiling::{TILINGS, Tiling};
use super::unit::Unit;
use crate::hardware::unroll::rolled;
use crate::{Number, Out, Packet, Shared, WARP_SIZE, Zeroable, unroll};
use core::marker::PhantomData;

/// The most rows or columns that a thread sums.
const MAX: usize = 16;

/// The running sums of one thread.
pub struct Sums<T, U, const TILING: usize, const DENSE: bool> {
    sums: [[T; MAX]; MAX],
    /// A column of `a` and a row of `b` that are not yet in the sums. Staying one step behind hides
    /// the wait for shared memory.
    pending: [[T; MAX]; 2],
    /// The thread's first row and column in the tile.
    row: usize,
    col: usize,
    unit: PhantomData<U>,
}

impl<T: Number, U: Unit<Sum = T>, const TILING: usize, const DENSE: bool>
    Sums<T, U, TILING, DENSE>
{
    const TILE: Tiling = TILINGS[TILING];
    const A: Panel = Panel::of::<U>(TILING, A, DENSE);
    const B: Panel = Panel::of::<U>(TILING, B, DENSE);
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
        let (x, y) = match Self::ACROSS / 2 {
            0 => (0, lane),
            pairs => (
                lane % 2 + lane / 4 % pairs * 2,
                lane / 2 % 2 + lane / (4 * pairs) * 2,
            ),
        };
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
        let run = Self::TILE.run;
        let a_span = Self::A.start(run - 1) + Self::row_offset(Self::ROWS - 1) + 1;
        let b_span = Self::B.start(run - 1) + Self::col_offset(Self::COLS - 1) + 1;
        let mut done = 0u32;
        while done < (Self::TILE.depth / run) as u32 {
            let a = Groups::new(a, Self::ROWS, self.row, done, Self::A.start(run), a_span);
            let b = Groups::new(b, Self::COLS, self.col, done, Self::B.start(run), b_span);
            unroll!(k in 0..Self::TILE.run => {
                let mut next: [[T; MAX]; 2] = Zeroable::zeroed();
                unroll!(i in 0..Self::ROWS / group::<T>(Self::ROWS) => {
                    let i = i * group::<T>(Self::ROWS);
                    a.read(Self::A.start(k) + Self::row_offset(i), &mut next[0], i);
                });
                unroll!(j in 0..Self::COLS / group::<T>(Self::COLS) => {
                    let j = j * group::<T>(Self::COLS);
                    b.read(Self::B.start(k) + Self::col_offset(j), &mut next[1], j);
                });
                self.add_pending();
                self.pending = next;
            });
            done += 1;
        }
    }

    /// Updates the thread's elements of `c`, whose rows are whole units. The tile's corner is at `corner`.
    #[inline(always)]
    pub fn store_units(&mut self, product: &Product, c: Out<U>, corner: (usize, usize)) {
        self.add_pending();
        unroll!(i in 0..Self::ROWS => {
            unroll!(j in 0..Self::COLS => { self.sums[i][j] = product.term(self.sums[i][j]) });
        });
        // No load can pass a store, so all the loads come first.
        if product.beta != 0.0 {
            self.each_unit(
                product,
                c,
                corner,
                #[inline(always)]
                |row, index, sums, j| {
                    let old = row.get(index);
                    unroll!(k in 0..U::LEN => {
                        sums[j + k] = product.add_old(sums[j + k], old.element(k, product.output));
                    });
                },
            );
        }
        self.each_unit(
            product,
            c,
            corner,
            #[inline(always)]
            |row, index, sums, j| {
                row.set(
                    index,
                    U::gather(
                        product.output,
                        #[inline(always)]
                        |k| sums[j + k],
                    ),
                );
            },
        );
    }

    /// Calls `visit` with each of the thread's units in `c`, its row of sums, and its first column there.
    #[inline(always)]
    fn each_unit(
        &mut self,
        product: &Product,
        c: Out<U>,
        (top, left): (usize, usize),
        visit: impl Fn(Out<U>, usize, &mut [T; MAX], usize),
    ) {
        let (pitch, len) = (product.c.row / U::LEN, product.cols / U::LEN);
        let first = ((left + self.col) / U::LEN).min(len);
        let start = (top + self.row) * pitch + first;
        unroll!(i in 0..Self::ROWS => {
            if top + self.row + Self::row_offset(i) < product.rows {
                let rest = c.slice(start + Self::row_offset(i) * pitch, len - first);
                unroll!(unit in 0..Self::COLS / U::LEN => {
                    let index = Self::col_offset(unit * U::LEN) / U::LEN;
                    if index < rest.len() {
                        visit(rest, index, &mut self.sums[i], unit * U::LEN);
                    }
                });
            }
        });
    }

    /// The same for a `c` of single elements with any strides. To keep the code short, a loop stores the
    /// first row of sums and moves the others up.
    #[inline(always)]
    pub fn store_elements<E: Unit<Sum = T>>(
        &mut self,
        product: &Product,
        c: Out<E>,
        (top, left): (usize, usize),
    ) {
        self.add_pending();
        let (top, left) = (top + self.row, left + self.col);
        rolled(
            Self::ROWS,
            #[inline(always)]
            |i| {
                let row = top + Self::row_offset(i);
                if row < product.rows {
                    let place = |j| {
                        let col = left + Self::col_offset(j);
                        (col < product.cols).then_some(product.c.offset(0, row, col))
                    };
                    let mut values = self.sums[0];
                    unroll!(j in 0..Self::COLS => {
                        if let Some(place) = place(j) {
                            values[j] = product.scaled(values[j], || c.get(place).element(0, product.output));
                        }
                    });
                    unroll!(j in 0..Self::COLS => {
                        if let Some(place) = place(j) {
                            c.set(place, E::gather(product.output, |_| values[j]));
                        }
                    });
                }
                unroll!(i in 0..Self::ROWS - 1 => { self.sums[i] = self.sums[i + 1] });
            },
        );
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
