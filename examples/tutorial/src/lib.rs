#![no_std]

use kernels_gpu::{In, Number, Out, Shared, Thread, kernel};

/// The least and the greatest of some values.
pub type Bounds = [f32; 2];

/// The bounds of no values at all.
pub const EMPTY: Bounds = [f32::INFINITY, f32::NEG_INFINITY];

/// The threads in a block.
pub const BLOCK: usize = 256;

/// Our operator: the bounds of two sets together.
pub fn widen(a: Bounds, b: Bounds) -> Bounds {
    [a[0].lesser(b[0]), a[1].greater(b[1])]
}

/// Writes the bounds of each block's part of `input` to `output`.
#[kernel(block = BLOCK)]
pub fn block_bounds(
    thread: &Thread,
    input: In<f32>,
    output: Out<Bounds>,
    #[shared(BLOCK / 32)] scratch: Shared<Bounds>,
) {
    let mut own = EMPTY;
    for i in (thread.global_index()..input.len()).step_by(thread.grid_stride().x) {
        own = widen(own, [input.get(i); 2]);
    }
    let bounds = thread.block().reduce(own, widen, scratch);
    if thread.thread_idx().x == 0 {
        output.set(thread.block_idx().x, bounds);
    }
}
