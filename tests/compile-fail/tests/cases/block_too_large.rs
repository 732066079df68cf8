#![allow(deprecated)]

use kernels_gpu::{Thread, kernel};

#[kernel(block = 2048)]
fn wide(_thread: &Thread) {}

fn main() {}
