//! Copies and products that are still going on.

use crate::{BLOCK, FAULTY, FIXED};
use kernels_gpu::__hopper::{GroupSums, side, slab_len};
use kernels_gpu::{In, Out, Shared, Thread, fragment::F16, kernel};

/// Reverses each block's elements, and counts on the barrier to wait for the copies.
#[kernel(V = [FAULTY, FIXED], block = BLOCK, target = sm_80)]
pub fn barrier_as_wait<const V: usize>(
    thread: &Thread,
    input: In<u32>,
    output: Out<u32>,
    #[shared(BLOCK)] tile: Shared<u32>,
) {
    let (t, i) = (thread.thread_idx().x, thread.global_index());
    tile.copy_async(t, input, i);
    thread.commit_copies();
    if V == FIXED {
        thread.wait_for_copies::<0>();
    }
    thread.sync_threads();
    output.set(i, tile.get(BLOCK - 1 - t));
}

/// Does the same, and counts on the wait to cover the other threads' copies.
#[kernel(V = [FAULTY, FIXED], block = BLOCK, target = sm_80)]
pub fn wait_as_barrier<const V: usize>(
    thread: &Thread,
    input: In<u32>,
    output: Out<u32>,
    #[shared(BLOCK)] tile: Shared<u32>,
) {
    let (t, i) = (thread.thread_idx().x, thread.global_index());
    tile.copy_async(t, input, i);
    thread.commit_copies();
    thread.wait_for_copies::<0>();
    if V == FIXED {
        thread.sync_threads();
    }
    output.set(i, tile.get(BLOCK - 1 - t));
}

/// Copies through two stages. With no group after the last tile's, the wait leaves that one pending.
#[kernel(V = [FAULTY, FIXED], block = BLOCK, target = sm_80)]
pub fn last_group_pending<const V: usize>(
    thread: &Thread,
    input: In<u32>,
    output: Out<u32>,
    #[shared(2 * BLOCK)] stages: Shared<u32>,
) {
    let (first, stride) = (thread.global_index(), thread.grid_stride().x);
    let place = |i: usize| i / stride % 2 * BLOCK + thread.thread_idx().x;
    stages.copy_async(place(first), input, first);
    thread.commit_copies();
    for i in (first..input.len()).step_by(stride) {
        let has_next = i + stride < input.len();
        if has_next {
            stages.copy_async(place(i + stride), input, i + stride);
        }
        if has_next || V == FIXED {
            thread.commit_copies();
        }
        thread.wait_for_copies::<1>();
        output.set(i, stages.get(place(i)));
    }
}

/// Gives 64 times each block's first 64 elements as a product with ones, and clears the tile too soon.
#[kernel(V = [FAULTY, FIXED], block = BLOCK, target = sm_90a)]
pub fn tile_reused_during_product<const V: usize>(
    thread: &Thread,
    input: In<u32>,
    output: Out<u32>,
    #[shared(slab_len::<F16>())] a: Shared<F16>,
    #[shared(2 * slab_len::<F16>())] ones: Shared<F16>,
) {
    let (t, block, side) = (thread.thread_idx().x, thread.block_idx().x, side::<F16>());
    let fill = |tile: Shared<F16>, row: &dyn Fn(usize) -> u32| {
        for pair in (t..tile.len() / 2).step_by(BLOCK) {
            let bits = F16::from_f32(row(2 * pair / side) as f32).to_bits();
            tile.cast::<u32>().set(pair, u32::from(bits) * 0x1_0001);
        }
    };
    fill(a, &|row| input.get(block * BLOCK + row));
    fill(ones, &|_| 1);
    let mut sums = GroupSums::<128>::new(thread);
    sums.publish_writes();
    thread.sync_threads();
    sums.add_product::<F16, false, false>(a, ones);
    if V == FAULTY {
        thread.sync_threads();
        fill(a, &|_| 0);
    }
    let sums = sums.finish();
    if V == FIXED {
        thread.sync_threads();
        fill(a, &|_| 0);
    }
    if t % 4 == 0 {
        let row = block * side + t / 32 * 16 + t % 32 / 4;
        output.set(row, sums[0] as u32);
        output.set(row + 8, sums[2] as u32);
    }
}
