//! Products too small to fill a tile, such as a batch of 3 × 3 matrices. A thread makes one sum.

use super::product::{Format, Product};
use super::unit::Unit;
use crate::{In, Number, Out, Shape, Thread, kernel, unroll};

const BLOCK: usize = 128;
/// The terms that a thread has in flight.
const AT_ONCE: usize = 4;

/// The most elements in a tiny `c`.
const LARGEST: usize = 64;
/// A thread waits for memory all along its sum, so that must be short, or there must be this many
/// products for each multiprocessor.
const SHORT: usize = 32;
const MANY: usize = 64;

/// The launch shape of `matmul_tiny`, if that should be faster than tiles.
pub fn shape(product: &Product, multiprocessors: usize) -> Option<Shape> {
    let (matrices, area) = (
        product.batches * product.pieces,
        product.rows * product.cols,
    );
    let hides_waits = product.piece_len <= SHORT || matrices >= MANY * multiprocessors;
    (area <= LARGEST && hides_waits).then(|| Shape::covering(matrices * area, BLOCK))
}

/// Computes any `product`. `E` holds the bits of an element of `a` and `b`.
#[kernel(E = [u16, f32, f64], block = BLOCK)]
pub fn matmul_tiny<E: Unit>(thread: &Thread, a: In<u8>, b: In<u8>, product: Product, c: Out<u8>) {
    let (a, b, area) = (a.cast::<E>(), b.cast::<E>(), product.rows * product.cols);
    let (matrix, index) = (thread.global_index() / area, thread.global_index() % area);
    let (batch, first) = (
        matrix / product.pieces,
        matrix % product.pieces * product.piece_len,
    );
    let (row, col) = (index / product.cols, index % product.cols);
    if batch >= product.batches {
        return;
    }
    let (end, mut sum) = (product.inner.min(first + product.piece_len), E::Sum::ZERO);
    for k in (first..end).step_by(AT_ONCE) {
        let mut terms = [(E::zeroed(), E::zeroed()); AT_ONCE];
        unroll!(i in 0..AT_ONCE => {
            let k = (k + i).min(end - 1);
            let (left, right) = (product.a.offset(batch, row, k), product.b.offset(batch, k, col));
            terms[i] = (a.get_or(left, E::zeroed()), b.get_or(right, E::zeroed()));
        });
        unroll!(i in 0..AT_ONCE => {
            if k + i < end {
                let (a, b) = terms[i];
                sum = a.element(0, product.input).mul_add(b.element(0, product.input), sum);
            }
        });
    }
    let place = product.c.offset(matrix, row, col);
    match size_of::<E>() == 2 && product.output != Format::F32 {
        true => product.update(c.cast::<E>(), place, sum),
        false => product.update(c.cast::<E::Sum>(), place, sum),
    }
}
