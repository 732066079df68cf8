//! Carries tiles of `a` and `b` from global memory through registers to shared memory.
//!
//! Edges cost the main loop nothing. Rows and columns past the edge repeat the last one, and their
//! sums are never stored. The partial step along `inner` comes first, behind zeros: those leave a
//! sum of +0 alone, whereas zeros at the end would change a sum of -0.

use super::panel::Panel;
use super::product::{Format, Strides};
use super::unit::Unit;
use crate::view::{Readable, View};
use crate::{In, Pod, Shared, Zeroable, unroll};

/// The most units of one matrix that a thread carries.
const MAX: usize = 32;

/// `view.slice(start, len)` for a slice that is in bounds or empty. The `min` removes the check,
/// since one that threads could fail separately slows all the code after it.
#[inline(always)]
fn window<U: Pod, M: Readable>(view: View<U, M>, start: usize, len: usize) -> View<U, M> {
    view.slice(start.min(view.len() - len), len)
}

/// The part of `a`, or of the transpose of `b`, that a block reads.
pub struct Part {
    pub strides: Strides,
    pub batch: usize,
    /// The block's first line, and the matrix's number of them.
    pub line: usize,
    pub lines: usize,
    /// Where the block starts along `inner`, and how far it goes.
    pub k: usize,
    pub len: usize,
}

/// A thread's share of each tile of one operand.
pub struct Load<'a, U, const TILING: usize, const OPERAND: usize, const DENSE: bool> {
    matrix: In<'a, U>,
    /// The thread's windows on the matrix start at its places in the second tile. They all have one
    /// length, so one check, the same in every thread, covers all the loads of a step.
    starts: [usize; MAX],
    len: usize,
    /// Where the next tile is in each window, and how far the one after is from that.
    next: usize,
    step: usize,
    held: [U; MAX],
    /// Whether neighbouring threads load along a line, or across the lines.
    is_along: bool,
    /// Where the thread's first element goes in the shared tile.
    place: usize,
}

impl<'a, U: Unit, const TILING: usize, const OPERAND: usize, const DENSE: bool>
    Load<'a, U, TILING, OPERAND, DENSE>
{
    const PANEL: Panel = Panel::of::<U>(TILING, OPERAND, DENSE);
    const UNITS: usize = Self::PANEL.units();
    /// The units that share a window, which needs the distances between them to be constants.
    const SHARING: usize = match Self::PANEL.is_along {
        Some(true) => Self::PANEL.units_in_line(),
        _ => 1,
    };
    /// From the first of those to the end of the last.
    const SPAN: usize = (Self::SHARING - 1) * Self::PANEL.per_line + 1;

    /// Loads the first tile.
    #[inline(always)]
    pub fn new(rank: usize, matrix: In<'a, U>, part: Part) -> Self {
        let (panel, strides) = (Self::PANEL, part.strides);
        let is_along = panel.is_along.unwrap_or(strides.col == 1);
        let (line, k) = panel.first(is_along, rank);
        let last_line = part.lines - if is_along { 1 } else { U::LEN };
        let (steps, zeros) = (
            part.len.div_ceil(panel.depth),
            part.len.wrapping_neg() % panel.depth,
        );
        let step = panel.depth / U::LEN * strides.col;
        let mut load = Self {
            matrix,
            starts: [0; MAX],
            len: if steps < 2 {
                0
            } else {
                (steps - 2) * step + Self::SPAN
            },
            next: 0,
            step,
            held: Zeroable::zeroed(),
            is_along,
            place: panel.start(k) + line,
        };
        assert!(load.len <= matrix.len());
        unroll!(n in 0..Self::UNITS => {
            let (lines_on, k_on) = panel.offset(is_along, n);
            let (line, k) = ((part.line + line + lines_on).min(last_line), k + k_on);
            load.starts[n] = strides.offset(part.batch, line, part.k + panel.depth - zeros + k) / U::LEN;
            if k >= zeros {
                load.held[n] = matrix.get_or(load.starts[n] - step, U::zeroed());
            }
        });
        load
    }

    /// Starts to load the next tile, if there is one.
    #[inline(always)]
    pub fn advance(&mut self) {
        if self.len >= Self::SPAN && self.next <= self.len - Self::SPAN {
            unroll!(i in 0..Self::UNITS / Self::SHARING => {
                let first = i * Self::SHARING;
                let units = window(self.matrix, self.starts[first], self.len).slice(self.next, Self::SPAN);
                unroll!(j in 0..Self::SHARING => {
                    self.held[first + j] = units.get(j * Self::PANEL.per_line);
                });
            });
        }
        self.next += self.step;
    }

    /// Writes the latest tile to `tile`.
    #[inline(always)]
    pub fn store(&self, tile: Shared<U::Sum>, format: Format) {
        match self.is_along {
            true => self.store_elements(tile, true, format),
            false if U::LEN == 1 => self.store_elements(tile, false, format),
            false => {
                let offset = |n| Self::offset(false, n, 0) / U::LEN;
                let tile = window(
                    tile.cast::<U>(),
                    self.place / U::LEN,
                    offset(Self::UNITS - 1) + 1,
                );
                unroll!(n in 0..Self::UNITS => { tile.set(offset(n), self.held[n]) });
            }
        }
    }

    #[inline(always)]
    fn store_elements(&self, tile: Shared<U::Sum>, is_along: bool, format: Format) {
        let span = Self::offset(is_along, Self::UNITS - 1, U::LEN - 1) + 1;
        let tile = window(tile, self.place, span);
        unroll!(n in 0..Self::UNITS => {
            unroll!(k in 0..U::LEN => {
                tile.set(Self::offset(is_along, n, k), self.held[n].element(k, format));
            });
        });
    }

    /// From `place` to that of the thread's unit `n`, and `k` further along its line.
    #[inline(always)]
    fn offset(is_along: bool, n: usize, k: usize) -> usize {
        let (lines_on, k_on) = Self::PANEL.offset(is_along, n);
        Self::PANEL.start(k_on + k) + lines_on
    }
}
