//! How a scan or a selection is launched.

use super::{LEVELS, TREE_AT};
use crate::types::words::Words;
use crate::{Pod, Shape, WARP_SIZE, Zeroable};

/// A kernel's argument that says which tiles of an input to work on, one to a block.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Plan {
    tile_len: u32,
    pub(super) first_tile: u32,
    /// The tiles in this launch.
    pub(super) blocks: u32,
    /// The tiles in the whole input.
    pub(super) tiles: u32,
    block: u32,
    pub(super) tag: u32,
}

// SAFETY: words with no padding.
unsafe impl Zeroable for Plan {}
// SAFETY: as above.
unsafe impl Pod for Plan {}

impl Plan {
    /// `None` if the tree has no room for so many tiles.
    #[doc(hidden)]
    pub fn new(len: usize, tile_len: usize, block: usize) -> Option<Self> {
        let tiles = len.div_ceil(tile_len).max(1);
        (tiles <= WARP_SIZE.pow(LEVELS)).then_some(Self {
            tile_len: tile_len as u32,
            first_tile: 0,
            blocks: tiles as u32,
            tiles: tiles as u32,
            block: block as u32,
            tag: 1,
        })
    }

    /// The launch shape.
    pub fn shape(self) -> Shape {
        Shape::new(self.blocks as usize, self.block as usize)
    }

    /// The `u64`s of scratch for totals of type `T`. They must be zero at first, and can be used
    /// again with [another tag](Self::tagged).
    pub fn scratch_len<T: Pod>(self) -> usize {
        self.scratch_for_words(T::WORDS)
    }

    #[doc(hidden)]
    pub fn scratch_for_words(self, words: usize) -> usize {
        (TREE_AT + 2 * self.tiles) as usize * words
    }

    /// The number of a node's mailbox in the scratch. Each level has half the room of the one
    /// below, which is ample.
    #[doc(hidden)]
    #[inline(always)]
    pub fn mailbox(self, level: u32, node: u32) -> usize {
        let room = 2 * self.tiles;
        (TREE_AT + room - (room >> level) + node) as usize
    }

    /// Marks what the launch leaves in the scratch. The tag is 1 unless set, and must be neither 0
    /// nor one that the scratch has seen since it was zero.
    #[must_use]
    pub fn tagged(self, tag: u32) -> Self {
        Self { tag, ..self }
    }

    /// What every chunk but the last must be a multiple of.
    pub fn chunk_unit(self) -> usize {
        self.tile_len as usize
    }

    /// The plan for the `len` elements from `start` on, which the launch gets as its whole input.
    ///
    /// Launching the chunks in order on one stream with one scratch and tag carries the totals
    /// over, with the same bits as one launch.
    #[must_use]
    pub fn chunk(self, start: usize, len: usize) -> Self {
        let unit = self.chunk_unit();
        Self {
            first_tile: (start / unit) as u32,
            blocks: len.div_ceil(unit).max(1) as u32,
            ..self
        }
    }
}
