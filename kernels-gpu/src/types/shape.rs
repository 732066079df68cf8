//! Launch shapes.

use crate::hardware::Dim3;

/// The grid and block of a launch: CUDA's `<<<grid, block>>>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Shape {
    /// Blocks in the grid.
    pub grid: Dim3,
    /// Threads in each block.
    pub block: Dim3,
}

impl Shape {
    /// Exactly this grid and block. Each is a number, a pair or a triple.
    pub fn new(grid: impl Into<Dim3>, block: impl Into<Dim3>) -> Self {
        Self {
            grid: grid.into(),
            block: block.into(),
        }
    }

    /// The smallest grid of such blocks with a thread for every element, and at least one block.
    pub fn covering(elements: impl Into<Dim3>, block: impl Into<Dim3>) -> Self {
        let (elements, block) = (elements.into(), block.into());
        let blocks = |elements: usize, threads: usize| elements.div_ceil(threads.max(1)).max(1);
        let grid = Dim3::new(
            blocks(elements.x, block.x),
            blocks(elements.y, block.y),
            blocks(elements.z, block.z),
        );
        Self { grid, block }
    }
}
