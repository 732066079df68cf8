//! Each algorithm on the largest elements. Built unoptimised, it must fit the emulator's stacks.

use host::prelude::*;

#[gpu]
fn bump(x: &mut [[u32; 256]]) {
    x.gpu_iter().for_each(|x| x[255] += 1);
}

#[gpu]
fn total(x: &[[u32; 256]]) -> u32 {
    x.gpu_iter().map(|x| x[255]).sum()
}

#[gpu]
fn best(x: &mut [[u32; 256]]) -> Option<(usize, u32)> {
    let each = x.gpu_iter().enumerate().map(|(i, x)| (i, x[255]));
    each.max_by_key(|&(_, x)| x)
}

#[gpu]
fn running(x: &mut [[u32; 255]]) -> Buffer<u32> {
    let each = x.gpu_iter().enumerate().map(|(_, x)| x[0]);
    each.inclusive_scan(0, |a, b| a + b)
}

#[gpu]
fn kept(x: &mut [[u32; 127]], y: &mut [[u32; 128]]) -> Buffer<u32> {
    let each = (x, y).gpu_iter().enumerate();
    each.filter_map(|(i, (x, y))| (i == 1).then_some(x[0] + y[0]))
        .collect()
}

fn main() -> host::Result<()> {
    let (stream, len) = (&Device::emulator().stream()?, 2100);
    let mut x = vec![[1; 256]; len];
    bump(stream, &mut x)?;
    assert_eq!(total(stream, &x)?, 2 * len as u32);
    assert_eq!(best(stream, &mut x)?, Some((len - 1, 2)));
    let sums = running(stream, &mut vec![[1; 255]; len])?;
    assert_eq!(stream.get(&sums, len - 1)?, len as u32);
    let sums = kept(stream, &mut vec![[1; 127]; len], &mut vec![[2; 128]; len])?;
    assert_eq!(stream.download(&sums)?, [3]);
    Ok(())
}
