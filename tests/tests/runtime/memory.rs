//! Buffers, copies, streams and events.

use host::{Device, Stream, ops};
use tests::*;

on_both!(
    copies_go_in_every_direction,
    a_bad_range_or_length_loses_nothing,
    streams_take_turns_on_one_buffer,
    threads_share_a_device_and_a_buffer,
    a_forgotten_transfer_still_orders_its_buffer,
    events_are_in_order,
    a_buffer_stays_on_its_device,
    any_value_fills_any_range,
    results_come_back_new,
);
on_gpu!(a_change_of_stream_does_not_stop_the_host);

fn copies_go_in_every_direction(stream: &Stream) -> Outcome {
    let device = stream.device();
    for n in [0, 1, 1001] {
        let data = random::<u64>(n, 1);
        let mut pinned = device.pinned(n)?;
        pinned.copy_from_slice(&data);
        let (mut first, mut second) = (poisoned(stream, n)?, poisoned(stream, n)?);
        let upload = stream.write_async(pinned, &mut first)?;
        stream.copy(&first, &mut second)?;
        let download = stream.read_async(&second, device.pinned(n)?)?;
        assert_eq!((&*download.wait()?, &*upload.wait()?), (&*data, &*data));
    }
    let mut bytes = stream.upload(&[1u8, 2, 3, 4, 5, 6, 7])?;
    let (left, mut right) = bytes.as_slice_mut().split_at(3)?;
    stream.copy(&left, right.slice_mut(..3)?)?;
    stream.clear(bytes.slice_mut(1..=2)?)?;
    assert_eq!(stream.download(&bytes)?, [1, 0, 0, 1, 2, 3, 7]);
    Ok(())
}

fn a_bad_range_or_length_loses_nothing(stream: &Stream) -> Outcome {
    let mut buffer = stream.upload(&[1u32, 2, 3])?;
    assert_eq!(
        error_text(buffer.slice(2..5)),
        "2..5 is not a range within 3 elements"
    );
    assert!(error_text(buffer.slice(..=usize::MAX)).contains("not a range"));
    assert!(error_text(buffer.slice(1..)?.cast::<u64>()).contains("aligned"));
    assert!(error_text(stream.write(&[9], &mut buffer)).contains("unequal lengths"));
    let mut pinned = stream.device().pinned(1)?;
    pinned[0] = 8;
    assert_eq!(
        *stream.write_async(pinned, &mut buffer).unwrap_err().pinned,
        [8]
    );
    assert_eq!(stream.download(&buffer)?, [1, 2, 3]);
    Ok(())
}

/// A length that keeps a GPU busy while the host goes on.
fn slow_len(stream: &Stream) -> usize {
    if stream.device().is_gpu() {
        1 << 23
    } else {
        2000
    }
}

fn streams_take_turns_on_one_buffer(stream: &Stream) -> Outcome {
    let (n, other) = (slow_len(stream), stream.device().stream()?);
    let (mut a, mut b) = (stream.upload(&vec![1u32; n])?, stream.zeros(n)?);
    for _ in 0..5 {
        ops::add_in_place(stream, &mut b, &a)?;
        ops::add_in_place(&other, &mut a, &b)?;
    }
    assert_same(&stream.download(&a)?, &vec![89; n], "Fibonacci");
    Ok(())
}

fn threads_share_a_device_and_a_buffer(stream: &Stream) -> Outcome {
    let shared = &stream.upload(&[1u32; 3000])?;
    std::thread::scope(|scope| {
        let worker = |factor| {
            let stream = shared.device().stream()?;
            let mut scaled = stream.device().alloc(shared.len())?;
            ops::scale(&stream, factor, shared, &mut scaled)?;
            host::Result::<_>::Ok((factor, scaled))
        };
        let workers: Vec<_> = (0..4)
            .map(|factor| scope.spawn(move || worker(factor)))
            .collect();
        for worker in workers {
            let (factor, scaled) = worker.join().unwrap()?;
            assert_eq!(stream.download(&scaled)?, [factor; 3000]);
        }
        Ok(())
    })
}

fn a_forgotten_transfer_still_orders_its_buffer(stream: &Stream) -> Outcome {
    let (n, other) = (slow_len(stream), stream.device().stream()?);
    let (mut pinned, mut buffer) = (stream.device().pinned(n)?, stream.zeros(n)?);
    pinned.fill(3u32);
    std::mem::forget(other.write_async(pinned, &mut buffer)?);
    assert_eq!(stream.download(buffer.slice(n - 1..)?)?, [3]);
    Ok(())
}

fn events_are_in_order(stream: &Stream) -> Outcome {
    let (mut buffer, other) = (
        stream.zeros::<u32>(slow_len(stream))?,
        stream.device().stream()?,
    );
    let start = stream.record()?;
    ops::scale_in_place(stream, 2, &mut buffer)?;
    let scaled = stream.record()?;
    other.wait_for(&scaled)?;
    other.synchronize()?;
    assert!(scaled.is_done()?);
    assert!(!scaled.since(&start)?.is_zero() && start.since(&scaled)?.is_zero());
    Ok(())
}

fn a_buffer_stays_on_its_device(stream: &Stream) -> Outcome {
    let elsewhere = Device::emulator().stream()?;
    let buffer = elsewhere.upload(&[1u32])?;
    assert!(error_text(stream.download(&buffer)).contains("another device"));
    assert!(error_text(stream.wait_for(&elsewhere.record()?)).contains("another device"));
    assert_eq!(elsewhere.device().allocated_bytes(), 4);
    drop(buffer);
    assert_eq!(elsewhere.device().allocated_bytes(), 0);
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, host::prelude::Pod)]
#[repr(C)]
struct Particle {
    position: [f32; 3],
    id: u32,
}

fn any_value_fills_any_range(stream: &Stream) -> Outcome {
    fn check<T: host::Pod + PartialEq + std::fmt::Debug>(stream: &Stream, value: T) -> Outcome {
        for len in [0, 1, 5000] {
            let mut buffer = stream.zeros::<T>(len + 2)?;
            stream.fill(buffer.slice_mut(1..=len)?, value)?;
            let expected = [vec![T::zeroed()], vec![value; len], vec![T::zeroed()]].concat();
            assert!(
                stream.download(&stream.duplicate(&buffer)?)? == expected,
                "{value:?}"
            );
            assert_eq!(stream.get(&buffer, len)?, expected[len]);
        }
        Ok(())
    }
    check(stream, -1i32)?;
    check(stream, 2.5f32)?;
    check(stream, 2.5f64)?;
    check(stream, 513u16)?;
    check(stream, [1u8, 2, 3])?;
    check(
        stream,
        Particle {
            position: [1.0, 2.0, 3.0],
            id: 4,
        },
    )?;
    let text = error_text(stream.get(&stream.zeros::<u8>(3)?, 3));
    assert_eq!(text, "there is no index 3 in 3 elements");
    Ok(())
}

fn results_come_back_new(stream: &Stream) -> Outcome {
    let (a, b) = (
        &stream.upload(&[1, -2, 3, 4])?,
        &stream.upload(&[5, 6, 7, 8])?,
    );
    let flags = stream.upload(&[0u8, 1, 0, 1])?;
    for (buffer, expected) in [
        (stream.add(a, b)?, &[6, 4, 10, 12][..]),
        (stream.subtract(a, b)?, &[-4, -8, -4, -4]),
        (stream.multiply(a, b)?, &[5, -12, 21, 32]),
        (stream.scale(2, a)?, &[2, -4, 6, 8]),
        (stream.axpy(2, a, b)?, &[7, 2, 13, 16]),
        (stream.inclusive_scan(a)?, &[1, -1, 2, 6]),
        (stream.exclusive_scan(a)?, &[0, 1, -1, 2]),
        (stream.select(a, ops::Keep::all().above(1))?, &[3, 4]),
        (stream.select(a, ops::Keep::all().above(9))?, &[]),
        (stream.select_flagged(a, &flags)?, &[-2, 4]),
        (stream.transpose(a, (2, 2))?, &[1, 3, -2, 4]),
        (stream.matmul(a, b, (2, 2, 2))?, &[-9, -10, 43, 50]),
    ] {
        assert_eq!(stream.download(&buffer)?, expected);
    }
    assert_eq!(stream.download(&stream.histogram(a, 0..4, 2)?)?, [1, 1]);
    let values = [
        stream.sum(a)?,
        stream.min(a)?,
        stream.max(a)?,
        stream.dot(a, b)?,
    ];
    assert_eq!(values, [6, -2, 4, 46]);
    assert!(error_text(stream.min(a.slice(..0)?)).contains("no minimum"));
    assert!(error_text(stream.add(a, b.slice(1..)?)).contains("unequal lengths"));
    Ok(())
}

fn a_change_of_stream_does_not_stop_the_host(stream: &Stream) -> Outcome {
    let (other, ones) = (stream.device().stream()?, stream.upload(&[1u32; 1000])?);
    // Loading a kernel can hold the host up, and so can the other tests.
    let mut ran_ahead = false;
    for _ in 0..100 {
        keep_busy(stream)?;
        let twos = stream.add(&ones, &ones)?;
        let pending = stream.record()?;
        let fours = other.add(&twos, &twos)?;
        drop(twos);
        ran_ahead |= !pending.is_done()?;
        assert_eq!(other.sum(&fours)?, 4000);
    }
    assert!(ran_ahead);
    Ok(())
}
