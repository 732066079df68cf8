//! Uploads the inputs of a one-chunk job through pinned memory, and waits for no copy.
//!
//! Such a job is over before a crew could start, so it borrows threads that sleep between calls.

use crate::Result;
use crate::copy::Upload;
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::sync::{LazyLock, Mutex, OnceLock};
use std::thread;

/// The bytes that a thread stages at a time. The link moves them while it stages the next.
const PART_BYTES: usize = 512 << 10;
/// With the caller, enough threads to fill the link.
const MOST_HELPERS: usize = 7;

/// Lays each input out at its offset in `pinned`, and uploads all of that to the same offsets.
/// If `pinned` is empty, uploads the inputs from where they are.
pub fn feed<'a>(
    inputs: &[(usize, &'a [u8])],
    pinned: &'a mut [u8],
    upload: Upload<'_, 'a>,
) -> Result<()> {
    if pinned.is_empty() {
        return (inputs.iter()).try_for_each(|&(offset, input)| upload(offset, input));
    }
    let spare_parts = (pinned.len() / PART_BYTES).saturating_sub(1);
    let parts = Mutex::new((0..).step_by(PART_BYTES).zip(pinned.chunks_mut(PART_BYTES)));
    let next = || parts.lock().ok()?.next();
    let failure = OnceLock::new();
    share(spare_parts, &|| {
        while let Some((start, part)) = next() {
            fill(part, start, inputs);
            if let Err(error) = upload(start, part) {
                failure.get_or_init(|| error);
            }
        }
    });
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

/// Calls `work` here, and at the same time on up to `helpers` other threads.
fn share(helpers: usize, work: &(dyn Fn() + Sync)) {
    static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
        let spare_cores = thread::available_parallelism().map_or(0, |cores| cores.get() - 1);
        let builder = ThreadPoolBuilder::new()
            .num_threads(spare_cores.min(MOST_HELPERS))
            .thread_name(|index| format!("host-feed-{index}"));
        (spare_cores > 0).then(|| builder.build().ok())?
    });
    // A rayon worker runs other tasks while it waits, which deadlocks if its own holds their lock.
    if helpers == 0 || rayon_core::current_thread_index().is_some() {
        return work();
    }
    let Some(pool) = &*POOL else {
        return work();
    };
    pool.in_place_scope(|scope| {
        for _ in 0..helpers.min(pool.current_num_threads()) {
            scope.spawn(|_| work());
        }
        work();
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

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
            feed(&[(0, first), (len + 3, second)], &mut pinned, &upload).unwrap();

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
            let error = feed(&[], &mut pinned, &upload).unwrap_err();
            assert!(error.to_string().contains("no link"), "{error}");
        }
    }

    #[test]
    fn a_rayon_worker_works_alone() {
        let users = ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        let (caller, workers) = users.install(|| {
            let workers = Mutex::new(Vec::new());
            share(3, &|| workers.lock().unwrap().push(thread::current().id()));
            (thread::current().id(), workers.into_inner().unwrap())
        });
        assert_eq!(workers, [caller]);
    }
}
