//! A stable sort of a pipeline's items by any order, which may keep only the least of them.

use super::passes::{Pass, Pieces};
use super::{BLOCK, fourfold};
use crate::collective::merge_path::{Tile, own_len, tile_len};
use crate::collective::step::{Phase, Step};
use crate::hardware::unroll::rolled;
use crate::iter::{Columns, Yields};
use crate::simt::run::Fixed;
use crate::{Out, Pod};

/// The items of so many `bytes` that a block sorts or merges. A merge of four needs some room.
pub const fn piece_len(bytes: usize) -> usize {
    tile_len(bytes) - 32
}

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
        self.pieces.passes().div_ceil(2)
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
    let (thread, tile_len) = (pass.thread, piece_len(size_of::<T>()));
    let pieces = || Layout::new(len, step.extent, tile_len).pieces;
    if step.phase != Phase::TILES {
        return fourfold::run(pass, (step, pieces()), (from, to), is_less);
    }
    let (tile, start) = (
        Tile::new(thread, pass.shared, is_less),
        thread.block_idx().x * tile_len,
    );
    let (len, width) = ((len - start).min(tile_len), pieces().width);
    (pipeline.columns()).prefetch((start, len), (thread.thread_idx().x, BLOCK));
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
    tile.sort(len as u32);
    tile.store(
        0..len.min(width) as u32,
        to.skip(thread.block_idx().x * width),
    );
}
