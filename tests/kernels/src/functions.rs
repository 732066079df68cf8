//! A `#[gpu]` function for each family of terminals. The other tests' functions are extracted, so
//! these are the ones that rust-cuda compiles.

use crate::blocks::compose;
use kernels_gpu::gpu;

/// The groups of [`totals_by_remainder()`].
pub const GROUPS: usize = 300;

/// A filter and a sum of floats, over sources of two widths.
#[gpu]
pub fn flagged_length(x: &[f32], flags: &[u8]) -> f32 {
    let kept = (x, flags).gpu_iter().filter(|&(_, flag)| flag != 0);
    kept.map(|(x, _)| x * x).sum::<f32>().sqrt()
}

/// A sum of floats whose closure walks through a slice.
#[gpu]
pub fn total_of_windows(x: &[f32]) -> f32 {
    let starts = (0..x.len()).gpu_iter();
    starts.map(|i| x[i..].iter().take(3).sum::<f32>()).sum()
}

/// A reduction in order.
#[gpu]
pub fn composition(x: &[u32]) -> [u32; 2] {
    x.gpu_iter().map(|x| [x | 1, x]).reduce([1, 0], compose)
}

/// Where the least element is first.
#[gpu]
pub fn place_of_least(x: &[u32]) -> Option<usize> {
    let least = x.gpu_iter().enumerate().min_by_key(|&(_, x)| x);
    least.map(|(index, _)| index)
}

/// Math in place.
#[gpu]
pub fn softplus(x: &mut [f32]) {
    x.gpu_iter().for_each(|x| *x = x.exp().ln_1p());
}

/// A selection.
#[gpu]
pub fn halved_evens(x: &[u32]) -> host::Buffer<u32> {
    let halves = x.gpu_iter().filter_map(|x| (x % 2 == 0).then_some(x / 2));
    halves.collect()
}

/// A scan.
#[gpu]
pub fn compositions(x: &[u32]) -> host::Buffer<[u32; 2]> {
    let steps = x.gpu_iter().map(|x| [x | 1, x]);
    steps.inclusive_scan([1, 0], compose)
}

/// A reduction of segments.
#[gpu]
pub fn segment_totals(x: &[u32], offsets: &[u64]) -> host::Buffer<u64> {
    x.gpu_iter().segments(offsets).sum()
}

/// A scan of chunks.
#[gpu]
pub fn chunk_parities(x: &[u32], len: usize) -> host::Buffer<u32> {
    x.gpu_iter().chunks(len).inclusive_scan(0, |a, b| a ^ b)
}

/// A reduction of groups.
#[gpu]
pub fn totals_by_remainder(x: &[u32]) -> host::Buffer<u64> {
    let pairs = x.gpu_iter().map(|x| (x % GROUPS as u32, x));
    pairs.groups(GROUPS).sum()
}

/// A reduction of runs.
#[gpu]
pub fn totals_by_top_bit(x: &[u32]) -> (host::Buffer<u32>, host::Buffer<u64>) {
    x.gpu_iter().map(|x| (x >> 31, x)).runs().sum()
}

/// A partition.
#[gpu]
pub fn evens_and_odds(x: &[u32]) -> (host::Buffer<u32>, host::Buffer<u32>) {
    x.gpu_iter().partition(|x| x % 2 == 0)
}

/// A stable sort.
#[gpu]
pub fn by_low_byte(x: &[u32]) -> host::Buffer<u32> {
    x.gpu_iter().sort_by_key(|x| x & 0xff)
}

/// The `k` with the greatest low bytes.
#[gpu]
pub fn top_low_bytes(x: &[u32], k: usize) -> host::Buffer<u32> {
    x.gpu_iter().top_k_by_key(k, |x| x & 0xff)
}

/// A scatter with repeated indices.
#[gpu]
pub fn last_by_low_byte(x: &[u32], target: &mut [u32]) {
    let places = x.gpu_iter().map(|x| (x as usize & 0xff, x));
    places.scatter(target);
}
