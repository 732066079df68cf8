//! Sum, minimum and maximum by a tree in shared memory.
//!
//! Each block leaves one result in `partials`, so the host launches again on those until one is
//! left. `tree` has an element for each thread of the block.

use crate::{In, Number, Out, Shared, Thread, kernel};

/// The sum of each block's share of `input`.
#[kernel(T = Number)]
pub fn tree_sum<T: Number>(thread: &Thread, input: In<T>, partials: Out<T>, tree: Shared<T>) {
    reduce(thread, input, partials, tree, T::ZERO, T::wrapping_add);
}

/// The minimum of each block's share of `input`.
#[kernel(T = Number)]
pub fn tree_min<T: Number>(thread: &Thread, input: In<T>, partials: Out<T>, tree: Shared<T>) {
    reduce(thread, input, partials, tree, T::HIGHEST, T::lesser);
}

/// The maximum of each block's share of `input`.
#[kernel(T = Number)]
pub fn tree_max<T: Number>(thread: &Thread, input: In<T>, partials: Out<T>, tree: Shared<T>) {
    reduce(thread, input, partials, tree, T::LOWEST, T::greater);
}

#[inline(always)]
fn reduce<T: Number>(
    thread: &Thread,
    input: In<T>,
    partials: Out<T>,
    tree: Shared<T>,
    identity: T,
    combine: impl Fn(T, T) -> T,
) {
    let (t, block) = (thread.thread_idx().x, thread.block_idx().x);
    let mut own = identity;
    let mut i = thread.global_index();
    while i < input.len() {
        own = combine(own, input.get(i));
        i += thread.grid_stride().x;
    }
    tree.set(t, own);
    thread.sync_threads();

    // Rounding the half up keeps the middle element when the block is not a power of two.
    let mut live = thread.block_dim().x;
    while live > 1 {
        let half = live.div_ceil(2);
        if t + half < live {
            tree.set(t, combine(tree.get(t), tree.get(t + half)));
        }
        thread.sync_threads();
        live = half;
    }
    if t == 0 && block < partials.len() {
        partials.set(block, tree.get(0));
    }
}
