//! Matrix add, transpose and multiply: the textbook kernels, and what all of them share.

mod fragments;
mod gemm;
mod matmul;
mod tensor;
mod transpose;

use host::{Number, Shape, SliceMut, Stream, ops, ops::textbook};
use matmul::{check_matmul, product};
use std::fmt::Debug;
use tests::{Outcome, assert_same, error_text, for_each_type, on_both, poisoned, random};
use transpose::{check_transpose, transposed};

on_both!(
    textbook_kernels_take_any_launch_shape,
    matadd_adds,
    empty_matrices_work,
    more_rows_than_the_grid_allows,
    wrong_sizes_are_refused,
);

/// Rows, inner and columns.
type Size = (usize, usize, usize);

/// Checks that `write` puts `expected` at `offset` in a buffer, and nothing around it.
fn expect<T: Number>(
    stream: &Stream,
    offset: usize,
    expected: &[T],
    case: impl Debug,
    write: impl FnOnce(SliceMut<T>) -> Outcome,
) -> Outcome {
    let place = offset..offset + expected.len();
    let mut output = poisoned::<T>(stream, place.end + 4)?;
    let mut whole = stream.download(&output)?;
    whole[place.clone()].copy_from_slice(expected);
    write(output.slice_mut(place)?)?;
    assert_same(&stream.download(&output)?, &whole, case);
    Ok(())
}

fn check_textbook<T: Number>(stream: &Stream, shape: Shape, size: Size) -> Outcome {
    let (rows, inner, cols) = size;
    let [a, other, b] = [(rows * inner, 4), (rows * inner, 5), (inner * cols, 6)]
        .map(|(len, seed)| random::<T>(len, seed));
    let sums: Vec<T> = a
        .iter()
        .zip(&other)
        .map(|(a, b)| a.wrapping_add(*b))
        .collect();
    let (turned, multiplied) = (transposed(&a, (rows, inner)), product(&a, &b, size));
    let (a, other, b) = (
        stream.upload(&a)?,
        stream.upload(&other)?,
        stream.upload(&b)?,
    );
    expect(stream, 0, &sums, ("matadd", shape, size), |c| {
        textbook::matadd(stream, shape, &a, &other, (rows, inner), c)
    })?;
    expect(stream, 0, &turned, ("transpose", shape, size), |output| {
        textbook::transpose(stream, shape, &a, (rows, inner), output)
    })?;
    expect(stream, 0, &multiplied, ("matmul", shape, size), |c| {
        textbook::matmul(stream, shape, &a, &b, size, c)
    })
}

fn textbook_kernels_take_any_launch_shape(stream: &Stream) -> Outcome {
    for_each_type!(check_textbook(
        stream,
        Shape::new((2, 2), (16, 16)),
        (17, 33, 19)
    ));
    let mut rng = fastrand::Rng::with_seed(7);
    for block in [
        (1, 1),
        (3, 5),
        (7, 2),
        (32, 8),
        (32, 32),
        (48, 1),
        (1, 33),
        (1024, 1),
        (1, 1024),
    ] {
        let shape = Shape::new((rng.usize(1..4), rng.usize(1..4)), block);
        let size = (rng.usize(1..40), rng.usize(1..20), rng.usize(1..40));
        check_textbook::<f32>(stream, shape, size)?;
        check_textbook::<i64>(stream, shape, (1, 5, 3))?;
    }
    Ok(())
}

fn matadd_adds(stream: &Stream) -> Outcome {
    let (a, b) = (
        stream.upload(&[1, 2, 3, 4, 5, 6])?,
        stream.upload(&[10; 6])?,
    );
    expect(stream, 1, &[11, 12, 13, 14, 15, 16], "2 × 3", |c| {
        ops::matadd(stream, &a, &b, (2, 3), c)
    })
}

fn empty_matrices_work(stream: &Stream) -> Outcome {
    let shape = Shape::new((2, 2), (4, 4));
    for size in [
        (0, 0, 0),
        (0, 3, 5),
        (3, 5, 0),
        (3, 0, 5),
        (usize::MAX, 0, 0),
        (0, 0, usize::MAX),
    ] {
        check_textbook::<f32>(stream, shape, size)?;
        check_matmul::<f32>(stream, size, [0; 3])?;
        check_transpose::<f32>(stream, (size.0, size.1), [0; 2])?;
    }
    Ok(())
}

fn more_rows_than_the_grid_allows(stream: &Stream) -> Outcome {
    check_transpose::<f32>(stream, (1_048_561, 4), [0; 2])?;
    check_textbook::<u32>(stream, Shape::new((1, 500), (2, 2)), (65_537, 1, 1))?;
    if stream.device().is_gpu() {
        check_transpose::<f32>(stream, (4, 1_048_561), [0; 2])?;
        check_textbook::<f32>(stream, Shape::new((1, 65_535), (16, 16)), (1_048_561, 4, 3))?;
        check_matmul::<i32>(stream, (1_048_561, 4, 3), [0; 3])?;
        check_matmul::<f32>(stream, (8_388_481, 2, 1), [0; 3])?;
    }
    Ok(())
}

fn wrong_sizes_are_refused(stream: &Stream) -> Outcome {
    let (six, mut output) = (stream.upload(&[1.0f32; 6])?, stream.upload(&[7.0; 6])?);
    let (shape, deep) = (Shape::new(1, (2, 2)), Shape::new(1, (2, 2, 2)));
    // This many rows of two elements wrap round to six.
    let wraps = (usize::MAX / 2 + 4, 2);
    let refusals = [
        (
            ops::matadd(stream, &six, &six, (2, 2), &mut output),
            "a has 6 elements, but a 2 × 2 matrix has 4",
        ),
        (
            ops::matmul(stream, &six, &six, (2, 3, 3), &mut output),
            "b has 6 elements, but a 3 × 3 matrix has 9",
        ),
        (
            ops::matmul(stream, &six, &six, (2, 3, 2), &mut output),
            "c has 6 elements, but a 2 × 2 matrix has 4",
        ),
        (
            ops::transpose(stream, &six, (2, 3), output.slice_mut(1..)?),
            "output has 5 elements",
        ),
        (
            ops::transpose(stream, &six, wraps, &mut output),
            "has 18446744073709551622",
        ),
        (
            textbook::matadd(stream, shape, &six, &six, wraps, &mut output),
            "has 18446744073709551622",
        ),
        (
            textbook::matmul(stream, shape, &six, &six, (3, 2, 3), &mut output),
            "c has 6 elements",
        ),
        (
            textbook::transpose(stream, deep, &six, (2, 3), &mut output),
            "z must be 1",
        ),
    ];
    for (result, cause) in refusals {
        let text = error_text(result);
        assert!(text.contains(cause), "`{text}` should say `{cause}`");
    }
    assert_eq!(stream.download(&output)?, [7.0; 6]);
    Ok(())
}
