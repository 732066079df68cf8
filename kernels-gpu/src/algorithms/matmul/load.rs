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
    bytes: In<'a, u8>,
    /// The thread's places in the second tile.
    starts: [usize; MAX],
    /// Those all lie in a window of this length, which moves by `step` until it meets the matrix's
    /// end. So one check, the same in every thread, covers all the loads of a step. These
    /// count bytes, or the compiler would add `next` to each start and then scale each sum.
    reach: usize,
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
    /// The units that share an address, which needs the distances between them to be constants.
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
        let bytes = matrix.cast();
        // With no second tile, `next` starts past any matrix, at a multiple of every unit.
        let (reach, next) = match steps {
            0 | 1 => (usize::MAX, 1 << 62),
            _ => (
                matrix.len().saturating_sub((steps - 2) * step) * size_of::<U>(),
                0,
            ),
        };
        let mut load = Self {
            bytes,
            starts: [0; MAX],
            // Any matrix holds a span of one unit, and the `min` then saves a comparison in each step.
            reach: if Self::SPAN == 1 {
                reach.min(bytes.len())
            } else {
                reach
            },
            next,
            step: step * size_of::<U>(),
            held: Zeroable::zeroed(),
            is_along,
            place: panel.start(k) + line,
        };
        assert!(load.reach / size_of::<U>() >= Self::SPAN);
        unroll!(n in 0..Self::UNITS => {
            let (lines_on, k_on) = panel.offset(is_along, n);
            let (line, k) = ((part.line + line + lines_on).min(last_line), k + k_on);
            load.starts[n] = strides.offset(part.batch, line, part.k + panel.depth - zeros + k) / U::LEN;
            let index = if k < zeros { usize::MAX } else { load.starts[n] - step };
            load.held[n] = matrix.get_or(index, U::zeroed());
        });
        load
    }

    /// Starts to load the next tile, if there is one.
    #[inline(always)]
    pub fn advance(&mut self) {
        if self.reach <= self.bytes.len() && self.next <= self.bytes.len() - self.reach {
            let rest = self.bytes.slice(self.next, self.reach).cast::<U>();
            unroll!(i in 0..Self::UNITS / Self::SHARING => {
                let first = i * Self::SHARING;
                let units = window(rest, self.starts[first], Self::SPAN);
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
        if U::LEN > 1 && !self.is_along {
            let offset = |n| Self::offset(false, n, 0) / U::LEN;
            let tile = window(
                tile.cast::<U>(),
                self.place / U::LEN,
                offset(Self::UNITS - 1) + 1,
            );
            return unroll!(n in 0..Self::UNITS => { tile.set(offset(n), self.held[n]) });
        }
        let mut values: [[U::Sum; 4]; MAX] = Zeroable::zeroed();
        unroll!(n in 0..Self::UNITS => {
            unroll!(k in 0..U::LEN => { values[n][k] = self.held[n].element(k, format) });
        });
        match self.is_along {
            true => self.store_elements(tile, true, &values),
            false => self.store_elements(tile, false, &values),
        }
    }

    #[inline(always)]
    fn store_elements(&self, tile: Shared<U::Sum>, is_along: bool, values: &[[U::Sum; 4]; MAX]) {
        let span = Self::offset(is_along, Self::UNITS - 1, U::LEN - 1) + 1;
        let tile = window(tile, self.place, span);
        unroll!(n in 0..Self::UNITS => {
            unroll!(k in 0..U::LEN => { tile.set(Self::offset(is_along, n, k), values[n][k]) });
        });
    }

    /// From `place` to that of the thread's unit `n`, and `k` further along its line.
    #[inline(always)]
    fn offset(is_along: bool, n: usize, k: usize) -> usize {
        let (lines_on, k_on) = Self::PANEL.offset(is_along, n);
        Self::PANEL.start(k_on + k) + lines_on
    }
}
