//! A block's tile of `a` or of `b`: who loads each unit, and where it lies in shared memory.
//!
//! Both are a number of lines, which are rows of `a` and columns of `b`, that run along `inner`.
//! Shared memory holds all the lines' elements for one `k` side by side.

use super::tiling::TILINGS;
use super::unit::Unit;
use crate::Packet;

/// The two operands.
pub const A: usize = 0;
pub const B: usize = 1;

/// The threads along a line that are enough to read whole sectors of memory.
const COALESCED: usize = 8;

/// The layout of one operand's tiles.
#[derive(Clone, Copy)]
pub struct Panel {
    pub lines: usize,
    pub depth: usize,
    /// Whether neighbours in global memory lie along a line, if the kernel is made for one answer.
    pub is_along: Option<bool>,
    threads: usize,
    /// The elements in a unit.
    unit: usize,
    /// The threads that share a line when they load along it.
    pub per_line: usize,
    /// The elements in a gap in shared memory, and the values of `k` from one gap to the next.
    gap: usize,
    between_gaps: usize,
}

impl Panel {
    /// That of `operand`, in a kernel for dense matrices or for any.
    pub const fn of<U: Unit>(tiling: usize, operand: usize, is_dense: bool) -> Self {
        let tile = TILINGS[tiling];
        let lines = if operand == A { tile.rows } else { tile.cols };
        let (units, least) = (tile.depth / U::LEN, tile.threads() / lines);
        let most = if least > COALESCED { least } else { COALESCED };
        let per_line = if units < most { units } else { most };
        // Gaps of one packet put a warp's stores in different banks when it loads along lines.
        let (gap, between_gaps) = match is_dense && operand == B {
            true => (0, 1),
            false => (Packet::<U::Sum>::LEN, per_line * U::LEN / COALESCED),
        };
        assert!((lines * units).is_multiple_of(tile.threads()));
        assert!(tile.run.is_multiple_of(between_gaps));
        Self {
            lines,
            depth: tile.depth,
            is_along: if is_dense { Some(operand == A) } else { None },
            threads: tile.threads(),
            unit: U::LEN,
            per_line,
            gap,
            between_gaps,
        }
    }

    /// The shared elements that hold a tile of `a` and one of `b`. A block has two such stages.
    pub const fn stage_len<U: Unit>(tiling: usize, is_dense: bool) -> usize {
        Self::of::<U>(tiling, A, is_dense).len() + Self::of::<U>(tiling, B, is_dense).len()
    }

    /// The shared elements that hold a tile.
    pub const fn len(self) -> usize {
        self.start(self.depth)
    }

    /// Where the elements for `k` start in shared memory.
    #[inline(always)]
    pub const fn start(self, k: usize) -> usize {
        k * self.lines + k / self.between_gaps * self.gap
    }

    /// The units that a thread loads.
    pub const fn units(self) -> usize {
        self.lines * self.depth / self.unit / self.threads
    }

    /// How many of those are in one line, when it loads along lines.
    pub const fn units_in_line(self) -> usize {
        self.depth / self.unit / self.per_line
    }

    /// The line and `k` of the first unit of thread `rank`.
    #[inline(always)]
    pub const fn first(self, is_along: bool, rank: usize) -> (usize, usize) {
        let across = self.lines / self.unit;
        match is_along {
            true => (rank / self.per_line, rank % self.per_line * self.unit),
            false => (rank % across * self.unit, rank / across),
        }
    }

    /// The lines and values of `k` from a thread's first unit to its unit `n`.
    #[inline(always)]
    pub const fn offset(self, is_along: bool, n: usize) -> (usize, usize) {
        let (i, j) = (n / self.units_in_line(), n % self.units_in_line());
        match is_along {
            true => (
                i * (self.threads / self.per_line),
                j * self.per_line * self.unit,
            ),
            false => (0, n * (self.threads * self.unit / self.lines)),
        }
    }
}
