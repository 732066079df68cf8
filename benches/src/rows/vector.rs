//! The cases of the operations on vectors.

use super::on_buffers::{Prepared, depth, on_buffers};
use crate::peer::Scan;
use crate::{Input, Lab, Random, Runner, Size};
use host::ops::{self, Keep};
use host::reference::cpu::{self, Bounds};
use host::reference::{Element, validate};
use host::{Buffer, SliceMut};
use kernels_gpu::{reduce, scan};

/// Two different inputs of `len` elements.
pub fn pair<'a>(lab: &'a Lab, len: usize) -> anyhow::Result<(Input<'a, f32>, Input<'a, f32>)> {
    Ok((lab.input(0, len)?, lab.input(1, len)?))
}

pub fn add<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let (a, b) = pair(lab, size.steps())?;
    on_buffers(
        lab,
        (2 * size_of_val(a.host), size.steps()),
        move |c| ops::add(lab.stream, a.device, b.device, c),
        move |peer, c| peer.add(a.device, b.device, c),
        |cores, c| cpu::add(cores, a.host, b.host, c),
        |_, c| validate::add(a.host, b.host, c),
    )
}

pub fn sum<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let (a, ours) = (
        lab.input(0, size.steps())?,
        reduce::depth::<f32>(size.steps()),
    );
    on_buffers(
        lab,
        (size_of_val(a.host), 1),
        move |total| ops::sum(lab.stream, a.device, total),
        move |peer, total| peer.sum(a.device, total),
        |cores, total| total[0] = cpu::sum(cores, a.host),
        move |runner, total| validate::sum(a.host, total[0], depth(runner, ours)),
    )
}

macro_rules! extremes {
    ($($name:ident),*) => {$(
        pub fn $name<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
            let a = lab.input(0, size.steps())?;
            on_buffers(
                lab,
                (size_of_val(a.host), 1),
                move |total| ops::$name(lab.stream, a.device, total),
                move |peer, total| peer.$name(a.device, total),
                |cores, total| total.copy_from_slice(cpu::$name(cores, a.host).as_slice()),
                |_, total| validate::$name(a.host, total[0]),
            )
        }
    )*};
}

extremes!(min, max);

pub fn dot<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let ((a, b), ours) = (pair(lab, size.steps())?, reduce::depth::<f32>(size.steps()));
    on_buffers(
        lab,
        (2 * size_of_val(a.host), 1),
        move |total| ops::dot(lab.stream, a.device, b.device, total),
        move |peer, total| peer.dot(a.device, b.device, total),
        |cores, total| total[0] = cpu::dot(cores, a.host, b.host),
        move |runner, total| validate::dot(a.host, b.host, total[0], depth(runner, ours)),
    )
}

pub fn pi<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let (steps, ours) = (size.steps(), reduce::depth::<f64>(size.steps()));
    on_buffers(
        lab,
        (0, 1),
        move |total| ops::pi(lab.stream, steps, total),
        move |peer, total| peer.pi(steps, total),
        move |cores, total| total[0] = cpu::pi(cores, steps),
        move |runner, total| validate::pi(steps, total[0], depth(runner, ours)),
    )
}

pub fn scan<'a, T: Element + Random + Scan>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let (a, ours) = (
        lab.input::<T>(0, size.steps())?,
        scan::depth::<T>(size.steps()),
    );
    on_buffers(
        lab,
        (size_of_val(a.host), size.steps()),
        move |sums| ops::inclusive_scan(lab.stream, a.device, sums),
        move |peer, sums| peer.inclusive_scan(a.device, sums),
        |cores, sums| cpu::scan(cores, a.host, false, sums),
        move |runner, sums| validate::scan(a.host, false, sums, depth(runner, ours)),
    )
}

/// The output holds the kept elements, then their count in the room of two.
pub fn select<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    const HALF: f32 = 0.5;
    const BOUNDS: Bounds<f32> = Bounds {
        below: Some(HALF),
        above: None,
    };
    fn split(
        output: &mut Buffer<f32>,
        len: usize,
    ) -> host::Result<(SliceMut<'_, f32>, SliceMut<'_, u64>)> {
        let (kept, count) = output.as_slice_mut().split_at(len.next_multiple_of(2))?;
        Ok((kept.split_at(len)?.0, count.cast()?))
    }

    let (a, len) = (lab.input(0, size.steps())?, size.steps());
    on_buffers(
        lab,
        (size_of_val(a.host), len.next_multiple_of(2) + 2),
        move |output| {
            let (kept, count) = split(output, len)?;
            ops::select(lab.stream, a.device, Keep::all().below(HALF), kept, count)
        },
        move |peer, output| {
            let (kept, count) = split(output, len)?;
            peer.select_below(a.device, HALF, kept, count)
        },
        |cores, kept| _ = cpu::select(cores, a.host, BOUNDS, kept),
        |_, output| {
            let count: &[u64] = bytemuck::cast_slice(&output[output.len() - 2..]);
            validate::select(
                a.host,
                BOUNDS,
                output.get(..count[0] as usize).unwrap_or(output),
            )
        },
    )
}

/// The peer's counts are 32-bit, which is faster, and take the first half of the output.
pub fn histogram<'a, const BINS: usize>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let a = lab.input(0, size.steps())?;
    on_buffers::<u64>(
        lab,
        (size_of_val(a.host), BINS),
        move |counts| ops::histogram(lab.stream, a.device, 0.0..1.0, counts),
        move |peer, counts| {
            peer.histogram(a.device, 0.0..1.0, counts.slice_mut(..BINS / 2)?.cast()?)
        },
        |cores, counts| cpu::histogram(cores, a.host, 0.0..1.0, counts),
        |runner, counts| {
            let narrow = bytemuck::cast_slice::<_, u32>(&counts[..BINS / 2]);
            let widened: Vec<_> = narrow.iter().copied().map(u64::from).collect();
            let counts = if runner == Runner::Peer {
                &widened
            } else {
                counts
            };
            validate::histogram(a.host, 0.0..1.0, counts)
        },
    )
}
