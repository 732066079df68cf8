//! What a launch needs, as its terminal's type tells it.

use super::Outcome;
use crate::iter::Runs;
use crate::{Shape, lookback, reduce};

/// The most bytes in a value that passes between threads.
pub(super) const MAX_VALUE_BYTES: usize = 128;

/// The most bytes in one element of each column together. A thread of the emulator has room for
/// runs of them on its stack, which an unoptimised build copies many times.
const MAX_ELEMENT_BYTES: usize = 1024;

/// Refuses columns `R` whose elements are too large.
pub(super) const fn check_elements<R: Runs>() {
    assert!(
        R::WIDTHS.total <= MAX_ELEMENT_BYTES,
        "the elements of a pipeline's sources and outputs have at most 1024 bytes together; index the slice from a range instead, as in `(0..x.len()).gpu_iter().map(|i| x[i][0])`"
    );
}

/// A terminal, with the types that it works on.
pub trait Terminal {
    const NEEDS: Needs;
}

/// Which plan and scratch a launch gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Algorithm {
    Map,
    Reduce,
    Scan,
    Select,
    Partition,
    Runs,
    SegmentReduce,
    SegmentScan,
    Groups,
    Sort,
    Scatter,
}

/// All that the host must know of a function's kernel.
#[derive(Clone, Copy)]
pub struct Needs {
    pub algorithm: Algorithm,
    pub block: usize,
    pub min_blocks: usize,
    pub shared_len: usize,
    /// The elements in a tile.
    pub tile_len: usize,
    /// The elements in a segment of a short reduction.
    pub(super) short_len: usize,
    /// The segments to aim for in a long reduction.
    pub(super) segments: usize,
    /// The elements in a tile of a map, or of a phase that is one.
    pub(super) map_tile_len: usize,
    /// The bytes of the widest column's elements, or of the items that the algorithm moves.
    pub widest: usize,
    /// The words in a total.
    pub words: usize,
}

/// The needs of a function with this `body`, which is not called.
pub const fn needs<A, R, T: Terminal>(_body: impl FnOnce(A) -> Outcome<R, T> + Copy) -> Needs {
    T::NEEDS
}

impl Needs {
    /// What the other needs differ from.
    pub(super) const NONE: Self = Self {
        algorithm: Algorithm::Map,
        block: 0,
        min_blocks: 0,
        shared_len: 0,
        tile_len: 0,
        short_len: 0,
        segments: reduce::SEGMENTS,
        map_tile_len: 0,
        widest: 0,
        words: 0,
    };

    /// The shape of a map over `len` elements.
    pub fn map_shape(self, len: usize) -> Shape {
        Shape::new(len.div_ceil(self.map_tile_len).max(1), self.block)
    }

    /// The plan of a reduction of `len` elements, and the `u64`s of its scratch.
    pub fn reduce_plan(self, len: usize) -> (reduce::Plan, usize) {
        let plan = reduce::Plan::with_tiles(
            len,
            (self.tile_len, self.short_len),
            self.widest,
            self.segments,
        );
        (plan, plan.scratch_for_words(self.words))
    }

    /// The same for a scan or a selection, unless it has too many tiles.
    pub fn look_back_plan(self, len: usize) -> Option<(lookback::Plan, usize)> {
        let plan = lookback::Plan::new(len, self.tile_len, self.block)?;
        Some((plan, plan.scratch_for_words(self.words)))
    }
}
