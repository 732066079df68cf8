//! The calls that upload their inputs whole, and run a method of [`Stream`] on them.

use super::calls::calls;
use crate::ops::{self, Keep, Mode, Order, Reduction};
use crate::{Buffer, Device, Integer, Number, Pod, Result, Stream};

calls! {
    device;

    /// The index of the first NaN, or else that of the first of the least elements.
    ///
    /// ```
    /// assert_eq!(host::argmin(&[4, 1, 1])?, 1);
    /// # Ok::<(), host::Error>(())
    /// ```
    fn argmin<T: Number>(input: &[T]) -> usize {
        on(device, |s| s.argmin(&s.upload(input)?))
    }

    /// The index of the first NaN, or else that of the first of the greatest elements.
    fn argmax<T: Number>(input: &[T]) -> usize {
        on(device, |s| s.argmax(&s.upload(input)?))
    }

    /// The mean.
    fn mean<T: Number>(input: &[T]) -> f64 {
        on(device, |s| s.mean(&s.upload(input)?))
    }

    /// The sum of the squared deviations from the mean, over `len - ddof`.
    fn variance<T: Number>(input: &[T], ddof: usize) -> f64 {
        on(device, |s| s.variance(&s.upload(input)?, ddof))
    }

    /// The quantile at each of the `fractions`, as [`ops::quantiles`] finds it.
    fn quantiles<T: Number>(input: &[T], fractions: &[f64]) -> Vec<f64> {
        on(device, |s| s.quantiles(&s.upload(input)?, fractions))
    }

    /// The `k` elements that come first in that `order`, and their indices.
    fn top_k<T: Number>(input: &[T], k: usize, order: Order) -> (Vec<T>, Vec<usize>) {
        on(device, |s| {
            let (values, places) = s.top_k(&s.upload(input)?, k, order)?;
            Ok((s.download(&values)?, indices(s, places)?))
        })
    }

    /// The sum of each row of a row-major matrix whose `size` is `(rows, cols)`.
    fn row_sums<T: Number>(input: &[T], size: (usize, usize)) -> Vec<T> {
        on(device, |s| s.download(&s.row_sums(&s.upload(input)?, size)?))
    }

    /// The sum of each column of a row-major matrix whose `size` is `(rows, cols)`.
    fn column_sums<T: Number>(input: &[T], size: (usize, usize)) -> Vec<T> {
        on(device, |s| s.download(&s.column_sums(&s.upload(input)?, size)?))
    }

    /// The reduction of the elements between each two `offsets`.
    fn segmented_reduce<T: Number, I: Integer>(reduction: Reduction, input: &[T], offsets: &[I]) -> Vec<T> {
        on(device, |s| s.download(&s.segmented_reduce(reduction, &s.upload(input)?, &s.upload(offsets)?)?))
    }

    /// Running sums that start again at each of the `offsets`.
    fn segmented_scan<T: Number, I: Integer>(mode: Mode, input: &[T], offsets: &[I]) -> Vec<T> {
        on(device, |s| s.download(&s.segmented_scan(mode, &s.upload(input)?, &s.upload(offsets)?)?))
    }

    /// Sorts the keys between each two `offsets`, in place.
    fn segmented_sort<K: Number, I: Integer>(keys: &mut [K], offsets: &[I], order: Order) -> () {
        on(device, |s| changing(s, keys, |keys| ops::segmented_sort(s, keys, &s.upload(offsets)?, order)))
    }

    /// The same, stably, for keys that each have a value.
    fn segmented_sort_pairs<K: Number, V: Number, I: Integer>(keys: &mut [K], values: &mut [V], offsets: &[I], order: Order) -> () {
        on(device, |s| changing(s, keys, |keys| {
            changing(s, values, |values| ops::segmented_sort_pairs(s, keys, values, &s.upload(offsets)?, order))
        }))
    }

    /// The key of each run of equal `keys`, and the reduction of its `values`.
    fn reduce_by_key<K: Number, T: Number>(reduction: Reduction, keys: &[K], values: &[T]) -> (Vec<K>, Vec<T>) {
        on(device, |s| both(s, s.reduce_by_key(reduction, &s.upload(keys)?, &s.upload(values)?)?))
    }

    /// The key and the length of each run of equal `keys`.
    fn run_lengths<K: Number>(keys: &[K]) -> (Vec<K>, Vec<u64>) {
        on(device, |s| both(s, s.run_lengths(&s.upload(keys)?)?))
    }

    /// The first of each run of equal `keys`.
    fn dedup<K: Number>(keys: &[K]) -> Vec<K> {
        on(device, |s| s.download(&s.dedup(&s.upload(keys)?)?))
    }

    /// The distinct `keys` in ascending order, and how often each occurs.
    fn unique<K: Number>(keys: &[K]) -> (Vec<K>, Vec<u64>) {
        on(device, |s| both(s, s.unique(&s.upload(keys)?)?))
    }

    /// The distinct `keys` in ascending order, and the reduction of the `values` of each.
    fn group_by<K: Number, T: Number>(reduction: Reduction, keys: &[K], values: &[T]) -> (Vec<K>, Vec<T>) {
        on(device, |s| both(s, s.group_by(reduction, &s.upload(keys)?, &s.upload(values)?)?))
    }

    /// For each key below `groups`, the reduction of its `values`.
    fn reduce_groups<T: Number>(reduction: Reduction, keys: &[u32], values: &[T], groups: usize) -> Vec<T> {
        on(device, |s| s.download(&s.reduce_groups(reduction, &s.upload(keys)?, &s.upload(values)?, groups)?))
    }

    /// The elements within the bounds of `keep` and then the others, with the number of the former.
    fn partition<T: Number>(input: &[T], keep: Keep<T>) -> (Vec<T>, usize) {
        on(device, |s| {
            let (output, count) = s.partition(&s.upload(input)?, keep)?;
            Ok((s.download(&output)?, count))
        })
    }

    /// The elements whose flag is not 0 and then the others, with the number of the former.
    fn partition_flagged<T: Pod>(input: &[T], flags: &[u8]) -> (Vec<T>, usize) {
        on(device, |s| {
            let (output, count) = s.partition_flagged(&s.upload(input)?, &s.upload(flags)?)?;
            Ok((s.download(&output)?, count))
        })
    }

    /// The keys of `a` and `b`, which are sorted in that `order`, together.
    fn merge<K: Number>(a: &[K], b: &[K], order: Order) -> Vec<K> {
        on(device, |s| s.download(&s.merge(&s.upload(a)?, &s.upload(b)?, order)?))
    }

    /// The same for keys that each have a value. Of equal keys, those of `a` come first.
    fn merge_pairs<K: Number, V: Number>(a: (&[K], &[V]), b: (&[K], &[V]), order: Order) -> (Vec<K>, Vec<V>) {
        on(device, |s| {
            let (a, b) = ((&s.upload(a.0)?, &s.upload(a.1)?), (&s.upload(b.0)?, &s.upload(b.1)?));
            both(s, s.merge_pairs(a, b, order)?)
        })
    }

    /// For each of the `queries`, the number of `sorted` keys that are below it.
    fn lower_bound<T: Number>(sorted: &[T], queries: &[T]) -> Vec<usize> {
        on(device, |s| indices(s, s.lower_bound(&s.upload(sorted)?, &s.upload(queries)?)?))
    }

    /// For each of the `queries`, the number of `sorted` keys that are not above it.
    fn upper_bound<T: Number>(sorted: &[T], queries: &[T]) -> Vec<usize> {
        on(device, |s| indices(s, s.upper_bound(&s.upload(sorted)?, &s.upload(queries)?)?))
    }

    /// The indices that put `keys` in order, with those of equal keys ascending.
    fn argsort<K: Number>(keys: &[K], order: Order) -> Vec<usize> {
        on(device, |s| indices(s, s.argsort(&s.upload(keys)?, order)?))
    }

    /// The element of `input` at each of the `indices`.
    fn gather<T: Pod>(input: &[T], indices: &[usize]) -> Vec<T> {
        on(device, |s| s.download(&s.gather(&s.upload(input)?, &s.upload::<u64>(bytemuck::cast_slice(indices))?)?))
    }

    /// `target[indices[i]] = values[i]`, where the last of those with one index wins.
    fn scatter<T: Pod>(values: &[T], indices: &[usize], target: &mut [T]) -> () {
        on(device, |s| changing(s, target, |target| {
            ops::scatter(s, &s.upload(values)?, &s.upload::<u64>(bytemuck::cast_slice(indices))?, target)
        }))
    }

    /// Each element `as B`.
    fn cast<A: Number, B: Number>(input: &[A]) -> Vec<B> {
        on(device, |s| s.download(&s.cast(&s.upload(input)?)?))
    }

    /// The numbers below `len`, each `as T`.
    fn iota<T: Number>(len: usize) -> Vec<T> {
        on(device, |s| s.download(&s.iota(len)?))
    }
}

fn on<R>(device: &Device, work: impl FnOnce(&Stream) -> Result<R>) -> Result<R> {
    device.with_workspace(|workspace| work(&workspace.stream))
}

/// Runs `change` on a copy of `data`, which is written back only if all went well.
fn changing<T: Pod>(
    stream: &Stream,
    data: &mut [T],
    change: impl FnOnce(&mut Buffer<T>) -> Result<()>,
) -> Result<()> {
    let mut copy = stream.upload(data)?;
    change(&mut copy)?;
    stream.synchronize()?;
    stream.read(&copy, data)
}

fn both<A: Pod, B: Pod>(
    stream: &Stream,
    (a, b): (Buffer<A>, Buffer<B>),
) -> Result<(Vec<A>, Vec<B>)> {
    Ok((stream.download(&a)?, stream.download(&b)?))
}

fn indices(stream: &Stream, indices: Buffer<u64>) -> Result<Vec<usize>> {
    stream.download(indices.as_slice().cast()?)
}
