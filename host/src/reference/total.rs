//! Sums that are far more accurate than a kernel's, and that judge one.

use super::{Element, Rounding};
use kernels_gpu::NumberType;

/// A running sum of elements or of products.
pub trait Total<T>: Copy + Default + Send + Sync {
    /// Adds `x`.
    fn add(&mut self, x: T);
    /// Adds `a * b`.
    fn add_product(&mut self, a: T, b: T);
    /// Adds all that `other` holds.
    fn merge(&mut self, other: Self);
    /// Whether a kernel whose longest chain of roundings is `depth` may give `actual`.
    fn judge(&self, actual: T, depth: usize) -> Judgement;
    /// The sum, as near as `T` can hold it.
    fn expected(&self) -> T;
}

/// What a [`Total`] makes of one result.
#[derive(Default)]
pub struct Judgement {
    pub right: bool,
    /// The true sum is outside the type's range, or a partial sum was.
    pub overflowed: bool,
    pub rounding: Option<Rounding>,
}

/// Exactly `high * 2^64 + low`.
#[derive(Clone, Copy, Default)]
pub struct IntegerTotal {
    high: i128,
    low: i128,
}

impl<T: Element> Total<T> for IntegerTotal {
    #[inline]
    fn add(&mut self, x: T) {
        self.low += x.integer();
    }

    #[inline]
    fn add_product(&mut self, a: T, b: T) {
        // Only a product of two `u64` can wrap here, and then its bits are right as a `u128`.
        let product = a.integer().wrapping_mul(b.integer());
        self.low += i128::from(product as u64);
        self.high += match T::TYPE {
            NumberType::U64 => (product as u128 >> 64) as i128,
            _ => product >> 64,
        };
    }

    fn merge(&mut self, other: Self) {
        self.high += other.high;
        self.low += other.low;
    }

    #[inline]
    fn judge(&self, actual: T, _: usize) -> Judgement {
        let expected: T = self.expected();
        let lost = self.low - expected.integer();
        Judgement {
            right: actual == expected,
            overflowed: lost as u64 != 0 || self.high + (lost >> 64) != 0,
            rounding: None,
        }
    }

    #[inline]
    fn expected(&self) -> T {
        T::from_word(self.low as u64)
    }
}

/// A compensated sum in `f64`, good to about 70 bits, that cannot overflow.
#[derive(Clone, Copy, Default)]
pub struct FloatTotal {
    sum: f64,
    /// What rounding has taken from `sum`.
    residue: f64,
    magnitude: f64,
    /// Whether the three above have been multiplied by [`SHRINK`] twice.
    shrunk: bool,
    /// The sum of the terms that are infinite or NaN.
    not_finite: f64,
    terms: usize,
    products: bool,
    fractions: bool,
}

const fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// The magnitude at which a total shrinks.
const HUGE: f64 = power_of_two(1000);
/// Applied to both factors, this leaves room for 2^64 of the largest products.
const SHRINK: f64 = power_of_two(-550);
/// Covers the rounding in the reference and in the bound itself.
const SLACK: f64 = 1.001;

/// A float type's unit roundoff, largest value and smallest positive value.
pub fn float_limits<T: Element>() -> (f64, f64, f64) {
    match T::TYPE {
        NumberType::F32 => (power_of_two(-24), f32::MAX.into(), power_of_two(-149)),
        _ => (power_of_two(-53), f64::MAX, f64::from_bits(1)),
    }
}

/// At least `(1 + unit)^depth - 1`: the usual γ, continued to where that has no meaning.
#[inline]
fn gamma(depth: usize, unit: f64) -> f64 {
    let first_order = depth as f64 * unit;
    if first_order < 0.01 {
        first_order / (1.0 - first_order)
    } else {
        first_order.exp_m1()
    }
}

impl FloatTotal {
    /// Adds `a * b`. `rounds` says that an `f64` may not hold it.
    #[inline]
    fn add_term(&mut self, mut a: f64, mut b: f64, rounds: bool) {
        self.terms += 1;
        let ordinary = !self.shrunk && self.magnitude + (a * b).abs() < HUGE;
        if !ordinary {
            if !(a.is_finite() && b.is_finite()) {
                self.not_finite += a * b;
                return;
            }
            self.shrink();
            (a, b) = (a * SHRINK, b * SHRINK);
        }
        let term = a * b;
        let residue = if rounds { a.mul_add(b, -term) } else { 0.0 };
        self.fractions |= term != term as i64 as f64 || residue != 0.0;
        self.accumulate(term, residue, term.abs());
    }

    /// Knuth's two-sum.
    #[inline]
    fn accumulate(&mut self, term: f64, residue: f64, magnitude: f64) {
        let sum = self.sum + term;
        let taken = sum - self.sum;
        self.residue += (self.sum - (sum - taken)) + (term - taken) + residue;
        self.sum = sum;
        self.magnitude += magnitude;
    }

    #[inline]
    fn shrink(&mut self) {
        if !self.shrunk {
            let shrink = |x| x * SHRINK * SHRINK;
            (self.sum, self.residue) = (shrink(self.sum), shrink(self.residue));
            self.magnitude = shrink(self.magnitude);
            (self.shrunk, self.fractions) = (true, true);
        }
    }

    /// `x` times `factor` twice if the total is shrunk.
    #[inline]
    fn rescale(&self, x: f64, factor: f64) -> f64 {
        if self.shrunk { x * factor * factor } else { x }
    }
}

impl<T: Element<Wide = f64>> Total<T> for FloatTotal {
    #[inline]
    fn add(&mut self, x: T) {
        self.add_term(x.widen(), 1.0, false);
    }

    #[inline]
    fn add_product(&mut self, a: T, b: T) {
        self.products = true;
        self.add_term(a.widen(), b.widen(), T::TYPE == NumberType::F64);
    }

    fn merge(&mut self, mut other: Self) {
        if self.shrunk || other.shrunk || self.magnitude + other.magnitude >= HUGE {
            self.shrink();
            other.shrink();
        }
        self.accumulate(other.sum, other.residue, other.magnitude);
        self.not_finite += other.not_finite;
        self.terms += other.terms;
        self.products |= other.products;
        self.fractions |= other.fractions;
    }

    #[inline]
    fn judge(&self, actual: T, depth: usize) -> Judgement {
        let (unit, largest, smallest) = float_limits::<T>();
        let (actual, shrunk) = (actual.widen(), |x| self.rescale(x, SHRINK));
        // No order of adding these terms has a longer chain, and small whole numbers never round.
        let longest = (self.terms + usize::from(self.products)).saturating_sub(1);
        let exact = !self.fractions && self.magnitude * unit < 1.0;
        let gamma = gamma(if exact { 0 } else { depth.min(longest) }, unit) * SLACK;

        if actual.is_finite() && self.not_finite == 0.0 {
            let mut bound = gamma * self.magnitude;
            // A product that underflows loses up to `smallest`, whatever its size.
            if self.products && bound < 1e-20 {
                bound += shrunk(smallest) * self.terms as f64 * (1.0 + gamma);
            }
            let error = ((shrunk(actual) - self.sum) - self.residue).abs();
            let grown = |x| self.rescale(x, 1.0 / SHRINK);
            return Judgement {
                right: error <= bound,
                overflowed: false,
                rounding: Some(Rounding {
                    error: grown(error),
                    bound: grown(bound),
                    magnitude: grown(self.magnitude),
                }),
            };
        }

        // A partial sum can reach an infinity only if the terms of that sign add up to it.
        let reaches = |sign: f64| {
            let one_sign = (self.magnitude + sign * self.sum) / 2.0;
            self.not_finite == sign * f64::INFINITY || one_sign * (1.0 + gamma) > shrunk(largest)
        };
        let right = if actual.is_nan() {
            self.not_finite.is_nan() || (reaches(1.0) && reaches(-1.0))
        } else if self.not_finite == 0.0 {
            reaches(actual.signum())
        } else {
            actual == self.not_finite
        };
        Judgement {
            right,
            overflowed: right && self.not_finite == 0.0,
            rounding: None,
        }
    }

    fn expected(&self) -> T {
        T::narrow(match self.not_finite {
            0.0 => self.rescale(self.sum + self.residue, 1.0 / SHRINK),
            not_finite => not_finite,
        })
    }
}
