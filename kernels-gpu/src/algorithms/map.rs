//! Element-wise maps at the speed of memory. Launch each kernel with [`shape`].
//!
//! A block moves one tile as 16-byte packets. A partial or misaligned tile goes element by
//! element, still coalesced and with as many bytes in flight.

use crate::iter::{Columns, Pipeline, Read, RunOf, Runs, Write, Yields, Zip};
use crate::simt::run::RunLen;
use crate::view::{Readable, View};
use crate::{In, Number, Out, Packet, Pod, Shape, Thread, kernel, unroll};
use core::marker::PhantomData;

/// The threads in a block.
pub const BLOCK: usize = 1024;

/// The launch shape for `len` elements of `T`.
pub fn shape<T: Pod>(len: usize) -> Shape {
    Shape::covering(len.div_ceil(Packet::<T>::LEN), BLOCK)
}

/// `output[i] = f(a[i], b[i])`: the body of a kernel with `block = BLOCK`.
///
/// To work in place, pass `output` as `a` or `b` too.
#[inline(always)]
pub fn zip<T: Pod>(
    thread: &Thread,
    a: View<T, impl Readable>,
    b: View<T, impl Readable>,
    output: Out<T>,
    f: impl Fn(T, T) -> T,
) {
    let columns = Zip((Read(a), Read(b), Write::<T>(output)));
    for_each::<BLOCK, _>(thread, columns.map(|(a, b, c)| *c = f(a, b)), output.len());
}

/// `output[i] = f(input[i])`: the body of a kernel with `block = BLOCK`.
///
/// To work in place, pass `output` as `input` too.
#[inline(always)]
pub fn apply<T: Pod, M: Readable>(
    thread: &Thread,
    input: View<T, M>,
    output: Out<T>,
    f: impl Fn(T) -> T,
) {
    let columns = Zip((Read(input), Write::<T>(output)));
    for_each::<BLOCK, _>(thread, columns.map(|(x, y)| *y = f(x)), output.len());
}

/// The runs of a map over columns `R`. A thread has one.
pub(crate) struct MapRun<R>(PhantomData<R>);

impl<R: Runs> RunLen for MapRun<R> {
    const LEN: usize = R::WIDTHS.run_len();
}

/// Makes each item of the first `len` elements, for what that does to the pipeline's columns.
#[inline(always)]
pub(crate) fn for_each<const THREADS: usize, P: Yields<()>>(
    thread: &Thread,
    pipeline: P,
    len: usize,
) {
    for_each_in_tile::<THREADS, P>(thread, pipeline, (thread.block_idx().x, len));
}

/// [`for_each`] for a block that takes this `tile`.
#[inline(always)]
pub(crate) fn for_each_in_tile<const THREADS: usize, P: Yields<()>>(
    thread: &Thread,
    pipeline: P,
    (tile, len): (usize, usize),
) {
    assert!(
        thread.block_dim().x == THREADS,
        "a map needs blocks of map::BLOCK threads"
    );
    let (columns, rank) = (pipeline.columns().window(0, len), thread.thread_idx().x);
    let tile_len = THREADS * MapRun::<RunOf<P>>::LEN;
    let start = tile * tile_len;
    if start + tile_len <= len && columns.has_runs::<MapRun<RunOf<P>>>() {
        let tile = columns.window(start, tile_len);
        let run = tile.load::<MapRun<RunOf<P>>>(rank);
        pipeline.visit_run::<MapRun<RunOf<P>>>(tile, (rank, run), |_, ()| ());
    } else {
        pipeline.visit_elements::<MapRun<RunOf<P>>>(
            columns,
            (start + rank, THREADS, len),
            |_, ()| (),
        );
    }
}

macro_rules! binary {
    ($($name:ident, $in_place:ident, $method:ident, $sign:literal;)*) => {$(
        #[doc = concat!("`c = a ", $sign, " b`.")]
        #[kernel(T = Number, block = BLOCK)]
        pub fn $name<T: Number>(thread: &Thread, a: In<T>, b: In<T>, c: Out<T>) {
            zip(thread, a, b, c, T::$method);
        }

        #[doc = concat!("`a ", $sign, "= b`.")]
        #[kernel(T = Number, block = BLOCK)]
        pub fn $in_place<T: Number>(thread: &Thread, a: Out<T>, b: In<T>) {
            zip(thread, a, b, a, T::$method);
        }
    )*};
}

binary! {
    add, add_in_place, wrapping_add, "+";
    subtract, subtract_in_place, wrapping_sub, "-";
    multiply, multiply_in_place, wrapping_mul, "*";
}

/// `y = factor * x`.
#[kernel(T = Number, block = BLOCK)]
pub fn scale<T: Number>(thread: &Thread, factor: T, x: In<T>, y: Out<T>) {
    apply(thread, x, y, |x| factor.wrapping_mul(x));
}

/// `x *= factor`.
#[kernel(T = Number, block = BLOCK)]
pub fn scale_in_place<T: Number>(thread: &Thread, factor: T, x: Out<T>) {
    apply(thread, x, x, |x| factor.wrapping_mul(x));
}

/// `z = factor * x + y`, rounded once.
#[kernel(T = Number, block = BLOCK)]
pub fn axpy<T: Number>(thread: &Thread, factor: T, x: In<T>, y: In<T>, z: Out<T>) {
    zip(thread, x, y, z, |x, y| factor.mul_add(x, y));
}

/// `y += factor * x`, rounded once.
#[kernel(T = Number, block = BLOCK)]
pub fn axpy_in_place<T: Number>(thread: &Thread, factor: T, x: In<T>, y: Out<T>) {
    zip(thread, x, y, y, |x, y| factor.mul_add(x, y));
}

/// Sets every `stride`-th word of `output` to `word`. Its [`shape`] is for the number of those.
#[doc(hidden)]
#[kernel(W = [u8, u32, u64], block = BLOCK)]
pub fn fill<W: Pod>(thread: &Thread, word: W, stride: usize, output: Out<W>) {
    let first = thread.block_idx().x * BLOCK * Packet::<W>::LEN + thread.thread_idx().x;
    unroll!(k in 0..Packet::<W>::LEN => {
        let i = (first + k * BLOCK).wrapping_mul(stride);
        if i < output.len() {
            output.set(i, word);
        }
    });
}
