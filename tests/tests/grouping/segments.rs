//! Reductions, scans and sorts within segments, and sums along a matrix's sides.

use crate::{REDUCTIONS, keys, lengths, offsets, reduce, skews, small};
use host::ops::{self, Mode, Order, Reduction};
use host::reference::Element;
use host::{Device, Number, Stream};
use tests::*;

on_both!(
    segments_of_any_skew_are_reduced,
    segments_of_any_skew_are_scanned,
    segments_of_any_skew_are_sorted,
    every_type_has_its_segments,
    rows_and_columns_are_summed,
    bad_offsets_are_named_and_lose_nothing,
    a_first_offset_need_not_be_zero
);
on_gpu!(float_sums_have_the_bits_of_the_emulator);

fn ranges(offsets: &[u32]) -> impl Iterator<Item = std::ops::Range<usize>> {
    offsets
        .windows(2)
        .map(|ends| ends[0] as usize..ends[1] as usize)
}

fn check_reduce<T: Number>(
    stream: &Stream,
    reduction: Reduction,
    values: &[T],
    offsets: &[u32],
) -> Outcome {
    let (at, expected) = (
        offsets.len() % 2,
        Vec::from_iter(
            ranges(offsets).map(|range| reduce(reduction, values[range].iter().copied())),
        ),
    );
    let (input, mut totals) = (
        upload_at(stream, at, values)?,
        poisoned(stream, expected.len())?,
    );
    ops::segmented_reduce(
        stream,
        reduction,
        input.slice(at..)?,
        &stream.upload(offsets)?,
        &mut totals,
    )?;
    assert_same(
        &stream.download(&totals)?,
        &expected,
        (reduction, values.len(), offsets.len()),
    );
    Ok(())
}

fn check_scan<T: Number>(stream: &Stream, mode: Mode, values: &[T], offsets: &[u32]) -> Outcome {
    let mut expected = Vec::new();
    for range in ranges(&[&[0], offsets, &[values.len() as u32]].concat()) {
        let mut total = T::ZERO;
        for &value in &values[range] {
            let before = total;
            total = total.wrapping_add(value);
            expected.push(if mode == Mode::INCLUSIVE {
                total
            } else {
                before
            });
        }
    }
    let wide = Vec::from_iter(offsets.iter().map(|&offset| u64::from(offset)));
    assert_same(
        &stream.device().segmented_scan(mode, values, &wide)?,
        &expected,
        (mode, values.len(), offsets.len()),
    );
    Ok(())
}

fn check_sort<K: Element, V: Number>(
    stream: &Stream,
    len: usize,
    offsets: &[u32],
    order: Order,
) -> Outcome {
    let (mut keys, mut values) = (
        keys::<K>(len, 2),
        Vec::from_iter((0..len).map(|i| V::from_word(i as u64))),
    );
    let (mut alone, mut pairs) = (
        keys.clone(),
        Vec::from_iter(keys.iter().copied().zip(values.iter().copied())),
    );
    for range in ranges(offsets) {
        pairs[range].sort_by(|a, b| {
            if order == Order::Ascending {
                a.0.order(&b.0)
            } else {
                b.0.order(&a.0)
            }
        });
    }
    stream.device().segmented_sort(&mut alone, offsets, order)?;
    stream
        .device()
        .segmented_sort_pairs(&mut keys, &mut values, offsets, order)?;
    let (expected_keys, expected_values): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    assert_same(&alone, &expected_keys, (len, offsets.len()));
    assert_same(&keys, &expected_keys, (len, offsets.len()));
    assert_same(&values, &expected_values, (len, offsets.len()));
    Ok(())
}

fn segments_of_any_skew_are_reduced(stream: &Stream) -> Outcome {
    for len in lengths(stream) {
        (skews(len).iter()).try_for_each(|offsets| {
            check_reduce::<u32>(stream, Reduction::Sum, &random(len, 1), offsets)
        })?;
    }
    Ok(())
}

fn segments_of_any_skew_are_scanned(stream: &Stream) -> Outcome {
    for len in lengths(stream) {
        for (offsets, mode) in skews(len)
            .iter()
            .zip([Mode::INCLUSIVE, Mode::EXCLUSIVE].repeat(3))
        {
            check_scan::<i32>(stream, mode, &random(len, 1), offsets)?;
        }
    }
    Ok(())
}

fn segments_of_any_skew_are_sorted(stream: &Stream) -> Outcome {
    for len in lengths(stream).into_iter().filter(|&len| len != 7168) {
        (skews(len).iter()).try_for_each(|offsets| {
            check_sort::<f32, u32>(stream, len, offsets, Order::Ascending)
        })?;
    }
    // The longest segment decides how many rounds a tile takes.
    for longest in [12, 13, 18, 19, 35, 36, 600] {
        let offsets = offsets(2500, |rng| longest - rng.usize(..2));
        check_sort::<u32, u32>(stream, 2500, &offsets, Order::Ascending)?;
    }
    Ok(())
}

fn every_type_has_its_segments(stream: &Stream) -> Outcome {
    fn check<T: Element>(stream: &Stream) -> Outcome {
        let len = if stream.device().is_gpu() {
            100_001
        } else {
            6001
        };
        let offsets = offsets(len, |rng| {
            rng.usize(..40) * usize::from(rng.bool()) * rng.usize(..40)
        });
        (REDUCTIONS.into_iter()).try_for_each(|reduction| {
            check_reduce::<T>(stream, reduction, &small(len, 3), &offsets)
        })?;
        check_scan::<T>(stream, Mode::EXCLUSIVE, &small(len, 3), &offsets)?;
        check_sort::<T, u64>(stream, len, &offsets, Order::Descending)
    }
    for_each_type!(check(stream));
    check_sort::<i64, f32>(stream, 9000, &[0, 9000], Order::Ascending)?;
    let extremes = [Reduction::Min, Reduction::Max].map(|reduction| {
        stream
            .device()
            .segmented_reduce(reduction, &[1.0, f32::NAN, 0.0, -0.0], &[0, 2, 4])
    });
    let extremes = extremes.map(Result::unwrap).concat();
    assert!(extremes[0].is_sign_positive() && extremes[2].is_sign_positive());
    assert_same(
        &extremes,
        &[f32::NAN, -0.0, f32::NAN, 0.0],
        "as min and max",
    );
    Ok(())
}

/// These are too long for the checked emulator.
#[test]
fn millions_of_empty_segments_and_a_huge_one_are_no_trouble() -> Outcome {
    let (stream, len) = (Device::emulator_with(Default::default()).stream()?, 300_000);
    let offsets = [
        vec![0; 1 << 20],
        vec![7, 7],
        vec![len as u32 - 1; 1 << 20],
        vec![len as u32],
    ]
    .concat();
    check_reduce::<u32>(&stream, Reduction::Sum, &random(len, 1), &offsets)?;
    check_scan::<u32>(&stream, Mode::INCLUSIVE, &random(len, 1), &offsets)?;
    check_sort::<u32, u32>(&stream, len, &offsets, Order::Ascending)
}

fn rows_and_columns_are_summed(stream: &Stream) -> Outcome {
    fn check<T: Number>(stream: &Stream, (rows, cols): (usize, usize)) -> Outcome {
        let (matrix, device) = (small::<T>(rows * cols, 4), stream.device());
        let sum = |first: usize, step: usize, len: usize| {
            reduce(Reduction::Sum, (0..len).map(|i| matrix[first + i * step]))
        };
        assert_same(
            &device.row_sums(&matrix, (rows, cols))?,
            &Vec::from_iter((0..rows).map(|row| sum(row * cols, 1, cols))),
            (rows, cols),
        );
        assert_same(
            &device.column_sums(&matrix, (rows, cols))?,
            &Vec::from_iter((0..cols).map(|col| sum(col, cols, rows))),
            (rows, cols),
        );
        Ok(())
    }
    for_each_type!(check(stream, (131, 12)));
    for_each_type!(check(stream, (67, 64)));
    let large = [(300_001, 7), (100_000, 8), (4099, 513), (3, 1 << 20)]
        .into_iter()
        .filter(|_| stream.device().is_gpu());
    for size in [
        (0, 3),
        (3, 0),
        (1, 1),
        (9001, 1),
        (5000, 3),
        (701, 4),
        (19, 128),
        (65, 130),
        (2, 9001),
    ]
    .into_iter()
    .chain(large)
    {
        check::<f32>(stream, size)?;
    }
    assert!(
        error_text(stream.device().row_sums(&[1, 2, 3], (2, 2)))
            .contains("a matrix of that size has 4")
    );
    Ok(())
}

fn bad_offsets_are_named_and_lose_nothing(stream: &Stream) -> Outcome {
    let data = random::<u32>(20_000, 1);
    let mut keys = stream.upload(&data)?;
    for offsets in [
        &[0, 9, 5, 20_000][..],
        &[0, 20_001],
        &[15_000, 3],
        &[0, -1, 20_000],
        &[0, 19_000, 100, 200],
    ] {
        let offsets = stream.upload(offsets)?;
        let reduced = stream
            .segmented_reduce(Reduction::Sum, &keys, &offsets)
            .and_then(|_| stream.synchronize());
        let scanned = stream
            .segmented_scan(Mode::INCLUSIVE, &keys, &offsets)
            .and_then(|_| stream.synchronize());
        let sorted = ops::segmented_sort(stream, &mut keys, &offsets, Order::Ascending)
            .and_then(|()| stream.synchronize());
        for result in [reduced, scanned, sorted] {
            let text = error_text(result);
            assert!(
                text.contains("the offsets decrease, or pass the end"),
                "{text}"
            );
        }
        assert_eq!(stream.download(&keys)?, data);
    }
    assert!(
        error_text(
            stream
                .device()
                .segmented_reduce::<u32, u32>(Reduction::Sum, &[1], &[])
        )
        .contains("the offsets are empty")
    );
    Ok(())
}

fn a_first_offset_need_not_be_zero(stream: &Stream) -> Outcome {
    let mut keys = [9, 8, 3, 1, 7, 5];
    stream
        .device()
        .segmented_sort(&mut keys, &[2, 4, 6], Order::Ascending)?;
    assert_eq!(keys, [9, 8, 1, 3, 5, 7]);
    Ok(())
}

fn float_sums_have_the_bits_of_the_emulator(stream: &Stream) -> Outcome {
    let (len, emulator) = (400_001, Device::emulator_with(Default::default()));
    let values = random::<f32>(len, 1);
    let results = |device: &Device| {
        let mut all = vec![
            device.row_sums(&values[1..], (4, 100_000))?,
            device.column_sums(&values[1..], (100_000, 4))?,
        ];
        for offsets in skews(len) {
            all.push(device.segmented_reduce(Reduction::Sum, &values, &offsets)?);
            all.push(device.segmented_scan(Mode::INCLUSIVE, &values, &offsets)?);
        }
        Ok::<_, host::Error>(all.concat())
    };
    assert_same(&results(stream.device())?, &results(&emulator)?, "segments");
    Ok(())
}
