//! Indices of extremes, moments, quantiles and the greatest elements.

use crate::{keys, lengths};
use host::ops::Order;
use host::reference::{Cores, Element, statistics};
use host::{Device, Stream};
use tests::*;

on_both!(
    the_first_extreme_or_nan_wins,
    moments_neither_cancel_nor_overflow,
    quantiles_are_those_of_numpy,
    the_top_is_the_front_of_a_stable_sort,
    what_has_no_answer_is_named
);
on_gpu!(moments_have_the_bits_of_the_emulator);

fn the_first_extreme_or_nan_wins(stream: &Stream) -> Outcome {
    fn check<T: Element>(device: &Device, len: usize) -> Outcome {
        let tied = Vec::from_iter(
            keys::<T>(len, 1)
                .into_iter()
                .map(|x| if x.is_nan() { T::ZERO } else { x }),
        );
        for data in [keys::<T>(len, 1), tied] {
            let expected = [false, true]
                .map(|is_greatest| statistics::arg_extreme(Cores::One, &data, is_greatest));
            assert_eq!(
                [Some(device.argmin(&data)?), Some(device.argmax(&data)?)],
                expected,
                "{} {len}",
                T::TYPE
            );
        }
        Ok(())
    }
    let device = stream.device();
    (lengths(stream).into_iter().filter(|&len| len > 0))
        .try_for_each(|len| check::<f32>(device, len))?;
    for_each_type!(check(device, 5000));
    assert_eq!(
        (
            device.argmax(&[2, 9, 9])?,
            device.argmax(&[1.0, f32::NAN, 5.0, f32::NAN])?
        ),
        (1, 1)
    );
    assert_eq!(
        (device.argmin(&[0.0, -0.0])?, device.argmin(&[u32::MAX; 3])?),
        (1, 0)
    );
    Ok(())
}

fn moments_neither_cancel_nor_overflow(stream: &Stream) -> Outcome {
    fn check<T: Element>(device: &Device, len: usize) -> Outcome {
        let data = random::<T>(len, 1);
        for verdict in [
            statistics::check_mean(&data, device.mean(&data)?),
            statistics::check_variance(&data, 1, device.variance(&data, 1)?),
        ] {
            assert!(verdict.verified(), "{} {len}: {verdict}", T::TYPE);
        }
        Ok(())
    }
    let device = stream.device();
    (lengths(stream).into_iter().filter(|&len| len > 1))
        .try_for_each(|len| check::<f32>(device, len))?;
    for_each_type!(check(device, 5000));
    assert_eq!(device.mean(&[f64::MAX; 3])?, f64::MAX);
    assert_eq!(
        (device.mean(&[5e-324; 3])?, device.mean(&[0.1; 7])?),
        (5e-324, 0.1)
    );
    assert_eq!(device.mean(&[1e30, 3.0, -1e30])?, 1.0);
    assert_eq!(device.mean(&[i64::MIN, 5, i64::MAX, 0])?, 1.0);
    assert_eq!(device.variance(&[(1u64 << 60) + 1, (1 << 60) + 3], 0)?, 1.0);
    assert_eq!(device.variance(&[1e15 + 1.0, 1e15 + 3.0], 1)?, 2.0);
    assert_eq!(device.variance(&[f64::MAX; 4], 0)?, 0.0);
    let outlier = [&[2e155][..], &[0.0; 999]].concat();
    assert!((device.variance(&outlier, 1)? / 4e307 - 1.0).abs() < 1e-12);
    assert!(
        device.variance(&[f32::INFINITY], 0)?.is_nan() && device.mean(&[1.0, f32::NAN])?.is_nan()
    );
    Ok(())
}

fn quantiles_are_those_of_numpy(stream: &Stream) -> Outcome {
    fn check<T: Element>(device: &Device, len: usize, fractions: &[f64]) -> Outcome {
        let data = Vec::from_iter(
            keys::<T>(len, 1)
                .into_iter()
                .map(|x| if x.is_nan() { T::ONE } else { x }),
        );
        for (&fraction, found) in fractions.iter().zip(device.quantiles(&data, fractions)?) {
            let verdict = statistics::check_quantile(&data, fraction, found);
            assert!(
                verdict.verified(),
                "{} {len} {fraction}: {verdict}",
                T::TYPE
            );
        }
        Ok(())
    }
    let device = stream.device();
    (lengths(stream).into_iter().filter(|&len| len > 0))
        .try_for_each(|len| check::<f32>(device, len, &[0.0, 0.5, 0.937]))?;
    for_each_type!(check(device, 40, &[0.31, 1.0]));
    assert_eq!(
        device.quantiles(&[10, -20, 40, 30], &[0.25, 0.5, 0.75])?,
        [2.5, 20.0, 32.5]
    );
    assert_eq!(device.quantiles(&[f64::MAX, f64::MIN], &[0.5])?, [0.0]);
    assert!(
        device
            .quantiles(&[1.0, f32::NAN, 2.0], &[0.0, 0.5])?
            .iter()
            .all(|x| x.is_nan())
    );
    Ok(())
}

fn the_top_is_the_front_of_a_stable_sort(stream: &Stream) -> Outcome {
    fn check<T: Element>(device: &Device, data: &[T], k: usize, order: Order) -> Outcome {
        let mut expected = Vec::from_iter(0..data.len());
        expected.sort_by(|&i, &j| {
            if order == Order::Ascending {
                data[i].order(&data[j])
            } else {
                data[j].order(&data[i])
            }
        });
        let (values, indices) = device.top_k(data, k, order)?;
        assert_eq!(indices, expected[..k], "{k} of {} {}", data.len(), T::TYPE);
        assert_same(
            &values,
            &Vec::from_iter(indices.iter().map(|&i| data[i])),
            k,
        );
        Ok(())
    }
    fn each_type<T: Element>(device: &Device) -> Outcome {
        check::<T>(device, &keys(999, 1), 7, Order::Ascending)?;
        check::<T>(device, &keys(20, 1), 20, Order::Descending)
    }
    let device = stream.device();
    for len in lengths(stream) {
        for k in [len.min(10), len / 40] {
            check::<f32>(device, &keys(len, 1), k, Order::Descending)?;
        }
    }
    check(device, &[u32::MAX; 1001], 9, Order::Ascending)?;
    check(device, &Vec::from_iter(0..1001), 9, Order::Descending)?;
    for_each_type!(each_type(device));
    Ok(())
}

fn what_has_no_answer_is_named(stream: &Stream) -> Outcome {
    let (device, none) = (stream.device(), &[0.0f32; 0]);
    for (text, cause) in [
        (
            error_text(device.argmin(none)),
            "an empty input has no minimum",
        ),
        (error_text(device.mean(none)), "an empty input has no mean"),
        (
            error_text(device.variance(&[1], 1)),
            "a ddof of 1 needs more",
        ),
        (
            error_text(device.quantiles(&[1], &[f64::NAN])),
            "from 0 to 1, not NaN",
        ),
        (
            error_text(device.top_k(&[1, 2], 3, Order::Descending)),
            "k is 3, but there are only 2",
        ),
        (
            error_text(device.merge_pairs((&[1], &[1]), (&[1], &[1, 2]), Order::Ascending)),
            "b's values has 2",
        ),
    ] {
        assert!(text.contains(cause), "{text}");
    }
    Ok(())
}

fn moments_have_the_bits_of_the_emulator(stream: &Stream) -> Outcome {
    let data = random::<f64>(300_001, 1);
    let moments =
        |device: &Device| Ok::<_, host::Error>([device.mean(&data)?, device.variance(&data, 0)?]);
    assert_same(
        &moments(stream.device())?,
        &moments(&Device::emulator_with(Default::default()))?,
        "moments",
    );
    Ok(())
}
