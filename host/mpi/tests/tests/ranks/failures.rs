//! A failure on one rank is an error on every rank that names it, and never a hang.

use crate::job::{On, TIME_LIMIT, run};
use crate::on_ranks;
use host::ops::{Order, Reduction};
use host::{Device, Error, Result};
use host_mpi::Cluster;
use rlimit::Resource;
use std::fmt::Debug;
use std::time::Instant;

on_ranks! {
    a_kernel_s_refusal: [1, 2, 3, 5], Emulator;
    a_shortage_of_memory: [2, 3], Emulator;
    calls_that_disagree: [3, 5], Emulator;
    bad_arguments: [2], CheckedEmulator;
    a_rank_that_leaves: [2, 3], Emulator;
}

#[track_caller]
pub fn assert_failed(outcome: Result<impl Debug>, culprit: usize, text: &str) {
    match outcome {
        Err(Error::Rank { rank, cause, .. }) if rank == culprit && cause.contains(text) => {}
        other => panic!("expected {text:?} from rank {culprit}, not {other:?}"),
    }
}

fn a_kernel_s_refusal(cluster: Cluster) -> Result<()> {
    let (stream, values) = (cluster.stream(), cluster.upload(&[1.0f32; 5_000])?);
    for culprit in 0..cluster.ranks() {
        let mut keys = [0; 5_000];
        keys[4_000] = if cluster.rank() == culprit { 2 } else { 1 };
        let keys = cluster.upload(&keys)?;
        for reduction in [Reduction::Sum, Reduction::Max] {
            assert_failed(
                cluster.reduce_groups(reduction, &keys, &values, 2),
                culprit,
                "key",
            );
        }
        // Work that the user has queued.
        let _totals = stream.reduce_groups(Reduction::Sum, keys.local(), values.local(), 2)?;
        assert_failed(cluster.inclusive_scan(&values), culprit, "key");
    }
    assert_eq!(cluster.sum(&values)?, values.len() as f32);
    Ok(())
}

/// Rank 1 has no room for a copy of its part.
fn a_shortage_of_memory(cluster: Cluster) -> Result<()> {
    let (stream, device, is_short) = (
        cluster.stream(),
        cluster.stream().device(),
        cluster.rank() == 1,
    );
    let len = match (is_short, device.is_gpu()) {
        (false, _) => 10,
        (true, false) => 1 << 26,
        (true, true) => device.free_bytes()? / 6,
    };
    let mut keys = cluster.join(stream.zeros::<u32>(len)?)?;
    stream.write(&[9], keys.local_mut().slice_mut(..1)?)?;
    let limits = Resource::AS.get().unwrap();
    if is_short && !device.is_gpu() {
        let pages = std::fs::read_to_string("/proc/self/statm").unwrap();
        let used = 4096 * pages.split(' ').next().unwrap().parse::<u64>().unwrap();
        Resource::AS.set(used + (1 << 27), limits.1).unwrap();
    }
    assert_failed(
        cluster.sort(&mut keys, Order::Ascending),
        1,
        "out of device memory",
    );
    assert_failed(cluster.exclusive_scan(&keys), 1, "out of device memory");
    Resource::AS.set(limits.0, limits.1).unwrap();
    assert_eq!(stream.get(keys.local(), 0)?, 9);
    assert_eq!(cluster.sum(&cluster.upload(&[1])?)?, cluster.ranks() as i32);
    Ok(())
}

fn calls_that_disagree(cluster: Cluster) -> Result<()> {
    let (x, y) = (
        cluster.upload(&[1.0f32; 5_000])?,
        cluster.upload(&[2.0f32; 5_000])?,
    );
    for culprit in 0..cluster.ranks() {
        let is_odd = cluster.rank() == culprit;
        let outcome = if is_odd {
            cluster.max(&x)
        } else {
            cluster.sum(&x)
        };
        assert_failed(outcome, culprit, "it called max(array 0), but rank");
        assert_failed(
            cluster.sum(if is_odd { &y } else { &x }),
            culprit,
            "called sum(array 1)",
        );
        assert_failed(
            cluster.histogram(&x, 0.0..2.0, 4 + usize::from(is_odd)),
            culprit,
            "0.0..2.0, 5)",
        );
        assert_failed(
            cluster.top_k(&x, 1 + usize::from(is_odd), Order::Ascending),
            culprit,
            "top_k",
        );
        let outcome = if is_odd {
            cluster.upload(&[1u32]).map(drop)
        } else {
            cluster.upload(&[1i32]).map(drop)
        };
        assert_failed(outcome, culprit, "join::<u32>");
        let longer = cluster.upload(&vec![1.0; 5_000 + usize::from(is_odd)])?;
        assert_failed(cluster.dot(&x, &longer), culprit, "has 5000 elements, but");
        assert_failed(
            cluster.agree(if is_odd { Err("no file") } else { Ok(()) }),
            culprit,
            "no file",
        );
    }
    assert_eq!(cluster.dot(&x, &y)?, 2.0 * x.len() as f32);
    Ok(())
}

fn bad_arguments(cluster: Cluster) -> Result<()> {
    let (none, x) = (cluster.upload::<f32>(&[])?, cluster.upload(&[1.0f32])?);
    assert_failed(cluster.min(&none), 0, "an empty input has no minimum");
    assert_failed(cluster.argmax(&none), 0, "an empty input has no maximum");
    assert_failed(cluster.mean(&none), 0, "an empty input has no mean");
    assert_failed(cluster.variance(&x, 2), 0, "ddof of 2");
    assert_failed(
        cluster.top_k(&x, 3, Order::Ascending),
        0,
        "k is 3, but there are only 2",
    );
    assert_failed(
        cluster.reduce_groups(Reduction::Sum, &cluster.upload(&[0])?, &x, 0),
        0,
        "no groups",
    );
    let device = [cluster.stream().device().clone(), Device::emulator()];
    assert_failed(
        cluster.join(device[cluster.rank()].alloc::<u32>(1)?),
        1,
        "another device",
    );
    Ok(())
}

/// As when rank 1 returns from `main` with an error of its own.
fn a_rank_that_leaves(cluster: Cluster) -> Result<()> {
    let x = cluster.upload(&[1])?;
    if cluster.rank() != 1 {
        assert_failed(cluster.sum(&x), 1, "dropped its `Cluster`");
        assert_failed(cluster.max(&x), 1, "dropped its `Cluster`");
    }
    Ok(())
}

#[test]
fn a_rank_that_panics_ends_the_job() {
    ends_the_job(|cluster| {
        assert!(cluster.rank() != 1, "rank 1 gives up");
        cluster.agree(Ok::<_, Error>(()))
    });
}

#[test]
fn a_rank_that_dies_ends_the_job() {
    ends_the_job(|cluster| {
        if cluster.rank() == 1 {
            eprintln!("rank 1 gives up");
            std::process::exit(3);
        }
        cluster.agree(Ok::<_, Error>(()))
    });
}

fn ends_the_job(test: fn(Cluster) -> Result<()>) {
    let start = Instant::now();
    let output = run(3, On::Emulator, test).expect("no rank goes on");
    assert!(
        start.elapsed().as_secs() < TIME_LIMIT,
        "only the time limit ended the job"
    );
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(
        !output.status.success() && !said.contains("1 passed"),
        "{said}"
    );
}
