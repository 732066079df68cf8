//! Every operation gives the bits that one device gives.

use crate::job::{assert_same, random, splits, spread};
use crate::{for_types, on_ranks};
use host::ops::{self, Order, Reduction};
use host::{Number, Result};
use host_mpi::Cluster;

const RANKS: [usize; 4] = [1, 2, 3, 5];

on_ranks! {
    reductions: super::RANKS, Emulator;
    special_floats: super::RANKS, Emulator;
    scans: super::RANKS, Emulator;
    a_scan_with_a_tall_tree: [5], Emulator;
    an_empty_part_scans_to_nothing: [3], CheckedEmulator;
    groups: super::RANKS, Emulator;
    sorts: super::RANKS, Emulator;
    no_kernel_races_or_reads_unwritten_memory: [3], CheckedEmulator;
}

fn reductions(cluster: Cluster) -> Result<()> {
    // One segment, a warp of them, and more.
    for len in [1, 7, 20_001, 150_003] {
        for_types!([f32, f64] reduce(&cluster, &random(len, 1)));
    }
    for_types!([i32, u32, i64, u64] reduce(&cluster, &random(9_001, 2)));
    let none = cluster.upload::<f32>(&[])?;
    assert_same(
        &[cluster.sum(&none)?, cluster.dot(&none, &none)?],
        &[0.0; 2],
        "empty",
    );
    Ok(())
}

fn special_floats(cluster: Cluster) -> Result<()> {
    let with = |changes: &[(usize, f32)]| {
        let mut data = vec![-0.0; 9_001];
        changes
            .iter()
            .for_each(|&(index, value)| data[index] = value);
        data
    };
    for data in [
        with(&[]),
        with(&[(4_000, 0.0), (9_000, 0.0)]),
        with(&[
            (3_001, f32::NAN),
            (8_999, -f32::NAN),
            (5, f32::NEG_INFINITY),
        ]),
    ] {
        reduce(&cluster, &data)?;
        scan(&cluster, &data)?;
        sort(&cluster, &data)?;
    }
    Ok(())
}

fn reduce<T: Number>(cluster: &Cluster, data: &[T]) -> Result<()> {
    let (one, other) = (cluster.stream(), random::<T>(data.len(), 3));
    let (x, y) = (one.upload(data)?, one.upload(&other)?);
    let values = [one.sum(&x)?, one.dot(&x, &y)?, one.min(&x)?, one.max(&x)?];
    let moments = [one.mean(&x)?, one.variance(&x, 0)?];
    let places = [one.argmin(&x)?, one.argmax(&x)?];
    for part in splits(cluster, data.len()) {
        let (x, y) = (
            spread(cluster, data, &part)?,
            spread(cluster, &other, &part)?,
        );
        let found = [
            cluster.sum(&x)?,
            cluster.dot(&x, &y)?,
            cluster.min(&x)?,
            cluster.max(&x)?,
        ];
        assert_same(&found, &values, &x);
        assert_same(&[cluster.mean(&x)?, cluster.variance(&x, 0)?], &moments, &x);
        assert_eq!([cluster.argmin(&x)?, cluster.argmax(&x)?], places, "{x:?}");
    }
    Ok(())
}

fn scans(cluster: Cluster) -> Result<()> {
    for len in [0, 1, 40_001] {
        for_types!([f32, f64, i32, u64] scan(&cluster, &random(len, 4)));
    }
    // Enough tiles for some to look back over the tree's second level.
    scan::<f64>(&cluster, &random(900_001, 5))
}

/// Enough tiles for the third level, whose first node spans several ranks.
fn a_scan_with_a_tall_tree(cluster: Cluster) -> Result<()> {
    let (one, data) = (cluster.stream(), random::<f64>(11_000_000, 6));
    let expected = one.download(&one.inclusive_scan(&one.upload(&data)?)?)?;
    let cuts = [0, 200_003, 300_000, 10_000_001, 10_900_000, data.len()];
    let part = cuts[cluster.rank()]..cuts[cluster.rank() + 1];
    let sums = cluster.inclusive_scan(&spread(&cluster, &data, &part)?)?;
    assert_same(&one.download(sums.local())?, &expected[part], &sums);
    Ok(())
}

fn an_empty_part_scans_to_nothing(cluster: Cluster) -> Result<()> {
    let (part, expected): (&[i32], &[i32]) =
        [(&[1, 2][..], &[1, 3][..]), (&[], &[]), (&[3], &[6])][cluster.rank()];
    let sums = cluster.inclusive_scan(&cluster.upload(part)?)?;
    assert_eq!(cluster.stream().download(&sums.into_local())?, expected);
    Ok(())
}

fn scan<T: Number>(cluster: &Cluster, data: &[T]) -> Result<()> {
    let one = cluster.stream();
    let x = one.upload(data)?;
    let expected = [
        one.download(&one.inclusive_scan(&x)?)?,
        one.download(&one.exclusive_scan(&x)?)?,
    ];
    for part in splits(cluster, data.len()) {
        let x = spread(cluster, data, &part)?;
        for (sums, expected) in [cluster.inclusive_scan(&x)?, cluster.exclusive_scan(&x)?]
            .iter()
            .zip(&expected)
        {
            assert_same(&one.download(sums.local())?, &expected[part.clone()], &x);
        }
    }
    Ok(())
}

fn groups(cluster: Cluster) -> Result<()> {
    // Tables for each lane, for each warp, shared among blocks, and items that are sorted.
    for (len, count) in [(0, 2), (1, 1), (20_001, 3), (20_001, 101), (40_001, 4_001)] {
        group::<f32>(&cluster, len, count)?;
    }
    group::<f64>(&cluster, 40_001, 513)?;
    group::<i32>(&cluster, 9_001, 7)
}

fn group<T: Number>(cluster: &Cluster, len: usize, count: usize) -> Result<()> {
    let (one, values) = (cluster.stream(), random::<T>(len, 7));
    // The last group stays empty, unless it is the only one.
    let keys = Vec::from_iter(
        random::<u32>(len, 8)
            .iter()
            .map(|key| key % (count as u32 - 1).max(1)),
    );
    let whole = (one.upload(&keys)?, one.upload(&values)?);
    let reductions = [Reduction::Sum, Reduction::Min, Reduction::Max];
    let expected = reductions
        .map(|reduction| one.download(&one.reduce_groups(reduction, &whole.0, &whole.1, count)?));
    let range = T::from_f64(-3000.0)..T::from_f64(2e9);
    let counts = one.download(&one.histogram(&whole.1, range.clone(), count)?)?;
    for (split, part) in splits(cluster, len).iter().enumerate() {
        let (keys, values) = (
            spread(cluster, &keys, part)?,
            spread(cluster, &values, part)?,
        );
        // Only a sum has an order.
        for (reduction, expected) in
            reductions
                .iter()
                .zip(&expected)
                .take(if split == 0 { 3 } else { 1 })
        {
            let totals = cluster.reduce_groups(*reduction, &keys, &values, count)?;
            assert_same(
                &one.download(&totals)?,
                &expected.clone()?,
                (reduction, count, &keys),
            );
        }
        assert_eq!(
            one.download(&cluster.histogram(&values, range.clone(), count)?)?,
            counts
        );
    }
    Ok(())
}

fn sorts(cluster: Cluster) -> Result<()> {
    for len in [0, 3, 5_001] {
        for_types!([f32, i64] sort(&cluster, &random(len, 9)));
    }
    sort(&cluster, &[7u32; 1_000])?;
    sort(&cluster, &[u64::MAX, 0, u64::MAX, 0, 0, u64::MAX, u64::MAX])?;
    sort(
        &cluster,
        &Vec::from_iter(random::<i32>(3_001, 10).iter().map(|key| key % 3)),
    )
}

/// Also the top k. Each rank is left its own length, so a sort is as balanced as its input.
fn sort<T: Number>(cluster: &Cluster, data: &[T]) -> Result<()> {
    let (one, places) = (cluster.stream(), Vec::from_iter(0..data.len() as u64));
    let orders = [Order::Ascending, Order::Descending].into_iter().cycle();
    for (part, order) in splits(cluster, data.len()).into_iter().zip(orders) {
        let (mut keys, mut values) = (one.upload(data)?, one.upload(&places)?);
        ops::sort_pairs(one, &mut keys, &mut values, order)?;
        let expected = (one.download(&keys)?, one.download(&values)?);

        let (mut keys, mut values) = (
            spread(cluster, data, &part)?,
            spread(cluster, &places, &part)?,
        );
        for k in [0, data.len().min(10), data.len() / 2] {
            let (best, places) = cluster.top_k(&keys, k, order)?;
            assert_same(&one.download(&best)?, &expected.0[..k], (order, &keys));
            assert_eq!(
                one.download(&places)?,
                expected.1[..k],
                "{order:?} {keys:?}"
            );
        }
        cluster.sort_pairs(&mut keys, &mut values, order)?;
        assert_same(
            &one.download(keys.local())?,
            &expected.0[part.clone()],
            (order, &keys),
        );
        assert_eq!(
            one.download(values.local())?,
            expected.1[part.clone()],
            "{order:?} {keys:?}"
        );

        let mut keys = spread(cluster, data, &part)?;
        cluster.sort(&mut keys, order)?;
        assert_same(
            &one.download(keys.local())?,
            &expected.0[part],
            (order, &keys),
        );
    }
    Ok(())
}

fn no_kernel_races_or_reads_unwritten_memory(cluster: Cluster) -> Result<()> {
    let data = random::<f64>(10_001, 11);
    reduce(&cluster, &data)?;
    scan(&cluster, &data)?;
    sort(&cluster, &data[..100])?;
    group::<f32>(&cluster, 7_001, 3)
}
