//! Reductions by keys that number the groups.

use super::keys::reduce_runs;
use super::reduction::{Reduction, by_operator};
use super::segments::Launch;
use super::sort::{Sides, sort_digits};
use crate::error::same_len;
use crate::{Error, Number, Pod, Result, Shape, Slice, SliceMut, Stream};
use kernels_gpu::__arguments::{Operator, Phase, Step};
use kernels_gpu::groups::{self, BLOCK, Layout};
use kernels_gpu::sort::KeyOrder;

/// `totals[g]` is the reduction of the `values` whose key is `g`, wherever they are.
///
/// A key with no total is an error, which the next wait for the stream reports.
pub fn reduce_groups<'a, T: Number>(
    stream: &Stream,
    reduction: Reduction,
    (keys, values): (impl Into<Slice<'a, u32>>, impl Into<Slice<'a, T>>),
    totals: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let (keys, values, mut totals) = (keys.into(), values.into(), totals.into());
    same_len(("keys", keys.len()), ("values", values.len()))?;
    check_count(totals.len(), keys.len())?;
    let (layout, flip) = (
        Layout::new(keys.len(), totals.len(), size_of::<T>()),
        reduction.flip::<T>(),
    );
    stream.exclusively([keys.region(), values.region(), totals.region()], || {
        if layout.fits() {
            return by_operator!(
                T,
                reduction,
                in_tables(stream, layout, (keys, values.cast()?), flip, totals.cast()?)
            );
        }
        stream.fill(&mut totals, reduction.of_none())?;
        by_operator!(
            T,
            reduction,
            by_sorting(stream, (keys, values.cast()?), flip, totals.cast()?)
        )
    })
}

fn in_tables<T: Number, O: Operator>(
    stream: &Stream,
    layout: Layout,
    (keys, values): (Slice<u32>, Slice<T>),
    flip: u64,
    mut totals: SliceMut<T>,
) -> Result<()> {
    tabulate(
        stream,
        (layout, totals.len(), size_of::<T>()),
        &mut |step, shape, scratch| {
            stream.launch(
                groups::tabulate_groups::kernel::<T, O>(),
                shape,
                (keys, values, flip, &mut totals, step, scratch),
            )
        },
    )
}

fn by_sorting<T: Number, O: Operator>(
    stream: &Stream,
    (keys, values): (Slice<u32>, Slice<T>),
    flip: u64,
    mut totals: SliceMut<T>,
) -> Result<()> {
    let (device, batch_len) = (stream.device(), batch_len(keys.len()));
    let side = || {
        Ok::<_, Error>((
            device.alloc::<u32>(batch_len)?,
            device.alloc::<T::Bits>(batch_len)?,
        ))
    };
    let mut copies = [side()?, side()?];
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
        let side = sort_by_group(stream, Some(batch), sides, totals.len())?;
        let (keys, values) = (
            copies[side].0.slice(..len)?,
            copies[side].1.slice(..len)?.cast::<T>()?,
        );
        let (mut no_keys, mut no_count) = (device.alloc(0)?, device.alloc(0)?);
        let outputs = (no_keys.as_slice_mut(), (&mut totals).into());
        reduce_runs::<T, O, u32>(
            stream,
            (keys, values),
            flip,
            outputs,
            no_count.as_slice_mut(),
        )?;
    }
    Ok(())
}

pub(crate) fn check_count(groups: usize, len: usize) -> Result<()> {
    match groups {
        0 if len > 0 => Err(Error::invalid("there are keys, but no groups")),
        0..=0x1_0000_0000 => Ok(()),
        _ => Err(Error::invalid(format!(
            "keys of type u32 cannot number {groups} groups"
        ))),
    }
}

/// The launches that add up so many `groups` of values of so many `bytes` in tables.
pub(crate) fn tabulate(
    stream: &Stream,
    (layout, groups, bytes): (Layout, usize, usize),
    launch: Launch,
) -> Result<()> {
    if groups == 0 {
        return Ok(());
    }
    let mut scratch = stream
        .device()
        .alloc((layout.partial_totals() * bytes).div_ceil(8))?;
    launch(
        Step::new(Phase::TILES, groups),
        Shape::new(layout.blocks(), BLOCK),
        scratch.as_slice_mut(),
    )?;
    launch(
        Step::new(Phase::FINISH, groups),
        Shape::new(groups, BLOCK),
        scratch.as_slice_mut(),
    )
}

/// How many items are sorted at a time. The two sides of the sort then make one copy of the input.
pub(crate) fn batch_len(len: usize) -> usize {
    len.div_ceil(2)
        .next_multiple_of(64)
        .clamp(len.clamp(1, 1 << 14), 1 << 28)
}

/// Sorts by the digits that tell so many `groups` apart. Returns the side that has the result.
pub(crate) fn sort_by_group<V: Pod>(
    stream: &Stream,
    source: Option<(Slice<u32>, Slice<V>)>,
    sides: Sides<u32, V>,
    groups: usize,
) -> Result<usize> {
    let (passes, order) = (
        groups.next_power_of_two().ilog2().div_ceil(8),
        KeyOrder::of::<u32>(false).to_bits(),
    );
    sort_digits(stream, source.unzip(), sides, (order, passes))?;
    Ok((passes as usize + 1) % 2)
}
