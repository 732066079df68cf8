#![allow(deprecated)]

use host::prelude::*;

#[gpu]
fn add(total: &mut [f32], x: &[f32], factor: f32) {
    (total, x).gpu_iter().for_each(|(t, x)| *t += factor * x);
}

#[gpu]
fn copy(x: &[f32]) -> Buffer<f32> {
    x.gpu_iter().collect()
}

fn wrong_types(stream: &Stream, x: &mut Buffer<f32>, y: &Buffer<f64>) {
    let _ = add(stream, &*x, y, 1u8);
    let _ = copy::queue_into(stream, &*x, &mut vec![0.0f32]);
}

fn one_buffer_twice(stream: &Stream, mut x: Buffer<f32>) {
    let _ = add(stream, &mut x, &x, 1.0);
}

fn main() {}
