//! Carries tiles of `a` and `b` from global memory through registers to shared memory.
//!
//! Edges cost the main loop nothing. Rows and columns past the edge repeat the last one, and their
//! sums are never stored. The partial step along `inner` comes first, behind zeros: those leave a
//! sum of +0 alone, whereas zeros at the end would change a sum of -0.

use super::tiling::{TILINGS, Tiling};
use super::unit::Unit;
use crate::view::{Readable, View};
use crate::{In, Number, Pod, Shared, Zeroable, unroll};
use core::marker::PhantomData;

/// The most units of one matrix that a thread carries.
const MAX: usize = 32;

/// A thread's windows on a matrix, which start at its places in the second tile. They all have one
/// length, so one check, the same in every thread, covers all the loads of a step.
struct Windows<'a, U> {
    matrix: In<'a, U>,
    starts: [usize; MAX],
    len: usize,
    /// Where the next tile is in each window.
    next: usize,
}

impl<'a, U: Pod> Windows<'a, U> {
    #[inline(always)]
    fn new(matrix: In<'a, U>, len: usize) -> Self {
        assert!(len <= matrix.len());
        Self {
            matrix,
            starts: [0; MAX],
            len,
            next: 0,
        }
    }

    #[inline(always)]
    fn get(&self, index: usize) -> In<'a, U> {
        window(self.matrix, self.starts[index], self.len)
    }
}

/// `view.slice(start, len)` for a slice that is in bounds or empty. The `min` removes the check,
/// since one that threads could fail separately slows all the code after it.
#[inline(always)]
fn window<U: Pod, M: Readable>(view: View<U, M>, start: usize, len: usize) -> View<U, M> {
    view.slice(start.min(view.len() - len), len)
}

/// A thread's share of each tile of `a`.
pub struct LoadA<'a, T, U, const TILING: usize> {
    rows: Windows<'a, U>,
    held: [U; MAX],
    /// Where the thread's first element goes in the shared tile.
    place: usize,
    element: PhantomData<T>,
}

impl<'a, T: Number, U: Unit<T>, const TILING: usize> LoadA<'a, T, U, TILING> {
    const TILE: Tiling = TILINGS[TILING];
    /// The units in a row of the tile.
    const STEP: usize = Self::TILE.depth / U::LEN;
    /// The threads form a rectangle of this size, and sweep the tile with it.
    const ACROSS: usize = Self::TILE.a_across::<T, U>();
    const DOWN: usize = Self::TILE.threads() / Self::ACROSS;
    /// The thread's rows, and its units in each.
    const ROWS: usize = Self::TILE.rows / Self::DOWN;
    const UNITS: usize = Self::STEP / Self::ACROSS;
    /// From its first unit in a row to the end of its last.
    const SPAN: usize = Self::STEP - Self::ACROSS + 1;

    /// Loads the first tile of the rows from `top` on.
    #[inline(always)]
    pub fn new(rank: usize, a: In<'a, U>, top: usize, rows: usize, inner: usize) -> Self {
        let (y, x) = (rank / Self::ACROSS, rank % Self::ACROSS);
        let pitch = inner / U::LEN;
        let zeros = pitch.wrapping_neg() % Self::STEP;
        let mut load = Self {
            rows: Windows::new(
                a,
                (zeros + pitch + Self::SPAN).saturating_sub(2 * Self::STEP),
            ),
            held: Zeroable::zeroed(),
            place: Self::TILE.a_column::<T, U>(x * U::LEN) + y,
            element: PhantomData,
        };
        unroll!(i in 0..Self::ROWS => {
            let start = (top + y + i * Self::DOWN).min(rows - 1) * pitch;
            unroll!(j in 0..Self::UNITS => {
                let unit = x + j * Self::ACROSS;
                if unit >= zeros {
                    load.held[i * Self::UNITS + j] = a.get_or(start + unit - zeros, U::zeroed());
                }
            });
            load.rows.starts[i] = start + x + Self::STEP - zeros;
        });
        load
    }

    /// Starts to load the next tile, if there is one.
    #[inline(always)]
    pub fn advance(&mut self) {
        if self.rows.len >= Self::SPAN && self.rows.next <= self.rows.len - Self::SPAN {
            unroll!(i in 0..Self::ROWS => {
                let row = self.rows.get(i).slice(self.rows.next, Self::SPAN);
                unroll!(j in 0..Self::UNITS => {
                    self.held[i * Self::UNITS + j] = row.get(j * Self::ACROSS);
                });
            });
        }
        self.rows.next += Self::STEP;
    }

    /// Writes the latest tile to `tile`, transposed.
    #[inline(always)]
    pub fn store(&self, tile: Shared<T>) {
        let span = Self::offset(Self::ROWS - 1, Self::SPAN * U::LEN - 1) + 1;
        let tile = window(tile, self.place, span);
        unroll!(i in 0..Self::ROWS => {
            unroll!(j in 0..Self::UNITS => {
                unroll!(k in 0..U::LEN => {
                    let value = self.held[i * Self::UNITS + j].element(k);
                    tile.set(Self::offset(i, j * Self::ACROSS * U::LEN + k), value);
                });
            });
        });
    }

    /// From `place` to the thread's row `i`, `k` columns on.
    #[inline(always)]
    fn offset(i: usize, k: usize) -> usize {
        Self::TILE.a_column::<T, U>(k) + i * Self::DOWN
    }
}

/// A thread's share of each tile of `b`.
pub struct LoadB<'a, T, U, const TILING: usize> {
    units: Windows<'a, U>,
    /// From one tile to the next.
    step: usize,
    held: [U; MAX],
    rank: usize,
    element: PhantomData<T>,
}

impl<'a, T: Number, U: Unit<T>, const TILING: usize> LoadB<'a, T, U, TILING> {
    const TILE: Tiling = TILINGS[TILING];
    const THREADS: usize = Self::TILE.threads();
    /// The units in a row of the tile.
    const ACROSS: usize = Self::TILE.cols / U::LEN;
    /// The thread's units.
    const UNITS: usize = Self::TILE.depth * Self::ACROSS / Self::THREADS;

    /// Loads the first tile of the columns from `left` on.
    #[inline(always)]
    pub fn new(rank: usize, b: In<'a, U>, left: usize, inner: usize, cols: usize) -> Self {
        let (pitch, depth) = (cols / U::LEN, Self::TILE.depth);
        let (step, zeros) = (depth * pitch, inner.wrapping_neg() % depth);
        let mut load = Self {
            units: Windows::new(b, ((zeros + inner) * pitch + 1).saturating_sub(2 * step)),
            step,
            held: Zeroable::zeroed(),
            rank,
            element: PhantomData,
        };
        let col = (left / U::LEN + rank % Self::ACROSS).min(pitch - 1);
        unroll!(i in 0..Self::UNITS => {
            let k = rank / Self::ACROSS + i * (Self::THREADS / Self::ACROSS);
            load.units.starts[i] = (k + depth - zeros) * pitch + col;
            if k >= zeros {
                load.held[i] = b.get_or(load.units.starts[i] - step, U::zeroed());
            }
        });
        load
    }

    /// Starts to load the next tile, and says whether there is one.
    #[inline(always)]
    pub fn advance(&mut self) -> bool {
        let more = self.units.next < self.units.len;
        if more {
            unroll!(i in 0..Self::UNITS => { self.held[i] = self.units.get(i).get(self.units.next) });
        }
        self.units.next += self.step;
        more
    }

    /// Writes the latest tile to `tile`.
    #[inline(always)]
    pub fn store(&self, tile: Shared<T>) {
        let tile = tile
            .cast::<U>()
            .slice(self.rank, (Self::UNITS - 1) * Self::THREADS + 1);
        unroll!(i in 0..Self::UNITS => { tile.set(i * Self::THREADS, self.held[i]) });
    }
}
