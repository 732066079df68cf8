//! Sorting keys and pairs, against the standard library's stable sort.

use host::ops::{self, Order};
use host::{Number, Pod, Shape, Stream};
use kernels_gpu::sort::{Huge, Large, NoValue, Single, Small, sort_block, sort_pass, tiling};
use std::cmp::Ordering;
use test_kernels::sort::{DISTINCT, count_sorted_keys, scrambled_keys};
use tests::{Outcome, error_text, for_each_type, on_both, on_gpu, random, schedules, upload_at};

const ORDERS: [Order; 2] = [Order::Ascending, Order::Descending];

on_both!(
    negative_floats_come_first,
    every_type_sorts_both_ways,
    special_values_keep_their_bits,
    lengths_around_a_lone_block,
    lengths_around_tiles,
    patterned_keys,
    values_of_any_type,
    misaligned_slices,
    unequal_lengths_change_nothing,
);
on_gpu!(
    every_instance_around_its_tiles,
    many_tiles_large,
    keys_past_2_to_the_32
);

fn compare<T: Number>(a: T, b: T) -> Ordering {
    let (x, y) = (a.to_word(), b.to_word());
    match (T::TYPE.is_float(), size_of::<T>()) {
        (true, 4) => f32::from_word(x).total_cmp(&f32::from_word(y)),
        (true, _) => f64::from_word(x).total_cmp(&f64::from_word(y)),
        (false, _) => a.partial_cmp(&b).unwrap(),
    }
}

/// Where each element of the sorted `keys` was before.
fn permutation<T: Number>(keys: &[T], order: Order) -> Vec<usize> {
    let mut pairs: Vec<_> = keys.iter().copied().zip(0..).collect();
    pairs.sort_by(|a, b| match order {
        Order::Ascending => compare(a.0, b.0),
        Order::Descending => compare(b.0, a.0),
    });
    pairs.into_iter().map(|(_, index)| index).collect()
}

#[track_caller]
fn assert_permuted<T: Pod>(actual: &[T], input: &[T], permutation: &[usize], case: &str) {
    assert_eq!(actual.len(), input.len());
    let differs =
        |&i: &usize| bytemuck::bytes_of(&actual[i]) != bytemuck::bytes_of(&input[permutation[i]]);
    assert_eq!(
        (0..input.len()).find(differs),
        None,
        "{case}, length {}",
        input.len()
    );
}

#[track_caller]
fn check_keys<T: Number>(stream: &Stream, keys: &[T], order: Order) -> Outcome {
    let mut sorted = stream.upload(keys)?;
    ops::sort(stream, &mut sorted, order)?;
    let case = format!("{} keys, {order:?}", T::TYPE);
    assert_permuted(
        &stream.download(&sorted)?,
        keys,
        &permutation(keys, order),
        &case,
    );
    Ok(())
}

/// The values are all different, so this checks stability too.
#[track_caller]
fn check_pairs<K: Number, V: Number>(stream: &Stream, keys: &[K], order: Order) -> Outcome {
    let values: Vec<V> = (0..keys.len() as u64)
        .map(|i| V::from_word(i << 32 | i))
        .collect();
    let (mut sorted, mut moved) = (stream.upload(keys)?, stream.upload(&values)?);
    ops::sort_pairs(stream, &mut sorted, &mut moved, order)?;
    let (expected, case) = (
        permutation(keys, order),
        format!("{} with {}, {order:?}", K::TYPE, V::TYPE),
    );
    assert_permuted(&stream.download(&sorted)?, keys, &expected, &case);
    assert_permuted(&stream.download(&moved)?, &values, &expected, &case);
    Ok(())
}

/// Any bit patterns, each about three times.
fn repeating<T: Number>(len: usize, seed: u64) -> Vec<T> {
    let (pool, mut rng) = (
        random::<u64>(len / 3 + 1, seed),
        fastrand::Rng::with_seed(seed),
    );
    (0..len)
        .map(|_| T::from_word(pool[rng.usize(..pool.len())]))
        .collect()
}

/// A length that is just too much for a lone block.
fn several_tiles<K, V>() -> usize {
    tiling::<K, V, Single>().keys() + 37
}

/// A whole number of tiles, and enough of them to be given large ones.
fn large_tiles<K, V>(stream: &Stream) -> usize {
    tiling::<K, V, Large>().keys() * stream.device().info().multiprocessors
}

fn negative_floats_come_first(stream: &Stream) -> Outcome {
    let mut keys = stream.upload(&[0.25f32, -0.5, 0.5, -0.25])?;
    ops::sort(stream, &mut keys, Order::Ascending)?;
    assert_eq!(stream.download(&keys)?, [-0.5, -0.25, 0.25, 0.5]);
    Ok(())
}

fn every_type_sorts_both_ways(stream: &Stream) -> Outcome {
    fn check<T: Number>(stream: &Stream) -> Outcome {
        for order in ORDERS {
            check_keys(stream, &repeating::<T>(300, 1), order)?;
            check_pairs::<T, u64>(stream, &repeating(several_tiles::<T, u64>(), 2), order)?;
        }
        Ok(())
    }
    for_each_type!(check(stream));
    Ok(())
}

fn special_values_keep_their_bits(stream: &Stream) -> Outcome {
    fn check<T: Number>(stream: &Stream) -> Outcome {
        // As floats these are the zeros, the least subnormals, the infinities, and NaNs.
        let sign = 1 << (8 * size_of::<T>() - 1);
        let top = T::HIGHEST.to_word();
        let words = [
            sign - 1,
            0,
            top,
            1,
            top.wrapping_add(1),
            T::ONE.to_word(),
            0,
        ];
        let keys: Vec<T> = words
            .iter()
            .flat_map(|word| [*word, word ^ sign])
            .map(T::from_word)
            .collect();
        ORDERS
            .into_iter()
            .try_for_each(|order| check_pairs::<T, u32>(stream, &keys, order))
    }
    for_each_type!(check(stream));
    Ok(())
}

fn lengths_around_a_lone_block(stream: &Stream) -> Outcome {
    let single = tiling::<u32, u32, Single>();
    let around = |len: usize| len - 1..=len + 1;
    for len in [1, 32, single.threads, single.keys()]
        .into_iter()
        .flat_map(around)
    {
        check_pairs::<f32, u32>(stream, &repeating(len, len as u64), ORDERS[len % 2])?;
    }
    check_keys::<u64>(stream, &[], Order::Ascending)
}

fn lengths_around_tiles(stream: &Stream) -> Outcome {
    let whole =
        several_tiles::<u32, NoValue>().next_multiple_of(tiling::<u32, NoValue, Small>().keys());
    // Long and short take turns, so each finds scratch that another has used.
    for len in [
        whole + 1,
        large_tiles::<u32, NoValue>(stream).min(1 << 16) + 1,
        whole - 1,
        whole,
    ] {
        check_keys(stream, &random::<i32>(len, len as u64), ORDERS[len % 2])?;
    }
    Ok(())
}

fn patterned_keys(stream: &Stream) -> Outcome {
    let len = several_tiles::<u32, u32>() as u32;
    // The highest key has the digits of the padding.
    let patterns: [fn(u32) -> u32; 4] = [|i| i * 1000, |i| !i, |_| u32::MAX, |i| (i % 2) << 31];
    for pattern in patterns {
        let keys: Vec<u32> = (0..len).map(pattern).collect();
        check_pairs::<u32, u32>(stream, &keys, Order::Ascending)?;
    }
    check_pairs::<u32, u32>(stream, &vec![0; len as usize], Order::Descending)
}

fn values_of_any_type(stream: &Stream) -> Outcome {
    let (mut keys, mut points) = (
        stream.upload(&[2, 1])?,
        stream.upload(&[[1.0f32, 2.0], [3.0, 4.0]])?,
    );
    ops::sort_pairs(stream, &mut keys, &mut points, Order::Ascending)?;
    assert_eq!(stream.download(&points)?, [[3.0, 4.0], [1.0, 2.0]]);

    let mut text = stream.upload(b"<leftover>")?;
    let words = text.slice_mut(1..9)?.cast::<[u8; 4]>()?;
    ops::sort_pairs(stream, &mut keys, words, Order::Descending)?;
    assert_eq!(stream.download(&text)?, b"<overleft>");
    Ok(())
}

fn misaligned_slices(stream: &Stream) -> Outcome {
    for (len, key_offset, value_offset) in [(100, 3, 1), (several_tiles::<u32, u32>(), 1, 2)] {
        // The last element of each stays outside the slice.
        let (keys, values) = (repeating::<i32>(len + 1, 3), random::<u32>(len + 1, 4));
        let (mut sorted, mut moved) = (
            upload_at(stream, key_offset, &keys)?,
            upload_at(stream, value_offset, &values)?,
        );
        ops::sort_pairs(
            stream,
            sorted.slice_mut(key_offset..key_offset + len)?,
            moved.slice_mut(value_offset..value_offset + len)?,
            Order::Ascending,
        )?;
        let expected = [permutation(&keys[..len], Order::Ascending), vec![len]].concat();
        let (sorted, moved) = (stream.download(&sorted)?, stream.download(&moved)?);
        assert_permuted(&sorted[key_offset..], &keys, &expected, "keys");
        assert_permuted(&moved[value_offset..], &values, &expected, "values");
        assert_eq!((sorted[key_offset - 1], moved[value_offset - 1]), (0, 0));
    }
    Ok(())
}

fn unequal_lengths_change_nothing(stream: &Stream) -> Outcome {
    let (mut keys, mut values) = (stream.upload(&[3, 2, 1])?, stream.upload(&[0u32; 2])?);
    let error = error_text(ops::sort_pairs(
        stream,
        &mut keys,
        &mut values,
        Order::Ascending,
    ));
    assert!(
        ["keys", "3", "values", "2"]
            .iter()
            .all(|word| error.contains(word)),
        "{error}"
    );
    assert_eq!(stream.download(&keys)?, [3, 2, 1]);
    Ok(())
}

#[test]
fn clean_on_many_schedules() -> Outcome {
    // More tiles than one look-back window, then a few, then a lone block.
    let many = 6 * tiling::<u32, u64, Large>().keys() + 1;
    let lengths = [many, several_tiles::<u32, u64>(), 1500];
    for (seed, stream) in (0..).zip(schedules(6)) {
        let keys = repeating(lengths[seed % 3], seed as u64);
        check_pairs::<f32, u64>(&stream, &keys, ORDERS[seed % 2])?;
    }
    Ok(())
}

#[test]
fn every_block_fits_the_shared_memory_of_turing() {
    fn check<K: kernels_gpu::Integer, V: Pod>() {
        let entries = [
            sort_block::kernel::<K, V>().entry(),
            sort_pass::kernel::<K, V, Small>().entry(),
            sort_pass::kernel::<K, V, Large>().entry(),
            sort_pass::kernel::<K, V, Huge>().entry(),
        ];
        for entry in entries.map(Option::unwrap) {
            assert!(entry.shared_bytes() <= 64 * 1024, "{}", entry.name());
        }
    }
    check::<u32, NoValue>();
    check::<u32, u32>();
    check::<u32, u64>();
    check::<u64, NoValue>();
    check::<u64, u32>();
    check::<u64, u64>();
}

fn every_instance_around_its_tiles(stream: &Stream) -> Outcome {
    fn lengths<K, V>(stream: &Stream) -> impl Iterator<Item = usize> {
        let small = 20 * tiling::<K, V, Small>().keys();
        let edges = [
            1,
            tiling::<K, V, Single>().keys(),
            small,
            large_tiles::<K, V>(stream),
        ];
        edges.into_iter().flat_map(|len| len - 1..=len + 1)
    }
    fn check<K: Number>(stream: &Stream) -> Outcome {
        for len in lengths::<K, NoValue>(stream) {
            check_keys(stream, &repeating::<K>(len, 5), ORDERS[len % 2])?;
        }
        for len in lengths::<K, u32>(stream) {
            check_pairs::<K, u32>(stream, &repeating(len, 6), ORDERS[len % 2])?;
        }
        for len in lengths::<K, u64>(stream) {
            check_pairs::<K, u64>(stream, &repeating(len, 7), ORDERS[len % 2])?;
        }
        Ok(())
    }
    check::<f32>(stream)?;
    check::<f64>(stream)
}

fn many_tiles_large(stream: &Stream) -> Outcome {
    let len = (1 << 24) + 3;
    check_keys(stream, &random::<u32>(len, 8), Order::Ascending)?;
    check_pairs::<u32, u32>(stream, &vec![7; len], Order::Ascending)?;
    check_pairs::<u32, u32>(
        stream,
        &(0..len as u32).collect::<Vec<_>>(),
        Order::Descending,
    )
}

fn keys_past_2_to_the_32(stream: &Stream) -> Outcome {
    let (copies, shape) = (17u32, Shape::new(4096, 256));
    let (mut keys, mut right) = (
        stream.device().alloc(copies as usize * DISTINCT)?,
        stream.zeros(1)?,
    );
    stream.launch(scrambled_keys::kernel(), shape, (&mut keys,))?;
    ops::sort(stream, &mut keys, Order::Ascending)?;
    stream.launch(
        count_sorted_keys::kernel(),
        shape,
        (&keys, copies, &mut right),
    )?;
    assert_eq!(stream.download(&right)?, [keys.len() as u64]);
    Ok(())
}
