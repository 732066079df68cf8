//! Kernels that fail on purpose.

use kernels_gpu::{In, Ordering, Out, Shared, Thread, kernel, reduce, select};

/// Copies with no guard.
#[kernel]
pub fn unguarded_copy(thread: &Thread, input: In<u32>, output: Out<u32>) {
    output.set(thread.global_index(), input.get(thread.global_index()));
}

/// The thread with rank `rank` in the last block panics, while the others go on to a barrier.
#[kernel]
pub fn panic_before_barrier(thread: &Thread, rank: usize) {
    let (block, grid) = (thread.block_idx(), thread.grid_dim());
    let last = block.x + 1 == grid.x && block.y + 1 == grid.y && block.z + 1 == grid.z;
    assert!(!last || thread.block().rank() != rank, "on purpose");
    thread.sync_threads();
}

#[inline(never)]
fn quotient(dividend: u32, divisor: u32) -> u32 {
    dividend / divisor
}

/// Divides in a function that is not inlined, through shared memory.
#[kernel(block = 32)]
pub fn divide_out_of_line(thread: &Thread, values: Out<u32>, #[shared(32)] staged: Shared<u32>) {
    let i = thread.thread_idx().x;
    staged.set(i, quotient(100, values.get(i)));
    values.set(i, staged.get(i));
}

/// Block 0 should raise `flag[index]`, and block 1 waits for `flag[0]`.
#[kernel(block = 1)]
pub fn wait_for_a_failed_block(thread: &Thread, flag: Out<u32>, index: usize) {
    if thread.block_idx().x == 0 {
        flag.atomic_store(index, 1, Ordering::Release);
    } else {
        thread.wait_for(|| (flag.atomic_load(0, Ordering::Acquire) == 1).then_some(()));
    }
}

const LEN_BY_TARGET: usize = if cfg!(target_arch = "nvptx64") {
    4096
} else {
    64
};

/// Has more shared memory in its PTX than the host would give it.
#[kernel]
pub fn two_layouts(_thread: &Thread, index: usize, #[shared(LEN_BY_TARGET)] array: Shared<u32>) {
    array.set(index, 1);
}

/// A sum whose odd blocks leave early, and so leave the scratch half used, with no fault.
#[kernel(block = reduce::BLOCK)]
pub fn deserted_sum(
    thread: &Thread,
    input: In<u32>,
    plan: reduce::Plan,
    scratch: Out<u64>,
    total: Out<u32>,
    #[shared(reduce::SHARED)] shared: Shared<u32>,
) {
    if thread.block_idx().x.is_multiple_of(2) {
        reduce::Job::new(thread, plan, scratch, total, shared).transform_reduce(
            input,
            0,
            |x| x,
            |a, b| a + b,
        );
    }
}

/// Has a selection's parameters, and only fills its scratch with what later launches would post.
#[kernel(block = select::BLOCK)]
pub fn forger(
    thread: &Thread,
    _input: In<u32>,
    tag: u32,
    _output: Out<u32>,
    _count: Out<u64>,
    _plan: select::Plan,
    scratch: Out<u64>,
) {
    if thread.global_index() < scratch.len() {
        scratch.set(thread.global_index(), u64::from(tag) << 32 | 1);
    }
}
