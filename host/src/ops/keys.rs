//! Runs of equal keys, and their like among unsorted keys.
//!
//! Keys are equal if their bits are. The results go to the front of outputs that are as long as the
//! keys, and their number to a `count` of one element.

use super::indices::check_holds;
use super::reduction::{Reduction, by_operator};
use super::scan;
use super::segments::with_carries;
use super::sort::{Order, sort_to};
use crate::error::same_len;
use crate::{Integer, Number, Result, Slice, SliceMut, Stream};
use kernels_gpu::__arguments::{Operator, Sum};
use kernels_gpu::runs::{self, BLOCK, DEDUP_BLOCK, PARTS, own_len};
use kernels_gpu::sort::NoValue;

/// The words of the counts that pass through the look-back.
pub(crate) const COUNT_WORDS: usize = 2;

/// The key of each run of equal `keys`, and the reduction of its `values`.
///
/// ```
/// # use host::ops::{self, Reduction};
/// # let stream = host::Device::auto().stream()?;
/// let keys = stream.upload(&[7u32, 7, 3, 7])?;
/// let values = stream.upload(&[1i32, 2, 4, 8])?;
/// let mut run_keys = stream.zeros::<u32>(4)?;
/// let mut sums = stream.zeros::<i32>(4)?;
/// let mut count = stream.zeros::<u64>(1)?;
/// let outputs = (&mut run_keys, &mut sums);
/// ops::reduce_by_key(&stream, Reduction::Sum, (&keys, &values), outputs, &mut count)?;
/// let len = stream.get(&count, 0)? as usize;
/// assert_eq!(stream.download(&run_keys)?[..len], [7, 3, 7]);
/// assert_eq!(stream.download(&sums)?[..len], [3, 4, 8]);
/// # Ok::<(), host::Error>(())
/// ```
pub fn reduce_by_key<'a, K: Number, T: Number>(
    stream: &Stream,
    reduction: Reduction,
    (keys, values): (impl Into<Slice<'a, K>>, impl Into<Slice<'a, T>>),
    (run_keys, totals): (impl Into<SliceMut<'a, K>>, impl Into<SliceMut<'a, T>>),
    count: impl Into<SliceMut<'a, u64>>,
) -> Result<()> {
    let (keys, values, run_keys, totals, count) = (
        keys.into(),
        values.into(),
        run_keys.into(),
        totals.into(),
        count.into(),
    );
    same_len(("keys", keys.len()), ("values", values.len()))?;
    check_outputs(keys.len(), &[run_keys.len(), totals.len()], &count)?;
    let flip = reduction.flip::<T>();
    by_operator!(
        T,
        reduction,
        reduce_runs::<K::Bits>(
            stream,
            (keys.cast()?, values.cast()?),
            flip,
            (run_keys.cast()?, totals.cast()?),
            count
        )
    )
}

/// The key and the length of each run of equal `keys`.
///
/// ```
/// # use host::ops;
/// # let stream = host::Device::auto().stream()?;
/// let keys = stream.upload(&[7u32, 7, 3, 7])?;
/// let mut run_keys = stream.zeros::<u32>(4)?;
/// let mut lengths = stream.zeros::<u32>(4)?;
/// let mut count = stream.zeros::<u64>(1)?;
/// ops::run_lengths(&stream, &keys, (&mut run_keys, &mut lengths), &mut count)?;
/// let len = stream.get(&count, 0)? as usize;
/// assert_eq!(stream.download(&lengths)?[..len], [2, 1, 1]);
/// # Ok::<(), host::Error>(())
/// ```
pub fn run_lengths<'a, K: Number, L: Integer>(
    stream: &Stream,
    keys: impl Into<Slice<'a, K>>,
    (run_keys, lengths): (impl Into<SliceMut<'a, K>>, impl Into<SliceMut<'a, L>>),
    count: impl Into<SliceMut<'a, u64>>,
) -> Result<()> {
    let (keys, run_keys, lengths, count) =
        (keys.into(), run_keys.into(), lengths.into(), count.into());
    check_outputs(keys.len(), &[run_keys.len(), lengths.len()], &count)?;
    check_holds::<L>(keys.len())?;
    let (tiles, mut lengths) = (
        (keys.len() + 1).div_ceil(BLOCK * own_len::<K, u16>()),
        lengths.cast()?,
    );
    stream.exclusively([lengths.region()], || {
        with_carries::<L::Bits, Sum>(
            stream,
            (PARTS * tiles, true),
            (0, &mut lengths),
            |carries, lengths| {
                scan::over_tiles(stream, (tiles, BLOCK), COUNT_WORDS, |plan, scratch| {
                    let arguments = (
                        keys.cast()?,
                        run_keys.cast()?,
                        lengths,
                        count,
                        plan,
                        scratch,
                        carries,
                    );
                    stream.launch(
                        runs::measure_runs::kernel::<K::Bits, L::Bits>(),
                        plan.shape(),
                        arguments,
                    )
                })
            },
        )
    })
}

/// The first of each run of equal `keys`.
///
/// ```
/// # use host::ops;
/// # let stream = host::Device::auto().stream()?;
/// let keys = stream.upload(&[7u32, 7, 3, 7])?;
/// let mut output = stream.zeros::<u32>(4)?;
/// let mut count = stream.zeros::<u64>(1)?;
/// ops::dedup(&stream, &keys, &mut output, &mut count)?;
/// let len = stream.get(&count, 0)? as usize;
/// assert_eq!(stream.download(&output)?[..len], [7, 3, 7]);
/// # Ok::<(), host::Error>(())
/// ```
pub fn dedup<'a, K: Number>(
    stream: &Stream,
    keys: impl Into<Slice<'a, K>>,
    output: impl Into<SliceMut<'a, K>>,
    count: impl Into<SliceMut<'a, u64>>,
) -> Result<()> {
    let (keys, output, count) = (keys.into(), output.into(), count.into());
    check_outputs(keys.len(), &[output.len()], &count)?;
    let tiles = (keys.len() + 1).div_ceil(DEDUP_BLOCK * own_len::<K, ()>());
    scan::over_tiles(
        stream,
        (tiles, DEDUP_BLOCK),
        COUNT_WORDS,
        |plan, scratch| {
            stream.launch(
                runs::dedup::kernel::<K::Bits>(),
                plan.shape(),
                (keys.cast()?, output.cast()?, count, plan, scratch),
            )
        },
    )
}

/// The distinct `keys` in ascending order, and how often each occurs. The scratch is a copy of the keys.
///
/// ```
/// # use host::ops;
/// # let stream = host::Device::auto().stream()?;
/// let keys = stream.upload(&[7u32, 7, 3, 7])?;
/// let mut distinct = stream.zeros::<u32>(4)?;
/// let mut counts = stream.zeros::<u32>(4)?;
/// let mut count = stream.zeros::<u64>(1)?;
/// ops::unique(&stream, &keys, (&mut distinct, &mut counts), &mut count)?;
/// let len = stream.get(&count, 0)? as usize;
/// assert_eq!(stream.download(&distinct)?[..len], [3, 7]);
/// assert_eq!(stream.download(&counts)?[..len], [1, 3]);
/// # Ok::<(), host::Error>(())
/// ```
pub fn unique<'a, K: Number, L: Integer>(
    stream: &Stream,
    keys: impl Into<Slice<'a, K>>,
    (distinct, counts): (impl Into<SliceMut<'a, K>>, impl Into<SliceMut<'a, L>>),
    count: impl Into<SliceMut<'a, u64>>,
) -> Result<()> {
    let (keys, mut distinct, counts, count) =
        (keys.into(), distinct.into(), counts.into(), count.into());
    check_outputs(keys.len(), &[distinct.len(), counts.len()], &count)?;
    let (mut sorted, mut none) = (
        stream.device().alloc::<K>(keys.len())?,
        stream.device().alloc::<NoValue>(0)?,
    );
    stream.exclusively([keys.region(), distinct.region()], || {
        let (first, second) = none.as_slice_mut().split_at(0)?;
        sort_to(
            stream,
            (keys, None),
            [
                ((&mut distinct).into(), first),
                ((&mut sorted).into(), second),
            ],
            Order::Ascending,
        )?;
        run_lengths(stream, &sorted, (&mut distinct, &mut { counts }), &mut {
            count
        })
    })
}

/// The distinct `keys` in ascending order, and the reduction of the `values` of each, wherever they
/// are. The scratch is a copy of both. For keys below a known number, [`reduce_groups`](super::reduce_groups) is faster.
///
/// ```
/// # use host::ops::{self, Reduction};
/// # let stream = host::Device::auto().stream()?;
/// let keys = stream.upload(&[7u32, 7, 3, 7])?;
/// let values = stream.upload(&[1i32, 2, 4, 8])?;
/// let mut distinct = stream.zeros::<u32>(4)?;
/// let mut sums = stream.zeros::<i32>(4)?;
/// let mut count = stream.zeros::<u64>(1)?;
/// let outputs = (&mut distinct, &mut sums);
/// ops::group_by(&stream, Reduction::Sum, (&keys, &values), outputs, &mut count)?;
/// let len = stream.get(&count, 0)? as usize;
/// assert_eq!(stream.download(&distinct)?[..len], [3, 7]);
/// assert_eq!(stream.download(&sums)?[..len], [4, 11]);
/// # Ok::<(), host::Error>(())
/// ```
pub fn group_by<'a, K: Number, T: Number>(
    stream: &Stream,
    reduction: Reduction,
    (keys, values): (impl Into<Slice<'a, K>>, impl Into<Slice<'a, T>>),
    (distinct, totals): (impl Into<SliceMut<'a, K>>, impl Into<SliceMut<'a, T>>),
    count: impl Into<SliceMut<'a, u64>>,
) -> Result<()> {
    let (keys, values, mut distinct, mut totals, count) = (
        keys.into(),
        values.into(),
        distinct.into(),
        totals.into(),
        count.into(),
    );
    same_len(("keys", keys.len()), ("values", values.len()))?;
    check_outputs(keys.len(), &[distinct.len(), totals.len()], &count)?;
    let (mut sorted_keys, mut sorted) = (
        stream.device().alloc::<K>(keys.len())?,
        stream.device().alloc::<T>(keys.len())?,
    );
    stream.exclusively([keys.region(), distinct.region(), totals.region()], || {
        let sides = [
            (
                (&mut distinct).into(),
                SliceMut::from(&mut totals).cast::<T::Bits>()?,
            ),
            ((&mut sorted_keys).into(), sorted.as_slice_mut().cast()?),
        ];
        sort_to(
            stream,
            (keys, Some(values.cast()?)),
            sides,
            Order::Ascending,
        )?;
        reduce_by_key(
            stream,
            reduction,
            (&sorted_keys, &sorted),
            (&mut distinct, &mut totals),
            &mut { count },
        )
    })
}

fn check_outputs(len: usize, outputs: &[usize], count: &SliceMut<u64>) -> Result<()> {
    same_len(("a count", 1), ("its buffer", count.len()))?;
    (outputs.iter()).try_for_each(|&output| same_len(("keys", len), ("an output", output)))
}

fn reduce_runs<T: Number, O: Operator, K: Integer>(
    stream: &Stream,
    (keys, values): (Slice<K>, Slice<T>),
    flip: u64,
    (run_keys, mut totals): (SliceMut<K>, SliceMut<T>),
    count: SliceMut<u64>,
) -> Result<()> {
    let tiles = (keys.len() + 1).div_ceil(BLOCK * own_len::<K, T>());
    stream.exclusively([totals.region()], || {
        with_carries::<T, O>(
            stream,
            (tiles, true),
            (flip, &mut totals),
            |carries, totals| {
                scan::over_tiles(stream, (tiles, BLOCK), COUNT_WORDS, |plan, scratch| {
                    let arguments = (
                        keys, values, flip, run_keys, totals, count, plan, scratch, carries,
                    );
                    stream.launch(
                        runs::reduce_runs::kernel::<K, T, O>(),
                        plan.shape(),
                        arguments,
                    )
                })
            },
        )
    })
}
