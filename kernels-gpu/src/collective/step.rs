//! What tells the launches of one kernel apart, in an algorithm that takes several.
//!
//! A `#[gpu]` function is one kernel, so every phase that runs the user's code is a branch of it.

use kernels_gpu_macros::Pod;

/// Which part of an algorithm a launch does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod)]
#[repr(transparent)]
pub struct Phase(u64);

impl Phase {
    /// Each block works on its own part of the input.
    pub const TILES: Self = Self(0);
    /// Combines what the blocks have left.
    pub const FINISH: Self = Self(1);
    /// Gives the output its first values.
    pub const CLEAR: Self = Self(2);
    /// Writes the items to memory, for other kernels to work on.
    pub const STAGE: Self = Self(3);
    /// Each block works on its own part of the items that have been sorted.
    pub const SORTED: Self = Self(4);
    /// Finds where the tiles of a merge begin and end.
    pub const SPLIT: Self = Self(5);
    /// Merges those tiles.
    pub const MERGE: Self = Self(6);
    /// Adds what blocks have left of a group to the total that the block at its end has written.
    pub const CARRY: Self = Self(7);
}

/// A kernel's argument that says what this launch does.
#[derive(Clone, Copy, Debug, Default, Pod)]
#[repr(C)]
pub struct Step {
    /// The part of the algorithm.
    pub phase: Phase,
    /// The length of a chunk, the number of items that a sort keeps, or that of the carries.
    pub extent: usize,
    /// Which pass of a merge sort this is.
    pub pass: usize,
    /// Where in the spare memory some arrays begin, in `u64`s, or [`Self::OUTPUT`].
    pub arrays: [usize; 3],
}

impl Step {
    /// Stands for the output in [`Self::arrays`].
    pub const OUTPUT: usize = usize::MAX;

    /// A launch of `phase`.
    pub fn new(phase: Phase, extent: usize) -> Self {
        Self {
            phase,
            extent,
            ..Self::default()
        }
    }
}
