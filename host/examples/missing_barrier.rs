//! The textbook dot product with a barrier left out, and the emulator's report on it.
//!
//! `cargo run -p host --example missing_barrier`

#![allow(
    deprecated,
    reason = "these kernels are for the emulator, and need no PTX"
)]

use host::{Device, Error, Shape};
use kernels_gpu::{In, Out, Shared, Thread, kernel};

const BLOCK: usize = 256;

/// Leaves each block's share of `a · b` in `totals`.
#[kernel(block = BLOCK)]
fn dot(
    thread: &Thread,
    a: In<f32>,
    b: In<f32>,
    totals: Out<f32>,
    #[shared(BLOCK)] cache: Shared<f32>,
) {
    let t = thread.thread_idx().x;
    let mut sum = 0.0;
    for i in (thread.global_index()..a.len()).step_by(thread.grid_stride().x) {
        sum += a.get(i) * b.get(i);
    }
    cache.set(t, sum);
    thread.sync_threads();

    let mut stride = BLOCK / 2;
    while stride > 0 {
        if t < stride {
            let other = cache.get(t + stride);
            cache.set(t, cache.get(t) + other);
        }
        // The mistake: `thread.sync_threads();` belongs here.
        stride /= 2;
    }
    if t == 0 {
        totals.set(thread.block_idx().x, cache.get(0));
    }
}

fn main() -> host::Result<()> {
    let stream = Device::emulator().stream()?;
    let (a, b) = (stream.upload(&[1.0; 4096])?, stream.upload(&[2.0; 4096])?);
    let mut totals = stream.zeros(4)?;
    stream.launch(dot::kernel(), Shape::new(4, BLOCK), (&a, &b, &mut totals))?;
    match stream.download(&totals) {
        Err(Error::Emulator(report)) => println!("error: {report}"),
        totals => println!("a · b = {}", totals?.iter().sum::<f32>()),
    }
    Ok(())
}
