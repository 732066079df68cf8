//! Histograms, against exact rational arithmetic.

use host::{Number, Stream, ops};
use kernels_gpu::histogram::Bins;
use num_bigint::BigInt;
use std::ops::Range;
use tests::*;

on_both!(
    bins_are_exact_at_every_edge,
    every_length_and_order_is_counted,
    bytes_are_counted,
    bad_bins_are_refused,
);
on_gpu!(histogram_reaches_past_2_to_the_32);

/// A finite value as a whole number of the smallest float, or of ones.
fn exact<T: Number>(value: T) -> BigInt {
    if !T::TYPE.is_float() {
        return value.to_string().parse().unwrap();
    }
    let bits = value.to_f64().abs().to_bits();
    let (exponent, fraction) = (bits >> 52, bits & ((1 << 52) - 1));
    let size = BigInt::from(fraction + (exponent.min(1) << 52)) << exponent.saturating_sub(1);
    if value < T::ZERO { -size } else { size }
}

fn check<T: Number>(stream: &Stream, data: &[T], range: Range<T>, bins: usize) -> Outcome {
    let (low, mut expected) = (exact(range.start), vec![0u64; bins]);
    let width = exact(range.end) - &low;
    for &value in data.iter().filter(|value| range.contains(value)) {
        expected[usize::try_from((exact(value) - &low) * bins / &width).unwrap()] += 1;
    }
    let offset = data.len() % 3;
    let (input, mut counts) = (upload_at(stream, offset, data)?, poisoned(stream, bins)?);
    ops::histogram(stream, input.slice(offset..)?, range.clone(), &mut counts)?;
    assert_same(
        &stream.download(&counts)?,
        &expected,
        (T::TYPE, range, data.len()),
    );
    Ok(())
}

fn bins_are_exact_at_every_edge(stream: &Stream) -> Outcome {
    fn check_edges<T: Number>(stream: &Stream, range: Range<T>, bins: usize) -> Outcome {
        let edges = Bins::new(range.clone(), bins)
            .unwrap()
            .edges()
            .step_by(bins / 300 + 1);
        let beside = |edge: T| {
            [-2i64, -1, 0, 1, 2].map(|step| T::from_word(edge.to_word().wrapping_add_signed(step)))
        };
        let mut data: Vec<_> = edges.chain([range.end]).flat_map(beside).collect();
        data.extend([
            T::LOWEST,
            T::HIGHEST,
            T::from_f64(f64::NAN),
            T::from_f64(-0.0),
        ]);
        check(stream, &[data, random(300, 1)].concat(), range, bins)
    }
    fn integers<T: Number>(stream: &Stream, bins: usize) -> Outcome {
        check_edges(stream, T::LOWEST..T::HIGHEST, bins)?;
        check_edges(stream, T::ONE..T::from_f64(1000.0), bins)
    }
    for bins in [1, 3, 256, 1000, 16_385] {
        for range in [
            0.0..1.0,
            -0.1..0.7,
            1.0..1.00001,
            -1e-42..3e-41,
            1e-30..1e30,
            f32::MIN..f32::MAX,
        ] {
            check_edges(stream, range, bins)?;
        }
        for range in [
            0.0..1.0,
            -0.1..0.7,
            1.0..1.0 + 1e-14,
            -1e-320..3e-319,
            -1e-300..1e300,
            f64::MIN..f64::MAX,
        ] {
            check_edges(stream, range, bins)?;
        }
        [
            integers::<i32>,
            integers::<u32>,
            integers::<i64>,
            integers::<u64>,
        ]
        .iter()
        .try_for_each(|check| check(stream, bins))?;
    }
    check_edges(stream, -0.3f32..0.9, 16_384)?;
    check_edges(stream, -0.3f32..0.9, 1 << 20)
}

fn every_length_and_order_is_counted(stream: &Stream) -> Outcome {
    for n in around(&[2048, 4096, 5 * 4096]) {
        check(stream, &random::<f32>(n, 2), -0.5..1.0, 100)?;
    }
    let sorted: Vec<u32> = (0..40_000).collect();
    for bins in [7, 20_000] {
        check(stream, &sorted, 10..39_000, bins)?;
        check(
            stream,
            &sorted.iter().rev().copied().collect::<Vec<_>>(),
            10..39_000,
            bins,
        )?;
        check(stream, &vec![77i64; 40_000], 0..100, bins)?;
    }
    Ok(())
}

#[test]
fn every_schedule_is_clean() -> Outcome {
    let data = random::<u64>(36_000, 3);
    schedules(6).try_for_each(|stream| {
        [40, 17_000]
            .into_iter()
            .try_for_each(|bins| check(&stream, &data, 0..u64::MAX, bins))
    })
}

fn bytes_are_counted(stream: &Stream) -> Outcome {
    let bytes: Vec<u8> = random::<u32>(40_003, 4)
        .iter()
        .map(|&word| word as u8)
        .collect();
    let input = stream.upload(&bytes)?;
    for (range, bins, offset) in [
        (0..256, 256, 0),
        (10..200, 7, 1),
        (3..5, 70_000, 0),
        (0..256, 1, 40_003),
    ] {
        let mut expected = vec![0u64; bins];
        for byte in bytes[offset..]
            .iter()
            .map(|&byte| u16::from(byte))
            .filter(|byte| range.contains(byte))
        {
            expected[usize::from(byte - range.start) * bins / range.len()] += 1;
        }
        let mut counts = poisoned(stream, bins)?;
        ops::histogram_bytes(stream, input.slice(offset..)?, range, &mut counts)?;
        assert_same(&stream.download(&counts)?, &expected, bins);
    }
    Ok(())
}

fn bad_bins_are_refused(stream: &Stream) -> Outcome {
    let input = stream.zeros::<f32>(1)?;
    let refusal = |range, bins| {
        host::Result::<_>::Ok(error_text(ops::histogram(
            stream,
            &input,
            range,
            &mut stream.zeros(bins)?,
        )))
    };
    assert_eq!(
        refusal(0.0..1.0, 0)?,
        "a histogram has from 1 to 1048576 bins, not 0"
    );
    assert!(refusal(0.0..1.0, (1 << 20) + 1)?.ends_with("not 1048577"));
    for range in [
        1.0..1.0,
        2.0..1.0,
        0.0..f32::INFINITY,
        f32::NAN..1.0,
        0.0..f32::NAN,
    ] {
        assert!(refusal(range, 4)?.contains("must be finite and not empty"));
    }
    Ok(())
}

fn histogram_reaches_past_2_to_the_32(stream: &Stream) -> Outcome {
    let (_alone, n) = (whole_gpu(), (1 << 32) + 5);
    let mut input = stream.zeros::<u32>(n)?;
    stream.write(&[1], input.slice_mut(n - 1..)?)?;
    for bins in [2, 1 << 20] {
        let mut counts = poisoned(stream, bins)?;
        ops::histogram(stream, &input, 0..bins as u32, &mut counts)?;
        assert_eq!(stream.download(counts.slice(..2)?)?, [n as u64 - 1, 1]);
    }
    let mut counts = poisoned(stream, 2)?;
    ops::histogram_bytes(stream, input.as_slice().cast()?, 0..2, &mut counts)?;
    assert_eq!(stream.download(&counts)?, [4 * n as u64 - 1, 1]);
    Ok(())
}
