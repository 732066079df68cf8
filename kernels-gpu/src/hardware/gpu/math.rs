//! Float instructions.

use core::arch::asm;

pub trait Instructions {
    fn fma(self, factor: Self, addend: Self) -> Self;
    fn square_root(self) -> Self;
    fn round_down(self) -> Self;
    fn round_up(self) -> Self;
    fn round_to_zero(self) -> Self;
    fn round_to_even(self) -> Self;
    /// `-self`, in the form that a GPU folds into the instruction that uses it.
    fn negated(self) -> Self;
    /// `self.abs()`, likewise.
    fn magnitude(self) -> Self;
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

            #[inline(always)]
            fn round_up(self) -> Self {
                instruction!($class $ty, concat!("cvt.rpi.", $name, ".", $name, " {}, {};"), self)
            }

            #[inline(always)]
            fn round_to_zero(self) -> Self {
                instruction!($class $ty, concat!("cvt.rzi.", $name, ".", $name, " {}, {};"), self)
            }

            #[inline(always)]
            fn round_to_even(self) -> Self {
                instruction!($class $ty, concat!("cvt.rni.", $name, ".", $name, " {}, {};"), self)
            }

            #[inline(always)]
            fn negated(self) -> Self {
                instruction!($class $ty, concat!("neg.", $name, " {}, {};"), self)
            }

            #[inline(always)]
            fn magnitude(self) -> Self {
                instruction!($class $ty, concat!("abs.", $name, " {}, {};"), self)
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

/// A GPU divides by refining an estimate of the reciprocal, and branches to slow code if an exponent
/// is extreme. These divisions take the same steps without the branch. They are correctly rounded
/// if the divisor is within 2^±70 and so is the dividend, unless it is +0 or the divisor is a power
/// of two. NaN passes through.
pub trait Parts: Instructions {
    fn quick_div(self, divisor: Self) -> Self;
    fn quick_recip(self) -> Self;
    /// The 32 bits with the sign and the exponent.
    fn high_word(self) -> i32;
    fn with_high_word(self, word: i32) -> Self;
}

impl Parts for f32 {
    #[inline(always)]
    fn quick_div(self, divisor: Self) -> Self {
        let inverse = divisor.quick_recip();
        let quotient = self * inverse;
        inverse.fma(divisor.negated().fma(quotient, self), quotient)
    }

    #[inline(always)]
    fn quick_recip(self) -> Self {
        let estimate = instruction!(reg32 f32, "rcp.approx.ftz.f32 {}, {};", self);
        estimate.fma(self.negated().fma(estimate, 1.0), estimate)
    }

    #[inline(always)]
    fn high_word(self) -> i32 {
        self.to_bits() as i32
    }

    #[inline(always)]
    fn with_high_word(self, word: i32) -> Self {
        Self::from_bits(word as u32)
    }
}

impl Parts for f64 {
    #[inline(always)]
    fn quick_div(self, divisor: Self) -> Self {
        let estimate = instruction!(reg64 f64, "rcp.approx.ftz.f64 {}, {};", divisor);
        // The last bit breaks the tie that a divisor of all ones would cause.
        let estimate = join(1, estimate.high_word());
        let minus_divisor = divisor.negated();
        let error = minus_divisor.fma(estimate, 1.0);
        let closer = estimate.fma(error.fma(error, error), estimate);
        let inverse = closer.fma(minus_divisor.fma(closer, 1.0), closer);
        let quotient = self * inverse;
        inverse.fma(minus_divisor.fma(quotient, self), quotient)
    }

    #[inline(always)]
    fn quick_recip(self) -> Self {
        1f64.quick_div(self)
    }

    // LLVM would widen shifts and masks to arithmetic on 64 bits, which takes two instructions.
    #[inline(always)]
    fn high_word(self) -> i32 {
        let high;
        // SAFETY: a move between registers.
        unsafe {
            asm!("mov.b64 {{{}, {}}}, {};", out(reg32) _, out(reg32) high, in(reg64) self.to_bits(), options(pure, nomem, nostack));
        }
        high
    }

    #[inline(always)]
    fn with_high_word(self, word: i32) -> Self {
        join(self.to_bits() as u32, word)
    }
}

#[inline(always)]
fn join(low: u32, high: i32) -> f64 {
    let bits;
    // SAFETY: a move between registers.
    unsafe {
        asm!("mov.b64 {}, {{{}, {}}};", out(reg64) bits, in(reg32) low, in(reg32) high, options(pure, nomem, nostack));
    }
    f64::from_bits(bits)
}
