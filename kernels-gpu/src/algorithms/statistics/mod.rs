//! Summaries of a column of numbers. `host::ops::statistics` launches the kernels.

mod moments;
mod quantile;

pub use moments::{mean, variance};
pub use quantile::{COUNTS, DIGIT_BITS, Digit, Wanted, choose_digit, count_digits};

use crate::collective::indices::Indices;
use crate::collective::order::Ranking;
use crate::iter::{Counting, Pipeline, Read, Zip};
use crate::reduce::{BLOCK, Grid, Plan, SHARED, fold::Interleaved};
use crate::types::words::Both;
use crate::{In, Integer, Out, Shared, Thread, kernel};

/// Finds the index of the first NaN, or else that of the first key of the lowest rank.
#[kernel(K = [u32, u64], block = BLOCK, min_blocks = 4)]
pub fn first_ranked<K: Integer>(
    thread: &Thread,
    keys: In<K>,
    ranking: Ranking,
    index: Out<u64>,
    plan: Plan,
    scratch: Out<u64>,
    #[shared(SHARED)] shared: Shared<u32>,
) {
    // Among floats, only a NaN has the rank 0.
    let rank = |key| {
        if ranking.is_nan(key) {
            K::ZERO
        } else {
            ranking.rank(key)
        }
    };
    let places = Zip((Read(keys), Counting(0))).map(|(key, index)| Both(rank(key), index));
    let earlier =
        |a: Both<K, usize>, b: Both<K, usize>| if (b.0, b.1) < (a.0, a.1) { b } else { a };
    let grid = Grid::new(thread, plan, scratch, shared);
    if let Some(Both(_, found)) =
        grid.reduce::<Interleaved, _, _>(places, Both(K::HIGHEST, usize::MAX), earlier)
    {
        index.set(0, found as u64);
    }
}

/// Copies the `chunks` of `keys` that are listed, each of `1 << chunk_bits`, with the index of each
/// key. What is past the end comes last in the order.
#[kernel(K = [u32, u64], block = BLOCK)]
pub fn copy_chunks<K: Integer>(
    thread: &Thread,
    keys: In<K>,
    ranking: Ranking,
    chunks: In<u32>,
    chunk_bits: u32,
    index_bytes: usize,
    copies: Out<K>,
    indices: Out<u32>,
) {
    let place = thread.global_index();
    if place < copies.len() {
        let chunk = Indices::new(chunks, index_bytes).get(place >> chunk_bits);
        let index = (chunk << chunk_bits) + place % (1 << chunk_bits);
        copies.set(place, keys.get_or(index, ranking.key(K::HIGHEST)));
        Indices::new(indices, index_bytes).set(place, index);
    }
}
