//! The standard library's arithmetic on the six types.

use super::total::{FloatTotal, IntegerTotal, Total};
use crate::Number;
use std::{cmp::Ordering, str::FromStr};

/// A [`Number`], with arithmetic that owes nothing to the kernels.
pub trait Element: Number + FromStr {
    /// What the CPU sums in: `f64` for floats, where an `f32` would stall at 2^24.
    type Wide: Element;
    /// What validators sum in.
    type Total: Total<Self>;

    /// `self + other`, wrapping.
    fn plus(self, other: Self) -> Self;
    /// `self * other`, wrapping.
    fn times(self, other: Self) -> Self;
    /// Whether `self + other` wraps.
    fn sum_wraps(self, other: Self) -> bool;
    /// `cmp`, or `total_cmp`.
    fn order(&self, other: &Self) -> Ordering;
    /// Whether this is NaN.
    fn is_nan(self) -> bool;
    /// `self as Wide`.
    fn widen(self) -> Self::Wide;
    /// `wide as Self`.
    fn narrow(wide: Self::Wide) -> Self;
    /// `self as f64`.
    fn float(self) -> f64;
    /// `self as i128`.
    fn integer(self) -> i128;
    /// Turns random bits into a float in [0, 1), or into any integer.
    fn from_random(bits: u64) -> Self;
}

macro_rules! element {
    ($ty:ty, $wide:ty, $total:ty, $($rest:tt)*) => {
        #[allow(clippy::unnecessary_cast)]
        impl Element for $ty {
            type Wide = $wide;
            type Total = $total;
            #[inline] fn widen(self) -> $wide { self as $wide }
            #[inline] fn narrow(wide: $wide) -> Self { wide as $ty }
            #[inline] fn float(self) -> f64 { self as f64 }
            #[inline] fn integer(self) -> i128 { self as i128 }
            $($rest)*
        }
    };
}

macro_rules! integers {
    ($($ty:ty),*) => {$(element! { $ty, $ty, IntegerTotal,
        #[inline] fn plus(self, other: Self) -> Self { <$ty>::wrapping_add(self, other) }
        #[inline] fn times(self, other: Self) -> Self { <$ty>::wrapping_mul(self, other) }
        #[inline] fn sum_wraps(self, other: Self) -> bool { self.checked_add(other).is_none() }
        #[inline] fn order(&self, other: &Self) -> Ordering { self.cmp(other) }
        #[inline] fn is_nan(self) -> bool { false }
        #[inline] fn from_random(bits: u64) -> Self { bits as $ty }
    })*};
}

macro_rules! floats {
    ($($ty:ty),*) => {$(element! { $ty, f64, FloatTotal,
        #[inline] fn plus(self, other: Self) -> Self { self + other }
        #[inline] fn times(self, other: Self) -> Self { self * other }
        #[inline] fn sum_wraps(self, _: Self) -> bool { false }
        #[inline] fn order(&self, other: &Self) -> Ordering { self.total_cmp(other) }
        #[inline] fn is_nan(self) -> bool { <$ty>::is_nan(self) }
        #[inline] fn from_random(bits: u64) -> Self {
            (bits >> (64 - <$ty>::MANTISSA_DIGITS)) as i64 as $ty * (<$ty>::EPSILON / 2.0)
        }
    })*};
}

integers!(i32, u32, i64, u64);
floats!(f32, f64);
