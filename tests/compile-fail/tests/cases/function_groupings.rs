#![allow(deprecated)]

use host::prelude::*;

#[gpu]
fn adapter_after_a_grouping(x: &[u32]) -> Buffer<u32> {
    x.gpu_iter().chunks(4).map(|x| x + 1).sum()
}

#[gpu]
fn scan_of_groups(x: &[u32]) -> Buffer<u32> {
    x.gpu_iter().map(|x| (x, x)).groups(4).inclusive_scan(0, |a, b| a + b)
}

#[gpu]
fn part_of_the_offsets(x: &[u32], offsets: &[u32]) -> Buffer<u32> {
    x.gpu_iter().segments(&offsets[1..]).sum()
}

#[gpu]
fn scatter_to_an_input(x: &[u32], target: &[u32]) {
    x.gpu_iter().map(|x| (x, x)).scatter(target)
}

#[gpu]
fn sort_of_a_mutable_source(x: &mut [u32]) -> Buffer<u32> {
    x.gpu_iter().map(|x| *x).sort_by_key(|&x| x)
}

#[gpu]
fn runs_into_one_buffer(x: &[u32]) -> Buffer<u32> {
    x.gpu_iter().map(|x| (x, x)).runs().sum()
}

#[gpu]
fn sort_after_a_filter(x: &[u32]) -> Buffer<u32> {
    x.gpu_iter().filter(|&x| x > 0).sort_by_key(|&x| x)
}

#[gpu]
fn float_offsets(x: &[u32], offsets: &[f32]) -> Buffer<u32> {
    x.gpu_iter().segments(offsets).sum()
}

fn main() {}
