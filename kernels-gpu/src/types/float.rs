//! The float functions that `core` lacks.

use crate::Number;
use crate::hardware::math::Instructions;
use core::ops::{Add, Div, Mul, Neg, Sub};

/// `f32` or `f64`. Each function is correctly rounded, so the GPU and the emulator agree.
///
/// For the transcendental functions use the `libm` crate, at some cost in PTX size.
pub trait Float:
    Number
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// The square root.
    fn sqrt(self) -> Self;
    /// The largest whole number that is not above `self`.
    fn floor(self) -> Self;
}

macro_rules! float {
    ($($ty:ty),*) => {$(
        impl Float for $ty {
            #[inline(always)]
            fn sqrt(self) -> Self {
                Instructions::square_root(self)
            }

            #[inline(always)]
            fn floor(self) -> Self {
                Instructions::round_down(self)
            }
        }
    )*};
}

float!(f32, f64);
