//! What each call returns, for good, empty and bad input.

use crate::{DEFAULT_BUDGET, alone};
use host::ops::{Keep, Order};
use host::{Device, Stream};
use tests::{Outcome, error_text, on_both};

on_both!(each_call_gives_its_result, empty_inputs, bad_input_is_named);

#[test]
fn functions_use_the_automatic_device() -> Outcome {
    let stream = Device::auto().stream()?;
    let _turn = alone(&stream, DEFAULT_BUDGET);
    assert_eq!(host::add(&[1, 2], &[10, 20])?, [11, 22]);
    assert_eq!(host::sum(&[1.5, 2.5])?, 4.0);
    Ok(())
}

fn each_call_gives_its_result(stream: &Stream) -> Outcome {
    let (device, _turn) = alone(stream, DEFAULT_BUDGET);
    let (a, b) = ([3, -1, 4, 1, -5, 9], [1, 2, 3, 4, 5, 6]);
    assert_eq!(device.add(&a, &b)?, [4, 1, 7, 5, 0, 15]);
    assert_eq!(device.subtract(&a, &b)?, [2, -3, 1, -3, -10, 3]);
    assert_eq!(device.multiply(&a, &b)?, [3, -2, 12, 4, -25, 54]);
    assert_eq!(device.scale(2, &a)?, [6, -2, 8, 2, -10, 18]);
    assert_eq!(device.axpy(2, &a, &b)?, [7, 0, 11, 6, -5, 24]);
    assert_eq!(device.sum(&a)?, 11);
    assert_eq!((device.min(&a)?, device.max(&a)?), (-5, 9));
    assert_eq!(device.dot(&a, &b)?, 46);
    assert_eq!(format!("{:.14}", device.pi(10_000)?), "3.14159265442313");
    assert_eq!(device.inclusive_scan(&a)?, [3, 2, 6, 7, 2, 11]);
    assert_eq!(device.exclusive_scan(&a)?, [0, 3, 2, 6, 7, 2]);
    assert_eq!(device.select(&a, Keep::all().above(1))?, [3, 4, 9]);
    assert_eq!(device.select_flagged(&a, &[0, 1, 0, 0, 7, 0])?, [-1, -5]);
    assert_eq!(device.histogram(&a, -5..5, 2)?, [2, 3]);
    assert_eq!(device.histogram_bytes(&[0, 255, 128], 0..256, 2)?, [1, 2]);
    assert_eq!(device.matadd(&a, &b, (2, 3))?, [4, 1, 7, 5, 0, 15]);
    assert_eq!(device.transpose(&b, (2, 3))?, [1, 4, 2, 5, 3, 6]);
    assert_eq!(device.matmul(&a, &b, (2, 3, 2))?, [20, 26, 31, 36]);
    let (mut keys, mut values) = (a, b);
    device.sort_pairs(&mut keys, &mut values, Order::Descending)?;
    assert_eq!((keys, values), ([9, 4, 3, 1, -1, -5], [6, 3, 1, 4, 2, 5]));
    device.sort(&mut keys, Order::Ascending)?;
    assert_eq!(keys, [-5, -1, 1, 3, 4, 9]);
    Ok(())
}

fn empty_inputs(stream: &Stream) -> Outcome {
    let (device, _turn) = alone(stream, DEFAULT_BUDGET);
    let none: &[i32] = &[];
    assert_eq!(device.add(none, none)?, none);
    assert_eq!(device.inclusive_scan(none)?, none);
    // These leave results behind, which the calls after them must not return.
    assert_eq!(device.histogram(&[0, 1], 0..2, 2)?, [1, 1]);
    assert_eq!(device.histogram(none, 0..2, 2)?, [0, 0]);
    assert_eq!(device.add(&[7], &[7])?, [14]);
    assert_eq!(device.select(none, Keep::all())?, none);
    assert_eq!((device.sum(none)?, device.dot(none, none)?), (0, 0));
    assert_eq!(device.transpose(none, (0, 5))?, none);
    assert_eq!(device.matmul(none, none, (2, 0, 1))?, [0, 0]);
    device.sort::<i32>(&mut [], Order::Ascending)
}

fn bad_input_is_named(stream: &Stream) -> Outcome {
    let (device, _turn) = alone(stream, DEFAULT_BUDGET);
    let (three, mut two) = ([1, 2, 3], [5, 4]);
    let unequal = [
        error_text(device.add(&three, &two)),
        error_text(device.add_into(&three, &three, &mut two)),
        error_text(device.scale_into(2, &three, &mut two)),
        error_text(device.dot(&three, &two)),
        error_text(device.inclusive_scan_into(&three, &mut two)),
        error_text(device.select_flagged(&three, &[1, 1])),
        error_text(device.sort_pairs(&mut [3, 2, 1], &mut two, Order::Ascending)),
        error_text(device.matadd(&three, &three, (1, 2))),
        error_text(device.transpose(&three, (1, 2))),
        error_text(device.matmul(&three, &two, (1, 2, 1))),
    ];
    for text in unequal {
        assert!(text.contains("has 3") && text.contains("has 2"), "{text}");
    }
    assert_eq!(two, [5, 4]);
    let others = [
        (error_text(device.min::<i32>(&[])), "no minimum"),
        (error_text(device.max::<i32>(&[])), "no maximum"),
        (error_text(device.pi(0)), "not 0"),
        (error_text(device.pi(usize::MAX)), "2^52 steps"),
        (
            error_text(device.histogram(&three, 0..9, usize::MAX)),
            "bins",
        ),
        (error_text(device.histogram(&three, 4..4, 2)), "4..4"),
        (
            error_text(device.matmul::<i32>(&[], &[], (1 << 40, 0, 1 << 40))),
            "too large",
        ),
        (
            error_text(device.matmul::<i32>(&[], &[], (1 << 30, 0, 1 << 30))),
            "out of host memory",
        ),
    ];
    for (text, cause) in others {
        assert!(text.contains(cause), "{text}");
    }
    Ok(())
}
