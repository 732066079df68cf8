//! Each operation as a competent CPU program does it: what the device is timed against.
//!
//! Lengths must agree as they do for [`ops`](crate::ops). Matrices are row-major.

use super::bins::Bins;
use super::work::PIECE;
use super::{Cores, Element};
use rayon::slice::ParallelSliceMut;
use std::cmp::Ordering;
use std::ops::Range;

/// Separate running totals, so that the compiler can use vector instructions.
const LANES: usize = 8;

/// `c = a + b`, for vectors or matrices.
pub fn add<T: Element>(cores: Cores, a: &[T], b: &[T], c: &mut [T]) {
    cores.fill(c, PIECE, |at, c| {
        for ((c, a), b) in c.iter_mut().zip(&a[at.clone()]).zip(&b[at]) {
            *c = a.plus(*b);
        }
    });
}

/// The sum of `term(a[i], b[i])`.
#[inline]
pub(super) fn sum_of<T: Element>(a: &[T], b: &[T], term: impl Fn(T, T) -> T::Wide) -> T::Wide {
    let ((a, a_tail), (b, b_tail)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut lanes = [T::Wide::default(); LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            lanes[lane] = lanes[lane].plus(term(a[lane], b[lane]));
        }
    }
    let tail = a_tail.iter().zip(b_tail).map(|(a, b)| term(*a, *b));
    total(lanes.into_iter().chain(tail))
}

fn total<T: Element>(parts: impl IntoIterator<Item = T>) -> T {
    parts.into_iter().fold(T::default(), T::plus)
}

fn piece_sums<T: Element>(cores: Cores, input: &[T]) -> Vec<T::Wide> {
    cores.map(input.len(), |at| {
        let piece = &input[at];
        sum_of(piece, piece, |x, _| x.widen())
    })
}

/// The sum.
pub fn sum<T: Element>(cores: Cores, input: &[T]) -> T {
    T::narrow(total(piece_sums(cores, input)))
}

/// The dot product.
pub fn dot<T: Element>(cores: Cores, a: &[T], b: &[T]) -> T {
    let piece =
        |at: Range<usize>| sum_of(&a[at.clone()], &b[at], |a, b| a.widen().times(b.widen()));
    T::narrow(total(cores.map(a.len(), piece)))
}

/// The least element, or NaN if there is one.
pub fn min<T: Element>(cores: Cores, input: &[T]) -> Option<T> {
    extreme(cores, input, Ordering::Less, |a, b| a < b)
}

/// The greatest element, or NaN if there is one.
pub fn max<T: Element>(cores: Cores, input: &[T]) -> Option<T> {
    extreme(cores, input, Ordering::Greater, |a, b| a > b)
}

fn extreme<T: Element>(
    cores: Cores,
    input: &[T],
    side: Ordering,
    beats: impl Fn(T, T) -> bool + Sync,
) -> Option<T> {
    let pick = |best: T, x: T| {
        let wins = x.is_nan() || (!best.is_nan() && x.order(&best) == side);
        if wins { x } else { best }
    };
    // Once a good value is known, most runs are dismissed by comparisons that vectorise.
    let pick_from_run = |best: T, run: &[T]| {
        let may_win = |x: T| !beats(best, x);
        match run.iter().fold(false, |any, &x| any | may_win(x)) {
            true => run.iter().copied().fold(best, pick),
            false => best,
        }
    };
    let piece = |at: Range<usize>| {
        input[at.clone()]
            .chunks(64)
            .fold(input[at.start], pick_from_run)
    };
    cores.map(input.len(), piece).into_iter().reduce(pick)
}

/// The area under 4 / (1 + x²) of the strip `step`, which is `width` wide.
#[inline]
pub(super) fn pi_strip(step: f64, width: f64) -> f64 {
    let x = (step + 0.5) * width;
    4.0 / (1.0 + x * x) * width
}

/// π by the midpoint rule.
pub fn pi(cores: Cores, steps: usize) -> f64 {
    let width = 1.0 / steps as f64;
    let offsets: [f64; 1024] = std::array::from_fn(|i| i as f64);
    // One long run for each core or so, since `steps` is not limited by memory.
    let run = steps.div_ceil(1024).max(PIECE);
    total(cores.each((0..steps).step_by(run), |start| {
        let end = steps.min(start + run);
        total((start..end).step_by(offsets.len()).map(|first| {
            let (offsets, first) = (&offsets[..offsets.len().min(end - first)], first as f64);
            sum_of(offsets, offsets, |i, _| pi_strip(first + i, width))
        }))
    }))
}

/// Prefix sums, each without its own element if `exclusive`.
pub fn scan<T: Element>(cores: Cores, input: &[T], exclusive: bool, output: &mut [T]) {
    let run = |mut sum: T::Wide, input: &[T], output: &mut [T]| {
        for (x, output) in input.iter().zip(output) {
            let next = sum.plus(x.widen());
            *output = T::narrow(if exclusive { sum } else { next });
            sum = next;
        }
    };
    if cores == Cores::One {
        return run(T::Wide::default(), input, output);
    }
    let mut sum = T::Wide::default();
    let mut starts = piece_sums(cores, input);
    for start in &mut starts {
        (*start, sum) = (sum, sum.plus(*start));
    }
    cores.fill(output, PIECE, |at, output| {
        run(starts[at.start / PIECE], &input[at], output);
    });
}

/// The strict bounds of a selection. NaN fails either.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bounds<T> {
    /// Keep what is less than this.
    pub below: Option<T>,
    /// Keep what is greater than this.
    pub above: Option<T>,
}

impl<T: Element> Bounds<T> {
    #[inline]
    pub(super) fn keep(self, x: T) -> bool {
        self.below.is_none_or(|below| x < below) & self.above.is_none_or(|above| x > above)
    }

    pub(super) fn count_in_pieces(self, cores: Cores, input: &[T]) -> Vec<usize> {
        cores.map(input.len(), |at| {
            input[at].iter().filter(|x| self.keep(**x)).count()
        })
    }
}

/// Moves the elements within `bounds` to the front of `output`, in order, and counts them.
pub fn select<T: Element>(
    cores: Cores,
    input: &[T],
    bounds: Bounds<T>,
    mut output: &mut [T],
) -> usize {
    // Writing every element avoids a branch that random data would mispredict.
    let run = |(input, output): (&[T], &mut [T])| {
        input.iter().fold(0, |count, &x| {
            if let Some(slot) = output.get_mut(count) {
                *slot = x;
            }
            count + usize::from(bounds.keep(x))
        })
    };
    if cores == Cores::One {
        return run((input, output));
    }
    let counts = bounds.count_in_pieces(cores, input);
    let parts = counts
        .iter()
        .map_while(|count| output.split_off_mut(..*count));
    cores.each(input.chunks(PIECE).zip(parts), run).iter().sum()
}

/// Counts the elements in each of `counts.len()` even bins over `range`, exactly.
pub fn histogram<T: Element>(cores: Cores, input: &[T], range: Range<T>, counts: &mut [u64]) {
    let (bins, len) = (Bins::new(range, counts.len()), counts.len());
    let share = input.len().div_ceil(cores.count()).max(PIECE).max(len);
    let parts = cores.each(input.chunks(share), |part| {
        let mut counts = vec![0; len];
        part.iter()
            .filter_map(|x| bins.of(*x))
            .for_each(|bin| counts[bin] += 1);
        counts
    });
    counts.fill(0);
    for part in parts {
        counts
            .iter_mut()
            .zip(part)
            .for_each(|(all, own)| *all += own);
    }
}

/// `input` in ascending order, floats as `total_cmp` has it.
pub fn sort<T: Element>(cores: Cores, input: &[T], output: &mut [T]) {
    cores.fill(output, PIECE, |at, output| {
        output.copy_from_slice(&input[at])
    });
    match cores {
        Cores::One => output.sort_unstable_by(T::order),
        Cores::All => output.par_sort_unstable_by(T::order),
    }
}

/// The transpose of the `rows` × `cols` matrix `input`.
pub fn transpose<T: Element>(
    cores: Cores,
    input: &[T],
    (rows, cols): (usize, usize),
    output: &mut [T],
) {
    const TILE: usize = 16;
    if output.is_empty() {
        return;
    }
    let band = TILE.max(PIECE / rows);
    cores.fill(output, band * rows, |at, output| {
        for top in (0..rows).step_by(TILE) {
            for (line, col) in output.chunks_mut(rows).zip(at.start / rows..) {
                for row in top..rows.min(top + TILE) {
                    line[row] = input[row * cols + col];
                }
            }
        }
    });
}

/// `c = a b`, where `a` is `rows` × `inner` and `b` is `inner` × `cols`.
pub fn matmul<T: Element>(
    cores: Cores,
    a: &[T],
    b: &[T],
    (_, inner, cols): (usize, usize, usize),
    c: &mut [T],
) {
    if c.is_empty() {
        return;
    }
    // A band of `c` stays in the cache while `b` goes by once.
    let band = 8.max(PIECE / cols / inner.max(1));
    cores.fill(c, band * cols, |at, c| {
        c.fill(T::default());
        for (k, b) in b.chunks(cols).enumerate() {
            for (c, row) in c.chunks_mut(cols).zip(at.start / cols..) {
                let a = a[row * inner + k];
                c.iter_mut()
                    .zip(b)
                    .for_each(|(c, b)| *c = c.plus(a.times(*b)));
            }
        }
    });
}
