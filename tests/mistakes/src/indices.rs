//! Wrong indices and missing guards.

use crate::{BLOCK, FAULTY, FIXED};
use kernels_gpu::{In, Out, Shared, Thread, kernel};

/// Copies, and reads before it tests the index.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn read_before_guard<const V: usize>(thread: &Thread, input: In<u32>, output: Out<u32>) {
    let i = thread.global_index();
    if V == FIXED && i >= input.len() {
        return;
    }
    let value = input.get(i);
    if i < output.len() {
        output.set(i, value);
    }
}

/// Copies, with `>` in the guard for `>=`.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn guard_off_by_one<const V: usize>(thread: &Thread, input: In<u32>, output: Out<u32>) {
    let i = thread.global_index();
    let outside = if V == FIXED {
        i >= output.len()
    } else {
        i > output.len()
    };
    if !outside {
        output.set(i, input.get(i));
    }
}

/// Adds each value's right neighbour in its block, which the last thread does not have.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn missing_halo<const V: usize>(
    thread: &Thread,
    input: In<u32>,
    output: Out<u32>,
    #[shared(BLOCK)] tile: Shared<u32>,
) {
    let (t, i) = (thread.thread_idx().x, thread.global_index());
    tile.set(t, input.get(i));
    thread.sync_threads();
    let right = if V == FIXED && t == BLOCK - 1 {
        0
    } else {
        tile.get(t + 1)
    };
    output.set(i, tile.get(t) + right);
}

/// Copies, and writes at `threadIdx` with no block offset.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn missing_block_offset<const V: usize>(thread: &Thread, input: In<u32>, output: Out<u32>) {
    let (t, i) = (thread.thread_idx().x, thread.global_index());
    output.set(if V == FIXED { i } else { t }, input.get(i));
}

/// Divides 1000 by each value, zero included.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn divide_by_zero<const V: usize>(thread: &Thread, input: In<u32>, output: Out<u32>) {
    let i = thread.global_index();
    let value = input.get(i);
    if V == FAULTY || value != 0 {
        output.set(i, 1000 / value);
    }
}
