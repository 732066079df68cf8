//! Where each thread is in its launch.

use crate::{Out, Thread, kernel};

/// The words that [`ids()`] writes for each thread.
pub const ID_WORDS: usize = 7;

/// Each thread writes its `blockIdx`, its `threadIdx` and its number in the whole launch.
#[kernel]
pub fn ids(thread: &Thread, table: Out<u64>) {
    let (block, grid) = (thread.block_idx(), thread.grid_dim());
    let (own, size) = (thread.thread_idx(), thread.block_dim());
    let block_number = (block.z * grid.y + block.y) * grid.x + block.x;
    let thread_number = (own.z * size.y + own.y) * size.x + own.x;
    let global = block_number * (size.x * size.y * size.z) + thread_number;

    let row = table.slice(global * ID_WORDS, ID_WORDS);
    row.set(0, block.x as u64);
    row.set(1, block.y as u64);
    row.set(2, block.z as u64);
    row.set(3, own.x as u64);
    row.set(4, own.y as u64);
    row.set(5, own.z as u64);
    row.set(6, global as u64);
}
