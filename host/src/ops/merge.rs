//! Stable merging, and sorting within segments. Keys are ordered as [`sort`](super::sort) orders them.

use super::indices::Integers;
use super::segments;
use super::sort::Order;
use crate::error::same_len;
use crate::{Integer, Number, Pod, Result, Shape, Slice, SliceMut, Stream};
use kernels_gpu::__arguments::{Phase, Ranking, Step};
use kernels_gpu::merge::{self, BLOCK, STATE, TASK_WORDS, cut_distance, item_bytes, tile_len};
use kernels_gpu::sort::NoValue;

/// Merges `a` and `b`, which are sorted in that `order`. Of equal keys, those of `a` come first.
///
/// ```
/// # use host::ops::{self, Order};
/// # let stream = host::Device::auto().stream()?;
/// let a = stream.upload(&[1u32, 4])?;
/// let b = stream.upload(&[2u32, 3, 5])?;
/// let mut merged = stream.zeros::<u32>(5)?;
/// ops::merge(&stream, &a, &b, Order::Ascending, &mut merged)?;
/// assert_eq!(stream.download(&merged)?, [1, 2, 3, 4, 5]);
/// # Ok::<(), host::Error>(())
/// ```
pub fn merge<'a, K: Number>(
    stream: &Stream,
    a: impl Into<Slice<'a, K>>,
    b: impl Into<Slice<'a, K>>,
    order: Order,
    output: impl Into<SliceMut<'a, K>>,
) -> Result<()> {
    let (a, b, (none, output)) = (a.into(), b.into(), output.into().split_at(0)?);
    let no_values = a.slice(..0)?.cast()?;
    let output = (output.cast()?, none.cast()?);
    merge_bits::<K::Bits, NoValue>(
        stream,
        (a.cast()?, no_values),
        (b.cast()?, no_values),
        order.ranking::<K>(),
        output,
    )
}

/// [`merge()`] for keys that each have a value.
pub fn merge_pairs<'a, K: Number, V: Number>(
    stream: &Stream,
    a: (impl Into<Slice<'a, K>>, impl Into<Slice<'a, V>>),
    b: (impl Into<Slice<'a, K>>, impl Into<Slice<'a, V>>),
    order: Order,
    output: (impl Into<SliceMut<'a, K>>, impl Into<SliceMut<'a, V>>),
) -> Result<()> {
    let bits = |names: [_; 2], keys: Slice<'a, K>, values: Slice<'a, V>| {
        same_len((names[0], keys.len()), (names[1], values.len()))?;
        Ok::<_, crate::Error>((keys.cast()?, values.cast()?))
    };
    let (keys, values) = (output.0.into(), output.1.into());
    same_len(
        ("the merged keys", keys.len()),
        ("the merged values", values.len()),
    )?;
    let a = bits(["a's keys", "a's values"], a.0.into(), a.1.into())?;
    let b = bits(["b's keys", "b's values"], b.0.into(), b.1.into())?;
    merge_bits::<K::Bits, V::Bits>(
        stream,
        a,
        b,
        order.ranking::<K>(),
        (keys.cast()?, values.cast()?),
    )
}

fn merge_bits<K: Integer, V: Pod>(
    stream: &Stream,
    a: (Slice<K>, Slice<V>),
    b: (Slice<K>, Slice<V>),
    ranking: Ranking,
    mut output: (SliceMut<K>, SliceMut<V>),
) -> Result<()> {
    same_len(
        ("a with b", a.0.len() + b.0.len()),
        ("the output", output.0.len()),
    )?;
    let tiles = output.0.len().div_ceil(tile_len(item_bytes::<K, V>()));
    let mut splits = stream.device().alloc(TASK_WORDS * tiles)?;
    let phases = [
        (Phase::SPLIT, split_shape(tiles, 2)),
        (Phase::MERGE, Shape::new(tiles.max(1), BLOCK)),
    ];
    stream.exclusively([a.0.region(), b.0.region()], || {
        phases.into_iter().try_for_each(|(phase, shape)| {
            let arguments = (
                a.0,
                a.1,
                b.0,
                b.1,
                &mut output.0,
                &mut output.1,
                ranking,
                Step::new(phase, 0),
                &mut splits,
            );
            stream.launch(merge::merge::kernel::<K, V>(), shape, arguments)
        })
    })
}

/// The shape of the search for the two ends of so many `tasks`, with so many `threads` to each.
pub(crate) fn split_shape(tasks: usize, threads: usize) -> Shape {
    let blocks = tasks.div_ceil(16).clamp(1, 256);
    Shape::new(blocks.max(tasks.div_ceil(BLOCK / threads)), BLOCK)
}

/// Sorts each segment of `keys` in place, and leaves those that are in none. The scratch is a copy of the keys.
///
/// Offsets that fall or pass the end move nothing, and are an error at the next wait for the stream.
///
/// ```
/// # use host::ops::{self, Order};
/// # let stream = host::Device::auto().stream()?;
/// let mut keys = stream.upload(&[9u32, 7, 8, 2, 1])?;
/// let offsets = stream.upload(&[0u32, 3, 5])?;
/// ops::segmented_sort(&stream, &mut keys, &offsets, Order::Ascending)?;
/// assert_eq!(stream.download(&keys)?, [7, 8, 9, 1, 2]);
/// # Ok::<(), host::Error>(())
/// ```
pub fn segmented_sort<'a, K: Number, I: Integer>(
    stream: &Stream,
    keys: impl Into<SliceMut<'a, K>>,
    offsets: impl Into<Slice<'a, I>>,
    order: Order,
) -> Result<()> {
    let (none, keys) = keys.into().split_at(0)?;
    let offsets = Integers::within(offsets.into(), keys.len())?;
    sort_segments::<K::Bits, NoValue>(
        stream,
        (keys.cast()?, none.cast()?),
        offsets,
        order.ranking::<K>(),
    )
}

/// [`segmented_sort`] for keys that each have a value. Equal keys stay in the order that they had.
pub fn segmented_sort_pairs<'a, K: Number, V: Number, I: Integer>(
    stream: &Stream,
    keys: impl Into<SliceMut<'a, K>>,
    values: impl Into<SliceMut<'a, V>>,
    offsets: impl Into<Slice<'a, I>>,
    order: Order,
) -> Result<()> {
    let (keys, values) = (keys.into(), values.into());
    same_len(("keys", keys.len()), ("values", values.len()))?;
    let offsets = Integers::within(offsets.into(), keys.len())?;
    sort_segments::<K::Bits, V::Bits>(
        stream,
        (keys.cast()?, values.cast()?),
        offsets,
        order.ranking::<K>(),
    )
}

fn sort_segments<K: Integer, V: Pod>(
    stream: &Stream,
    (mut keys, mut values): (SliceMut<K>, SliceMut<V>),
    offsets: Integers,
    ranking: Ranking,
) -> Result<()> {
    let (device, len, width) = (
        stream.device(),
        keys.len(),
        cut_distance(item_bytes::<K, V>()),
    );
    let (segments, tiles) = (segments::count(offsets.len())?, len.div_ceil(width).max(1));
    let passes = tiles.next_power_of_two().ilog2() as usize;
    let (mut spare_keys, mut spare_values) =
        (device.alloc::<K>(len)?, device.alloc::<V>(values.len())?);
    let (mut cuts, tasks) = (device.alloc(tiles + 1)?, 2 * (tiles + 1));
    let (mut state, mut splits) = (stream.zeros(STATE)?, device.alloc(TASK_WORDS * tasks)?);
    // Most passes find little or nothing to do, so they get no more blocks than can run at once.
    let resident = 6 * device.info().multiprocessors;

    stream.exclusively(
        [keys.region(), values.region(), offsets.words.region()],
        || {
            let shape = Shape::new(segments.max(tiles).div_ceil(256).min(2 * resident), 256);
            stream.launch(
                merge::cut_segments::kernel(),
                shape,
                (
                    offsets.words,
                    offsets.bytes,
                    len,
                    width,
                    &mut cuts,
                    &mut state,
                ),
            )?;
            let mut launch = |phase, pass, shape| {
                let step = Step {
                    pass,
                    ..Step::new(phase, 0)
                };
                let arguments = (
                    &mut keys,
                    &mut values,
                    &mut spare_keys,
                    &mut spare_values,
                    ranking,
                    offsets.words,
                    offsets.bytes,
                    step,
                    &cuts,
                    &state,
                    &mut splits,
                );
                stream.launch(merge::sort_segments::kernel::<K, V>(), shape, arguments)
            };
            launch(Phase::TILES, 0, Shape::new(tiles, BLOCK))?;
            (0..passes).try_for_each(|pass| {
                launch(Phase::SPLIT, pass, split_shape(tasks, 2))?;
                launch(Phase::MERGE, pass, Shape::new(tasks.min(resident), BLOCK))
            })
        },
    )
}
