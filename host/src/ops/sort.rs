//! Stable radix sort.

use crate::error::same_len;
use crate::memory::scratch::Scratch;
use crate::{Number, Pod, Result, Shape, SliceMut, Stream};
use kernels_gpu::Integer;
use kernels_gpu::sort::{self, Huge, KeyOrder, Large, NoValue, Single, Size, Small, tiling};
use std::mem;

/// The direction of a sort.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Order {
    /// The lowest key first.
    #[default]
    Ascending,
    /// The highest key first.
    Descending,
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
    let multiprocessors = stream.device().info().multiprocessors;
    stream.exclusively([keys.region(), values.region()], || {
        if len <= single.keys() {
            let kernel = sort::sort_block::kernel::<K, V>();
            stream.launch(kernel, Shape::new(1, single.threads), (keys, values, order))
        } else if len < tiling::<K, V, Large>().keys() * multiprocessors * 2 / 3 {
            sort_in_passes::<K, V, Small>(stream, keys, values, order)
        } else if len as u64 <= sort::max_keys::<Large>() {
            sort_in_passes::<K, V, Large>(stream, keys, values, order)
        } else {
            sort_in_passes::<K, V, Huge>(stream, keys, values, order)
        }
    })
}

fn sort_in_passes<K: Integer, V: Pod, S: Size>(
    stream: &Stream,
    keys: SliceMut<K>,
    values: SliceMut<V>,
    order: u32,
) -> Result<()> {
    let (len, tiling) = (keys.len(), tiling::<K, V, S>());
    let tiles = len.div_ceil(tiling.keys());
    let chain_len = sort::chain_len::<S>(tiles);

    // All memory is in hand before the first launch, so a lack of it leaves the input as it was.
    let key_bytes = (len * size_of::<K>()).next_multiple_of(256);
    let copy_bytes = key_bytes + values.len() * size_of::<V>();
    let mut copy = stream.dirty_scratch("sort copy", copy_bytes)?;
    let mut starts = stream.scratch("sort starts", sort::STARTS * size_of::<u64>())?;
    let mut chain = chain_scratch::<S::Index>(stream, chain_len)?;
    let (spare_keys, spare_values) = copy.first::<u8>(copy_bytes)?.split_at(key_bytes)?;
    let spare_keys = spare_keys.cast::<K>()?.split_at(len)?.0;
    let mut starts = starts.first::<u64>(sort::STARTS)?;
    let mut chain = chain.first::<S::Index>(chain_len)?;
    let (mut from, mut to) = ((keys, values), (spare_keys, spare_values.cast::<V>()?));

    let shape = sort::count_shape::<K>(len, stream.device().info().multiprocessors);
    stream.launch(
        sort::sort_count::kernel::<K>(),
        shape,
        (from.0.as_slice(), order, &mut starts),
    )?;
    // The passes are an even number, so the last one writes to where the first one read.
    for pass in 0..sort::passes::<K>() as u32 {
        stream.launch(
            sort::sort_pass::kernel::<K, V, S>(),
            Shape::new(tiles, tiling.threads),
            (
                from.0.as_slice(),
                from.1.as_slice(),
                &mut to.0,
                &mut to.1,
                order,
                pass,
                S::Index::from_word(len as u64),
                &mut starts,
                &mut chain,
            ),
        )?;
        mem::swap(&mut from, &mut to);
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
        sort_in_passes::<_, _, Huge>(
            &stream,
            keys.as_slice_mut(),
            values.as_slice_mut(),
            ascending,
        )?;
        order.sort_by_key(|&i| key(i));
        assert_eq!(stream.download(&values)?, order);
        Ok(())
    }
}
