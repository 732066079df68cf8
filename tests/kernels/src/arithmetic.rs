//! Every operator, cast and `core` method of the number types, as kernels and as plain functions.

use core::cmp::Ordering;
use core::num::FpCategory;

/// A result as 64 bits. All NaNs are one, since Rust leaves their sign and payload open.
trait Digest {
    fn digest(self) -> u64;
}

macro_rules! digests {
    ($($($ty:ty),* => |$value:ident| $body:expr;)*) => {$($(
        impl Digest for $ty {
            #[allow(clippy::unnecessary_cast)]
            fn digest(self) -> u64 {
                let $value = self;
                $body
            }
        }
    )*)*};
}

digests! {
    bool, u8, i8, u16, i16, u32, i32, u64, i64, usize, isize, Ordering, FpCategory => |x| x as u64;
    u128, i128 => |x| (x as u64, (x >> 64) as u64).digest();
    f32, f64 => |x| if x.is_nan() { 1 << 63 | 1 } else { x.to_bits() as u64 };
}

impl<T: Digest> Digest for Option<T> {
    fn digest(self) -> u64 {
        self.map_or(0x5555_5555_5555_5555, Digest::digest)
    }
}

impl<A: Digest, B: Digest> Digest for (A, B) {
    fn digest(self) -> u64 {
        self.0.digest() ^ self.1.digest().wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

/// Leaves a case out where docs/rust-cuda.md says that it differs. An undefined one would spoil them all.
macro_rules! rustc_only {
    ($case:expr) => {{
        #[cfg(not(feature = "rust-cuda"))]
        let result = $case;
        #[cfg(feature = "rust-cuda")]
        let result = false;
        result
    }};
}

/// A module for one type, whose values `$from` makes of words.
macro_rules! cases {
    ($module:ident, $from:expr, |$a:ident, $b:ident| $($case:expr),* $(,)?) => {
        #[doc = concat!("The cases of one type: `", stringify!($module), "`.")]
        #[allow(clippy::unnecessary_cast, clippy::float_cmp, clippy::manual_checked_ops)]
        pub mod $module {
            use super::Digest;
            use kernels_gpu::{In, Out, Thread, kernel};

            /// The source of each case.
            pub const CASES: &[&str] = &[$(stringify!($case)),*];

            /// Gives each case's result to `emit`.
            #[inline(always)]
            pub fn evaluate(words: [u64; 2], emit: &mut dyn FnMut(u64)) {
                let [$a, $b] = words.map($from);
                $(emit(Digest::digest($case));)*
            }

            /// A row of results for each pair of words.
            #[kernel]
            pub fn run(thread: &Thread, pairs: In<[u64; 2]>, results: Out<u64>) {
                let pair = thread.global_index();
                if pair < pairs.len() {
                    let mut place = pair * CASES.len();
                    evaluate(pairs.get(pair), &mut |result| {
                        results.set(place, result);
                        place += 1;
                    });
                }
            }
        }
    };
}

macro_rules! numbers {
    ($module:ident, $from:expr, |$a:ident, $b:ident| $($case:expr),* $(,)?) => {
        cases!($module, $from, |$a, $b|
            $a == $b, $a != $b, $a < $b, $a <= $b, $a > $b, $a >= $b, $a.partial_cmp(&$b),
            $a.midpoint($b),
            $($case),*
        );
    };
}

macro_rules! floats {
    ($($module:ident, $from:expr;)*) => {$(
        numbers!($module, $from, |a, b|
            a as f32, a as f64, a + b, a - b, a * b, a / b, -a, a * b + a, a / 3.0, 1.0 / a,
            rustc_only!(a as u8), rustc_only!(a as i8), rustc_only!(a as u16), rustc_only!(a as i16),
            rustc_only!(a as u32), rustc_only!(a as i32), rustc_only!(a as u64), rustc_only!(a as i64),
            rustc_only!(a as usize), rustc_only!(a as isize),
            rustc_only!(a % b), rustc_only!(a % 1.0), rustc_only!(a % 0.1), rustc_only!(a % 2.0),
            rustc_only!(7.5 % b), rustc_only!((a % b) % 3.0), rustc_only!({ let mut c = a; c %= b; c }),
            a.abs(), a.signum(), a.copysign(b), a.recip(), a.to_degrees(), a.to_radians(),
            // Which of two zeros these give is unspecified, and adding +0 hides that.
            a.min(b) + 0.0, a.max(b) + 0.0,
            a.clamp(-1.5, 1e10), a.next_up(), a.next_down(), a.total_cmp(&b), a.to_bits(),
            a.classify(), a.is_nan(), a.is_finite(), a.is_infinite(), a.is_normal(),
            a.is_subnormal(), a.is_sign_positive(), a.is_sign_negative(),
        );
    )*};
}

macro_rules! integers {
    ($module:ident, $from:expr, |$a:ident, $b:ident| $($case:expr),* $(,)?) => {
        numbers!($module, $from, |$a, $b|
            $a as u8, $a as i8, $a as u16, $a as i16, $a as u32, $a as i32, $a as u64, $a as i64,
            $a as usize, $a as isize,
            $a as u128, $a as i128, $a & $b, $a | $b, $a ^ $b, !$a, $a.cmp(&$b), $a.min($b), $a.max($b), $a.clamp(1, 100),
            rustc_only!($a.checked_add($b).map(|_| $a + $b)),
            rustc_only!($a.checked_sub($b).map(|_| $a - $b)),
            rustc_only!($a.checked_mul($b).map(|_| $a * $b)), $a.checked_div($b).map(|_| ($a / $b, $a % $b)),
            $a / 7, $a % 7, $a << ($b as u32 % 8), $a >> ($b as u32 % 8),
            $a.wrapping_add($b), $a.wrapping_sub($b), $a.wrapping_mul($b), $a.wrapping_neg(),
            $a.wrapping_shl($b as u32), $a.wrapping_shr($b as u32), $a.wrapping_pow($b as u32 % 70),
            $a.wrapping_div($b | 1), $a.wrapping_rem($b | 1),
            rustc_only!($a.saturating_add($b)), rustc_only!($a.saturating_sub($b)),
            rustc_only!($a.saturating_mul($b)),
            $a.saturating_div($b | 1), rustc_only!($a.saturating_pow($b as u32 % 70)),
            rustc_only!($a.overflowing_add($b)), rustc_only!($a.overflowing_sub($b)),
            rustc_only!($a.overflowing_mul($b)), $a.overflowing_neg(),
            $a.checked_shl($b as u32), $a.checked_shr($b as u32), rustc_only!($a.checked_pow($b as u32 % 70)),
            $a.unbounded_shl($b as u32), $a.unbounded_shr($b as u32), $a.checked_neg(),
            $a.checked_div_euclid($b), $a.checked_rem_euclid($b), $a.abs_diff($b),
            rustc_only!($a.checked_ilog2()), $a.checked_ilog10(), rustc_only!($a.checked_ilog($b)),
            rustc_only!($a.count_ones()), rustc_only!($a.count_zeros()),
            rustc_only!($a.leading_zeros()), rustc_only!($a.leading_ones()),
            rustc_only!($a.trailing_zeros()), rustc_only!($a.trailing_ones()),
            rustc_only!($a.rotate_left($b as u32)), rustc_only!($a.rotate_right($b as u32)),
            $a.swap_bytes(), $a.reverse_bits(), $a.to_be(),
            $($case),*
        );
    };
}

macro_rules! integer_pairs {
    ($($unsigned:ident, $signed:ident, $from:expr, [$($float:ty),*];)*) => {$(
        integers!($unsigned, $from, |a, b|
            $(a as $float,)* rustc_only!(a.isqrt()), a.div_ceil(b | 1),
            rustc_only!(a.is_power_of_two()), rustc_only!(a.checked_next_power_of_two()),
            a.checked_next_multiple_of(b), a.is_multiple_of(b), a.carrying_add(b, true),
            a.borrowing_sub(b, true), a.carrying_mul(b, a), a.saturating_add_signed(b.cast_signed()),
        );
        integers!($signed, |word| ($from)(word).cast_signed(), |a, b|
            $(a as $float,)* rustc_only!(a.checked_isqrt()), a.checked_abs(), a.wrapping_abs(),
            rustc_only!(a.saturating_abs()), a.unsigned_abs(),
            a.signum(), a.is_negative(), rustc_only!(a.saturating_neg()),
            rustc_only!(a.saturating_add_unsigned(b.cast_unsigned())),
        );
    )*};
}

floats! {
    of_f32, |word| f32::from_bits(word as u32);
    of_f64, f64::from_bits;
}

integer_pairs! {
    of_u8, of_i8, |word: u64| word as u8, [f32, f64];
    of_u16, of_i16, |word: u64| word as u16, [f32, f64];
    of_u32, of_i32, |word: u64| word as u32, [f32, f64];
    of_u64, of_i64, |word: u64| word, [f32, f64];
    // A cast between a float and a 128-bit integer does not compile for a GPU.
    of_u128, of_i128, |word: u64| u128::from(word).rotate_right(word as u32 & 0x47), [];
}
