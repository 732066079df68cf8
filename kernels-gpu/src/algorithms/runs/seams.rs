//! The runs that cross from one warp's part of a tile into the next.

use super::PARTS;
use crate::hardware::unroll::opaque;
use crate::simt::run::{Slots, Wide};
use crate::{Pod, Shared};

/// For each part of a tile, whether it has a head, and the total since its last head or its start.
#[derive(Clone, Copy)]
pub struct Seams<'a, A> {
    carries: Wide<'a, A>,
    has_head: Shared<'a, u32>,
}

impl<'a, A: Pod> Seams<'a, A> {
    const CARRY_WORDS: usize = (PARTS * size_of::<A>()).div_ceil(4);
    /// The `u32`s of shared memory.
    pub const SHARED: usize = Self::CARRY_WORDS + PARTS;

    #[inline(always)]
    pub fn new(shared: Shared<'a, u32>) -> Self {
        Self {
            carries: Wide(shared.cast().slice(0, PARTS)),
            has_head: shared.slice(Self::CARRY_WORDS, PARTS),
        }
    }

    #[inline(always)]
    pub fn set(self, part: usize, has_head: bool, carry: A) {
        self.carries.set(part, carry);
        self.has_head.set(part, has_head.into());
    }

    /// Puts the items of the tile's run that reaches a `part` before its `total` so far. Also says
    /// whether that run begins in the tile.
    #[inline(always)]
    pub fn extend(self, mut part: usize, mut total: A, op: impl Fn(A, A) -> A) -> (A, bool) {
        let mut has_head = false;
        while part > 0 && !has_head {
            part = opaque(part as u32 - 1) as usize;
            (total, has_head) = (
                op(self.carries.get(part), total),
                self.has_head.get(part) != 0,
            );
        }
        (total, has_head)
    }
}
