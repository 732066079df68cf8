//! Summaries of a column of numbers. An empty input is an error for all but [`top_k`].

use super::indices::check_holds;
use super::reduce::launch_whole;
use super::segments::with_carries;
use super::sort::Order;
use crate::error::{not_empty, same_len};
use crate::{Buffer, Error, Integer, Number, Result, Shape, Slice, SliceMut, Stream};
use kernels_gpu::segments::{self, rank_chunks, span_count, tile_len};
use kernels_gpu::statistics::{self, COUNTS, DIGIT_BITS, Digit, Wanted};
use kernels_gpu::{__arguments::Least, reduce::BLOCK};

/// The index of the first NaN, or else that of the first of the least elements, with -0 below +0.
///
/// ```
/// # use host::ops;
/// # let stream = host::Device::auto().stream()?;
/// let input = stream.upload(&[30i32, 10, 40, 20])?;
/// let mut index = stream.zeros::<u64>(1)?;
/// ops::argmin(&stream, &input, &mut index)?;
/// assert_eq!(stream.download(&index)?, [1]);
/// # Ok::<(), host::Error>(())
/// ```
pub fn argmin<'a, T: Number>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    index: impl Into<SliceMut<'a, u64>>,
) -> Result<()> {
    first_in_order(
        stream,
        input.into(),
        ("minimum", Order::Ascending),
        index.into(),
    )
}

/// The index of the first NaN, or else that of the first of the greatest elements, with +0 above -0.
pub fn argmax<'a, T: Number>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    index: impl Into<SliceMut<'a, u64>>,
) -> Result<()> {
    first_in_order(
        stream,
        input.into(),
        ("maximum", Order::Descending),
        index.into(),
    )
}

fn first_in_order<T: Number>(
    stream: &Stream,
    input: Slice<T>,
    (name, order): (&str, Order),
    index: SliceMut<u64>,
) -> Result<()> {
    not_empty(name, input.len())?;
    launch_whole::<T, [u64; 2], _>(stream, input.len(), index, |plan, scratch, index| {
        let arguments = (input.cast()?, order.ranking::<T>(), index, plan, scratch);
        stream.launch(
            statistics::first_ranked::kernel::<T::Bits>(),
            plan.shape(),
            arguments,
        )
    })
}

/// For each of the `fractions` from 0 to 1, the value that far along the sorted input. Between two
/// elements it is interpolated, as NumPy does. It is NaN if any element is.
///
/// Each fraction reads the input three times, or six times for elements of 8 bytes.
///
/// ```
/// # use host::ops;
/// # let stream = host::Device::auto().stream()?;
/// let input = stream.upload(&[30i32, 10, 40, 20])?;
/// let mut results = stream.zeros::<f64>(2)?;
/// ops::quantiles(&stream, &input, &[0.5, 1.0], &mut results)?;
/// assert_eq!(stream.download(&results)?, [25.0, 40.0]);
/// # Ok::<(), host::Error>(())
/// ```
pub fn quantiles<'a, T: Number>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    fractions: &[f64],
    results: impl Into<SliceMut<'a, f64>>,
) -> Result<()> {
    let (input, mut results) = (input.into(), results.into());
    not_empty("quantile", input.len())?;
    same_len(
        ("the list of fractions", fractions.len()),
        ("the results", results.len()),
    )?;
    if let Some(fraction) = fractions
        .iter()
        .find(|fraction| !(0.0..=1.0).contains(*fraction))
    {
        return Err(Error::invalid(format!(
            "a quantile is from 0 to 1, not {fraction}"
        )));
    }
    let (keys, ranking, last) = (
        input.cast::<T::Bits>()?,
        Order::Ascending.ranking::<T>(),
        input.len() as u64 - 1,
    );
    let (mut counts, mut found) = (stream.zeros(COUNTS)?, stream.device().alloc::<[u64; 2]>(2)?);
    let shape = Shape::new(
        input
            .len()
            .div_ceil(16 * BLOCK)
            .min(8 * stream.device().info().multiprocessors),
        BLOCK,
    );
    stream.exclusively([input.region(), results.region()], || {
        for (index, fraction) in fractions.iter().enumerate() {
            let place = fraction * last as f64;
            let wanted = Wanted {
                places: [place.floor(), place.ceil()].map(|place| last.min(place as u64)),
                fraction: place.fract(),
            };
            let mut digit = Digit {
                known: 0,
                shift: 8 * size_of::<T>() as u64,
            };
            while digit.shift > 0 {
                digit.shift = digit.shift.saturating_sub(DIGIT_BITS.into());
                let arguments = (keys, ranking, digit, found.as_slice().cast()?, &mut counts);
                stream.launch(
                    statistics::count_digits::kernel::<T::Bits>(),
                    shape,
                    arguments,
                )?;
                let arguments = (
                    ranking,
                    digit,
                    wanted,
                    &mut found,
                    &mut counts,
                    results.slice_mut(index..=index)?,
                );
                stream.launch(
                    statistics::choose_digit::kernel::<T>(),
                    Shape::new(1, BLOCK),
                    arguments,
                )?;
                digit.known = u64::MAX << digit.shift;
            }
        }
        Ok(())
    })
}

/// The elements that a [stable sort](super::sort_pairs) in that `order` would put first, as many as
/// `values` holds, and their `indices`. With [`Order::Descending`] they are the greatest.
///
/// ```
/// # use host::ops::{self, Order};
/// # let stream = host::Device::auto().stream()?;
/// let input = stream.upload(&[30i32, 10, 40, 20])?;
/// let mut values = stream.zeros::<i32>(2)?;
/// let mut indices = stream.zeros::<u32>(2)?;
/// ops::top_k(&stream, &input, Order::Descending, &mut values, &mut indices)?;
/// assert_eq!(stream.download(&values)?, [40, 30]);
/// assert_eq!(stream.download(&indices)?, [2, 0]);
/// # Ok::<(), host::Error>(())
/// ```
pub fn top_k<'a, T: Number, I: Integer>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    order: Order,
    values: impl Into<SliceMut<'a, T>>,
    indices: impl Into<SliceMut<'a, I>>,
) -> Result<()> {
    let (input, values, indices) = (input.into(), values.into(), indices.into());
    let (device, len, k) = (stream.device(), input.len(), values.len());
    same_len(("values", k), ("indices", indices.len()))?;
    check_k(k, len)?;
    check_holds::<I>(len.saturating_sub(1))?;
    if k == 0 {
        return Ok(());
    }
    stream.exclusively([input.region(), values.region(), indices.region()], || {
        // The k chunks with the best first elements hold the k best of all. With this length, there
        // are as many chunks as elements in those.
        let chunk_bits = (len / k).isqrt().ilog2();
        let (mut candidates, mut places) = if chunk_bits < 2 {
            (stream.duplicate(input)?, stream.iota::<I>(len)?)
        } else {
            let chunks = best_chunks::<T, I>(stream, input, order, (1 << chunk_bits, k))?;
            let (mut copies, mut places) = (
                device.alloc::<T>(k << chunk_bits)?,
                device.alloc::<I>(k << chunk_bits)?,
            );
            let (copied, listed) = (copies.as_slice_mut().cast()?, places.as_slice_mut().cast()?);
            let arguments = (
                input.cast()?,
                order.ranking::<T>(),
                chunks.as_slice().cast()?,
                chunk_bits,
                size_of::<I>(),
                copied,
                listed,
            );
            stream.launch(
                statistics::copy_chunks::kernel::<T::Bits>(),
                Shape::covering(k << chunk_bits, BLOCK),
                arguments,
            )?;
            (copies, places)
        };
        super::sort_pairs(stream, &mut candidates, &mut places, order)?;
        stream.copy(candidates.slice(..k)?, &mut { values })?;
        stream.copy(places.slice(..k)?, &mut { indices })
    })
}

/// The numbers of the `k` chunks whose best elements come first, in ascending order.
fn best_chunks<T: Number, I: Integer>(
    stream: &Stream,
    input: Slice<T>,
    order: Order,
    (chunk_len, k): (usize, usize),
) -> Result<Buffer<I>> {
    let (keys, spans) = (
        input.cast::<T::Bits>()?,
        span_count(input.len(), 0, tile_len::<T>()),
    );
    let mut ranks = stream.device().alloc(input.len().div_ceil(chunk_len))?;
    with_carries::<T::Bits, Least>(
        stream,
        (spans, false),
        (0, &mut ranks.as_slice_mut()),
        |scratch, ranks| {
            let arguments = (keys, order.ranking::<T>(), ranks, chunk_len, scratch);
            stream.launch(
                rank_chunks::kernel::<T::Bits>(),
                Shape::new(spans, segments::BLOCK),
                arguments,
            )
        },
    )?;
    let mut chunks = stream.iota::<I>(ranks.len())?;
    super::sort_pairs(stream, &mut ranks, &mut chunks, Order::Ascending)?;
    chunks.truncate(k);
    super::sort(stream, &mut chunks, Order::Ascending)?;
    Ok(chunks)
}

/// Checks that `len` elements have `k` that come first.
pub fn check_k(k: usize, len: usize) -> Result<()> {
    match k <= len {
        true => Ok(()),
        false => Err(Error::invalid(format!(
            "k is {k}, but there are only {len} elements"
        ))),
    }
}
