#![allow(deprecated)]

use host::prelude::*;

#[gpu]
fn huge_accumulator(x: &[[f32; 33]]) -> [f32; 33] {
    x.gpu_iter().reduce([0.0; 33], |a, _| a)
}

#[gpu]
fn huge_scan(x: &[[f32; 33]]) -> Buffer<[f32; 33]> {
    x.gpu_iter().inclusive_scan([0.0; 33], |a, _| a)
}

#[gpu]
fn huge_selection(x: &[[f32; 33]]) -> Buffer<[f32; 33]> {
    x.gpu_iter().filter(|x| x[0] > 0.0).collect()
}

fn main() {}
