#![allow(deprecated)]

use host::prelude::*;
use std::cell::Cell;

#[gpu]
fn position_after_a_filter(x: &[f32]) -> usize {
    x.gpu_iter().filter(|&x| x > 0.0).enumerate().count()
}

#[gpu]
fn sums_pairs(x: &[f32]) -> (f32, f32) {
    x.gpu_iter().map(|x| (x, x)).sum()
}

#[derive(Clone, Copy)]
struct Total(f32);

#[gpu]
fn underived(x: &[f32]) -> f32 {
    let each = x.gpu_iter().map(Total);
    each.reduce(Total(0.0), |a, b| Total(a.0 + b.0)).0
}

#[gpu]
fn counts_in_a_cell(x: &mut [u32]) {
    let calls = Cell::new(0);
    x.gpu_iter().for_each(|x| *x = calls.replace(*x));
}

fn main() {}
