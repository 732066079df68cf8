//! The operations on segments and keys, as methods that return their result.

use crate::ops::{self, Mode, Reduction, groups, segments};
use crate::{Buffer, Integer, Number, Pod, Result, Slice, SliceMut, Stream};

/// Totals for segments, runs and groups. Those that return keys wait for the stream, to learn how many.
///
/// ```
/// use host::{Device, ops::Reduction};
///
/// let stream = Device::auto().stream()?;
/// let (keys, values) = (stream.upload(&[7u32, 2, 7, 7])?, stream.upload(&[1.0, 2.0, 3.0, 4.0])?);
/// let (keys, totals) = stream.group_by(Reduction::Sum, &keys, &values)?;
/// assert_eq!((stream.download(&keys)?, stream.download(&totals)?), (vec![2, 7], vec![2.0, 8.0]));
///
/// let highs = stream.segmented_reduce(Reduction::Max, &values, &stream.upload(&[0, 1, 4])?)?;
/// assert_eq!(stream.download(&highs)?, [1.0, 4.0]);
/// # Ok::<(), host::Error>(())
/// ```
impl Stream {
    /// The total of each segment, as [`ops::segmented_reduce`] finds it.
    pub fn segmented_reduce<'a, T: Number, I: Integer>(
        &self,
        reduction: Reduction,
        input: impl Into<Slice<'a, T>>,
        offsets: impl Into<Slice<'a, I>>,
    ) -> Result<Buffer<T>> {
        let (input, offsets) = (input.into(), offsets.into());
        self.filled(segments::count(offsets.len())?, |totals| {
            ops::segmented_reduce(self, reduction, input, offsets, totals)
        })
    }

    /// Running sums that start again at each of the `offsets`.
    pub fn segmented_scan<'a, T: Number, I: Integer>(
        &self,
        mode: Mode,
        input: impl Into<Slice<'a, T>>,
        offsets: impl Into<Slice<'a, I>>,
    ) -> Result<Buffer<T>> {
        let (input, offsets) = (input.into(), offsets.into());
        self.filled(input.len(), |output| {
            ops::segmented_scan(self, mode, input, offsets, output)
        })
    }

    /// The sum of each row of a row-major matrix whose `size` is `(rows, cols)`.
    pub fn row_sums<'a, T: Number>(
        &self,
        input: impl Into<Slice<'a, T>>,
        size: (usize, usize),
    ) -> Result<Buffer<T>> {
        let input = input.into();
        segments::check_matrix(input.len(), size)?;
        self.filled(size.0, |sums| ops::row_sums(self, input, size, sums))
    }

    /// The sum of each column of a row-major matrix whose `size` is `(rows, cols)`.
    pub fn column_sums<'a, T: Number>(
        &self,
        input: impl Into<Slice<'a, T>>,
        size: (usize, usize),
    ) -> Result<Buffer<T>> {
        let input = input.into();
        segments::check_matrix(input.len(), size)?;
        self.filled(size.1, |sums| ops::column_sums(self, input, size, sums))
    }

    /// The key of each run of equal `keys`, and the reduction of its `values`.
    pub fn reduce_by_key<'a, K: Number, T: Number>(
        &self,
        reduction: Reduction,
        keys: impl Into<Slice<'a, K>>,
        values: impl Into<Slice<'a, T>>,
    ) -> Result<(Buffer<K>, Buffer<T>)> {
        let (keys, values) = (keys.into(), values.into());
        self.packed_pair(keys.len(), |a, b, count| {
            ops::reduce_by_key(self, reduction, (keys, values), (a, b), count)
        })
    }

    /// The key and the length of each run of equal `keys`.
    pub fn run_lengths<'a, K: Number, L: Integer>(
        &self,
        keys: impl Into<Slice<'a, K>>,
    ) -> Result<(Buffer<K>, Buffer<L>)> {
        let keys = keys.into();
        self.packed_pair(keys.len(), |a, b, count| {
            ops::run_lengths(self, keys, (a, b), count)
        })
    }

    /// The first of each run of equal `keys`.
    pub fn dedup<'a, K: Number>(&self, keys: impl Into<Slice<'a, K>>) -> Result<Buffer<K>> {
        let keys = keys.into();
        self.packed(keys.len(), |output, count| {
            ops::dedup(self, keys, output, count)
        })
    }

    /// The distinct `keys` in ascending order, and how often each occurs.
    pub fn unique<'a, K: Number, L: Integer>(
        &self,
        keys: impl Into<Slice<'a, K>>,
    ) -> Result<(Buffer<K>, Buffer<L>)> {
        let keys = keys.into();
        self.packed_pair(keys.len(), |a, b, count| {
            ops::unique(self, keys, (a, b), count)
        })
    }

    /// The distinct `keys` in ascending order, and the reduction of the `values` of each.
    pub fn group_by<'a, K: Number, T: Number>(
        &self,
        reduction: Reduction,
        keys: impl Into<Slice<'a, K>>,
        values: impl Into<Slice<'a, T>>,
    ) -> Result<(Buffer<K>, Buffer<T>)> {
        let (keys, values) = (keys.into(), values.into());
        self.packed_pair(keys.len(), |a, b, count| {
            ops::group_by(self, reduction, (keys, values), (a, b), count)
        })
    }

    /// For each key below `groups`, the reduction of its `values`.
    pub fn reduce_groups<'a, T: Number>(
        &self,
        reduction: Reduction,
        keys: impl Into<Slice<'a, u32>>,
        values: impl Into<Slice<'a, T>>,
        groups: usize,
    ) -> Result<Buffer<T>> {
        let (keys, values) = (keys.into(), values.into());
        groups::check_count(groups, keys.len())?;
        self.filled(groups, |totals| {
            ops::reduce_groups(self, reduction, (keys, values), totals)
        })
    }

    /// [`Self::packed`] for two outputs with one count.
    fn packed_pair<A: Pod, B: Pod>(
        &self,
        len: usize,
        fill: impl FnOnce(SliceMut<A>, SliceMut<B>, SliceMut<u64>) -> Result<()>,
    ) -> Result<(Buffer<A>, Buffer<B>)> {
        let mut second = self.device().alloc(len)?;
        let first = self.packed(len, |first, count| {
            fill(first, second.as_slice_mut(), count)
        })?;
        let second = self.shortened(second, first.len())?;
        Ok((first, second))
    }
}
