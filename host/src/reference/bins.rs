//! The bin of a value, as exact arithmetic gives it.

use super::Element;
use std::ops::Range;

/// An estimate that is this far from a whole number has the right floor, for up to 2^28 bins.
const MARGIN: f64 = 1e-6;

/// Even bins over a finite range that is not empty.
pub struct Bins<T> {
    range: Range<T>,
    count: usize,
    /// Bins for each unit of the range, or NaN where an `f64` cannot hold that accurately.
    density: f64,
}

impl<T: Element> Bins<T> {
    pub fn new(range: Range<T>, count: usize) -> Self {
        let density = count as f64 / distance(range.start, range.end);
        let density = if density.is_normal() {
            density
        } else {
            f64::NAN
        };
        Self {
            range,
            count,
            density,
        }
    }

    /// `floor((x - start) * count / (end - start))`, if `x` is in the range.
    #[inline]
    pub fn of(&self, x: T) -> Option<usize> {
        if !self.range.contains(&x) {
            return None;
        }
        let estimate = distance(self.range.start, x) * self.density;
        let bin = estimate as u32;
        let clear_of_edges = (MARGIN..1.0 - MARGIN).contains(&(estimate - f64::from(bin)));
        Some(if clear_of_edges {
            bin as usize
        } else {
            self.exactly(x, estimate)
        })
    }

    fn exactly(&self, x: T, estimate: f64) -> usize {
        let Range { start, end } = self.range;
        if !T::TYPE.is_float() {
            let scaled = (x.integer() - start.integer()) * self.count as i128;
            return (scaled / (end.integer() - start.integer())) as usize;
        }
        let count = self.count as i64;
        let reaches = |edge: i64| {
            sum_is_not_negative([
                (x.float(), count),
                (start.float(), edge - count),
                (end.float(), -edge),
            ])
        };
        // `x` reaches the edge `low`, and not the edge `high`.
        let (mut low, mut high) = (0, count);
        if !estimate.is_nan() {
            let near = (estimate + 0.5) as i64;
            (low, high) = (low.max(near - 1), high.min(near + 1));
        }
        while high - low > 1 {
            let middle = (low + high) / 2;
            *if reaches(middle) { &mut low } else { &mut high } = middle;
        }
        low as usize
    }
}

/// `to - from`, rounded once.
#[inline]
fn distance<T: Element>(from: T, to: T) -> f64 {
    if T::TYPE.is_float() {
        to.float() - from.float()
    } else {
        (to.integer() - from.integer()) as u64 as f64
    }
}

/// The exact sign of a sum of finite floats, each times a whole number below 2^30.
fn sum_is_not_negative(terms: [(f64, i64); 3]) -> bool {
    let mut terms = terms.map(|(x, factor)| {
        let (exponent, fraction) = (x.to_bits() << 1 >> 53, x.to_bits() << 12 >> 12);
        let mantissa = i128::from(fraction | u64::from(exponent > 0) << 52);
        let sign = if x < 0.0 { -1 } else { 1 };
        (exponent.max(1) as u32, mantissa * i128::from(sign * factor))
    });
    terms.sort_unstable();
    let (mut scale, mut sum) = terms[2];
    for (exponent, term) in [terms[1], terms[0]] {
        if sum != 0 {
            // The terms that remain are under 2^84 of their own units.
            if sum.unsigned_abs().ilog2() + (scale - exponent) > 100 {
                break;
            }
            sum <<= scale - exponent;
        }
        (scale, sum) = (exponent, sum + term);
    }
    sum >= 0
}
