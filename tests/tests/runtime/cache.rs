//! Dropped buffers are used again, in stream order.

use host::{Device, Slice, Stream};
use tests::*;

on_both!(
    memory_in_use_is_not_overwritten_late,
    a_new_stream_has_no_fault_of_a_dropped_one
);
on_gpu!(
    a_full_card_gives_up_its_cache_large,
    data_comes_off_a_full_card_large,
    a_stream_with_no_room_spoils_no_other_large
);

fn address(stream: &Stream, slice: Slice<u32>) -> host::Result<u64> {
    slice.with_address(stream, |address| address)
}

fn memory_in_use_is_not_overwritten_late(stream: &Stream) -> Outcome {
    // No other test has buffers of about this size.
    let (len, other, mut reuses) = (77_777, stream.device().stream()?, 0);
    for _ in 0..4 {
        let mut first = stream.device().alloc(len)?;
        keep_busy(stream)?;
        stream.fill(&mut first, 1u32)?;
        let old = address(stream, first.as_slice())?;
        drop(first);
        let mut second = stream.device().alloc(len)?;
        reuses += u32::from(address(&other, second.as_slice())? == old);
        other.fill(&mut second, 2u32)?;
        other.synchronize()?;
        stream.synchronize()?;
        assert!(other.download(&second)?.iter().all(|&x| x == 2));
    }
    assert!(reuses > 0);
    Ok(())
}

fn a_new_stream_has_no_fault_of_a_dropped_one(stream: &Stream) -> Outcome {
    let (x, indices) = (stream.upload(&[10, 20])?, stream.upload(&[5u32])?);
    for _ in 0..8 {
        let new = stream.device().stream()?;
        assert_eq!(new.sum(&x)?, 30);
        let spoiled = new.gather(&x, &indices)?;
        drop(new);
        assert!(stream.download(&spoiled).is_err());
    }
    Ok(())
}

#[test]
fn blocks_of_many_sizes_are_found_again() -> Outcome {
    let (device, sizes) = (Device::emulator(), (1..300).map(|n| n * 512));
    let each = sizes.clone().map(|bytes| device.alloc::<u8>(bytes));
    drop(each.collect::<host::Result<Vec<_>>>()?);
    let (mut cached, mut held) = (sizes.clone().sum::<usize>(), Vec::new());
    for bytes in sizes {
        assert_eq!(device.cached_bytes(), cached);
        drop(device.alloc::<u8>(bytes - 511)?);
        held.push(device.alloc::<u8>(bytes)?);
        cached -= bytes;
    }
    assert_eq!(device.cached_bytes(), 0);
    Ok(())
}

#[test]
fn a_loop_of_temporaries_settles_on_a_few_blocks() -> Outcome {
    let stream = Device::emulator().stream()?;
    let (device, mut u) = (stream.device(), stream.upload(&[1u32; 256])?);
    for _ in 0..20 {
        u = stream.add(&stream.add(&u, &u)?, &u)?;
    }
    assert_eq!(
        (device.allocated_bytes(), device.cached_bytes()),
        (1024, 2048)
    );
    assert_eq!(stream.get(&u, 255)?, 3u32.pow(20));
    device.release_cached();
    assert_eq!(device.cached_bytes(), 0);
    Ok(())
}

#[test]
fn the_oldest_blocks_go_at_the_limit_and_sizes_stay_apart() -> Outcome {
    let device = Device::emulator();
    device.set_cache_limit(10_240);
    for (bytes, cached) in [
        (8192, 8192),
        (1024, 9216),
        (2048, 3072),
        (20_000, 3072),
        (2000, 3072),
    ] {
        drop(device.alloc::<u8>(bytes)?);
        assert_eq!(device.cached_bytes(), cached, "after {bytes}");
    }
    Ok(())
}

#[test]
fn reused_memory_counts_as_never_written() -> Outcome {
    let stream = Device::emulator().stream()?;
    drop(stream.zeros::<u32>(4)?);
    let reused = stream.device().alloc::<u32>(4)?;
    assert_eq!(stream.device().cached_bytes(), 0);
    assert!(error_text(stream.download(&reused)).contains("nothing wrote"));
    Ok(())
}

#[test]
fn memory_with_a_bare_address_is_not_reused() -> Outcome {
    let device = Device::emulator();
    assert_ne!(device.alloc::<u32>(4)?.device_address(), 0);
    assert_eq!(device.cached_bytes(), 0);
    Ok(())
}

/// Buffers that leave less than a mebibyte free.
fn ballast(device: &Device) -> host::Result<Vec<host::Buffer<u8>>> {
    let (mut held, mut bytes) = (Vec::new(), device.free_bytes()?);
    while bytes >= 1 << 20 {
        match device.alloc(bytes) {
            Ok(buffer) => held.push(buffer),
            Err(_) => bytes /= 2,
        }
    }
    Ok(held)
}

fn a_full_card_gives_up_its_cache_large(stream: &Stream) -> Outcome {
    let (device, _turn) = (stream.device(), whole_gpu());
    // The device keeps so many streams for reuse, and the one below must be new.
    let _spares = [(); 256].map(|()| device.stream());
    let parts = [(); 4].map(|()| device.alloc::<u8>(1 << 30));
    let _ballast = ballast(device)?;
    drop(parts);
    assert!(device.cached_bytes() >= 4 << 30);
    drop(device.alloc::<u8>(3 << 30)?);

    let _rest = (device.alloc::<u8>(3 << 30)?, ballast(device)?).1;
    let new = device.stream()?;
    assert_eq!(new.max(&new.upload(&[3i64, 9])?)?, 9);
    Ok(())
}

fn data_comes_off_a_full_card_large(stream: &Stream) -> Outcome {
    let (device, _turn) = (stream.device(), whole_gpu());
    let mut data = device.alloc::<u8>(64 << 20)?;
    stream.fill(&mut data, 7)?;
    device.release_cached();
    let _ballast = ballast(device)?;
    for len in [16 << 20, 64 << 20] {
        assert!(stream.download(data.slice(..len)?)? == vec![7; len]);
    }
    Ok(())
}

fn a_stream_with_no_room_spoils_no_other_large(stream: &Stream) -> Outcome {
    let (device, _turn) = (stream.device(), whole_gpu());
    let (ballast, mut streams, mut refused) = (ballast(device)?, Vec::new(), 0);
    while refused < 16 && streams.len() < 4096 {
        match device.stream() {
            Ok(stream) => streams.push(stream),
            Err(_) => refused += 1,
        }
    }
    assert_eq!(refused, 16);
    drop(ballast);
    for _ in 0..64 {
        streams.push(device.stream()?);
    }
    for stream in &streams {
        assert_eq!(stream.max(&stream.upload(&[3i64, 9])?)?, 9);
    }
    Ok(())
}
