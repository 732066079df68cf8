//! Launches kernels whose parameters are all buffers of `u32`.
#![allow(dead_code)]

use host_emulator::{Argument, Launch, Memory, Options, Problem, Report};
use kernels_gpu::{Kernel, Shape};

pub fn buffer(values: &[u32]) -> Memory {
    let memory = unwritten(values.len());
    memory.write(0, bytemuck::cast_slice(values));
    memory
}

pub fn zeros(len: usize) -> Memory {
    buffer(&vec![0; len])
}

pub fn unwritten(len: usize) -> Memory {
    Memory::new(len * 4).unwrap()
}

pub fn values(memory: &Memory) -> Vec<u32> {
    let mut values = vec![0; memory.len() / 4];
    memory.read(0, bytemuck::cast_slice_mut(&mut values));
    values
}

pub fn checked(seed: u64) -> Options {
    Options::default().checks(true).seed(seed)
}

/// Unchecked on one core and on several, and checked with a few seeds.
pub fn every_mode() -> impl Iterator<Item = Options> {
    let unchecked = [1, 4].map(|threads| Options::default().threads(threads));
    unchecked.into_iter().chain((0..4).map(checked))
}

pub fn launch<P>(
    kernel: Kernel<P>,
    (grid, block): (usize, usize),
    buffers: &[&Memory],
    options: &Options,
) -> Result<(), Box<Report>> {
    let entry = kernel.entry().unwrap();
    let whole = |memory| Argument::Global {
        memory,
        offset: 0,
        len: Memory::len(memory) / 4,
    };
    let launch = Launch {
        entry,
        shape: Shape::new(grid, block),
        shared_bytes: entry.shared_bytes(),
        constants: &[],
        arguments: &buffers.iter().copied().map(whole).collect::<Vec<_>>(),
    };
    host_emulator::run(&launch, options)
}

#[track_caller]
pub fn expect(problem: Problem, result: Result<(), Box<Report>>) -> Box<Report> {
    let report = result.expect_err("the launch should have failed");
    assert_eq!(report.kind(), problem, "{report}");
    report
}
