//! What holds with the checks on or off: results, progress, bounds, panics and deadlocks.

#![allow(
    deprecated,
    reason = "these kernels are for the emulator, and need no PTX"
)]

mod common;

use common::{buffer, every_mode, expect, launch, unwritten, values, zeros};
use host_emulator::{Options, Problem};
use kernels_gpu::Ordering::{Acquire, Relaxed, Release};
use kernels_gpu::{Dim3, In, Out, Shared, Thread, kernel, textbook};

#[test]
fn adds_vectors() {
    let a: Vec<u32> = (0..10_003).collect();
    for options in every_mode() {
        let (input, sum) = (buffer(&a), unwritten(a.len()));
        let add = textbook::vec_add::kernel::<u32>();
        launch(add, (40, 256), &[&input, &input, &sum], &options).unwrap();
        assert!(values(&sum).into_iter().eq(a.iter().map(|x| 2 * x)));
    }
}

#[kernel]
fn scan_ranks(thread: &Thread, out: Out<u32>, #[shared(32)] scratch: Shared<u32>) {
    let block = thread.block();
    let sum = block.inclusive_scan(block.rank() as u32, |a, b| a + b, scratch);
    out.set(thread.global_index(), sum);
}

#[test]
fn shuffles_and_barriers_work_in_blocks_of_any_size() {
    for options in every_mode() {
        for block in [1, 31, 33, 100, 1024] {
            let out = unwritten(3 * block);
            launch(scan_ranks::kernel(), (3, block), &[&out], &options).unwrap();
            let expected = (0..3 * block).map(|i| (i % block * (i % block + 1) / 2) as u32);
            assert!(values(&out).into_iter().eq(expected));
        }
    }
}

#[kernel]
fn relay(thread: &Thread, ticket: Out<u32>, turn: Out<u32>) {
    if thread.thread_idx().x == 0 {
        let mine = ticket.atomic_add(0, 1, Relaxed);
        while turn.atomic_load(0, Acquire) != mine {}
        turn.atomic_store(0, mine + 1, Release);
    }
    thread.sync_threads();
}

#[test]
fn a_bare_spin_on_an_earlier_block_makes_progress() {
    for options in every_mode() {
        let turn = zeros(1);
        launch(relay::kernel(), (200, 64), &[&zeros(1), &turn], &options).unwrap();
        assert_eq!(values(&turn), [200]);
    }
}

#[kernel]
fn grid_barrier(thread: &Thread, arrived: Out<u32>) {
    if thread.thread_idx().x == 0 {
        arrived.atomic_add(0, 1, Relaxed);
        let blocks = thread.grid_dim().x as u32;
        thread.wait_for(|| (arrived.atomic_load(0, Relaxed) == blocks).then_some(()));
    }
}

#[test]
fn blocks_that_fit_together_may_wait_for_each_other() {
    for options in every_mode() {
        let arrived = zeros(1);
        launch(grid_barrier::kernel(), (40, 64), &[&arrived], &options).unwrap();
        assert_eq!(values(&arrived), [40]);
    }
}

#[test]
fn waiting_for_blocks_that_cannot_start_is_a_deadlock() {
    for options in every_mode().take(3) {
        let result = launch(grid_barrier::kernel(), (1000, 512), &[&zeros(1)], &options);
        assert!(
            expect(Problem::Deadlock, result)
                .to_string()
                .contains("no room to start")
        );
    }
}

#[kernel]
fn plain_spin(thread: &Thread, flag: Out<u32>) {
    while flag.get(0) + flag.get(1) + flag.get(thread.thread_idx().x % 2) == 0 {}
}

#[test]
fn a_spin_on_plain_loads_is_a_deadlock() {
    let result = launch(
        plain_spin::kernel(),
        (2, 40),
        &[&zeros(2)],
        &Options::default(),
    );
    expect(Problem::Deadlock, result);
}

#[kernel]
fn reread(_thread: &Thread, input: In<u32>, out: Out<u32>) {
    out.set(0, (0..1_000_000).map(|_| input.get(0) + out.get(0)).sum());
}

#[test]
fn a_long_loop_over_one_element_is_no_deadlock() {
    let out = buffer(&[1]);
    launch(
        reread::kernel(),
        (1, 1),
        &[&buffer(&[2]), &out],
        &Options::default(),
    )
    .unwrap();
    assert_eq!(values(&out), [3_000_000]);
}

#[kernel]
fn leave_early(thread: &Thread, count: Out<u32>) {
    if thread.thread_idx().x.is_multiple_of(3) {
        thread.sync_threads();
        count.atomic_add(0, 1, Relaxed);
    }
}

#[test]
fn unchecked_a_thread_that_exits_holds_up_no_barrier() {
    let count = zeros(1);
    launch(
        leave_early::kernel(),
        (2, 90),
        &[&count],
        &Options::default(),
    )
    .unwrap();
    assert_eq!(values(&count), [60]);
}

#[kernel(block = 64)]
fn fail_late(thread: &Thread, data: Out<u32>) {
    thread.sync_threads();
    let i = thread.global_index();
    assert!(data.get(i) != 7, "seven at {i}");
    thread.sync_threads();
}

#[test]
fn an_index_out_of_bounds_names_its_thread_and_element() {
    for options in every_mode() {
        let result = launch(fail_late::kernel(), (50, 64), &[&zeros(3199)], &options);
        let report = expect(Problem::OutOfBounds, result);
        assert_eq!(report.kernel(), "fail_late");
        assert_eq!(report.element(), Some(("data", 3199)));
        assert_eq!(report.block(), Some(Dim3::new(49, 0, 0)));
        assert_eq!(report.thread(), Some(Dim3::new(63, 0, 0)));
    }
}

#[test]
fn a_panic_shows_its_message_and_line() {
    let mut data = [0; 128];
    data[70] = 7;
    for options in every_mode() {
        let result = launch(fail_late::kernel(), (2, 64), &[&buffer(&data)], &options);
        let text = expect(Problem::Panic, result).to_string();
        assert!(
            text.starts_with("panic in kernel `fail_late`: seven at 70"),
            "{text}"
        );
        assert!(text.contains("assert!(data.get(i) != 7"), "{text}");
        assert!(
            text.contains("^^^^^^ block (1, 0, 0) thread (6, 0, 0)"),
            "{text}"
        );
    }
}

#[test]
fn a_launch_that_does_not_suit_the_kernel_is_refused() {
    let (data, options) = (zeros(64), Options::default());
    for (shape, buffers) in [((1, 65), &[&data][..]), ((0, 64), &[&data]), ((1, 64), &[])] {
        expect(
            Problem::InvalidLaunch,
            launch(fail_late::kernel(), shape, buffers, &options),
        );
    }
}
