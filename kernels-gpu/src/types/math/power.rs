//! Powers and roots.

use super::exp::{normal_limit, scale, unscaled_exp};
use super::log::{decompose_finite, split_ln};
use super::{polynomial::Polynomial, real::Real};

/// The cube root of `1 + f`, between `√½` and `√2`, to just over half the precision.
const CBRT: Polynomial<4, 10> = Polynomial {
    single: [1.0000694, 0.33362225, -0.1157203, 0.058226638],
    double: [
        0.999999999859769,
        0.3333333184571854,
        -0.11111105361061366,
        0.0617303967449436,
        -0.041157272090101005,
        0.03010685228740027,
        -0.023297453662680753,
        0.019900549194614165,
        -0.018350194269679057,
        0.010745097589659457,
    ],
};

/// `2^(j / 3)`, exactly at -1, 0 and 1.
const THIRDS: Polynomial<3, 3> = Polynomial {
    single: [1.0, 0.23311026, 0.026810788],
    double: [1.0, 0.23311026195538673, 0.02681078793948645],
};

#[inline]
pub fn powi<T: Real>(x: T, n: i32) -> T {
    let (mut product, mut square, mut bits) = (T::ONE, x, n.unsigned_abs());
    while bits != 0 {
        if bits & 1 == 1 {
            product = product * square;
        }
        square = square * square;
        bits >>= 1;
    }
    if n < 0 { T::ONE / product } else { product }
}

#[inline]
pub fn powf<T: Real>(x: T, y: T) -> T {
    let (head, tail) = split_ln(x.abs());
    let exponent = y.fma(head, y * tail);
    let error = y.fma(tail, y.fma(head, exponent.negated()));
    let (power, n) = unscaled_exp(exponent, Some(error));
    if x.is_positive_normal() & exponent.is_within(normal_limit()) {
        power.add_to_exponent(n)
    } else {
        unusual_power(x, y, scale(power, n, exponent, normal_limit()))
    }
}

/// `x^y` for any operands. `size` is `|x|^y`, if both are finite and `x` is not zero.
#[inline(always)]
fn unusual_power<T: Real>(x: T, y: T, size: T) -> T {
    let base = x.abs();
    let is_limit = base == T::ZERO || base == T::INFINITY || y.abs() == T::INFINITY;
    let size = if y == T::ZERO || x == T::ONE {
        T::ONE
    } else if x.is_nan() || y.is_nan() || (!is_limit && x < T::ZERO && y.trunc() != y) {
        T::NAN
    } else if !is_limit {
        size
    } else if base == T::ONE {
        T::ONE
    } else if (base > T::ONE) == (y > T::ZERO) {
        T::INFINITY
    } else {
        T::ZERO
    };
    let is_odd = (y * T::of(0.5)).fract().abs() == T::of(0.5);
    if is_odd { size.copysign(x) } else { size }
}

#[inline]
pub fn cbrt<T: Real>(x: T) -> T {
    let (k, f) = decompose_finite(x.abs());
    let (whole, n) = k.nearest_whole(T::of(1.0 / 3.0));
    let thirds = whole.fma(T::of(-3.0), k);
    let cube = (f + T::ONE).add_to_exponent(thirds.nearest_whole(T::ONE).1);
    let guess = CBRT.at(f) * THIRDS.at(thirds);

    // One step of Newton's method, with an exact residual.
    let (square, square_tail) = guess.exact_product(guess);
    let excess = square_tail.fma(guess, square.fma(guess, cube.negated()));
    let root = excess.fma((square * T::of(-3.0)).quick_recip(), guess);
    if x != T::ZERO && x.abs() < T::INFINITY {
        root.add_to_exponent(n).copysign(x)
    } else {
        x
    }
}

#[inline]
pub fn hypot<T: Real>(x: T, y: T) -> T {
    let (x, y) = (x.abs(), y.abs());
    let (long, short) = if x < y { (y, x) } else { (x, y) };
    // Keeps the squares from overflowing or vanishing.
    let (far, step) = (T::EXPONENT_BIAS / 4, T::EXPONENT_BIAS * 5 / 8);
    let shift = if long > T::power_of_two(far) {
        -step
    } else if long < T::power_of_two(-far) {
        step
    } else {
        0
    };
    let (long, short) = (
        long * T::power_of_two(shift),
        short * T::power_of_two(shift),
    );
    let length = long.fma(long, short * short).sqrt() * T::power_of_two(-shift);
    if x == T::INFINITY || y == T::INFINITY {
        T::INFINITY
    } else {
        length
    }
}
