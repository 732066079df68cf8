//! A launch that fails while destructors are due is reported, and they have no effects.

#![allow(
    deprecated,
    reason = "these kernels are for the emulator, and need no PTX"
)]

mod common;

use common::{buffer, every_mode, expect, launch, values, zeros};
use host_emulator::{Options, Problem};
use kernels_gpu::Ordering::Acquire;
use kernels_gpu::{In, Out, Thread, kernel};

struct Guard<F: FnMut()>(F);

impl<F: FnMut()> Drop for Guard<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

const NO_FAULT: u32 = 0;
const OUT_OF_BOUNDS: u32 = 1;
const PANIC: u32 = 2;
const WRITE: u32 = 3;
const MEET: u32 = 4;
const WAIT: u32 = 5;
const ASSERT: u32 = 6;

/// Thread 5 does `script[0]` between two barriers, and every thread's guard does `script[1]`.
#[kernel]
fn guarded(thread: &Thread, script: In<u32>, out: Out<u32>) {
    let i = thread.global_index();
    let act = |action, name: &str| match action {
        OUT_OF_BOUNDS => out.set(1_000_000 + name.len(), 1),
        PANIC => panic!("in the {name}"),
        WRITE => (0..1000).for_each(|_| out.set(i, out.get(i) + 1)),
        ASSERT => assert_eq!(out.get(i), 1),
        MEET => {
            thread.warp().sync();
            thread.sync_threads();
        }
        WAIT => thread.wait_for(|| (out.atomic_load(0, Acquire) == 7).then_some(())),
        _ => {}
    };
    let cleanup = script.get(1);
    let _guard = Guard(|| act(cleanup, "guard"));
    thread.sync_threads();
    if thread.thread_idx().x == 5 {
        act(script.get(0), "body");
    }
    thread.sync_threads();
}

#[test]
fn the_first_fault_is_reported_whatever_a_guard_does() {
    for options in every_mode() {
        for (fault, problem, text) in [
            (OUT_OF_BOUNDS, Problem::OutOfBounds, "index 1000004 "),
            (PANIC, Problem::Panic, "in the body"),
        ] {
            for cleanup in [WRITE, MEET, WAIT, OUT_OF_BOUNDS, ASSERT] {
                let (script, out) = (buffer(&[fault, cleanup]), zeros(2048));
                let result = launch(guarded::kernel(), (32, 64), &[&script, &out], &options);
                let report = expect(problem, result);
                assert!(report.to_string().contains(text), "{report}");
                assert_eq!(report.thread().unwrap().x, 5);
                assert_eq!(values(&out), [0; 2048]);
                assert!(!std::thread::panicking());
            }
        }
    }
}

#[test]
fn a_guard_runs_when_nothing_fails() {
    for options in every_mode() {
        let (script, out) = (buffer(&[NO_FAULT, WRITE]), zeros(64));
        launch(guarded::kernel(), (2, 32), &[&script, &out], &options).unwrap();
        assert_eq!(values(&out), [1000; 64]);
    }
}

#[test]
fn a_launch_works_while_its_caller_unwinds() {
    let (script, out) = (buffer(&[NO_FAULT, WRITE]), zeros(1));
    let run = || {
        launch(
            guarded::kernel(),
            (1, 1),
            &[&script, &out],
            &Options::default(),
        )
        .unwrap()
    };
    let unwound = std::panic::catch_unwind(|| {
        let _guard = Guard(run);
        std::panic::resume_unwind(Box::new(()));
    });
    assert!(unwound.is_err());
    assert_eq!(values(&out), [1000]);
}

#[test]
fn leaked_stacks_do_not_use_up_the_mappings() {
    let (script, out) = (buffer(&[OUT_OF_BOUNDS, OUT_OF_BOUNDS]), zeros(1));
    // Linux has room for 32,765 stacks with guard pages.
    for _ in 0..34 {
        let result = launch(
            guarded::kernel(),
            (1, 1024),
            &[&script, &out],
            &Options::default(),
        );
        expect(Problem::OutOfBounds, result);
    }
}
