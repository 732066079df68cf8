//! Buffers, copies, streams and events.

use host::{Device, Stream, ops};
use std::ffi::c_void;
use tests::*;

on_both!(
    copies_go_in_every_direction,
    a_bad_range_or_length_loses_nothing,
    streams_take_turns_on_one_buffer,
    threads_share_a_device_and_a_buffer,
    a_forgotten_transfer_still_orders_its_buffer,
    events_are_in_order,
    a_buffer_stays_on_its_device,
);
on_gpu!(
    a_foreign_context_stream_and_buffer_work,
    a_borrowed_context_stays_on_no_thread
);

unsafe extern "C" {
    fn cuCtxCreate_v2(context: *mut *mut c_void, flags: u32, device: i32) -> i32;
    fn cuCtxDestroy_v2(context: *mut c_void) -> i32;
    fn cuCtxGetCurrent(context: *mut *mut c_void) -> i32;
}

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

fn a_foreign_context_stream_and_buffer_work(stream: &Stream) -> Outcome {
    let owned = stream.upload(&[1u32, 2, 3])?;
    let mut context = std::ptr::null_mut();
    // SAFETY: the upload made the primary context current. It, `stream` and `owned` outlive this
    // block, and nothing else uses `owned` meanwhile.
    unsafe {
        assert_eq!(cuCtxGetCurrent(&raw mut context), 0);
        let device = Device::from_raw_context(context)?;
        let borrowed = device.stream_from_raw(stream.as_raw().unwrap())?;
        ops::scale_in_place(
            &borrowed,
            2u32,
            &mut device.buffer_from_raw(owned.device_address(), 3)?,
        )?;
    }
    assert_eq!(stream.download(&owned)?, [2, 4, 6]);
    Ok(())
}

fn a_borrowed_context_stays_on_no_thread(stream: &Stream) -> Outcome {
    // Enough for other threads to help with the upload.
    let ones = vec![1u32; 1 << 22];
    let mut context = std::ptr::null_mut();
    // SAFETY: the driver writes one handle, and the device is dropped before that is destroyed.
    let device = unsafe {
        assert_eq!(cuCtxCreate_v2(&raw mut context, 0, 0), 0);
        Device::from_raw_context(context)?
    };
    let on_a_new_thread = || {
        assert_eq!(device.sum(&ones)?, 1 << 22);
        let mut current = std::ptr::null_mut();
        // SAFETY: the driver writes one handle.
        assert_eq!(unsafe { cuCtxGetCurrent(&raw mut current) }, 0);
        assert!(current.is_null());
        Outcome::Ok(())
    };
    std::thread::scope(|scope| scope.spawn(on_a_new_thread).join().unwrap())?;
    drop(device);
    // SAFETY: nothing that was made from it is left.
    assert_eq!(unsafe { cuCtxDestroy_v2(context) }, 0);
    assert_eq!(stream.device().sum(&ones)?, 1 << 22);
    Ok(())
}
