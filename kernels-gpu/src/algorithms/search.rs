//! Binary search for many keys at once. `host::ops::search` launches it.
//!
//! A search starts in a sample of the sorted keys that is small enough to stay in the cache, and so
//! reads only one stretch of the keys themselves.

use crate::collective::indices::{Indices, partition_point};
use crate::collective::order::Ranking;
use crate::{In, Integer, Out, Thread, kernel};

/// The threads in a block.
pub const BLOCK: usize = 256;
/// The keys to a sample.
pub const STRIDE: usize = 32;

/// Copies the last key of each whole stretch, with a thread to each.
#[kernel(K = [u32, u64], block = BLOCK)]
pub fn sample_keys<K: Integer>(thread: &Thread, sorted: In<K>, samples: Out<K>) {
    let index = thread.global_index();
    if index < samples.len() {
        samples.set(index, sorted.get(index * STRIDE + STRIDE - 1));
    }
}

/// Counts the sorted keys below each query, and those equal to it too if `is_upper` is not 0.
/// There is a thread to a query. `samples` may be empty.
#[kernel(K = [u32, u64], block = BLOCK)]
pub fn search<K: Integer>(
    thread: &Thread,
    sorted: In<K>,
    samples: In<K>,
    queries: In<K>,
    ranking: Ranking,
    is_upper: u32,
    places: Out<u32>,
    index_bytes: usize,
) {
    let number = thread.global_index();
    if number >= queries.len() {
        return;
    }
    let query = ranking.rank(queries.get(number));
    let is_before =
        |key: K| (ranking.rank(key) < query) | (is_upper != 0) & (ranking.rank(key) == query);
    let start = STRIDE * partition_point(0..samples.len(), |index| is_before(samples.get(index)));
    let end = if samples.is_empty() {
        sorted.len()
    } else {
        sorted.len().min(start + STRIDE - 1)
    };
    let place = partition_point(start..end, |index| is_before(sorted.get(index)));
    Indices::new(places, index_bytes).set(number, place);
}
