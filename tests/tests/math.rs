//! The float functions: their error bounds, their special values, and their bits on each device.

use host::{Shape, Stream};
use kernels_gpu::Float;
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, LN_2, SQRT_2};
use test_kernels::math::{NAMES, apply, concrete, evaluate, steps, worst_errors};
use test_kernels::other_methods;
use tests::{Outcome, assert_same, on_both, on_gpu, poisoned, random};

on_both!(
    kernels_give_the_bits_of_the_cpu,
    a_sample_of_f32_is_within_the_bounds,
    the_other_methods_work_on_concrete_types,
);
on_gpu!(
    every_f32_is_within_the_bounds,
    millions_of_results_have_the_bits_of_the_cpu
);

/// A function that is not exact.
struct Bounded {
    name: &'static str,
    arguments: usize,
    /// The most steps from the correctly rounded result in `f32` and `f64`, as CUDA documents them.
    bounds: [u32; 2],
    /// Correctly rounded, which `std` is not.
    reference: fn(f64, f64) -> f64,
    std: fn(f64, f64) -> f64,
}

macro_rules! bounded {
    (|$x:ident, $y:ident| $($name:ident $arguments:tt $bounds:expr, $reference:ident, $std:path;)*) => {
        [$(Bounded {
            name: stringify!($name),
            arguments: bounded!(@count $arguments),
            bounds: $bounds,
            reference: |$x, #[allow(unused_variables)] $y| pxfm::$reference $arguments,
            std: |$x, #[allow(unused_variables)] $y| $std $arguments,
        }),*]
    };
    (@count ($($argument:ident),*)) => { [$(stringify!($argument)),*].len() };
}

const BOUNDED: [Bounded; 25] = bounded! { |x, y|
    cbrt(x) [1, 1], f_cbrt, f64::cbrt;
    hypot(x, y) [3, 2], f_hypot, f64::hypot;
    powf(x, y) [4, 2], f_pow, f64::powf;
    exp(x) [2, 1], f_exp, f64::exp;
    exp2(x) [2, 1], f_exp2, f64::exp2;
    exp_m1(x) [1, 1], f_expm1, f64::exp_m1;
    ln(x) [1, 1], f_log, f64::ln;
    log2(x) [1, 1], f_log2, f64::log2;
    log10(x) [2, 1], f_log10, f64::log10;
    ln_1p(x) [1, 1], f_log1p, f64::ln_1p;
    sin(x) [2, 2], f_sin, f64::sin;
    cos(x) [2, 2], f_cos, f64::cos;
    tan(x) [4, 2], f_tan, f64::tan;
    asin(x) [2, 2], f_asin, f64::asin;
    acos(x) [2, 2], f_acos, f64::acos;
    atan(x) [2, 2], f_atan, f64::atan;
    atan2(x, y) [3, 2], f_atan2, f64::atan2;
    sinh(x) [3, 2], f_sinh, f64::sinh;
    cosh(x) [2, 1], f_cosh, f64::cosh;
    tanh(x) [2, 1], f_tanh, f64::tanh;
    asinh(x) [3, 3], f_asinh, f64::asinh;
    acosh(x) [4, 3], f_acosh, f64::acosh;
    atanh(x) [3, 2], f_atanh, f64::atanh;
    erf(x) [2, 2], f_erf, pxfm::f_erf;
    erfc(x) [4, 5], f_erfc, pxfm::f_erfc;
};

fn place(name: &str) -> usize {
    NAMES.iter().position(|known| *known == name).unwrap()
}

fn is_double<T>() -> bool {
    size_of::<T>() == 8
}

fn with_both_signs<T: Float>(sizes: impl IntoIterator<Item = T>) -> Vec<T> {
    sizes.into_iter().flat_map(|size| [size, -size]).collect()
}

fn all_pairs<T: Float>(values: &[T]) -> Vec<[T; 2]> {
    let row = |&x| values.iter().map(move |&y| [x, y]);
    values.iter().flat_map(row).collect()
}

fn special<T: Float>() -> Vec<T> {
    with_both_signs([0.0, 0.5, 1.0, 2.0, 3.0, f64::INFINITY, f64::NAN].map(T::from_f64))
}

/// The floats around each place where a format ends, a method changes or a result leaves its range.
fn edges<T: Float>() -> Vec<T> {
    let formats = [
        5e-324,
        f64::MIN_POSITIVE,
        f64::MAX,
        1.4e-45,
        f32::MIN_POSITIVE.into(),
        f32::MAX.into(),
    ];
    let wholes = [
        0.5,
        1.0,
        1.5,
        2.0,
        2.5,
        2f64.powi(23),
        2f64.powi(24),
        2f64.powi(52),
        2f64.powi(53),
    ];
    let methods = [
        LN_2 / 4.0,
        LN_2 / 2.0,
        FRAC_1_SQRT_2,
        SQRT_2,
        4.0,
        6.0,
        9.25,
        10.125,
        20.0,
        27.25,
        42.0,
        86.0,
        125.0,
        129.0,
        707.0,
        1021.0,
        1e5,
        1e9,
        2e9,
    ];
    // The last two are the nearest to a multiple of π / 2 in each format.
    let angles = [
        FRAC_PI_4,
        FRAC_PI_2,
        2.0 * FRAC_PI_2,
        16367173.0 * 2f64.powi(72),
        6381956970095103.0 * 2f64.powi(797),
    ];
    let exponents = [
        126.0, 128.0, 129.0, 149.0, 150.0, 1022.0, 1024.0, 1025.0, 1074.0, 1075.0,
    ];
    let logarithms = exponents.map(|exponent| exponent * LN_2);
    let centres = [
        &formats[..],
        &wholes,
        &methods,
        &angles,
        &exponents,
        &logarithms,
    ]
    .concat();
    let around = |centre| {
        let word = T::from_f64(centre).to_word();
        (word.saturating_sub(1)..=word + 1).map(T::from_word)
    };
    [
        special(),
        with_both_signs(centres.into_iter().flat_map(around)),
    ]
    .concat()
}

/// Seeded pairs: any bits, ordinary sizes, values near one, and powers that nearly leave the range.
fn samples<T: Float>(count: usize) -> Vec<[T; 2]> {
    let (digits, widest) = if is_double::<T>() {
        (53.0, 750.0)
    } else {
        (24.0, 105.0)
    };
    let mut rng = fastrand::Rng::with_seed(1);
    let one = |rng: &mut fastrand::Rng| {
        let signed = (rng.f64() - 0.5 + rng.f64() * f64::EPSILON) * 2.0;
        T::from_f64(match rng.u8(0..7) {
            0 => return T::from_word(rng.u64(..)),
            1 => signed,
            2 => signed * 4.0,
            3 => signed * 30.0,
            4 => signed * widest * 1.5,
            5 => (1.0 + signed * (-digits * rng.f64()).exp2()).copysign(rng.f64() - 0.25),
            _ => signed * (rng.f64() * 80.0 - 40.0).exp2(),
        })
    };
    let pair = |_| {
        let x = one(&mut rng);
        let power = (rng.f64() * 2.0 - 1.0) * widest / x.to_f64().abs().ln();
        match rng.u8(0..4) {
            0 => [x, T::from_f64(power)],
            1 => [x, T::from_f64(power.round())],
            _ => [x, one(&mut rng)],
        }
    };
    (0..count).map(pair).collect()
}

/// Each edge with each special value, either way round, and `count` samples.
fn cases<T: Float>(count: usize) -> Vec<[T; 2]> {
    let mixed = |x| special().into_iter().flat_map(move |y| [[x, y], [y, x]]);
    edges()
        .into_iter()
        .flat_map(mixed)
        .chain(samples(count))
        .collect()
}

#[test]
fn each_function_is_within_its_bound() {
    fn check<T: Float>() {
        let pairs = [all_pairs(&edges::<T>()), samples(100_000)].concat();
        for function in BOUNDED {
            let (name, place) = (function.name, place(function.name));
            for &[x, y] in &pairs {
                let value = apply(place, x, y);
                let rounded = T::from_f64((function.reference)(x.to_f64(), y.to_f64()));
                assert!(
                    steps(value, rounded) <= function.bounds[usize::from(is_double::<T>())],
                    "{} {name} of {x:?}, {y:?} is {value:?}, not {rounded:?}",
                    T::TYPE
                );
            }
        }
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn special_values_are_those_of_std() {
    fn check<T: Float>() {
        let is_special = |value: f64| value == 0.0 || !value.is_finite();
        for function in BOUNDED {
            for pair in all_pairs(&special::<T>()) {
                let [x, y] = pair.map(T::to_f64);
                let expected = (function.std)(x, y);
                let has_special = [x, y][..function.arguments]
                    .iter()
                    .any(|&it| is_special(it));
                if has_special || is_special(expected) || expected.abs() == 1.0 {
                    let value = apply(place(function.name), pair[0], pair[1]);
                    assert_same(&[value], &[T::from_f64(expected)], (function.name, pair));
                }
            }
        }
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn the_exact_functions_are_those_of_std() {
    macro_rules! check {
        ($ty:ty, |$x:ident, $y:ident| $($name:ident($($argument:ident)?))*) => {
            for [$x, $y] in cases::<$ty>(20_000) {$(
                let (value, expected) = (Float::$name($x $(, $argument)?), <$ty>::$name($x $(, $argument)?));
                assert_same(&[value], &[expected], (stringify!($name), $x, $y));
            )*}
        };
        ($($ty:ty),*) => {$(
            check!($ty, |x, y| floor() ceil() round() round_ties_even() trunc() fract() sqrt()
                div_euclid(y) rem_euclid(y));
        )*};
    }
    check!(f32, f64);
}

#[test]
fn derived_functions_follow_their_definitions() {
    fn check<T: Float>() {
        for [x, y] in cases::<T>(20_000) {
            let (sine, cosine) = x.sin_cos();
            let expected = [x.sin(), x.cos(), x.ln() / y.ln()];
            assert_same(&[sine, cosine, x.log(y)], &expected, (x, y));
        }
        let bases = [
            special(),
            random::<T>(100, 2).into_iter().map(T::exp2).collect(),
        ]
        .concat();
        for (x, n) in bases
            .into_iter()
            .flat_map(|x| (-40..=40).map(move |n| (x, n)))
        {
            let rounded = T::from_f64(pxfm::f_pow(x.to_f64(), f64::from(n)));
            assert!(
                steps(x.powi(n), rounded) <= i32::unsigned_abs(n),
                "{x:?}^{n}"
            );
        }
        assert_same(
            &[(-T::ONE).powi(i32::MIN), (-T::ONE).powi(i32::MAX)],
            &[T::ONE, -T::ONE],
            "powi",
        );
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn whole_results_are_exact() {
    fn check<T: Float>() {
        for n in -126..128 {
            let [power, n] = [2f64.powi(n), n.into()].map(T::from_f64);
            let values = [
                n.exp2(),
                T::from_f64(2.0).powf(n),
                power.log2(),
                (n * n * n).cbrt(),
            ];
            assert_same(&values, &[power, power, n, n], n);
        }
        for n in 0..=10 {
            let [power, n] = [10f64.powi(n), n.into()].map(T::from_f64);
            assert_same(&[power.log10(), T::from_f64(10.0).powf(n)], &[n, power], n);
        }
    }
    check::<f32>();
    check::<f64>();
}

fn compare_bits<T: Float>(stream: &Stream, count: usize, shape: Shape) -> Outcome {
    let pairs = cases::<T>(count);
    let input = stream.upload(&pairs)?;
    for (place, name) in NAMES.iter().enumerate() {
        let mut output = poisoned::<T>(stream, pairs.len())?;
        stream.launch(evaluate::kernel(), shape, (place, &input, &mut output))?;
        for (&[x, y], value) in pairs.iter().zip(stream.download(&output)?) {
            assert_same(&[value], &[apply(place, x, y)], (name, x, y));
        }
    }
    Ok(())
}

fn kernels_give_the_bits_of_the_cpu(stream: &Stream) -> Outcome {
    compare_bits::<f32>(stream, 2000, Shape::new(2, 32))?;
    compare_bits::<f64>(stream, 2000, Shape::new(2, 32))
}

fn millions_of_results_have_the_bits_of_the_cpu(stream: &Stream) -> Outcome {
    compare_bits::<f32>(stream, 1 << 21, Shape::new(1024, 256))?;
    compare_bits::<f64>(stream, 1 << 21, Shape::new(1024, 256))
}

/// Checks each function of one argument on every `stride`th `f32`, and prints its largest error.
fn sweep(stream: &Stream, stride: usize, shape: Shape) -> Outcome {
    let exact = [
        "floor",
        "ceil",
        "round",
        "round_ties_even",
        "trunc",
        "fract",
        "sqrt",
    ]
    .map(|name| (name, 0));
    let unary = BOUNDED.iter().filter(|function| function.arguments == 1);
    for (name, bound) in unary
        .map(|function| (function.name, function.bounds[0]))
        .chain(exact)
    {
        let mut worst = stream.upload(&[0u64; 2])?;
        stream.launch(
            worst_errors::kernel(),
            shape,
            (place(name), stride, &mut worst),
        )?;
        let worst = stream.download(&worst)?;
        let [(steps, x), (error, at)] =
            [0, 1].map(|i| ((worst[i] >> 32) as u32, f32::from_bits(worst[i] as u32)));
        println!("{name}: {:.3} ULP at {at:e}", f64::from(error) / 1000.0);
        assert!(steps <= bound, "{name} of {x:e} is {steps} steps off");
        assert!(
            bound == 0 || error >= 490,
            "the sweep of {name} saw no rounding"
        );
    }
    Ok(())
}

fn a_sample_of_f32_is_within_the_bounds(stream: &Stream) -> Outcome {
    sweep(stream, 16_411, Shape::new(2, 32))
}

fn every_f32_is_within_the_bounds(stream: &Stream) -> Outcome {
    sweep(stream, 1, Shape::new(4096, 256))
}

fn the_other_methods_work_on_concrete_types(stream: &Stream) -> Outcome {
    let mut pairs = all_pairs(&[special(), random::<f64>(6, 3)].concat());
    // `min` and `max` may return either of two zeros.
    pairs.retain(|&pair| pair != [0.0; 2]);
    let mut singles = poisoned(stream, pairs.len())?;
    let mut doubles = poisoned(stream, pairs.len())?;
    let arguments = (&stream.upload(&pairs)?, &mut singles, &mut doubles);
    stream.launch(concrete::kernel(), Shape::new(pairs.len(), 1), arguments)?;
    let (singles, doubles) = (stream.download(&singles)?, stream.download(&doubles)?);
    for (i, &[x, y]) in pairs.iter().enumerate() {
        assert_same(&singles[i], &other_methods!(x as f32, y as f32), (x, y));
        assert_same(&doubles[i], &other_methods!(x, y), (x, y));
    }
    Ok(())
}
