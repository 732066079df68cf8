//! The operations as methods of [`Stream`] that return their result.

mod grouping;
mod ordering;

use super::matrix::{check_matmul, product_len};
use super::{Keep, histogram::even_bins};
use crate::{Buffer, Number, Pod, Result, Slice, SliceMut, Stream};
use std::ops::Range;

macro_rules! new_buffers {
    ($($(#[$doc:meta])* fn $name:ident($([$factor:ident])? $first:ident $(, $second:ident)?);)*) => {$(
        $(#[$doc])*
        pub fn $name<'a, T: Number>(
            &self,
            $($factor: T,)?
            $first: impl Into<Slice<'a, T>>,
            $($second: impl Into<Slice<'a, T>>,)?
        ) -> Result<Buffer<T>> {
            let $first = $first.into();
            $(let $second = $second.into();)?
            self.filled($first.len(), |output| super::$name(self, $($factor,)? $first, $($second,)? output))
        }
    )*};
}

macro_rules! values {
    ($($(#[$doc:meta])* fn $name:ident($($input:ident),*);)*) => {$(
        $(#[$doc])*
        pub fn $name<'a, T: Number>(&self, $($input: impl Into<Slice<'a, T>>),*) -> Result<T> {
            $(let $input = $input.into();)*
            self.value(|total| super::$name(self, $($input,)* total))
        }
    )*};
}

/// The operations of [`ops`](crate::ops), with their result as a new buffer or a value. A new buffer
/// comes from the cache. A value and a selection wait for the stream, to learn the result or its length.
///
/// ```
/// use host::{Device, ops::Keep};
///
/// let stream = Device::auto().stream()?;
/// let x = stream.upload(&[3, -1, 4])?;
/// let positive = stream.select(&x, Keep::all().above(0))?;
/// assert_eq!(positive.len(), 2);
/// assert_eq!(stream.sum(&stream.multiply(&positive, &positive)?)?, 25);
/// # Ok::<(), host::Error>(())
/// ```
impl Stream {
    new_buffers! {
        /// `a + b`, element by element.
        fn add(a, b);
        /// `a - b`, element by element.
        fn subtract(a, b);
        /// `a * b`, element by element.
        fn multiply(a, b);
        /// `factor * x`.
        fn scale([factor] x);
        /// `factor * x + y`, rounded once.
        fn axpy([factor] x, y);
        /// The sums of `input[..=i]`.
        fn inclusive_scan(input);
        /// The sums of `input[..i]`.
        fn exclusive_scan(input);
    }

    values! {
        /// The sum of `input`, which is 0 if it is empty.
        fn sum(input);
        /// The least element, as [`ops::min`](super::min) finds it.
        fn min(input);
        /// The greatest element, as [`ops::max`](super::max) finds it.
        fn max(input);
        /// The sum of `a[i] * b[i]`.
        fn dot(a, b);
    }

    /// The elements within the bounds of `keep`, in order.
    pub fn select<'a, T: Number>(
        &self,
        input: impl Into<Slice<'a, T>>,
        keep: Keep<T>,
    ) -> Result<Buffer<T>> {
        let input = input.into();
        self.packed(input.len(), |output, count| {
            super::select(self, input, keep, output, count)
        })
    }

    /// The elements whose flag is not 0, in order.
    pub fn select_flagged<'a, T: Pod>(
        &self,
        input: impl Into<Slice<'a, T>>,
        flags: impl Into<Slice<'a, u8>>,
    ) -> Result<Buffer<T>> {
        let (input, flags) = (input.into(), flags.into());
        self.packed(input.len(), |output, count| {
            super::select_flagged(self, input, flags, output, count)
        })
    }

    /// The number of elements in each of `bins` even parts of `range`.
    pub fn histogram<'a, T: Number>(
        &self,
        input: impl Into<Slice<'a, T>>,
        range: Range<T>,
        bins: usize,
    ) -> Result<Buffer<u64>> {
        let input = input.into();
        even_bins(range.clone(), bins)?;
        self.filled(bins, |counts| super::histogram(self, input, range, counts))
    }

    /// The transpose of a row-major matrix whose `size` is `(rows, cols)`.
    pub fn transpose<'a, T: Pod>(
        &self,
        input: impl Into<Slice<'a, T>>,
        size: (usize, usize),
    ) -> Result<Buffer<T>> {
        let input = input.into();
        self.filled(input.len(), |output| {
            super::transpose(self, input, size, output)
        })
    }

    /// `a × b`, all row-major. `size` is `(rows, inner, cols)`.
    pub fn matmul<'a, T: Number>(
        &self,
        a: impl Into<Slice<'a, T>>,
        b: impl Into<Slice<'a, T>>,
        size: (usize, usize, usize),
    ) -> Result<Buffer<T>> {
        let (a, b, len) = (a.into(), b.into(), product_len(size)?);
        check_matmul(a.len(), b.len(), size, len)?;
        self.filled(len, |c| super::matmul(self, a, b, size, c))
    }

    fn filled<T: Pod>(
        &self,
        len: usize,
        fill: impl FnOnce(SliceMut<T>) -> Result<()>,
    ) -> Result<Buffer<T>> {
        let mut output = self.device().alloc(len)?;
        fill(output.as_slice_mut())?;
        Ok(output)
    }

    /// The elements that `fill` puts at the front of `len`, and counts.
    fn packed<T: Pod>(
        &self,
        len: usize,
        fill: impl FnOnce(SliceMut<T>, SliceMut<u64>) -> Result<()>,
    ) -> Result<Buffer<T>> {
        let mut output = self.device().alloc(len)?;
        let count = self.value(|count| fill(output.as_slice_mut(), count))?;
        self.shortened(output, count as usize)
    }

    /// The first `len` elements. They move to less memory where that costs little and saves much.
    pub(crate) fn shortened<T: Pod>(&self, mut buffer: Buffer<T>, len: usize) -> Result<Buffer<T>> {
        let is_wasteful = len < buffer.len() / 16;
        buffer.truncate(len);
        match is_wasteful.then(|| self.duplicate(&buffer)) {
            Some(Err(error)) if error.is_shortage() => Ok(buffer),
            smaller => smaller.unwrap_or(Ok(buffer)),
        }
    }
}
