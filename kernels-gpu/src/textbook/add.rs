//! Vector add.

use crate::{In, Number, Out, Thread, kernel};

/// `c = a + b` with one thread for each element. The grid must cover `c`.
#[kernel(T = Number)]
pub fn vec_add<T: Number>(thread: &Thread, a: In<T>, b: In<T>, c: Out<T>) {
    let i = thread.block_idx().x * thread.block_dim().x + thread.thread_idx().x;
    if i < c.len() {
        c.set(i, a.get(i).wrapping_add(b.get(i)));
    }
}

/// `c = a + b` on a grid of any size: each thread steps over the whole grid until it is done.
#[kernel(T = Number)]
pub fn vec_add_grid_stride<T: Number>(thread: &Thread, a: In<T>, b: In<T>, c: Out<T>) {
    let mut i = thread.global_index();
    while i < c.len() {
        c.set(i, a.get(i).wrapping_add(b.get(i)));
        i += thread.grid_stride().x;
    }
}
