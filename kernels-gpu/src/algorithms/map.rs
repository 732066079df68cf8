//! Element-wise maps at the speed of memory. Launch each kernel with [`shape`].
//!
//! A block moves one tile as 16-byte packets. A partial or misaligned tile goes element by
//! element, still coalesced and with as many bytes in flight.

use crate::view::{Readable, View};
use crate::{In, Number, Out, Packet, Pod, Shape, Thread, kernel, unroll};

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
    each_tile(thread, a, Some(b), output, f);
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
    each_tile(thread, input, None::<View<T, M>>, output, |value, _| {
        f(value)
    });
}

#[inline(always)]
fn each_tile<T: Pod>(
    thread: &Thread,
    a: View<T, impl Readable>,
    b: Option<View<T, impl Readable>>,
    output: Out<T>,
    f: impl Fn(T, T) -> T,
) {
    assert!(
        thread.block_dim().x == BLOCK,
        "a map needs blocks of map::BLOCK threads"
    );
    let (len, tile) = (output.len(), BLOCK * Packet::<T>::LEN);
    let (a, b) = (a.slice(0, len), b.map(|b| b.slice(0, len)));
    let start = thread.block_idx().x * tile;

    if start + tile <= len
        && let (Some(a), Some(output)) = (a.packets(), output.packets())
        && let Some(b) = b.map_or(Some(None), |b| b.packets().map(Some))
    {
        let i = thread.global_index();
        if i < output.len() {
            let a = a.get(i);
            let b = b.map_or(a, |b| b.get(i));
            output.set(i, Packet::from_fn(|k| f(a.get(k), b.get(k))));
        }
        return;
    }

    let index = |k: usize| start + k * BLOCK + thread.thread_idx().x;
    let (mut left, mut right) = (bytemuck::Zeroable::zeroed(), bytemuck::Zeroable::zeroed());
    unroll!(k in 0..Packet::<T>::LEN => {
        if index(k) < len {
            let value = a.get(index(k));
            Packet::set(&mut left, k, value);
            Packet::set(&mut right, k, b.map_or(value, |b| b.get(index(k))));
        }
    });
    unroll!(k in 0..Packet::<T>::LEN => {
        if index(k) < len {
            output.set(index(k), f(left.get(k), right.get(k)));
        }
    });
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
