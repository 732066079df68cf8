use kernels_gpu::kernel;

#[kernel(threads = 256)]
fn unknown(thread: &Thread) {}

#[kernel(block = 128, block = 256)]
fn twice(thread: &Thread) {}

#[kernel(min_blocks = 2)]
fn no_block(thread: &Thread) {}

#[kernel(T = [f32], U = [f32])]
fn stray<T>(thread: &Thread) {}

#[kernel]
fn unlisted<T>(thread: &Thread) {}

fn main() {}
