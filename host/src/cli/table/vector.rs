//! The steps of the operations on vectors.

use super::Task;
use super::steps::Steps;
use crate::Shape;
use crate::cli::values::Scalar;
use crate::ops::{self, Keep, textbook};
use crate::reference::cpu::{self, Bounds};
use crate::reference::{Element, validate};
use std::ops::Range;

pub fn add<T: Element>() -> Steps<T> {
    Steps {
        tuned: |c| ops::add(c.stream, &c.a, c.b, c.output),
        textbook: Some(|c, shape| textbook::vec_add(c.stream, shape, &c.a, c.b, c.output)),
        chunked: Some(|device, d, output| device.add_into(d.a, d.b, output).map(|()| output.len())),
        cpu: |cores, d, output| cpu::add(cores, d.a, d.b, output),
        validate: |d, output, _| validate::add(d.a, d.b, output),
    }
}

/// Copies `result` to the front of `output`, and returns its length.
pub fn put<T: Copy>(result: &[T], output: &mut [T]) -> usize {
    output[..result.len()].copy_from_slice(result);
    result.len()
}

/// The longest chain of roundings in the sum that ran.
fn depth<T: Element>(task: &Task, textbook: Option<Shape>) -> usize {
    match textbook {
        Some(shape) => textbook::sum_depth(shape, task.size.cols),
        None => kernels_gpu::reduce::depth::<T>(task.size.cols),
    }
}

pub fn dot<T: Element>() -> Steps<T> {
    Steps {
        tuned: |c| ops::dot(c.stream, &c.a, c.b, c.output),
        textbook: Some(|c, shape| textbook::dot(c.stream, shape, &c.a, c.b, c.output)),
        chunked: Some(|device, d, output| Ok(put(&[device.dot(d.a, d.b)?], output))),
        cpu: |cores, d, output| output[0] = cpu::dot(cores, d.a, d.b),
        validate: |d, output, shape| validate::dot(d.a, d.b, output[0], depth::<T>(d.task, shape)),
    }
}

pub fn sum<T: Element>() -> Steps<T> {
    Steps {
        tuned: |c| ops::sum(c.stream, &c.a, c.output),
        textbook: Some(|c, shape| textbook::sum(c.stream, shape, &c.a, c.output)),
        chunked: Some(|device, d, output| Ok(put(&[device.sum(d.a)?], output))),
        cpu: |cores, d, output| output[0] = cpu::sum(cores, d.a),
        validate: |d, output, shape| validate::sum(d.a, output[0], depth::<T>(d.task, shape)),
    }
}

pub fn min<T: Element>() -> Steps<T> {
    Steps {
        tuned: |c| ops::min(c.stream, &c.a, c.output),
        textbook: Some(|c, shape| textbook::min(c.stream, shape, &c.a, c.output)),
        chunked: Some(|device, d, output| Ok(put(&[device.min(d.a)?], output))),
        cpu: |cores, d, output| output.copy_from_slice(cpu::min(cores, d.a).as_slice()),
        validate: |d, output, _| validate::min(d.a, output[0]),
    }
}

pub fn max<T: Element>() -> Steps<T> {
    Steps {
        tuned: |c| ops::max(c.stream, &c.a, c.output),
        textbook: Some(|c, shape| textbook::max(c.stream, shape, &c.a, c.output)),
        chunked: Some(|device, d, output| Ok(put(&[device.max(d.a)?], output))),
        cpu: |cores, d, output| output.copy_from_slice(cpu::max(cores, d.a).as_slice()),
        validate: |d, output, _| validate::max(d.a, output[0]),
    }
}

pub fn pi() -> Steps<f64> {
    Steps {
        tuned: |c| ops::pi(c.stream, c.task.size.cols, c.output),
        textbook: Some(|c, shape| textbook::pi_from_midpoints(c.stream, shape, c.a, c.output)),
        chunked: None,
        cpu: |cores, d, output| output[0] = cpu::pi(cores, d.task.size.cols),
        validate: |d, output, shape| {
            validate::pi(d.task.size.cols, output[0], depth::<f64>(d.task, shape))
        },
    }
}

pub fn scan<T: Element>() -> Steps<T> {
    Steps {
        tuned: |c| match c.task.exclusive {
            true => ops::exclusive_scan(c.stream, &c.a, c.output),
            false => ops::inclusive_scan(c.stream, &c.a, c.output),
        },
        textbook: None,
        chunked: Some(|device, d, output| {
            match d.task.exclusive {
                true => device.exclusive_scan_into(d.a, output)?,
                false => device.inclusive_scan_into(d.a, output)?,
            }
            Ok(output.len())
        }),
        cpu: |cores, d, output| cpu::scan(cores, d.a, d.task.exclusive, output),
        validate: |d, output, _| {
            let depth = kernels_gpu::scan::depth::<T>(d.a.len());
            validate::scan(d.a, d.task.exclusive, output, depth)
        },
    }
}

fn bounds<T: Element>(task: &Task) -> Bounds<T> {
    Bounds {
        below: task.below.map(Scalar::get),
        above: task.above.map(Scalar::get),
    }
}

fn keep<T: Element>(task: &Task) -> Keep<T> {
    let (Bounds { below, above }, all) = (bounds(task), Keep::all());
    let keep = below.map_or(all, |below| all.below(below));
    above.map_or(keep, |above| keep.above(above))
}

pub fn select<T: Element>() -> Steps<T> {
    Steps {
        tuned: |c| ops::select(c.stream, &c.a, keep(c.task), c.output, c.count),
        textbook: None,
        chunked: Some(|device, d, output| Ok(put(&device.select(d.a, keep(d.task))?, output))),
        cpu: |cores, d, output| {
            let count = cpu::select(cores, d.a, bounds(d.task), output);
            *output = &mut std::mem::take(output)[..count];
        },
        validate: |d, output, _| validate::select(d.a, bounds(d.task), output),
    }
}

fn range<T: Element>(task: &Task) -> Range<T> {
    task.range.start.get()..task.range.end.get()
}

pub fn histogram<T: Element>() -> Steps<T, u64> {
    Steps {
        tuned: |c| ops::histogram(c.stream, &c.a, range(c.task), c.output),
        textbook: None,
        chunked: Some(|device, d, counts| {
            Ok(put(
                &device.histogram(d.a, range(d.task), counts.len())?,
                counts,
            ))
        }),
        cpu: |cores, d, counts| cpu::histogram(cores, d.a, range(d.task), counts),
        validate: |d, counts, _| validate::histogram(d.a, range(d.task), counts),
    }
}
