//! Sum, min, max, dot and integrals.

use host::{Buffer, Device, Number, Stream, ops};
use kernels_gpu::reduce::{Plan, depth};
use test_kernels::operators;
use tests::*;

on_both!(
    reductions_match_the_cpu,
    float_sums_stay_within_their_bound,
    min_and_max_order_special_values,
    empty_input_is_zero_or_an_error,
    bits_depend_on_neither_device_nor_alignment,
    integrals_follow_the_midpoint_rule,
    a_wide_total_of_narrow_elements_works,
);
on_gpu!(
    sums_are_exact_and_repeat_large,
    reductions_reach_past_2_to_the_32
);

/// The sum, dot product with itself, minimum and maximum of `data`, placed at `offset`.
fn totals<T: Number>(stream: &Stream, data: &[T], offset: usize) -> host::Result<[T; 4]> {
    let (shifted, aligned) = (upload_at(stream, offset, data)?, stream.upload(data)?);
    let input = shifted.slice(offset..)?;
    Ok([
        scalar(stream, |total| ops::sum(stream, input, total))?,
        scalar(stream, |total| ops::dot(stream, &aligned, input, total))?,
        scalar(stream, |total| ops::min(stream, input, total))?,
        scalar(stream, |total| ops::max(stream, input, total))?,
    ])
}

fn check_exact<T: Number>(stream: &Stream, n: usize) -> Outcome {
    let mut data = random::<T>(n, n as u64);
    if T::TYPE.is_float() {
        // Small whole numbers add up exactly in any order.
        data.iter_mut()
            .for_each(|x| *x = T::from_f64((x.to_f64() * 9.0).floor()));
    }
    let values = || data.iter().copied();
    let expected = [
        values().fold(T::ZERO, T::wrapping_add),
        values()
            .map(|x| x.wrapping_mul(x))
            .fold(T::ZERO, T::wrapping_add),
        values().fold(data[0], |a, b| if b < a { b } else { a }),
        values().fold(data[0], |a, b| if b > a { b } else { a }),
    ];
    assert_same(&totals(stream, &data, n % 3)?, &expected, n);
    Ok(())
}

fn reductions_match_the_cpu(stream: &Stream) -> Outcome {
    for &n in &around(&[32, 1024, 2048, 4096, 3 * 4096])[1..] {
        for_each_type!(check_exact(stream, n));
    }
    Ok(())
}

#[test]
fn every_schedule_is_clean() -> Outcome {
    schedules(12).try_for_each(|stream| check_exact::<u64>(&stream, 21_000))
}

fn float_sums_stay_within_their_bound(stream: &Stream) -> Outcome {
    let data: Vec<f32> = random::<f32>(200_003, 1).iter().map(|x| x.abs()).collect();
    let exact: f64 = data.iter().map(|&x| f64::from(x)).sum();
    let sum = scalar(stream, |total| {
        ops::sum(stream, &stream.upload(&data)?, total)
    })?;
    let bound = depth::<f32>(data.len()) as f64 * f64::from(f32::EPSILON) / 2.0 * exact;
    assert!(
        (f64::from(sum) - exact).abs() <= bound,
        "{sum} against {exact}"
    );
    Ok(())
}

fn min_and_max_order_special_values(stream: &Stream) -> Outcome {
    fn check<T: Number>(stream: &Stream, data: &[f64], expected: [f64; 2]) -> Outcome {
        let data: Vec<_> = data.iter().map(|&x| T::from_f64(x)).collect();
        assert_same(
            &totals(stream, &data, 0)?[2..],
            &expected.map(T::from_f64),
            &data,
        );
        Ok(())
    }
    let (nan, infinity) = (f64::NAN, f64::INFINITY);
    for (data, expected) in [
        (&[1.0, 2.0, nan][..], [nan; 2]),
        (&[1.0, nan, 2.0], [nan; 2]),
        (&[nan, 2.0, 1.0], [nan; 2]),
        (&[infinity; 10], [infinity; 2]),
        (&[-infinity; 10], [-infinity; 2]),
        (&[0.0, -0.0], [-0.0, 0.0]),
        (&[-0.0, 0.0], [-0.0, 0.0]),
        (&[7.0], [7.0; 2]),
    ] {
        check::<f32>(stream, data, expected)?;
        check::<f64>(stream, data, expected)?;
    }
    Ok(())
}

fn empty_input_is_zero_or_an_error(stream: &Stream) -> Outcome {
    let (empty, mut total) = (stream.zeros::<f32>(0)?, poisoned(stream, 1)?);
    assert_same(
        &[scalar(stream, |total| ops::sum(stream, &empty, total))?],
        &[0.0],
        "sum",
    );
    assert_same(
        &[scalar(stream, |total| {
            ops::dot(stream, &empty, &empty, total)
        })?],
        &[0.0],
        "dot",
    );
    assert_eq!(
        error_text(ops::min(stream, &empty, &mut total)),
        "an empty input has no minimum"
    );
    assert!(
        error_text(ops::sum(stream, &total, &mut stream.zeros(2)?)).contains("unequal lengths")
    );
    assert_eq!(totals(stream, &[7], 0)?, [7, 49, 7, 7]);
    Ok(())
}

fn mixed_magnitudes<T: Number>(n: usize) -> Vec<T> {
    let scale = |(i, x): (usize, f64)| T::from_f64(x * 10f64.powi(i as i32 % 13 - 6));
    random::<f64>(n, 2)
        .into_iter()
        .enumerate()
        .map(scale)
        .collect()
}

fn bits_depend_on_neither_device_nor_alignment(stream: &Stream) -> Outcome {
    fn check<T: Number>(stream: &Stream, emulator: &Stream, n: usize) -> Outcome {
        let data = mixed_magnitudes::<T>(n);
        let expected = totals(emulator, &data, 0)?;
        for offset in 0..4 {
            assert_same(&totals(stream, &data, offset)?, &expected, offset);
        }
        Ok(())
    }
    let emulator = Device::emulator_with(Default::default()).stream()?;
    check::<f32>(stream, &emulator, 70_001)?;
    check::<f64>(stream, &emulator, 30_001)?;
    let pi = |stream: &Stream| scalar(stream, |total| ops::pi(stream, 50_001, total));
    assert_eq!(pi(stream)?, pi(&emulator)?);
    Ok(())
}

fn integrals_follow_the_midpoint_rule(stream: &Stream) -> Outcome {
    let pi = |steps| scalar(stream, |total| ops::pi(stream, steps, total));
    assert_eq!(format!("{:.14}", pi(10_000)?), "3.14159265442313");
    assert_eq!(pi(1)?, 3.2);
    assert_eq!(
        error_text(pi(0)),
        "an integral takes from 1 to 2^52 steps, not 0"
    );
    let area = |interval| {
        scalar(stream, |total| {
            ops::integrate_with(stream, operators::parabola::kernel(), interval, 4096, total)
        })
    };
    // The rule falls short by (b - a) h² / 12, and all of it is exact in binary.
    assert_eq!(area(-1.0..2.0)?, 3.0 - 0.25 * (3.0f64 / 4096.0).powi(2));
    assert!(error_text(area(0.0..f64::INFINITY)).contains("not finite"));
    Ok(())
}

fn a_wide_total_of_narrow_elements_works(stream: &Stream) -> Outcome {
    let bytes: Vec<u8> = random::<u32>(50_001, 3)
        .iter()
        .map(|&word| word as u8)
        .collect();
    let input = stream.upload(&bytes)?;
    let moments = scalar(stream, |total| {
        ops::reduce_with(stream, operators::moments::kernel(), &input, total)
    })?;
    assert_eq!(
        moments,
        [0, 1, 2].map(|power| bytes.iter().map(|&x| u64::from(x).pow(power)).sum::<u64>())
    );
    Ok(())
}

#[test]
fn scratch_stays_under_a_mebibyte() {
    for len in [0, 1 << 20, (1 << 32) + 1, 1 << 40, 1 << 52] {
        assert!(
            8 * Plan::new::<f64>(len).scratch_len::<[u64; 3]>() < 1 << 20,
            "{len}"
        );
    }
}

fn sums_are_exact_and_repeat_large(stream: &Stream) -> Outcome {
    let ones = stream.upload(&vec![1f32; 1 << 25])?;
    assert_eq!(
        scalar(stream, |total| ops::sum(stream, &ones, total))?,
        33_554_432.0
    );
    check_exact::<u32>(stream, (1 << 25) + 4099)?;
    let mixed = stream.upload(&mixed_magnitudes::<f32>(1 << 20))?;
    let dot = |total: &mut Buffer<f32>| ops::dot(stream, &mixed, &mixed, total);
    let first = scalar(stream, dot)?;
    for _ in 0..100 {
        assert_eq!(scalar(stream, dot)?, first);
    }
    Ok(())
}

fn reductions_reach_past_2_to_the_32(stream: &Stream) -> Outcome {
    let _alone = whole_gpu();
    for n in [(1 << 31) + 1, (1 << 32) + 1] {
        let mut data = stream.zeros::<f32>(n)?;
        stream.write(&[1.0], data.slice_mut(..1)?)?;
        stream.write(&[2.0], data.slice_mut(n - 1..)?)?;
        assert_eq!(scalar(stream, |total| ops::sum(stream, &data, total))?, 3.0);
        assert_eq!(scalar(stream, |total| ops::max(stream, &data, total))?, 2.0);
        assert_eq!(
            scalar(stream, |total| ops::dot(stream, &data, &data, total))?,
            5.0
        );
    }
    let pi = scalar(stream, |total| ops::pi(stream, (1 << 32) + 1, total))?;
    assert!((pi - std::f64::consts::PI).abs() < 1e-14, "{pi}");
    Ok(())
}
