//! The statistics and the operations that rearrange, as methods that return their result.

use crate::backend::Recorder;
use crate::ops::{self, Keep, Order, statistics};
use crate::{Buffer, Integer, Number, Pod, Result, Slice, SliceMut, Stream};

/// Statistics, and elements in another order. Indices come as the integer type that you ask for.
///
/// ```
/// use host::{Buffer, Device, ops::Order};
///
/// let stream = Device::auto().stream()?;
/// let x = stream.upload(&[2.0, 9.0, 4.0, 9.0])?;
/// assert_eq!((stream.argmax(&x)?, stream.mean(&x)?), (1, 6.0));
/// assert_eq!(stream.quantiles(&x, &[0.5])?, [6.5]);
///
/// let (_, places): (_, Buffer<u32>) = stream.top_k(&x, 3, Order::Descending)?;
/// assert_eq!(stream.download(&places)?, [1, 3, 2]);
/// # Ok::<(), host::Error>(())
/// ```
impl Stream {
    /// The index of the least element, as [`ops::argmin`] finds it.
    pub fn argmin<'a, T: Number>(&self, input: impl Into<Slice<'a, T>>) -> Result<usize> {
        let input = input.into();
        self.value(|index| ops::argmin(self, input, index.cast()?))
    }

    /// The index of the greatest element, as [`ops::argmax`] finds it.
    pub fn argmax<'a, T: Number>(&self, input: impl Into<Slice<'a, T>>) -> Result<usize> {
        let input = input.into();
        self.value(|index| ops::argmax(self, input, index.cast()?))
    }

    /// The mean.
    pub fn mean<'a, T: Number>(&self, input: impl Into<Slice<'a, T>>) -> Result<f64> {
        let input = input.into();
        self.value(|result| ops::mean(self, input, result))
    }

    /// The sum of the squared deviations from the mean, over `len - ddof`.
    pub fn variance<'a, T: Number>(
        &self,
        input: impl Into<Slice<'a, T>>,
        ddof: usize,
    ) -> Result<f64> {
        let input = input.into();
        self.value(|result| ops::variance(self, input, ddof, result))
    }

    /// The quantile at each of the `fractions`, as [`ops::quantiles`] finds it.
    pub fn quantiles<'a, T: Number>(
        &self,
        input: impl Into<Slice<'a, T>>,
        fractions: &[f64],
    ) -> Result<Vec<f64>> {
        self.refuse_to_record(Recorder::WAITED_RESULT)?;
        let input = input.into();
        self.download(&self.filled(fractions.len(), |results| {
            ops::quantiles(self, input, fractions, results)
        })?)
    }

    /// The `k` elements that come first in that `order`, and their indices.
    pub fn top_k<'a, T: Number, I: Integer>(
        &self,
        input: impl Into<Slice<'a, T>>,
        k: usize,
        order: Order,
    ) -> Result<(Buffer<T>, Buffer<I>)> {
        let input = input.into();
        statistics::check_k(k, input.len())?;
        let mut indices = self.device().alloc(k)?;
        let values = self.filled(k, |values| {
            ops::top_k(self, input, order, values, &mut indices)
        })?;
        Ok((values, indices))
    }

    /// The indices that put `keys` in order.
    pub fn argsort<'a, K: Number, I: Integer>(
        &self,
        keys: impl Into<Slice<'a, K>>,
        order: Order,
    ) -> Result<Buffer<I>> {
        let keys = keys.into();
        self.filled(keys.len(), |indices| {
            ops::argsort(self, keys, order, indices)
        })
    }

    /// The elements within the bounds of `keep` and then the others, with the number of the former.
    pub fn partition<'a, T: Number>(
        &self,
        input: impl Into<Slice<'a, T>>,
        keep: Keep<T>,
    ) -> Result<(Buffer<T>, usize)> {
        let input = input.into();
        self.partitioned(input.len(), |output, count| {
            ops::partition(self, input, keep, output, count)
        })
    }

    /// The elements whose flag is not 0 and then the others, with the number of the former.
    pub fn partition_flagged<'a, T: Pod>(
        &self,
        input: impl Into<Slice<'a, T>>,
        flags: impl Into<Slice<'a, u8>>,
    ) -> Result<(Buffer<T>, usize)> {
        let (input, flags) = (input.into(), flags.into());
        self.partitioned(input.len(), |output, count| {
            ops::partition_flagged(self, input, flags, output, count)
        })
    }

    /// The `len` elements that `fill` writes, and its count. A kernel reads that, so it cannot be a
    /// [`Self::value`].
    fn partitioned<T: Pod>(
        &self,
        len: usize,
        fill: impl FnOnce(SliceMut<T>, SliceMut<u64>) -> Result<()>,
    ) -> Result<(Buffer<T>, usize)> {
        self.refuse_to_record(Recorder::WAITED_RESULT)?;
        let mut count = self.device().alloc(1)?;
        let output = self.filled(len, |output| fill(output, count.as_slice_mut()))?;
        Ok((output, self.get(&count, 0)? as usize))
    }

    /// The keys of `a` and `b`, which are sorted in that `order`, together.
    pub fn merge<'a, K: Number>(
        &self,
        a: impl Into<Slice<'a, K>>,
        b: impl Into<Slice<'a, K>>,
        order: Order,
    ) -> Result<Buffer<K>> {
        let (a, b) = (a.into(), b.into());
        self.filled(a.len() + b.len(), |output| {
            ops::merge(self, a, b, order, output)
        })
    }

    /// [`Self::merge`] for keys that each have a value. Of equal keys, those of `a` come first.
    pub fn merge_pairs<'a, K: Number, V: Number>(
        &self,
        a: (impl Into<Slice<'a, K>>, impl Into<Slice<'a, V>>),
        b: (impl Into<Slice<'a, K>>, impl Into<Slice<'a, V>>),
        order: Order,
    ) -> Result<(Buffer<K>, Buffer<V>)> {
        let (a, b) = ((a.0.into(), a.1.into()), (b.0.into(), b.1.into()));
        let mut values = self.device().alloc(a.0.len() + b.0.len())?;
        let keys = self.filled(values.len(), |keys| {
            ops::merge_pairs(self, a, b, order, (keys, &mut values))
        })?;
        Ok((keys, values))
    }

    /// For each of the `queries`, the number of `sorted` keys that are below it.
    pub fn lower_bound<'a, T: Number, I: Integer>(
        &self,
        sorted: impl Into<Slice<'a, T>>,
        queries: impl Into<Slice<'a, T>>,
    ) -> Result<Buffer<I>> {
        let (sorted, queries) = (sorted.into(), queries.into());
        self.filled(queries.len(), |places| {
            ops::lower_bound(self, sorted, queries, places)
        })
    }

    /// For each of the `queries`, the number of `sorted` keys that are not above it.
    pub fn upper_bound<'a, T: Number, I: Integer>(
        &self,
        sorted: impl Into<Slice<'a, T>>,
        queries: impl Into<Slice<'a, T>>,
    ) -> Result<Buffer<I>> {
        let (sorted, queries) = (sorted.into(), queries.into());
        self.filled(queries.len(), |places| {
            ops::upper_bound(self, sorted, queries, places)
        })
    }

    /// The element of `input` at each of the `indices`.
    pub fn gather<'a, T: Pod, I: Integer>(
        &self,
        input: impl Into<Slice<'a, T>>,
        indices: impl Into<Slice<'a, I>>,
    ) -> Result<Buffer<T>> {
        let (input, indices) = (input.into(), indices.into());
        self.filled(indices.len(), |output| {
            ops::gather(self, input, indices, output)
        })
    }

    /// Each element `as B`.
    pub fn cast<'a, A: Number, B: Number>(
        &self,
        input: impl Into<Slice<'a, A>>,
    ) -> Result<Buffer<B>> {
        let input = input.into();
        self.filled(input.len(), |output| ops::cast(self, input, output))
    }

    /// The numbers below `len`, each `as T`.
    pub fn iota<T: Number>(&self, len: usize) -> Result<Buffer<T>> {
        self.filled(len, |output| ops::iota(self, output))
    }
}
