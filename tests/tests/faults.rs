//! Bad launches and failing kernels give clear errors, and leave the device usable.

use host::ops::{self, Mode, Scan};
use host::{Dim3, Error, Shape, SharedLen, Stream};
use kernels_gpu::{map, textbook::vec_add};
use test_kernels::{blocks, faults::*, operators};
use tests::*;

on_both!(
    a_bad_shape_names_the_limit,
    too_much_memory_names_the_bytes,
    out_of_bounds_names_the_thread,
    a_panic_names_the_thread,
    a_panic_in_a_called_function_is_caught,
    waiting_for_a_failed_block_ends,
    a_failed_operator_spoils_no_later_call,
    a_failed_look_back_spoils_no_later_call,
    another_stream_cannot_take_failed_output,
    a_fault_follows_its_data_through_streams,
    a_fault_does_not_follow_reused_memory,
    a_later_fault_spoils_no_data_that_was_taken,
    one_error_tells_of_all_spoiled_outputs,
    no_user_kernel_spoils_a_later_call,
);
on_gpu!(ptx_for_another_layout_never_runs);

/// The kernel, block and thread that the stream's failure names.
fn failure(stream: &Stream) -> (&'static str, Dim3, Dim3) {
    match stream.synchronize() {
        Err(Error::KernelFault {
            kernel,
            block,
            thread,
            ..
        }) => (kernel, block, thread),
        Err(Error::Emulator(report)) => (
            report.kernel(),
            report.block().unwrap(),
            report.thread().unwrap(),
        ),
        other => panic!("expected a failed kernel, not {other:?}"),
    }
}

fn a_bad_shape_names_the_limit(stream: &Stream) -> Outcome {
    let (a, mut c) = (stream.zeros::<u32>(4)?, stream.zeros(4)?);
    for (shape, cause) in [
        (
            Shape::new(1, 1025),
            "a block of 1025 threads is over the limit of 1024",
        ),
        (
            Shape::new(1, (64, 32)),
            "a block of 2048 threads is over the limit of 1024",
        ),
        (
            Shape::new(1, (1, 1, 65)),
            "the block's z is 65, but must be from 1 to 64",
        ),
        (
            Shape::new(0, 32),
            "the grid's x is 0, but must be from 1 to 2147483647",
        ),
        (
            Shape::new(1 << 32, 32),
            "the grid's x is 4294967296, but must be from 1 to 2147483647",
        ),
        (
            Shape::new((1, 65536), 32),
            "the grid's y is 65536, but must be from 1 to 65535",
        ),
    ] {
        let text = error_text(stream.launch(vec_add::kernel(), shape, (&a, &a, &mut c)));
        assert_eq!(text, format!("cannot launch `vec_add_u32`: {cause}"));
    }
    let shape = Shape::new(1, 4);
    let text = error_text(stream.launch(map::add::kernel(), shape, (&a, &a, &mut c)));
    assert!(text.contains("it needs blocks of"), "{text}");
    let huge = (&a, &mut c, SharedLen(usize::MAX));
    let text = error_text(stream.launch(blocks::copy_through_shared::kernel(), shape, huge));
    assert!(
        text.contains("bytes of shared memory are over the limit"),
        "{text}"
    );
    let text = error_text(stream.launch(blocks::print_value::kernel(), shape, (1u32, &mut c)));
    assert!(text.contains("not compiled for these types"), "{text}");
    Ok(())
}

fn too_much_memory_names_the_bytes(stream: &Stream) -> Outcome {
    let device = stream.device();
    for len in [device.info().memory_bytes / 8, 1 << 50, usize::MAX] {
        let (text, bytes) = (error_text(device.alloc::<u64>(len)), len as u128 * 8);
        assert!(
            text.starts_with(&format!(
                "out of device memory: {bytes} bytes are needed and "
            )),
            "{text}"
        );
    }
    assert!(error_text(device.pinned::<u64>(1 << 50)).starts_with("out of pinned host memory"));
    assert_eq!(stream.download(&stream.zeros::<u8>(2)?)?, [0, 0]);
    Ok(())
}

fn out_of_bounds_names_the_thread(stream: &Stream) -> Outcome {
    let (input, mut output) = (stream.upload(&[5; 127])?, stream.zeros(128)?);
    stream.launch(
        unguarded_copy::kernel(),
        Shape::new(2, 64),
        (&input, &mut output),
    )?;
    assert_eq!(
        failure(stream),
        ("unguarded_copy", Dim3::new(1, 0, 0), Dim3::new(63, 0, 0))
    );
    ops::add(stream, &input, &input, output.slice_mut(..127)?)?;
    assert_eq!(stream.download(output.slice(..127)?)?, [10; 127]);
    Ok(())
}

fn a_panic_names_the_thread(stream: &Stream) -> Outcome {
    stream.launch(
        panic_before_barrier::kernel(),
        Shape::new((2, 3, 4), (4, 5, 6)),
        (119usize,),
    )?;
    assert_eq!(
        failure(stream),
        (
            "panic_before_barrier",
            Dim3::new(1, 2, 3),
            Dim3::new(3, 4, 5)
        )
    );
    stream.synchronize()
}

fn a_panic_in_a_called_function_is_caught(stream: &Stream) -> Outcome {
    let mut values = stream.upload(&[20; 32])?;
    stream.launch(
        divide_out_of_line::kernel(),
        Shape::new(1, 32),
        (&mut values,),
    )?;
    assert_eq!(stream.download(&values)?, [5; 32]);
    stream.clear(values.slice_mut(9..10)?)?;
    stream.launch(
        divide_out_of_line::kernel(),
        Shape::new(1, 32),
        (&mut values,),
    )?;
    assert_eq!(failure(stream).2, Dim3::new(9, 0, 0));
    Ok(())
}

fn waiting_for_a_failed_block_ends(stream: &Stream) -> Outcome {
    let (kernel, shape) = (wait_for_a_failed_block::kernel(), Shape::new(2, 1));
    stream.launch(kernel, shape, (&mut stream.zeros(1)?, 0usize))?;
    stream.synchronize()?;
    stream.launch(kernel, shape, (&mut stream.zeros(1)?, 1usize))?;
    assert_eq!(failure(stream).1, Dim3::new(0, 0, 0));
    Ok(())
}

fn a_failed_operator_spoils_no_later_call(stream: &Stream) -> Outcome {
    let (mut input, mut total) = (stream.upload(&vec![10; 30_000])?, stream.zeros(1)?);
    let kernel = operators::sum_of_shares::kernel();
    stream.clear(input.slice_mut(..1)?)?;
    ops::reduce_with(stream, kernel, &input, &mut total)?;
    // This one meets the scratch as the failed one left it.
    ops::reduce_with(stream, kernel, input.slice(1..)?, &mut total)?;
    assert_eq!(failure(stream).0, "sum_of_shares");
    assert_eq!(
        scalar(stream, |total| ops::reduce_with(
            stream,
            kernel,
            input.slice(1..)?,
            total
        ))?,
        299_990
    );
    Ok(())
}

fn a_failed_look_back_spoils_no_later_call(stream: &Stream) -> Outcome {
    let ones = vec![1; 30_000];
    let (mut input, mut output) = (stream.upload(&ones)?, stream.zeros(ones.len())?);
    let mut count = stream.zeros(1)?;
    let (scan, select) = (
        operators::small_sums::kernel(),
        operators::divisors::kernel(),
    );

    stream.write(&[u32::MAX], input.slice_mut(5..6)?)?;
    ops::scan_with(
        stream,
        scan,
        Scan::new(Mode::INCLUSIVE, &mut output).input(&input),
    )?;
    assert_eq!(failure(stream).0, "small_sums");
    stream.clear(input.slice_mut(5..6)?)?;
    ops::select_with(stream, select, &input, 12u32, &mut output, &mut count)?;
    assert_eq!(failure(stream).0, "divisors");

    stream.write(&ones, &mut input)?;
    ops::select_with(stream, select, &input, 12u32, &mut output, &mut count)?;
    ops::scan_with(stream, scan, Scan::new(Mode::INCLUSIVE, &mut output))?;
    assert_eq!(stream.download(&count)?, [30_000]);
    assert_same(
        &stream.download(&output)?,
        &Vec::from_iter(1..=30_000),
        "sums",
    );
    Ok(())
}

fn another_stream_cannot_take_failed_output(stream: &Stream) -> Outcome {
    let (input, mut output) = (stream.upload(&[5])?, stream.zeros(2)?);
    let other = stream.device().stream()?;
    other.launch(
        unguarded_copy::kernel(),
        Shape::new(1, 2),
        (&input, &mut output),
    )?;
    drop(other);
    assert_eq!(stream.download(&input)?, [5]);
    for reader in [stream, stream, &stream.device().stream()?] {
        assert!(error_text(reader.download(&output)).contains("unguarded_copy"));
    }
    assert!(error_text(stream.clear(&mut output)).contains("unguarded_copy"));
    stream.clear(&mut output)?;
    assert_eq!(stream.download(&output)?, [0, 0]);
    Ok(())
}

/// The kernel fails late, so on a GPU the other streams are given their work before it does.
fn a_fault_follows_its_data_through_streams(stream: &Stream) -> Outcome {
    let device = stream.device();
    let (second, third) = (device.stream()?, device.stream()?);
    let (input, mut output) = (stream.upload(&[5])?, stream.zeros(2)?);
    second.add(&input, &input)?;
    keep_busy(stream)?;
    stream.launch(
        unguarded_copy::kernel(),
        Shape::new(1, 2),
        (&input, &mut output),
    )?;
    let relayed = (second.add(&output, &output))
        .and_then(|sums| third.add(&sums, &sums))
        .and_then(|sums| third.download(&sums));
    assert!(error_text(relayed).contains("unguarded_copy"));
    assert_eq!(failure(stream).0, "unguarded_copy");
    assert_eq!(third.download(&third.add(&input, &input)?)?, [10]);
    Ok(())
}

fn a_fault_does_not_follow_reused_memory(stream: &Stream) -> Outcome {
    let (input, other) = (stream.upload(&[5])?, stream.device().stream()?);
    stream.launch(
        unguarded_copy::kernel(),
        Shape::new(1, 2),
        (&input, &mut stream.zeros(2)?),
    )?;
    assert_eq!(other.download(&other.zeros::<u32>(2)?)?, [0, 0]);
    assert_eq!(failure(stream).0, "unguarded_copy");
    Ok(())
}

fn a_later_fault_spoils_no_data_that_was_taken(stream: &Stream) -> Outcome {
    let (input, other) = (stream.upload(&[5])?, stream.device().stream()?);
    let mut output = stream.zeros(2)?;
    for is_reported in [true, false] {
        let x = stream.add(&input, &input)?;
        let y = other.add(&x, &x)?;
        let arguments = (&input, &mut output);
        stream.launch(unguarded_copy::kernel(), Shape::new(1, 2), arguments)?;
        if is_reported {
            assert_eq!(failure(stream).0, "unguarded_copy");
        } else {
            assert!(stream.record()?.synchronize().is_err());
        }
        assert_eq!(other.download(&y)?, [20]);
    }
    assert!(error_text(other.download(&output)).contains("unguarded_copy"));
    assert_eq!(failure(stream).0, "unguarded_copy");
    Ok(())
}

fn one_error_tells_of_all_spoiled_outputs(stream: &Stream) -> Outcome {
    let (input, other) = (stream.upload(&[5])?, stream.device().stream()?);
    let mut outputs = [stream.zeros(2)?, stream.zeros(2)?, stream.zeros(2)?];
    let (graph, ()) =
        stream.capture(|| outputs.iter_mut().try_for_each(|each| stream.clear(each)))?;
    for output in &mut outputs {
        other.launch(unguarded_copy::kernel(), Shape::new(1, 2), (&input, output))?;
    }
    drop(other);
    assert!(error_text(stream.replay(&graph)).contains("unguarded_copy"));
    stream.replay(&graph)?;
    assert_eq!(stream.download(&outputs[2])?, [0, 0]);
    Ok(())
}

fn no_user_kernel_spoils_a_later_call(stream: &Stream) -> Outcome {
    let (device, ones) = (stream.device(), vec![1u32; 100_000]);
    let (input, mut output) = (stream.upload(&ones)?, stream.zeros(ones.len())?);
    let (mut total, mut count) = (stream.zeros(1)?, stream.zeros(1)?);
    assert_eq!(stream.sum(&input)?, 100_000);
    ops::reduce_with(stream, deserted_sum::kernel(), &input, &mut total)?;
    assert_eq!(stream.sum(&input)?, 100_000);
    ops::reduce_with(stream, deserted_sum::kernel(), &input, &mut total)?;
    ops::reduce_with(
        stream,
        operators::sum_of_shares::kernel(),
        &input,
        &mut total,
    )?;
    assert_eq!(stream.get(&total, 0)?, 10_000_000);

    // Its own result means nothing, and the checked emulator says so.
    let _ = device.reduce_with(deserted_sum::kernel(), &ones);
    assert_eq!(device.sum(&ones)?, 100_000);

    for tag in 1..4u32 {
        ops::select_with(
            stream,
            forger::kernel(),
            &input,
            tag,
            &mut output,
            &mut count,
        )?;
        assert_eq!(
            stream.get(&stream.inclusive_scan(input.slice(..30_000)?)?, 29_999)?,
            30_000
        );
    }
    Ok(())
}

fn ptx_for_another_layout_never_runs(stream: &Stream) -> Outcome {
    let launched = stream.launch(two_layouts::kernel(), Shape::new(1, 1), (63usize,));
    assert!(error_text(launched).contains("differ between the host's build and the GPU's"));
    Ok(())
}
