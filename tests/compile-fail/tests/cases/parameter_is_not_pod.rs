#![allow(deprecated)]

use kernels_gpu::{Thread, kernel};

#[kernel]
fn flag(_thread: &Thread, _on: bool) {}

fn main() {}
