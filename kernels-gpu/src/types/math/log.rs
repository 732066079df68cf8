//! Logarithms: `ln x = k ln 2 + ln(1 + f)`, where `1 + f` is between `√½` and `√2`.

use super::{exp::ln_2, polynomial::Polynomial, real::Real};
use core::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, LOG10_E};

/// For `f32`, `(ln(1 + f) - f) / f²`. An `f64` would need too many terms, so it divides first and
/// has `(2 atanh(s) - 2s) / s³` in `s²`.
const LN: Polynomial<9, 7> = Polynomial {
    single: [
        -0.49999988,
        0.33333325,
        -0.250016,
        0.20002002,
        -0.16608754,
        0.1418115,
        -0.13244762,
        0.12909202,
        -0.076235786,
    ],
    double: [
        0.6666666666666734,
        0.39999999999416413,
        0.2857142874212139,
        0.2222219859171357,
        0.1818356371851082,
        0.15314058632314173,
        0.14795932534442732,
    ],
};

/// `(2 atanh(q / 2) - q - q³ / 12) / q⁵` in `q²`.
const PRECISE_LN: Polynomial<3, 7> = Polynomial {
    single: [0.012500048, 0.002230242, 0.0004574102],
    double: [
        0.012500000000000707,
        0.0022321428570388252,
        0.0004340277836013638,
        8.877824377935548e-5,
        1.8782665090169818e-5,
        4.04564599354497e-6,
        1.006832172235581e-6,
    ],
};

#[inline]
pub fn ln<T: Real>(x: T) -> T {
    let (k, f) = decompose(x);
    if T::IS_DOUBLE {
        return natural(k, f, k * ln_2::<T>().1);
    }
    // An `f32` happens to hold `ln 2` so well that it needs no tail.
    let (a, b) = curve(f);
    k.fma(T::of(LN_2), a.fma(b, f))
}

#[inline]
pub fn log2<T: Real>(x: T) -> T {
    let log2_e_tail = T::either(1.925963e-8, 2.0355273740931033e-17);
    let (k, f) = decompose(x);
    k + times(T::of(LOG2_E), f, f * log2_e_tail)
}

#[inline]
pub fn log10<T: Real>(x: T) -> T {
    let log10_e_tail = T::either(-1.010305e-8, 1.098319650216765e-17);
    let (log10_2, log10_2_tail) = (
        T::either(0.3010254, 0.30102999566395283),
        T::either(4.605039e-6, 2.8363394551044964e-14),
    );
    let (k, f) = decompose(x);
    let tail = k.fma(log10_2_tail, f * log10_e_tail);
    k.fma(log10_2, times(T::of(LOG10_E), f, tail))
}

#[inline]
pub fn log<T: Real>(x: T, base: T) -> T {
    ln(x) / ln(base)
}

#[inline]
pub fn ln_1p<T: Real>(x: T) -> T {
    let sum = T::ONE + x;
    let (k, f) = decompose(sum);
    let lost = (x - (sum - T::ONE)) / sum;
    let (f, tail) = if k == T::ZERO {
        (x, k)
    } else {
        (f, k.fma(ln_2::<T>().1, lost))
    };
    if sum.is_positive_normal() {
        natural(k, f, tail).copysign(x)
    } else {
        k
    }
}

/// `ln x` as a sum with several more bits than one float, for a positive, finite `x`.
#[inline(always)]
pub(super) fn split_ln<T: Real>(x: T) -> (T, T) {
    let (k, f) = decompose_finite(x);

    // ln(1 + f) = 2 atanh(q / 2) = q + q³ / 12 + …, where q = f / (1 + f / 2).
    let minus_half_f = f * T::of(-0.5);
    let inverse = (T::ONE - minus_half_f).quick_recip();
    let q = f * inverse;
    let q_tail = q.fma(minus_half_f, f - q) * inverse;
    let (square, square_tail) = q.exact_product(q);
    let (cube, cube_tail) = square.exact_product(q);
    let (twelfth, twelfth_tail) = (
        T::of(1.0 / 12.0),
        T::either(-2.483527e-9, 4.625929269271485e-18),
    );

    let (series, error) = cube.fma_with_error(twelfth, q);
    let tail = if T::IS_DOUBLE {
        let slope = square.fma(T::of(0.0625), T::of(0.25)).fma(square, T::ONE);
        square_tail
            .fma(q, cube_tail)
            .fma(twelfth, q_tail.fma(slope, error))
    } else {
        // An `f32` has smaller exponents to multiply the error, so it can do with less.
        q_tail.fma(square.fma(T::of(0.25), T::ONE), error)
    };

    let (ln_2, ln_2_tail) = ln_2::<T>();
    let (head, error) = (k * ln_2).exact_sum(series);
    let rest = PRECISE_LN.at(square).fma(square, twelfth_tail);
    (head, cube.fma(rest, k.fma(ln_2_tail, tail + error)))
}

/// `(k, f)` with `x = 2^k (1 + f)`. If `x` is not positive and finite, `k` is its logarithm.
#[inline(always)]
fn decompose<T: Real>(x: T) -> (T, T) {
    if x.is_positive_normal() {
        let (k, f) = decompose_normal(x);
        return (T::from_i32(k), f);
    }
    let (k, f) = decompose_finite(x);
    let k = if x == T::ZERO {
        -T::INFINITY
    } else if x < T::ZERO {
        T::NAN
    } else if x < T::ONE {
        k
    } else {
        x
    };
    (k, f)
}

/// [`decompose`] for a positive, finite `x`, with no branch.
#[inline(always)]
pub(super) fn decompose_finite<T: Real>(x: T) -> (T, T) {
    let (x, shift) = match x.high_word() < 1 << T::EXPONENT_SHIFT {
        true => (x * T::power_of_two(T::FRACTION_BITS), T::FRACTION_BITS),
        false => (x, 0),
    };
    let (k, f) = decompose_normal(x);
    (T::from_i32(k - shift), f)
}

#[inline(always)]
fn decompose_normal<T: Real>(x: T) -> (i32, T) {
    let start = T::of(FRAC_1_SQRT_2).to_word() >> (T::FRACTION_BITS - T::EXPONENT_SHIFT);
    let k = x.high_word().wrapping_sub(start as i32) >> T::EXPONENT_SHIFT;
    (k, x.add_to_exponent(-k) - T::ONE)
}

/// `ln(1 + f)`, plus `k` times the head of `ln 2`, plus `tail`.
#[inline(always)]
fn natural<T: Real>(k: T, f: T, tail: T) -> T {
    let (a, b) = curve(f);
    k.fma(ln_2::<T>().0, f + a.fma(b, tail))
}

/// `ln(1 + f)` times `factor`, plus `tail`.
#[inline(always)]
fn times<T: Real>(factor: T, f: T, tail: T) -> T {
    let (a, b) = curve(f);
    f.fma(factor, (a * b).fma(factor, tail))
}

/// Two factors of `ln(1 + f) - f`.
#[inline(always)]
fn curve<T: Real>(f: T) -> (T, T) {
    if T::IS_DOUBLE {
        // ln(1 + f) = 2 atanh(s), and 2s = f - sf.
        let s = f.quick_div(f + T::of(2.0));
        let square = s * s;
        (s, square.fma(LN.at(square), f.negated()))
    } else {
        (f * f, LN.at(f))
    }
}
