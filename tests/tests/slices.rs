//! The calls on plain slices: their results, their budget and their failures.

use host::ops::{self, Keep, Order};
use host::{Device, Error, Number, Pod, Result, SliceMut, Stream};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use test_kernels::slices::fussy_sum;
use tests::{Outcome, assert_same, error_text, on_both, on_gpu, random};

const DEFAULT_BUDGET: usize = 1 << 30;
/// Room for a few tiles.
const SMALL_BUDGET: usize = 200_000;
/// Several times what fits that budget, and no multiple of anything.
const LONG: usize = 70_001;

on_both!(
    each_call_gives_its_result,
    one_chunk_too_long_to_pin,
    one_chunk_in_several_parts,
    one_chunk_reports_its_start_and_end,
    empty_inputs,
    bad_input_is_named,
    chunks_give_the_same_bits,
    a_budget_too_small_is_an_error,
    a_small_call_allocates_only_once,
    a_fault_halfway_leaves_nothing_behind,
    a_panic_in_the_hook_leaves_nothing_behind,
    threads_share_a_device,
    long_copies_are_staged,
);
on_gpu!(the_default_budget_holds_large, low_free_memory_large);

/// The device with this budget and nothing cached. Tests take turns on a GPU, which they share.
fn alone(stream: &Stream, budget: usize) -> (&Device, Option<MutexGuard<'static, ()>>) {
    static TURN: Mutex<()> = Mutex::new(());
    let device = stream.device();
    let turn = (device.is_gpu()).then(|| TURN.lock().unwrap_or_else(PoisonError::into_inner));
    device.set_memory_budget(budget);
    (device, turn)
}

fn held(device: &Device) -> (usize, usize) {
    (device.allocated_bytes(), device.pinned_bytes())
}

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

#[test]
fn functions_use_the_automatic_device() -> Outcome {
    let stream = Device::auto().stream()?;
    let _turn = alone(&stream, DEFAULT_BUDGET);
    assert_eq!(host::add(&[1, 2], &[10, 20])?, [11, 22]);
    assert_eq!(host::sum(&[1.5, 2.5])?, 4.0);
    Ok(())
}

fn each_call_gives_its_result(stream: &Stream) -> Outcome {
    let (device, _turn) = alone(stream, DEFAULT_BUDGET);
    let (a, b) = ([3, -1, 4, 1, -5, 9], [1, 2, 3, 4, 5, 6]);
    assert_eq!(device.add(&a, &b)?, [4, 1, 7, 5, 0, 15]);
    assert_eq!(device.subtract(&a, &b)?, [2, -3, 1, -3, -10, 3]);
    assert_eq!(device.multiply(&a, &b)?, [3, -2, 12, 4, -25, 54]);
    assert_eq!(device.scale(2, &a)?, [6, -2, 8, 2, -10, 18]);
    assert_eq!(device.axpy(2, &a, &b)?, [7, 0, 11, 6, -5, 24]);
    assert_eq!(device.sum(&a)?, 11);
    assert_eq!((device.min(&a)?, device.max(&a)?), (-5, 9));
    assert_eq!(device.dot(&a, &b)?, 46);
    assert_eq!(format!("{:.14}", device.pi(10_000)?), "3.14159265442313");
    assert_eq!(device.inclusive_scan(&a)?, [3, 2, 6, 7, 2, 11]);
    assert_eq!(device.exclusive_scan(&a)?, [0, 3, 2, 6, 7, 2]);
    assert_eq!(device.select(&a, Keep::all().above(1))?, [3, 4, 9]);
    assert_eq!(device.select_flagged(&a, &[0, 1, 0, 0, 7, 0])?, [-1, -5]);
    assert_eq!(device.histogram(&a, -5..5, 2)?, [2, 3]);
    assert_eq!(device.histogram_bytes(&[0, 255, 128], 0..256, 2)?, [1, 2]);
    assert_eq!(device.matadd(&a, &b, (2, 3))?, [4, 1, 7, 5, 0, 15]);
    assert_eq!(device.transpose(&b, (2, 3))?, [1, 4, 2, 5, 3, 6]);
    assert_eq!(device.matmul(&a, &b, (2, 3, 2))?, [20, 26, 31, 36]);
    let (mut keys, mut values) = (a, b);
    device.sort_pairs(&mut keys, &mut values, Order::Descending)?;
    assert_eq!((keys, values), ([9, 4, 3, 1, -1, -5], [6, 3, 1, 4, 2, 5]));
    device.sort(&mut keys, Order::Ascending)?;
    assert_eq!(keys, [-5, -1, 1, 3, 4, 9]);
    Ok(())
}

fn one_chunk_too_long_to_pin(stream: &Stream) -> Outcome {
    let (device, _turn) = alone(stream, DEFAULT_BUDGET);
    let len = LONG as u64 / 2;
    let values: Vec<u64> = (0..len).collect();
    assert!(
        device
            .add(&values, &values)?
            .into_iter()
            .eq((0..len).map(|x| 2 * x))
    );
    assert_eq!(device.sum(&values)?, len * (len - 1) / 2);
    assert_eq!(device.select(&values, Keep::all().above(9))?, values[10..]);
    let counts = device.histogram(&values[..5], 0..len, len as usize)?;
    assert!(
        counts
            .into_iter()
            .eq((0..len).map(|bin| u64::from(bin < 5)))
    );
    Ok(())
}

fn one_chunk_in_several_parts(stream: &Stream) -> Outcome {
    let len = 140_001;
    let (a, b) = (random::<u64>(len, 1), random::<u64>(len, 2));
    let sums: Vec<u64> = a.iter().zip(&b).map(|(a, b)| a.wrapping_add(*b)).collect();
    let (device, _turn) = alone(stream, DEFAULT_BUDGET);
    assert_same(&device.add(&a, &b)?, &sums, "staged");
    let has_helpers = thread::available_parallelism().is_ok_and(|cores| cores.get() >= 4);
    assert_eq!(device.pinned_bytes() >= 2 * size_of_val(&*a), has_helpers);

    // This budget has room for the chunk on the device, but not in pinned memory.
    device.set_memory_budget(4 << 20);
    assert_same(&device.add(&b, &a)?, &sums, "not staged");
    assert!(device.pinned_bytes() < len);

    device.set_memory_budget(DEFAULT_BUDGET);
    let mut pinned = device.pinned(len)?;
    pinned.copy_from_slice(&a);
    assert_same(&device.add(&pinned, &b)?, &sums, "pinned already");
    assert!(device.pinned_bytes() < size_of_val(&*a) + len);

    if device.is_gpu() {
        // Both ends of the range in which helpers stage a chunk.
        let values = random::<u32>((1 << 24) + 1, 3);
        for len in [(1 << 19) - 1, 1 << 19, 5_000_001, 1 << 24, values.len()] {
            let values = &values[..len];
            let total = values.iter().copied().fold(0, u32::wrapping_add);
            assert_eq!(device.sum(values)?, total, "{len}");
            let triples: Vec<u32> = values.iter().map(|x| x.wrapping_mul(3)).collect();
            assert_same(&device.scale(3, values)?, &triples, "scale");
            for limit in [0, 1 << 31] {
                let kept: Vec<u32> = values.iter().copied().filter(|&x| x < limit).collect();
                assert_same(
                    &device.select(values, Keep::all().below(limit))?,
                    &kept,
                    "select",
                );
            }
        }
    }
    Ok(())
}

fn one_chunk_reports_its_start_and_end(stream: &Stream) -> Outcome {
    let (device, _turn) = alone(stream, DEFAULT_BUDGET);
    let (reports, log) = std::sync::mpsc::channel();
    let watched = device.with_progress(move |done, len| reports.send((done, len)).unwrap());
    assert_eq!(watched.sum(&[1, 2, 3])?, 6);
    assert_eq!(log.try_iter().collect::<Vec<_>>(), [(0, 3), (3, 3)]);
    Ok(())
}

fn empty_inputs(stream: &Stream) -> Outcome {
    let (device, _turn) = alone(stream, DEFAULT_BUDGET);
    let none: &[i32] = &[];
    assert_eq!(device.add(none, none)?, none);
    assert_eq!(device.inclusive_scan(none)?, none);
    // These leave results behind, which the calls after them must not return.
    assert_eq!(device.histogram(&[0, 1], 0..2, 2)?, [1, 1]);
    assert_eq!(device.histogram(none, 0..2, 2)?, [0, 0]);
    assert_eq!(device.add(&[7], &[7])?, [14]);
    assert_eq!(device.select(none, Keep::all())?, none);
    assert_eq!((device.sum(none)?, device.dot(none, none)?), (0, 0));
    assert_eq!(device.transpose(none, (0, 5))?, none);
    assert_eq!(device.matmul(none, none, (2, 0, 1))?, [0, 0]);
    device.sort::<i32>(&mut [], Order::Ascending)
}

fn bad_input_is_named(stream: &Stream) -> Outcome {
    let (device, _turn) = alone(stream, DEFAULT_BUDGET);
    let (three, mut two) = ([1, 2, 3], [5, 4]);
    let unequal = [
        error_text(device.add(&three, &two)),
        error_text(device.add_into(&three, &three, &mut two)),
        error_text(device.scale_into(2, &three, &mut two)),
        error_text(device.dot(&three, &two)),
        error_text(device.inclusive_scan_into(&three, &mut two)),
        error_text(device.select_flagged(&three, &[1, 1])),
        error_text(device.sort_pairs(&mut [3, 2, 1], &mut two, Order::Ascending)),
        error_text(device.matadd(&three, &three, (1, 2))),
        error_text(device.transpose(&three, (1, 2))),
        error_text(device.matmul(&three, &two, (1, 2, 1))),
    ];
    for text in unequal {
        assert!(text.contains("has 3") && text.contains("has 2"), "{text}");
    }
    assert_eq!(two, [5, 4]);
    let others = [
        (error_text(device.min::<i32>(&[])), "no minimum"),
        (error_text(device.max::<i32>(&[])), "no maximum"),
        (error_text(device.pi(0)), "not 0"),
        (error_text(device.pi(usize::MAX)), "2^52 steps"),
        (
            error_text(device.histogram(&three, 0..9, usize::MAX)),
            "bins",
        ),
        (error_text(device.histogram(&three, 4..4, 2)), "4..4"),
        (
            error_text(device.matmul::<i32>(&[], &[], (1 << 40, 0, 1 << 40))),
            "too large",
        ),
        (
            error_text(device.matmul::<i32>(&[], &[], (1 << 30, 0, 1 << 30))),
            "out of host memory",
        ),
    ];
    for (text, cause) in others {
        assert!(text.contains(cause), "{text}");
    }
    Ok(())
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

fn a_fault_halfway_leaves_nothing_behind(stream: &Stream) -> Outcome {
    let (device, _turn) = alone(stream, SMALL_BUDGET);
    for (len, bad) in [(LONG, 0), (LONG, LONG / 2), (LONG, LONG - 1), (9000, 5000)] {
        let mut values = vec![1; len];
        values[bad] = u32::MAX;
        let text = error_text(device.reduce_with(fussy_sum::kernel(), &values));
        assert!(text.contains("fussy_sum"), "{text}");
        assert_eq!(held(device), (0, 0));
        values[bad] = 5;
        assert_eq!(
            device.reduce_with(fussy_sum::kernel(), &values)?,
            len as u64 + 4
        );
    }
    Ok(())
}

fn a_panic_in_the_hook_leaves_nothing_behind(stream: &Stream) -> Outcome {
    let (device, _turn) = alone(stream, SMALL_BUDGET);
    let ones = vec![1u32; LONG];
    let impatient = device.with_progress(|done, len| assert!(done < len / 3, "on purpose"));
    assert!(catch_unwind(AssertUnwindSafe(|| impatient.sum(&ones))).is_err());
    assert_eq!(held(device), (0, 0));
    assert_eq!(device.sum(&ones)?, LONG as u32);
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

fn long_copies_are_staged(stream: &Stream) -> Outcome {
    let (device, _turn) = alone(stream, DEFAULT_BUDGET);
    let data = random::<u32>(4_500_001, 1);
    let mut buffer = device.stream()?.zeros(data.len() + 2)?;
    stream.write(&data, buffer.slice_mut(1..=data.len())?)?;
    assert!(device.pinned_bytes() > 0);
    assert_same(
        &stream.download(&buffer)?,
        &[&[0], &*data, &[0]].concat(),
        "up and down",
    );

    // A read waits for another stream's work. Pinned memory needs no staging.
    let other = device.stream()?;
    other.fill_bytes(&mut buffer, 1)?;
    assert!(
        stream
            .download(&buffer)?
            .iter()
            .all(|&word| word == 0x0101_0101)
    );
    device.release_cached();
    let mut pinned = device.pinned(buffer.len())?;
    stream.read(&buffer, &mut pinned)?;
    assert_eq!(
        (pinned[0], device.pinned_bytes()),
        (0x0101_0101, 4 * pinned.len())
    );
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
