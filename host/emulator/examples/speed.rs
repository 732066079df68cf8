//! Measures the emulator on one core: `cargo run --release -p host-emulator --example speed`.
//!
//! Each figure is the median of five launches. A rate that holds as the job grows is linear time.

#![allow(
    deprecated,
    reason = "these kernels are for the emulator, and need no PTX"
)]

use host_emulator::{Argument, Launch, Memory, Options};
use kernels_gpu::entry::Entry;
use kernels_gpu::{In, Ordering, Out, Shape, Shared, Thread, kernel, textbook};
use std::time::Instant;

/// A sum in one launch, with barriers, shuffles and a release sequence as long as the grid.
#[kernel(block = 256)]
fn last_block_sum(
    thread: &Thread,
    input: In<u32>,
    totals: Out<u32>,
    ticket: Out<u32>,
    #[shared(8)] scratch: Shared<u32>,
) {
    let (block, blocks) = (thread.block(), thread.grid_dim().x);
    let total = block.reduce(input.get(thread.global_index()), u32::wrapping_add, scratch);
    if block.rank() == 0 {
        totals.set(thread.block_idx().x, total);
        if ticket.atomic_add(0, 1, Ordering::AcqRel) as usize == blocks - 1 {
            totals.set(0, (0..blocks).map(|i| totals.get(i)).sum());
            ticket.set(0, 0);
        }
    }
}

fn main() {
    let kernels = [
        textbook::vec_add::kernel::<f32>().entry(),
        last_block_sum::kernel().entry(),
    ];
    println!("| Kernel | Threads | Checked, M threads/s | Unchecked, M threads/s |");
    println!("|---|---|---|---|");
    for entry in kernels.into_iter().flatten() {
        for log2 in [16, 18, 20] {
            let [checked, unchecked] =
                [true, false].map(|checks| rate(entry, 1 << log2, checks) / 1e6);
            println!(
                "| `{}` | 2^{log2} | {checked:.1} | {unchecked:.1} |",
                entry.name()
            );
        }
    }
}

/// Threads a second, for a kernel that takes three buffers of 4-byte elements.
fn rate(entry: &'static Entry, len: usize, checks: bool) -> f64 {
    let buffers = [(); 3].map(|()| Memory::new(len * 4).expect("room for a buffer"));
    buffers.iter().for_each(|memory| memory.fill(0, len * 4, 0));
    let launch = Launch {
        entry,
        shape: Shape::covering(len, textbook::BLOCK),
        shared_bytes: entry.shared_bytes(),
        constants: &[],
        arguments: &buffers.each_ref().map(|memory| Argument::Global {
            memory,
            offset: 0,
            len,
        }),
    };
    let options = Options::default().checks(checks).threads(1);
    let mut times = [(); 5].map(|()| {
        let start = Instant::now();
        host_emulator::run(&launch, &options).expect("a clean launch");
        start.elapsed()
    });
    times.sort();
    len as f64 / times[2].as_secs_f64()
}
