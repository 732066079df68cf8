//! Bad arguments and failing closures give errors that name the cause, and spoil nothing.

use host::prelude::*;
use tests::*;

on_both!(
    bad_lengths_are_named,
    a_bad_index_or_a_panic_is_an_error,
    no_closure_sees_padding,
    a_wrong_target_is_named,
    a_narrow_value_needs_a_scalar
);

#[gpu]
fn gather(indices: &[u32], divisors: &[u32], table: &[u32]) -> u32 {
    (indices, divisors)
        .gpu_iter()
        .map(|(index, divisor)| table[index as usize] / divisor)
        .sum()
}

#[gpu(T = [u32])]
fn tail<T: Pod>(x: &[T], from: usize) -> Buffer<T> {
    x[from..].gpu_iter().collect()
}

fn bad_lengths_are_named(stream: &Stream) -> Outcome {
    let text = error_text(gather(stream, &[0, 0], &[1], &[5]));
    assert_eq!(
        text,
        "unequal lengths: indices has 2 elements, but divisors has 1"
    );
    assert_eq!(
        error_text(tail(stream, &[1u32], 2)),
        "in `tail`, the range of `x[from..]` is outside its slice"
    );
    assert!(error_text(tail(stream, &[1.0f32], 0)).contains("list them in #[gpu(T = […])]"));
    let elsewhere = Device::emulator().stream()?.upload(&[1u32])?;
    assert!(error_text(tail(stream, &elsewhere, 0)).contains("another device"));
    Ok(())
}

fn a_bad_index_or_a_panic_is_an_error(stream: &Stream) -> Outcome {
    let (mut indices, mut divisors) = (vec![1; 20_000], vec![2; 20_000]);
    let call = |indices: &Vec<u32>, divisors: &Vec<u32>| {
        gather(
            stream,
            &stream.upload(indices)?,
            &stream.upload(divisors)?,
            &[5, 6],
        )
    };
    indices[12_345] = 2;
    for text in [
        error_text(call(&indices, &divisors)),
        error_text(gather(stream, &indices, &divisors, &[5, 6])),
    ] {
        assert!(
            text.contains("gather") && text.contains("out of bounds"),
            "{text}"
        );
    }
    (indices[12_345], divisors[19_999]) = (1, 0);
    let text = error_text(call(&indices, &divisors));
    assert!(text.contains("gather") && text.contains("panic"), "{text}");
    divisors[19_999] = 2;
    assert_eq!(call(&indices, &divisors)?, 60_000);
    assert_eq!(stream.sum(&stream.upload(&divisors)?)?, 40_000);
    Ok(())
}

/// Adds only the identity, and sums of neighbours among 3, 5 and 7.
fn fussy_add(a: u32, b: u32) -> u32 {
    assert!([a, b].iter().all(|x| [0, 3, 5, 7, 8, 12, 15].contains(x)));
    a + b
}

#[gpu]
fn fussy_scan(x: &[u32]) -> Buffer<u32> {
    x.gpu_iter().map(|x| x * x / x).inclusive_scan(0, fussy_add)
}

#[gpu]
fn fussy_total(x: &[u32]) -> u32 {
    x.gpu_iter().map(|x| x * x / x).reduce(0, fussy_add)
}

#[gpu]
fn divisors_of(x: &[u32], number: u32) -> Buffer<u32> {
    x.gpu_iter().filter(|x| number / x * x == number).collect()
}

fn no_closure_sees_padding(stream: &Stream) -> Outcome {
    assert_eq!(
        stream.download(&fussy_scan(stream, &[3, 5, 7])?)?,
        [3, 8, 15]
    );
    assert_eq!(fussy_total(stream, &[3, 5, 7])?, 15);
    assert_eq!(
        stream.download(&divisors_of(stream, &[3, 5, 7], 21)?)?,
        [3, 7]
    );
    Ok(())
}

fn a_wrong_target_is_named(stream: &Stream) -> Outcome {
    let (x, mut target, mut count) = (
        stream.upload(&[3, 5])?,
        stream.upload(&[9, 9])?,
        Scalar::new(stream, 0)?,
    );
    assert!(
        error_text(fussy_scan::queue_into(stream, &x, target.slice_mut(1..)?))
            .contains("the target has 1")
    );
    assert!(
        error_text(fussy_scan::queue_into(
            stream,
            &x,
            (&mut target, &mut count)
        ))
        .contains("no count")
    );
    assert!(
        error_text(divisors_of::queue_into(stream, &x, 3, &mut target))
            .contains("a place for the count")
    );
    assert!(error_text(fussy_total::queue_into(stream, &x, &mut target)).contains("a value has 1"));
    assert!(error_text(divisors_of(stream, &x, &target)).contains("a value has 1"));
    for text in [
        error_text(stream.capture(|| divisors_of(stream, &x, 3))),
        error_text(stream.capture(|| fussy_total(stream, &x))),
        error_text(stream.capture(|| fussy_scan(stream, &[3]))),
    ] {
        assert!(text.contains("cannot be recorded"), "{text}");
    }
    assert_eq!(stream.download(&target)?, [9, 9]);
    Ok(())
}

#[gpu]
fn plus_count(n: usize, start: u8) -> u8 {
    start + (0..n).gpu_iter().count() as u8
}

fn a_narrow_value_needs_a_scalar(stream: &Stream) -> Outcome {
    let mut buffer = stream.upload(&[1u8])?;
    for text in [
        error_text(plus_count(stream, 2, &buffer)),
        error_text(plus_count::queue_into(stream, 2, 1, &mut buffer)),
    ] {
        assert!(text.contains("use a `Scalar<u8>`"), "{text}");
    }
    assert_eq!(plus_count(stream, 2, &Scalar::new(stream, 1u8)?)?, 3);
    Ok(())
}
