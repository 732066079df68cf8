//! Partition, merge, search, gather, scatter, argsort, casts and counting.

use crate::{keys, lengths};
use fastrand::Rng;
use host::ops::{self, Keep, Order};
use host::reference::Element;
use host::{Device, Number, Pod, Stream};
use std::fmt::Debug;
use tests::*;

on_both!(
    a_partition_keeps_both_orders,
    a_merge_takes_ties_from_the_left,
    bounds_follow_the_order_of_the_sort,
    elements_move_by_their_indices,
    a_bad_index_is_named_and_loses_nothing,
    casts_are_those_of_the_language
);

fn a_partition_keeps_both_orders(stream: &Stream) -> Outcome {
    fn within<T: Number>(device: &Device, len: usize) -> Outcome {
        let (data, bound) = (keys::<T>(len, 1), random::<T>(1, 9)[0]);
        let (kept, rejected): (Vec<T>, Vec<T>) = data.iter().partition(|&&x| x < bound);
        let (found, count) = device.partition(&data, Keep::all().below(bound))?;
        assert_eq!(count, kept.len());
        assert_same(&found, &[kept, rejected].concat(), len);
        Ok(())
    }
    let device = stream.device();
    (lengths(stream).into_iter()).try_for_each(|len| within::<f32>(device, len))?;
    for_each_type!(within(device, 7001));
    assert_eq!(
        device.partition_flagged(&[1u16, 2, 3, 4, 5, 6], &[0, 1, 0, 9, 0, 1])?,
        (vec![2, 4, 6, 1, 3, 5], 3)
    );
    assert_eq!(
        device.partition_flagged(&[[1u8; 3], [2; 3], [3; 3]], &[0, 0, 1])?,
        (vec![[3; 3], [1; 3], [2; 3]], 1)
    );
    Ok(())
}

fn sorted<T: Element>(len: usize, seed: u64) -> Vec<T> {
    let mut keys = keys::<T>(len, seed);
    keys.sort_by(T::order);
    keys
}

fn a_merge_takes_ties_from_the_left(stream: &Stream) -> Outcome {
    fn check<K: Element, V: Number>(device: &Device, a_len: usize, b_len: usize) -> Outcome {
        let (mut a, mut b) = (sorted::<K>(a_len, 1), sorted::<K>(b_len, 1));
        let (all, values) = (
            [&a[..], &b].concat(),
            Vec::from_iter((0..a_len + b_len).map(|i| V::from_word(i as u64))),
        );
        let mut order = Vec::from_iter(0..all.len());
        order.sort_by(|&i, &j| all[i].order(&all[j]));
        let (keys, found) = device.merge_pairs(
            (&a, &values[..a_len]),
            (&b, &values[a_len..]),
            Order::Ascending,
        )?;
        let mut expected = Vec::from_iter(order.iter().map(|&i| all[i]));
        assert_same(&keys, &expected, (a_len, b_len));
        assert_same(
            &found,
            &Vec::from_iter(order.iter().map(|&i| values[i])),
            (a_len, b_len),
        );
        [&mut a, &mut b, &mut expected]
            .into_iter()
            .for_each(|keys| keys.reverse());
        assert_same(
            &device.merge(&a, &b, Order::Descending)?,
            &expected,
            (a_len, b_len),
        );
        Ok(())
    }
    let device = stream.device();
    for len in lengths(stream) {
        check::<f32, u32>(device, len / 2, len - len / 2)?;
        check::<i64, u64>(device, len / 50, len / 2)?;
    }
    check::<u32, f64>(device, 5000, 30)?;
    check::<f64, i32>(device, 0, 5000)?;
    assert_eq!(device.merge(&[2, 6], &[], Order::Ascending)?, [2, 6]);
    // Keys that are not sorted give some order, and no fault.
    assert_eq!(
        device
            .merge::<u32>(&random(20_000, 1), &random(9000, 2), Order::Ascending)?
            .len(),
        29_000
    );
    Ok(())
}

fn bounds_follow_the_order_of_the_sort(stream: &Stream) -> Outcome {
    fn check<T: Element>(device: &Device, len: usize, queries: usize) -> Outcome {
        let (sorted, queries) = (
            sorted::<T>(len, 1),
            [keys::<T>(queries, 1), random(queries, 2)].concat(),
        );
        let places = |is_upper| {
            Vec::from_iter(queries.iter().map(|query| {
                sorted.partition_point(|key| (key.order(query) as i8) < i8::from(is_upper))
            }))
        };
        assert_eq!(device.lower_bound(&sorted, &queries)?, places(false));
        assert_eq!(device.upper_bound(&sorted, &queries)?, places(true));
        Ok(())
    }
    let device = stream.device();
    for len in lengths(stream) {
        check::<f32>(device, len, 3)?;
        check::<i64>(device, len, len / 20)?;
    }
    let (sorted, queries) = ([2.0, 4.0, f64::NAN], [3.0, 5.0, f64::INFINITY, f64::NAN]);
    assert_eq!(
        (
            device.lower_bound(&sorted, &queries)?,
            device.upper_bound(&sorted, &queries)?
        ),
        (vec![1, 2, 2, 2], vec![1, 2, 2, 3])
    );
    Ok(())
}

fn elements_move_by_their_indices(stream: &Stream) -> Outcome {
    fn check<T: Pod + PartialEq + Debug>(device: &Device, len: usize, count: usize) -> Outcome {
        let mut rng = Rng::with_seed(3);
        let mut data = vec![T::zeroed(); len + count];
        rng.fill(bytemuck::cast_slice_mut(&mut data));
        let (indices, (target, values)) = (
            Vec::from_iter((0..count).map(|_| rng.usize(..len))),
            data.split_at_mut(len),
        );
        assert_eq!(
            device.gather(target, &indices)?,
            Vec::from_iter(indices.iter().map(|&i| target[i]))
        );
        let mut expected = target.to_vec();
        indices
            .iter()
            .zip(&*values)
            .for_each(|(&i, &value)| expected[i] = value);
        device.scatter(values, &indices, target)?;
        assert_eq!(target, expected);
        Ok(())
    }
    let device = stream.device();
    for len in lengths(stream).into_iter().step_by(2) {
        check::<u32>(device, len / 3 + 1, len)?;
    }
    check::<u8>(device, 5000, 100)?;
    check::<[u16; 3]>(device, 300, 1100)?;
    check::<[u64; 5]>(device, 300, 300)?;

    let keys = keys::<f64>(6000, 1);
    let mut order = Vec::from_iter(0..keys.len());
    order.sort_by(|&i, &j| keys[j].total_cmp(&keys[i]));
    assert_eq!(device.argsort(&keys, Order::Descending)?, order);
    Ok(())
}

fn a_bad_index_is_named_and_loses_nothing(stream: &Stream) -> Outcome {
    let (mut target, values) = (stream.upload(&[1, 2, 3, 4, 5])?, stream.upload(&[7, 8])?);
    for bad in [4, -1] {
        let indices = stream.upload(&[0, bad])?;
        let gathered = stream
            .gather(target.slice(..4)?, &indices)
            .and_then(|_| stream.synchronize());
        let scattered = ops::scatter(stream, &values, &indices, target.slice_mut(..4)?)
            .and_then(|()| stream.synchronize());
        for text in [gathered, scattered].map(error_text) {
            assert!(
                text.contains("an index is negative, or past the end"),
                "{text}"
            );
        }
        assert_eq!(stream.download(&target)?, [1, 2, 3, 4, 5]);
    }
    Ok(())
}

fn casts_are_those_of_the_language(stream: &Stream) -> Outcome {
    let device = stream.device();
    macro_rules! check {
        ($($from:ty),*) => {$({
            let edges = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, -1.5, 2.5e9, 1e19, 16_777_217.0, 1e-40].map(|x| x as $from);
            let bits = random::<u64>(600, 1).into_iter().map(<$from>::from_word);
            let input = Vec::from_iter(edges.into_iter().chain(bits).chain([((1u64 << 60) + (1 << 36) + 1) as $from]));
            check!(input => f32, f64, i32, u32, i64, u64);
            assert_same(&device.iota::<$from>(1500)?, &Vec::from_iter((0..1500).map(|i| i as $from)), "iota");
        })*};
        ($input:ident => $($to:ty),*) => {
            $(assert_same(&device.cast::<_, $to>(&$input)?, &Vec::from_iter($input.iter().map(|&x| x as $to)), $input[5]);)*
        };
    }
    check!(f32, f64, i32, u32, i64, u64);
    assert_eq!(
        device.cast::<_, i32>(&[f32::NAN, f32::INFINITY, f32::NEG_INFINITY])?,
        [0, i32::MAX, i32::MIN]
    );
    Ok(())
}
