//! Stable selection.

use host::ops::{self, Keep};
use host::{Buffer, Number, Slice, Stream};
use kernels_gpu::select;
use test_kernels::operators;
use tests::*;

on_both!(
    selection_matches_the_cpu,
    bounds_are_strict_and_nan_passes_none,
    a_predicate_sees_value_and_index
);
on_gpu!(select_reaches_past_2_to_the_32);

fn tile<T: Number>() -> usize {
    select::plan::<T>(0).unwrap().chunk_unit()
}

/// Asserts that `operation` keeps what `keeps` says, and leaves the rest of the output alone.
fn check<T: Number>(
    stream: &Stream,
    data: &[T],
    keeps: impl Fn(usize, T) -> bool,
    operation: impl FnOnce(Slice<T>, &mut Buffer<T>, &mut Buffer<u64>) -> Outcome,
) -> Outcome {
    let offset = data.len() % 3;
    let (input, mut output) = (
        upload_at(stream, offset, data)?,
        poisoned(stream, data.len())?,
    );
    let mut expected = stream.download(&output)?;
    let kept: Vec<_> = (0..data.len())
        .filter(|&i| keeps(i, data[i]))
        .map(|i| data[i])
        .collect();
    expected[..kept.len()].copy_from_slice(&kept);
    let count = scalar(stream, |count| {
        operation(input.slice(offset..)?, &mut output, count)
    })?;
    assert_eq!(count, kept.len() as u64, "of {}", data.len());
    assert_same(&stream.download(&output)?, &expected, count);
    Ok(())
}

fn check_below<T: Number>(stream: &Stream, data: &[T], bound: T) -> Outcome {
    check(
        stream,
        data,
        |_, x| x < bound,
        |input, output, count| ops::select(stream, input, Keep::all().below(bound), output, count),
    )
}

fn selection_matches_the_cpu(stream: &Stream) -> Outcome {
    fn sizes<T: Number>(stream: &Stream) -> Outcome {
        let (tile, bound) = (tile::<T>(), random::<T>(1, 9)[0]);
        for n in around(&[tile / 8, tile, 2 * tile]) {
            let data = random::<T>(n, 1);
            check_below(stream, &data, bound)?;
            let flags: Vec<_> = random::<u32>(n, 2)
                .iter()
                .map(|&word| word as u8 & 0x81)
                .collect();
            let on_device = stream.upload(&flags)?;
            check(
                stream,
                &data,
                |i, _| flags[i] != 0,
                |input, output, count| {
                    ops::select_flagged(stream, input, &on_device, output, count)
                },
            )?;
        }
        Ok(())
    }
    for_each_type!(sizes(stream));
    let n = tile::<u32>() * if stream.device().is_gpu() { 1100 } else { 33 } + 2;
    let sorted: Vec<_> = (0..n as u32).collect();
    check_below(stream, &sorted, n as u32 / 2)?;
    check_below(
        stream,
        &sorted.into_iter().rev().collect::<Vec<_>>(),
        n as u32 / 2,
    )?;
    [5, 6]
        .into_iter()
        .try_for_each(|bound| check_below(stream, &vec![5; 3 * tile::<i32>()], bound))
}

#[test]
fn every_schedule_is_clean() -> Outcome {
    schedules(10)
        .try_for_each(|stream| check_below(&stream, &random::<f64>(6 * tile::<f64>() + 5, 3), 0.0))
}

fn bounds_are_strict_and_nan_passes_none(stream: &Stream) -> Outcome {
    let data = [f32::NAN, -1.0, -0.0, 0.0, 0.5, 1.0, f32::INFINITY];
    for (keep, kept) in [
        (Keep::all(), 0..7),
        (Keep::all().above(-0.0), 4..7),
        (Keep::all().above(-1.0).below(1.0), 2..5),
        (Keep::all().below(f32::NAN), 0..0),
    ] {
        check(
            stream,
            &data,
            |i, _| kept.contains(&i),
            |input, output, count| ops::select(stream, input, keep, output, count),
        )?;
    }
    Ok(())
}

fn a_predicate_sees_value_and_index(stream: &Stream) -> Outcome {
    check(
        stream,
        &random::<u32>(20_000, 4),
        |i, x| (x as usize + i).is_multiple_of(7),
        |input, output, count| {
            ops::select_with(
                stream,
                operators::multiples::kernel(),
                input,
                7usize,
                output,
                count,
            )
        },
    )
}

fn select_reaches_past_2_to_the_32(stream: &Stream) -> Outcome {
    let (_alone, n) = (whole_gpu(), (1 << 32) + 20_001);
    let (mut input, mut output) = (stream.zeros::<u32>(n)?, poisoned(stream, n)?);
    stream.write(&[9, 1], input.slice_mut(..2)?)?;
    stream.write(&[2, 9, 3], input.slice_mut(n - 3..)?)?;
    let count = scalar(stream, |count| {
        ops::select(stream, &input, Keep::all().below(9), &mut output, count)
    })?;
    assert_eq!(count as usize, n - 2);
    assert_eq!(
        stream.download(output.slice(n - 5..n - 1)?)?,
        [0, 2, 3, 0xa5a5_a5a5]
    );
    assert_eq!(
        scalar(stream, |total| ops::sum(
            stream,
            output.slice(..n - 2)?,
            total
        ))?,
        6
    );
    Ok(())
}
