//! The hyperbolic functions and their inverses.

use super::exp::{scaled_exp, split_exp_m1};
use super::log::ln_1p;
use super::{polynomial::Polynomial, real::Real};
use core::f64::consts::{LN_2, LOG2_E};

/// `(tanh r - r) / r³` in `r²`, for an `f32` of at most `ln 2 / 4` in size.
const TANH: Polynomial<3, 0> = Polynomial {
    single: [-0.33333322, 0.1333114, -0.05271453],
    double: [],
};

/// From here on `e^-x` is lost in `e^x`.
const ONE_SIDED: f64 = 20.0;

/// From here on one is lost in `x²`.
const HUGE: f64 = 1e9;

#[inline]
pub fn sinh<T: Real>(x: T) -> T {
    let size = x.abs();
    let result = if size < T::of(ONE_SIDED) {
        // With g = e^x - 1, twice the result is g + g / (g + 1).
        let (gain, tail) = rounded_exp_m1(size);
        (gain + (tail + gain.quick_div(gain + T::ONE))) * T::of(0.5)
    } else {
        scaled_exp(size, -1)
    };
    result.copysign(x)
}

#[inline]
pub fn cosh<T: Real>(x: T) -> T {
    let size = x.abs();
    if size < T::of(ONE_SIDED) {
        let (gain, tail) = rounded_exp_m1(size);
        let (power, error) = T::ONE.exact_sum(gain);
        let inverse = power.quick_recip();
        let slope = inverse.fma(inverse.negated(), T::ONE);
        (power + (tail + error).fma(slope, inverse)) * T::of(0.5)
    } else {
        scaled_exp(size, -1)
    }
}

#[inline]
pub fn tanh<T: Real>(x: T) -> T {
    if !T::IS_DOUBLE {
        return single_tanh(x);
    }
    // With g = e^2x - 1, the result is g / (g + 2).
    let (gain, tail) = rounded_exp_m1(x.abs() * T::of(2.0));
    let (divisor, error) = T::of(2.0).exact_sum(gain);
    let inverse = divisor.quick_recip();
    let quotient = gain * inverse;
    let minus_quotient = quotient.negated();
    let remainder = minus_quotient.fma(tail + error, minus_quotient.fma(divisor, gain) + tail);
    let size = remainder.fma(inverse, quotient);
    if x.abs() > T::of(ONE_SIDED) {
        T::ONE
    } else {
        size
    }
    .copysign(x)
}

#[inline]
pub fn asinh<T: Real>(x: T) -> T {
    let size = x.abs();
    let ratio = size / (T::ONE + size.fma(size, T::ONE).sqrt());
    inverse(size, size.fma(ratio, size)).copysign(x)
}

#[inline]
pub fn acosh<T: Real>(x: T) -> T {
    let excess = x - T::ONE;
    let result = inverse(x, excess + excess.fma(excess, excess + excess).sqrt());
    if x < T::ONE { T::NAN } else { result }
}

#[inline]
pub fn atanh<T: Real>(x: T) -> T {
    let size = x.abs();
    let twice = size + size;
    // Both are 2x / (1 - x). The first rounds less where `1 - x` is not exact.
    let is_small = size < T::of(0.5);
    let quotient = if is_small { size } else { twice } / (T::ONE - size);
    let gain = if is_small {
        twice.fma(quotient, twice)
    } else {
        quotient
    };
    (ln_1p(gain) * T::of(0.5)).copysign(x)
}

/// With `x = r + n ln 2 / 2` and `t = tanh r`, `e^2x` is `2^n (1 + t) / (1 - t)`.
#[inline(always)]
fn single_tanh<T: Real>(x: T) -> T {
    let saturates = T::of(9.25);
    let size = if x.abs() > saturates {
        saturates
    } else {
        x.abs()
    };
    let (whole, n) = size.nearest_whole(T::of(2.0 * LOG2_E));
    let r = whole.fma(T::of(-0.5 * LN_2), size);
    let square = r * r;
    let t = (square * r).fma(TANH.at(square), r);
    let power = T::power_of_two(n);
    let (less, more) = (power - T::ONE, power + T::ONE);
    t.fma(more, less).quick_div(t.fma(less, more)).copysign(x)
}

/// `e^x - 1`, and what its rounding left out.
#[inline(always)]
fn rounded_exp_m1<T: Real>(x: T) -> (T, T) {
    let (head, tail) = split_exp_m1(x);
    head.exact_sum(tail)
}

/// `ln(1 + gain)`, or `ln 2x` where `x` is so large that `gain` may have overflowed.
#[inline(always)]
fn inverse<T: Real>(x: T, gain: T) -> T {
    let (gain, offset) = if x > T::of(HUGE) {
        (x - T::ONE, T::of(LN_2))
    } else {
        (gain, T::ZERO)
    };
    ln_1p(gain) + offset
}
