//! The rows of the operations on segments, runs and groups.

use super::job::{Job, Words, near, same, sum, view};
use super::on_buffers::Prepared;
use super::{LARGE, Row};
use crate::{Lab, Size, Work};
use fastrand::Rng;
use host::ops::{self, Mode, Order, Reduction::Sum};
use host::{Result, SliceMut};
use rayon::prelude::*;

/// Stands for the lengths `4 / u^(1/1.05)` in place of a mean.
const POWER_LAW: usize = 0;

/// Offsets that end at `len`, with lengths drawn evenly from 0 to twice the `mean`.
fn offsets(len: usize, mean: usize) -> Vec<u32> {
    let (mut rng, mut offsets, mut end) = (Rng::with_seed(1), vec![0], 0usize);
    while end < len {
        let drawn = match mean {
            POWER_LAW => (4.0 / rng.f64().powf(1.0 / 1.05)) as usize,
            _ => rng.usize(..=2 * mean),
        };
        end = len.min(end.saturating_add(drawn));
        offsets.push(end as u32);
    }
    offsets
}

/// Each element in and out so many times, and so many words for each segment.
fn segment_work<const MEAN: usize, const COPIES: usize, const WORDS: usize>(size: Size) -> Work {
    let segments = match MEAN {
        POWER_LAW => offsets(size.steps(), MEAN).len(),
        _ => size.steps() / MEAN,
    };
    Work::Bytes(4 * (COPIES * size.steps() + WORDS * segments))
}

/// Calls `change` on each segment of a copy of `values`.
fn in_segments([values, offsets]: [&[u32]; 2], change: impl Fn(&mut [u32]) + Sync) -> Vec<u32> {
    fn split(values: &mut [u32], offsets: &[u32], change: &(impl Fn(&mut [u32]) + Sync)) {
        let middle = offsets.len() / 2;
        if offsets.len() <= 2 {
            return change(values);
        }
        let (left, right) = values.split_at_mut((offsets[middle] - offsets[0]) as usize);
        match left.len() + right.len() < 1 << 14 {
            true => (
                split(left, &offsets[..=middle], change),
                split(right, &offsets[middle..], change),
            ),
            false => rayon::join(
                || split(left, &offsets[..=middle], change),
                || split(right, &offsets[middle..], change),
            ),
        };
    }
    let mut copy: Vec<_> = values.par_iter().copied().collect();
    split(&mut copy, offsets, &change);
    copy
}

fn segmented_sum<'a>(lab: &'a Lab, len: usize, mean: usize) -> anyhow::Result<Job<'a>> {
    let offsets = Words::made(lab, offsets(len, mean))?;
    let segments = offsets.host().len() - 1;
    Ok(Job {
        inputs: [Words::floats(lab, 0, len)?, offsets],
        output_len: segments,
        peer: ("segmented_sum", [len, segments]),
        ours: |stream, [values, offsets], totals, _| {
            ops::segmented_reduce::<f32, _>(stream, Sum, values.cast()?, offsets, totals.cast()?)
        },
        cpu: |[values, offsets], _| {
            (offsets.par_windows(2))
                .map(|ends| sum(&values[ends[0] as usize..ends[1] as usize]))
                .collect()
        },
        agrees: |_, found, expected, _| near(found, expected),
    })
}

fn segmented_scan<'a>(lab: &'a Lab, len: usize, mean: usize) -> Prepared<'a> {
    let sums = segmented_sum(lab, len, mean)?;
    let job = Job {
        output_len: len,
        peer: ("segmented_scan", sums.peer.1),
        ours: |stream, [values, offsets], output, _| {
            ops::segmented_scan::<f32, _>(
                stream,
                Mode::INCLUSIVE,
                values.cast()?,
                offsets,
                output.cast()?,
            )
        },
        cpu: |inputs, _| {
            in_segments(inputs, |segment| {
                let mut total = 0.0;
                for word in segment {
                    total += f64::from(f32::from_bits(*word));
                    *word = (total as f32).to_bits();
                }
            })
        },
        ..sums
    };
    job.prepare(lab, false)
}

fn segmented_sort<'a>(lab: &'a Lab, len: usize, mean: usize) -> Prepared<'a> {
    let sums = segmented_sum(lab, len, mean)?;
    let job = Job {
        output_len: len,
        peer: ("segmented_sort", sums.peer.1),
        ours: |stream, [_, offsets], keys, _| {
            ops::segmented_sort::<f32, _>(stream, keys.cast()?, offsets, Order::Ascending)
        },
        cpu: |inputs, _| in_segments(inputs, |segment| segment.par_sort_unstable()),
        agrees: |_, found, expected, _| same(found, expected),
        ..sums
    };
    job.prepare(lab, true)
}

fn row_sums<'a>(lab: &'a Lab, len: usize, cols: usize) -> Prepared<'a> {
    let (rows, cols) = (len / cols.min(len), cols.min(len));
    let job = Job {
        inputs: [Words::floats(lab, 0, rows * cols)?, Words::none(lab)?],
        output_len: rows,
        peer: ("row_sums", [rows * cols, cols]),
        ours: |stream, [matrix, _], sums, cols| {
            ops::row_sums::<f32>(stream, matrix.cast()?, (sums.len(), cols), sums.cast()?)
        },
        cpu: |[matrix, _], cols| matrix.par_chunks(cols).map(sum).collect(),
        agrees: |_, found, expected, _| near(found, expected),
    };
    job.prepare(lab, false)
}

/// The sums of `groups` of floats, where `group(i)` is that of element `i`.
fn sums_by(values: &[u32], groups: usize, group: impl Fn(usize) -> usize + Sync) -> Vec<u32> {
    let part_len = values.len().div_ceil(rayon::current_num_threads());
    let parts = values
        .par_chunks(part_len)
        .enumerate()
        .map(|(part, words)| {
            let mut sums = vec![0.0; groups];
            (view::<f32>(words).iter().zip(part * part_len..))
                .for_each(|(&value, i)| sums[group(i)] += f64::from(value));
            sums
        });
    let parts: Vec<_> = parts.collect();
    let total =
        |group: usize| (parts.iter().map(|sums| sums[group]).sum::<f64>() as f32 + 0.0).to_bits();
    (0..groups).into_par_iter().map(total).collect()
}

fn column_sums<'a>(lab: &'a Lab, len: usize, cols: usize) -> Prepared<'a> {
    let (rows, cols) = (len / cols.min(len), cols.min(len));
    let job = Job {
        inputs: [
            Words::floats(lab, 0, rows * cols)?,
            Words::made(lab, vec![1f32.to_bits(); rows])?,
        ],
        output_len: cols,
        peer: ("column_sums", [rows * cols, cols]),
        ours: |stream, [matrix, ones], sums, cols| {
            ops::column_sums::<f32>(stream, matrix.cast()?, (ones.len(), cols), sums.cast()?)
        },
        cpu: |[matrix, _], cols| sums_by(matrix, cols, |i| i % cols),
        agrees: |_, found, expected, _| near(found, expected),
    };
    job.prepare(lab, false)
}

fn groups<'a>(lab: &'a Lab, len: usize, groups: usize) -> Prepared<'a> {
    let (random, groups) = (lab.input::<u32>(0, len)?.host, groups.min(len));
    let keys = (random.par_iter().enumerate()).map(|(i, word)| {
        if i < groups {
            i as u32
        } else {
            word % groups as u32
        }
    });
    let job = Job {
        inputs: [
            Words::made(lab, keys.collect())?,
            Words::floats(lab, 0, len)?,
        ],
        output_len: groups,
        peer: ("groups", [len, groups]),
        ours: |stream, [keys, values], totals, _| {
            ops::reduce_groups::<f32>(stream, Sum, (keys, values.cast()?), totals.cast()?)
        },
        cpu: |[keys, values], groups| sums_by(values, groups, |i| keys[i] as usize),
        agrees: |_, found, expected, _| near(found, expected),
    };
    job.prepare(lab, false)
}

/// The count, the keys and the rest of an output for runs among `len` keys, with `room` for those.
fn run_outputs(
    output: SliceMut<u32>,
    len: usize,
    room: usize,
) -> Result<(SliceMut<u64>, SliceMut<u32>, SliceMut<u32>)> {
    let (count, rest) = output.split_at(4)?;
    let (keys, rest) = rest.split_at(room)?;
    Ok((count.split_at(2)?.0.cast()?, keys.split_at(len)?.0, rest))
}

/// The key of each run, and then the words that `total` makes of where each lies.
fn runs_on_cpu<const N: usize>(
    keys: &[u32],
    total: impl Fn(usize, usize) -> [u32; N] + Sync,
) -> Vec<u32> {
    let is_head = |&i: &usize| i == 0 || i == keys.len() || keys[i - 1] != keys[i];
    let heads: Vec<_> = (0..keys.len() + 1)
        .into_par_iter()
        .filter(is_head)
        .collect();
    let mut words: Vec<_> = heads.par_windows(2).map(|ends| keys[ends[0]]).collect();
    words.par_extend(
        heads
            .par_windows(2)
            .flat_map_iter(|ends| total(ends[0], ends[1])),
    );
    words
}

/// The totals that were found and expected, if the count and the keys agree.
fn run_totals<'a>(
    found: &'a [u32],
    expected: &'a [u32],
    room: usize,
    words: usize,
) -> Option<(&'a [u32], &'a [u32])> {
    let (keys, totals) = expected.split_at(expected.len() / (1 + words));
    (found[..2] == [keys.len() as u32, 0] && same(&found[4..], keys))
        .then_some((&found[4 + room..], totals))
}

/// Keys that change with a chance of one in `mean`.
fn reduce_by_key<'a>(lab: &'a Lab, len: usize, mean: usize) -> anyhow::Result<Job<'a>> {
    let (mut keys, room) = (vec![0; len], len.next_multiple_of(4));
    keys.par_chunks_mut(1 << 16)
        .enumerate()
        .for_each(|(part, keys)| {
            let (mut rng, mut key) = (Rng::with_seed(part as u64), (part as u32) << 16);
            keys.fill_with(|| {
                key += u32::from(rng.usize(..mean) == 0);
                key
            });
        });
    Ok(Job {
        inputs: [Words::made(lab, keys)?, Words::floats(lab, 0, len)?],
        output_len: 4 + room + len,
        peer: ("reduce_by_key", [len, room]),
        ours: |stream, [keys, values], output, room| {
            let (count, run_keys, totals) = run_outputs(output, keys.len(), room)?;
            ops::reduce_by_key::<u32, f32>(
                stream,
                Sum,
                (keys, values.cast()?),
                (run_keys, totals.cast()?),
                count,
            )
        },
        cpu: |[keys, values], _| runs_on_cpu(keys, |start, end| [sum(&values[start..end])]),
        agrees: |_, found, expected, room| {
            run_totals(found, expected, room, 1).is_some_and(|(a, b)| near(a, b))
        },
    })
}

fn run_lengths<'a>(lab: &'a Lab, len: usize, mean: usize) -> Prepared<'a> {
    let sums = reduce_by_key(lab, len, mean)?;
    let job = Job {
        peer: ("run_lengths", sums.peer.1),
        ours: |stream, [keys, _], output, room| {
            let (count, run_keys, lengths) = run_outputs(output, keys.len(), room)?;
            ops::run_lengths(stream, keys, (run_keys, lengths), count)
        },
        cpu: |[keys, _], _| runs_on_cpu(keys, |start, end| [(end - start) as u32]),
        agrees: |_, found, expected, room| {
            run_totals(found, expected, room, 1).is_some_and(|(a, b)| same(a, b))
        },
        ..sums
    };
    job.prepare(lab, false)
}

fn dedup<'a>(lab: &'a Lab, len: usize, mean: usize) -> Prepared<'a> {
    let sums = reduce_by_key(lab, len, mean)?;
    let job = Job {
        output_len: sums.output_len - len,
        peer: ("dedup", sums.peer.1),
        ours: |stream, [keys, _], output, room| {
            let (count, run_keys, _) = run_outputs(output, keys.len(), room)?;
            ops::dedup(stream, keys, run_keys, count)
        },
        cpu: |[keys, _], _| runs_on_cpu(keys, |_, _| []),
        agrees: |_, found, expected, room| run_totals(found, expected, room, 0).is_some(),
        ..sums
    };
    job.prepare(lab, false)
}

/// For each family, a row for each of its lengths. It moves so many copies of the elements, and so
/// many words for each segment.
macro_rules! families {
    ($($name:literal, $peer:literal, ($copies:literal, $words:literal), $power:literal, $prepare:expr,
        [$($suffix:literal: $mean:expr;)*];)*) => {
        &[$($(Row {
            name: concat!($name, "-", $suffix),
            peer: $peer,
            sizes: &[Size::power($power)],
            work: segment_work::<{ $mean }, $copies, $words>,
            prepare: |lab, size| $prepare(lab, size.steps(), $mean),
            ..LARGE
        },)*)*]
    };
}

fn sums<'a>(lab: &'a Lab, len: usize, mean: usize) -> Prepared<'a> {
    segmented_sum(lab, len, mean)?.prepare(lab, false)
}

fn sums_of_runs<'a>(lab: &'a Lab, len: usize, mean: usize) -> Prepared<'a> {
    reduce_by_key(lab, len, mean)?.prepare(lab, false)
}

pub const ROWS: &[Row] = families! {
    "segmented-sum", "CUB DeviceSegmentedReduce", (1, 2), 28, sums,
        ["4": 4; "32": 32; "1024": 1024; "4194304": 1 << 22; "power": POWER_LAW;];
    "segmented-scan", "CUB DeviceSegmentedScan", (2, 1), 28, segmented_scan,
        ["4": 4; "32": 32; "1024": 1024; "4194304": 1 << 22; "power": POWER_LAW;];
    "segmented-sort", "CUB DeviceSegmentedSort", (2, 1), 26, segmented_sort,
        ["16": 16; "256": 256; "4096": 4096; "power": POWER_LAW;];
    "row-sums", "CUB DeviceSegmentedReduce", (1, 1), 28, row_sums,
        ["8": 8; "128": 128; "4096": 4096; "4194304": 1 << 22;];
    "column-sums", "cuBLAS gemv", (1, 0), 28, column_sums,
        ["8": 8; "128": 128; "4096": 4096; "4194304": 1 << 22;];
    "reduce-by-key", "CUB ReduceByKey", (2, 2), 28, sums_of_runs, ["4": 4; "1000": 1000;];
    "run-lengths", "CUB RunLengthEncode", (1, 2), 28, run_lengths, ["4": 4; "1000": 1000;];
    "dedup", "CUB Unique", (1, 1), 28, dedup, ["4": 4; "1000": 1000;];
    "groups", "CUB's sort of the needed bits and ReduceByKey", (2, 0), 28, groups,
        ["4": 4; "128": 128; "129": 129; "1024": 1024; "1048576": 1 << 20;];
};
