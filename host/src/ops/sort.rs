//! Stable radix sort.

use super::indices::check_holds;
use crate::error::same_len;
use crate::memory::scratch::Scratch;
use crate::{DeviceInfo, Number, Pod, Result, Shape, Slice, SliceMut, Stream};
use kernels_gpu::sort::{self, Huge, KeyOrder, Large, NoValue, Single, Size, Small, tiling};
use kernels_gpu::{__arguments::Ranking, Integer};
use std::ops::Range;

/// The direction of a sort.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Order {
    /// The lowest key first.
    #[default]
    Ascending,
    /// The highest key first.
    Descending,
}

impl Order {
    pub(super) fn ranking<T: Number>(self) -> Ranking {
        Ranking::of::<T>(self == Self::Descending)
    }
}

/// Sorts `keys` in place. Floats are ordered as by `total_cmp`, and keep their bits.
///
/// The stream keeps scratch memory for a copy of the keys, plus at most 10% and 32 KB.
///
/// ```
/// use host::{Device, ops, ops::Order};
///
/// let stream = Device::auto().stream()?;
/// let mut keys = stream.upload(&[0.25, -0.5, 0.5, -0.25])?;
/// ops::sort(&stream, &mut keys, Order::Ascending)?;
/// assert_eq!(stream.download(&keys)?, [-0.5, -0.25, 0.25, 0.5]);
/// # Ok::<(), host::Error>(())
/// ```
pub fn sort<'a, T: Number>(
    stream: &Stream,
    keys: impl Into<SliceMut<'a, T>>,
    order: Order,
) -> Result<()> {
    let (none, keys) = keys.into().split_at(0)?;
    sort_bits(
        stream,
        keys.cast::<T::Bits>()?,
        none.cast::<NoValue>()?,
        key_order::<T>(order),
    )
}

/// Sorts `keys` in place as [`sort`] does, and moves each of `values` with its key. Equal keys
/// stay in the order that they had, in both directions. A value is 4 or 8 bytes wide.
///
/// ```
/// use host::{Device, ops, ops::Order};
///
/// let stream = Device::auto().stream()?;
/// let mut scores = stream.upload(&[7, 9, 7, 8])?;
/// let mut players = stream.upload(&[0u32, 1, 2, 3])?;
/// ops::sort_pairs(&stream, &mut scores, &mut players, Order::Descending)?;
/// assert_eq!(stream.download(&players)?, [1, 3, 0, 2]);
/// # Ok::<(), host::Error>(())
/// ```
pub fn sort_pairs<'a, K: Number, V: Pod>(
    stream: &Stream,
    keys: impl Into<SliceMut<'a, K>>,
    values: impl Into<SliceMut<'a, V>>,
    order: Order,
) -> Result<()> {
    const {
        assert!(
            matches!(size_of::<V>(), 4 | 8),
            "a value must be 4 or 8 bytes wide"
        )
    };
    let (keys, mut values) = (keys.into(), values.into());
    same_len(("keys", keys.len()), ("values", values.len()))?;
    if !values.as_slice().is_aligned_to(size_of::<V>()) {
        // Such as `[u8; 4]`s cast from bytes at an odd address. The kernels move whole words.
        let mut aligned = stream.device().alloc::<V>(values.len())?;
        return stream.exclusively([keys.region(), values.region()], || {
            stream.copy(&values, &mut aligned)?;
            sort_pairs::<K, V>(stream, &mut { keys }, &mut aligned, order)?;
            stream.copy(&aligned, &mut values)
        });
    }
    let (keys, order) = (keys.cast::<K::Bits>()?, key_order::<K>(order));
    match size_of::<V>() {
        4 => sort_bits(stream, keys, values.cast::<u32>()?, order),
        _ => sort_bits(stream, keys, values.cast::<u64>()?, order),
    }
}

/// The `indices` that put `keys` in order, as [`sort_pairs`] would. The scratch is two copies of the
/// keys and one of the indices.
pub fn argsort<'a, K: Number, I: Integer>(
    stream: &Stream,
    keys: impl Into<Slice<'a, K>>,
    order: Order,
    indices: impl Into<SliceMut<'a, I>>,
) -> Result<()> {
    let (keys, mut indices) = (keys.into(), indices.into());
    same_len(("keys", keys.len()), ("indices", indices.len()))?;
    check_holds::<I>(keys.len().saturating_sub(1))?;
    let mut copy = stream.duplicate(keys)?;
    stream.exclusively([indices.region()], || {
        super::iota::<I>(stream, &mut indices)?;
        sort_pairs::<K, I>(stream, &mut copy, &mut indices, order)
    })
}

/// Keys and values in the two places between which the passes move them. The first pass writes the first.
pub(crate) type Sides<'a, K, V> = [(SliceMut<'a, K>, SliceMut<'a, V>); 2];
/// What the first pass reads, where that is not the second side.
type Source<'a, K, V> = (Option<Slice<'a, K>>, Option<Slice<'a, V>>);

/// Sorts `keys` and their values into the second of the `sides`.
pub(super) fn sort_to<K: Number, V: Pod>(
    stream: &Stream,
    (keys, values): (Slice<K>, Option<Slice<V>>),
    [first, second]: Sides<K, V>,
    order: Order,
) -> Result<()> {
    let sides = [
        (first.0.cast::<K::Bits>()?, first.1),
        (second.0.cast()?, second.1),
    ];
    sort_digits(
        stream,
        (Some(keys.cast()?), values),
        sides,
        (key_order::<K>(order), 0..sort::passes::<K>() as u32),
    )
}

fn key_order<T: Number>(order: Order) -> u32 {
    KeyOrder::of::<T>(order == Order::Descending).to_bits()
}

fn sort_bits<K: Integer, V: Pod>(
    stream: &Stream,
    keys: SliceMut<K>,
    values: SliceMut<V>,
    order: u32,
) -> Result<()> {
    let (len, single) = (keys.len(), tiling::<K, V, Single>());
    stream.exclusively([keys.region(), values.region()], || {
        if len <= single.keys() {
            let kernel = sort::sort_block::kernel::<K, V>();
            return stream.launch(kernel, Shape::new(1, single.threads), (keys, values, order));
        }
        let key_bytes = (len * size_of::<K>()).next_multiple_of(256);
        let copy_bytes = key_bytes + values.len() * size_of::<V>();
        let mut copy = stream.dirty_scratch("sort copy", copy_bytes)?;
        let (spare_keys, spare_values) = copy.first::<u8>(copy_bytes)?.split_at(key_bytes)?;
        let spare = (
            spare_keys.cast::<K>()?.split_at(len)?.0,
            spare_values.cast::<V>()?,
        );
        // The passes are an even number, so the last one writes to where the first one read.
        sort_digits(
            stream,
            (None, None),
            [spare, (keys, values)],
            (order, 0..sort::passes::<K>() as u32),
        )
    })
}

/// Sorts in an `order` by a range of digits, which begins at 0 or 1.
pub(super) fn sort_digits<K: Integer, V: Pod>(
    stream: &Stream,
    source: Source<K, V>,
    sides: Sides<K, V>,
    digits: (u32, Range<u32>),
) -> Result<()> {
    let len = sides[0].0.len();
    if len == 0 {
        Ok(())
    } else if takes_small_tiles::<K, V>(stream.device().info(), len) {
        sort_in_passes::<K, V, Small>(stream, source, sides, digits)
    } else if len as u64 <= sort::max_keys::<Large>() {
        sort_in_passes::<K, V, Large>(stream, source, sides, digits)
    } else {
        sort_in_passes::<K, V, Huge>(stream, source, sides, digits)
    }
}

/// Large tiles pay only where most multiprocessors get one, and each can hold two. A lone block would
/// leave it idle at every barrier.
fn takes_small_tiles<K: Integer, V: Pod>(device: &DeviceInfo, len: usize) -> bool {
    let large = sort::sort_pass::kernel::<K, V, Large>().entry();
    let is_cramped = large.is_some_and(|large| 2 * large.shared_bytes() > device.max_shared_bytes);
    len < tiling::<K, V, Large>().keys() * device.multiprocessors * 2 / 3
        || (is_cramped && len as u64 <= sort::max_keys::<Small>())
}

fn sort_in_passes<K: Integer, V: Pod, S: Size>(
    stream: &Stream,
    mut source: Source<K, V>,
    mut sides: Sides<K, V>,
    (order, passes): (u32, Range<u32>),
) -> Result<()> {
    let (len, tiling) = (sides[0].0.len(), tiling::<K, V, S>());
    let tiles = len.div_ceil(tiling.keys());
    let chain_len = sort::chain_len::<S>(tiles);

    // All memory is in hand before the first launch, so a lack of it leaves the input as it was.
    let mut starts = stream.scratch("sort starts", sort::STARTS * size_of::<u64>())?;
    let mut chain = chain_scratch::<S::Index>(stream, chain_len)?;
    let mut starts = starts.first::<u64>(sort::STARTS)?;
    let mut chain = chain.first::<S::Index>(chain_len)?;

    let shape = sort::count_shape::<K>(len, stream.device().info().multiprocessors);
    stream.launch(
        sort::sort_count::kernel::<K>(),
        shape,
        (
            source.0.unwrap_or(sides[1].0.as_slice()),
            order,
            &mut starts,
        ),
    )?;
    if passes.start == 1 {
        stream.fill_bytes(&mut chain, sort::CHAIN_AFTER_FIRST_PASS)?;
    }
    for pass in passes.clone() {
        let [to, from] = &mut sides;
        stream.launch(
            sort::sort_pass::kernel::<K, V, S>(),
            Shape::new(tiles, tiling.threads),
            (
                source.0.take().unwrap_or(from.0.as_slice()),
                source.1.take().unwrap_or(from.1.as_slice()),
                &mut to.0,
                &mut to.1,
                order,
                pass,
                S::Index::from_word(len as u64),
                &mut starts,
                &mut chain,
            ),
        )?;
        sides.swap(0, 1);
    }
    // Only a sort by all digits leaves the scratch fit for the next.
    if passes.len() != sort::passes::<K>() {
        stream.clear(starts)?;
        stream.clear(chain)?;
    }
    Ok(())
}

/// Words of one width would look like posts of the other, so each has its own area.
fn chain_scratch<W>(stream: &Stream, len: usize) -> Result<Scratch<'_>> {
    let name = match size_of::<W>() {
        4 => "sort chain",
        _ => "sort wide chain",
    };
    stream.scratch(name, len * size_of::<W>())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Device;

    #[test]
    fn large_tiles_need_room_for_two_blocks() {
        for (major, minor, is_small) in [(7, 5, true), (8, 9, true), (8, 0, false), (9, 0, false)] {
            let options = host_emulator::Options::default().compute_capability(major, minor);
            let device = Device::emulator_with(options);
            assert_eq!(
                takes_small_tiles::<u32, NoValue>(device.info(), 1 << 28),
                is_small
            );
            assert!(!takes_small_tiles::<u32, NoValue>(device.info(), 1 << 31));
        }
    }

    /// No emulated input is long enough to be given 64-bit indices.
    #[test]
    fn wide_indices_sort_pairs() -> Result<()> {
        let stream = Device::emulator().stream()?;
        let len = 2 * tiling::<u32, u32, Huge>().keys() as u32 + 5;
        let key = |i: u32| (i % 1000).wrapping_mul(0x9e37_79b9);
        let mut order: Vec<u32> = (0..len).collect();
        let mut keys = stream.upload(&order.iter().map(|&i| key(i)).collect::<Vec<_>>())?;
        let mut values = stream.upload(&order)?;
        let ascending = key_order::<u32>(Order::Ascending);
        let (mut spare_keys, mut spare_values) =
            (stream.duplicate(&keys)?, stream.duplicate(&values)?);
        let sides = [
            (spare_keys.as_slice_mut(), spare_values.as_slice_mut()),
            (keys.as_slice_mut(), values.as_slice_mut()),
        ];
        sort_in_passes::<_, _, Huge>(&stream, (None, None), sides, (ascending, 0..4))?;
        order.sort_by_key(|&i| key(i));
        assert_eq!(stream.download(&values)?, order);
        Ok(())
    }
}
