//! Float instructions.

use core::arch::asm;

pub trait Instructions {
    fn fma(self, factor: Self, addend: Self) -> Self;
    fn square_root(self) -> Self;
    fn round_down(self) -> Self;
    fn min_or_nan(self, other: Self) -> Self;
    fn max_or_nan(self, other: Self) -> Self;
}

macro_rules! instruction {
    ($class:ident $ty:ty, $text:expr, $($input:expr),*) => {{
        let result;
        // SAFETY: arithmetic on registers.
        unsafe { asm!($text, out($class) result, $(in($class) $input.to_bits(),)* options(pure, nomem, nostack)) };
        <$ty>::from_bits(result)
    }};
}

macro_rules! instructions {
    ($($ty:ty, $name:literal, $class:ident;)*) => {$(
        impl Instructions for $ty {
            #[inline(always)]
            fn fma(self, factor: Self, addend: Self) -> Self {
                instruction!($class $ty, concat!("fma.rn.", $name, " {}, {}, {}, {};"), self, factor, addend)
            }

            #[inline(always)]
            fn square_root(self) -> Self {
                instruction!($class $ty, concat!("sqrt.rn.", $name, " {}, {};"), self)
            }

            #[inline(always)]
            fn round_down(self) -> Self {
                instruction!($class $ty, concat!("cvt.rmi.", $name, ".", $name, " {}, {};"), self)
            }

            // `min` and `max` put -0 below +0 but skip NaN, and `min.NaN` needs sm_80.
            #[inline(always)]
            fn min_or_nan(self, other: Self) -> Self {
                let least = instruction!($class $ty, concat!("min.", $name, " {}, {}, {};"), self, other);
                if self.is_nan() | other.is_nan() { Self::NAN } else { least }
            }

            #[inline(always)]
            fn max_or_nan(self, other: Self) -> Self {
                let most = instruction!($class $ty, concat!("max.", $name, " {}, {}, {};"), self, other);
                if self.is_nan() | other.is_nan() { Self::NAN } else { most }
            }
        }
    )*};
}

instructions! { f32, "f32", reg32; f64, "f64", reg64; }
