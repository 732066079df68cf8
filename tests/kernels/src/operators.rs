//! The tuned algorithms with a user's own operators.

use crate::blocks::{Affine, compose};
use kernels_gpu::{In, Out, Shared, Thread, kernel, reduce, scan, select};

/// The sum of `100 / x`, which panics on a zero.
#[kernel(block = reduce::BLOCK)]
pub fn sum_of_shares(
    thread: &Thread,
    input: In<u32>,
    plan: reduce::Plan,
    scratch: Out<u64>,
    total: Out<u32>,
    #[shared(reduce::SHARED)] shared: Shared<u32>,
) {
    reduce::Job::new(thread, plan, scratch, total, shared).transform_reduce(
        input,
        0,
        |x| 100 / x,
        |a, b| a + b,
    );
}

/// The count, the sum and the sum of squares of bytes.
#[kernel(block = reduce::BLOCK)]
pub fn moments(
    thread: &Thread,
    input: In<u8>,
    plan: reduce::Plan,
    scratch: Out<u64>,
    total: Out<[u64; 3]>,
    #[shared(reduce::SHARED)] shared: Shared<u32>,
) {
    reduce::Job::new(thread, plan, scratch, total, shared).transform_reduce(
        input,
        [0; 3],
        |x| [1, x.into(), u64::from(x).pow(2)],
        |a, b| [a[0] + b[0], a[1] + b[1], a[2] + b[2]],
    );
}

/// The integral of `x²`.
#[kernel(block = reduce::BLOCK)]
pub fn parabola(
    thread: &Thread,
    interval: [f64; 2],
    plan: reduce::Plan,
    scratch: Out<u64>,
    total: Out<f64>,
    #[shared(reduce::SHARED)] shared: Shared<u32>,
) {
    reduce::Job::new(thread, plan, scratch, total, shared).integrate(interval, |x| x * x);
}

/// A scan whose operator does not commute.
#[kernel(block = scan::BLOCK)]
pub fn compositions(
    thread: &Thread,
    input: In<Affine>,
    output: Out<Affine>,
    mode: scan::Mode,
    carry: Out<Affine>,
    plan: scan::Plan,
    scratch: Out<u64>,
    #[shared(scan::SHARED)] shared: Shared<u32>,
) {
    scan::Job::new(thread, plan, scratch, shared).scan(input, output, mode, carry, [1, 0], compose);
}

/// Keeps the elements whose value plus index is a multiple of `of`.
#[kernel(block = select::BLOCK)]
pub fn multiples(
    thread: &Thread,
    input: In<u32>,
    of: usize,
    output: Out<u32>,
    count: Out<u64>,
    plan: select::Plan,
    scratch: Out<u64>,
    #[shared(select::SHARED)] shared: Shared<u32>,
) {
    select::Job::new(thread, plan, scratch, shared).select(input, output, count, |i, x| {
        (x as usize + i).is_multiple_of(of)
    });
}

/// Running sums, which panic if they overflow.
#[kernel(block = scan::BLOCK)]
pub fn small_sums(
    thread: &Thread,
    input: In<u32>,
    output: Out<u32>,
    mode: scan::Mode,
    carry: Out<u32>,
    plan: scan::Plan,
    scratch: Out<u64>,
    #[shared(scan::SHARED)] shared: Shared<u32>,
) {
    let add = |a: u32, b| a.checked_add(b).unwrap();
    scan::Job::new(thread, plan, scratch, shared).scan(input, output, mode, carry, 0, add);
}

/// Keeps the divisors of `number`, and panics on a zero.
#[kernel(block = select::BLOCK)]
pub fn divisors(
    thread: &Thread,
    input: In<u32>,
    number: u32,
    output: Out<u32>,
    count: Out<u64>,
    plan: select::Plan,
    scratch: Out<u64>,
    #[shared(select::SHARED)] shared: Shared<u32>,
) {
    let divides = |_, x| number / x * x == number;
    select::Job::new(thread, plan, scratch, shared).select(input, output, count, divides);
}

/// The greatest value so far.
#[kernel(block = scan::BLOCK)]
pub fn running_max(
    thread: &Thread,
    input: In<f32>,
    output: Out<f32>,
    mode: scan::Mode,
    carry: Out<f32>,
    plan: scan::Plan,
    scratch: Out<u64>,
    #[shared(scan::SHARED)] shared: Shared<u32>,
) {
    scan::Job::new(thread, plan, scratch, shared).scan(input, output, mode, carry, 0.0, f32::max);
}
