//! Terminals that end in a value.

use super::{Table, compose, tables};
use host::prelude::*;
use tests::*;

on_both!(values_agree, extremes_treat_floats_as_the_operations_do);

#[derive(Clone, Copy, Debug, PartialEq, DeviceValue)]
struct Best {
    key: u8,
    index: usize,
    is_tied: bool,
}

const NO_BEST: Best = Best {
    key: 0,
    index: usize::MAX,
    is_tied: false,
};

fn better(a: Best, b: Best) -> Best {
    match (a.index, b.index) {
        (usize::MAX, _) => b,
        (_, usize::MAX) => a,
        _ if a.key == b.key => Best { is_tied: true, ..a },
        _ if b.key > a.key => b,
        _ => a,
    }
}

#[gpu]
fn filtered_sum(a: &[u32], b: &[u8], c: &[i64]) -> i64 {
    let kept = (a, b, c)
        .gpu_iter()
        .filter(|&(a, b, _)| a % 3 != 0 && b > 40);
    kept.map(|(_, b, c)| (c >> 30) * i64::from(b)).sum()
}

#[gpu]
fn wide_sum(b: &[u8]) -> u64 {
    b.gpu_iter().sum::<u64>()
}

#[gpu]
fn rises(a: &[u32]) -> usize {
    let pairs = a.len().saturating_sub(1);
    a[..pairs]
        .gpu_iter()
        .zip(&a[a.len() - pairs..])
        .filter(|(before, after)| before < after)
        .count()
}

#[gpu]
fn least(a: &[u32], above: u32) -> Option<u32> {
    a.gpu_iter().filter_map(|a| a.checked_sub(above)).min()
}

#[gpu]
fn greatest_pair(b: &[u8], c: &[i64]) -> Option<(u8, i64)> {
    b.gpu_iter().zip(c.gpu_iter().map(|c| c / 2)).max()
}

#[gpu]
fn first_lowest(b: &[u8]) -> Option<(usize, u8)> {
    b.gpu_iter().enumerate().min_by_key(|&(_, b)| b)
}

#[gpu]
fn last_highest(a: &[u32]) -> Option<usize> {
    let (index, _) = a.gpu_iter().enumerate().max_by_key(|(_, a)| a % 100)?;
    Some(index)
}

#[gpu]
fn holds(a: &[u32], wanted: u32) -> bool {
    a.gpu_iter().any(|a| a == wanted)
}

#[gpu]
fn lacks(a: &[u32], unwanted: u32) -> bool {
    a.gpu_iter().all(|a| a != unwanted)
}

#[gpu]
fn composed(a: &[u32]) -> [u32; 2] {
    a.gpu_iter()
        .filter(|a| a % 5 != 0)
        .map(|a| [a | 1, a >> 3])
        .reduce([1, 0], compose)
}

#[gpu]
fn best(b: &[u8]) -> Best {
    (0..b.len(), b)
        .gpu_iter()
        .map(|(index, key)| Best {
            key,
            index,
            is_tied: false,
        })
        .reduce(NO_BEST, better)
}

#[gpu]
fn squares(from: usize, to: usize) -> u64 {
    (from..=to)
        .gpu_iter()
        .map(|i| (i as u64 % 1000).pow(2))
        .sum()
}

fn values_agree(stream: &Stream) -> Outcome {
    for Table {
        host: (a, b, c),
        device,
        offset,
    } in tables(stream)
    {
        let (x, y, z) = (
            device.0.slice(offset..)?,
            device.1.slice(offset..)?,
            device.2.slice(offset..)?,
        );
        let (len, last) = (a.len(), a.last().copied().unwrap_or(0));
        let (a, b, c) = (
            || a.iter().copied(),
            || b.iter().copied(),
            || c.iter().copied(),
        );
        let kept = a()
            .zip(b())
            .zip(c())
            .filter(|&((a, b), _)| a % 3 != 0 && b > 40);
        assert_eq!(
            filtered_sum(stream, x, y, z)?,
            kept.map(|((_, b), c)| (c >> 30) * i64::from(b))
                .sum::<i64>(),
            "{len}"
        );
        assert_eq!(
            wide_sum(stream, y)?,
            b().map(u64::from).sum::<u64>(),
            "{len}"
        );
        assert_eq!(
            rises(stream, x)?,
            a().zip(a().skip(1)).filter(|(a, b)| a < b).count(),
            "{len}"
        );
        assert_eq!(
            least(stream, x, 1 << 31)?,
            a().filter_map(|a| a.checked_sub(1 << 31)).min(),
            "{len}"
        );
        assert_eq!(
            greatest_pair(stream, y, z)?,
            b().zip(c().map(|c| c / 2)).max(),
            "{len}"
        );
        assert_eq!(
            first_lowest(stream, y)?,
            b().enumerate().min_by_key(|&(_, b)| b),
            "{len}"
        );
        assert_eq!(
            last_highest(stream, x)?,
            a().enumerate().max_by_key(|(_, a)| a % 100).map(|it| it.0),
            "{len}"
        );
        for value in [last, 12_345] {
            assert_eq!(holds(stream, x, value)?, a().any(|a| a == value), "{len}");
            assert_eq!(lacks(stream, x, value)?, a().all(|a| a != value), "{len}");
        }
        assert_eq!(
            composed(stream, x)?,
            a().filter(|a| a % 5 != 0)
                .map(|a| [a | 1, a >> 3])
                .fold([1, 0], compose),
            "{len}"
        );
        let candidates = b().enumerate().map(|(index, key)| Best {
            key,
            index,
            is_tied: false,
        });
        assert_eq!(best(stream, y)?, candidates.fold(NO_BEST, better), "{len}");
        assert_eq!(
            squares(stream, 3, len)?,
            (3..=len as u64).map(|i| (i % 1000).pow(2)).sum::<u64>(),
            "{len}"
        );
    }
    Ok(())
}

#[gpu(T = [f32, f64])]
fn lowest<T: Float>(x: &[T]) -> Option<T> {
    x.gpu_iter().min()
}

#[gpu]
fn argmax(x: &[f32]) -> Option<usize> {
    x.gpu_iter()
        .enumerate()
        .max_by_key(|&(_, x)| x)
        .map(|(index, _)| index)
}

fn extremes_treat_floats_as_the_operations_do(stream: &Stream) -> Outcome {
    assert_same(
        &[lowest(stream, &[0.0f32, -0.0, 0.0])?.unwrap()],
        &[-0.0],
        "zeros",
    );
    assert!(lowest(stream, &[1.0, f64::NAN, -5.0])?.unwrap().is_nan());
    assert_eq!(argmax(stream, &[1.0, f32::NAN, 5.0, f32::NAN])?, Some(1));
    assert_eq!(
        argmax(stream, &[2.0, 9.0, 9.0])?,
        Some(2),
        "the last, as in `Iterator`"
    );
    Ok(())
}
