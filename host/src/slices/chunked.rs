//! The operations that take their input a chunk at a time.

use super::job::{Column, Job, Summary};
use crate::error::same_len;
use crate::memory::{copy::zeroed_vec, scratch::Author};
use crate::ops::histogram::{count_bins, count_bytes, even_bins};
use crate::ops::{self, Keep, Mode, Needs, Part, Scan};
use crate::{Device, Number, Pod, Result, Slice, SliceMut, Stream};
use bytemuck::{bytes_of_mut, cast_slice, cast_slice_mut};
use kernels_gpu::reduce::{self, ReduceKernel};
use kernels_gpu::scan;
use std::ops::Range;

/// Queues the work on a part, given its two inputs, its output and the summary.
type Launch<'a> =
    &'a dyn Fn(&Stream, Part, [Slice<u8>; 2], SliceMut<u8>, SliceMut<u8>) -> Result<()>;

/// Runs a job over `a`. Its second input and its output may be empty.
fn run<T: Pod>(
    device: &Device,
    needs: Needs,
    (a, b, output): (&[T], &[u8], &mut [T]),
    summary: Summary,
    launch: Launch,
) -> Result<()> {
    let mut columns = vec![Column::In(cast_slice(a)), Column::In(b)];
    columns.extend((!output.is_empty()).then(|| Column::Out(cast_slice_mut(output))));
    let job = Job {
        len: a.len(),
        needs,
        columns,
        summary,
    };
    job.run(device, &mut |stream, chunk| {
        let (none, summary) = chunk.summary.split_at(0)?;
        let mut columns = chunk.columns;
        let output = columns.drain(2..).next().unwrap_or(none);
        launch(
            stream,
            chunk.part,
            [columns[0].as_slice(), columns[1].as_slice()],
            output,
            summary,
        )
    })
}

type Zip<'a, T> = &'a dyn Fn(&Stream, Slice<T>, Slice<T>, SliceMut<T>) -> Result<()>;

pub fn zip<T: Pod>(
    device: &Device,
    names: [&'static str; 3],
    (a, b, c): (&[T], &[T], &mut [T]),
    op: Zip<T>,
) -> Result<()> {
    same_len((names[0], a.len()), (names[1], b.len()))?;
    same_len((names[0], a.len()), (names[2], c.len()))?;
    let launch: Launch = &|stream, _, [a, b], c, _| op(stream, a.cast()?, b.cast()?, c.cast()?);
    run(
        device,
        Needs::anywhere(0),
        (a, cast_slice(b), c),
        Summary::None,
        launch,
    )
}

pub fn scale<T: Number>(device: &Device, factor: T, x: &[T], y: &mut [T]) -> Result<()> {
    same_len(("x", x.len()), ("y", y.len()))?;
    let launch: Launch =
        &|stream, _, [x, _], y, _| ops::scale::<T>(stream, factor, x.cast()?, y.cast()?);
    run(
        device,
        Needs::anywhere(0),
        (x, &[], y),
        Summary::None,
        launch,
    )
}

pub fn reduce<T: Pod, A: Pod>(
    device: &Device,
    kernel: (Author, ReduceKernel<T, A>),
    input: &[T],
) -> Result<A> {
    reduction(device, input, &[], &|stream, part, [input, _], _, total| {
        ops::reduce::reduce_part(stream, kernel, input.cast()?, part, total.cast()?)
    })
}

pub fn dot<T: Number>(device: &Device, a: &[T], b: &[T]) -> Result<T> {
    same_len(("a", a.len()), ("b", b.len()))?;
    reduction(device, a, b, &|stream, part, [a, b], _, total| {
        ops::reduce::dot_part::<T>(stream, (a.cast()?, b.cast()?), part, total.cast()?)
    })
}

fn reduction<T: Pod, A: Pod>(device: &Device, a: &[T], b: &[T], launch: Launch) -> Result<A> {
    let (needs, mut total) = (
        ops::reduce::needs::<A>(reduce::Plan::new::<T>(a.len())),
        A::zeroed(),
    );
    let summary = Summary::Total(bytes_of_mut(&mut total));
    run(device, needs, (a, cast_slice(b), &mut []), summary, launch)?;
    Ok(total)
}

pub fn scan<T: Number>(device: &Device, mode: Mode, input: &[T], output: &mut [T]) -> Result<()> {
    same_len(("the input", input.len()), ("the output", output.len()))?;
    let needs = ops::scan::needs::<T>(scan::plan::<T>(input.len()))?;
    let launch: Launch = &|stream, part, [input, _], output, _| {
        let job = Scan::new(mode, output.cast::<T>()?).input(input.cast()?);
        ops::scan::sum_part(stream, job, part)
    };
    run(device, needs, (input, &[], output), Summary::None, launch)
}

pub fn select<T: Number>(device: &Device, input: &[T], keep: Keep<T>) -> Result<Vec<T>> {
    selection(
        device,
        input,
        &[],
        &|stream, _, [input, _], output, count| {
            ops::select::<T>(stream, input.cast()?, keep, output.cast()?, count.cast()?)
        },
    )
}

pub fn select_flagged<T: Pod>(device: &Device, input: &[T], flags: &[u8]) -> Result<Vec<T>> {
    same_len(
        ("the input", input.len()),
        ("the list of flags", flags.len()),
    )?;
    selection(
        device,
        input,
        flags,
        &|stream, _, [input, flags], output, count| {
            ops::select_flagged::<T>(stream, input.cast()?, flags, output.cast()?, count.cast()?)
        },
    )
}

fn selection<T: Pod>(device: &Device, input: &[T], flags: &[u8], launch: Launch) -> Result<Vec<T>> {
    // Pages of the output that are never written take no memory.
    let (mut output, mut count) = (zeroed_vec(input.len())?, 0);
    let needs = ops::select::needs::<T>(
        input
            .len()
            .min(device.memory_budget() / size_of::<T>().max(1)),
    )?;
    run(
        device,
        needs,
        (input, flags, &mut output),
        Summary::Count(&mut count),
        launch,
    )?;
    output.truncate(count as usize);
    output.shrink_to_fit();
    Ok(output)
}

pub fn histogram<T: Number>(
    device: &Device,
    input: &[T],
    range: Range<T>,
    bins: usize,
) -> Result<Vec<u64>> {
    even_bins(range.clone(), bins)?;
    counting(
        device,
        input,
        bins,
        &|stream, part, [input, _], _, counts| {
            count_bins(stream, input.cast()?, range.clone(), counts.cast()?, part)
        },
    )
}

pub fn histogram_bytes(
    device: &Device,
    input: &[u8],
    range: Range<u16>,
    bins: usize,
) -> Result<Vec<u64>> {
    even_bins(u32::from(range.start)..u32::from(range.end), bins)?;
    counting(
        device,
        input,
        bins,
        &|stream, part, [input, _], _, counts| {
            count_bytes(stream, input, range.clone(), counts.cast()?, part)
        },
    )
}

fn counting<T: Pod>(device: &Device, input: &[T], bins: usize, launch: Launch) -> Result<Vec<u64>> {
    let mut counts = zeroed_vec(bins)?;
    let summary = Summary::Tally(cast_slice_mut(&mut counts));
    run(
        device,
        ops::histogram::needs(bins),
        (input, &[], &mut []),
        summary,
        launch,
    )?;
    Ok(counts)
}
