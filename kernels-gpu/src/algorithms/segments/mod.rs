//! Reductions and scans within segments, at one speed whatever their lengths.
//!
//! Blocks share out elements and not segments. `host::ops::segments` launches the kernels.

mod boundaries;
mod matrix;
pub(crate) mod reduce;
pub(crate) mod scan;
mod spans;
pub(crate) mod tile;

pub use boundaries::{Boundaries, Chunks, Listed};
pub use matrix::{
    MATRIX_BLOCK, OWN_COLUMNS, PIECE_LEN, SLAB_ROWS, sum_pieces, sum_short_rows, sum_slabs,
};
pub use spans::{PLAN_BLOCK, Span, plan_spans, span_count};

use crate::collective::indices::Indices;
use crate::collective::operator::{Least, Operator, Sum};
use crate::collective::order::Ranking;
use crate::iter::{Pipeline, Read};
use crate::lookback::Plan;
use crate::scan::Mode;
use crate::{In, Integer, Number, Out, Pod, Shared, Thread, kernel};
use reduce::reduce;
use tile::Tile;

/// The threads in a block.
pub const BLOCK: usize = 256;

/// The elements in a tile of `T`s.
pub const fn tile_len<T: Pod>() -> usize {
    Tile::<T>::LEN
}

/// The blocks that should fit on a large multiprocessor.
const fn resident<T>() -> usize {
    if size_of::<T>() == 4 { 6 } else { 4 }
}

/// Combines the elements between each two `offsets`.
#[kernel(T = [f32, f64, u32, u64], O = [Sum, Least], block = BLOCK, min_blocks = resident::<T>())]
pub fn reduce_segments<T: Number, O: Operator>(
    thread: &Thread,
    input: In<T>,
    flip: u64,
    offsets: In<u32>,
    offset_bytes: usize,
    totals: Out<T>,
    spans: In<Span>,
    scratch: Out<u64>,
    #[shared(Tile::<T>::SHARED)] shared: Shared<u32>,
) {
    let listed = Listed {
        offsets: Indices::new(offsets, offset_bytes),
        spans,
    };
    reduce(
        thread,
        (scratch, shared),
        listed,
        Read(input),
        totals,
        O::monoid(flip),
    );
}

/// Running sums between each two `offsets`.
#[kernel(T = [f32, f64, u32, u64], block = BLOCK, min_blocks = resident::<T>())]
pub fn scan_segments<T: Number>(
    thread: &Thread,
    input: In<T>,
    offsets: In<u32>,
    offset_bytes: usize,
    output: Out<T>,
    mode: Mode,
    spans: In<Span>,
    plan: Plan,
    scratch: Out<u64>,
    #[shared(Tile::<T>::SHARED)] shared: Shared<u32>,
) {
    let listed = Listed {
        offsets: Indices::new(offsets, offset_bytes),
        spans,
    };
    scan::scan(
        thread,
        (plan, scratch, shared),
        listed,
        Read(input),
        (output, mode),
        Sum::monoid(0),
    );
}

/// Adds up each chunk of `chunk_len` elements.
#[kernel(T = [f32, f64, u32, u64], block = BLOCK, min_blocks = resident::<T>())]
pub fn sum_chunks<T: Number>(
    thread: &Thread,
    input: In<T>,
    totals: Out<T>,
    chunk_len: usize,
    scratch: Out<u64>,
    #[shared(Tile::<T>::SHARED)] shared: Shared<u32>,
) {
    let chunks = Chunks {
        chunk_len,
        len: input.len(),
    };
    reduce(
        thread,
        (scratch, shared),
        chunks,
        Read(input),
        totals,
        Sum::monoid(0),
    );
}

/// Finds the lowest rank in each chunk of `chunk_len` elements.
#[kernel(K = [u32, u64], block = BLOCK, min_blocks = resident::<K>())]
pub fn rank_chunks<K: Integer>(
    thread: &Thread,
    keys: In<K>,
    ranking: Ranking,
    ranks: Out<K>,
    chunk_len: usize,
    scratch: Out<u64>,
    #[shared(Tile::<K>::SHARED)] shared: Shared<u32>,
) {
    let chunks = Chunks {
        chunk_len,
        len: keys.len(),
    };
    let each = Read(keys).map(|key| ranking.rank(key));
    reduce(
        thread,
        (scratch, shared),
        chunks,
        each,
        ranks,
        Least::monoid(0),
    );
}
