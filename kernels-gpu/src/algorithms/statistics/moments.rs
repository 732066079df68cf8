//! The mean and the variance, each in one pass and in `f64`.

use crate::iter::{Pipeline, Read};
use crate::reduce::{BLOCK, Grid, Plan, SHARED, fold::Interleaved};
use crate::{In, Number, Out, Shared, Thread, kernel};

/// Two floats whose sum is exactly `value`. An integer has `sign` as its top bit if it is signed, and else 0.
#[inline(always)]
fn exactly<T: Number>(value: T, sign: u64) -> (f64, f64) {
    if T::TYPE.is_float() {
        return (value.to_f64(), 0.0);
    }
    let raised = value.to_word() ^ sign;
    let low = if size_of::<T>() == 8 {
        raised as u32
    } else {
        0
    };
    (
        T::from_word(raised - u64::from(low)).to_f64() - sign as f64,
        low.into(),
    )
}

/// The mean of `len` values in all, from a sum that keeps its rounding errors. If that overflows, a
/// scaled sum stands in.
#[kernel(T = [f32, f64, u32, u64], block = BLOCK, min_blocks = 3)]
pub fn mean<T: Number>(
    thread: &Thread,
    input: In<T>,
    sign: u64,
    len: f64,
    result: Out<f64>,
    plan: Plan,
    scratch: Out<u64>,
    #[shared(SHARED)] shared: Shared<u32>,
) {
    /// 2 to the -64.
    const SCALE: f64 = 1.0 / (1u128 << 64) as f64;
    let terms = Read(input).map(|value| {
        let (high, low) = exactly(value, sign);
        [high, low, high * SCALE]
    });
    let add = |[a, a_error, a_scaled]: [f64; 3], [b, b_error, b_scaled]: [f64; 3]| {
        let sum = a + b;
        let from_b = sum - a;
        let error = (a - (sum - from_b)) + (b - from_b);
        [sum, a_error + (b_error + error), a_scaled + b_scaled]
    };
    let grid = Grid::new(thread, plan, scratch, shared);
    if let Some([sum, error, scaled]) = grid.reduce::<Interleaved, _, _>(terms, [0.0; 3], add) {
        let rough = (sum + error) / len;
        // What the division left over makes the mean of equal values that value.
        let mean = rough + (Number::mul_add(-rough, len, sum) + error) / len;
        result.set(
            0,
            if mean.is_finite() {
                mean
            } else {
                scaled / len / SCALE
            },
        );
    }
}

/// The sum of squared deviations over `divisor`, by Chan's merging of counts, means and variances.
///
/// Values are taken relative to `first[0]`, so a large offset costs no digits. They are also times
/// `scale`, a power of two below `1 / sqrt(len)`, so no part overflows unless the whole does.
#[kernel(T = [f32, f64, u32, u64], block = BLOCK, min_blocks = 3)]
pub fn variance<T: Number>(
    thread: &Thread,
    input: In<T>,
    first: In<T>,
    sign: u64,
    scale: f64,
    divisor: f64,
    result: Out<f64>,
    plan: Plan,
    scratch: Out<u64>,
    #[shared(SHARED)] shared: Shared<u32>,
) {
    let first = exactly(first.get(0), sign);
    let terms = Read(input).map(|value| {
        let (high, low) = exactly(value, sign);
        let deviation = (high * scale - first.0 * scale) + (low - first.1) * scale;
        // The variance of one value is 0, or NaN if it is not finite.
        [1.0, deviation, deviation * 0.0]
    });
    let merge = |a @ [a_count, a_mean, a_variance]: [f64; 3],
                 b @ [b_count, b_mean, b_variance]: [f64; 3]| {
        if a_count == 0.0 || b_count == 0.0 {
            return if a_count == 0.0 { b } else { a };
        }
        let (count, gap) = (a_count + b_count, b_mean - a_mean);
        let (a_share, b_share) = (a_count / count, b_count / count);
        let variance =
            a_variance * a_share + b_variance * b_share + (gap * a_share) * (gap * b_share);
        [count, a_mean + gap * b_share, variance]
    };
    let grid = Grid::new(thread, plan, scratch, shared);
    if let Some([count, _, variance]) = grid.reduce::<Interleaved, _, _>(terms, [0.0; 3], merge) {
        result.set(0, (variance + 0.0) * (count / divisor) / scale / scale);
    }
}
