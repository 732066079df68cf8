//! Runs of equal keys, and groups of unsorted ones.

use crate::{REDUCTIONS, keys, lengths, reduce, small};
use fastrand::Rng;
use host::ops::{self, Reduction};
use host::reference::Element;
use host::{Device, Number, Stream};
use tests::*;

on_both!(
    runs_of_any_length_are_reduced,
    unsorted_keys_are_grouped,
    any_number_of_groups_is_reduced,
    a_key_with_no_group_is_named,
    grouping_records_into_a_graph
);
on_gpu!(sums_by_key_have_the_same_bits_every_time);

fn check_runs<K: Number, T: Number>(
    device: &Device,
    reduction: Reduction,
    keys: &[K],
    values: &[T],
) -> Outcome {
    let pairs = Vec::from_iter(keys.iter().copied().zip(values.iter().copied()));
    let runs = Vec::from_iter(pairs.chunk_by(|a, b| a.0.to_word() == b.0.to_word()));
    let firsts = Vec::from_iter(runs.iter().map(|run| run[0].0));
    let ((found, totals), (measured, lengths)) = (
        device.reduce_by_key(reduction, keys, values)?,
        device.run_lengths(keys)?,
    );
    for found in [found, measured, device.dedup(keys)?] {
        assert_same(&found, &firsts, keys.len());
    }
    assert_same(
        &totals,
        &Vec::from_iter(
            runs.iter()
                .map(|run| reduce(reduction, run.iter().map(|pair| pair.1))),
        ),
        keys.len(),
    );
    assert_same(
        &lengths,
        &Vec::from_iter(runs.iter().map(|run| run.len() as u64)),
        keys.len(),
    );
    Ok(())
}

fn in_runs<K: Number>(len: usize, mean: usize) -> Vec<K> {
    let (mut rng, pool, mut index) = (Rng::with_seed(1), keys::<K>(len + 1, 1), 0);
    Vec::from_iter((0..len).map(|_| {
        index += usize::from(rng.usize(..mean) == 0);
        pool[index]
    }))
}

fn runs_of_any_length_are_reduced(stream: &Stream) -> Outcome {
    fn each_type<T: Number>(device: &Device) -> Outcome {
        for reduction in REDUCTIONS {
            check_runs::<u32, T>(device, reduction, &in_runs(700, 9), &small(700, 2))?;
            check_runs::<f64, T>(device, reduction, &in_runs(700, 9), &small(700, 2))?;
        }
        Ok(())
    }
    for len in lengths(stream) {
        for mean in [1, 4, 3000, usize::MAX] {
            check_runs::<f32, i32>(
                stream.device(),
                Reduction::Sum,
                &in_runs(len, mean),
                &random(len, 2),
            )?;
        }
    }
    check_runs::<i64, u64>(
        stream.device(),
        Reduction::Sum,
        &in_runs(12_000, 700),
        &random(12_000, 2),
    )?;
    for_each_type!(each_type(stream.device()));
    Ok(())
}

fn unsorted_keys_are_grouped(stream: &Stream) -> Outcome {
    fn check<K: Element, T: Number>(device: &Device, len: usize) -> Outcome {
        let (keys, values) = (keys::<K>(len, 1), small::<T>(len, 2));
        let mut pairs = Vec::from_iter(keys.iter().copied().zip(values.iter().copied()));
        pairs.sort_by(|a, b| a.0.order(&b.0));
        let groups = Vec::from_iter(pairs.chunk_by(|a, b| a.0.order(&b.0).is_eq()));
        let ((distinct, totals), (counted, counts)) = (
            device.group_by(Reduction::Sum, &keys, &values)?,
            device.unique(&keys)?,
        );
        for found in [distinct, counted] {
            assert_same(
                &found,
                &Vec::from_iter(groups.iter().map(|group| group[0].0)),
                len,
            );
        }
        assert_same(
            &totals,
            &Vec::from_iter(
                groups
                    .iter()
                    .map(|group| reduce(Reduction::Sum, group.iter().map(|pair| pair.1))),
            ),
            len,
        );
        assert_same(
            &counts,
            &Vec::from_iter(groups.iter().map(|group| group.len() as u64)),
            len,
        );
        Ok(())
    }
    (lengths(stream).into_iter().step_by(2))
        .try_for_each(|len| check::<f32, f64>(stream.device(), len))?;
    check::<i64, i32>(stream.device(), 3001)
}

fn check_groups<T: Number>(
    stream: &Stream,
    reduction: Reduction,
    keys: &[u32],
    groups: usize,
) -> Outcome {
    let (values, mut expected) = (
        small::<T>(keys.len(), 3),
        vec![reduce::<T>(reduction, []); groups],
    );
    for (&key, &value) in keys.iter().zip(&values) {
        expected[key as usize] = reduce(reduction, [expected[key as usize], value]);
    }
    let (at, mut totals) = (groups % 2, poisoned(stream, groups)?);
    let (on_device, values) = (upload_at(stream, at, keys)?, stream.upload(&values)?);
    ops::reduce_groups(
        stream,
        reduction,
        (on_device.slice(at..)?, &values),
        &mut totals,
    )?;
    assert_same(
        &stream.download(&totals)?,
        &expected,
        (reduction, keys.len(), groups),
    );
    Ok(())
}

/// Half of them are the last one.
fn skewed(len: usize, groups: usize) -> Vec<u32> {
    let mut rng = Rng::with_seed(4);
    (0..len)
        .map(|_| rng.usize(..2 * groups).min(groups - 1) as u32)
        .collect()
}

fn any_number_of_groups_is_reduced(stream: &Stream) -> Outcome {
    fn each_type<T: Number>(stream: &Stream) -> Outcome {
        for (reduction, groups) in REDUCTIONS
            .into_iter()
            .flat_map(|reduction| [3, 40, 5000].map(|groups| (reduction, groups)))
        {
            check_groups::<T>(stream, reduction, &skewed(200, groups), groups)?;
        }
        Ok(())
    }
    let lengths = if stream.device().is_gpu() {
        lengths(stream)
    } else {
        vec![0, 4500]
    };
    for len in lengths {
        for groups in [1, 32, 33, 129, 1025, 4097, 70_000] {
            check_groups::<f32>(stream, Reduction::Sum, &skewed(len, groups), groups)?;
        }
    }
    check_groups::<u64>(stream, Reduction::Sum, &skewed(17_000, 5000), 5000)?;
    check_groups::<u32>(stream, Reduction::Sum, &[], 0)?;
    for_each_type!(each_type(stream));
    Ok(())
}

fn a_key_with_no_group_is_named(stream: &Stream) -> Outcome {
    for (groups, key) in [(4, 4), (2000, u32::MAX), (5000, 5000), (5000, 65_536 + 3)] {
        let text = error_text(stream.device().reduce_groups(
            Reduction::Sum,
            &[3, key, 3],
            &[1.0, 2.0, 3.0],
            groups,
        ));
        assert!(
            text.contains("a key is not below the number of groups"),
            "{text}"
        );
    }
    assert!(
        error_text(stream.device().reduce_groups(Reduction::Sum, &[0], &[1], 0))
            .contains("no groups")
    );
    check_groups::<u32>(stream, Reduction::Sum, &skewed(100, 5000), 5000)
}

fn grouping_records_into_a_graph(stream: &Stream) -> Outcome {
    let (mut keys, values, offsets) = (
        stream.upload(&[0, 70_000, 0])?,
        stream.upload(&[1, 2, 4])?,
        stream.upload(&[0, 1, 3])?,
    );
    let (graph, (totals, sums, best)) = stream.capture(|| {
        let totals = stream.reduce_groups(Reduction::Sum, &keys, &values, 70_001)?;
        let best = stream
            .top_k::<_, u32>(&totals, 2, ops::Order::Descending)?
            .1;
        Ok((
            totals,
            stream.segmented_reduce(Reduction::Max, &keys, &offsets)?,
            best,
        ))
    })?;
    for (written, total, greatest, places) in [
        ([0, 70_000, 0], 5, [0, 70_000], [0, 70_000]),
        ([9, 0, 5], 2, [9, 5], [5, 0]),
    ] {
        stream.write(&written, &mut keys)?;
        stream.replay(&graph)?;
        assert_eq!(
            (
                stream.get(&totals, 0)?,
                stream.download(&sums)?,
                stream.download(&best)?
            ),
            (total, greatest.into(), places.into())
        );
    }
    Ok(())
}

fn sums_by_key_have_the_same_bits_every_time(stream: &Stream) -> Outcome {
    let len = 200_003;
    let values = Vec::from_iter(
        random::<f32>(len, 1)
            .iter()
            .zip(0..)
            .map(|(x, i)| x * 10f32.powi(i % 13 - 6)),
    );
    let keys = [4, 1000, 100_000].map(|groups| (skewed(len, groups), groups));
    let runs = in_runs::<u32>(len, 9000);
    let sums = |device: &Device| {
        let mut all = device.reduce_by_key(Reduction::Sum, &runs, &values)?.1;
        for (keys, groups) in &keys {
            all.extend(device.reduce_groups(Reduction::Sum, keys, &values, *groups)?);
        }
        Ok::<_, host::Error>(all)
    };
    let expected = sums(&Device::emulator_with(Default::default()))?;
    (0..200)
        .try_for_each(|run| sums(stream.device()).map(|found| assert_same(&found, &expected, run)))
}
