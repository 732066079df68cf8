//! Checks every element of a device's result, on all cores.
//!
//! Integers and element-wise results must be exact. A float sum may be off by
//! `γ(depth) · Σ|term|`, where `depth` is the longest chain of roundings in the kernel that ran.

use super::cpu::{self, Bounds};
use super::total::{FloatTotal, Total, float_limits};
use super::work::PIECE;
use super::{Cores::All, Element, Rounding, Verdict};
use std::ops::Range;

/// The roundings by which two honest evaluations of one strip of π can differ.
const PI_STRIP_DEPTH: usize = 18;

/// Checks that `actual[i]` is `expected(i)`.
fn exactly<T: Element>(actual: &[T], len: usize, expected: impl Fn(usize) -> T + Sync) -> Verdict {
    if actual.len() != len {
        return Verdict::wrong_length(actual.len(), len);
    }
    Verdict::of_parts(All.map(len, |at| {
        let mut verdict = Verdict::default();
        at.for_each(|i| verdict.compare(i, actual[i], expected(i)));
        verdict
    }))
}

/// Checks that `actual` is `expected`, NaN payloads aside.
pub fn equal<T: Element>(actual: &[T], expected: &[T]) -> Verdict {
    exactly(actual, expected.len(), |i| expected[i])
}

/// Checks `c = a + b`, for vectors or matrices.
pub fn add<T: Element>(a: &[T], b: &[T], c: &[T]) -> Verdict {
    let mut verdict = exactly(c, a.len(), |i| a[i].plus(b[i]));
    if !T::TYPE.is_float() {
        let wrapped = |at: Range<usize>| at.filter(|&i| a[i].sum_wraps(b[i])).count();
        verdict.overflowed = All.map(a.len(), wrapped).iter().sum();
    }
    verdict
}

fn piece_totals<T: Element>(input: &[T]) -> Vec<T::Total> {
    All.map(input.len(), |at| {
        let mut total = T::Total::default();
        input[at].iter().for_each(|x| total.add(*x));
        total
    })
}

fn products<T: Element>(a: &[T], b: &[T]) -> T::Total {
    let mut total = T::Total::default();
    a.iter().zip(b).for_each(|(a, b)| total.add_product(*a, *b));
    total
}

fn scalar<T: Element>(parts: Vec<T::Total>, actual: T, depth: usize) -> Verdict {
    let (mut total, mut verdict) = (T::Total::default(), Verdict::default());
    parts.into_iter().for_each(|part| total.merge(part));
    verdict.judge(0, actual, &total, depth);
    verdict
}

/// Checks a sum.
pub fn sum<T: Element>(input: &[T], actual: T, depth: usize) -> Verdict {
    scalar(piece_totals(input), actual, depth)
}

/// Checks a dot product. `depth` is that of its sum; the products' own rounding is added here.
pub fn dot<T: Element>(a: &[T], b: &[T], actual: T, depth: usize) -> Verdict {
    let parts = All.map(a.len(), |at| products(&a[at.clone()], &b[at]));
    scalar(parts, actual, depth + 1)
}

/// Checks a minimum.
pub fn min<T: Element>(input: &[T], actual: T) -> Verdict {
    equal(&[actual], cpu::min(All, input).as_slice())
}

/// Checks a maximum.
pub fn max<T: Element>(input: &[T], actual: T) -> Verdict {
    equal(&[actual], cpu::max(All, input).as_slice())
}

/// Checks the midpoint rule for π. `depth` is that of its sum.
pub fn pi(steps: usize, actual: f64, depth: usize) -> Verdict {
    let (width, run) = (1.0 / steps as f64, steps.div_ceil(PIECE).max(PIECE));
    let mut parts = All.each((0..steps).step_by(run), |start| {
        let mut total = FloatTotal::default();
        for step in start..steps.min(start + run) {
            total.add(cpu::pi_strip(step as i64 as f64, width));
        }
        total
    });
    // A term for each rounding within a strip, since the depth is capped at the number of terms.
    parts.extend(piece_totals(&[0.0f64; PI_STRIP_DEPTH]));
    scalar(parts, actual, depth + PI_STRIP_DEPTH)
}

/// Checks prefix sums.
pub fn scan<T: Element>(input: &[T], exclusive: bool, actual: &[T], depth: usize) -> Verdict {
    if actual.len() != input.len() {
        return Verdict::wrong_length(actual.len(), input.len());
    }
    let mut running = T::Total::default();
    let mut starts = piece_totals(input);
    for start in &mut starts {
        let piece = std::mem::replace(start, running);
        running.merge(piece);
    }
    Verdict::of_parts(All.map(input.len(), |at| {
        let (mut total, mut verdict) = (starts[at.start / PIECE], Verdict::default());
        for i in at {
            let before = total;
            total.add(input[i]);
            verdict.judge(
                i,
                actual[i],
                if exclusive { &before } else { &total },
                depth,
            );
        }
        verdict
    }))
}

/// Checks that `kept` holds the elements within `bounds`, in order, and no others.
pub fn select<T: Element>(input: &[T], bounds: Bounds<T>, kept: &[T]) -> Verdict {
    let mut count = 0;
    let mut starts = bounds.count_in_pieces(All, input);
    for start in &mut starts {
        (*start, count) = (count, count + *start);
    }
    if kept.len() != count {
        return Verdict::wrong_length(kept.len(), count);
    }
    Verdict::of_parts(All.map(input.len(), |at| {
        let (start, mut verdict) = (starts[at.start / PIECE], Verdict::default());
        for (x, i) in input[at].iter().filter(|x| bounds.keep(**x)).zip(start..) {
            verdict.compare(i, kept[i], *x);
        }
        verdict
    }))
}

/// Checks a histogram with `counts.len()` even bins over `range`.
pub fn histogram<T: Element>(input: &[T], range: Range<T>, counts: &[u64]) -> Verdict {
    let mut expected = vec![0; counts.len()];
    cpu::histogram(All, input, range, &mut expected);
    equal(counts, &expected)
}

/// Checks an ascending sort. This needs memory for one more copy of the input.
pub fn sort<T: Element>(input: &[T], actual: &[T]) -> Verdict {
    let mut expected = bytemuck::zeroed_vec(input.len());
    cpu::sort(All, input, &mut expected);
    equal(actual, &expected)
}

/// Checks the transpose of the `rows` × `cols` matrix `input`.
pub fn transpose<T: Element>(input: &[T], (rows, cols): (usize, usize), actual: &[T]) -> Verdict {
    exactly(actual, input.len(), |i| input[i % rows * cols + i / rows])
}

/// Checks `c = a b`. This needs memory for one more copy of `b`.
pub fn matmul<T: Element>(
    a: &[T],
    b: &[T],
    (rows, inner, cols): (usize, usize, usize),
    c: &[T],
    depth: usize,
) -> Verdict {
    if c.len() != rows * cols {
        return Verdict::wrong_length(c.len(), rows * cols);
    } else if c.is_empty() {
        return Verdict::default();
    }
    let mut columns = bytemuck::zeroed_vec(b.len());
    cpu::transpose(All, b, (inner, cols), &mut columns);
    let plain_sum_will_do = inner >= 64 && (depth >= inner || size_of::<T>() < size_of::<f64>());
    let large = T::TYPE.is_float() && plain_sum_will_do && c.len().saturating_mul(inner) > 1 << 28;
    // A band of `a` stays in the cache while the columns go by once.
    let band = 8.max(PIECE / cols / inner.max(1));
    Verdict::of_parts(All.each((0..rows).step_by(band), |top| {
        let mut verdict = Verdict::default();
        for col in 0..cols {
            let column = &columns[col * inner..][..inner];
            for row in top..rows.min(top + band) {
                let (line, i) = (&a[row * inner..][..inner], row * cols + col);
                if let Some(rounding) = large
                    .then(|| clearly_right(line, column, c[i], depth))
                    .flatten()
                {
                    verdict.checked += 1;
                    verdict.note(Some(rounding));
                } else {
                    verdict.judge(i, c[i], &products(line, column), depth);
                }
            }
        }
        verdict
    }))
}

/// A quick proof that a float dot product of 64 terms or more is within its bound. In `f64`,
/// `depth` must be the number of terms.
///
/// The plain sum in `f64` uses up less than half of the bound, and is no larger than the sum of
/// the magnitudes, so whatever is within the other half of it is right.
fn clearly_right<T: Element>(a: &[T], b: &[T], actual: T, depth: usize) -> Option<Rounding> {
    let plain = cpu::sum_of(a, b, |a, b| a.widen().times(b.widen())).float();
    let (error, magnitude) = ((actual.float() - plain).abs(), plain.abs());
    let bound = depth.min(a.len()) as f64 * float_limits::<T>().0 * magnitude;
    (bound.is_normal() && error <= bound / 2.0).then_some(Rounding {
        error,
        bound,
        magnitude,
    })
}
