//! Even bins, exact at their edges.
//!
//! The bin of `x` is `floor((x - low) * bins / (high - low))` in exact arithmetic. A kernel
//! estimates that in `f32`, and looks at a table of edges when the estimate is too near one.

use crate::{Number, NumberType, Pod, Zeroable};
use core::ops::Range;

/// The most bins. Up to here an `f32` estimate is off by less than half a bin.
pub const MOST_BINS: usize = 1 << 20;

/// Adding this to a smaller positive `f32` leaves its nearest whole number in the low bits.
const ROUNDER: f32 = (1 << 23) as f32;

/// `count` even bins over a range that includes its start and not its end.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Bins<T> {
    low: T,
    high: T,
    /// For floats, a power of two that keeps the estimate clear of overflow and underflow…
    prescale: T,
    /// …and `-low` times that.
    offset: T,
    scale: f64,
    count: u32,
    /// The largest error of an estimate.
    margin: f32,
}

// SAFETY: a `Number` is 4 or 8 bytes, so there is no padding, and any bits are valid.
unsafe impl<T: Number> Zeroable for Bins<T> {}
// SAFETY: as above.
unsafe impl<T: Number> Pod for Bins<T> {}

impl<T: Number> Bins<T> {
    /// `None` unless the range is finite and not empty, and `count` is from 1 to [`MOST_BINS`].
    pub fn new(
        Range {
            start: low,
            end: high,
        }: Range<T>,
        count: usize,
    ) -> Option<Self> {
        let size = low.to_f64().abs().max(high.to_f64().abs());
        if !(low < high && size.is_finite() && (1..=MOST_BINS).contains(&count)) {
            return None;
        }
        let power = |exponent: i64| f64::from_bits(((1023 + exponent) as u64) << 52);
        let prescale = match size {
            _ if size > power(64) => power(-64),
            _ if size < power(-60) => power(100),
            _ => 1.0,
        };
        let width = match T::TYPE.is_float() {
            true => high.to_f64() * prescale - low.to_f64() * prescale,
            false => high.wrapping_sub(low).to_word() as f64,
        };
        Some(Self {
            low,
            high,
            prescale: T::from_f64(prescale),
            offset: T::from_f64(-low.to_f64() * prescale),
            scale: count as f64 / width,
            count: count as u32,
            // An estimate takes three roundings to `f32`, and the margin allows for four.
            margin: count as f32 * 2.0 * f32::EPSILON,
        })
    }

    /// The number of bins.
    #[inline(always)]
    pub fn count(self) -> usize {
        self.count as usize
    }

    #[inline(always)]
    pub(super) fn contains(self, value: T) -> bool {
        (value >= self.low) & (value < self.high)
    }

    /// The nearest edge to a value in range, and how far past it the value is, in bins.
    #[inline(always)]
    pub(super) fn estimate(self, value: T) -> (u32, f32) {
        let distance = value.wrapping_sub(self.low).to_word();
        let position = match T::TYPE {
            NumberType::F32 => {
                value.mul_add(self.prescale, self.offset).to_f64() as f32 * self.scale as f32
            }
            NumberType::F64 => {
                (value.mul_add(self.prescale, self.offset).to_f64() * self.scale) as f32
            }
            NumberType::I32 | NumberType::U32 => distance as u32 as f32 * self.scale as f32,
            NumberType::I64 | NumberType::U64 => distance as f32 * self.scale as f32,
        };
        let rounded = position + ROUNDER;
        (
            rounded.to_bits().wrapping_sub(ROUNDER.to_bits()),
            position - (rounded - ROUNDER),
        )
    }

    /// Whether an estimate this far past an edge could be on the wrong side of it.
    #[inline(always)]
    pub(super) fn is_unsure(self, past_edge: f32) -> bool {
        past_edge.abs() <= self.margin
    }

    /// The kernel's table: for each bin the least value in it or a later one, then the range's end.
    pub fn edges(self) -> impl Iterator<Item = T> {
        (0..=self.count).map(move |edge| self.edge(edge))
    }

    fn edge(self, edge: u32) -> T {
        let (low, high, count) = (self.low, self.high, self.count);
        if !T::TYPE.is_float() {
            let width = u128::from(high.wrapping_sub(low).to_word());
            return low.wrapping_add(T::from_word(
                (width * u128::from(edge)).div_ceil(count.into()) as u64,
            ));
        }
        let reaches = |rank: i128| {
            let terms = [
                (from_rank(rank), i64::from(count)),
                (low, -i64::from(count - edge)),
                (high, -i64::from(edge)),
            ];
            exact_sum_is_not_negative(
                terms.map(|(value, times): (T, i64)| exact_product(value.to_f64(), times)),
            )
        };
        // Widen a bracket around a guess until it holds the edge, then halve it.
        let share = f64::from(edge) / f64::from(count);
        let guess = T::from_f64(low.to_f64() * (1.0 - share) + high.to_f64() * share);
        let (first, last) = (rank(low), rank(high));
        let guess = rank(guess).clamp(first, last);
        let (mut short, mut enough, mut step) = (guess - 1, guess, 1);
        while short >= first && reaches(short) {
            (short, enough, step) = ((short - step).max(first - 1), short, step * 2);
        }
        while !reaches(enough) {
            (short, enough, step) = (enough, (enough + step).min(last), step * 2);
        }
        while enough - short > 1 {
            let middle = short.midpoint(enough);
            *(if reaches(middle) {
                &mut enough
            } else {
                &mut short
            }) = middle;
        }
        from_rank(enough)
    }
}

fn sign_bit<T>() -> u64 {
    1 << (8 * size_of::<T>() - 1)
}

/// Numbers the floats in order, with both zeros as 0.
fn rank<T: Number>(value: T) -> i128 {
    let size = i128::from(value.to_word() & !sign_bit::<T>());
    if value.to_word() & sign_bit::<T>() == 0 {
        size
    } else {
        -size
    }
}

fn from_rank<T: Number>(rank: i128) -> T {
    T::from_word(rank.unsigned_abs() as u64 | if rank < 0 { sign_bit::<T>() } else { 0 })
}

/// `value * times` as a binary exponent and a whole number under 2^74.
fn exact_product(value: f64, times: i64) -> (u32, i128) {
    let (exponent, fraction) = (
        (value.to_bits() >> 52) as u32 & 0x7ff,
        value.to_bits() & ((1 << 52) - 1),
    );
    let size = i128::from(fraction | u64::from(exponent != 0) << 52);
    (
        exponent.max(1),
        if value < 0.0 { -size } else { size } * i128::from(times),
    )
}

fn exact_sum_is_not_negative(mut terms: [(u32, i128); 3]) -> bool {
    terms.sort_unstable();
    // From the lowest exponent up, flooring as we go: the floor has the sign of the sum.
    let (mut exponent, mut floor) = (0, 0i128);
    for (next, whole) in terms {
        floor = (floor >> (next - exponent).min(127)) + whole;
        exponent = next;
    }
    floor >= 0
}
