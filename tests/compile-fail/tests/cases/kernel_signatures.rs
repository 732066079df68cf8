use kernels_gpu::kernel;

#[kernel]
unsafe fn qualified(thread: &Thread) {}

#[kernel]
fn returns(thread: &Thread) -> u32 {}

#[kernel]
fn größe(thread: &Thread) {}

#[kernel]
fn no_thread(output: Out<u32>) {}

#[kernel]
fn pattern(thread: &Thread, [x, y]: [u32; 2]) {}

#[kernel]
fn reference(thread: &Thread, input: &[u32]) {}

#[kernel]
fn pointer(thread: &Thread, output: *mut u32) {}

#[kernel]
fn not_shared(thread: &Thread, #[shared(32)] output: Out<u32>) {}

#[kernel]
fn forever(thread: &Thread, output: Out<'static, u32>) {}

#[kernel]
fn lifetime<'a>(thread: &'a Thread) {}

#[kernel]
#[target_feature(enable = "avx2")]
fn needs_features(thread: &Thread) {}

fn main() {}
