//! Segments, chunks, groups and runs in pipelines.

use crate::lengths;
use host::prelude::*;
use tests::*;

on_both!(
    segments_agree_with_loops,
    chunks_agree_with_loops,
    groups_agree_with_loops,
    a_run_reports_its_first_key,
    bad_groupings_are_named
);

#[gpu]
fn sparse_product(rows: &[u32], columns: &[u32], values: &[f32], x: &[f32]) -> Buffer<f32> {
    (columns, values)
        .gpu_iter()
        .map(|(column, value)| value * x[column as usize])
        .segments(rows)
        .sum()
}

/// A line `x ↦ ax + b`. Composing them does not commute.
type Line = [u32; 2];

fn then([a, b]: Line, [c, d]: Line) -> Line {
    [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
}

#[gpu]
fn composed(x: &[u32], offsets: &[usize]) -> Buffer<Line> {
    x.gpu_iter()
        .filter(|x| x % 3 > 0)
        .map(|x| [x | 1, x])
        .segments(offsets)
        .reduce([1, 0], then)
}

#[gpu]
fn composed_so_far(x: &[u32], offsets: &[usize]) -> Buffer<Line> {
    x.gpu_iter()
        .map(|x| [x | 1, x])
        .segments(offsets)
        .exclusive_scan([1, 0], then)
}

#[gpu]
fn gains(x: &[f32], offsets: &[u32]) -> Buffer<f32> {
    x.gpu_iter().filter(|&x| x > 0.0).segments(offsets).sum()
}

fn segments_agree_with_loops(stream: &Stream) -> Outcome {
    let emptied = stream.download(&gains(stream, &[-1.0], &[0, 1, 1])?)?;
    assert_eq!(Vec::from_iter(emptied.iter().map(|x| x.to_bits())), [0, 0]);
    let y = sparse_product(
        stream,
        &vec![0, 2, 2, 3],
        &vec![0, 2, 1],
        &vec![1.0, 2.0, 3.0],
        &[0.5, 4.0, 8.0],
    )?;
    assert_eq!(stream.download(&y)?, [16.5, 0.0, 12.0]);
    for len in lengths(stream) {
        let x = random::<u32>(len, 1);
        let mut offsets = Vec::from_iter(
            x.iter()
                .take(40)
                .map(|&x| x as usize % (len / 3 + 1))
                .chain([0, len]),
        );
        offsets.sort_unstable();
        let lines =
            |ends: &[usize]| Vec::from_iter(x[ends[0]..ends[1]].iter().map(|&x| [x | 1, x]));
        let expected = offsets.windows(2).map(|ends| {
            lines(ends)
                .into_iter()
                .filter(|line| line[1] % 3 > 0)
                .fold([1, 0], then)
        });
        assert_eq!(
            stream.download(&composed(stream, &x, &offsets)?)?,
            Vec::from_iter(expected)
        );
        let so_far = |all: &mut Line, line| Some(std::mem::replace(all, then(*all, line)));
        let expected = offsets
            .windows(2)
            .flat_map(|ends| lines(ends).into_iter().scan([1, 0], so_far));
        assert_eq!(
            stream.download(&composed_so_far(stream, &x, &offsets)?)?,
            Vec::from_iter(expected)
        );
    }
    Ok(())
}

#[gpu]
fn brightest(pixels: &[u8], rows: usize) -> Buffer<u8> {
    let width = pixels.len().div_ceil(rows);
    pixels.gpu_iter().chunks(width).max()
}

#[gpu]
fn running_in_rows(pixels: &[u8], width: usize) -> Buffer<u32> {
    pixels
        .gpu_iter()
        .map(u32::from)
        .chunks(width)
        .inclusive_scan(0, |a, b| a + b)
}

fn chunks_agree_with_loops(stream: &Stream) -> Outcome {
    for (len, rows) in lengths(stream)
        .into_iter()
        .filter(|&len| len > 0)
        .zip([1, 7, 2000, 2].into_iter().cycle())
    {
        let (pixels, width) = (
            Vec::from_iter(
                random::<u32>(len, 2)
                    .iter()
                    .map(|&x| (x as u8) >> (x >> 29)),
            ),
            len.div_ceil(rows),
        );
        let expected = pixels.chunks(width).map(|row| *row.iter().max().unwrap());
        assert_eq!(
            stream.download(&brightest(stream, &pixels, rows)?)?,
            Vec::from_iter(expected)
        );
        let add = |sum: &mut u32, &x: &u8| {
            *sum += u32::from(x);
            Some(*sum)
        };
        let expected = pixels.chunks(width).flat_map(|row| row.iter().scan(0, add));
        assert_eq!(
            stream.download(&running_in_rows(stream, &pixels, width)?)?,
            Vec::from_iter(expected)
        );
    }
    Ok(())
}

#[gpu]
fn odd_ones(x: &[u32], groups: u32) -> Buffer<u64> {
    x.gpu_iter()
        .filter(|x| x & 1 == 1)
        .map(|x| (x / 2 % groups, ()))
        .groups(groups as usize)
        .count()
}

/// The count and the sum of the points of each cluster, as in k-means.
#[gpu]
fn centres(labels: &[u32], points: &[[f32; 2]], clusters: usize) -> Buffer<[f32; 3]> {
    (labels, points)
        .gpu_iter()
        .map(|(label, [x, y])| (label, [1.0, x, y]))
        .groups(clusters)
        .reduce([0.0; 3], |a, b| [a[0] + b[0], a[1] + b[1], a[2] + b[2]])
}

fn groups_agree_with_loops(stream: &Stream) -> Outcome {
    for (len, groups) in lengths(stream)
        .into_iter()
        .rev()
        .zip([5000, 3, 300, 70_000].into_iter().cycle())
    {
        let x = random::<u32>(len, 3);
        let (labels, points): (Vec<_>, Vec<_>) = x
            .iter()
            .map(|x| (x / 2 % groups, [(x % 5) as f32, -1.0]))
            .unzip();
        let (mut counts, mut sums) = (vec![0; groups as usize], vec![[0.0; 3]; groups as usize]);
        for ((x, &label), point) in x.iter().zip(&labels).zip(&points) {
            counts[label as usize] += u64::from(x & 1);
            sums[label as usize]
                .iter_mut()
                .zip([1.0, point[0], point[1]])
                .for_each(|(sum, term)| *sum += term);
        }
        assert_eq!(stream.download(&odd_ones(stream, &x, groups)?)?, counts);
        assert_eq!(
            stream.download(&centres(stream, &labels, &points, groups as usize)?)?,
            sums
        );
    }
    Ok(())
}

/// Days are equal if they are in one week.
#[derive(Clone, Copy, Debug, Pod)]
#[repr(transparent)]
struct Day(u32);

impl PartialEq for Day {
    fn eq(&self, other: &Self) -> bool {
        self.0 / 7 == other.0 / 7
    }
}

#[gpu]
fn weekly_lows(days: &[u32], temperatures: &[i16]) -> (Buffer<Day>, Buffer<i16>) {
    days.gpu_iter().map(Day).zip(temperatures).runs().min()
}

fn a_run_reports_its_first_key(stream: &Stream) -> Outcome {
    for len in lengths(stream) {
        let mut days = Vec::from_iter(
            random::<u32>(len, 4)
                .iter()
                .map(|x| x % (len as u32 + 1) / 2),
        );
        days.sort_unstable();
        let temperatures = Vec::from_iter(random::<u32>(len, 5).iter().map(|&x| x as i16));
        let (firsts, lows) = weekly_lows(stream, &days, &temperatures)?;
        let pairs = Vec::from_iter(days.into_iter().zip(temperatures));
        let weeks = pairs.chunk_by(|a, b| Day(a.0) == Day(b.0));
        let expected: (Vec<_>, Vec<_>) = weeks
            .map(|week| (week[0].0, week.iter().map(|day| day.1).min().unwrap()))
            .unzip();
        assert_eq!(
            (
                stream.download(firsts.as_slice().cast::<u32>()?)?,
                stream.download(&lows)?
            ),
            expected
        );
    }
    Ok(())
}

fn bad_groupings_are_named(stream: &Stream) -> Outcome {
    for (text, cause) in [
        (
            error_text(composed(stream, &[1, 2], &[0, 3])),
            "the offsets decrease, or pass the end",
        ),
        (
            error_text(composed(stream, &[1, 2], &[])),
            "the offsets are empty",
        ),
        (
            error_text(running_in_rows(stream, &[1], 0)),
            "a chunk needs at least one element",
        ),
        (
            error_text(centres(stream, &[2], &[[0.0; 2]], 2)),
            "a key is not below the number of groups",
        ),
        (
            error_text(centres(stream, &[9000], &[[0.0; 2]], 9000)),
            "a key is not below the number of groups",
        ),
    ] {
        assert!(text.contains(cause), "{text}");
    }
    Ok(())
}
