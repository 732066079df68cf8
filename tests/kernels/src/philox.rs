//! Random numbers inside kernels.

use kernels_gpu::{Float, Out, Philox, Thread, kernel};
use rand_core::Rng;

/// Writes the words of a stream, from the start of `block` on.
#[kernel]
pub fn words(_thread: &Thread, seed: u64, stream: u64, block: u64, output: Out<u32>) {
    let mut rng = Philox::new(seed, stream);
    rng.seek(block);
    for i in 0..output.len() {
        output.set(i, rng.next_u32());
    }
}

/// The end of a walk of normally distributed steps, each made by the method of Box and Muller.
pub fn walk(seed: u64, walker: usize, steps: u32) -> f64 {
    let mut rng = Philox::new(seed, walker as u64);
    let mut uniform = || ((rng.next_u64() >> 11) + 1) as f64 / (1u64 << 53) as f64;
    let mut step = || {
        let radius = Float::sqrt(-2.0 * Float::ln(uniform()));
        radius * Float::cos(core::f64::consts::TAU * uniform())
    };
    (0..steps).map(|_| step()).sum()
}

/// Writes the end of each walker's walk.
#[kernel]
pub fn walks(thread: &Thread, seed: u64, steps: u32, ends: Out<f64>) {
    for i in (thread.global_index()..ends.len()).step_by(thread.grid_stride().x) {
        ends.set(i, walk(seed, i, steps));
    }
}
