//! Contexts, streams and memory that other code owns or uses.

use host::{Device, Stream, ops};
use std::{ffi::c_void, ptr};
use tests::*;

on_gpu!(
    a_foreign_context_stream_and_buffer_work,
    a_borrowed_context_stays_on_no_thread,
    foreign_work_is_ordered_with_other_streams,
    a_foreign_capture_and_the_per_thread_stream_are_refused,
    a_stream_that_is_dropped_in_a_capture_is_left_alone,
    a_graph_does_not_outlive_foreign_memory,
);

unsafe extern "C" {
    fn cuCtxCreate_v2(context: *mut *mut c_void, flags: u32, device: i32) -> i32;
    fn cuCtxDestroy_v2(context: *mut c_void) -> i32;
    fn cuCtxGetCurrent(context: *mut *mut c_void) -> i32;
    fn cuGraphDestroy(graph: *mut c_void) -> i32;
    fn cuMemsetD32Async(target: u64, value: u32, len: usize, stream: *mut c_void) -> i32;
    fn cuStreamBeginCapture_v2(stream: *mut c_void, mode: i32) -> i32;
    fn cuStreamEndCapture(stream: *mut c_void, graph: *mut *mut c_void) -> i32;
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

fn foreign_work_is_ordered_with_other_streams(stream: &Stream) -> Outcome {
    let (other, mut buffer) = (stream.device().stream()?, stream.zeros::<u32>(1000)?);
    assert_eq!(other.sum(&buffer)?, 0);
    keep_busy(stream)?;
    let raw = stream.as_raw().unwrap();
    // SAFETY: the buffer has these elements, and the work is on the stream that is named.
    let fill = |address| unsafe { cuMemsetD32Async(address, 3, 1000, raw) };
    assert_eq!(buffer.as_slice_mut().with_address(stream, fill)?, 0);
    assert_eq!(other.sum(&buffer)?, 3000);
    Ok(())
}

/// A capture upsets other threads that wait for their whole context, so this has one of its own.
fn a_foreign_capture_and_the_per_thread_stream_are_refused(_: &Stream) -> Outcome {
    const RELAXED: i32 = 2;
    let (mut context, mut graph) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: the driver writes one handle for each pointer, and each handle outlives its uses.
    unsafe {
        assert_eq!(cuCtxCreate_v2(&raw mut context, 0, 0), 0);
        let device = Device::from_raw_context(context)?;
        let text = error_text(device.stream_from_raw(ptr::without_provenance_mut(2)));
        assert!(text.contains("per-thread"), "{text}");

        let owner = device.stream()?;
        let foreign = device.stream_from_raw(owner.as_raw().unwrap())?;
        let (mut data, ones) = (foreign.zeros(3)?, foreign.upload(&[1u32; 3])?);
        assert_eq!(cuStreamBeginCapture_v2(owner.as_raw().unwrap(), RELAXED), 0);
        let texts = [&foreign, &owner]
            .map(|stream| error_text(ops::add_in_place(stream, &mut data, &ones)));
        assert_eq!(
            cuStreamEndCapture(owner.as_raw().unwrap(), &raw mut graph),
            0
        );
        assert!(
            texts
                .iter()
                .all(|text| text.contains("capturing this stream")),
            "{texts:?}"
        );
        assert_eq!(cuGraphDestroy(graph), 0);

        let (ours, ()) = foreign.capture(|| ops::add_in_place(&foreign, &mut data, &ones))?;
        foreign.replay(&ours)?;
        assert_eq!(foreign.download(&data)?, [1; 3]);
        drop((ours, data, ones, foreign, owner, device));
        assert_eq!(cuCtxDestroy_v2(context), 0);
    }
    Ok(())
}

fn a_stream_that_is_dropped_in_a_capture_is_left_alone(_: &Stream) -> Outcome {
    const RELAXED: i32 = 2;
    let (mut context, mut graph) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: the driver writes one handle for each pointer, and each handle outlives its uses.
    unsafe {
        assert_eq!(cuCtxCreate_v2(&raw mut context, 0, 0), 0);
        let device = Device::from_raw_context(context)?;
        let (owner, other) = (device.stream()?, device.stream()?);
        let raw = owner.as_raw().unwrap();
        let foreign = device.stream_from_raw(raw)?;
        drop(foreign.zeros::<u32>(1000)?);
        assert_eq!(cuStreamBeginCapture_v2(raw, RELAXED), 0);
        assert!(error_text(foreign.zeros::<u32>(3)).contains("capturing this stream"));
        drop(foreign);
        assert_eq!(cuStreamEndCapture(raw, &raw mut graph), 0);
        assert_eq!(cuGraphDestroy(graph), 0);
        drop(owner);

        for len in [1000, 3] {
            assert_eq!(other.download(&other.zeros::<u32>(len)?)?, vec![0; len]);
        }
        drop((other, device));
        assert_eq!(cuCtxDestroy_v2(context), 0);
    }
    Ok(())
}

fn a_graph_does_not_outlive_foreign_memory(stream: &Stream) -> Outcome {
    let owner = stream.upload(&[1u32, 2])?;
    // SAFETY: `owner` outlives the result, and is not used meanwhile.
    let mut borrowed = unsafe { stream.device().buffer_from_raw(owner.device_address(), 2)? };
    let (graph, ()) = stream.capture(|| ops::scale_in_place(stream, 2u32, &mut borrowed))?;
    stream.replay(&graph)?;
    drop(borrowed);
    assert!(error_text(stream.replay(&graph)).contains("that buffer was dropped"));
    assert_eq!(stream.download(&owner)?, [2, 4]);
    Ok(())
}
