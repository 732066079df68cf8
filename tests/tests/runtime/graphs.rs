//! Recorded work gives what the same work gives when it is queued.

use host::ops::{self, Keep, Mode, Order, Scan};
use host::{Buffer, Device, Shape, Stream};
use test_kernels::{faults::unguarded_copy, operators};
use tests::*;

on_both!(
    every_operation_replays_on_new_inputs,
    work_between_replays_changes_nothing,
    a_graph_keeps_its_memory,
    what_cannot_be_recorded_is_an_error,
    a_failed_replay_spoils_no_later_one,
    graphs_nest_and_change_streams,
    threads_share_a_buffer_with_a_graph,
    constants_are_set_for_each_replay,
);

/// One of each kind of work, on temporaries and on results.
fn everything(stream: &Stream, x: &Buffer<u32>) -> host::Result<Vec<Buffer<u32>>> {
    let (len, alloc) = (x.len(), |len| stream.zeros::<u32>(len));
    let as_words = |counts: Buffer<u64>| stream.duplicate(counts.as_slice().cast::<u32>()?);
    let squares = stream.multiply(&stream.add(x, x)?, x)?;
    let (mut keys, mut values) = (stream.inclusive_scan(&squares)?, stream.duplicate(x)?);
    ops::sort_pairs(stream, &mut keys, &mut values, Order::Descending)?;

    let (mut kept, mut count, mut totals) = (alloc(len)?, stream.zeros(1)?, alloc(3)?);
    ops::select(stream, x, Keep::all().below(1 << 31), &mut kept, &mut count)?;
    ops::dot(stream, &keys, x, totals.slice_mut(..1)?)?;
    ops::reduce_with(
        stream,
        operators::sum_of_shares::kernel(),
        x,
        totals.slice_mut(1..2)?,
    )?;
    let mut carried = alloc(len)?;
    stream.fill(totals.slice_mut(2..)?, 1234)?;
    ops::scan(
        stream,
        Scan::new(Mode::EXCLUSIVE, &mut carried)
            .input(x)
            .carry(totals.slice_mut(2..)?),
    )?;

    let narrow = as_words(stream.histogram(x, 0..u32::MAX, 7)?)?;
    let wide = as_words(stream.histogram(x, 5..u32::MAX, 70_000)?)?;
    let square = x.slice(1..401)?;
    let product = stream.matmul(&stream.transpose(square, (20, 20))?, square, (20, 20, 20))?;
    Ok(vec![
        keys,
        values,
        kept,
        as_words(count)?,
        totals,
        carried,
        narrow,
        wide,
        product,
    ])
}

fn every_operation_replays_on_new_inputs(stream: &Stream) -> Outcome {
    let len = if stream.device().is_gpu() {
        1_000_003
    } else {
        13_001
    };
    let mut x = stream.zeros(len)?;
    let (graph, results) = stream.capture(|| everything(stream, &x))?;
    for seed in 0..2 {
        stream.write(&random(len, seed), &mut x)?;
        stream.replay(&graph)?;
        for (index, (found, expected)) in results.iter().zip(everything(stream, &x)?).enumerate() {
            assert_same(
                &stream.download(found)?,
                &stream.download(&expected)?,
                index,
            );
        }
    }
    Ok(())
}

fn work_between_replays_changes_nothing(stream: &Stream) -> Outcome {
    let (ones, mut total) = (stream.upload(&[1u32; 1000])?, stream.zeros(1)?);
    let (graph, ()) = stream.capture(|| ops::sum(stream, &ones, &mut total))?;
    assert_eq!(stream.get(&total, 0)?, 0, "a capture runs nothing");
    for len in [20_000, 30_000] {
        let mut keys = stream.upload(&random::<u32>(len, 1))?;
        ops::sort(stream, &mut keys, Order::Ascending)?;
        ops::sum(stream, &keys, &mut total)?;
        stream.release_scratch();
        stream.device().release_cached();
        stream.replay(&graph)?;
        assert_eq!(stream.get(&total, 0)?, 1000);
    }
    Ok(())
}

fn a_graph_keeps_its_memory(stream: &Stream) -> Outcome {
    let (first, second) = (stream.upload(&[1u32; 100])?, stream.upload(&[2u32; 100])?);
    let (graph, sums) = stream.capture(|| {
        let doubled = stream.add(&stream.add(&first, &first)?, &first)?;
        // An input that dies within the capture is no temporary.
        stream.add(&doubled, &{ second })
    })?;
    drop(first);
    for _ in 0..2 {
        let _others = [(); 8].map(|()| stream.upload(&[9u32; 100]));
        stream.replay(&graph)?;
        assert_eq!(stream.download(&sums)?, [5; 100]);
    }
    Ok(())
}

#[test]
fn a_long_loop_holds_few_temporaries() -> Outcome {
    let stream = Device::emulator().stream()?;
    let (device, start) = (stream.device(), stream.upload(&[1u32; 256])?);
    let (graph, end) = stream.capture(|| {
        let mut u = stream.duplicate(&start)?;
        for _ in 0..100 {
            u = stream.add(&stream.subtract(&stream.add(&u, &u)?, &u)?, &start)?;
            assert!(device.allocated_bytes() <= 10 * 1024);
        }
        Ok(u)
    })?;
    stream.replay(&graph)?;
    assert_eq!(stream.download(&end)?, [101; 256]);
    drop((graph, start, end));
    assert_eq!(device.allocated_bytes(), 0);
    Ok(())
}

fn what_cannot_be_recorded_is_an_error(stream: &Stream) -> Outcome {
    let (x, event) = (stream.upload(&[1u32, 2])?, stream.record()?);
    let flags = stream.upload(&[0u8, 1])?;
    let result = "a result that the host waits for";
    let cases: [(&str, &dyn Fn() -> Outcome); 14] = [
        ("a download", &|| stream.download(&x).map(drop)),
        ("a download", &|| {
            Ok(stream
                .read_async(&x, stream.device().pinned(2)?)
                .map(drop)?)
        }),
        ("an upload", &|| stream.upload(&[1]).map(drop)),
        ("a wait", &|| stream.synchronize()),
        ("a wait", &|| stream.wait_for(&event)),
        ("an event", &|| stream.record().map(drop)),
        (result, &|| stream.sum(&x).map(drop)),
        (result, &|| stream.select(&x, Keep::all()).map(drop)),
        (result, &|| stream.partition(&x, Keep::all()).map(drop)),
        (result, &|| stream.partition_flagged(&x, &flags).map(drop)),
        (result, &|| stream.quantiles(&x, &[0.5]).map(drop)),
        ("another capture", &|| stream.capture(|| Ok(())).map(drop)),
        ("the work of other code", &|| {
            x.as_slice().with_address(stream, drop)
        }),
        ("work on the raw stream", &|| {
            stream.as_raw().map_or(Ok(()), |_| Ok(()))
        }),
    ];
    for (work, case) in cases {
        let text = error_text(stream.capture(case));
        assert!(
            text.starts_with(&format!("{work} cannot be recorded")),
            "{text}"
        );
        assert_eq!(text.contains("`host::ops`"), work == result, "{text}");
        assert_eq!(stream.sum(&x)?, 3);
    }
    let panics = || stream.capture::<()>(|| panic!("on purpose"));
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(panics)).is_err());
    let (empty, ()) = stream.capture(|| Ok(()))?;
    stream.replay(&empty)?;
    assert!(error_text(Device::emulator().stream()?.replay(&empty)).contains("another device"));
    assert_eq!(stream.sum(&x)?, 3);
    Ok(())
}

fn a_failed_replay_spoils_no_later_one(stream: &Stream) -> Outcome {
    let (mut input, mut total) = (stream.zeros(30_000)?, stream.zeros(1)?);
    let kernel = operators::sum_of_shares::kernel();
    let (graph, ()) = stream.capture(|| ops::reduce_with(stream, kernel, &input, &mut total))?;
    let other = stream.device().stream()?;
    other.replay(&graph)?;
    assert!(error_text(other.synchronize()).contains("sum_of_shares"));
    stream.fill(&mut input, 10)?;
    stream.replay(&graph)?;
    assert_eq!(stream.get(&total, 0)?, 300_000);
    Ok(())
}

fn graphs_nest_and_change_streams(stream: &Stream) -> Outcome {
    let (mut x, other) = (stream.upload(&[1u32; 20_000])?, stream.device().stream()?);
    let (step, ()) = stream.capture(|| {
        let sums = stream.inclusive_scan(&x)?;
        stream.launch(
            unguarded_copy::kernel(),
            Shape::new(1, 1),
            (sums.slice(19_999..)?, &mut x),
        )
    })?;
    let (two_steps, ()) =
        other.capture(|| other.replay(&step).and_then(|()| other.replay(&step)))?;
    keep_busy(stream)?;
    stream.replay(&two_steps)?;
    other.replay(&step)?;
    drop(step);
    other.replay(&two_steps)?;
    assert_eq!(stream.get(&x, 0)?, 1 + 5 * 19_999);
    Ok(())
}

/// A replay needs no borrow, yet a reader never sees half of one.
fn threads_share_a_buffer_with_a_graph(stream: &Stream) -> Outcome {
    let (len, rounds) = if stream.device().is_gpu() {
        (5_000_000, 100)
    } else {
        (5000, 10)
    };
    let (mut x, ones) = (stream.zeros(len)?, stream.upload(&vec![1u32; len])?);
    let (graph, ()) = stream.capture(|| ops::add_in_place(stream, &mut x, &ones))?;
    std::thread::scope(|scope| {
        let writers = [(); 2].map(|()| {
            scope.spawn(|| {
                let stream = ones.device().stream()?;
                (0..rounds).try_for_each(|_| stream.replay(&graph))
            })
        });
        for _ in 0..rounds / 5 {
            let seen = stream.download(&x)?;
            assert!(seen.iter().all(|value| *value == seen[0]));
            assert_eq!(stream.sum(&x)? as usize % len, 0);
        }
        writers
            .into_iter()
            .try_for_each(|writer| writer.join().unwrap())
    })?;
    assert_eq!(stream.min(&x)?, 2 * rounds);
    Ok(())
}

fn constants_are_set_for_each_replay(stream: &Stream) -> Outcome {
    let mut output = stream.zeros(2)?;
    let launch = |output: host::SliceMut<u32>, value: u32| {
        stream.launch(
            test_kernels::blocks::first_constant::kernel(),
            Shape::new(1, 1),
            (&[value][..], output),
        )
    };
    let (graph, ()) = stream.capture(|| {
        launch(output.slice_mut(..1)?, 3)?;
        launch(output.slice_mut(1..)?, 4)
    })?;
    launch(output.as_slice_mut(), 5)?;
    stream.replay(&graph)?;
    assert_eq!(stream.download(&output)?, [3, 4]);
    Ok(())
}
