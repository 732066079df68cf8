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
    if x % divisor < T::ZERO {
        quotient - T::ONE.copysign(divisor)
    } else {
        quotient
    }
}

#[inline]
pub fn rem_euclid<T: Real>(x: T, divisor: T) -> T {
    let remainder = x % divisor;
    if remainder < T::ZERO {
        remainder + divisor.abs()
    } else {
        remainder
    }
}
