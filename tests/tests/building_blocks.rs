//! Shuffles, votes, collectives, atomics, shared and constant memory, and float functions.

use host::{Number, Shape, SharedLen, Stream};
use kernels_gpu::{Dim3, Float, Integer};
use test_kernels::blocks::*;
use tests::*;

on_both!(
    collectives_keep_order_in_any_block,
    shuffles_and_votes_respect_a_partial_warp,
    atomics_lose_no_update,
    a_barrier_between_guards_holds,
    constant_memory_follows_each_launch,
    float_functions_match_std,
    printing_leaves_the_kernel_running,
    printed_values_reach_standard_output,
);

fn collectives_keep_order_in_any_block(stream: &Stream) -> Outcome {
    let lines = [1, 2, 31, 32, 33, 48, 180, 256, 1023, 1024].map(Dim3::from);
    for block in lines.into_iter().chain([(5, 7).into(), (3, 4, 9).into()]) {
        let (n, start) = (block.volume(), [7, 11]);
        let input: Vec<Affine> = random::<u32>(n, 1)
            .iter()
            .map(|&word| [word | 1, word >> 3])
            .collect();
        let mut output = poisoned(stream, n)?;
        stream.launch(
            collectives::kernel(),
            Shape::new(1, block),
            (&stream.upload(&input)?, start, &mut output),
        )?;
        let fold = |start, range: std::ops::Range<usize>| {
            input[range].iter().copied().fold(start, compose)
        };
        for (rank, results) in stream.download(&output)?.into_iter().enumerate() {
            let scans = |first, end| {
                [
                    fold([1, 0], first..end),
                    fold([1, 0], first..rank + 1),
                    fold(start, first..rank),
                ]
            };
            let warp = rank / 32 * 32;
            assert_eq!(
                results[..],
                [scans(warp, n.min(warp + 32)), scans(0, n)].concat(),
                "{rank} of {block}"
            );
        }
    }
    Ok(())
}

fn shuffles_and_votes_respect_a_partial_warp(stream: &Stream) -> Outcome {
    let mut output = poisoned(stream, 42)?;
    stream.launch(
        shuffles_and_votes::kernel(),
        Shape::new(1, 42),
        (&mut output,),
    )?;
    let output = stream.download(&output)?;
    assert_eq!(output[1], [20, 1, 4, 8, 0x4924_9249, 0, 1, 0xaaaa_aaaa]);
    assert_eq!(output[30], [20, 27, 30, 23, 0x4924_9249, 0, 1, 0x5555_5555]);
    assert_eq!(
        output[33],
        [33, 33, 36, 40, 0b00_1001_0010, 1, 0, 0b10_1010_1010]
    );
    assert_eq!(
        output[39],
        [39, 36, 39, 39, 0b00_1001_0010, 1, 0, 0b10_1010_1010]
    );
    Ok(())
}

fn atomics_lose_no_update(stream: &Stream) -> Outcome {
    fn integers<T: Integer>(stream: &Stream) -> Outcome {
        let input = random::<T>(120, 2);
        let ops = [
            T::wrapping_add,
            T::min,
            T::max,
            T::bitand,
            T::bitor,
            T::bitxor,
            T::wrapping_add,
        ];
        let start = [
            T::ZERO,
            T::HIGHEST,
            T::LOWEST,
            !T::ZERO,
            T::ZERO,
            T::ZERO,
            T::ZERO,
        ];
        let mut totals = stream.upload(&start)?;
        stream.launch(
            integer_atomics::kernel(),
            Shape::new(3, 40),
            (&stream.upload(&input)?, &mut totals),
        )?;
        let expected: Vec<_> = ops
            .iter()
            .zip(start)
            .map(|(op, start)| input.iter().copied().fold(start, op))
            .collect();
        assert_eq!(stream.download(&totals)?, expected);
        Ok(())
    }
    fn count<T: Number>(stream: &Stream) -> Outcome {
        let mut total = stream.zeros::<T>(1)?;
        stream.launch(
            count_threads::kernel(),
            Shape::new((2, 3), (10, 9)),
            (&mut total,),
        )?;
        assert_eq!(stream.download(&total)?, [T::from_f64(540.0)]);
        Ok(())
    }
    for_each_type!(count(stream));
    [
        integers::<i32>,
        integers::<u32>,
        integers::<i64>,
        integers::<u64>,
    ]
    .iter()
    .try_for_each(|check| check(stream))
}

fn a_barrier_between_guards_holds(stream: &Stream) -> Outcome {
    let data = random::<u32>(1000, 3);
    let input = stream.upload(&data)?;
    // The second length is past the 48 KiB that a block gets without asking.
    for tile in [512, 15_000] {
        let mut output = poisoned(stream, 1000)?;
        stream.launch(
            copy_through_shared::kernel(),
            Shape::new(2, 512),
            (&input, &mut output, SharedLen(tile)),
        )?;
        assert_eq!(stream.download(&output)?, data);
    }
    Ok(())
}

#[test]
#[ignore = "needs PTX, and so rust-src"]
fn a_barrier_is_not_copied_into_branches() {
    let entry = copy_through_shared::kernel().entry().unwrap();
    let ptx = entry.ptx().unwrap();
    assert_eq!(ptx.matches("barrier.sync").count(), 1, "{ptx}");
}

fn constant_memory_follows_each_launch(stream: &Stream) -> Outcome {
    let (mut first, mut second) = (poisoned(stream, 3)?, poisoned(stream, 3)?);
    let (bytes, shape, other) = (
        &[1u8, 2, 3][..],
        Shape::new(1, 3),
        stream.device().stream()?,
    );
    stream.launch(
        weigh::kernel(),
        shape,
        (bytes, &[0.5, 10.0][..], &mut first),
    )?;
    other.launch(weigh::kernel(), shape, (bytes, &[-1.0][..], &mut second))?;
    assert_eq!(stream.download(&first)?, [0.5, 20.0, 1.5]);
    assert_eq!(stream.download(&second)?, [-1.0, -2.0, -3.0]);
    let text = error_text(stream.launch(
        weigh::kernel(),
        shape,
        (bytes, &vec![0.0; 8192][..], &mut first),
    ));
    assert!(
        text.ends_with("65552 bytes of constant memory are over the limit of 65536"),
        "{text}"
    );
    Ok(())
}

fn float_functions_match_std(stream: &Stream) -> Outcome {
    fn check<T: Float>(stream: &Stream, tiny: T, fma: fn(T, T, T) -> T) -> Outcome {
        let special = [
            0.0,
            -0.0,
            1.5,
            -2.5,
            f64::INFINITY,
            f64::NEG_INFINITY,
            f64::NAN,
        ]
        .map(T::from_f64);
        let values = [&special[..], &[tiny], &random(12, 4)].concat();
        let (a, b): (Vec<T>, Vec<T>) = values
            .iter()
            .flat_map(|&a| values.iter().map(move |&b| (a, b)))
            .unzip();
        let mut output = poisoned::<[T; 7]>(stream, a.len())?;
        let arguments = (&stream.upload(&a)?, &stream.upload(&b)?, &mut output);
        stream.launch(float_functions::kernel(), Shape::new(1, a.len()), arguments)?;
        for ((&a, &b), results) in a.iter().zip(&b).zip(stream.download(&output)?) {
            let (x, y) = (a.to_f64(), b.to_f64());
            let mut pair = if x.is_nan() || y.is_nan() {
                [f64::NAN; 2]
            } else {
                [x, y]
            };
            pair.sort_by(f64::total_cmp);
            let [root, floor, low, high] = [x.sqrt(), x.floor(), pair[0], pair[1]].map(T::from_f64);
            assert_same(
                &results,
                &[root, floor, fma(a, b, b), a * b + b, a / b, low, high],
                (a, b),
            );
        }
        Ok(())
    }
    check(stream, 1e-40, f32::mul_add)?;
    check(stream, 1e-310, f64::mul_add)
}

fn printing_leaves_the_kernel_running(stream: &Stream) -> Outcome {
    let shape = Shape::new(1, 1);
    assert_eq!(
        scalar(stream, |out| stream.launch(
            print_value::kernel(),
            shape,
            (1.5f32, out)
        ))?,
        1.5
    );
    assert_eq!(
        scalar(stream, |out| stream.launch(
            print_value::kernel(),
            shape,
            (-7i64, out)
        ))?,
        -7
    );
    Ok(())
}

/// Runs the test above in a process of its own, to read what it prints.
fn printed_values_reach_standard_output(stream: &Stream) -> Outcome {
    let back_end = if stream.device().is_gpu() {
        "gpu"
    } else {
        "emulator"
    };
    let output = std::process::Command::new(std::env::current_exe().unwrap())
        .arg(format!("printing_leaves_the_kernel_running::{back_end}"))
        .args(["--include-ignored", "--no-capture"])
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    for value in ["1.5", "-7"] {
        let line = format!("block (0, 0, 0) thread (0, 0, 0): value = {value}\n");
        assert!(text.contains(&line), "{text}");
    }
    Ok(())
}
