//! Polynomials with a set of coefficients for each width.

use super::real::Real;
use crate::unroll;

/// Coefficients, from the constant term up.
pub struct Polynomial<const SINGLE: usize, const DOUBLE: usize> {
    pub single: [f32; SINGLE],
    pub double: [f64; DOUBLE],
}

impl<const SINGLE: usize, const DOUBLE: usize> Polynomial<SINGLE, DOUBLE> {
    #[inline(always)]
    pub fn at<T: Real>(&self, x: T) -> T {
        if T::IS_DOUBLE {
            horner(&self.double, x)
        } else {
            horner(&self.single, x)
        }
    }
}

#[inline(always)]
pub fn horner<T: Real, C: Copy + Into<f64>, const N: usize>(coefficients: &[C; N], x: T) -> T {
    let mut sum = T::ZERO;
    unroll!(i in 0..N => {
        let coefficient = T::of(coefficients[N - 1 - i].into());
        sum = if i == 0 { coefficient } else { sum.fma(x, coefficient) };
    });
    sum
}
