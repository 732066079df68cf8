//! The list of calls, each a method of [`Device`] and a function on [`Device::auto`].

use super::{chunked, whole};
use crate::error::not_empty;
use crate::memory::{copy::zeroed_vec, scratch::Author};
use crate::ops::{self, Keep, Mode, Order};
use crate::{Device, Number, Pod, Result};
use kernels_gpu::reduce::{self, ReduceKernel};
use std::ops::Range;

macro_rules! calls {
    ($device:ident; $(
        $(#[$doc:meta])*
        fn $name:ident $(<$($T:ident: $bound:ident),*>)? ($($arg:ident: $ty:ty),*) -> $out:ty $body:block
    )*) => {
        /// Operations on plain slices. Each waits for its result, which has the bits that
        /// [`ops`](crate::ops) gives. Any number of threads may call them at once.
        impl Device {$(
            $(#[$doc])*
            pub fn $name $(<$($T: $bound),*>)? (&self, $($arg: $ty),*) -> Result<$out> {
                let $device = self;
                $body
            }
        )*}

        $(
            $(#[$doc])*
            #[doc = concat!("\nThis is [`Device::", stringify!($name), "`] on [`Device::auto`].")]
            pub fn $name $(<$($T: $bound),*>)? ($($arg: $ty),*) -> Result<$out> {
                Device::auto().$name($($arg),*)
            }
        )*
    };
}

pub(super) use calls;

calls! {
    device;

    /// `a + b`, element by element.
    fn add<T: Number>(a: &[T], b: &[T]) -> Vec<T> {
        filled(a.len(), |c| device.add_into(a, b, c))
    }

    /// `c = a + b`. Writing to memory that is in use already saves the page faults of a new `Vec`.
    fn add_into<T: Number>(a: &[T], b: &[T], c: &mut [T]) -> () {
        chunked::zip(device, ["a", "b", "c"], (a, b, c), &|s, a, b, c| ops::add(s, a, b, c))
    }

    /// `a - b`, element by element.
    fn subtract<T: Number>(a: &[T], b: &[T]) -> Vec<T> {
        filled(a.len(), |c| device.subtract_into(a, b, c))
    }

    /// `c = a - b`, element by element.
    fn subtract_into<T: Number>(a: &[T], b: &[T], c: &mut [T]) -> () {
        chunked::zip(device, ["a", "b", "c"], (a, b, c), &|s, a, b, c| ops::subtract(s, a, b, c))
    }

    /// `a * b`, element by element.
    fn multiply<T: Number>(a: &[T], b: &[T]) -> Vec<T> {
        filled(a.len(), |c| device.multiply_into(a, b, c))
    }

    /// `c = a * b`, element by element.
    fn multiply_into<T: Number>(a: &[T], b: &[T], c: &mut [T]) -> () {
        chunked::zip(device, ["a", "b", "c"], (a, b, c), &|s, a, b, c| ops::multiply(s, a, b, c))
    }

    /// `factor * x`.
    fn scale<T: Number>(factor: T, x: &[T]) -> Vec<T> {
        filled(x.len(), |y| device.scale_into(factor, x, y))
    }

    /// `y = factor * x`.
    fn scale_into<T: Number>(factor: T, x: &[T], y: &mut [T]) -> () {
        chunked::scale(device, factor, x, y)
    }

    /// `factor * x + y`, rounded once.
    fn axpy<T: Number>(factor: T, x: &[T], y: &[T]) -> Vec<T> {
        filled(x.len(), |z| device.axpy_into(factor, x, y, z))
    }

    /// `z = factor * x + y`, rounded once.
    fn axpy_into<T: Number>(factor: T, x: &[T], y: &[T], z: &mut [T]) -> () {
        chunked::zip(device, ["x", "y", "z"], (x, y, z), &|s, x, y, z| ops::axpy(s, factor, x, y, z))
    }

    /// The sum of `input`, which is 0 if it is empty.
    ///
    /// ```
    /// assert_eq!(host::sum(&[1.5, 2.5, 3.0])?, 7.0);
    /// # Ok::<(), host::Error>(())
    /// ```
    fn sum<T: Number>(input: &[T]) -> T {
        chunked::reduce(device, (Author::Library, reduce::sum::kernel()), input)
    }

    /// The least element: NaN if any is NaN, with -0 below +0. An empty `input` is an error.
    fn min<T: Number>(input: &[T]) -> T {
        not_empty("minimum", input.len())?;
        chunked::reduce(device, (Author::Library, reduce::min::kernel()), input)
    }

    /// The greatest element: NaN if any is NaN, with +0 above -0. An empty `input` is an error.
    fn max<T: Number>(input: &[T]) -> T {
        not_empty("maximum", input.len())?;
        chunked::reduce(device, (Author::Library, reduce::max::kernel()), input)
    }

    /// The sum of `a[i] * b[i]`.
    fn dot<T: Number>(a: &[T], b: &[T]) -> T {
        chunked::dot(device, a, b)
    }

    /// Reduces `input` with your own operator, as [`ops::reduce_with`] does.
    fn reduce_with<T: Pod, A: Pod>(kernel: ReduceKernel<T, A>, input: &[T]) -> A {
        chunked::reduce(device, (Author::User, kernel), input)
    }

    /// π by the midpoint rule for `4 / (1 + x²)` on `[0, 1]`.
    fn pi(steps: usize) -> f64 {
        whole::pi(device, steps)
    }

    /// The sums of `input[..=i]`.
    fn inclusive_scan<T: Number>(input: &[T]) -> Vec<T> {
        filled(input.len(), |output| device.inclusive_scan_into(input, output))
    }

    /// `output[i]` is the sum of `input[..=i]`.
    fn inclusive_scan_into<T: Number>(input: &[T], output: &mut [T]) -> () {
        chunked::scan(device, Mode::INCLUSIVE, input, output)
    }

    /// The sums of `input[..i]`.
    fn exclusive_scan<T: Number>(input: &[T]) -> Vec<T> {
        filled(input.len(), |output| device.exclusive_scan_into(input, output))
    }

    /// `output[i]` is the sum of `input[..i]`.
    fn exclusive_scan_into<T: Number>(input: &[T], output: &mut [T]) -> () {
        chunked::scan(device, Mode::EXCLUSIVE, input, output)
    }

    /// The elements within the bounds of `keep`, in order.
    fn select<T: Number>(input: &[T], keep: Keep<T>) -> Vec<T> {
        chunked::select(device, input, keep)
    }

    /// The elements whose flag is not 0, in order.
    fn select_flagged<T: Pod>(input: &[T], flags: &[u8]) -> Vec<T> {
        chunked::select_flagged(device, input, flags)
    }

    /// The number of elements in each of `bins` even parts of `range`. NaN and values outside the
    /// range are left out.
    fn histogram<T: Number>(input: &[T], range: Range<T>, bins: usize) -> Vec<u64> {
        chunked::histogram(device, input, range, bins)
    }

    /// A histogram of bytes. The range `0..256` takes them all.
    fn histogram_bytes(input: &[u8], range: Range<u16>, bins: usize) -> Vec<u64> {
        chunked::histogram_bytes(device, input, range, bins)
    }

    /// `a + b` for matrices whose `size` is `(rows, cols)`.
    fn matadd<T: Number>(a: &[T], b: &[T], size: (usize, usize)) -> Vec<T> {
        ops::matrix::check_matadd(a.len(), b.len(), size, a.len())?;
        device.add(a, b)
    }

    /// The transpose of a row-major matrix whose `size` is `(rows, cols)`.
    fn transpose<T: Pod>(input: &[T], size: (usize, usize)) -> Vec<T> {
        whole::transpose(device, input, size)
    }

    /// `a × b`, all row-major. `size` is `(rows, inner, cols)`: `a` is `rows` × `inner`, and `b` is
    /// `inner` × `cols`.
    fn matmul<T: Number>(a: &[T], b: &[T], size: (usize, usize, usize)) -> Vec<T> {
        whole::matmul(device, a, b, size)
    }

    /// Sorts `keys` in place. Floats are ordered as by `total_cmp`.
    fn sort<T: Number>(keys: &mut [T], order: Order) -> () {
        whole::sort(device, keys, order)
    }

    /// Sorts `keys` in place, stably, and moves each of `values` with its key. A value is 4 or 8
    /// bytes wide.
    fn sort_pairs<K: Number, V: Pod>(keys: &mut [K], values: &mut [V], order: Order) -> () {
        whole::sort_pairs(device, keys, values, order)
    }
}

fn filled<T: Pod>(len: usize, fill: impl FnOnce(&mut [T]) -> Result<()>) -> Result<Vec<T>> {
    let mut output = zeroed_vec(len)?;
    fill(&mut output)?;
    Ok(output)
}
