//! Takes whole quarter turns off an angle.

use super::real::Real;
use crate::hardware::math::{Instructions, Parts};
use core::f64::consts::{FRAC_2_PI, FRAC_PI_2};

/// The binary digits of `2 / π`, after a word of zeros.
static TWO_OVER_PI: [u64; 20] = [
    0x0000_0000_0000_0000,
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_6bab,
];

/// `π / 2` as a sum.
#[inline(always)]
pub fn quarter_turn<T: Real>() -> (T, T) {
    (
        T::of(FRAC_PI_2),
        T::either(-4.371139e-8, 6.123233995736766e-17),
    )
}

/// `(r, n)` with `x = r + n π / 2` and `r` at most about `π / 4` in size. Only the two lowest bits
/// of `n` count.
#[inline(always)]
pub fn reduce<T: Real>(x: T) -> (T, i32) {
    if x.abs() > T::either(1e5, 2e9) {
        let (r, n) = reduce_large(x.to_f64());
        return (T::of(r), n);
    }
    // Three parts of -π / 2, of one sign so that -0 stays -0.
    let (whole, n) = x.nearest_whole(T::of(FRAC_2_PI));
    let r = whole.fma(T::either(-1.5707963, -1.5707963267948966), x);
    let r = whole.fma(T::either(-7.5497894e-8, -6.123233995736765e-17), r);
    let r = whole.fma(T::either(-5.3903025e-15, -1.0828566739219139e-32), r);
    (r, n)
}

/// Multiplies by just those digits of `2 / π` that matter (the method of Payne and Hanek).
#[cold]
#[inline(never)]
fn reduce_large(x: f64) -> (f64, i32) {
    if x.is_infinite() {
        return (f64::NAN, 0);
    }
    let significand = x.to_bits() & ((1 << 52) - 1) | 1 << 52;
    // Digits before this one add only whole turns.
    let first = (x.abs().high_word() as u32 >> 20).wrapping_sub(1013);
    let (word, bit) = ((first / 64).min(16) as usize, first % 64);
    let digits =
        |i: usize| TWO_OVER_PI[word + i] << bit | TWO_OVER_PI[word + i + 1] >> 1 >> (63 - bit);

    // Quarter turns, in two words with 126 bits after the point.
    let (low, carry) = significand
        .wrapping_mul(digits(1))
        .overflowing_add(high_product(significand, digits(2)));
    let high = significand
        .wrapping_mul(digits(0))
        .wrapping_add(high_product(significand, digits(1)) + u64::from(carry));
    let n = (high.wrapping_add(1 << 61) >> 62) as i32;

    // The signed fraction, in three pieces that each fit a float.
    let top = ((high << 2) as i64 >> 11) as f64 * f64::power_of_two(-53);
    let middle = ((high & 0x1ff) << 44 | low >> 20) as f64 * f64::power_of_two(-106);
    let bottom = (low & 0xf_ffff) as f64 * f64::power_of_two(-126);
    let (fraction, error) = top.exact_sum(middle);
    let (turn, turn_tail) = quarter_turn::<f64>();
    let r = fraction.fma(turn, fraction.fma(turn_tail, (error + bottom) * turn));
    if x < 0.0 { (-r, -n) } else { (r, n) }
}

/// The high word of a product, without `u128`, which rust-cuda has to emulate.
#[inline(always)]
fn high_product(a: u64, b: u64) -> u64 {
    let halves = |word: u64| (word >> 32, word & 0xffff_ffff);
    let ((a_high, a_low), (b_high, b_low)) = (halves(a), halves(b));
    let (carry, middle) = halves(a_high * b_low + ((a_low * b_low) >> 32));
    a_high * b_high + carry + ((a_low * b_high + middle) >> 32)
}
