//! Reductions by keys that number the groups.

use super::reduction::{Reduction, by_operator};
use super::sort::{Sides, sort_digits};
use crate::error::same_len;
use crate::{Buffer, Error, Number, Pod, Result, Shape, Slice, SliceMut, Stream};
use kernels_gpu::__arguments::{Operator, Step};
use kernels_gpu::groups::{self, BLOCK, BUCKET, Layout};
use kernels_gpu::sort::KeyOrder;

/// `totals[g]` is the reduction of the `values` whose key is `g`, wherever they are.
///
/// A key with no total is an error, which the next wait for the stream reports.
///
/// ```
/// # use host::ops::{self, Reduction};
/// # let stream = host::Device::auto().stream()?;
/// let keys = stream.upload(&[2u32, 0, 2])?;
/// let values = stream.upload(&[1i32, 2, 4])?;
/// let mut sums = stream.zeros::<i32>(3)?;
/// ops::reduce_groups(&stream, Reduction::Sum, (&keys, &values), &mut sums)?;
/// assert_eq!(stream.download(&sums)?, [2, 0, 5]);
/// # Ok::<(), host::Error>(())
/// ```
pub fn reduce_groups<'a, T: Number>(
    stream: &Stream,
    reduction: Reduction,
    (keys, values): (impl Into<Slice<'a, u32>>, impl Into<Slice<'a, T>>),
    totals: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let (keys, values, mut totals) = (keys.into(), values.into(), totals.into());
    same_len(("keys", keys.len()), ("values", values.len()))?;
    check_count(totals.len(), keys.len())?;
    let flip = reduction.flip::<T>();
    stream.exclusively([keys.region(), values.region(), totals.region()], || {
        if Layout::sorts(totals.len(), size_of::<T>()) {
            stream.fill(&mut totals, reduction.of_none())?;
        }
        by_operator!(
            T,
            reduction,
            run(
                stream,
                (keys, values.cast()?),
                (flip, batch_len(keys.len())),
                totals.cast()?
            )
        )
    })
}

/// Items that are sorted go `batch_len` at a time, and are added to what `totals` holds.
pub(crate) fn run<T: Number, O: Operator>(
    stream: &Stream,
    (keys, values): (Slice<u32>, Slice<T>),
    (flip, batch_len): (u64, usize),
    mut totals: SliceMut<T>,
) -> Result<()> {
    let (device, count, bytes) = (stream.device(), totals.len(), size_of::<T>());
    let mut add = |(keys, values): (Slice<u32>, Slice<T>), buckets: &mut Buffer<u32>| {
        tabulate(
            stream,
            (keys.len(), count, bytes),
            &mut |step, shape, scratch| {
                let arguments = (
                    keys,
                    values,
                    flip,
                    &mut totals,
                    step,
                    &mut *buckets,
                    scratch,
                );
                stream.launch(groups::reduce_groups::kernel::<T, O>(), shape, arguments)
            },
        )
    };
    if !Layout::sorts(count, bytes) {
        return add((keys, values), &mut device.alloc(0)?);
    }
    let side = || {
        Ok::<_, Error>((
            device.alloc::<u32>(batch_len)?,
            device.alloc::<T::Bits>(batch_len)?,
        ))
    };
    let (mut copies, mut buckets) = (
        [side()?, side()?],
        device.alloc(count.div_ceil(BUCKET) + 1)?,
    );
    for start in (0..keys.len()).step_by(batch_len) {
        let (len, [first, second]) = (batch_len.min(keys.len() - start), &mut copies);
        let batch = (
            keys.slice(start..start + len)?,
            values.slice(start..start + len)?.cast()?,
        );
        let sides = [
            (first.0.slice_mut(..len)?, first.1.slice_mut(..len)?),
            (second.0.slice_mut(..len)?, second.1.slice_mut(..len)?),
        ];
        let (keys, values) =
            &copies[sort_into_buckets(stream, Some(batch), sides, buckets.as_slice_mut())?];
        add(
            (keys.slice(..len)?, values.slice(..len)?.cast()?),
            &mut buckets,
        )?;
    }
    Ok(())
}

/// Checks that `len` keys can number so many `groups`.
pub fn check_count(groups: usize, len: usize) -> Result<()> {
    match groups {
        0 if len > 0 => Err(Error::invalid("there are keys, but no groups")),
        0..=0x1_0000_0000 => Ok(()),
        _ => Err(Error::invalid(format!(
            "keys of type u32 cannot number {groups} groups"
        ))),
    }
}

/// Queues one launch, with its scratch.
type Launch<'a> = &'a mut dyn FnMut(Step, Shape, SliceMut<u64>) -> Result<()>;

/// The launches that add up `len` items in so many `groups` of values of so many `bytes`.
pub(crate) fn tabulate(
    stream: &Stream,
    (len, groups, bytes): (usize, usize, usize),
    launch: Launch,
) -> Result<()> {
    if groups == 0 {
        return Ok(());
    }
    let layout = Layout::new(len, groups, bytes);
    let mut scratch = stream
        .device()
        .alloc((layout.partial_totals() * bytes).div_ceil(8))?;
    (layout.phases().into_iter()).try_for_each(|(phase, blocks)| {
        launch(
            Step::new(phase, len),
            Shape::new(blocks, BLOCK),
            scratch.as_slice_mut(),
        )
    })
}

/// How many items are sorted at a time. The two sides of the sort then make one copy of the input.
pub(crate) fn batch_len(len: usize) -> usize {
    len.div_ceil(2)
        .next_multiple_of(64)
        .clamp(len.clamp(1, 1 << 14), 1 << 28)
}

/// Sorts by the digits that tell the `buckets` apart, and finds where each begins. Returns the side
/// that has the result.
pub(crate) fn sort_into_buckets<V: Pod>(
    stream: &Stream,
    source: Option<(Slice<u32>, Slice<V>)>,
    mut sides: Sides<u32, V>,
    buckets: SliceMut<u32>,
) -> Result<usize> {
    let passes = (buckets.len() - 1).next_power_of_two().ilog2().div_ceil(8);
    let (order, side) = (
        KeyOrder::of::<u32>(false).to_bits(),
        (passes as usize + 1) % 2,
    );
    let (keys, values) = source.unzip();
    let reborrowed = sides
        .each_mut()
        .map(|(keys, values)| (keys.into(), values.into()));
    sort_digits(stream, (keys, values), reborrowed, (order, 1..1 + passes))?;
    let shape = Shape::covering(buckets.len(), BLOCK);
    stream.launch(
        groups::find_buckets::kernel(),
        shape,
        (sides[side].0.as_slice(), buckets),
    )?;
    Ok(side)
}
