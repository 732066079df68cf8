//! Each function passes a limit on size. The errors quote `core` only where its source is installed,
//! so their whole text cannot be recorded as that of the other mistakes is.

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

#[gpu]
fn huge_elements(x: &[[f32; 2048]]) -> f32 {
    x.gpu_iter().map(|x| x[0]).sum()
}

#[gpu]
fn huge_with_its_output(x: &[[f32; 129]]) -> Buffer<[f32; 129]> {
    x.gpu_iter().collect()
}

#[gpu]
fn huge_before_a_scan(x: &[[f32; 256]]) -> Buffer<f32> {
    x.gpu_iter().map(|x| x[0]).inclusive_scan(0.0, |a, b| a + b)
}

#[gpu]
fn huge_before_a_filter(x: &[[f32; 256]]) -> Buffer<f32> {
    x.gpu_iter().filter_map(|x| x.first().copied()).collect()
}

fn main() {}
