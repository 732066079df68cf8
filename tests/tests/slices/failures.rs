//! A call that fails halfway leaves the device as good as before.

use crate::{LONG, SMALL_BUDGET, alone, held};
use host::Stream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use test_kernels::slices::fussy_sum;
use tests::{Outcome, error_text, on_both};

on_both!(
    a_fault_halfway_leaves_nothing_behind,
    a_panic_in_the_hook_leaves_nothing_behind
);

fn a_fault_halfway_leaves_nothing_behind(stream: &Stream) -> Outcome {
    let (device, _turn) = alone(stream, SMALL_BUDGET);
    for (len, bad) in [(LONG, 0), (LONG, LONG / 2), (LONG, LONG - 1), (9000, 5000)] {
        let mut values = vec![1; len];
        values[bad] = u32::MAX;
        let text = error_text(device.reduce_with(fussy_sum::kernel(), &values));
        assert!(text.contains("fussy_sum"), "{text}");
        assert_eq!(held(device), (0, 0));
        values[bad] = 5;
        assert_eq!(
            device.reduce_with(fussy_sum::kernel(), &values)?,
            len as u64 + 4
        );
    }
    Ok(())
}

fn a_panic_in_the_hook_leaves_nothing_behind(stream: &Stream) -> Outcome {
    let (device, _turn) = alone(stream, SMALL_BUDGET);
    let ones = vec![1u32; LONG];
    let impatient = device.with_progress(|done, len| assert!(done < len / 3, "on purpose"));
    assert!(catch_unwind(AssertUnwindSafe(|| impatient.sum(&ones))).is_err());
    assert_eq!(held(device), (0, 0));
    assert_eq!(device.sum(&ones)?, LONG as u32);
    Ok(())
}
