//! The tuned matmul.

use crate::{Size, expect};
use host::{Number, Shape, Stream, ops, ops::textbook};
use kernels_gpu::matmul::Variant;
use tests::{Outcome, assert_same, for_each_type, on_both, on_gpu};
use tests::{poisoned, random, upload_at, whole_gpu};

on_both!(
    matmul_is_one_chain_at_any_alignment,
    every_variant_is_one_chain_around_its_tile_edges,
    partial_tiles_multiply,
    special_values_stay_in_their_row_and_column,
);
on_gpu!(
    matmul_has_the_textbook_bits_large,
    matmul_has_the_emulators_bits,
    matmul_past_2_to_the_32
);

/// The promised bits: one chain of fused multiply-adds for each element.
pub fn product<T: Number>(a: &[T], b: &[T], (rows, inner, cols): Size) -> Vec<T> {
    let element = |i: usize| {
        let term = |sum, k: usize| a[i / cols * inner + k].mul_add(b[k * cols + i % cols], sum);
        (0..inner).fold(T::ZERO, term)
    };
    (0..rows * cols).map(element).collect()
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

pub fn check_matmul<T: Number>(stream: &Stream, size: Size, at: [usize; 3]) -> Outcome {
    let (a, b) = (random::<T>(size.0 * size.1, 2), random(size.1 * size.2, 3));
    check_product(stream, &a, &b, size, at)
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
    let _turn = whole_gpu();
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
