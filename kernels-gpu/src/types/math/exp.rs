//! Exponentials: `e^x = 2^n * e^r`, where `r = x - n ln 2` is at most `ln 2 / 2` in size.

use super::{polynomial::Polynomial, real::Real};
use core::f64::consts::LOG2_E;

/// `(e^r - 1 - r) / r²`.
const EXP: Polynomial<5, 10> = Polynomial {
    single: [
        0.49999997,
        0.16666543,
        0.041667502,
        0.008366551,
        0.001386461,
    ],
    double: [
        0.5000000000000006,
        0.16666666666666605,
        0.041666666666573586,
        0.00833333333337903,
        0.00138888889324141,
        0.0001984126974296019,
        2.4801504375124967e-5,
        2.7557385257744753e-6,
        2.762636528619775e-7,
        2.506107762452473e-8,
    ],
};

/// `2^r`, for `r` of at most a half in size.
const EXP2: Polynomial<7, 12> = Polynomial {
    single: [
        1.0,
        0.6931472,
        0.24022646,
        0.055503584,
        0.009618663,
        0.001339147,
        0.00015286835,
    ],
    double: [
        1.0,
        0.6931471805599453,
        0.24022650695910122,
        0.05550410866482206,
        0.009618129107597032,
        0.001333355814644101,
        0.0001540353045400648,
        1.5252733743834752e-5,
        1.321543663852673e-6,
        1.0178112879482479e-7,
        7.0735743864068725e-9,
        4.4460293461498257e-10,
    ],
};

/// `ln 2` as a sum. The head is so short that its product with any exponent is exact.
#[inline(always)]
pub(super) fn ln_2<T: Real>() -> (T, T) {
    (
        T::either(0.69314575, 0.6931471805598903),
        T::either(1.4286068e-6, 5.497923018708371e-14),
    )
}

#[inline]
pub fn exp<T: Real>(x: T) -> T {
    scaled_exp(x, 0)
}

#[inline]
pub fn exp2<T: Real>(x: T) -> T {
    let (whole, n) = x.nearest_whole(T::ONE);
    scale(EXP2.at(x - whole), n, x, T::either(125.0, 1021.0))
}

#[inline]
pub fn exp_m1<T: Real>(x: T) -> T {
    // Further out, one of the two terms is lost in the other.
    if x.abs() < T::either(20.0, 42.0) {
        let (head, tail) = split_exp_m1(x);
        (head + tail).copysign(x)
    } else {
        exp(x) - T::ONE
    }
}

/// `e^x * 2^shift`. A `shift` of -1 needs a positive `x`.
#[inline(always)]
pub(super) fn scaled_exp<T: Real>(x: T, shift: i32) -> T {
    let (power, n) = unscaled_exp(x, None);
    scale(power, n.wrapping_add(shift), x, normal_limit())
}

/// `(power, n)` with `e^(x + tail) = power * 2^n`, for a tiny `tail`.
#[inline(always)]
pub(super) fn unscaled_exp<T: Real>(x: T, tail: Option<T>) -> (T, i32) {
    let (ln_2, ln_2_tail) = ln_2::<T>();
    let (whole, n) = x.nearest_whole(T::of(LOG2_E));
    let head = whole.fma(-ln_2, x);
    let r = match tail {
        Some(tail) => head + whole.fma(-ln_2_tail, tail),
        None => whole.fma(-ln_2_tail, head),
    };
    (EXP.at(r).fma(r, T::ONE).fma(r, T::ONE), n)
}

/// `e^x` is normal while `x` is below this in size.
#[inline(always)]
pub(super) fn normal_limit<T: Real>() -> T {
    T::either(86.0, 707.0)
}

/// `e^x - 1` as a sum that is more precise than one float. `e^x` must be normal.
#[inline(always)]
pub(super) fn split_exp_m1<T: Real>(x: T) -> (T, T) {
    let (ln_2, ln_2_tail) = ln_2::<T>();
    let (whole, n) = x.nearest_whole(T::of(LOG2_E));
    let (r, r_tail) = whole.fma_with_error(-ln_2_tail, whole.fma(-ln_2, x));
    let curve = (r * r).fma(EXP.at(r), r_tail);

    let power = T::power_of_two(n);
    let (base, base_error) = power.exact_sum(-T::ONE);
    let (head, error) = power.fma_with_error(r, base);
    (head, power.fma(curve, error + base_error))
}

/// `value * 2^n` for the exponential of `x`, which is normal while `x` is below `normal` in size.
#[inline(always)]
pub(super) fn scale<T: Real>(value: T, n: i32, x: T, normal: T) -> T {
    if x.is_within(normal) {
        value.add_to_exponent(n)
    } else if x.abs() < normal * T::of(1.5) {
        value.add_to_exponent(n >> 1) * T::power_of_two(n - (n >> 1))
    } else if x < T::ZERO {
        T::ZERO
    } else {
        x + T::INFINITY
    }
}
