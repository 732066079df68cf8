//! Terminals that fill new buffers.

use super::{Table, compose, tables};
use host::prelude::*;
use tests::*;

on_both!(buffers_agree);

#[gpu]
fn triples(a: &[u32], b: &[u8]) -> Buffer<[u32; 3]> {
    (a, b)
        .gpu_iter()
        .enumerate()
        .map(|(i, (a, b))| [i as u32, a, b.into()])
        .collect()
}

#[gpu]
fn odd_triples(a: &[u32], c: &[i64]) -> Buffer<[u16; 3]> {
    (a, c)
        .gpu_iter()
        .filter_map(|(a, c)| (a % 2 == 1).then_some([a as u16, c as u16, 7]))
        .collect()
}

#[gpu]
fn bytes_below(b: &[u8], limit: u8) -> Buffer<u8> {
    b.gpu_iter().filter(|&b| b < limit).collect()
}

#[gpu]
fn halves(c: &[i64]) -> (Buffer<u32>, Buffer<i16>) {
    c.gpu_iter().map(|c| (c as u32, (c >> 48) as i16)).unzip()
}

#[gpu]
fn places(b: &[u8]) -> (Buffer<usize>, Buffer<u8>) {
    b.gpu_iter().enumerate().filter(|(_, b)| b % 4 == 0).unzip()
}

#[gpu]
fn compositions(a: &[u32]) -> Buffer<[u32; 2]> {
    a.gpu_iter()
        .map(|a| [a | 1, a >> 3])
        .inclusive_scan([1, 0], compose)
}

fn add_rows(a: [u64; 3], b: [u64; 3]) -> [u64; 3] {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

#[gpu]
fn moments_before(b: &[u8]) -> Buffer<[u64; 3]> {
    b.gpu_iter()
        .map(|b| [1, b.into(), u64::from(b).pow(2)])
        .exclusive_scan([0; 3], add_rows)
}

#[gpu]
fn running_max(b: &[u8]) -> Buffer<u8> {
    b.gpu_iter().inclusive_scan(0, u8::max)
}

fn scanned<T: Copy>(items: impl Iterator<Item = T>, mut total: T, op: fn(T, T) -> T) -> Vec<T> {
    let step = |item| {
        total = op(total, item);
        total
    };
    items.map(step).collect()
}

fn buffers_agree(stream: &Stream) -> Outcome {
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
        let len = a.len();
        let (a, b, c) = (
            || a.iter().copied(),
            || b.iter().copied(),
            || c.iter().copied(),
        );
        macro_rules! assert_items {
            ($buffer:expr, $items:expr) => {
                assert!(stream.download(&$buffer)?.into_iter().eq($items), "{len}")
            };
        }
        assert_items!(
            triples(stream, x, y)?,
            a().zip(b())
                .enumerate()
                .map(|(i, (a, b))| [i as u32, a, b.into()])
        );
        assert_items!(
            odd_triples(stream, x, z)?,
            a().zip(c())
                .filter(|(a, _)| a % 2 == 1)
                .map(|(a, c)| [a as u16, c as u16, 7])
        );
        for limit in [0, 3, 255] {
            assert_items!(bytes_below(stream, y, limit)?, b().filter(|&b| b < limit));
        }
        let (low, high) = halves(stream, z)?;
        assert_items!(low, c().map(|c| c as u32));
        assert_items!(high, c().map(|c| (c >> 48) as i16));
        let (indices, values) = places(stream, y)?;
        assert_items!(
            indices,
            b().enumerate().filter(|(_, b)| b % 4 == 0).map(|(i, _)| i)
        );
        assert_items!(values, b().filter(|b| b % 4 == 0));
        assert_items!(
            compositions(stream, x)?,
            scanned(a().map(|a| [a | 1, a >> 3]), [1, 0], compose)
        );
        let moments = scanned(
            b().map(|b| [1, b.into(), u64::from(b).pow(2)]),
            [0; 3],
            add_rows,
        );
        assert_items!(
            moments_before(stream, y)?,
            [[0; 3]].into_iter().chain(moments).take(len)
        );
        assert_items!(running_max(stream, y)?, scanned(b(), 0, u8::max));
    }
    Ok(())
}
