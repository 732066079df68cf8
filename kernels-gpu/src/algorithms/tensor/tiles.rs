//! The tiles that fall to a block. The host keeps every size, and the count of tiles, below 2^31.

use super::Tiling;
use crate::Thread;
use crate::matmul::Product;

/// Clusters go down this many rows before they go across, so that they meet in the L2 cache.
const BAND_ROWS: usize = 2048;

/// One tile of `c`.
#[derive(Clone, Copy)]
pub struct Tile {
    /// The matrix of `a` and `b`, and that of `c`.
    pub batch: u32,
    pub matrix: u32,
    pub top: u32,
    pub left: u32,
    /// Its part of `inner`.
    pub start: u32,
    pub len: u32,
}

/// Calls `work` for each of the block's tiles.
#[inline(always)]
pub fn for_each(thread: &Thread, tiling: Tiling, product: &Product, mut work: impl FnMut(Tile)) {
    let at_least_one = |count: usize| (count as u32).max(1);
    let (down, across) = tiling.cover(product.rows, product.cols);
    let band = BAND_ROWS / (tiling.rows * tiling.cluster);
    let (per_matrix, per_band) = (at_least_one(down * across), at_least_one(band * across));
    let (pieces, cluster) = (at_least_one(product.pieces), tiling.cluster as u32);
    let block = thread.block_idx().x as u32;
    let mut number = block / cluster;
    while number < per_matrix * pieces * product.batches as u32 {
        let (matrix, index) = (number / per_matrix, number % per_matrix);
        let (first, rest) = (index / per_band * band as u32, index % per_band);
        let height = (down as u32 - first).clamp(1, band as u32);
        let start = matrix % pieces * product.piece_len as u32;
        work(Tile {
            batch: matrix / pieces,
            matrix,
            top: ((first + rest % height) * cluster + block % cluster) * tiling.rows as u32,
            left: rest / height * tiling.cols as u32,
            start,
            len: (product.inner as u32 - start).min(product.piece_len as u32),
        });
        number += thread.grid_dim().x as u32 / cluster;
    }
}
