//! A reduction that fails on one value, to break a call on slices halfway.

use kernels_gpu::reduce::{self, Job, Plan};
use kernels_gpu::{In, Out, Shared, Thread, kernel};

/// The sum of `input`. It panics on `u32::MAX`.
#[kernel(block = reduce::BLOCK)]
pub fn fussy_sum(
    thread: &Thread,
    input: In<u32>,
    plan: Plan,
    scratch: Out<u64>,
    total: Out<u64>,
    #[shared(reduce::SHARED)] shared: Shared<u32>,
) {
    let widen = |value: u32| {
        assert!(value != u32::MAX, "on purpose");
        u64::from(value)
    };
    Job::new(thread, plan, scratch, total, shared).transform_reduce(input, 0, widen, |a, b| a + b);
}
