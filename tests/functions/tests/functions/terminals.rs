//! Every adapter and terminal gives what it gives on an `Iterator`.

use crate::lengths;
use host::prelude::*;
use tests::*;

on_both!(
    values_agree,
    buffers_agree,
    elements_change_in_place,
    extremes_treat_floats_as_the_operations_do
);

/// The map `x -> f[0] * x + f[1]`, whose composition does not commute.
fn compose(first: [u32; 2], second: [u32; 2]) -> [u32; 2] {
    [
        first[0].wrapping_mul(second[0]),
        first[1].wrapping_mul(second[0]).wrapping_add(second[1]),
    ]
}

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

/// Three columns of different widths, on the host and on the device.
struct Table {
    host: (Vec<u32>, Vec<u8>, Vec<i64>),
    device: (Buffer<u32>, Buffer<u8>, Buffer<i64>),
    offset: usize,
}

/// Each length, aligned and not.
fn tables(stream: &Stream) -> impl Iterator<Item = Table> {
    lengths(stream)
        .into_iter()
        .flat_map(|len| [(len, 0), (len, 1)])
        .map(|(len, offset)| {
            let (a, c) = (random::<u32>(len, len as u64), random::<i64>(len, 2));
            let b: Vec<u8> = c.iter().map(|&c| c as u8).collect();
            let up = || {
                host::Result::<_>::Ok((
                    upload_at(stream, offset, &a)?,
                    upload_at(stream, offset, &b)?,
                    upload_at(stream, offset, &c)?,
                ))
            };
            Table {
                device: up().unwrap(),
                host: (a, b, c),
                offset,
            }
        })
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

#[gpu]
fn mix(a: &mut [u32], b: &mut [u8], c: &[i64]) {
    (a, b, c)
        .gpu_iter()
        .filter(|(_, _, c)| *c > 0)
        .for_each(|(a, b, c)| {
            *a ^= u32::from(*b);
            *b = (c >> 8) as u8;
        });
}

/// Each closure call leaves a mark, so a second call on an element would show.
#[gpu]
fn bump_and_keep_odd(a: &mut [u32]) -> Buffer<u32> {
    let bumped = a.gpu_iter().map(|a| {
        *a = a.wrapping_add(1);
        *a
    });
    bumped.filter(|a| a % 2 == 1).collect()
}

#[gpu]
fn halve_and_sum(a: &mut [u32]) -> u64 {
    a.gpu_iter().map(|a| core::mem::replace(a, *a / 2)).sum()
}

#[gpu]
fn number(out: &mut [[u8; 3]]) {
    out.gpu_iter()
        .enumerate()
        .for_each(|(i, out)| *out = [i as u8; 3]);
}

fn elements_change_in_place(stream: &Stream) -> Outcome {
    for Table {
        host: (mut a, mut b, c),
        mut device,
        offset,
    } in tables(stream)
    {
        let (mut x, y) = (device.0.slice_mut(offset..)?, device.1.slice_mut(offset..)?);
        mix(stream, &mut x, y, device.2.slice(offset..)?)?;
        for ((a, b), c) in a.iter_mut().zip(&mut b).zip(c).filter(|(_, c)| *c > 0) {
            (*a, *b) = (*a ^ u32::from(*b), (c >> 8) as u8);
        }
        a.iter_mut().for_each(|a| *a = a.wrapping_add(1));
        let odd = stream.download(&bump_and_keep_odd(stream, &mut x)?)?;
        assert!(odd.iter().eq(a.iter().filter(|a| *a % 2 == 1)));
        assert_eq!(
            halve_and_sum(stream, &mut x)?,
            a.iter().map(|&a| u64::from(a)).sum::<u64>()
        );
        assert!(stream.download(&x)?.into_iter().eq(a.iter().map(|a| a / 2)));
        assert!(stream.download(device.1.slice(offset..)?)? == b);

        // Nothing has written this memory, and the checks let a closure overwrite it.
        let mut fresh = stream.device().alloc(a.len())?;
        number(stream, &mut fresh)?;
        assert!(
            stream
                .download(&fresh)?
                .into_iter()
                .eq((0..a.len()).map(|i| [i as u8; 3]))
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
