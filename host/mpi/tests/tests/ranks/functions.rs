//! `#[gpu]` functions on distributed arrays.

use crate::failures::assert_failed;
use crate::job::{assert_same, random, splits, spread};
use crate::on_ranks;
use host::{Result, prelude::*};
use host_mpi::Cluster;

on_ranks! {
    reductions_have_one_device_s_bits: [1, 2, 3, 5], Emulator;
    a_fault_names_its_rank: [1, 2, 3, 5], CheckedEmulator;
    arguments_that_disagree_are_named: [3], CheckedEmulator;
    functions_of_one_name_are_told_apart: [3], CheckedEmulator;
    what_cannot_be_distributed_is_refused: [2], CheckedEmulator;
}

#[gpu]
fn priced(kinds: &[u8], amounts: &[f64], prices: &[f64], least: f64) -> f64 {
    (kinds, amounts)
        .gpu_iter()
        .filter(|&(_, amount)| amount >= least)
        .map(|(kind, amount)| prices[kind as usize] * amount)
        .sum::<f64>()
        / amounts.len() as f64
}

/// A hash that changes with the order of its items, and with their indices.
#[gpu]
fn digest(points: &[[u32; 3]]) -> (u64, u64) {
    points
        .gpu_iter()
        .enumerate()
        .map(|(index, [x, y, z])| (31, index as u64 ^ u64::from(x ^ y ^ z)))
        .reduce((1u64, 0u64), |a, b| {
            (
                a.0.wrapping_mul(b.0),
                a.1.wrapping_mul(b.0).wrapping_add(b.1),
            )
        })
}

#[gpu]
fn nearest(x: &[f64], to: f64) -> Option<(usize, f64)> {
    x.gpu_iter()
        .enumerate()
        .min_by_key(|&(_, x)| (x - to).abs())
}

#[gpu]
fn doubled(x: &[f64]) -> Buffer<f64> {
    x.gpu_iter().map(|x| 2.0 * x).collect()
}

#[gpu]
fn accumulate(x: &[f64], totals: &mut [f64]) -> f64 {
    (x, &mut totals[1..])
        .gpu_iter()
        .map(|(x, total)| {
            *total += x;
            *total
        })
        .sum()
}

mod plain {
    use host::prelude::*;

    const WEIGHT: f64 = 1.0;

    #[gpu]
    pub fn score(x: &[f64]) -> f64 {
        x.gpu_iter().map(|x| WEIGHT * x).sum()
    }
}

/// The function has the same text as the one above, and another meaning.
mod heavy {
    use host::prelude::*;

    const WEIGHT: f64 = 2.0;

    #[gpu]
    pub fn score(x: &[f64]) -> f64 {
        x.gpu_iter().map(|x| WEIGHT * x).sum()
    }
}

fn reductions_have_one_device_s_bits(cluster: Cluster) -> Result<()> {
    let (stream, prices) = (cluster.stream(), random::<f64>(256, 1));
    let on_device = (stream.upload(&prices)?, stream.upload(&[-5.0])?);
    for len in [0, 5, 70_001] {
        let (amounts, words) = (random::<f64>(len, 2), random::<u32>(len, 3));
        let kinds = Vec::from_iter(words.iter().map(|&word| word as u8));
        let points = Vec::from_iter(words.iter().map(|&word| [word, word / 3, 1]));
        let total = priced(stream, &kinds, &amounts, &prices, -5.0)?;
        let exact = (digest(stream, &points)?, nearest(stream, &amounts, 1.0)?);
        for part in splits(&cluster, len) {
            let (kinds, amounts) = (
                spread(&cluster, &kinds, &part)?,
                spread(&cluster, &amounts, &part)?,
            );
            let totals = [
                priced(stream, &kinds, &amounts, &prices, -5.0)?,
                priced(stream, &kinds, &amounts, &on_device.0, &on_device.1)?,
            ];
            assert_same(&totals, &[total; 2], &kinds);
            let points = spread(&cluster, &points, &part)?;
            assert_eq!(
                (digest(stream, &points)?, nearest(stream, &amounts, 1.0)?),
                exact,
                "{points:?}"
            );
        }
    }
    Ok(())
}

fn a_fault_names_its_rank(cluster: Cluster) -> Result<()> {
    let (stream, amounts) = (cluster.stream(), cluster.upload(&[1.0; 20_000])?);
    for culprit in 0..cluster.ranks() {
        // In the body of a part, and in the last segment of all or a seam.
        for place in [10_000, 19_999] {
            let mut kinds = [0; 20_000];
            kinds[place] = u8::from(cluster.rank() == culprit);
            let outcome = priced(stream, &cluster.upload(&kinds)?, &amounts, &[2.0], 0.0);
            assert_failed(outcome, culprit, "out of bounds");
        }
    }
    assert_eq!(
        priced(
            stream,
            &cluster.upload(&[0; 20_000])?,
            &amounts,
            &[2.0],
            0.0
        )?,
        2.0
    );
    Ok(())
}

fn arguments_that_disagree_are_named(cluster: Cluster) -> Result<()> {
    let (stream, is_odd) = (cluster.stream(), cluster.rank() == 1);
    let (kinds, amounts, longer) = (
        cluster.upload(&[0])?,
        cluster.upload(&[1.0])?,
        cluster.upload(&[1.0; 2])?,
    );
    let own = f64::from(is_odd);
    assert_failed(
        priced(stream, &kinds, &amounts, &[2.0], own),
        1,
        "all ranks must make the same calls",
    );
    assert_failed(
        priced(stream, &kinds, &amounts, &[own], 0.0),
        1,
        "all ranks must make the same calls",
    );
    let outcome = priced(
        stream,
        &kinds,
        if is_odd { &longer } else { &amounts },
        &[2.0],
        0.0,
    );
    assert_failed(outcome, 1, "kinds has 3 elements, but amounts has 6");
    assert_eq!(priced(stream, &kinds, &amounts, &[2.0], 0.0)?, 2.0);
    Ok(())
}

fn functions_of_one_name_are_told_apart(cluster: Cluster) -> Result<()> {
    let (stream, x) = (cluster.stream(), cluster.upload(&[1.0])?);
    let outcome = match cluster.rank() {
        1 => heavy::score(stream, &x),
        _ => plain::score(stream, &x),
    };
    assert_failed(outcome, 1, "heavy::score(array");
    assert_eq!(plain::score(stream, &x)?, 3.0);
    assert_eq!(heavy::score(stream, &x)?, 6.0);
    Ok(())
}

fn what_cannot_be_distributed_is_refused(cluster: Cluster) -> Result<()> {
    let (stream, kinds, x) = (
        cluster.stream(),
        cluster.upload(&[0])?,
        cluster.upload(&[1.0])?,
    );
    assert_failed(
        doubled(stream, &x),
        0,
        "pass this rank's part, with `local()`",
    );
    assert_failed(
        nearest::queue(stream, &x, 0.0).map(drop),
        0,
        "cannot be queued",
    );
    assert_failed(
        priced(stream, &kinds, &x, &x, 0.0),
        0,
        "parameter 3 of `priced` is indexed",
    );
    assert_failed(
        priced(stream, &[0, 0], &x, &[1.0], 0.0),
        0,
        "parameter 1 of `priced` is a source",
    );
    assert_failed(accumulate(stream, &x, &mut vec![0.0; 3]), 0, "is `&mut`");
    assert_failed(
        accumulate(stream, &x, &mut stream.zeros::<f64>(3)?),
        0,
        "is `&mut`",
    );
    assert_failed(
        nearest(&stream.device().stream()?, &x, 0.0),
        0,
        "the cluster's `stream()`",
    );
    assert_eq!(
        cluster.sum(&cluster.join(doubled(stream, x.local())?)?)?,
        4.0
    );
    Ok(())
}
