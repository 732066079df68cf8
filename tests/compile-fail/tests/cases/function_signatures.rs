use host::prelude::*;

#[gpu(block = 256)]
fn with_a_block(x: &[f32]) -> f32 {
    x.gpu_iter().sum()
}

#[gpu]
unsafe fn not_safe(x: &[f32]) -> f32 {
    x.gpu_iter().sum()
}

#[gpu]
fn größe(x: &[f32]) -> f32 {
    x.gpu_iter().sum()
}

#[gpu]
fn with_a_pattern((a, b): (usize, usize)) -> usize {
    (a..b).gpu_iter().sum()
}

#[gpu]
fn takes_a_vec(x: &Vec<f32>) -> f32 {
    x.gpu_iter().sum()
}

#[gpu]
fn unlisted<T: Number>(x: &[T]) -> T {
    x.gpu_iter().sum()
}

#[gpu]
fn drops_its_sum(x: &[f32]) {
    x.gpu_iter().sum::<f32>();
}

#[gpu]
fn collects_a_vec(x: &[f32]) -> Vec<f32> {
    x.gpu_iter().collect()
}

#[gpu]
fn unzips_to_one(x: &[f32]) -> Buffer<f32> {
    x.gpu_iter().map(|x| (x, x)).unzip()
}

#[gpu]
fn returns_from_for_each(x: &mut [f32]) -> f32 {
    x.gpu_iter().for_each(|x| *x = 0.0)
}

#[gpu]
fn goes_on_after_collect(x: &[f32]) -> Buffer<f32> {
    let copy = x.gpu_iter().collect();
    copy
}

struct Model;

impl Model {
    #[gpu]
    fn method(&self, x: &[f32]) -> f32 {
        x.gpu_iter().sum()
    }
}

#[derive(Clone, Copy, DeviceValue)]
enum Choice {
    One,
}

#[derive(Clone, Copy, DeviceValue)]
struct Empty;

fn main() {}
