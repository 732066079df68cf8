//! The float functions, chosen by their place in a list.

use kernels_gpu::{Float, In, Number, Ordering, Out, Thread, kernel};

macro_rules! functions {
    (|$x:ident, $y:ident| $($name:ident: $value:expr,)*) => {
        /// The functions that [`apply`] knows.
        pub const NAMES: &[&str] = &[$(stringify!($name)),*];

        /// The function `NAMES[function]` of `x`, and of `y` if it takes two arguments.
        #[inline(always)]
        pub fn apply<T: Float>(function: usize, $x: T, $y: T) -> T {
            #[allow(non_camel_case_types)]
            enum Place { $($name),* }
            $(if function == Place::$name as usize { return $value; })*
            unreachable!()
        }
    };
}

functions! { |x, y|
    floor: x.floor(), ceil: x.ceil(), round: x.round(), round_ties_even: x.round_ties_even(),
    trunc: x.trunc(), fract: x.fract(), div_euclid: x.div_euclid(y), rem_euclid: x.rem_euclid(y),
    sqrt: x.sqrt(), cbrt: x.cbrt(), hypot: x.hypot(y),
    powi: x.powi(i32::from_f64(y.to_f64())), powf: x.powf(y),
    exp: x.exp(), exp2: x.exp2(), exp_m1: x.exp_m1(),
    ln: x.ln(), log: x.log(y), log2: x.log2(), log10: x.log10(), ln_1p: x.ln_1p(),
    sin: x.sin(), cos: x.cos(), tan: x.tan(), pair_sin: x.sin_cos().0, pair_cos: x.sin_cos().1,
    asin: x.asin(), acos: x.acos(), atan: x.atan(), atan2: x.atan2(y),
    sinh: x.sinh(), cosh: x.cosh(), tanh: x.tanh(),
    asinh: x.asinh(), acosh: x.acosh(), atanh: x.atanh(),
    erf: x.erf(), erfc: x.erfc(),
}

/// Applies a function to each pair.
#[kernel(T = [f32, f64])]
pub fn evaluate<T: Float>(thread: &Thread, function: usize, pairs: In<[T; 2]>, output: Out<T>) {
    for i in (thread.global_index()..output.len()).step_by(thread.grid_stride().x) {
        let [x, y] = pairs.get(i);
        output.set(i, apply(function, x, y));
    }
}

/// How many floats apart two are. It is the most possible if their signs differ or one alone is NaN.
pub fn steps<T: Float>(a: T, b: T) -> u32 {
    let (x, y) = (a.to_f64(), b.to_f64());
    match (x.is_nan(), y.is_nan()) {
        (true, true) => 0,
        (false, false) if x.is_sign_negative() == y.is_sign_negative() => {
            let distance = a.to_word().abs_diff(b.to_word());
            distance.try_into().unwrap_or(u32::MAX)
        }
        _ => u32::MAX,
    }
}

/// The error of `value` in thousandths of the last place of `exact`, or 0 if that is not finite.
fn milli_ulps(value: f32, exact: f64) -> u32 {
    if !(exact as f32).is_finite() {
        return 0;
    }
    let exponent = (exact.abs().max(f32::MIN_POSITIVE.into())).to_bits() >> 52;
    let per_ulp = f64::from_bits((2 * 1023 + 23 - exponent) << 52);
    u32::from_f64((f64::from(value) - exact).abs() * per_ulp * 1000.0)
}

/// Compares a function of every `stride`th `f32` with the same function in `f64`. Raises `worst[0]`
/// to the most steps from the rounded result, and `worst[1]` to the largest error in thousandths of
/// an ULP. Each is in the high half, above the bits of the argument.
#[kernel]
pub fn worst_errors(thread: &Thread, function: usize, stride: usize, worst: Out<u64>) {
    let (mut most_steps, mut most_ulps) = (0, 0);
    let first = thread.global_index() * stride;
    for bits in (first..1 << 32).step_by(thread.grid_stride().x * stride) {
        let x = f32::from_bits(bits as u32);
        let (value, exact) = (apply(function, x, x), apply(function, x.into(), 0.0));
        let tagged = |error: u32| u64::from(error) << 32 | bits as u64;
        most_steps = most_steps.max(tagged(steps(value, exact as f32)));
        most_ulps = most_ulps.max(tagged(milli_ulps(value, exact)));
    }
    worst.atomic_max(0, most_steps, Ordering::Relaxed);
    worst.atomic_max(1, most_ulps, Ordering::Relaxed);
}

/// The methods that are not `Float`'s, spelled as with `std`.
#[macro_export]
macro_rules! other_methods {
    ($x:expr, $y:expr) => {
        [
            $x.mul_add($y, $y),
            $x.abs(),
            $x.signum(),
            $x.copysign($y),
            $x.recip(),
            $x.to_degrees(),
            $x.to_radians(),
            $x.clamp(-0.5, 0.25),
            $x.min($y),
            $x.max($y),
            $x.floor(),
        ]
    };
}

/// Calls those methods on each concrete type.
#[kernel]
pub fn concrete(
    thread: &Thread,
    pairs: In<[f64; 2]>,
    singles: Out<[f32; 11]>,
    doubles: Out<[f64; 11]>,
) {
    let i = thread.global_index();
    let [x, y] = pairs.get(i);
    singles.set(i, other_methods!(x as f32, y as f32));
    doubles.set(i, other_methods!(x, y));
}
