//! Loops over the rows of a sparse matrix, whose rounds the builder overlaps. The tests call the
//! plain functions on the CPU too.

use core::ops::Range;
use kernels_gpu::gpu;

fn row(i: usize, rows: &[u32]) -> Range<usize> {
    rows[i] as usize..rows[i + 1] as usize
}

/// Row `i` times `x`, by iterators.
pub fn row_times(i: usize, rows: &[u32], columns: &[u32], values: &[f64], x: &[f64]) -> f64 {
    let entries = columns[row(i, rows)].iter().zip(&values[row(i, rows)]);
    entries.map(|(&j, a)| a * x[j as usize]).sum()
}

/// A hash of the bytes that row `i` picks, by a loop in which every index is checked.
pub fn row_hash(i: usize, rows: &[u32], columns: &[u32], bytes: &[i8]) -> u32 {
    row(i, rows).fold(1, |hash: u32, k| {
        hash.wrapping_mul(31) ^ bytes[columns[k] as usize] as u32
    })
}

/// The greatest quotient among the pairs that row `i` picks, and its column.
pub fn row_best(i: usize, rows: &[u32], columns: &[u32], pairs: &[[f32; 2]]) -> (f32, u32) {
    let mut best = (f32::MIN, u32::MAX);
    for &j in &columns[row(i, rows)] {
        let [a, b] = pairs[j as usize];
        best = if a / b > best.0 { (a / b, j) } else { best };
    }
    best
}

/// Sets `y` to each [`row_times`], and counts the positive ones.
#[gpu]
pub fn multiply_rows(
    rows: &[u32],
    columns: &[u32],
    values: &[f64],
    x: &[f64],
    y: &mut [f64],
) -> u32 {
    let signs = y.gpu_iter().enumerate().map(|(i, y)| {
        *y = row_times(i, rows, columns, values, x);
        u32::from(*y > 0.0)
    });
    signs.sum()
}

/// Each [`row_hash`].
#[gpu]
pub fn hash_rows(rows: &[u32], columns: &[u32], bytes: &[i8]) -> host::Buffer<u32> {
    let indices = (0..rows.len() - 1).gpu_iter();
    indices.map(|i| row_hash(i, rows, columns, bytes)).collect()
}

/// Each [`row_best`].
#[gpu]
pub fn best_of_rows(
    rows: &[u32],
    columns: &[u32],
    pairs: &[[f32; 2]],
) -> (host::Buffer<f32>, host::Buffer<u32>) {
    let indices = (0..rows.len() - 1).gpu_iter();
    indices.map(|i| row_best(i, rows, columns, pairs)).unzip()
}

/// The entries of the functions above.
#[cfg(not(target_arch = "nvptx64"))]
pub fn entries() -> [&'static kernels_gpu::entry::Entry; 3] {
    let finders = [
        multiply_rows::__kernel_for,
        hash_rows::__kernel_for,
        best_of_rows::__kernel_for,
    ];
    finders.map(|find| find(core::any::TypeId::of::<()>()).unwrap().0)
}
