#![allow(deprecated)]

use kernels_gpu::{Out, Thread, kernel};

fn keep(_: Out<'static, u32>) {}

#[kernel]
fn leak(_thread: &Thread, output: Out<u32>) {
    keep(output);
}

type Forever = Out<'static, u32>;

#[kernel]
fn leak_by_alias(_thread: &Thread, output: Forever) {
    keep(output);
}

fn main() {}
