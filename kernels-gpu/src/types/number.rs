//! The six element types.

use crate::hardware::{CASTS_SATURATE, NumberType, math::Instructions};
use bytemuck::Pod;
use core::fmt::{Debug, Display};
use core::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

mod sealed {
    pub trait Sealed {}
}

/// `f32`, `f64`, `i32`, `u32`, `i64` or `u64`.
///
/// Arithmetic goes through methods because `+` on integers panics in a debug build of the emulator
/// where the GPU would wrap. On floats the `wrapping_` methods are the ordinary IEEE operations.
pub trait Number:
    sealed::Sealed + Pod + PartialOrd + Default + Debug + Display + Send + Sync
{
    /// The unsigned integer of the same width.
    type Bits: Integer;
    /// Which type this is.
    const TYPE: NumberType;
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// The value that no other is below: `MIN`, or negative infinity.
    const LOWEST: Self;
    /// The value that no other is above: `MAX`, or infinity.
    const HIGHEST: Self;

    /// `self + other`.
    fn wrapping_add(self, other: Self) -> Self;
    /// `self - other`.
    fn wrapping_sub(self, other: Self) -> Self;
    /// `self * other`.
    fn wrapping_mul(self, other: Self) -> Self;
    /// `self * factor + addend`, rounded once. Nothing else is ever fused.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    /// The smaller one: NaN if either is NaN, and -0 is below +0.
    fn lesser(self, other: Self) -> Self;
    /// The larger one: NaN if either is NaN, and +0 is above -0.
    fn greater(self, other: Self) -> Self;
    /// `self as f64`.
    fn to_f64(self) -> f64;
    /// `value as Self`. To an integer it saturates and NaN becomes 0, under rust-cuda too.
    fn from_f64(value: f64) -> Self;
    /// The bit pattern, extended with zeros.
    fn to_word(self) -> u64;
    /// The value with the low bits of `word` as its bit pattern.
    fn from_word(word: u64) -> Self;
}

/// `i32`, `u32`, `i64` or `u64`.
pub trait Integer:
    Number
    + Ord
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
}

macro_rules! methods {
    ($(fn $name:ident($($arg:ident: $ty:ty),*) -> $result:ty = $body:expr;)*) => {
        $(#[inline(always)] fn $name($($arg: $ty),*) -> $result { $body })*
    };
}

macro_rules! number {
    ($ty:ty, $name:ident, $bits:ty, $lowest:ident, $highest:ident, $($arithmetic:tt)*) => {
        impl sealed::Sealed for $ty {}

        #[allow(clippy::unnecessary_cast)]
        impl Number for $ty {
            type Bits = $bits;
            const TYPE: NumberType = NumberType::$name;
            const ZERO: Self = 0 as $ty;
            const ONE: Self = 1 as $ty;
            const LOWEST: Self = <$ty>::$lowest;
            const HIGHEST: Self = <$ty>::$highest;

            methods! {
                fn to_f64(self: Self) -> f64 = self as f64;
                fn to_word(self: Self) -> u64 = <$bits>::from_ne_bytes(self.to_ne_bytes()) as u64;
                fn from_word(word: u64) -> Self = <$ty>::from_ne_bytes((word as $bits).to_ne_bytes());
                $($arithmetic)*
            }
        }
    };
}

macro_rules! integers {
    ($($ty:ty, $name:ident, $bits:ty;)*) => {$(
        impl Integer for $ty {}
        number! { $ty, $name, $bits, MIN, MAX,
            fn wrapping_add(self: Self, other: Self) -> Self = <$ty>::wrapping_add(self, other);
            fn wrapping_sub(self: Self, other: Self) -> Self = <$ty>::wrapping_sub(self, other);
            fn wrapping_mul(self: Self, other: Self) -> Self = <$ty>::wrapping_mul(self, other);
            fn mul_add(self: Self, factor: Self, addend: Self) -> Self =
                self.wrapping_mul(factor).wrapping_add(addend);
            fn from_f64(value: f64) -> Self = match value {
                _ if CASTS_SATURATE => value as $ty,
                _ if value.is_nan() => 0,
                _ if value <= Self::MIN as f64 => Self::MIN,
                _ if value >= Self::MAX as f64 => Self::MAX,
                _ => value as $ty,
            };
            fn lesser(self: Self, other: Self) -> Self = self.min(other);
            fn greater(self: Self, other: Self) -> Self = self.max(other);
        }
    )*};
}

macro_rules! floats {
    ($($ty:ty, $name:ident, $bits:ty;)*) => {$(
        number! { $ty, $name, $bits, NEG_INFINITY, INFINITY,
            fn wrapping_add(self: Self, other: Self) -> Self = self + other;
            fn wrapping_sub(self: Self, other: Self) -> Self = self - other;
            fn wrapping_mul(self: Self, other: Self) -> Self = self * other;
            fn mul_add(self: Self, factor: Self, addend: Self) -> Self =
                Instructions::fma(self, factor, addend);
            fn from_f64(value: f64) -> Self = value as $ty;
            fn lesser(self: Self, other: Self) -> Self = Instructions::min_or_nan(self, other);
            fn greater(self: Self, other: Self) -> Self = Instructions::max_or_nan(self, other);
        }
    )*};
}

integers! { i32, I32, u32; u32, U32, u32; i64, I64, u64; u64, U64, u64; }
floats! { f32, F32, u32; f64, F64, u64; }

/// The value that changes no other when added to it. For floats that is -0, as `-0 + 0` is +0.
#[inline(always)]
pub(crate) fn additive_identity<T: Number>() -> T {
    T::from_f64(-0.0)
}
