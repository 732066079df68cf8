//! Loops that wait for another thread. Each faulty one can hang a GPU.

use crate::{BLOCK, FAULTY, FIXED};
use kernels_gpu::Ordering::{Acquire, Relaxed, Release};
use kernels_gpu::{In, Out, Shared, Thread, kernel};

/// Adds each block's sum under a lock that it never releases.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn lock_never_released<const V: usize>(
    thread: &Thread,
    input: In<u32>,
    output: Out<u32>,
    lock: Out<u32>,
    #[shared(32)] room: Shared<u32>,
) {
    let sum = thread
        .block()
        .reduce(input.get(thread.global_index()), u32::wrapping_add, room);
    if thread.thread_idx().x == 0 {
        while lock.atomic_compare_swap(0, 0, 1, Acquire) != 0 {}
        output.set(0, output.get(0) + sum);
        if V == FIXED {
            lock.atomic_store(0, 0, Release);
        }
    }
}

/// Adds the blocks' sums in turn, and waits for its turn with a plain read.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn plain_flag<const V: usize>(
    thread: &Thread,
    input: In<u32>,
    output: Out<u32>,
    turns: Out<u32>,
    #[shared(32)] room: Shared<u32>,
) {
    let sum = thread
        .block()
        .reduce(input.get(thread.global_index()), u32::wrapping_add, room);
    if thread.thread_idx().x == 0 {
        let mine = turns.atomic_add(0, 1, Relaxed);
        if V == FIXED {
            while turns.atomic_load(1, Acquire) != mine {}
        } else {
            while turns.get(1) != mine {}
        }
        output.set(0, output.get(0) + sum);
        turns.atomic_store(1, mine + 1, Release);
    }
}

/// Copies, and waits before a barrier for a flag that is set after it.
#[kernel(V = [FAULTY, FIXED], block = BLOCK)]
pub fn wait_before_barrier<const V: usize>(
    thread: &Thread,
    input: In<u32>,
    output: Out<u32>,
    flags: Out<u32>,
) {
    let (t, i) = (thread.thread_idx().x, thread.global_index());
    let block = thread.block_idx().x;
    if V == FIXED && t == 0 {
        flags.atomic_store(block, 1, Release);
    }
    if t == BLOCK - 1 {
        thread.wait_for(|| (flags.atomic_load(block, Acquire) == 1).then_some(()));
    }
    thread.sync_threads();
    if V == FAULTY && t == 0 {
        flags.atomic_store(block, 1, Release);
    }
    output.set(i, input.get(i));
}
