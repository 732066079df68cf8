//! Rounding to whole numbers, and Euclidean division.

use super::real::Real;

#[inline(always)]
pub fn round<T: Real>(x: T) -> T {
    // Adding a full half would carry the float just below a half up to one.
    let almost_half = T::either(0.5f32.next_down(), 0.5f64.next_down());
    (x + almost_half.copysign(x)).trunc()
}

#[inline(always)]
pub fn fract<T: Real>(x: T) -> T {
    x - x.trunc()
}

#[inline]
pub fn div_euclid<T: Real>(x: T, divisor: T) -> T {
    let quotient = (x / divisor).trunc();
    if remainder(x, divisor) < T::ZERO {
        quotient - T::ONE.copysign(divisor)
    } else {
        quotient
    }
}

#[inline]
pub fn rem_euclid<T: Real>(x: T, divisor: T) -> T {
    let remainder = remainder(x, divisor);
    if remainder < T::ZERO {
        remainder + divisor.abs()
    } else {
        remainder
    }
}

/// `x % divisor`, which rust-cuda would round. This is long division, 20 bits at a time. Each quotient
/// is right or one too large, so every step is exact.
#[inline]
fn remainder<T: Real>(x: T, divisor: T) -> T {
    let (mut rest, divisor, step) = (x.abs(), divisor.abs(), T::power_of_two(20));
    let is_defined = rest < T::INFINITY && divisor > T::ZERO;
    if !is_defined {
        return T::NAN;
    }
    while rest >= divisor {
        let mut scaled = divisor;
        while scaled * step <= rest {
            scaled = scaled * step;
        }
        // A project with approximate division could otherwise get 0 for ever.
        let quotient = (rest / scaled).trunc().greater(T::ONE);
        rest = quotient.negated().fma(scaled, rest);
        if rest < T::ZERO {
            rest = rest + scaled;
        }
    }
    rest.copysign(x)
}
