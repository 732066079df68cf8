//! Makes and checks keys that are too many to bring to the host.

use kernels_gpu::{In, Ordering::Relaxed, Out, Thread, kernel};

/// The number of different keys. They are multiples of `STEP`, so that every byte varies.
pub const DISTINCT: usize = 1 << 28;
const STEP: usize = 15;

/// Fills `keys` with each key once in every [`DISTINCT`] elements, out of order.
#[kernel]
pub fn scrambled_keys(thread: &Thread, keys: Out<u32>) {
    for i in (thread.global_index()..keys.len()).step_by(thread.grid_stride().x) {
        keys.set(i, (i.wrapping_mul(0x9e37_79b9) % DISTINCT * STEP) as u32);
    }
}

/// Counts the elements that are right for a sorted array with `copies` of each key.
#[kernel]
pub fn count_sorted_keys(thread: &Thread, keys: In<u32>, copies: u32, right: Out<u64>) {
    let mut own = 0;
    for i in (thread.global_index()..keys.len()).step_by(thread.grid_stride().x) {
        own += u64::from(keys.get(i) as usize == i / copies as usize * STEP);
    }
    right.atomic_add(0, own, Relaxed);
}
