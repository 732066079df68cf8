//! Segments, keys and order statistics, against plain loops on the CPU.

mod keys;
mod large;
mod ordering;
mod segments;
mod statistics;

use fastrand::Rng;
use host::ops::Reduction;
use host::{Number, Stream};

const REDUCTIONS: [Reduction; 3] = [Reduction::Sum, Reduction::Min, Reduction::Max];

/// A length of a few tiles, and on a GPU also seeded longer ones and those around the sizes of tiles.
fn lengths(stream: &Stream) -> Vec<usize> {
    let (mut rng, mut lengths) = (Rng::with_seed(5), vec![0, 1, 33, 7168, 18_001]);
    if stream.device().is_gpu() {
        lengths.extend(tests::around(&[5120, 7168, 8448, 8704, 12_288]));
        lengths.extend((0..6).map(|bits| rng.usize(1..3000 << (2 * bits))));
    }
    lengths
}

/// Small whole numbers, whose float sums are exact in any order.
fn small<T: Number>(len: usize, seed: u64) -> Vec<T> {
    let mut rng = Rng::with_seed(seed);
    (0..len)
        .map(|_| T::from_f64(rng.i32(-7..9).into()))
        .collect()
}

/// Random keys of which many are equal. Floats include both zeros, infinities and NaNs.
fn keys<T: Number>(len: usize, seed: u64) -> Vec<T> {
    let (mut rng, mut pool) = (Rng::with_seed(seed), tests::random::<T>(len / 3 + 1, seed));
    pool.extend(
        [
            0.0,
            -0.0,
            f64::INFINITY,
            f64::NEG_INFINITY,
            f64::NAN,
            -f64::NAN,
        ]
        .map(T::from_f64),
    );
    (0..len).map(|_| pool[rng.usize(..pool.len())]).collect()
}

fn reduce<T: Number>(reduction: Reduction, values: impl IntoIterator<Item = T>) -> T {
    let values = values.into_iter();
    match reduction {
        Reduction::Sum => values.fold(T::ZERO, T::wrapping_add),
        Reduction::Min => values.fold(T::HIGHEST, |a, b| if b < a { b } else { a }),
        _ => values.fold(T::LOWEST, |a, b| if b > a { b } else { a }),
    }
}

/// Offsets that end at `len`, with lengths that `draw` gives.
fn offsets(len: usize, mut draw: impl FnMut(&mut Rng) -> usize) -> Vec<u32> {
    let (mut rng, mut offsets, mut end) = (Rng::with_seed(len as u64), vec![0], 0usize);
    while end < len {
        end = len.min(end.saturating_add(draw(&mut rng)));
        offsets.push(end as u32);
    }
    offsets
}

/// Offsets of every kind of skew.
fn skews(len: usize) -> Vec<Vec<u32>> {
    let end = len as u32;
    let mut crowded = offsets(len, |rng| rng.usize(..900));
    crowded.extend([end / 2].repeat(70_000));
    crowded.sort_unstable();
    vec![
        offsets(len, |rng| rng.usize(..9)),
        offsets(len, |rng| (4.0 / rng.f64().powf(1.0 / 0.6)) as usize),
        vec![0, end],
        vec![end / 2, end / 2, end / 3 * 2 + end % 3],
        crowded,
    ]
}
