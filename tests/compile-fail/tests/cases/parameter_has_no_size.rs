#![allow(deprecated)]

use kernels_gpu::{Thread, kernel};

#[kernel]
fn empty(_thread: &Thread, _nothing: ()) {}

fn main() {}
