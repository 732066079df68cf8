//! Moves the operands of a one-chunk job through pinned memory, in parts.
//!
//! Such a job is nearly over before a crew could start, so its helpers sleep between calls.

use crate::copy::Upload;
use crate::{Result, Slice, Stream};
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::ops::RangeInclusive;
use std::sync::{LazyLock, Mutex, OnceLock};
use std::thread;

/// The bytes that a thread stages at a time. The link moves them while it stages the next.
const UP_BYTES: usize = 1 << 20;
/// The bytes that come down at a time. Fewer, so that the helpers start soon.
const DOWN_BYTES: usize = 512 << 10;
/// Below these the driver's own copy is as fast. Above, a crew is, with less pinned memory.
const HELPED_BYTES: RangeInclusive<usize> = 2 * UP_BYTES..=64 * UP_BYTES;
/// One thread stages more slowly than the driver does, and a dozen fill the link.
const HELPERS: RangeInclusive<usize> = 3..=11;

/// The threads that help with a job of so many input bytes, where that pays. The process shares them.
pub fn helpers(bytes: usize) -> Option<&'static ThreadPool> {
    static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
        let spare_cores = thread::available_parallelism().ok()?.get() - 1;
        let count = spare_cores.min(*HELPERS.end());
        let builder = ThreadPoolBuilder::new()
            .num_threads(count)
            .thread_name(|index| format!("host-feed-{index}"));
        HELPERS.contains(&count).then(|| builder.build().ok())?
    });
    wants_help(bytes).then(|| POOL.as_ref())?
}

fn wants_help(bytes: usize) -> bool {
    // A rayon worker runs other tasks while it waits, which deadlocks if its own holds their lock.
    HELPED_BYTES.contains(&bytes) && rayon_core::current_thread_index().is_none()
}

/// Lays each input out at its offset in `pinned`, and uploads all of that to the same offsets.
/// If `pinned` is empty, uploads the inputs from where they are.
pub fn feed<'a>(
    inputs: &[(usize, &'a [u8])],
    pinned: &'a mut [u8],
    helpers: Option<&ThreadPool>,
    upload: Upload<'_, 'a>,
) -> Result<()> {
    if pinned.is_empty() {
        return (inputs.iter()).try_for_each(|&(offset, input)| upload(offset, input));
    }
    let whole_parts = pinned.len() / UP_BYTES;
    let parts = Mutex::new((0..).step_by(UP_BYTES).zip(pinned.chunks_mut(UP_BYTES)));
    let next = || parts.lock().ok()?.next();
    let failure = OnceLock::new();
    let work = || {
        while let Some((start, part)) = next() {
            fill(part, start, inputs);
            if let Err(error) = upload(start, part) {
                failure.get_or_init(|| error);
            }
        }
    };
    match helpers {
        None => work(),
        Some(pool) => pool.in_place_scope(|scope| {
            for _ in (1..whole_parts).take(pool.current_num_threads()) {
                scope.spawn(|_| work());
            }
            work();
        }),
    }
    failure.into_inner().map_or(Ok(()), Err)
}

/// Fills `target` from the front of `source`, by way of `pinned`, which is no shorter. The caller
/// fetches the parts, and helpers copy them on.
pub fn drain(
    stream: &Stream,
    source: Slice<u8>,
    pinned: &mut [u8],
    helpers: &ThreadPool,
    target: &mut [u8],
) -> Result<()> {
    let len = target.len();
    let parts = pinned[..len]
        .chunks_mut(DOWN_BYTES)
        .zip(target.chunks_mut(DOWN_BYTES));
    helpers.in_place_scope(|scope| {
        for (start, (staged, part)) in (0..).step_by(DOWN_BYTES).zip(parts) {
            let end = start + part.len();
            stream.read_directly(source.slice(start..end)?, staged)?;
            match end == len {
                true => part.copy_from_slice(staged),
                false => scope.spawn(|_| part.copy_from_slice(staged)),
            }
        }
        Ok(())
    })
}

/// Copies what the inputs have of the `part` that lies at `start`.
fn fill(part: &mut [u8], start: usize, inputs: &[(usize, &[u8])]) {
    for &(offset, input) in inputs {
        let from = start.max(offset);
        let to = (start + part.len()).min(offset + input.len());
        if from < to {
            part[from - start..to - start].copy_from_slice(&input[from - offset..to - offset]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    fn pool() -> ThreadPool {
        ThreadPoolBuilder::new().num_threads(3).build().unwrap()
    }

    #[test]
    fn each_byte_goes_up_once_at_its_offset() {
        let data: Vec<u8> = (0..4 * UP_BYTES).map(|at| (at % 251 + 1) as u8).collect();
        for len in [0, 1, UP_BYTES - 1, UP_BYTES, 3 * UP_BYTES + 5] {
            let (first, second) = (&data[..len], &data[7..][..len / 2]);
            let expected = [first, &[0; 3], second].concat();
            let (mut pinned, sent) = (vec![0; expected.len()], Mutex::new(Vec::new()));
            let upload = |offset, part: &[u8]| {
                sent.lock().unwrap().push((offset, part.to_vec()));
                Ok(())
            };
            let inputs = [(0, first), (len + 3, second)];
            feed(&inputs, &mut pinned, Some(&pool()), &upload).unwrap();

            let (mut sent, mut device) = (sent.into_inner().unwrap(), Vec::new());
            sent.sort();
            for (offset, part) in sent {
                assert_eq!(offset, device.len());
                device.extend(part);
            }
            assert!(device == expected, "{len} bytes");
        }
    }

    #[test]
    fn a_failure_in_any_part_is_returned() {
        let mut pinned = vec![0; 4 * UP_BYTES];
        for bad in (0..pinned.len()).step_by(UP_BYTES) {
            let upload = |offset, _: &[u8]| match offset == bad {
                true => Err(Error::invalid("no link")),
                false => Ok(()),
            };
            let error = feed(&[], &mut pinned, Some(&pool()), &upload).unwrap_err();
            assert!(error.to_string().contains("no link"), "{error}");
        }
    }

    #[test]
    fn the_front_of_a_source_comes_down() -> Result<()> {
        let data: Vec<u8> = (0..4 * DOWN_BYTES).map(|at| (at % 251 + 1) as u8).collect();
        let stream = crate::Device::emulator().stream()?;
        let (source, mut pinned) = (stream.upload(&data)?, vec![0; data.len()]);
        for len in [0, 1, DOWN_BYTES, 2 * DOWN_BYTES + 5, data.len()] {
            let mut target = vec![0; len];
            drain(
                &stream,
                source.as_slice(),
                &mut pinned,
                &pool(),
                &mut target,
            )?;
            assert!(target == data[..len], "{len} bytes");
        }
        Ok(())
    }

    #[test]
    fn a_rayon_worker_takes_no_help() {
        let bytes = *HELPED_BYTES.start();
        assert!(wants_help(bytes));
        assert!(!pool().install(|| wants_help(bytes)));
    }
}
