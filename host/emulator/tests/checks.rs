//! The finer points of the memory model. The common mistakes are in the `mistakes` crate.

#![allow(
    deprecated,
    reason = "these kernels are for the emulator, and need no PTX"
)]

mod common;

use common::{buffer, checked, expect, launch, unwritten, values, zeros};
use host_emulator::{Memory, Problem, Report};
use kernels_gpu::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use kernels_gpu::{In, Out, Shared, Thread, kernel, textbook};

const SEEDS: std::ops::Range<u64> = 0..8;

/// Every thread writes, and the last block to take a ticket sums what they wrote.
#[kernel(block = 64)]
fn last_block(
    thread: &Thread,
    style: In<u32>,
    data: Out<u32>,
    ticket: Out<u32>,
    #[shared(1)] last: Shared<u32>,
) {
    let (style, rank) = (style.get(0), thread.thread_idx().x);
    let has = |part: u32| style & part != 0;
    data.set(thread.global_index(), 1);
    if has(ALL_FENCE) {
        thread.fence();
    }
    if has(BARRIER) {
        thread.sync_threads();
    }
    if rank == 0 {
        if has(FENCE_BEFORE) {
            thread.fence();
        }
        let order =
            [[Relaxed, Acquire], [Release, AcqRel]][has(RELEASE) as usize][has(ACQUIRE) as usize];
        let before = ticket.atomic_add(0, 1, order) as usize;
        last.set(0, (before + 1 == thread.grid_dim().x).into());
        if has(FENCE_AFTER) {
            thread.fence();
        }
    }
    thread.sync_threads();
    if last.get(0) == 1 {
        let sum = (rank..data.len()).step_by(64).map(|i| data.get(i)).sum();
        ticket.atomic_add(1, sum, Relaxed);
        if rank == 5 {
            ticket.set(0, 0);
        }
    }
}

const BARRIER: u32 = 1;
const RELEASE: u32 = 2;
const ACQUIRE: u32 = 4;
const FENCE_BEFORE: u32 = 8;
const FENCE_AFTER: u32 = 16;
const ALL_FENCE: u32 = 32;

fn run_last_block(style: u32, blocks: usize, seed: u64) -> Result<(), Box<Report>> {
    let (data, ticket) = (unwritten(blocks * 64), zeros(2));
    let buffers = [&buffer(&[style]), &data, &ticket];
    launch(last_block::kernel(), (blocks, 64), &buffers, &checked(seed))?;
    assert_eq!(values(&ticket), [0, blocks as u32 * 64]);
    Ok(())
}

#[test]
fn a_last_block_is_clean_exactly_when_the_chain_of_ordering_is_whole() {
    for style in 0..64 {
        let chain = [
            BARRIER,
            RELEASE | FENCE_BEFORE | ALL_FENCE,
            ACQUIRE | FENCE_AFTER,
        ];
        for seed in SEEDS {
            let found = run_last_block(style, 12, seed)
                .err()
                .map(|report| report.kind());
            let broken = chain.iter().any(|link| style & link == 0);
            assert_eq!(
                found,
                broken.then_some(Problem::DataRace),
                "style {style:06b}, seed {seed}"
            );
        }
    }
}

#[test]
fn a_long_release_sequence_is_followed_to_its_start() {
    run_last_block(BARRIER | RELEASE | ACQUIRE, 20_000, 0).unwrap();
}

/// Each tile adds 1. A status word holds a sum above two flag bits.
#[kernel(block = 64)]
fn look_back(
    thread: &Thread,
    next: Out<u32>,
    status: Out<u32>,
    prefixes: Out<u32>,
    #[shared(1)] slot: Shared<u32>,
) {
    const OWN: u64 = 1;
    const INCLUSIVE: u64 = 2;
    let (warp, status) = (thread.warp(), status.cast::<u64>());
    if thread.thread_idx().x == 0 {
        let tile = next.atomic_add(0, 1, Relaxed);
        status.atomic_store(tile as usize, 1 << 2 | OWN, Relaxed);
        slot.set(0, tile);
    }
    thread.sync_threads();
    if warp.index() > 0 {
        return;
    }
    let tile = slot.get(0) as usize;
    let (mut prefix, mut distance) = (0, 1 + warp.lane());
    loop {
        let word = thread.wait_for(|| {
            let earlier = tile.checked_sub(distance);
            let word = earlier.map_or(INCLUSIVE, |i| status.atomic_load(i, Relaxed));
            warp.all(word != 0).then_some(word)
        });
        let nearest = warp.ballot(word & INCLUSIVE != 0).trailing_zeros() as usize;
        prefix += warp.reduce(
            if warp.lane() <= nearest { word >> 2 } else { 0 },
            |a, b| a + b,
        );
        if nearest < 32 {
            break;
        }
        distance += 32;
    }
    if warp.lane() == 0 {
        status.atomic_store(tile, (prefix + 1) << 2 | INCLUSIVE, Relaxed);
        prefixes.set(tile, prefix as u32);
    }
}

#[test]
fn a_look_back_by_a_whole_warp_is_clean() {
    for options in SEEDS.map(checked).chain(common::every_mode().take(2)) {
        let prefixes = unwritten(300);
        launch(
            look_back::kernel(),
            (300, 64),
            &[&zeros(1), &zeros(600), &prefixes],
            &options,
        )
        .unwrap();
        assert!(values(&prefixes).into_iter().eq(0..300));
    }
}

/// Block 0 publishes, block 1 touches the flag without acquiring, and block 2 acquires and reads.
#[kernel]
fn middleman(thread: &Thread, stores: In<u32>, data: Out<u32>, flag: Out<u32>) {
    let wait = |value| while flag.atomic_load(0, Relaxed) != value {};
    match thread.block_idx().x {
        0 => {
            data.set(0, 7);
            flag.atomic_store(0, 1, Release);
        }
        1 => {
            wait(1);
            match stores.get(0) {
                0 => drop(flag.atomic_add(0, 1, Relaxed)),
                _ => flag.atomic_store(0, 2, Relaxed),
            }
        }
        _ => {
            wait(2);
            data.set(1, flag.atomic_load(0, Acquire) + data.get(0));
        }
    }
}

#[test]
fn an_update_continues_a_release_sequence_and_a_store_ends_it() {
    for seed in SEEDS {
        let run = |stores| {
            let buffers = [&buffer(&[stores]), &unwritten(2), &zeros(1)];
            launch(middleman::kernel(), (3, 1), &buffers, &checked(seed))
        };
        run(0).unwrap();
        expect(Problem::DataRace, run(1));
    }
}

/// All read one element, all but `late` say so, and thread 0 then overwrites it.
#[kernel]
fn overwrite(thread: &Thread, late: In<u32>, data: Out<u32>, done: Out<u32>) {
    let (i, threads) = (thread.global_index() as u32, thread.grid_stride().x as u32);
    let one = data.get(0);
    done.atomic_add(0, one, if i == late.get(0) { Relaxed } else { Release });
    if i == 0 {
        thread.wait_for(|| (done.atomic_load(0, Acquire) == threads).then_some(()));
        data.set(0, 2);
    }
}

#[test]
fn one_unordered_reader_among_many_is_found() {
    for seed in SEEDS {
        let run = |late| {
            let buffers = [&buffer(&[late]), &buffer(&[1]), &zeros(1)];
            launch(overwrite::kernel(), (6, 100), &buffers, &checked(seed))
        };
        run(u32::MAX).unwrap();
        let text = expect(Problem::DataRace, run(345)).to_string();
        assert!(
            text.contains("block (3, 0, 0) thread (45, 0, 0) read it"),
            "{text}"
        );
    }
}

#[kernel(block = 64)]
fn recast(thread: &Thread, barriers: In<u32>, out: Out<u32>, #[shared(50_000)] room: Shared<u32>) {
    let (rank, room) = (thread.thread_idx().x, room.skip(49_000));
    let barrier = |number| {
        if barriers.get(number) == 1 {
            thread.sync_threads();
        }
    };
    room.cast::<[u32; 4]>().set(rank, [0; 4]);
    barrier(0);
    room.cast::<u8>().set(rank, rank as u8);
    barrier(1);
    out.set(rank, room.cast::<[u32; 4]>().get(rank / 16)[0]);
}

#[test]
fn bytes_and_packets_race_only_where_they_overlap() {
    for seed in SEEDS {
        let out = unwritten(64);
        let run = |barriers| {
            launch(
                recast::kernel(),
                (1, 64),
                &[&buffer(barriers), &out],
                &checked(seed),
            )
        };
        run(&[1, 1]).unwrap();
        assert_eq!(values(&out)[16], u32::from_le_bytes([16, 17, 18, 19]));
        for barriers in [&[0, 1], &[1, 0]] {
            assert_eq!(
                expect(Problem::DataRace, run(barriers))
                    .element()
                    .unwrap()
                    .0,
                "room"
            );
        }
    }
}

#[kernel]
fn neighbours(thread: &Thread, how: In<u32>, data: Out<u32>) {
    let (rank, warp) = (thread.thread_idx().x, thread.warp());
    data.set(rank, 1);
    match how.get(0) {
        0 => warp.sync(),
        _ => assert!(warp.all(warp.shuffle(1, 0) == 1)),
    }
    assert_eq!(data.get(rank ^ how.get(1) as usize), 1);
}

#[test]
fn a_warp_barrier_orders_its_own_warp_and_a_shuffle_orders_nothing() {
    for seed in SEEDS {
        let run = |how| {
            launch(
                neighbours::kernel(),
                (1, 64),
                &[&buffer(how), &buffer(&[1; 64])],
                &checked(seed),
            )
        };
        run(&[0, 1]).unwrap();
        expect(Problem::DataRace, run(&[0, 32]));
        expect(Problem::DataRace, run(&[1, 1]));
    }
}

#[kernel]
fn locked(thread: &Thread, lock: Out<u32>, order: Out<u32>) {
    while lock.atomic_compare_swap(0, 0, 1, SeqCst) != 0 {}
    let place = lock.get(1);
    order.set(place as usize, thread.global_index() as u32);
    lock.set(1, place + 1);
    lock.atomic_store(0, 0, SeqCst);
}

#[test]
fn a_seed_replays_its_schedule_and_another_changes_it() {
    let order = |seed| {
        let order = unwritten(200);
        launch(
            locked::kernel(),
            (5, 40),
            &[&zeros(2), &order],
            &checked(seed),
        )
        .unwrap();
        values(&order)
    };
    assert_eq!(order(1), order(1));
    assert_ne!(order(1), order(5));
}

#[test]
fn copies_carry_what_was_never_written() {
    let source = unwritten(3000);
    source.fill(0, 4 * 2500 + 3, 1);
    source.fill(4 * 2501, 4 * 499, 1);
    let copy = zeros(2999);
    copy.copy_from(0, &source, 4, 4 * 2999);
    let add = |input: &Memory| {
        let buffers = [&zeros(2999), input, &unwritten(2999)];
        launch(
            textbook::vec_add::kernel::<u32>(),
            (12, 256),
            &buffers,
            &checked(9),
        )
    };
    let report = expect(Problem::UninitializedRead, add(&copy));
    assert_eq!(
        (report.element(), report.seed()),
        (Some(("b", 2499)), Some(9))
    );
    copy.write(4 * 2499 + 3, &[0]);
    add(&copy).unwrap();
}
