//! An ordinary rust-cuda kernel that uses the views and the block reduce of kernels-gpu.

use cuda_std::{kernel, shared::dynamic_shared_mem};
use kernels_gpu::{In, Out, Shared, Thread};

/// Writes the sum of the squares of each block's elements to `totals`.
///
/// # Safety
/// `totals` must have an element for each block, and the launch 32 words of shared memory.
#[kernel]
#[allow(improper_ctypes_definitions)]
pub unsafe fn sum_squares(input: &[u32], totals: *mut u32) {
    let thread = Thread::current();
    // SAFETY: the caller's promise, and nothing writes `input` while it is borrowed.
    let (input, totals, scratch) = unsafe {
        (
            In::from_raw_parts(&thread, input.as_ptr(), input.len()),
            Out::from_raw_parts(&thread, totals, thread.grid_dim().x),
            Shared::from_raw_parts(&thread, dynamic_shared_mem::<u32>(), 32),
        )
    };
    let x = input.get_or(thread.global_index(), 0);
    let total = thread.block().reduce(x * x, u32::wrapping_add, scratch);
    if thread.thread_idx().x == 0 {
        totals.set(thread.block_idx().x, total);
    }
}
