//! Histograms with as many even bins as `counts` has elements.

use super::{Needs, Part};
use crate::{Error, Number, Result, SharedLen, Slice, SliceMut, Stream};
use kernels_gpu::histogram::{self, Bins, MOST_BINS, Plan, SCRATCH_LEN};
use std::ops::Range;

/// Counts the elements in each even bin of `range`, exactly at the edges too. NaN and values
/// outside the range are left out.
///
/// A call with another range or number of bins than the stream's last one waits for the stream.
pub fn histogram<'a, T: Number>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    range: Range<T>,
    counts: impl Into<SliceMut<'a, u64>>,
) -> Result<()> {
    let input = input.into();
    count_bins(
        stream,
        input,
        range,
        counts.into(),
        Part::whole(input.len()),
    )
}

/// Like [`histogram()`] for bytes. The range `0..256` takes them all.
pub fn histogram_bytes<'a>(
    stream: &Stream,
    input: impl Into<Slice<'a, u8>>,
    range: Range<u16>,
    counts: impl Into<SliceMut<'a, u64>>,
) -> Result<()> {
    let input = input.into();
    count_bytes(
        stream,
        input,
        range,
        counts.into(),
        Part::whole(input.len()),
    )
}

/// What a histogram needs. The bins' edges are at most as wide as the counts.
pub(crate) fn needs(bins: usize) -> Needs {
    Needs::anywhere(8 * (bins + 1 + SCRATCH_LEN))
}

pub(crate) fn count_bins<T: Number>(
    stream: &Stream,
    input: Slice<T>,
    range: Range<T>,
    mut counts: SliceMut<u64>,
    part: Part,
) -> Result<()> {
    let bins = even_bins(range.clone(), counts.len())?;
    let key = [
        T::TYPE as u64,
        range.start.to_word(),
        range.end.to_word(),
        bins.count() as u64,
    ];
    let mut table = stream.table("histogram edges", key, bins.count() + 1, || {
        bins.edges().collect()
    })?;
    let edges = table.values(bins.count() + 1)?;
    let plan = Plan::new::<T>(
        input.len(),
        bins.count(),
        stream.device().info().multiprocessors,
    );
    let shared = SharedLen(plan.shared_len());
    if plan.fits() {
        return with_tag(stream, part, |tag, scratch| {
            stream.launch(
                histogram::histogram::kernel::<T>(),
                plan.shape(),
                (input, bins, edges, counts, tag, scratch, shared),
            )
        });
    }
    stream.exclusively([input.region(), counts.region()], || {
        if part.is_first() {
            stream.clear(&mut counts)?;
        }
        let kernel = histogram::wide_histogram::kernel::<T>();
        stream.launch(kernel, plan.shape(), (input, bins, edges, counts, shared))
    })
}

pub(crate) fn count_bytes(
    stream: &Stream,
    input: Slice<u8>,
    range: Range<u16>,
    counts: SliceMut<u64>,
    part: Part,
) -> Result<()> {
    let range = [range.start, range.end].map(u32::from);
    even_bins(range[0]..range[1], counts.len())?;
    let plan = Plan::new::<u8>(
        input.len(),
        counts.len(),
        stream.device().info().multiprocessors,
    );
    with_tag(stream, part, |tag, scratch| {
        let arguments = (
            input,
            range,
            counts,
            tag,
            scratch,
            SharedLen(plan.shared_len()),
        );
        stream.launch(histogram::byte_histogram::kernel(), plan.shape(), arguments)
    })
}

pub(crate) fn even_bins<T: Number>(range: Range<T>, count: usize) -> Result<Bins<T>> {
    Bins::new(range.clone(), count).ok_or_else(|| match count {
        1..=MOST_BINS => Error::invalid(format!(
            "a histogram's range must be finite and not empty, unlike {range:?}"
        )),
        _ => Error::invalid(format!(
            "a histogram has from 1 to {MOST_BINS} bins, not {count}"
        )),
    })
}

fn with_tag(
    stream: &Stream,
    part: Part,
    launch: impl FnOnce(u32, SliceMut<u64>) -> Result<()>,
) -> Result<()> {
    let mut scratch = stream.scratch("histogram", 8 * SCRATCH_LEN)?;
    // With the tag 0, the kernel adds to the counts that are there.
    let tag = if part.is_first() {
        scratch.tag(true)?
    } else {
        0
    };
    launch(tag, scratch.first(SCRATCH_LEN)?)
}
