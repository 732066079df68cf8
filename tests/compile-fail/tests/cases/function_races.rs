use host::prelude::*;

#[gpu]
fn reads_what_it_writes(x: &mut [f32]) {
    x.gpu_iter().for_each(|element| *element += x[0]);
}

#[gpu]
fn writes_twice(x: &mut [f32]) {
    (x, x).gpu_iter().for_each(|(a, b)| *a += *b);
}

fn main() {}
