//! The operations that take their input a chunk at a time.

use super::pipeline::{Chunk, Job, Launch};
use crate::copy::zeroed_vec;
use crate::error::same_len;
use crate::ops::histogram::{Earlier, count_bins, count_bytes, even_bins};
use crate::ops::{self, Keep, Mode};
use crate::{Device, Number, Pod, Result, Slice, SliceMut, Stream};
use bytemuck::{bytes_of_mut, cast_slice, cast_slice_mut};
use kernels_gpu::reduce::{self, ReduceKernel};
use kernels_gpu::{histogram, scan, select};
use std::ops::Range;

type Zip<'a, T> = &'a dyn Fn(&Stream, Slice<T>, Slice<T>, SliceMut<T>) -> Result<()>;

pub fn zip<T: Pod>(
    device: &Device,
    names: [&'static str; 3],
    (a, b, c): (&[T], &[T], &mut [T]),
    op: Zip<T>,
) -> Result<()> {
    same_len((names[0], a.len()), (names[1], b.len()))?;
    same_len((names[0], a.len()), (names[2], c.len()))?;
    let job = Job {
        inputs: [cast_slice(a), cast_slice(b)],
        output: cast_slice_mut(c),
        ..Job::over(a)
    };
    job.run(device, &mut |stream, chunk| {
        let [a, b] = chunk.inputs;
        op(stream, a.cast()?, b.cast()?, chunk.output.cast()?)
    })
}

pub fn scale<T: Number>(device: &Device, factor: T, x: &[T], y: &mut [T]) -> Result<()> {
    same_len(("x", x.len()), ("y", y.len()))?;
    let job = Job {
        output: cast_slice_mut(y),
        ..Job::over(x)
    };
    job.run(device, &mut |stream, chunk| {
        let (x, y) = (chunk.inputs[0].cast()?, chunk.output.cast()?);
        ops::scale::<T>(stream, factor, x, y)
    })
}

pub fn reduce_with<T: Pod, A: Pod>(
    device: &Device,
    kernel: ReduceKernel<T, A>,
    input: &[T],
) -> Result<A> {
    reduction(
        device,
        input,
        &[],
        &|stream, [input, _], plan, scratch, total| {
            stream.launch(kernel, plan.shape(), (input, plan, scratch, total))
        },
    )
}

pub fn dot<T: Number>(device: &Device, a: &[T], b: &[T]) -> Result<T> {
    same_len(("a", a.len()), ("b", b.len()))?;
    reduction(device, a, b, &|stream, [a, b], plan, scratch, total| {
        let arguments = (a, b, plan, scratch, total);
        stream.launch(reduce::dot::kernel::<T>(), plan.shape(), arguments)
    })
}

type Reduce<'a, T, A> =
    &'a dyn Fn(&Stream, [Slice<T>; 2], reduce::Plan, SliceMut<u64>, SliceMut<A>) -> Result<()>;

fn reduction<T: Pod, A: Pod>(device: &Device, a: &[T], b: &[T], launch: Reduce<T, A>) -> Result<A> {
    let (plan, mut total) = (reduce::Plan::new::<T>(a.len()), A::zeroed());
    let words = plan.scratch_len::<A>();
    let job = Job {
        unit: plan.chunk_unit(),
        inputs: [cast_slice(a), cast_slice(b)],
        summary: bytes_of_mut(&mut total),
        reduces: true,
        scratch_bytes: 8 * words,
        ..Job::over(a)
    };
    job.run(device, &mut |stream, chunk| {
        launch(
            stream,
            [chunk.inputs[0].cast()?, chunk.inputs[1].cast()?],
            plan.chunk(chunk.start, chunk.len),
            stream.scratch("reduce", 8 * words)?.first(words)?,
            chunk.summary.cast()?,
        )
    })?;
    Ok(total)
}

pub fn scan<T: Number>(device: &Device, mode: Mode, input: &[T], output: &mut [T]) -> Result<()> {
    same_len(("the input", input.len()), ("the output", output.len()))?;
    match T::TYPE.is_float() {
        true => prefix_sum(device, mode, input, output),
        false => prefix_sum::<T::Bits>(device, mode, cast_slice(input), cast_slice_mut(output)),
    }
}

fn prefix_sum<T: Number>(device: &Device, mode: Mode, input: &[T], output: &mut [T]) -> Result<()> {
    let mut plan = ops::within_limit(scan::plan::<T>(input.len()))?;
    let words = plan.scratch_len::<T>();
    let job = Job {
        unit: plan.chunk_unit(),
        output: cast_slice_mut(output),
        scratch_bytes: 8 * words,
        ..Job::over(input)
    };
    job.run(device, &mut |stream, chunk| {
        let mut scratch = stream.scratch("look-back", 8 * words)?;
        if chunk.start == 0 {
            plan = plan.tagged(scratch.fresh_tag()?);
        }
        let part = plan.chunk(chunk.start, chunk.len);
        let (input, output) = (chunk.inputs[0].cast::<T>()?, chunk.output.cast::<T>()?);
        let no_carry = chunk.summary.cast::<T>()?;
        let arguments = (input, output, mode, no_carry, part, scratch.first(words)?);
        stream.launch(scan::prefix_sum::kernel::<T>(), part.shape(), arguments)
    })
}

pub fn select<T: Number>(device: &Device, input: &[T], keep: Keep<T>) -> Result<Vec<T>> {
    selection(device, input, &[], &mut |stream, chunk| {
        let (input, output) = (chunk.inputs[0].cast()?, chunk.output.cast()?);
        ops::select::<T>(stream, input, keep, output, chunk.summary.cast()?)
    })
}

pub fn select_flagged<T: Number>(device: &Device, input: &[T], flags: &[u8]) -> Result<Vec<T>> {
    same_len(
        ("the input", input.len()),
        ("the list of flags", flags.len()),
    )?;
    selection(device, input, flags, &mut |stream, chunk| {
        let ([input, flags], count) = (chunk.inputs, chunk.summary.cast()?);
        ops::select_flagged::<T>(stream, input.cast()?, flags, chunk.output.cast()?, count)
    })
}

fn selection<T: Pod>(device: &Device, input: &[T], flags: &[u8], launch: Launch) -> Result<Vec<T>> {
    // Pages of the output that are never written take no memory.
    let (mut output, mut count) = (zeroed_vec(input.len())?, 0u64);
    let longest_chunk = input.len().min(device.memory_budget() / size_of::<T>());
    let plan = select::plan::<T>(longest_chunk);
    let job = Job {
        inputs: [cast_slice(input), flags],
        output: cast_slice_mut(&mut output),
        summary: bytes_of_mut(&mut count),
        packs: true,
        scratch_bytes: plan.map_or(0, |plan| 8 * plan.scratch_len::<u64>()),
        ..Job::over(input)
    };
    job.run(device, launch)?;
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
    counting(device, Job::over(input), bins, &mut |stream, chunk| {
        let (earlier, input) = (earlier(&chunk), chunk.inputs[0].cast()?);
        count_bins(stream, input, range.clone(), chunk.summary.cast()?, earlier)
    })
}

pub fn histogram_bytes(
    device: &Device,
    input: &[u8],
    range: Range<u16>,
    bins: usize,
) -> Result<Vec<u64>> {
    even_bins(u32::from(range.start)..u32::from(range.end), bins)?;
    counting(device, Job::over(input), bins, &mut |stream, chunk| {
        let (earlier, input) = (earlier(&chunk), chunk.inputs[0]);
        count_bytes(stream, input, range.clone(), chunk.summary.cast()?, earlier)
    })
}

fn counting(device: &Device, job: Job, bins: usize, launch: Launch) -> Result<Vec<u64>> {
    let mut counts = zeroed_vec(bins)?;
    let job = Job {
        summary: cast_slice_mut(&mut counts),
        // The bins' edges are at most as wide as the counts.
        scratch_bytes: 8 * (bins + 1 + histogram::SCRATCH_LEN),
        ..job
    };
    job.run(device, launch)?;
    Ok(counts)
}

fn earlier(chunk: &Chunk) -> Earlier {
    match chunk.start {
        0 => Earlier::Replace,
        _ => Earlier::Keep,
    }
}
