//! Loops that repeat their operations: the bounded ones end, and the others are deadlocks.

#![allow(
    deprecated,
    reason = "these kernels are for the emulator, and need no PTX"
)]

mod common;

use common::{buffer, checked, expect, launch, values, zeros};
use host_emulator::{Options, Problem};
use kernels_gpu::Ordering::{Acquire, Relaxed, Release};
use kernels_gpu::{Out, Shared, Thread, kernel};

fn both_modes() -> [Options; 2] {
    [Options::default(), checked(0)]
}

#[kernel]
fn repeated_max(thread: &Thread, most: Out<u32>) {
    for _ in 0..10_000 {
        most.atomic_max(0, thread.global_index() as u32, Relaxed);
    }
}

#[test]
fn atomics_that_change_nothing_are_no_deadlock() {
    for options in both_modes() {
        let most = zeros(1);
        launch(repeated_max::kernel(), (1, 256), &[&most], &options).unwrap();
        assert_eq!(values(&most), [255]);
    }
}

#[kernel]
fn search(thread: &Thread, stop: Out<u32>) {
    let first = thread.global_index() as u32 * 5000;
    for candidate in first..first + 5000 {
        if stop.atomic_load(0, Relaxed) != 0 {
            return;
        }
        if candidate.reverse_bits() == 4999u32.reverse_bits() {
            stop.atomic_store(0, candidate, Relaxed);
        }
    }
}

#[test]
fn a_search_that_polls_a_stop_flag_is_no_deadlock() {
    for options in both_modes() {
        let stop = zeros(1);
        launch(search::kernel(), (2, 512), &[&stop], &options).unwrap();
        assert_eq!(values(&stop), [4999]);
    }
}

#[kernel(block = 64)]
fn stencil(thread: &Thread, cells: Out<u32>, #[shared(64)] row: Shared<u32>) {
    let t = thread.thread_idx().x;
    let mut value = cells.get(t);
    for _ in 0..300_000 {
        row.set(t, value);
        thread.sync_threads();
        value = value.max(row.get((t + 1) % 64));
        thread.sync_threads();
    }
    cells.set(t, value);
}

fn assert_stencil_ends(options: Options) {
    let cells = buffer(&Vec::from_iter(0..64));
    launch(stencil::kernel(), (1, 64), &[&cells], &options).unwrap();
    assert_eq!(values(&cells), [63; 64]);
}

#[test]
fn a_stencil_that_has_converged_is_no_deadlock() {
    assert_stencil_ends(Options::default());
}

#[test]
fn a_stencil_that_has_converged_is_no_deadlock_with_the_checks() {
    assert_stencil_ends(checked(0));
}

/// One thread polls in vain for a while, counting in memory, and the others wait for it.
#[kernel]
fn wait_for_one(thread: &Thread, words: Out<u32>) {
    if thread.global_index() > 0 {
        return thread.wait_for(|| (words.atomic_load(0, Acquire) == 1).then_some(()));
    }
    while words.atomic_add(1, 1, Relaxed) < 1000 {
        for _ in 0..std::hint::black_box(12) {
            words.atomic_load(0, Relaxed);
        }
    }
    words.atomic_store(0, 1, Release);
}

#[test]
fn waiting_for_a_bounded_loop_is_no_deadlock() {
    for options in both_modes() {
        let words = zeros(2);
        launch(wait_for_one::kernel(), (2, 520), &[&words], &options).unwrap();
        assert_eq!(values(&words), [1, 1001]);
    }
}

#[kernel]
fn take_lock(_thread: &Thread, lock: Out<u32>) {
    while lock.atomic_compare_swap(0, 0, 1, Acquire) != 0 {}
}

#[kernel]
fn poll_in_step(thread: &Thread, flag: Out<u32>) {
    while flag.atomic_load(0, Acquire) != 0 {
        thread.fence();
        thread.sync_threads();
    }
}

#[test]
fn threads_whose_state_stands_still_are_a_deadlock_with_no_guess() {
    for options in [Options::default().threads(2), checked(0)] {
        for kernel in [take_lock::kernel(), poll_in_step::kernel()] {
            let result = launch(kernel, (5, 256), &[&buffer(&[1])], &options);
            let text = expect(Problem::Deadlock, result).to_string();
            assert!(!text.contains("guess"), "{text}");
        }
    }
}

#[kernel]
fn count_tries(_thread: &Thread, words: Out<u32>) {
    let mut tries = 0u32;
    while words.atomic_load(0, Acquire) == 0 {
        tries = tries.wrapping_add(1);
    }
    words.atomic_add(1, tries, Relaxed);
}

#[test]
fn a_wait_that_counts_its_tries_is_a_guess_at_the_poll_limit() {
    for options in both_modes() {
        let options = options.poll_limit(100_000);
        let result = launch(count_tries::kernel(), (2, 32), &[&zeros(2)], &options);
        let text = expect(Problem::Deadlock, result).to_string();
        assert!(
            text.contains("a guess") && text.contains("poll_limit"),
            "{text}"
        );
    }
}
