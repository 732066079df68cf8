//! A stable sort of a pipeline's items by any order, which may keep only the least of them.

use super::BLOCK;
use super::passes::{Pass, Pieces};
use crate::collective::merge_path::{Tile, own_len, tile_len};
use crate::collective::step::{Phase, Step};
use crate::hardware::unroll::rolled;
use crate::iter::Yields;
use crate::simt::run::Fixed;
use crate::{Out, Pod};

/// What a sort has left after its tiles: the least items of each, side by side.
#[derive(Clone, Copy)]
pub struct Layout {
    /// The number of tiles.
    pub tiles: usize,
    pieces: Pieces,
}

impl Layout {
    /// For the least `limit` of `len` items, in tiles of `tile_len`.
    #[inline(always)]
    pub fn new(len: usize, limit: usize, tile_len: usize) -> Self {
        let width = limit.clamp(1, tile_len);
        let end = len / tile_len * width + (len % tile_len).min(width);
        Self {
            tiles: len.div_ceil(tile_len),
            pieces: Pieces {
                start: 0,
                end,
                first: 0,
                width,
                limit,
            },
        }
    }

    /// The number of items that the tiles leave.
    pub fn kept(self) -> usize {
        self.pieces.end
    }

    /// The merges that follow.
    pub fn passes(self) -> usize {
        self.pieces.passes()
    }
}

/// One launch of the sort. It reads the step's first array, and writes its second.
#[inline(always)]
pub(crate) fn sort<T: Pod>(
    pass: Pass,
    (step, spare): (Step, Out<u64>),
    (pipeline, len): (impl Yields<T>, usize),
    output: Out<T>,
    is_less: impl Fn(&T, &T) -> bool,
) {
    let [from, to, _] = step.arrays.map(|at| {
        if at == Step::OUTPUT {
            output
        } else {
            spare.skip(at).cast()
        }
    });
    let (thread, tile_len) = (pass.thread, tile_len(size_of::<T>()));
    let Layout { tiles, pieces } = Layout::new(len, step.extent, tile_len);
    if step.phase != Phase::TILES {
        let find = |piece| Some((pieces.task(piece, step.pass)?, [from; 2], to));
        return pass.run((step.phase, tiles), find, is_less);
    }
    let (tile, start) = (
        Tile::new(thread, pass.shared, is_less),
        thread.block_idx().x * tile_len,
    );
    let len = (len - start).min(tile_len);
    rolled(
        own_len(size_of::<T>()).div_ceil(4),
        #[inline(always)]
        |round| {
            let first = thread.thread_idx().x + 4 * round * BLOCK;
            let elements = (start + first, BLOCK, start + len);
            pipeline.visit_elements::<Fixed<4>>(pipeline.columns(), elements, |k, item| {
                tile.set((first + k * BLOCK) as u32, item)
            });
        },
    );
    tile.sort(len as u32, 0, |_| 0..len as u32);
    tile.store(
        0..len.min(pieces.width) as u32,
        to.skip(thread.block_idx().x * pieces.width),
    );
}
