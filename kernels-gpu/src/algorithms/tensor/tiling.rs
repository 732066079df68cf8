//! The tile shapes, measured on Hopper. No choice here changes a result.

use crate::WARP_SIZE;
use crate::hardware::tiled::{ROW_BYTES, STORED_ROWS};
use crate::simt::hopper::{WARPGROUP, side};

/// How a product is divided among blocks and warps.
#[derive(Clone, Copy)]
pub struct Tiling {
    /// The rows of `c` that a block sums.
    pub rows: usize,
    /// Its columns.
    pub cols: usize,
    /// The warpgroups that multiply. One more copies.
    pub groups: usize,
    /// The blocks, one below the other, that share each copy of `b`.
    pub cluster: usize,
    /// The steps that shared memory holds. A step goes one slab along `inner`.
    pub stages: usize,
    /// The boxes' worth of shared memory through which each warp writes its sums.
    pub boxes: usize,
    /// A multiprocessor's nanoseconds for a step.
    pub step_cost: usize,
    /// Those for each tile besides.
    pub tile_cost: usize,
}

/// For `f64` and then for the 16-bit floats: large, medium and small products.
#[rustfmt::skip]
pub const TILINGS: [Tiling; 6] = [
    Tiling { rows: 128, cols: 128, groups: 2, cluster: 1, stages: 5, boxes: 3, step_cost: 1200, tile_cost: 3000 },
    Tiling { rows: 128, cols: 64, groups: 2, cluster: 1, stages: 6, boxes: 3, step_cost: 650, tile_cost: 1500 },
    Tiling { rows: 64, cols: 32, groups: 1, cluster: 1, stages: 8, boxes: 3, step_cost: 280, tile_cost: 800 },
    Tiling { rows: 128, cols: 256, groups: 2, cluster: 2, stages: 4, boxes: 2, step_cost: 640, tile_cost: 1500 },
    Tiling { rows: 128, cols: 128, groups: 2, cluster: 1, stages: 6, boxes: 2, step_cost: 370, tile_cost: 700 },
    Tiling { rows: 64, cols: 128, groups: 1, cluster: 2, stages: 8, boxes: 2, step_cost: 220, tile_cost: 600 },
];

impl Tiling {
    /// The threads in a block.
    pub const fn threads(self) -> usize {
        (self.groups + 1) * WARPGROUP
    }

    /// The warps that multiply.
    pub const fn warps(self) -> usize {
        self.groups * WARPGROUP / WARP_SIZE
    }

    /// The elements of a stage: the slabs of `a`, and then those of `b`.
    pub const fn stage_len<T>(self) -> usize {
        (self.rows + self.cols) * side::<T>()
    }

    /// The elements of all stages.
    pub const fn ring_len<T>(self) -> usize {
        self.stages * self.stage_len::<T>()
    }

    /// The sums that the boxes of all warps have room for.
    pub const fn staging_len<S>(self) -> usize {
        self.warps() * self.boxes * STORED_ROWS * ROW_BYTES / size_of::<S>()
    }

    /// How many clusters' tiles cover a matrix, down and across.
    #[inline(always)]
    pub const fn cover(self, rows: usize, cols: usize) -> (usize, usize) {
        (
            rows.div_ceil(self.rows * self.cluster),
            cols.div_ceil(self.cols),
        )
    }
}
