use host::prelude::*;

#[gpu]
fn never_run(x: &[f32]) {
    x.gpu_iter().map(|x| x + 1.0);
}

#[gpu]
fn named_and_never_run(x: &[f32]) {
    let doubled = x.gpu_iter().map(|x| 2.0 * x);
}

#[gpu]
fn two_pipelines(x: &[f32]) -> f32 {
    let total: f32 = x.gpu_iter().sum();
    x.gpu_iter().map(|x| x / total).sum()
}

#[gpu]
fn no_pipeline(x: &[f32]) -> f32 {
    x.iter().sum()
}

#[gpu]
fn in_a_loop(x: &mut [f32]) {
    for _ in 0..3 {
        x.gpu_iter().for_each(|x| *x *= 2.0);
    }
}

#[gpu]
fn after_and(x: &[f32], wanted: bool) -> bool {
    wanted && x.gpu_iter().any(|x| x > 0.0)
}

#[gpu]
fn after_or(x: &[f32], known: bool) -> bool {
    known || x.gpu_iter().any(|x| x > 0.0)
}

#[gpu]
fn in_else_if(x: &[f32], known: bool) -> u32 {
    if known { 0 } else if x.gpu_iter().any(|x| x > 0.0) { 1 } else { 2 }
}

#[gpu]
fn unknown_adapter(x: &[f32]) -> f32 {
    x.gpu_iter().skip(1).sum()
}

#[gpu]
fn not_a_source(x: &[f32]) -> f32 {
    x.split_at(1).0.gpu_iter().sum()
}

#[gpu]
fn returns_early(x: &[f32]) -> f32 {
    if x.is_empty() {
        return 1.0;
    }
    x.gpu_iter().sum()
}

#[gpu]
fn length_from_data(x: &[usize]) -> usize {
    (0..x[0]).gpu_iter().sum()
}

#[gpu]
fn length_from_a_mutable(n: usize) -> usize {
    let mut end = n;
    end += 1;
    (0..end).gpu_iter().sum()
}

#[gpu]
fn in_a_tuple(x: &[f32]) -> f32 {
    let (factor, items) = (2.0, x.gpu_iter());
    factor * items.sum::<f32>()
}

fn main() {}
