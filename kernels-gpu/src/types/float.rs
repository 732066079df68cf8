//! The float functions that `core` lacks.

use super::math::{erf, exp, hyperbolic, inverse_trig, log, power, rounding, trig};
use crate::Number;
use crate::hardware::math::Instructions;
use core::ops::{Add, Div, Mul, Neg, Sub};

/// Declares each method, and forwards it to a function for both types.
macro_rules! float {
    ($($(#[$doc:meta])* fn $name:ident(self $(, $arg:ident: $ty:ty)?) -> $result:ty = $function:path;)*) => {
        /// `f32` or `f64`, with the methods that `std` has and `core` lacks, and `erf` and `erfc`.
        ///
        /// Each gives the same bits on every GPU and on the emulator, and treats NaN, infinities
        /// and signed zeros as `std` does. `docs/math.md` lists the error bounds.
        ///
        /// Where `std` is linked, `x.exp()` on an `f32` or `f64` calls `std`'s method instead,
        /// whose last bits may differ. `Float::exp(x)` always calls this one.
        ///
        /// ```
        /// use kernels_gpu::Float;
        ///
        /// fn normal_cdf<T: Float>(x: T) -> T {
        ///     (-x / T::from_f64(2.0).sqrt()).erfc() * T::from_f64(0.5)
        /// }
        ///
        /// assert_eq!(normal_cdf(0.0f32), 0.5);
        /// assert_eq!(Float::powf(2.0f64, 10.0), 1024.0);
        /// ```
        pub trait Float:
            Number
            + Add<Output = Self>
            + Sub<Output = Self>
            + Mul<Output = Self>
            + Div<Output = Self>
            + Neg<Output = Self>
        {
            $($(#[$doc])* fn $name(self $(, $arg: $ty)?) -> $result;)*
        }

        impl Float for f32 {
            $(#[inline(always)] fn $name(self $(, $arg: $ty)?) -> $result { $function(self $(, $arg)?) })*
        }

        impl Float for f64 {
            $(#[inline(always)] fn $name(self $(, $arg: $ty)?) -> $result { $function(self $(, $arg)?) })*
        }
    };
}

float! {
    /// The largest whole number that is not above `self`.
    fn floor(self) -> Self = Instructions::round_down;
    /// The smallest whole number that is not below `self`.
    fn ceil(self) -> Self = Instructions::round_up;
    /// The nearest whole number. A half goes away from zero.
    fn round(self) -> Self = rounding::round;
    /// The nearest whole number. A half goes to the even one.
    fn round_ties_even(self) -> Self = Instructions::round_to_even;
    /// The whole part.
    fn trunc(self) -> Self = Instructions::round_to_zero;
    /// `self - self.trunc()`.
    fn fract(self) -> Self = rounding::fract;
    /// The whole quotient that goes with [`rem_euclid`](Self::rem_euclid).
    fn div_euclid(self, rhs: Self) -> Self = rounding::div_euclid;
    /// The remainder of a division by `rhs` that is not negative.
    fn rem_euclid(self, rhs: Self) -> Self = rounding::rem_euclid;

    /// The square root.
    fn sqrt(self) -> Self = Instructions::square_root;
    /// The cube root.
    fn cbrt(self) -> Self = power::cbrt;
    /// `√(self² + other²)`, with no overflow on the way.
    fn hypot(self, other: Self) -> Self = power::hypot;
    /// `self^n` by repeated squaring, so the error grows with `n`.
    fn powi(self, n: i32) -> Self = power::powi;
    /// `self^n`.
    fn powf(self, n: Self) -> Self = power::powf;

    /// `e^self`.
    fn exp(self) -> Self = exp::exp;
    /// `2^self`.
    fn exp2(self) -> Self = exp::exp2;
    /// `e^self - 1`, which stays precise near zero.
    fn exp_m1(self) -> Self = exp::exp_m1;
    /// The natural logarithm.
    fn ln(self) -> Self = log::ln;
    /// `self.ln() / base.ln()`.
    fn log(self, base: Self) -> Self = log::log;
    /// The logarithm to base 2.
    fn log2(self) -> Self = log::log2;
    /// The logarithm to base 10.
    fn log10(self) -> Self = log::log10;
    /// `ln(1 + self)`, which stays precise near zero.
    fn ln_1p(self) -> Self = log::ln_1p;

    /// The sine of an angle in radians.
    fn sin(self) -> Self = trig::sin;
    /// The cosine of an angle in radians.
    fn cos(self) -> Self = trig::cos;
    /// The tangent of an angle in radians.
    fn tan(self) -> Self = trig::tan;
    /// `(self.sin(), self.cos())`, for little more than the cost of one.
    fn sin_cos(self) -> (Self, Self) = trig::sin_cos;
    /// The arcsine, from `-π/2` to `π/2`.
    fn asin(self) -> Self = inverse_trig::asin;
    /// The arccosine, from 0 to `π`.
    fn acos(self) -> Self = inverse_trig::acos;
    /// The arctangent, from `-π/2` to `π/2`.
    fn atan(self) -> Self = inverse_trig::atan;
    /// The angle of the point `(other, self)`, from `-π` to `π`.
    fn atan2(self, other: Self) -> Self = inverse_trig::atan2;

    /// The hyperbolic sine.
    fn sinh(self) -> Self = hyperbolic::sinh;
    /// The hyperbolic cosine.
    fn cosh(self) -> Self = hyperbolic::cosh;
    /// The hyperbolic tangent.
    fn tanh(self) -> Self = hyperbolic::tanh;
    /// The inverse hyperbolic sine.
    fn asinh(self) -> Self = hyperbolic::asinh;
    /// The inverse hyperbolic cosine.
    fn acosh(self) -> Self = hyperbolic::acosh;
    /// The inverse hyperbolic tangent.
    fn atanh(self) -> Self = hyperbolic::atanh;

    /// The error function.
    fn erf(self) -> Self = erf::erf;
    /// `1 - self.erf()`, which stays precise where that is small.
    fn erfc(self) -> Self = erf::erfc;
}
