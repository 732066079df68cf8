//! The operations that need all their data on the device at once, whatever the budget.

use super::job::Column::{self, In, InOut, Out};
use super::job::{Job, Summary};
use super::layout::ALIGN;
use crate::error::same_len;
use crate::memory::{copy::zeroed_vec, staging::HostCopy};
use crate::ops::{self, Order, matrix};
use crate::{Device, Number, Pod, Result, SliceMut, Stream};
use bytemuck::{bytes_of_mut, cast_slice, cast_slice_mut};
use kernels_gpu::reduce;

const NONE: Column = In(&[]);

pub fn pi(device: &Device, steps: usize) -> Result<f64> {
    let mut total = 0.0;
    let job = Job {
        len: 0,
        needs: ops::reduce::needs::<f64>(reduce::Plan::new::<f64>(steps)),
        columns: Vec::new(),
        summary: Summary::Total(bytes_of_mut(&mut total)),
    };
    job.run(device, &mut |stream, chunk| {
        ops::pi(stream, steps, chunk.summary.cast()?)
    })?;
    Ok(total)
}

pub fn transpose<T: Pod>(device: &Device, input: &[T], size: (usize, usize)) -> Result<Vec<T>> {
    matrix::check_transpose(input.len(), size, input.len())?;
    let mut output = zeroed_vec(input.len())?;
    let operands = [
        In(cast_slice(input)),
        Out(cast_slice_mut(&mut output)),
        NONE,
    ];
    run(device, operands, &|stream, [input, output, _]| {
        ops::transpose::<T>(stream, input.into_slice().cast()?, size, output.cast()?)
    })?;
    Ok(output)
}

pub fn matmul<T: Number>(
    device: &Device,
    a: &[T],
    b: &[T],
    size: (usize, usize, usize),
) -> Result<Vec<T>> {
    let len = matrix::product_len(size)?;
    matrix::check_matmul(a.len(), b.len(), size, len)?;
    let mut c = zeroed_vec(len)?;
    let operands = [
        In(cast_slice(a)),
        In(cast_slice(b)),
        Out(cast_slice_mut(&mut c)),
    ];
    run(device, operands, &|stream, [a, b, c]| {
        let (a, b) = (a.into_slice().cast()?, b.into_slice().cast()?);
        ops::matmul::<T>(stream, a, b, size, c.cast()?)
    })?;
    Ok(c)
}

pub fn sort<T: Number>(device: &Device, keys: &mut [T], order: Order) -> Result<()> {
    let operands = [InOut(cast_slice_mut(keys)), NONE, NONE];
    run(device, operands, &|stream, [keys, ..]| {
        ops::sort::<T>(stream, keys.cast()?, order)
    })
}

pub fn sort_pairs<K: Number, V: Pod>(
    device: &Device,
    keys: &mut [K],
    values: &mut [V],
    order: Order,
) -> Result<()> {
    same_len(("keys", keys.len()), ("values", values.len()))?;
    let operands = [
        InOut(cast_slice_mut(keys)),
        InOut(cast_slice_mut(values)),
        NONE,
    ];
    run(device, operands, &|stream, [keys, values, _]| {
        ops::sort_pairs::<K, V>(stream, keys.cast()?, values.cast()?, order)
    })
}

type Work<'a> = &'a dyn Fn(&Stream, [SliceMut<u8>; 3]) -> Result<()>;

/// Host memory is written only once `work` has succeeded.
fn run(device: &Device, mut operands: [Column; 3], work: Work) -> Result<()> {
    let lens = operands.each_ref().map(|operand| operand.bytes().len());
    device.with_workspace(|workspace| {
        let bytes = lens.iter().map(|len| len.next_multiple_of(ALIGN)).sum();
        workspace.reserve(bytes, workspace.budget)?;
        let (stream, memory) = (&workspace.stream, &mut workspace.memory);
        for (operand, part) in operands.iter().zip(split(memory.into(), lens)?) {
            if let Some(input) = operand.input().filter(|input| !input.is_empty()) {
                workspace
                    .staging
                    .copy(stream, &mut HostCopy::Up(input, part))?;
            }
        }
        work(stream, split(memory.into(), lens)?)?;
        stream.synchronize()?;
        for (operand, part) in operands.iter_mut().zip(split(memory.into(), lens)?) {
            if let Some(target) = operand.output() {
                workspace
                    .staging
                    .copy(stream, &mut HostCopy::Down(part.as_slice(), target))?;
            }
        }
        Ok(())
    })
}

fn split(memory: SliceMut<u8>, lens: [usize; 3]) -> Result<[SliceMut<u8>; 3]> {
    let (a, rest) = memory.split_at(lens[0].next_multiple_of(ALIGN))?;
    let (b, c) = rest.split_at(lens[1].next_multiple_of(ALIGN))?;
    Ok([
        a.split_at(lens[0])?.0,
        b.split_at(lens[1])?.0,
        c.split_at(lens[2])?.0,
    ])
}
