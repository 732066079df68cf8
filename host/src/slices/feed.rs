//! Uploads the inputs of a one-chunk job through pinned memory, and waits for no copy.
//!
//! Such a job is nearly over before a crew could start, so its helpers sleep between calls.

use crate::Result;
use crate::copy::Upload;
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::ops::RangeInclusive;
use std::sync::{LazyLock, Mutex, OnceLock};
use std::thread;

/// The bytes that a thread stages at a time. The link moves them while it stages the next.
const PART_BYTES: usize = 1 << 20;
/// Below these the driver's own copy is as fast. Above, a crew is, with less pinned memory.
const HELPED_BYTES: RangeInclusive<usize> = 2 * PART_BYTES..=64 * PART_BYTES;
/// One thread stages more slowly than the driver does, and a dozen fill the link.
const HELPERS: RangeInclusive<usize> = 3..=11;

/// The threads that help to stage so many bytes, where that pays. The process shares them.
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
    let whole_parts = pinned.len() / PART_BYTES;
    let parts = Mutex::new((0..).step_by(PART_BYTES).zip(pinned.chunks_mut(PART_BYTES)));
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
        let data: Vec<u8> = (0..4 * PART_BYTES).map(|at| (at % 251 + 1) as u8).collect();
        for len in [0, 1, PART_BYTES - 1, PART_BYTES, 3 * PART_BYTES + 5] {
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
        let mut pinned = vec![0; 4 * PART_BYTES];
        for bad in (0..pinned.len()).step_by(PART_BYTES) {
            let upload = |offset, _: &[u8]| match offset == bad {
                true => Err(Error::invalid("no link")),
                false => Ok(()),
            };
            let error = feed(&[], &mut pinned, Some(&pool()), &upload).unwrap_err();
            assert!(error.to_string().contains("no link"), "{error}");
        }
    }

    #[test]
    fn a_rayon_worker_takes_no_help() {
        let bytes = *HELPED_BYTES.start();
        assert!(wants_help(bytes));
        assert!(!pool().install(|| wants_help(bytes)));
    }
}
