//! The rows of the statistics, and of the operations that rearrange.
//!
//! The floats are not negative, so their words are in the same order as they are.

use super::job::{Job, Words, same, view};
use super::on_buffers::Prepared;
use super::{LARGE, Row, bytes};
use crate::{Lab, Runner, Size};
use anyhow::Result;
use host::ops::{self, Order};
use host::prelude::*;
use rayon::prelude::*;
use std::cmp::Reverse;

fn sorted(words: impl IntoParallelIterator<Item = u32>) -> Vec<u32> {
    let mut words: Vec<_> = words.into_par_iter().collect();
    words.par_sort_unstable();
    words
}

/// The device sorts them, which is quicker.
fn sorted_floats<'a>(lab: &'a Lab, seed: u64, len: usize) -> Result<Words<'a>> {
    let mut copy = lab
        .stream
        .duplicate(lab.input::<f32>(seed, len)?.device.cast()?)?;
    ops::sort(lab.stream, &mut copy, Order::Ascending)?;
    Ok(Words::Made(lab.stream.download(&copy)?, copy))
}

fn top<'a>(lab: &'a Lab, values: Words<'a>, k: usize) -> Prepared<'a> {
    let (len, k) = (values.host().len(), k.min(values.host().len()));
    let job = Job {
        inputs: [values, Words::none(lab)?],
        output_len: 2 * k,
        peer: ("top", [len, k]),
        ours: |stream, [values, _], output, k| {
            let (best, indices) = output.split_at(k)?;
            ops::top_k::<f32, _>(
                stream,
                values.cast()?,
                Order::Descending,
                best.cast()?,
                indices,
            )
        },
        cpu: |[values, _], k| {
            let parts = values
                .par_chunks(1 << 16)
                .enumerate()
                .flat_map_iter(|(part, words)| {
                    let mut items: Vec<_> = words
                        .iter()
                        .map(Reverse)
                        .zip((part as u32) << 16..)
                        .collect();
                    items.select_nth_unstable(k.min(words.len()) - 1);
                    Vec::from(&items[..k.min(words.len())])
                });
            let mut items: Vec<_> = parts.collect();
            items.par_sort_unstable();
            (items[..k].iter().map(|item| *item.0.0))
                .chain(items[..k].iter().map(|item| item.1))
                .collect()
        },
        // The peer's come in any order, and with any of the indices of equal values.
        agrees: |runner, found, expected, k| match runner {
            Runner::Ours => same(found, expected),
            _ => sorted(found[..k].to_vec()) == sorted(expected[..k].to_vec()),
        },
    };
    job.prepare(lab, false)
}

fn double(words: &[u32]) -> f64 {
    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&words[..2]))
}

fn words(value: f64) -> Vec<u32> {
    bytemuck::cast::<_, [u32; 2]>(value).into()
}

fn mean_of(values: &[u32], term: impl Fn(f64) -> f64 + Sync) -> f64 {
    view::<f32>(values)
        .par_iter()
        .map(|&x| term(x.into()))
        .sum::<f64>()
        / values.len() as f64
}

fn is_near(found: f64, expected: &[u32]) -> bool {
    (found - double(expected)).abs() <= 1e-9 * double(expected)
}

/// The median, which is also the pattern for the other statistics: the result is in the first two words.
fn median<'a>(lab: &'a Lab, len: usize) -> Result<Job<'a>> {
    Ok(Job {
        inputs: [Words::floats(lab, 0, len)?, Words::none(lab)?],
        output_len: 8,
        peer: ("median", [len, len]),
        ours: |stream, [values, _], output, _| {
            ops::quantiles::<f32>(
                stream,
                values.cast()?,
                &[0.5],
                output.split_at(2)?.0.cast()?,
            )
        },
        cpu: |[values, _], len| {
            let sorted = sorted(values.par_iter().copied());
            words(
                [(len - 1) / 2, len / 2]
                    .map(|i| f64::from(f32::from_bits(sorted[i])) / 2.0)
                    .iter()
                    .sum(),
            )
        },
        agrees: |_, found, expected, _| same(found, expected),
    })
}

fn argmax<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let job = Job {
        peer: ("argmax", [size.steps(); 2]),
        ours: |stream, [values, _], output, _| {
            ops::argmax::<f32>(stream, values.cast()?, output.split_at(2)?.0.cast()?)
        },
        cpu: |[values, _], _| {
            let first = values
                .par_iter()
                .enumerate()
                .min_by_key(|&(i, word)| (Reverse(word), i));
            vec![first.map_or(0, |(i, _)| i as u32), 0]
        },
        ..median(lab, size.steps())?
    };
    job.prepare(lab, false)
}

fn mean<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let job = Job {
        peer: ("mean", [size.steps(); 2]),
        ours: |stream, [values, _], output, _| {
            ops::mean::<f32>(stream, values.cast()?, output.split_at(2)?.0.cast()?)
        },
        cpu: |[values, _], _| words(mean_of(values, |x| x)),
        agrees: |runner, found, expected, len| {
            is_near(
                double(found)
                    / if runner == Runner::Peer {
                        len as f64
                    } else {
                        1.0
                    },
                expected,
            )
        },
        ..median(lab, size.steps())?
    };
    job.prepare(lab, false)
}

fn variance<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let job = Job {
        peer: ("variance", [size.steps(); 2]),
        ours: |stream, [values, _], output, _| {
            ops::variance::<f32>(stream, values.cast()?, 0, output.split_at(2)?.0.cast()?)
        },
        cpu: |[values, _], _| {
            let mean = mean_of(values, |x| x);
            words(mean_of(values, |x| (x - mean) * (x - mean)))
        },
        agrees: |_, found, expected, _| is_near(double(found), expected),
        ..median(lab, size.steps())?
    };
    job.prepare(lab, false)
}

#[gpu]
fn halves(values: &[f32]) -> (Buffer<f32>, Buffer<f32>) {
    values.gpu_iter().partition(|&x| x < 0.5)
}

/// The output has the count in four words, and then room for all values twice.
fn partition<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let len = size.steps();
    let job = Job {
        inputs: [Words::floats(lab, 0, len)?, Words::none(lab)?],
        output_len: 4 + 2 * len,
        peer: ("partition", [len, len]),
        ours: |stream, [values, _], output, len| {
            let (count, rest) = output.split_at(4)?;
            let (kept, rejected) = rest.cast::<f32>()?.split_at(len)?;
            halves::queue_into(
                stream,
                values.cast::<f32>()?,
                (kept, rejected, count.split_at(2)?.0.cast::<usize>()?),
            )
        },
        cpu: |[values, _], _| {
            let (mut kept, rejected): (Vec<u32>, Vec<u32>) = values
                .par_iter()
                .partition(|&&word| word < 0.5f32.to_bits());
            kept.par_extend(rejected);
            kept
        },
        agrees: |runner, found, expected, len| {
            let (kept, rejected) =
                expected.split_at(expected.partition_point(|&word| word < 0.5f32.to_bits()));
            let has_rejected = match runner {
                Runner::Ours => same(&found[4 + len..], rejected),
                _ => found[4..4 + len]
                    .par_iter()
                    .rev()
                    .zip(rejected)
                    .all(|(a, b)| a == b),
            };
            found[..2] == [kept.len() as u32, 0] && same(&found[4..], kept) && has_rejected
        },
    };
    job.prepare(lab, false)
}

fn merge<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let lens = [size.steps() / 2, size.steps().div_ceil(2)];
    let job = Job {
        inputs: [
            sorted_floats(lab, 0, lens[0])?,
            sorted_floats(lab, 1, lens[1])?,
        ],
        output_len: size.steps(),
        peer: ("merge", lens),
        ours: |stream, [a, b], output, _| {
            ops::merge::<f32>(
                stream,
                a.cast()?,
                b.cast()?,
                Order::Ascending,
                output.cast()?,
            )
        },
        // This sort finds the two runs, and merges them.
        cpu: |[a, b], _| {
            let mut both: Vec<_> = a.par_iter().chain(b).copied().collect();
            both.par_sort();
            both
        },
        agrees: |_, found, expected, _| same(found, expected),
    };
    job.prepare(lab, false)
}

fn gather<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let len = size.steps();
    let indices = lab
        .input::<u32>(0, len)?
        .host
        .par_iter()
        .map(|word| word % len as u32);
    let job = Job {
        inputs: [
            Words::floats(lab, 0, len)?,
            Words::made(lab, indices.collect())?,
        ],
        output_len: len,
        peer: ("gather", [len, len]),
        ours: |stream, [values, indices], output, _| ops::gather(stream, values, indices, output),
        cpu: |[values, indices], _| indices.par_iter().map(|&i| values[i as usize]).collect(),
        agrees: |_, found, expected, _| same(found, expected),
    };
    job.prepare(lab, false)
}

#[gpu]
fn in_order(keys: &[u32]) -> Buffer<u32> {
    keys.gpu_iter().sort_by(|a, b| a.cmp(b))
}

fn sort_by<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let (len, keys) = (size.steps(), lab.input::<u32>(0, size.steps())?);
    let job = Job {
        inputs: [Words::Random(keys.host, keys.device), Words::none(lab)?],
        output_len: len,
        peer: ("sort_by", [len, len]),
        ours: |stream, [keys, _], output, _| in_order::queue_into(stream, keys, output),
        cpu: |[keys, _], _| sorted(keys.par_iter().copied()),
        agrees: |_, found, expected, _| same(found, expected),
    };
    job.prepare(lab, false)
}

/// There are twice as many keys as queries.
fn search<'a>(lab: &'a Lab, size: Size) -> Prepared<'a> {
    let len = size.steps();
    let job = Job {
        inputs: [sorted_floats(lab, 1, 2 * len)?, Words::floats(lab, 0, len)?],
        output_len: len,
        peer: ("search", [len, 2 * len]),
        ours: |stream, [keys, queries], places, _| {
            ops::lower_bound::<f32, _>(stream, keys.cast()?, queries.cast()?, places)
        },
        cpu: |[keys, queries], _| {
            queries
                .par_iter()
                .map(|query| keys.partition_point(|key| key < query) as u32)
                .collect()
        },
        agrees: |_, found, expected, _| same(found, expected),
    };
    job.prepare(lab, false)
}

const TOP: Row = Row {
    name: "top-10",
    peer: "CUB DeviceTopK, unsorted",
    prepare: |lab, size| top(lab, Words::floats(lab, 0, size.steps())?, 10),
    ..LARGE
};

pub const ROWS: &[Row] = &[
    Row {
        name: "argmax",
        peer: "CUB ArgMax",
        prepare: argmax,
        ..LARGE
    },
    Row {
        name: "mean",
        peer: "CUB TransformReduce",
        prepare: mean,
        ..LARGE
    },
    Row {
        name: "variance",
        peer: "CUB TransformReduce",
        prepare: variance,
        ..LARGE
    },
    TOP,
    Row {
        name: "top-1024",
        prepare: |lab, size| top(lab, Words::floats(lab, 0, size.steps())?, 1024),
        ..TOP
    },
    Row {
        name: "top-1024-sorted",
        prepare: |lab, size| top(lab, sorted_floats(lab, 0, size.steps())?, 1024),
        ..TOP
    },
    Row {
        name: "top-1024-equal",
        prepare: |lab, size| {
            top(
                lab,
                Words::made(
                    lab,
                    rayon::iter::repeat_n(1f32.to_bits(), size.steps()).collect(),
                )?,
                1024,
            )
        },
        ..TOP
    },
    Row {
        name: "median",
        peer: "CUB DeviceRadixSort",
        prepare: |lab, size| median(lab, size.steps())?.prepare(lab, false),
        ..LARGE
    },
    Row {
        name: "partition",
        peer: "CUB DevicePartition, which reverses its rejects",
        is_function: true,
        work: bytes::<8>,
        prepare: partition,
        ..LARGE
    },
    Row {
        name: "merge",
        peer: "CUB DeviceMerge",
        work: bytes::<8>,
        prepare: merge,
        ..LARGE
    },
    Row {
        name: "gather",
        peer: "CUB DeviceTransform",
        work: bytes::<12>,
        prepare: gather,
        ..LARGE
    },
    Row {
        name: "sort-by",
        element: "u32",
        peer: "CUB DeviceMergeSort",
        is_function: true,
        sizes: &[Size::power(26)],
        work: bytes::<8>,
        prepare: sort_by,
        ..LARGE
    },
    Row {
        name: "search",
        peer: "CUB LowerBound",
        sizes: &[Size::power(26)],
        work: bytes::<16>,
        prepare: search,
        ..LARGE
    },
];
