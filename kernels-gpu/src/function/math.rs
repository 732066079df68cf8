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

/// A float behind any number of references.
pub trait Receiver {
    type Value: Float;

    fn value(&self) -> Self::Value;
}

macro_rules! receivers {
    ($($(<$T:ident>)? ($ty:ty): $value:ty, |$this:ident| $get:expr;)*) => {$(
        impl$(<$T: Receiver>)? Receiver for $ty {
            type Value = $value;

            #[inline(always)]
            fn value(&self) -> $value {
                let $this = self;
                $get
            }
        }
    )*};
}

receivers! {
    (f32): f32, |x| *x;
    (f64): f64, |x| *x;
    <T> (&T): T::Value, |x| T::value(x);
    <T> (&mut T): T::Value, |x| T::value(x);
}

macro_rules! methods {
    ($($name:ident($($other:ident: $ty:ty)?))*) => {$(
        #[inline(always)]
        pub fn $name(self $(, $other: $ty)?) -> T::Value {
            Float::$name(self.0.value() $(, $other)?)
        }
    )*};
}

impl<T: Receiver> Math<'_, T> {
    methods! {
        acos() acosh() asin() asinh() atan() atan2(other: T::Value) atanh() cbrt() cos() cosh() erf()
        erfc() exp() exp2() exp_m1() hypot(other: T::Value) ln() ln_1p() log(base: T::Value)
        log10() log2() powf(n: T::Value) powi(n: i32) sin() sinh() tan() tanh()
    }

    #[inline(always)]
    pub fn sin_cos(self) -> (T::Value, T::Value) {
        Float::sin_cos(self.0.value())
    }
}
