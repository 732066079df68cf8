//! Memory that is taken to start as zeros.

use crate::{BINS, BLOCK, FAULTY, FIXED};
use kernels_gpu::Ordering::Relaxed;
use kernels_gpu::{In, Out, Shared, Thread, kernel};

/// Triples by adding into an output that nothing has cleared.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn uncleared_output<const V: usize>(thread: &Thread, input: In<u32>, output: Out<u32>) {
    let i = thread.global_index();
    if V == FIXED {
        output.set(i, 0);
    }
    for _ in 0..3 {
        output.set(i, output.get(i) + input.get(i));
    }
}

/// Counts into shared bins that nothing has cleared.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn uncleared_bins<const V: usize>(
    thread: &Thread,
    input: In<u32>,
    output: Out<u32>,
    #[shared(BINS)] bins: Shared<u32>,
) {
    let (t, i) = (thread.thread_idx().x, thread.global_index());
    if V == FIXED && t < BINS {
        bins.set(t, 0);
    }
    thread.sync_threads();
    bins.atomic_add(input.get(i) as usize % BINS, 1, Relaxed);
    thread.sync_threads();
    if t < BINS {
        output.atomic_add(t, bins.get(t), Relaxed);
    }
}

/// Sums each block's whole tile, though the last block fills only part of it.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn unpadded_tile<const V: usize>(
    thread: &Thread,
    input: In<u32>,
    output: Out<u32>,
    #[shared(BLOCK)] tile: Shared<u32>,
) {
    let (t, i) = (thread.thread_idx().x, thread.global_index());
    if i < input.len() {
        tile.set(t, input.get(i));
    } else if V == FIXED {
        tile.set(t, 0);
    }
    thread.sync_threads();
    if t == 0 {
        output.set(thread.block_idx().x, (0..BLOCK).map(|k| tile.get(k)).sum());
    }
}
