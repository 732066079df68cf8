//! Calls stay within the memory budget, in chunks that give the same bits.

use crate::{DEFAULT_BUDGET, LONG, SMALL_BUDGET, alone, held};
use host::ops::{self, Keep, Order};
use host::{Device, Error, Number, Pod, Result, SliceMut, Stream};
use std::sync::{Arc, Mutex};
use std::thread;
use tests::{Outcome, assert_same, error_text, on_both, on_gpu, random};

on_both!(
    chunks_give_the_same_bits,
    a_budget_too_small_is_an_error,
    a_small_call_allocates_only_once,
    threads_share_a_device
);
on_gpu!(the_default_budget_holds_large, low_free_memory_large);

/// Runs `call`, and asserts that it went in chunks and stayed within the budget throughout.
#[track_caller]
fn in_chunks<R>(device: &Device, call: impl FnOnce(&Device) -> Result<R>) -> Result<R> {
    let log = Arc::new(Mutex::new(Vec::new()));
    let (watched, entries) = (device.clone(), log.clone());
    let hook = move |done, len| entries.lock().unwrap().push((done, len, held(&watched)));
    let result = call(&device.with_progress(hook))?;

    let (log, budget) = (log.lock().unwrap(), device.memory_budget());
    assert!(log.len() > 2, "one chunk: {log:?}");
    assert!(log.is_sorted_by(|a, b| a.0 < b.0), "{log:?}");
    assert_eq!(log.last().map(|last| last.0), Some(log[0].1));
    for (.., (on_device, pinned)) in log.iter() {
        assert!(*on_device <= budget && *pinned <= budget / 2, "{log:?}");
    }
    Ok(result)
}

/// The `len` results of `op` on a stream of its own, which takes its scratch with it.
fn in_one_piece<T: Pod>(
    device: &Device,
    len: usize,
    op: impl FnOnce(&Stream, SliceMut<T>) -> Outcome,
) -> Result<Vec<T>> {
    let stream = device.stream()?;
    let mut output = device.alloc(len)?;
    op(&stream, output.as_slice_mut())?;
    stream.download(&output)
}

fn chunks_give_the_same_bits(stream: &Stream) -> Outcome {
    let (device, _turn) = alone(stream, SMALL_BUDGET);
    same_bits::<f32>(device, LONG)?;
    same_bits::<i64>(device, LONG / 2)?;
    if device.is_gpu() {
        device.set_memory_budget(3 << 20);
        same_bits::<f32>(device, 20_000_003)?;
        same_bits::<f64>(device, 1 << 22)?;
    }

    device.set_memory_budget(20_000);
    let bytes: Vec<u8> = bytemuck::cast_slice(&random::<u32>(LONG / 4, 3)).to_vec();
    let mut counts = [0; 256];
    bytes.iter().for_each(|&byte| counts[byte as usize] += 1);
    let chunked = in_chunks(device, |device| device.histogram_bytes(&bytes, 0..256, 256))?;
    assert_eq!(chunked, counts);
    Ok(())
}

fn same_bits<T: Number>(device: &Device, len: usize) -> Outcome {
    let (a, b) = (&random::<T>(len, 1), &random::<T>(len, 2));
    let flags: Vec<u8> = b.iter().map(|&x| u8::from(x > T::ZERO)).collect();
    let (keep, range) = (
        Keep::all().below(b[0]),
        b[0].lesser(b[1])..b[0].greater(b[1]),
    );
    macro_rules! compare {
        ($($name:ident($($input:ident),*) -> $len:expr, $wrap:expr;)*) => {$(
            let whole = in_one_piece(device, $len, |stream, output| {
                ops::$name(stream, $(&stream.upload($input)?,)* output)
            })?;
            let chunked = in_chunks(device, |device| device.$name($($input),*))?;
            assert_same(&$wrap(chunked), &whole, stringify!($name));
        )*};
    }
    compare! {
        add(a, b) -> len, Vec::from;
        inclusive_scan(a) -> len, Vec::from;
        exclusive_scan(a) -> len, Vec::from;
        sum(a) -> 1, |total| [total];
        min(a) -> 1, |total| [total];
        dot(a, b) -> 1, |total| [total];
    }

    let expected: Vec<T> = a.iter().copied().filter(|&x| x < b[0]).collect();
    assert_same(
        &in_chunks(device, |device| device.select(a, keep))?,
        &expected,
        "select",
    );
    let flagged = a.iter().zip(&flags).filter(|(_, flag)| **flag != 0);
    let expected: Vec<T> = flagged.map(|(&x, _)| x).collect();
    let chunked = in_chunks(device, |device| device.select_flagged(a, &flags))?;
    assert_same(&chunked, &expected, "select_flagged");

    // The second number of bins is too many for shared memory.
    for bins in [100, 20_000] {
        if 32 * bins < device.memory_budget() {
            let whole = in_one_piece(device, bins, |stream, counts| {
                ops::histogram(stream, &stream.upload(a)?, range.clone(), counts)
            })?;
            let chunked = in_chunks(device, |device| device.histogram(a, range.clone(), bins))?;
            assert_eq!(chunked, whole);
        }
    }
    Ok(())
}

fn a_budget_too_small_is_an_error(stream: &Stream) -> Outcome {
    let (device, _turn) = alone(stream, 1000);
    let ones = vec![1u32; 10_000];
    let text = error_text(device.sum(&ones));
    assert!(text.contains("budget of 1000 bytes"), "{text}");
    assert_eq!(device.sum(&ones[..10])?, 10);

    let needed = text
        .split(['s', ';'])
        .find_map(|word| word.trim().parse().ok());
    device.set_memory_budget(needed.expect("the error says what is needed"));
    assert_eq!(in_chunks(device, |device| device.sum(&ones))?, 10_000);

    // A sort takes what it needs, and gives it back.
    let mut keys: Vec<u32> = (0..10_000).rev().collect();
    device.sort(&mut keys, Order::Ascending)?;
    assert!(keys.into_iter().eq(0..10_000));
    assert!(device.allocated_bytes() <= device.memory_budget());
    Ok(())
}

fn a_small_call_allocates_only_once(stream: &Stream) -> Outcome {
    let (device, _turn) = alone(stream, DEFAULT_BUDGET);
    assert_eq!(device.sum(&[1; 1000])?, 1000);
    let kept = held(device);
    assert!(kept.0 > 0 && kept.1 > 0);
    assert_eq!(device.sum(&[2; 500])?, 1000);
    assert_eq!(held(device), kept);
    device.release_cached();
    assert_eq!(held(device), (0, 0));
    Ok(())
}

fn threads_share_a_device(stream: &Stream) -> Outcome {
    let (device, _turn) = alone(stream, SMALL_BUDGET);
    let calls = |value: u32| {
        for len in [10, 20_000, 1000] {
            let values = vec![value; len];
            assert_eq!(device.sum(&values)?, value * len as u32);
            assert_eq!(device.add(&values, &values)?, vec![2 * value; len]);
        }
        Ok(())
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (1..=8)
            .map(|value| scope.spawn(move || calls(value)))
            .collect();
        threads
            .into_iter()
            .try_for_each(|thread| -> Outcome { thread.join().unwrap() })
    })?;
    let (on_device, pinned) = held(device);
    assert!(on_device <= SMALL_BUDGET && pinned <= SMALL_BUDGET / 2);
    Ok(())
}

fn the_default_budget_holds_large(stream: &Stream) -> Outcome {
    let (device, _turn) = alone(stream, DEFAULT_BUDGET);
    let data = random::<f32>(1_000_003, 1).repeat(300);
    let whole = in_one_piece(device, 1, |stream, total| {
        ops::sum(stream, &stream.upload(&data)?, total)
    })?;
    assert_same(
        &[in_chunks(device, |device| device.sum(&data))?],
        &whole,
        "sum",
    );
    let whole = in_one_piece(device, data.len(), |stream, sums| {
        ops::inclusive_scan(stream, &stream.upload(&data)?, sums)
    })?;
    assert_same(
        &in_chunks(device, |device| device.inclusive_scan(&data))?,
        &whole,
        "scan",
    );
    Ok(())
}

fn low_free_memory_large(stream: &Stream) -> Outcome {
    let (device, _turn) = alone(stream, DEFAULT_BUDGET);
    let mut ones = vec![1u32; 1 << 26];
    // The kernels load while there is room.
    assert_eq!(device.sum(&device.add(&ones[..5], &ones[..5])?)?, 10);
    device.release_cached();

    let ballast = device.alloc::<u8>(device.free_bytes()? - (96 << 20))?;
    assert_eq!(device.sum(&device.add(&ones, &ones)?)?, 1 << 27);
    let sorted = device.sort(&mut ones, Order::Ascending);
    assert!(
        matches!(sorted, Err(Error::OutOfMemory { .. })),
        "{sorted:?}"
    );
    assert_eq!(device.sum(&ones)?, 1 << 26);
    drop(ballast);
    device.release_cached();
    assert_eq!(held(device), (0, 0));
    Ok(())
}
