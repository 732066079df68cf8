//! The cases of matrix addition and transposition.

use super::on_buffers::{Prepared, on_buffers};
use super::vector::pair;
use crate::{Lab, Size};
use host::ops;
use host::reference::{Cores, cpu, validate};

/// The most nearly square matrix with exactly this many elements.
fn sides(size: Size) -> (usize, usize) {
    let len = size.steps();
    let rows = (1..=len.isqrt()).rfind(|rows| len.is_multiple_of(*rows));
    rows.map_or((0, 0), |rows| (rows, len / rows))
}

pub fn add<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let ((a, b), sides) = (pair(lab, size.steps())?, sides(size));
    on_buffers(
        lab,
        (2 * size_of_val(a.host), size.steps()),
        move |c| ops::matadd(lab.stream, a.device, b.device, sides, c),
        move |peer, c| peer.add(a.device, b.device, c),
        |cores, c| cpu::add(cores, a.host, b.host, c),
        |_, c| validate::add(a.host, b.host, c),
    )
}

pub fn transpose<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let (a, sides) = (lab.input::<f32>(0, size.steps())?, sides(size));
    on_buffers(
        lab,
        (size_of_val(a.host), size.steps()),
        move |output| ops::transpose(lab.stream, a.device, sides, output),
        move |peer, output| peer.transpose(a.device, sides, output),
        move |cores, output| cpu::transpose(cores, a.host, sides, output),
        // The tiled reference is many times quicker than following each element.
        move |_, output| {
            let mut expected = lab.workspace(output.len());
            cpu::transpose(Cores::All, a.host, sides, &mut expected);
            validate::equal(output, &expected)
        },
    )
}
