//! Warp instructions. They are intrinsics because LLVM copies inline PTX into branches.

use super::Core;
use crate::hardware::Shuffle;
use crate::unroll;
use bytemuck::Pod;

intrinsics! {
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    safe fn sync(members: u32);
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    safe fn shuffle_index(members: u32, value: u32, operand: u32, clamp: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.up.i32"]
    safe fn shuffle_up(members: u32, value: u32, operand: u32, clamp: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.down.i32"]
    safe fn shuffle_down(members: u32, value: u32, operand: u32, clamp: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.bfly.i32"]
    safe fn shuffle_xor(members: u32, value: u32, operand: u32, clamp: u32) -> u32;
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    safe fn ballot(members: u32, vote: bool) -> u32;
    #[link_name = "llvm.nvvm.match.any.sync.i32"]
    safe fn match_any(members: u32, value: u32) -> u32;
}

impl Core<'_> {
    #[inline(always)]
    pub(crate) fn sync_warp(self, members: u32) {
        sync(members);
    }

    #[inline(always)]
    pub(crate) fn shuffle<T: Pod>(
        self,
        kind: Shuffle,
        members: u32,
        mut value: T,
        operand: u32,
    ) -> T {
        let bytes = (&raw mut value).cast::<u8>();
        unroll!(index in 0..size_of::<T>().div_ceil(4) => {
            let (start, mut word) = (index * 4, 0u32);
            let len = (size_of::<T>() - start).min(4);
            // SAFETY: `start + len` bytes lie inside `value`, which is `Pod`.
            unsafe { bytes.add(start).copy_to_nonoverlapping((&raw mut word).cast(), len) };
            word = match kind {
                Shuffle::Index => shuffle_index(members, word, operand, 31),
                Shuffle::Up => shuffle_up(members, word, operand, 0),
                Shuffle::Down => shuffle_down(members, word, operand, 31),
                Shuffle::Xor => shuffle_xor(members, word, operand, 31),
            };
            // SAFETY: as above.
            unsafe { bytes.add(start).copy_from_nonoverlapping((&raw const word).cast(), len) };
        });
        value
    }

    #[inline(always)]
    pub(crate) fn ballot(self, members: u32, vote: bool) -> u32 {
        ballot(members, vote)
    }

    #[inline(always)]
    pub(crate) fn match_any(self, members: u32, value: u32) -> u32 {
        match_any(members, value)
    }
}
