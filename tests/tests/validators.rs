//! The CPU references and validators: they accept what is right, and catch what is not.

use host::cli::Values;
use host::reference::cpu::{self, Bounds};
use host::reference::{Cores, Element, validate};
use kernels_gpu::{NumberType, reduce};
use std::ops::Range;
use tests::random;

#[test]
fn a_wrong_and_an_unwritten_element_are_counted_and_the_first_is_shown() {
    let (a, b) = (vec![1.0f32; 200_000], vec![2.0; 200_000]);
    let mut c = vec![3.0; 200_000];
    assert!(validate::add(&a, &b, &c).verified());
    c[199_999] = f32::from_bits(u32::MAX);
    assert_eq!(validate::add(&a, &b, &c).first.unwrap().index, 199_999);
    c[70_000] = 3.0f32.next_up();
    assert_eq!(
        validate::add(&a, &b, &c).to_string(),
        "MISMATCH in 2 of 200000 elements; the first, at index 70000, is 3.0000002 but should be 3.0"
    );
}

#[test]
fn exact_results_tell_zeros_apart_but_not_nans() {
    assert!(!validate::equal(&[0.0], &[-0.0]).verified());
    assert!(validate::equal(&[f64::NAN], &[-f64::NAN]).verified());
    assert!(!validate::min(&[0.0, -0.0], 0.0).verified());
    assert!(validate::max(&[-0.0, 0.0, -0.0], 0.0).verified());
    for place in [0, 63, 64, 69_999] {
        let mut input = random::<f32>(70_000, 1);
        input[place] = f32::NAN;
        assert!(cpu::min(Cores::All, &input).unwrap().is_nan());
        assert!(cpu::max(Cores::One, &input).unwrap().is_nan());
    }
}

#[test]
fn the_reference_sum_does_not_stall() {
    let (ones, depth) = (vec![1.0f32; 1 << 25], reduce::depth::<f32>(1 << 25));
    assert_eq!(cpu::sum(Cores::One, &ones), 33_554_432.0);
    let stalled = validate::sum(&ones, 16_777_216.0, depth);
    assert_eq!(stalled.first.unwrap().expected, "33554432.0");
}

#[test]
fn the_bound_catches_a_dropped_element() {
    let ones = vec![1.0f32; 1 << 22];
    assert!(!validate::sum(&ones, 4_194_303.0, 100).verified());
    let input = Vec::from_iter(random::<f32>(1 << 16, 1).iter().map(|x| 1.5 + x / 2.0));
    let (total, depth) = (cpu::sum(Cores::One, &input), reduce::depth::<f32>(1 << 16));
    assert!(validate::sum(&input, total, depth).verified());
    assert!(!validate::sum(&input, total - 1.0, depth).verified());
    let pi = cpu::pi(Cores::All, 10_000);
    assert!(validate::pi(10_000, pi, 40).verified());
    assert!(!validate::pi(10_000, std::f64::consts::PI, 40).verified());
}

#[test]
fn the_f64_reference_is_more_precise_than_f64() {
    let verdict = validate::sum(&[1e30, 1.0, -1e30], 0.0, 2);
    assert_eq!(verdict.rounding.unwrap().error, 1.0);
    let x = 1.0 + f64::EPSILON;
    let error = validate::dot(&[x], &[x], x * x, 0).rounding.unwrap().error;
    assert_eq!(error, f64::EPSILON * f64::EPSILON);
}

#[test]
fn nan_infinity_and_overflow_are_accepted_only_where_they_can_arise() {
    let (nan, inf, max) = (f64::NAN, f64::INFINITY, f64::MAX);
    // Whether the sum may be 0, inf, -inf and NaN.
    let cases: [(&[f64], [bool; 4]); 8] = [
        (&[1.0, -1.0], [true, false, false, false]),
        (&[1.0, nan], [false, false, false, true]),
        (&[inf, -inf], [false, false, false, true]),
        (&[inf, -1.0], [false, true, false, false]),
        (&[max, max], [false, true, false, false]),
        (&[max / 2.0, -max / 2.0], [true, false, false, false]),
        (&[max, max, -max, -max], [true, true, true, true]),
        (&[-inf, max, max], [false, false, true, true]),
    ];
    for (input, allowed) in cases {
        let accepts = |actual| validate::sum(input, actual, 3).verified();
        assert_eq!([0.0, inf, -inf, nan].map(accepts), allowed, "{input:?}");
    }
    assert!(validate::sum(&[max, -max, max], max, 2).verified());
    assert_eq!(
        validate::sum(&[f32::MAX; 2], f32::INFINITY, 1).overflowed,
        1
    );
    assert!(validate::dot(&[1e300], &[1e300], inf, 0).verified());
    assert!(validate::dot(&[inf], &[0.0], nan, 0).verified());
}

#[test]
fn products_may_underflow_but_sums_of_subnormals_are_exact() {
    assert!(validate::dot(&[1e-30f32; 3], &[1e-30; 3], 0.0, 2).verified());
    assert!(validate::dot(&[1e-200; 3], &[1e-200; 3], 0.0, 2).verified());
    assert!(!validate::dot(&[1e-30f32; 3], &[1e-30; 3], 1e-40, 2).verified());
    let tiny = f32::from_bits(1);
    assert!(validate::sum(&[tiny; 3], 3.0 * tiny, 2).verified());
    assert!(!validate::sum(&[tiny; 3], 0.0, 2).verified());
}

#[test]
fn wrapping_is_noticed_exactly() {
    let outcome = |verdict: host::reference::Verdict| (verdict.verified(), verdict.overflowed);
    assert_eq!(
        outcome(validate::sum(&[i32::MAX, 1], i32::MIN, 0)),
        (true, 1)
    );
    assert_eq!(
        outcome(validate::sum(&[i32::MAX, 1, -1], i32::MAX, 0)),
        (true, 0)
    );
    assert_eq!(
        outcome(validate::dot(&[u64::MAX], &[u64::MAX], 1, 0)),
        (true, 1)
    );
    assert_eq!(
        outcome(validate::dot(&[1u64 << 32], &[1 << 32], 0, 0)),
        (true, 1)
    );
    assert_eq!(
        outcome(validate::dot(&[i64::MAX, -3, i64::MAX], &[9, 2, -9], -6, 0)),
        (true, 0)
    );
    assert_eq!(
        outcome(validate::add(&[1u32, 2], &[u32::MAX, 2], &[0, 4])),
        (true, 1)
    );
}

#[test]
fn order_and_length_matter() {
    let below_3 = Bounds {
        below: Some(3),
        above: None,
    };
    assert!(validate::select(&[2, 5, 1], below_3, &[2, 1]).verified());
    for wrong in [&[1, 2][..], &[2], &[2, 1, 1]] {
        assert!(!validate::select(&[2, 5, 1], below_3, wrong).verified());
    }
    assert!(validate::scan(&[1, 2, 3], true, &[0, 1, 3], 0).verified());
    assert!(!validate::scan(&[1, 2, 3], false, &[0, 1, 3], 0).verified());
    assert!(validate::sort(&[0.25, -0.5, 0.0, -0.0], &[-0.5, -0.0, 0.0, 0.25]).verified());
    assert!(!validate::sort(&[2, 1, 3], &[1, 2, 2]).verified());
    assert!(validate::transpose(&[1, 2, 3, 4, 5, 6], (2, 3), &[1, 4, 2, 5, 3, 6]).verified());
}

#[test]
fn one_wrong_element_of_a_large_product_is_found() {
    let (a, b, size) = (
        random::<f32>(700 * 600, 1),
        random(600 * 700, 2),
        (700, 600, 700),
    );
    let mut c = vec![0.0; 700 * 700];
    cpu::matmul(Cores::All, &a, &b, size, &mut c);
    c[123_456] += 0.05;
    let verdict = validate::matmul(&a, &b, size, &c, size.1);
    assert_eq!((verdict.checked, verdict.mismatches), (c.len(), 1));
    assert_eq!(verdict.first.unwrap().index, 123_456);
}

fn bin<T: Element>(x: T, range: Range<T>, bins: usize) -> Option<usize> {
    let mut counts = vec![0; bins];
    cpu::histogram(Cores::One, &[x], range, &mut counts);
    counts.iter().position(|count| *count == 1)
}

#[test]
fn bins_are_exact_at_their_edges() {
    // As an `f64`, 0.3 is just under three tenths and 0.1 is just over one.
    assert_eq!(bin(0.3, 0.0..1.0, 10), Some(2));
    assert_eq!(bin(0.1, 0.0..1.0, 10), Some(1));
    assert_eq!(bin(1.0f64.next_down(), 0.0..1.0, 10), Some(9));
    assert_eq!(
        [1.0, -0.0, f64::NAN].map(|x| bin(x, 0.0..1.0, 10)),
        [None, Some(0), None]
    );
    let (tiny, all) = (f64::from_bits(1), f64::MIN..f64::MAX);
    assert_eq!(
        [-tiny, 0.0].map(|x| bin(x, all.clone(), 2)),
        [Some(0), Some(1)]
    );
    assert_eq!(bin(2.0 * tiny, 0.0..3.0 * tiny, 3), Some(2));
    assert_eq!(bin(0.5, tiny..1.0, 2), Some(0));
    assert_eq!(
        [-1, 0].map(|x| bin(x, i64::MIN..i64::MAX, 2)),
        [Some(0), Some(1)]
    );
    assert_eq!(bin(u64::MAX / 3, 0..u64::MAX, 3), Some(1));
    assert_eq!(bin(u64::MAX / 3 - 1, 0..u64::MAX, 3), Some(0));

    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let (low, width, bins) = (rng.i64(-50..50), rng.i64(1..60), rng.usize(1..40));
        let (offset, unit) = (rng.i64(0..width), 2f64.powi(rng.i32(-1000..1000)));
        let [x, start, end] = [low + offset, low, low + width].map(|x| x as f64 * unit);
        assert_eq!(
            bin(x, start..end, bins),
            Some(offset as usize * bins / width as usize)
        );
    }
}

#[test]
fn random_data_depends_on_the_seed_and_the_index_alone() {
    let draw = |len, seed, input| Values::random(NumberType::F32, len, seed, input).unwrap();
    let long = draw(200_000, 1, 0);
    let long = long.as_slice::<f32>();
    assert_eq!(draw(70_000, 1, 0).as_slice::<f32>(), &long[..70_000]);
    assert_ne!(draw(9, 2, 0).as_slice::<f32>(), &long[..9]);
    assert_ne!(draw(9, 1, 1).as_slice::<f32>(), &long[..9]);
    assert!(long.iter().all(|x| (0.0..1.0).contains(x)));
    assert!((cpu::sum(Cores::One, long) / 2e5 - 0.5).abs() < 0.01);
}
