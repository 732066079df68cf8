#![allow(deprecated)]

use kernels_gpu::{Constant, In, Thread, kernel};

#[kernel]
fn write(_thread: &Thread, input: In<u32>, table: Constant<u32>) {
    input.set(0, 1);
    table.set(0, 1);
}

fn main() {}
