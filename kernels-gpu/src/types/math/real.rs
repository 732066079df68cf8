//! What the functions need to know of a float's format.

use crate::Float;
use crate::hardware::math::{Instructions, Parts};

/// A float with its bits in reach. A GPU's registers have 32 bits, so it is handled by the word.
pub trait Real: Float + Parts {
    const IS_DOUBLE: bool = size_of::<Self>() == 8;
    /// The stored bits of the significand.
    const FRACTION_BITS: i32 = if Self::IS_DOUBLE { 52 } else { 23 };
    /// Where the exponent starts in the high word.
    const EXPONENT_SHIFT: i32 = Self::FRACTION_BITS % 32;
    const EXPONENT_BIAS: i32 = if Self::IS_DOUBLE { 1023 } else { 127 };
    const INFINITY: Self = Self::HIGHEST;
    const NAN: Self;

    fn from_i32(value: i32) -> Self;
    fn abs(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    fn is_nan(self) -> bool;

    #[inline(always)]
    fn of(value: f64) -> Self {
        Self::from_f64(value)
    }

    /// A constant that depends on the width.
    #[inline(always)]
    fn either(single: f32, double: f64) -> Self {
        Self::of(if Self::IS_DOUBLE {
            double
        } else {
            single.into()
        })
    }

    #[inline(always)]
    fn is_positive_normal(self) -> bool {
        let infinity = (2 * Self::EXPONENT_BIAS + 1) << Self::EXPONENT_SHIFT;
        (1 << Self::EXPONENT_SHIFT..infinity).contains(&self.high_word())
    }

    /// `self.abs() < limit`, for a `limit` whose low word is zero. Arithmetic on `f64` is slower
    /// than on `f32`, and high words are in the same order when they are read as `f32`s.
    #[inline(always)]
    fn is_within(self, limit: Self) -> bool {
        let single = |value: Self| f32::from_bits(value.high_word() as u32);
        single(self).magnitude() < single(limit)
    }

    /// `2^exponent`, which must be normal.
    #[inline(always)]
    fn power_of_two(exponent: i32) -> Self {
        Self::ONE.add_to_exponent(exponent)
    }

    /// `self * 2^amount`, where both `self` and the result are normal.
    #[inline(always)]
    fn add_to_exponent(self, amount: i32) -> Self {
        self.with_high_word(
            self.high_word()
                .wrapping_add(amount << Self::EXPONENT_SHIFT),
        )
    }

    /// The whole number nearest to `self * factor`, as a float and as an integer. It must be below
    /// 2^22 in an `f32` and 2^31 in an `f64`. Adding a large number is faster than converting.
    #[inline(always)]
    fn nearest_whole(self, factor: Self) -> (Self, i32) {
        let shifter = Self::of(1.5).add_to_exponent(Self::FRACTION_BITS);
        let shifted = self.fma(factor, shifter);
        let integer = (shifted.to_word() as i32).wrapping_sub(shifter.to_word() as i32);
        (shifted - shifter, integer)
    }

    /// The rounded sum and its error. `self` must be zero or have no finer last place than `smaller`.
    #[inline(always)]
    fn exact_sum(self, smaller: Self) -> (Self, Self) {
        let sum = self + smaller;
        (sum, (self - sum) + smaller)
    }

    /// The rounded product and its error.
    #[inline(always)]
    fn exact_product(self, factor: Self) -> (Self, Self) {
        let product = self * factor;
        (product, self.fma(factor, product.negated()))
    }

    /// `self * factor + larger`, and nearly all of its rounding error.
    #[inline(always)]
    fn fma_with_error(self, factor: Self, larger: Self) -> (Self, Self) {
        let sum = self.fma(factor, larger);
        (sum, self.fma(factor, larger - sum))
    }
}

macro_rules! real {
    ($($ty:ty),*) => {$(
        impl Real for $ty {
            const NAN: Self = <$ty>::NAN;

            #[inline(always)]
            fn from_i32(value: i32) -> Self {
                value as $ty
            }

            #[inline(always)]
            fn abs(self) -> Self {
                <$ty>::abs(self)
            }

            #[inline(always)]
            fn copysign(self, sign: Self) -> Self {
                <$ty>::copysign(self, sign)
            }

            #[inline(always)]
            fn is_nan(self) -> bool {
                <$ty>::is_nan(self)
            }
        }
    )*};
}

real!(f32, f64);
