//! Cuts a long `inner` into pieces when `c` is small, and adds up the pieces' products.
//!
//! That keeps the whole GPU busy, and the chains of roundings short. Piece `p` joins chain
//! `p % chains`, and then the chains are added in order. All of it depends on the shape alone.

use super::product::Product;
use super::unit::Unit;
use crate::{In, Number, Out, Shape, Shared, Thread, kernel, unroll};

const BLOCK: usize = 256;
/// The loads that a thread has in flight.
const AT_ONCE: usize = 8;

/// A larger `c` keeps the GPU busy as it is.
const LARGEST: usize = 1 << 20;
/// About how many sums all the pieces should have together.
const WANTED_SUMS: usize = 1 << 23;
/// Shorter pieces spend too much of their time on starting and ending, and longer ones drift.
const PIECE_LENS: (usize, usize) = (512, 4096);

/// The length of each piece but the last, for `a` of `rows` × `inner` and `b` of `inner` × `cols`.
pub fn piece_len((rows, inner, cols): (usize, usize, usize)) -> usize {
    let area = rows.saturating_mul(cols);
    // The pieces' products then have about a quarter of the larger operand's elements, or fewer.
    let least = rows.min(cols).saturating_mul(4);
    let len = (inner.saturating_mul(area) / WANTED_SUMS).max(least);
    let len = len.clamp(PIECE_LENS.0, PIECE_LENS.1).next_power_of_two();
    match area <= LARGEST && inner >= 2 * len {
        true => len,
        false => inner,
    }
}

/// The longest chain of roundings in an element of such a product.
pub fn depth(size: (usize, usize, usize)) -> usize {
    let len = piece_len(size);
    match size.1.div_ceil(len.max(1)) {
        0 | 1 => len,
        pieces => len + pieces.div_ceil(chains(pieces)) + chains(pieces),
    }
}

/// The chains in which so many pieces are added: a power of two near their square root.
pub fn chains(pieces: usize) -> usize {
    (1 << (pieces.max(1).ilog2() / 2)).min(BLOCK)
}

/// The launch shape of `matmul_finish`.
pub fn shape(product: &Product) -> Shape {
    let len = product.batches * product.rows * product.cols;
    Shape::new(len.div_ceil(BLOCK / chains(product.pieces)), BLOCK)
}

/// Updates `c` with the sum of the dense products of `product`'s pieces, of which there may be none.
/// `E` holds the bits of an element of `c`, and `chains` is what the function of that name gives.
#[kernel(E = [u16, f32, f64], block = BLOCK)]
pub fn matmul_finish<E: Unit>(
    thread: &Thread,
    pieces: In<u8>,
    product: Product,
    chains: u32,
    c: Out<u8>,
    #[shared(BLOCK)] totals: Shared<f64>,
) {
    let (pieces, totals) = (pieces.cast::<E::Sum>(), totals.cast::<E::Sum>());
    let (rank, width) = (thread.thread_idx().x as u32, (BLOCK as u32 / chains).max(1));
    let (chain, chains) = ((rank / width) as usize, chains as usize);
    let index = thread.block_idx().x * width as usize + (rank % width) as usize;
    let area = product.rows * product.cols;
    let (batch, index) = (index / area, index % area);

    let mut total = E::Sum::ZERO;
    if batch < product.batches {
        let pieces = pieces.slice(batch * product.pieces * area, product.pieces * area);
        let mut next = chain * area + index;
        while next < pieces.len() {
            let mut sums = [E::Sum::ZERO; AT_ONCE];
            unroll!(i in 0..AT_ONCE => { sums[i] = pieces.get_or(next + i * chains * area, E::Sum::ZERO) });
            unroll!(i in 0..AT_ONCE => { total = total.wrapping_add(sums[i]) });
            next += AT_ONCE * chains * area;
        }
    }
    totals.set(rank as usize, total);
    thread.sync_threads();
    if chain == 0 && batch < product.batches {
        for chain in 1..chains {
            total = total.wrapping_add(totals.get(rank as usize + chain * width as usize));
        }
        let place = product
            .c
            .offset(batch, index / product.cols, index % product.cols);
        product.update(c.cast::<E>(), place, total);
    }
}
