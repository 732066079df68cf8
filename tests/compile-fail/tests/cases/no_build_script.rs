#![deny(deprecated)]

use host::prelude::*;

#[gpu]
fn total(x: &[f32]) -> f32 {
    x.gpu_iter().sum()
}

#[kernel]
fn clear(_thread: &Thread, output: Out<f32>) {
    output.set(0, 0.0);
}

fn main() {}
