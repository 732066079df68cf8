//! The general product's arithmetic.

mod case;
mod views;

use case::{COLUMNS, Case, Element, ROWS, Storage};
use host::ops::{self, GemmElement};
use host::{Matrix, MatrixMut, Number, Pod, Stream, bf16, f16};
use kernels_gpu::matmul::{Product, split, strided::Strided};
use tests::{Outcome, assert_same, on_both, on_gpu, random, whole_gpu};

on_both!(
    any_layout_gives_the_promised_result,
    every_kernel_is_right_around_its_tile_edges,
    vectors_multiply_on_either_side,
    a_long_inner_size_is_summed_in_pieces,
    a_long_inner_size_does_not_drift,
    a_batch_may_exceed_the_grid,
    tiny_products_give_the_promised_result,
    f32_is_not_rounded_on_the_way,
    a_16_bit_sum_does_not_stall,
    every_16_bit_value_converts_as_on_the_cpu,
    with_no_terms_c_is_only_scaled,
    a_graph_replays_a_product_in_pieces,
);
on_gpu!(
    large_products_are_right_in_every_type,
    large_batches_and_pieces_are_right_in_every_type,
    strides_reach_past_2_to_the_32,
);

/// `a × b` for dense matrices, into memory that nothing has written.
fn multiplied<T: GemmElement<C>, C: Pod>(
    stream: &Stream,
    a: &[T],
    b: &[T],
    (rows, inner, cols): crate::Size,
) -> host::Result<Vec<C>> {
    let (a, b, mut c) = (
        stream.upload(a)?,
        stream.upload(b)?,
        stream.device().alloc(rows * cols)?,
    );
    let (a, b) = (
        Matrix::new(&a, [rows, inner])?,
        Matrix::new(&b, [inner, cols])?,
    );
    ops::gemm(
        stream,
        Number::ONE,
        a,
        b,
        Number::ZERO,
        MatrixMut::new(&mut c, [rows, cols])?,
    )?;
    stream.download(&c)
}

fn rounds(stream: &Stream, on_emulator: usize) -> usize {
    if stream.device().is_gpu() {
        10 * on_emulator
    } else {
        on_emulator
    }
}

fn any_layout_gives_the_promised_result(stream: &Stream) -> Outcome {
    let mut rng = fastrand::Rng::with_seed(20);
    for round in 0..rounds(stream, 6) {
        let (unit, most) = ([1, 8][round % 2], if round < 6 { 40 } else { 200 });
        let [rows, inner, cols] = [(); 3].map(|()| unit * rng.usize(1..=most / unit));
        Case::random((rows, inner, cols), unit, &mut rng).check_all_types(stream)?;
    }
    Ok(())
}

fn check_kernels<T: Element + GemmElement<C>, C: Element>(stream: &Stream) -> Outcome {
    let mut rng = fastrand::Rng::with_seed(21);
    let takes = |kernel: &Strided, aligned| {
        kernel.takes(&Product::dense(<T as Element>::FORMAT, (8, 8, 8)), aligned)
    };
    assert!(Strided::all().any(|kernel| takes(&kernel, false)));
    for kernel in Strided::all().filter(|kernel| takes(kernel, true)) {
        let ((rows, depth, cols), unit) =
            (kernel.tile(), if takes(&kernel, false) { 1 } else { 4 });
        for round in 0..rounds(stream, 4) {
            let mut up_to = |most: usize| unit * rng.usize(1..=most / unit);
            let size = match round {
                0 => (rows + unit, depth + unit, unit),
                1 => (unit, 2 * depth, cols + unit),
                2 => (
                    rows.min(36),
                    3 * depth - unit,
                    (cols - unit).clamp(unit, 68),
                ),
                3 => (2 * unit, unit, 2 * unit),
                4 => (17 * rows + unit, unit, cols + unit),
                _ => (up_to(2 * rows), up_to(4 * depth), up_to(2 * cols)),
            };
            let mut case = Case::random(size, unit, &mut rng);
            case.storage[0].is_turned = round % 2 == 1;
            case.storage[1].is_turned = round / 2 % 2 == 1;
            case.check_with::<T, C>(stream, Some(kernel))?;
        }
    }
    Ok(())
}

fn every_kernel_is_right_around_its_tile_edges(stream: &Stream) -> Outcome {
    check_kernels::<f32, f32>(stream)?;
    check_kernels::<f64, f64>(stream)?;
    check_kernels::<f16, f16>(stream)?;
    check_kernels::<bf16, f32>(stream)
}

fn vectors_multiply_on_either_side(stream: &Stream) -> Outcome {
    let mut rng = fastrand::Rng::with_seed(22);
    for size in [(40, 72, 1), (1, 72, 40), (1, 9, 1), (9, 1, 7), (3, 17, 35)] {
        for unit in [1, 8] {
            let case = Case::random(size, unit, &mut rng);
            case.check::<f32, f32>(stream)?;
            case.check::<bf16, bf16>(stream)?;
        }
    }
    Case::plain((2100, 4, 1)).check::<f64, f64>(stream)
}

fn a_long_inner_size_is_summed_in_pieces(stream: &Stream) -> Outcome {
    for (size, len) in [
        ((5, 1023, 5), 1023),
        ((5, 1024, 5), 512),
        ((64, 1 << 22, 64), 2048),
        ((1, 1 << 40, 1), 4096),
        ((1000, 1000, 1000), 1000),
        ((1024, 8192, 1024), 4096),
        ((1025, 8192, 1024), 8192),
    ] {
        assert_eq!(split::piece_len(size), len, "{size:?}");
    }
    let mut rng = fastrand::Rng::with_seed(23);
    Case::random((3, 1025, 2), 1, &mut rng).check_all_types(stream)?;
    Case::random((8, 1040, 8), 8, &mut rng).check::<f32, f32>(stream)?;
    Case::random((2, 9000, 1), 1, &mut rng).check::<f32, f32>(stream)
}

fn a_long_inner_size_does_not_drift(stream: &Stream) -> Outcome {
    let len = 1 << 20;
    let stream = &unchecked(stream)?;
    let sum: f32 = multiplied(stream, &vec![0.1f32; len], &vec![1.0; len], (1, len, 1))?[0];
    assert!((sum / 104_857.6 - 1.0).abs() < 1e-4, "{sum}");
    Ok(())
}

/// A stream of the same GPU, or of an emulator that is quicker for having no checks.
fn unchecked(stream: &Stream) -> host::Result<Stream> {
    match stream.device().is_gpu() {
        true => stream.device().stream(),
        false => host::Device::emulator_with(Default::default()).stream(),
    }
}

fn a_batch_may_exceed_the_grid(stream: &Stream) -> Outcome {
    let batches = 65_537;
    let values: Vec<f32> = (0..batches).map(|batch| batch as f32).collect();
    let (a, two, mut c) = (
        stream.upload(&values)?,
        stream.upload(&[2.0])?,
        stream.device().alloc(batches)?,
    );
    let (a, two) = (
        Matrix::new(&a, [batches, 1, 1])?,
        Matrix::new(&two, [1, 1])?,
    );
    ops::gemm(
        stream,
        1.0,
        a,
        two,
        0.0,
        MatrixMut::new(&mut c, [batches, 1, 1])?,
    )?;
    let doubled: Vec<f32> = values.iter().map(|value| 2.0 * value).collect();
    assert_same(&stream.download(&c)?, &doubled, "2b");
    Ok(())
}

fn tiny_products_give_the_promised_result(stream: &Stream) -> Outcome {
    let mut rng = fastrand::Rng::with_seed(27);
    for size in [(3, 3, 3), (8, 32, 8), (1, 5, 7), (4, 1, 1)] {
        let batches = [50, [1, 50][rng.usize(..2)], 50];
        Case {
            batches,
            ..Case::random(size, 1, &mut rng)
        }
        .check_all_types(stream)?;
    }
    // With so many pieces, a thread to each is the fastest way on any device.
    let many = 22 * stream.device().info().multiprocessors;
    let (size, batches) = ((1, 1025, 2), [1, many, many]);
    Case {
        batches,
        ..Case::random(size, 1, &mut rng)
    }
    .check::<f32, f32>(stream)
}

fn f32_is_not_rounded_on_the_way(stream: &Stream) -> Outcome {
    let side = if stream.device().is_gpu() { 2048 } else { 24 };
    let a = random::<f32>(side * side, 24);
    let identity: Vec<f32> = (0..side * side)
        .map(|i| f32::from(i % (side + 1) == 0))
        .collect();
    assert_same(
        &multiplied(stream, &a, &identity, (side, side, side))?,
        &a,
        side,
    );
    Ok(())
}

fn a_16_bit_sum_does_not_stall(stream: &Stream) -> Outcome {
    let ones = [f16::ONE; 5000];
    assert_eq!(
        multiplied::<_, f16>(stream, &ones, &ones, (1, 5000, 1))?,
        [f16::from_f32(5000.0)]
    );
    let ones = [bf16::ONE; 1001];
    assert_eq!(
        multiplied::<_, f32>(stream, &ones, &ones, (1, 1001, 1))?,
        [1001.0]
    );
    Ok(())
}

/// A factor of 1.5 makes ties, subnormals and overflow.
fn every_16_bit_value_converts_as_on_the_cpu(stream: &Stream) -> Outcome {
    fn check<T: Element + GemmElement<T, Sum = f32>>(stream: &Stream) -> Outcome {
        let bits: Vec<u16> = (0..=u16::MAX).collect();
        let values: &[T] = bytemuck::cast_slice(&bits);
        let wide = |values: &[T]| Vec::from_iter(values.iter().map(|&value| value.into()));
        for factor in [1.5, 0.3f32].map(|factor| T::nearest(factor.into())) {
            let times = |&value: &T| {
                T::nearest(f32::mul_add(value.into() as f32, factor.into() as f32, 0.0).into())
            };
            let expected: Vec<T> = values.iter().map(times).collect();
            let found = multiplied(stream, values, &[factor], (values.len(), 1, 1))?;
            assert_same::<f64>(&wide(&found), &wide(&expected), <T as Element>::FORMAT);
        }
        Ok(())
    }
    let stream = &unchecked(stream)?;
    check::<f16>(stream)?;
    check::<bf16>(stream)
}

fn with_no_terms_c_is_only_scaled(stream: &Stream) -> Outcome {
    let mut rng = fastrand::Rng::with_seed(25);
    for (size, beta) in [
        ((5, 0, 7), 0.0),
        ((5, 0, 7), 1.7),
        ((0, 3, 7), 0.0),
        ((5, 3, 0), 1.7),
    ] {
        Case {
            beta,
            alpha: 2.0,
            ..Case::random(size, 1, &mut rng)
        }
        .check_all_types(stream)?;
    }
    let (nan, mut c) = (
        stream.upload(&[f32::NAN; 4])?,
        stream.upload(&[1.0, 2.0, 3.0, 4.0])?,
    );
    let nan = Matrix::new(&nan, [2, 2])?;
    ops::gemm(stream, 0.0, nan, nan, 2.0, MatrixMut::new(&mut c, [2, 2])?)?;
    assert_eq!(stream.download(&c)?, [2.0, 4.0, 6.0, 8.0]);
    Ok(())
}

fn a_graph_replays_a_product_in_pieces(stream: &Stream) -> Outcome {
    let (ones, mut c) = (stream.upload(&[1.0f32; 3000])?, stream.upload(&[5.0])?);
    let column = Matrix::new(&ones, [3000])?;
    let (graph, ()) = stream.capture(|| {
        ops::gemm(
            stream,
            1.0,
            column.transposed(),
            column,
            1.0,
            MatrixMut::new(&mut c, [1])?,
        )
    })?;
    for total in [3005.0, 6005.0] {
        stream.replay(&graph)?;
        multiplied::<_, f32>(stream, &[7.0f32; 3000], &[7.0; 3000], (1, 3000, 1))?;
        assert_eq!(stream.download(&c)?, [total]);
    }
    Ok(())
}

/// From a few tiles to more than one for each multiprocessor, whole or ragged, aligned or not.
fn large_products_are_right_in_every_type(stream: &Stream) -> Outcome {
    let mut rng = fastrand::Rng::with_seed(26);
    for (size, unit) in [
        ((256, 512, 256), 8),
        ((1000, 1000, 1000), 8),
        ((1025, 515, 1021), 1),
    ] {
        for layout in 0..4 {
            let mut case = Case::random(size, unit, &mut rng);
            case.batches = [1; 3];
            for (operand, storage) in case.storage[..2].iter_mut().enumerate() {
                (storage.is_turned, storage.step) = (layout >> operand & 1 == 1, 1);
            }
            case.storage[2].is_turned = false;
            case.check_all_types(stream)?;
        }
    }
    Case::plain((2560, 328, 2304)).check_all_types(stream)
}

fn large_batches_and_pieces_are_right_in_every_type(stream: &Stream) -> Outcome {
    let spaced = Storage {
        gap: 8,
        offset: 8,
        ..ROWS
    };
    for (size, batches, storage, beta) in [
        ((128, 128, 128), [150, 150, 150], [ROWS; 3], 0.0),
        ((136, 72, 264), [1, 9, 9], [spaced, COLUMNS, spaced], 1.7),
        ((264, 200, 136), [9, 1, 9], [COLUMNS, spaced, COLUMNS], 0.0),
        ((64, 70_000, 64), [1; 3], [COLUMNS, ROWS, ROWS], 0.0),
        ((264, 9000, 136), [2, 1, 2], [ROWS, COLUMNS, spaced], 1.7),
        ((9, 2, 8), [65_537, 1, 65_537], [ROWS; 3], 0.0),
        ((1500, 3000, 1), [1; 3], [ROWS; 3], 0.0),
        ((1, 3000, 1500), [1; 3], [ROWS; 3], 1.7),
    ] {
        Case {
            size,
            batches,
            storage,
            alpha: 0.5,
            beta,
        }
        .check_all_types(stream)?;
    }
    Ok(())
}

fn strides_reach_past_2_to_the_32(stream: &Stream) -> Outcome {
    let (_turn, far) = (whole_gpu(), (1 << 32) + 8);
    let mut huge = stream.zeros::<f16>(far + 1)?;
    stream.write(&[f16::from_f32(3.0)], huge.slice_mut(far..)?)?;
    let (two, mut c) = (
        stream.upload(&[f16::from_f32(2.0); 2])?,
        stream.zeros::<f32>(2)?,
    );
    let (column, scalar) = (Matrix::new(&two, [2])?, Matrix::new(two.slice(..1)?, [1])?);
    let a = Matrix::strided(&huge, [2], [far])?;
    ops::gemm(stream, 1.0, a, scalar, 0.0, MatrixMut::new(&mut c, [2])?)?;
    assert_eq!(stream.download(&c)?, [0.0, 6.0]);
    ops::gemm(
        stream,
        1.0,
        a.transposed(),
        column,
        1.0,
        MatrixMut::new(c.slice_mut(1..)?, [1])?,
    )?;
    assert_eq!(stream.download(&c)?, [0.0, 12.0]);
    ops::gemm(
        stream,
        1.0,
        column,
        scalar,
        1.0,
        MatrixMut::strided(&mut huge, [2], [far])?,
    )?;
    assert_eq!(stream.get(&huge, far)?, f16::from_f32(7.0));
    Ok(())
}
