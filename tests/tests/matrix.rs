//! Matrix add, transpose and multiply, textbook and tuned.

use host::{Number, Shape, SliceMut, Stream, ops, ops::textbook};
use kernels_gpu::matmul::Variant;
use std::fmt::Debug;
use tests::{Outcome, assert_same, error_text, for_each_type, on_both, on_gpu};
use tests::{poisoned, random, upload_at};

on_both!(
    textbook_kernels_take_any_launch_shape,
    matadd_adds,
    transpose_is_exact_around_tile_edges,
    matmul_is_one_chain_at_any_alignment,
    every_variant_is_one_chain_around_its_tile_edges,
    partial_tiles_multiply,
    special_values_stay_in_their_row_and_column,
    empty_matrices_work,
    more_rows_than_the_grid_allows,
    wrong_sizes_are_refused,
);
on_gpu!(
    matmul_has_the_textbook_bits_large,
    matmul_has_the_emulators_bits,
    matmul_past_2_to_the_32,
    transpose_past_2_to_the_32
);

/// Rows, inner and columns.
type Size = (usize, usize, usize);

fn transposed<T: Number>(input: &[T], (rows, cols): (usize, usize)) -> Vec<T> {
    (0..rows * cols)
        .map(|i| input[i % rows * cols + i / rows])
        .collect()
}

/// The promised bits: one chain of fused multiply-adds for each element.
fn product<T: Number>(a: &[T], b: &[T], (rows, inner, cols): Size) -> Vec<T> {
    let element = |i: usize| {
        let term = |sum, k: usize| a[i / cols * inner + k].mul_add(b[k * cols + i % cols], sum);
        (0..inner).fold(T::ZERO, term)
    };
    (0..rows * cols).map(element).collect()
}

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

fn check_transpose<T: Number>(stream: &Stream, size: (usize, usize), at: [usize; 2]) -> Outcome {
    let data = random::<T>(size.0 * size.1, 1);
    let input = upload_at(stream, at[0], &data)?;
    expect(
        stream,
        at[1],
        &transposed(&data, size),
        (size, at),
        |output| ops::transpose(stream, input.slice(at[0]..)?, size, output),
    )
}

fn check_product<T: Number>(
    stream: &Stream,
    a: &[T],
    b: &[T],
    size: Size,
    at: [usize; 3],
) -> Outcome {
    let expected = product(a, b, size);
    let (a, b) = (upload_at(stream, at[0], a)?, upload_at(stream, at[1], b)?);
    expect(stream, at[2], &expected, (size, at), |c| {
        ops::matmul(stream, a.slice(at[0]..)?, b.slice(at[1]..)?, size, c)
    })
}

fn check_matmul<T: Number>(stream: &Stream, size: Size, at: [usize; 3]) -> Outcome {
    let (a, b) = (random::<T>(size.0 * size.1, 2), random(size.1 * size.2, 3));
    check_product(stream, &a, &b, size, at)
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

fn transpose_is_exact_around_tile_edges(stream: &Stream) -> Outcome {
    for_each_type!(check_transpose(stream, (68, 36), [0, 0]));
    let edges = [1, 2, 3, 16, 31, 32, 33, 60, 63, 64, 65, 68, 130];
    let squat = edges
        .into_iter()
        .flat_map(|rows| edges.map(|cols| (rows, cols)));
    let skinny = [
        (1, 4097),
        (2, 2049),
        (3, 1025),
        (5, 513),
        (12, 260),
        (17, 129),
    ];
    for size in squat
        .chain(skinny)
        .chain(skinny.map(|(short, long)| (long, short)))
    {
        check_transpose::<f32>(stream, size, [0, 0])?;
        check_transpose::<f64>(stream, size, [0, 0])?;
    }
    for at in [[1, 0], [0, 1], [2, 2], [3, 1], [4, 4]] {
        check_transpose::<u32>(stream, (128, 64), at)?;
        check_transpose::<u64>(stream, (64, 128), at)?;
    }
    Ok(())
}

fn matmul_is_one_chain_at_any_alignment(stream: &Stream) -> Outcome {
    for_each_type!(check_matmul(stream, (20, 24, 36), [0; 3]));
    for at in [[1, 0, 0], [0, 2, 0], [0, 0, 3], [4, 4, 4]] {
        check_matmul::<f32>(stream, (20, 24, 36), at)?;
    }
    let mut rng = fastrand::Rng::with_seed(8);
    for _ in 0..12 {
        let mut near = |step: usize| step * rng.usize(1..4) + rng.usize(0..3) - 1;
        let size = (near(16), near(8), near(16));
        let at = [(); 3].map(|()| rng.usize(0..4));
        check_matmul::<f32>(stream, size, at)?;
        check_matmul::<f64>(stream, size, at)?;
    }
    Ok(())
}

fn check_variant<T: Number>(
    stream: &Stream,
    variant: Variant<T>,
    a: &[T],
    b: &[T],
    size: Size,
) -> Outcome {
    let (rows, inner, cols) = size;
    let (expected, at) = (product(a, b, size), usize::from(!variant.needs_packets()));
    let (a, b) = (upload_at(stream, at, a)?, upload_at(stream, at, b)?);
    expect(stream, at, &expected, (variant.tile(), size, at), |c| {
        let args = (a.slice(at..)?, b.slice(at..)?, rows, inner, cols, c);
        stream.launch(variant.kernel(), variant.shape(rows, cols), args)
    })
}

fn check_variants<T: Number>(stream: &Stream) -> Outcome {
    assert!(Variant::<T>::all().count() > 1);
    let mut rng = fastrand::Rng::with_seed(9);
    for variant in Variant::<T>::all() {
        let (rows, depth, cols) = variant.tile();
        let unit = if variant.needs_packets() {
            16 / size_of::<T>()
        } else {
            1
        };
        let mut sizes = vec![
            (1, unit, unit),
            (rows, depth, cols),
            (rows - 1, 3 * depth - unit, cols - unit),
            (rows + 1, depth + unit, cols + unit),
            (2, 2 * depth, unit),
        ];
        if stream.device().is_gpu() || rows <= 32 {
            // Blocks go down in bands of 16 tiles.
            sizes.push((17 * rows + 1, unit, cols + unit));
        }
        for _ in 0..if stream.device().is_gpu() { 20 } else { 1 } {
            let mut up_to = |most: usize, unit: usize| rng.usize(1..=most / unit) * unit;
            sizes.push((
                up_to(2 * rows, 1),
                up_to(4 * depth, unit),
                up_to(2 * cols, unit),
            ));
        }
        for size in sizes {
            let (a, b) = (random(size.0 * size.1, 10), random(size.1 * size.2, 11));
            check_variant(stream, variant, &a, &b, size)?;
        }
    }
    Ok(())
}

fn every_variant_is_one_chain_around_its_tile_edges(stream: &Stream) -> Outcome {
    check_variants::<f32>(stream)?;
    check_variants::<f64>(stream)
}

fn partial_tiles_multiply(stream: &Stream) -> Outcome {
    let size @ (rows, inner, cols) = (17, 33, 19);
    let matrix = |rows: usize, cols: usize, element: fn(usize, usize) -> usize| -> Vec<f32> {
        (0..rows * cols)
            .map(|i| element(i / cols, i % cols) as f32)
            .collect()
    };
    let a = stream.upload(&matrix(rows, inner, |i, _| i + 1))?;
    let b = stream.upload(&matrix(inner, cols, |_, j| j + 1))?;
    let expected = matrix(rows, cols, |i, j| 33 * (i + 1) * (j + 1));
    expect(stream, 0, &expected, "tuned", |c| {
        ops::matmul(stream, &a, &b, size, c)
    })?;
    let shape = Shape::covering((cols, rows), (16, 16));
    expect(stream, 0, &expected, "textbook", |c| {
        textbook::matmul(stream, shape, &a, &b, size, c)
    })
}

/// Padding a tile must neither multiply an infinity by zero nor add +0 to a sum of -0.
fn special_values_stay_in_their_row_and_column(stream: &Stream) -> Outcome {
    for size @ (rows, inner, cols) in [(5, 3, 7), (9, 20, 12), (6, 37, 5)] {
        let (mut a, mut b) = (vec![-1e-30f32; rows * inner], vec![1e-30; inner * cols]);
        (a[inner], a[3 * inner - 1], a[rows * inner - 1]) =
            (f32::INFINITY, f32::NAN, f32::INFINITY);
        (b[1], b[inner * cols - 1]) = (f32::INFINITY, f32::NEG_INFINITY);
        assert_same(&product(&a, &b, size)[..1], &[-0.0], "the reference");
        for variant in Variant::all().filter(|variant| !variant.needs_packets() || inner % 4 == 0) {
            check_variant(stream, variant, &a, &b, size)?;
        }
    }
    Ok(())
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

fn multiplied<T: Number>(
    stream: &Stream,
    size: Size,
    shape: Option<Shape>,
) -> host::Result<Vec<T>> {
    let a = stream.upload(&random::<T>(size.0 * size.1, 12))?;
    let b = stream.upload(&random::<T>(size.1 * size.2, 13))?;
    let mut c = poisoned(stream, size.0 * size.2)?;
    match shape {
        Some(shape) => textbook::matmul(stream, shape, &a, &b, size, &mut c)?,
        None => ops::matmul(stream, &a, &b, size, &mut c)?,
    }
    stream.download(&c)
}

fn matmul_has_the_textbook_bits_large(stream: &Stream) -> Outcome {
    fn check<T: Number>(stream: &Stream, size: Size) -> Outcome {
        let shape = Shape::covering((size.2, size.0), (16, 16));
        let expected = multiplied::<T>(stream, size, Some(shape))?;
        assert_same(&multiplied(stream, size, None)?, &expected, size);
        Ok(())
    }
    for size in [
        (1000, 1000, 1000),
        (2048, 2048, 2048),
        (4097, 515, 4093),
        (1, 3000, 3000),
        (3000, 3000, 1),
    ] {
        check::<f32>(stream, size)?;
        check::<f64>(stream, size)?;
    }
    Ok(())
}

fn matmul_has_the_emulators_bits(stream: &Stream) -> Outcome {
    let (emulator, size) = (host::Device::emulator().stream()?, (130, 70, 260));
    let expected = multiplied::<f32>(&emulator, size, None)?;
    assert_same(&multiplied(stream, size, None)?, &expected, size);
    let expected = multiplied::<f64>(&emulator, size, None)?;
    assert_same(&multiplied(stream, size, None)?, &expected, size);
    Ok(())
}

/// Each of the three matrices in turn is the huge one.
fn matmul_past_2_to_the_32(stream: &Stream) -> Outcome {
    let side = 65_540;
    let (mut huge, mut line) = (
        stream.zeros::<f32>(side * side)?,
        poisoned::<f32>(stream, side)?,
    );
    let values: Vec<f32> = (1..=side).map(|i| i as f32).collect();
    let vector = stream.upload(&values)?;
    let last_is = |last: f32| [vec![0.0; side - 1], vec![last]].concat();
    stream.write(&[2.0], huge.slice_mut(side * side - 1..)?)?;

    ops::matmul(stream, &huge, &vector, (side, side, 1), &mut line)?;
    assert_same(&stream.download(&line)?, &last_is(131_080.0), "a");
    stream.clear(&mut line)?;
    ops::matmul(stream, &vector, &huge, (1, side, side), &mut line)?;
    assert_same(&stream.download(&line)?, &last_is(131_080.0), "b");
    stream.write(&last_is(1.0), &mut line)?;
    ops::matmul(stream, &line, &vector, (side, 1, side), &mut huge)?;
    assert_same(
        &stream.download(huge.slice((side - 1) * side..)?)?,
        &values,
        "c",
    );
    Ok(())
}

fn transpose_past_2_to_the_32(stream: &Stream) -> Outcome {
    let len = 65_540 * 65_540;
    let (mut input, mut output) = (stream.zeros::<u32>(len)?, poisoned::<u32>(stream, len)?);
    for (rows, cols) in [(65_540, 65_540), (65_539, 65_537)] {
        let last_row = random(cols, rows as u64);
        stream.write(&last_row, input.slice_mut((rows - 1) * cols..rows * cols)?)?;
        let (from, to) = (
            input.slice(..rows * cols)?,
            output.slice_mut(..rows * cols)?,
        );
        ops::transpose(stream, from, (rows, cols), to)?;
        for col in [0, 1, cols / 2, cols - 1] {
            let end = (col + 1) * rows;
            assert_eq!(
                stream.download(output.slice(end - 1..end)?)?,
                [last_row[col]]
            );
        }
    }
    Ok(())
}
