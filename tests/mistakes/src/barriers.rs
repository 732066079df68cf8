//! Barriers that are missing, or that not every thread reaches.

use crate::{BINS, BLOCK, FAULTY, FIXED};
use kernels_gpu::Ordering::Relaxed;
use kernels_gpu::{In, Out, Shared, Thread, kernel};

/// Sums each block in a tree, with no barrier between the levels.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn tree_sum<const V: usize>(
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
        if V == FIXED {
            thread.sync_threads();
        }
    }
    if t == 0 {
        output.set(thread.block_idx().x, tile.get(0));
    }
}

/// Reverses each block, and reads the tile before it is full.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn reverse_tile<const V: usize>(
    thread: &Thread,
    input: In<u32>,
    output: Out<u32>,
    #[shared(BLOCK)] tile: Shared<u32>,
) {
    let (t, i) = (thread.thread_idx().x, thread.global_index());
    tile.set(t, input.get(i));
    if V == FIXED {
        thread.sync_threads();
    }
    output.set(i, tile.get(BLOCK - 1 - t));
}

/// Reverses each block, and refills the tile while others still read it.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn reused_tile<const V: usize>(
    thread: &Thread,
    input: In<u32>,
    output: Out<u32>,
    #[shared(BLOCK)] tile: Shared<u32>,
) {
    let (t, i) = (thread.thread_idx().x, thread.global_index());
    let mut value = input.get(i);
    for _ in 0..3 {
        tile.set(t, value);
        thread.sync_threads();
        value = tile.get(BLOCK - 1 - t);
        if V == FIXED {
            thread.sync_threads();
        }
    }
    output.set(i, value);
}

/// Scans each block in place, with no barrier between a step's reads and its writes.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn scan_in_place<const V: usize>(
    thread: &Thread,
    input: In<u32>,
    output: Out<u32>,
    #[shared(BLOCK)] tile: Shared<u32>,
) {
    let (t, i) = (thread.thread_idx().x, thread.global_index());
    tile.set(t, input.get(i));
    for stride in (0..const { BLOCK.ilog2() }).map(|step| 1 << step) {
        thread.sync_threads();
        let earlier = if t >= stride { tile.get(t - stride) } else { 0 };
        if V == FIXED {
            thread.sync_threads();
        }
        tile.set(t, tile.get(t) + earlier);
    }
    output.set(i, tile.get(t));
}

/// Counts into shared bins while other threads are still clearing them.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn bins_cleared_late<const V: usize>(
    thread: &Thread,
    input: In<u32>,
    output: Out<u32>,
    #[shared(BINS)] bins: Shared<u32>,
) {
    let (t, i) = (thread.thread_idx().x, thread.global_index());
    if t < BINS {
        bins.set(t, 0);
    }
    if V == FIXED {
        thread.sync_threads();
    }
    bins.atomic_add(input.get(i) as usize % BINS, 1, Relaxed);
    thread.sync_threads();
    if t < BINS {
        output.atomic_add(t, bins.get(t), Relaxed);
    }
}

/// Swaps neighbours, and the threads past the end return before the barrier.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn return_before_barrier<const V: usize>(
    thread: &Thread,
    input: In<u32>,
    output: Out<u32>,
    #[shared(BLOCK)] tile: Shared<u32>,
) {
    let (t, i) = (thread.thread_idx().x, thread.global_index());
    let inside = i < input.len();
    if V == FAULTY && !inside {
        return;
    }
    if inside {
        tile.set(t, input.get(i));
    }
    thread.sync_threads();
    if inside {
        output.set(i, tile.get(t ^ 1));
    }
}

/// Sums each block in a tree, with the barrier inside the `if`.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn barrier_in_branch<const V: usize>(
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
            if V == FAULTY {
                thread.sync_threads();
            }
        }
        if V == FIXED {
            thread.sync_threads();
        }
    }
    if t == 0 {
        output.set(thread.block_idx().x, tile.get(0));
    }
}

/// Swaps neighbours and doubles the odd ones, with a barrier in each branch.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn barrier_in_each_branch<const V: usize>(
    thread: &Thread,
    input: In<u32>,
    output: Out<u32>,
    #[shared(BLOCK)] tile: Shared<u32>,
) {
    let (t, i) = (thread.thread_idx().x, thread.global_index());
    if t.is_multiple_of(2) {
        tile.set(t, input.get(i));
        if V == FAULTY {
            thread.sync_threads();
        }
    } else {
        tile.set(t, 2 * input.get(i));
        if V == FAULTY {
            thread.sync_threads();
        }
    }
    if V == FIXED {
        thread.sync_threads();
    }
    output.set(i, tile.get(t ^ 1));
}

/// Swaps neighbours in a grid-stride loop that some threads leave a round early.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn uneven_loop<const V: usize>(
    thread: &Thread,
    input: In<u32>,
    output: Out<u32>,
    #[shared(BLOCK)] tile: Shared<u32>,
) {
    let t = thread.thread_idx().x;
    let end = if V == FIXED {
        input.len().next_multiple_of(BLOCK)
    } else {
        input.len()
    };
    for i in (thread.global_index()..end).step_by(thread.grid_stride().x) {
        if i < input.len() {
            tile.set(t, input.get(i));
        }
        thread.sync_threads();
        if i < input.len() {
            output.set(i, tile.get(t ^ 1));
        }
        thread.sync_threads();
    }
}
