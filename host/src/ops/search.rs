//! Binary search for many keys at once, among keys that are in [`sort`](super::sort)'s ascending order.

use super::indices::check_holds;
use super::sort::Order;
use crate::error::same_len;
use crate::{Integer, Number, Result, Shape, Slice, SliceMut, Stream};
use kernels_gpu::search::{self, BLOCK, STRIDE};

/// For each of the `queries`, the number of `sorted` keys that are below it.
///
/// ```
/// # use host::ops;
/// # let stream = host::Device::auto().stream()?;
/// let sorted = stream.upload(&[10i32, 20, 20, 30])?;
/// let queries = stream.upload(&[20i32, 35])?;
/// let mut places = stream.zeros::<u32>(2)?;
/// ops::lower_bound(&stream, &sorted, &queries, &mut places)?;
/// assert_eq!(stream.download(&places)?, [1, 4]);
/// # Ok::<(), host::Error>(())
/// ```
pub fn lower_bound<'a, T: Number, I: Integer>(
    stream: &Stream,
    sorted: impl Into<Slice<'a, T>>,
    queries: impl Into<Slice<'a, T>>,
    places: impl Into<SliceMut<'a, I>>,
) -> Result<()> {
    bound(
        stream,
        (sorted.into(), queries.into()),
        (Order::Ascending, false),
        places.into(),
    )
}

/// For each of the `queries`, the number of `sorted` keys that are not above it.
pub fn upper_bound<'a, T: Number, I: Integer>(
    stream: &Stream,
    sorted: impl Into<Slice<'a, T>>,
    queries: impl Into<Slice<'a, T>>,
    places: impl Into<SliceMut<'a, I>>,
) -> Result<()> {
    bound(
        stream,
        (sorted.into(), queries.into()),
        (Order::Ascending, true),
        places.into(),
    )
}

/// Either search, among keys that are sorted in either `order`.
pub fn bound<T: Number, I: Integer>(
    stream: &Stream,
    (sorted, queries): (Slice<T>, Slice<T>),
    (order, is_upper): (Order, bool),
    places: SliceMut<I>,
) -> Result<()> {
    same_len(("queries", queries.len()), ("places", places.len()))?;
    check_holds::<I>(sorted.len())?;
    let (sorted, queries) = (sorted.cast::<T::Bits>()?, queries.cast::<T::Bits>()?);
    // With few keys or few queries, a sample would cost more than it saves.
    let is_sampled = sorted.len() > STRIDE * STRIDE && queries.len() > sorted.len() / (8 * STRIDE);
    let mut samples = stream
        .device()
        .alloc(if is_sampled { sorted.len() / STRIDE } else { 0 })?;
    stream.exclusively([sorted.region()], || {
        if is_sampled {
            let shape = Shape::covering(samples.len(), BLOCK);
            stream.launch(search::sample_keys::kernel(), shape, (sorted, &mut samples))?;
        }
        let arguments = (
            sorted,
            &samples,
            queries,
            order.ranking::<T>(),
            u32::from(is_upper),
            places.cast()?,
            size_of::<I>(),
        );
        stream.launch(
            search::search::kernel(),
            Shape::covering(queries.len(), BLOCK),
            arguments,
        )
    })
}
