//! Races in global memory, most of them between blocks.

use crate::{BINS, BLOCK, FAULTY, FIXED, GRID};
use kernels_gpu::Ordering::{AcqRel, Relaxed};
use kernels_gpu::{In, Out, Shared, Thread, kernel};

/// Counts with a plain read and write.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn plain_histogram<const V: usize>(thread: &Thread, input: In<u32>, output: Out<u32>) {
    let bin = input.get(thread.global_index()) as usize % BINS;
    if V == FIXED {
        output.atomic_add(bin, 1, Relaxed);
    } else {
        output.set(bin, output.get(bin) + 1);
    }
}

/// Shifts left in place, where `output` starts as a copy of `input`.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn shift_in_place<const V: usize>(thread: &Thread, input: In<u32>, output: Out<u32>) {
    let i = thread.global_index();
    if i + 1 < output.len() {
        let next = if V == FIXED {
            input.get(i + 1)
        } else {
            output.get(i + 1)
        };
        output.set(i, next);
    }
}

/// Keeps the largest value by testing and then writing.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn check_then_write<const V: usize>(thread: &Thread, input: In<u32>, output: Out<u32>) {
    let value = input.get(thread.global_index());
    if V == FIXED {
        output.atomic_max(0, value, Relaxed);
    } else if value > output.atomic_load(0, Relaxed) {
        output.set(0, value);
    }
}

/// Adds each block's sum to the total with a plain read and write.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn plain_total<const V: usize>(
    thread: &Thread,
    input: In<u32>,
    output: Out<u32>,
    #[shared(32)] room: Shared<u32>,
) {
    let sum = thread
        .block()
        .reduce(input.get(thread.global_index()), u32::wrapping_add, room);
    if thread.thread_idx().x == 0 {
        if V == FIXED {
            output.atomic_add(0, sum, Relaxed);
        } else {
            output.set(0, output.get(0) + sum);
        }
    }
}

/// Clears the total in the launch that adds to it, and not before.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn total_cleared_in_kernel<const V: usize>(thread: &Thread, input: In<u32>, output: Out<u32>) {
    let i = thread.global_index();
    if V == FAULTY && i == 0 {
        output.set(0, 0);
    }
    thread.sync_threads();
    output.atomic_add(0, input.get(i), Relaxed);
}

/// Has block 0 add up the blocks' sums, as if a barrier held the whole grid.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn barrier_across_blocks<const V: usize>(
    thread: &Thread,
    input: In<u32>,
    output: Out<u32>,
    scratch: Out<u32>,
    #[shared(32)] room: Shared<u32>,
) {
    let sum = thread
        .block()
        .reduce(input.get(thread.global_index()), u32::wrapping_add, room);
    let (block, leads) = (thread.block_idx().x, thread.thread_idx().x == 0);
    if leads {
        scratch.set(block, sum);
    }
    thread.sync_threads();
    let is_last = || scratch.atomic_add(GRID, 1, AcqRel) as usize == GRID - 1;
    if leads && if V == FIXED { is_last() } else { block == 0 } {
        output.set(0, (0..GRID).map(|k| scratch.get(k)).sum());
    }
}

/// Has the last block add up the blocks' sums, with a ticket that orders nothing.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn relaxed_ticket<const V: usize>(
    thread: &Thread,
    input: In<u32>,
    output: Out<u32>,
    scratch: Out<u32>,
    #[shared(32)] room: Shared<u32>,
) {
    let sum = thread
        .block()
        .reduce(input.get(thread.global_index()), u32::wrapping_add, room);
    if thread.thread_idx().x == 0 {
        scratch.set(thread.block_idx().x, sum);
        let order = if V == FIXED { AcqRel } else { Relaxed };
        if scratch.atomic_add(GRID, 1, order) as usize == GRID - 1 {
            output.set(0, (0..GRID).map(|k| scratch.get(k)).sum());
        }
    }
}
