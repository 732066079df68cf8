//! How to launch each kernel, what it should compute, and what is wrong with it.

use crate::{
    BINS, BLOCK, FAULTY, FIXED, GRID, background, barriers, blocks, indices, unwritten, waits,
    warps,
};
use host::emulator::Problem::{self, *};
use host::kernels_gpu::entry::{Entry, Target};
use host::kernels_gpu::{In, Out};
use host::{Device, Kernel, Result, Shape, Stream};
use std::{vec, vec::Vec};

/// An input with one element for each thread.
const FULL: usize = GRID * BLOCK;
/// An input that ends inside the last warp.
const RAGGED: usize = FULL - 12;

type Input = In<'static, u32>;
type Output = Out<'static, u32>;

#[derive(Clone, Copy)]
enum Version {
    Plain(Kernel<(Input, Output)>),
    WithScratch(Kernel<(Input, Output, Output)>),
}

/// What the output holds before the launch.
#[derive(Clone, Copy)]
enum Start {
    Zeros,
    Unwritten,
    Input,
}

/// A faulty kernel and its twin.
pub struct Case {
    /// The name of their function.
    pub name: &'static str,
    /// What the emulator should say of the faulty one.
    pub problem: Problem,
    /// Whether the faulty one can hang a GPU.
    pub can_hang: bool,
    versions: [Version; 2],
    len: usize,
    start: Start,
    reference: fn(&[u32]) -> Vec<u32>,
}

impl Case {
    /// The entry of [`FAULTY`] or [`FIXED`].
    pub fn entry(&self, version: usize) -> &'static Entry {
        let entry = match self.versions[version] {
            Version::Plain(kernel) => kernel.entry(),
            Version::WithScratch(kernel) => kernel.entry(),
        };
        entry.expect("both versions are compiled")
    }

    /// Whether its target suits the `device`.
    pub fn runs_on(&self, device: &Device) -> bool {
        match self.versions[FIXED] {
            _ if self.entry(FIXED).target() == Target::Sm75 => true,
            Version::Plain(kernel) => device.can_run(kernel),
            Version::WithScratch(kernel) => device.can_run(kernel),
        }
    }

    /// Launches [`FAULTY`] or [`FIXED`], and returns whether the result is right.
    pub fn run(&self, stream: &Stream, version: usize) -> Result<bool> {
        let values: Vec<u32> = (0..self.len as u32).map(|i| i * i % 1009).collect();
        let expected = (self.reference)(&values);
        let input = stream.upload(&values)?;
        let mut output = match self.start {
            Start::Zeros => stream.zeros(expected.len())?,
            Start::Unwritten => stream.device().alloc(expected.len())?,
            Start::Input => stream.upload(&values)?,
        };
        let (shape, mut scratch) = (Shape::new(GRID, BLOCK), stream.zeros(GRID + 1)?);
        match self.versions[version] {
            Version::Plain(kernel) => stream.launch(kernel, shape, (&input, &mut output))?,
            Version::WithScratch(kernel) => {
                stream.launch(kernel, shape, (&input, &mut output, &mut scratch))?
            }
        }
        Ok(stream.download(&output)? == expected)
    }
}

macro_rules! cases {
    ($($module:ident::$name:ident: $problem:ident, $shape:ident($len:expr, $start:ident) => $reference:expr;)*) => {
        vec![$(Case {
            name: stringify!($name),
            problem: $problem,
            can_hang: stringify!($module) == "waits",
            versions: [$module::$name::kernel::<FAULTY>(), $module::$name::kernel::<FIXED>()].map(Version::$shape),
            len: $len,
            start: Start::$start,
            reference: $reference,
        }),*]
    };
}

/// Every case.
pub fn all() -> Vec<Case> {
    cases! {
        barriers::tree_sum: DataRace, Plain(FULL, Zeros) => block_sums;
        barriers::reverse_tile: DataRace, Plain(FULL, Zeros) => reversed_blocks;
        barriers::reused_tile: DataRace, Plain(FULL, Zeros) => reversed_blocks;
        barriers::scan_in_place: DataRace, Plain(FULL, Zeros) => block_scans;
        barriers::bins_cleared_late: DataRace, Plain(FULL, Zeros) => histogram;
        barriers::return_before_barrier: DivergentBarrier, Plain(RAGGED, Zeros) => swapped;
        barriers::barrier_in_branch: DivergentBarrier, Plain(FULL, Zeros) => block_sums;
        barriers::barrier_in_each_branch: MismatchedBarriers, Plain(FULL, Zeros) =>
            |x| x.chunks(2).flat_map(|pair| [2 * pair[1], pair[0]]).collect();
        barriers::uneven_loop: DivergentBarrier, Plain(FULL + RAGGED, Zeros) => swapped;
        warps::assumed_lockstep: DataRace, Plain(FULL, Zeros) => block_sums;
        warps::vote_as_barrier: DataRace, Plain(FULL, Zeros) => swapped;
        warps::shuffle_after_return: MissingLane, Plain(RAGGED, Zeros) => total;
        warps::ballot_in_branch: MissingLane, Plain(FULL, Zeros) =>
            |x| vec![x.iter().map(|x| x % 2).sum()];
        indices::read_before_guard: OutOfBounds, Plain(RAGGED, Zeros) => <[u32]>::to_vec;
        indices::guard_off_by_one: OutOfBounds, Plain(RAGGED, Zeros) => <[u32]>::to_vec;
        indices::missing_halo: OutOfBounds, Plain(FULL, Zeros) => neighbour_sums;
        indices::missing_block_offset: DataRace, Plain(FULL, Zeros) => <[u32]>::to_vec;
        indices::divide_by_zero: Panic, Plain(FULL, Zeros) =>
            |x| x.iter().map(|&x| 1000u32.checked_div(x).unwrap_or(0)).collect();
        unwritten::uncleared_output: UninitializedRead, Plain(FULL, Unwritten) =>
            |x| x.iter().map(|x| 3 * x).collect();
        unwritten::uncleared_bins: UninitializedRead, Plain(FULL, Zeros) => histogram;
        unwritten::unpadded_tile: UninitializedRead, Plain(RAGGED, Zeros) => block_sums;
        blocks::plain_histogram: DataRace, Plain(FULL, Zeros) => histogram;
        blocks::shift_in_place: DataRace, Plain(FULL, Input) =>
            |x| [&x[1..], &x[x.len() - 1..]].concat();
        blocks::check_then_write: DataRace, Plain(FULL, Zeros) =>
            |x| x.iter().copied().max().into_iter().collect();
        blocks::plain_total: DataRace, Plain(FULL, Zeros) => total;
        blocks::total_cleared_in_kernel: DataRace, Plain(FULL, Zeros) => total;
        blocks::barrier_across_blocks: DataRace, WithScratch(FULL, Zeros) => total;
        blocks::relaxed_ticket: DataRace, WithScratch(FULL, Zeros) => total;
        background::barrier_as_wait: DataRace, Plain(FULL, Zeros) => reversed_blocks;
        background::wait_as_barrier: DataRace, Plain(FULL, Zeros) => reversed_blocks;
        background::last_group_pending: DataRace, Plain(3 * FULL, Zeros) => <[u32]>::to_vec;
        background::tile_reused_during_product: DataRace, Plain(FULL, Zeros) =>
            |x| x.chunks(BLOCK).flat_map(|block| &block[..64]).map(|x| 64 * x).collect();
        waits::lock_never_released: Deadlock, WithScratch(FULL, Zeros) => total;
        waits::plain_flag: DataRace, WithScratch(FULL, Zeros) => total;
        waits::wait_before_barrier: Deadlock, WithScratch(FULL, Zeros) => <[u32]>::to_vec;
    }
}

fn total(x: &[u32]) -> Vec<u32> {
    vec![x.iter().sum()]
}

fn block_sums(x: &[u32]) -> Vec<u32> {
    x.chunks(BLOCK).flat_map(total).collect()
}

fn block_scans(x: &[u32]) -> Vec<u32> {
    (0..x.len())
        .flat_map(|i| total(&x[i / BLOCK * BLOCK..=i]))
        .collect()
}

fn neighbour_sums(x: &[u32]) -> Vec<u32> {
    let block_end = |i: usize| (i + 1).next_multiple_of(BLOCK);
    (0..x.len())
        .flat_map(|i| total(&x[i..block_end(i).min(i + 2)]))
        .collect()
}

fn reversed_blocks(x: &[u32]) -> Vec<u32> {
    x.chunks(BLOCK)
        .flat_map(|block| block.iter().rev().copied())
        .collect()
}

fn swapped(x: &[u32]) -> Vec<u32> {
    (0..x.len()).map(|i| x[i ^ 1]).collect()
}

fn histogram(x: &[u32]) -> Vec<u32> {
    let count = |bin| x.iter().filter(|&&x| x as usize % BINS == bin).count() as u32;
    (0..BINS).map(count).collect()
}
