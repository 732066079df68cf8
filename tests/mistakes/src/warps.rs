//! Wrong beliefs about the lanes of a warp.

use crate::{BLOCK, FAULTY, FIXED};
use kernels_gpu::Ordering::Relaxed;
use kernels_gpu::{In, Out, Shared, Thread, WARP_SIZE, kernel};

/// Sums each block in a tree, and counts on lockstep for the last warp's levels.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn assumed_lockstep<const V: usize>(
    thread: &Thread,
    input: In<u32>,
    output: Out<u32>,
    #[shared(BLOCK)] tile: Shared<u32>,
) {
    let (t, i) = (thread.thread_idx().x, thread.global_index());
    tile.set(t, input.get(i));
    thread.sync_threads();
    for stride in (0..const { BLOCK.ilog2() }).rev().map(|step| 1 << step) {
        if t < stride {
            tile.set(t, tile.get(t) + tile.get(t + stride));
        }
        if stride > WARP_SIZE {
            thread.sync_threads();
        } else if V == FIXED {
            thread.warp().sync();
        }
    }
    if t == 0 {
        output.set(thread.block_idx().x, tile.get(0));
    }
}

/// Swaps neighbours through shared memory, and takes a vote for a barrier.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn vote_as_barrier<const V: usize>(
    thread: &Thread,
    input: In<u32>,
    output: Out<u32>,
    #[shared(BLOCK)] tile: Shared<u32>,
) {
    let (t, i) = (thread.thread_idx().x, thread.global_index());
    tile.set(t, input.get(i));
    if V == FIXED {
        thread.warp().sync();
    }
    if thread.warp().all(i < input.len()) {
        output.set(i, tile.get(t ^ 1));
    }
}

/// Sums by shuffles, after the lanes past the end have returned.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn shuffle_after_return<const V: usize>(thread: &Thread, input: In<u32>, output: Out<u32>) {
    let (i, warp) = (thread.global_index(), thread.warp());
    if V == FAULTY && i >= input.len() {
        return;
    }
    let mut sum = if i < input.len() { input.get(i) } else { 0 };
    for distance in [16, 8, 4, 2, 1] {
        sum += warp.shuffle_down(sum, distance);
    }
    if warp.lane() == 0 {
        output.atomic_add(0, sum, Relaxed);
    }
}

/// Counts the odd values with a ballot that only lane 0 calls.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn ballot_in_branch<const V: usize>(thread: &Thread, input: In<u32>, output: Out<u32>) {
    let (odd, warp) = (input.get(thread.global_index()) % 2 == 1, thread.warp());
    let early = (V == FIXED).then(|| warp.ballot(odd));
    if warp.lane() == 0 {
        let votes = early.unwrap_or_else(|| warp.ballot(odd));
        output.atomic_add(0, votes.count_ones(), Relaxed);
    }
}
