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
fn thirteen(
    thread: &Thread,
    a: u8, b: u8, c: u8, d: u8, e: u8, f: u8, g: u8, h: u8, i: u8, j: u8, k: u8, l: u8, m: u8,
) {}

fn main() {}
