//! Makes `x.exp()` in a function's body mean [`Float::exp`], even where `std` has one too.

use crate::Float;
use core::ops::Deref;

/// Wraps the receiver of a method that has the name of an inexact float function. On any type but
/// a float, the call goes through to that type's own method.
pub struct Math<'a, T: ?Sized>(pub &'a T);

impl<T: ?Sized> Deref for Math<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.0
    }
}

macro_rules! receivers {
    ($($float:ty),*) => {$(
        receivers!(@one $float, $float, *);
        receivers!(@one $float, &$float, * *);
        receivers!(@one $float, &mut $float, * *);
    )*};
    (@one $float:ty, $receiver:ty, $($deref:tt)*) => {
        impl Math<'_, $receiver> {
            #[inline(always)]
            fn value(self) -> $float {
                $($deref)* self.0
            }

            receivers!(@methods $float;
                acos() acosh() asin() asinh() atan() atan2(other: $float) atanh() cbrt() cos() cosh() erf()
                erfc() exp() exp2() exp_m1() hypot(other: $float) ln() ln_1p() log(base: $float)
                log10() log2() powf(n: $float) powi(n: i32) sin() sinh() tan() tanh()
            );

            #[inline(always)]
            pub fn sin_cos(self) -> ($float, $float) {
                Float::sin_cos(self.value())
            }
        }
    };
    (@methods $float:ty; $($name:ident($($other:ident: $ty:ty)?))*) => {$(
        #[inline(always)]
        pub fn $name(self $(, $other: $ty)?) -> $float {
            Float::$name(self.value() $(, $other)?)
        }
    )*};
}

receivers!(f32, f64);
