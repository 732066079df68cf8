//! The ways that one chunk, or a plain copy, gets to the device and back.

use crate::{DEFAULT_BUDGET, LONG, alone};
use host::Stream;
use host::ops::Keep;
use std::thread;
use tests::{Outcome, assert_same, on_both, random};

on_both!(
    one_chunk_too_long_to_pin,
    one_chunk_in_several_parts,
    one_chunk_reports_its_start_and_end,
    long_copies_are_staged
);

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
