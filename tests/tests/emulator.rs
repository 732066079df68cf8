//! What the emulator checks outside a kernel: downloads, and the limits of the GPU it stands for.

#![allow(
    deprecated,
    reason = "these kernels are for the emulator, and need no PTX"
)]

use host::emulator::{Options, Problem};
use host::{Buffer, Device, Error, Result, Shape, SharedLen, Stream, ops};
use kernels_gpu::{Out, Shared, Thread, kernel};

fn checked() -> Options {
    Options::default().checks(true)
}

fn stream(options: Options) -> Result<Stream> {
    Device::emulator_with(options).stream()
}

#[track_caller]
fn assert_unwritten(result: Result<Vec<u32>>, byte: usize) {
    let Err(Error::Emulator(report)) = result else {
        panic!("expected a report, not {result:?}");
    };
    assert_eq!(report.kind(), Problem::UninitializedRead);
    let start = format!("uninitialized read in a download: nothing wrote byte {byte} ");
    assert!(report.to_string().starts_with(&start), "{report}");
}

/// The whole output of a select from 1, 2, 3 and 4.
fn selected(stream: &Stream, flags: [u8; 4]) -> Result<Buffer<u32>> {
    let (input, flags) = (stream.upload(&[1u32, 2, 3, 4])?, stream.upload(&flags)?);
    let (mut output, mut count) = (stream.device().alloc(4)?, stream.device().alloc(1)?);
    ops::select_flagged(stream, &input, &flags, &mut output, &mut count)?;
    Ok(output)
}

#[test]
fn a_download_of_a_buffer_that_nothing_wrote_fails() -> Result<()> {
    let stream = stream(checked())?;
    let (fresh, mut copy) = (stream.device().alloc(4)?, stream.device().alloc(4)?);
    assert_unwritten(stream.download(&fresh), 0);
    stream.copy(&fresh, &mut copy)?;
    assert_unwritten(stream.download(&copy), 0);
    stream.clear(&mut copy)?;
    assert_eq!(stream.download(&copy)?, [0; 4]);
    Ok(())
}

#[test]
fn an_output_that_select_fills_in_part_or_not_at_all_downloads() -> Result<()> {
    let stream = stream(checked())?;
    let some = stream.download(&selected(&stream, [0, 1, 0, 1])?)?;
    assert_eq!(some[..2], [2, 4]);
    assert_eq!(stream.download(&selected(&stream, [0; 4])?)?.len(), 4);
    Ok(())
}

#[test]
fn checked_downloads_refuse_any_unwritten_byte() -> Result<()> {
    let stream = stream(checked().check_downloads(true))?;
    let output = selected(&stream, [0, 1, 0, 1])?;
    assert_unwritten(stream.download(&output), 8);
    assert_eq!(stream.download(output.slice(..2)?)?, [2, 4]);
    Ok(())
}

#[test]
fn unchecked_downloads_pass() -> Result<()> {
    for options in [Options::default(), checked().check_downloads(false)] {
        let stream = stream(options)?;
        assert_eq!(stream.download(&stream.device().alloc::<u32>(2)?)?, [0; 2]);
    }
    Ok(())
}

#[kernel]
fn room_len(_thread: &Thread, len: Out<u64>, room: Shared<u8>) {
    len.set(0, room.len() as u64);
}

#[test]
fn the_named_gpu_sets_the_limit_on_shared_memory() -> Result<()> {
    let gpu = |major, minor| checked().compute_capability(major, minor);
    for (options, kibibytes) in [
        (gpu(7, 0), 96),
        (gpu(7, 5), 64),
        (gpu(8, 0), 163),
        (gpu(8, 9), 99),
        (gpu(9, 0), 227),
        (gpu(12, 0), 99),
        (checked(), 227),
    ] {
        let (stream, limit) = (stream(options)?, kibibytes * 1024);
        let mut len = stream.zeros::<u64>(1)?;
        let mut launch = |bytes| {
            let arguments = (&mut len, SharedLen(bytes));
            stream.launch(room_len::kernel(), Shape::new(1, 1), arguments)
        };
        launch(limit)?;
        let refusal = launch(limit + 16).unwrap_err().to_string();
        assert!(refusal.contains(&format!("limit of {limit}")), "{refusal}");
        assert_eq!(stream.download(&len)?, [limit as u64]);
        assert!(!stream.device().is_gpu());
    }
    Ok(())
}
