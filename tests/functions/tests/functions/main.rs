//! `#[gpu]` functions, on the checked emulator and on a GPU.

mod arguments;
mod crates;
mod failures;
mod gathers;
mod grouping;
mod no_std_library;
mod on_device;
mod ordering;
mod same_bits;
mod terminals;

use host::Stream;

/// Lengths around the sizes of runs, warps, tiles and segments, and seeded ones in between.
fn lengths(stream: &Stream) -> Vec<usize> {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut lengths = vec![0, 1, 5, 1024, 8193, rng.usize(13_000..20_000)];
    if stream.device().is_gpu() {
        lengths.extend(tests::around(&[32, 512, 4096, 9216, 12_288, 1 << 16]));
        lengths.extend((0..12).map(|bits| rng.usize(1..2000 << bits)));
    }
    lengths
}
