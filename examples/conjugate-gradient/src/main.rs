//! Conjugate gradients for Poisson's equation on a cube: `conjugate-gradient [SIDE]`.
//! An iteration is three kernels, whose scalars stay on the device. A graph holds a batch of them.

use host::prelude::*;

/// The residual to reach, as a share of the right-hand side's length.
pub const TOLERANCE: f64 = 1e-8;
/// The iterations between two looks at the residual.
pub const BATCH: usize = 10;

/// A sparse matrix in CSR form: the offsets of its rows, its columns and its values.
pub type Matrix = (Buffer<u32>, Buffer<u32>, Buffer<f64>);

/// Element `i` of the product of a matrix and `p`.
pub fn row_times(i: usize, rows: &[u32], columns: &[u32], values: &[f64], p: &[f64]) -> f64 {
    let row = rows[i] as usize..rows[i + 1] as usize;
    let entries = columns[row.clone()].iter().zip(&values[row]);
    entries.map(|(&j, a)| a * p[j as usize]).sum()
}

/// Sets `q = Ap`. A step holds `r·r`, alpha and beta, and this finds the next alpha.
#[gpu]
fn multiply(
    rows: &[u32],
    columns: &[u32],
    values: &[f64],
    p: &[f64],
    q: &mut [f64],
    step: [f64; 3],
) -> [f64; 2] {
    let products = q.gpu_iter().enumerate().map(|(i, q)| {
        *q = row_times(i, rows, columns, values, p);
        p[i] * *q
    });
    [step[0], step[0] / products.sum::<f64>()]
}

/// Moves the residual, and finds the rest of the step.
#[gpu]
fn descend(r: &mut [f64], q: &[f64], begun: [f64; 2]) -> [f64; 3] {
    let [last_rr, alpha] = begun;
    let squares = (r, q).gpu_iter().map(|(r, q)| {
        *r -= alpha * q;
        *r * *r
    });
    let rr: f64 = squares.sum();
    [rr, alpha, rr / last_rr]
}

/// Moves the solution along `p`, and then turns `p`.
#[gpu]
fn turn(x: &mut [f64], p: &mut [f64], r: &[f64], step: [f64; 3]) {
    let [_, alpha, beta] = step;
    let vectors = (x, p, r).gpu_iter();
    vectors.for_each(|(x, p, r)| (*x, *p) = (*x + alpha * *p, r + beta * *p));
}

/// Solves `Ax = b`, and returns `x` and the number of iterations.
pub fn solve(stream: &Stream, a: &Matrix, b: &Buffer<f64>) -> host::Result<(Buffer<f64>, usize)> {
    let (mut x, mut q) = (stream.zeros(b.len())?, stream.zeros(b.len())?);
    let (mut r, mut p) = (stream.duplicate(b)?, stream.duplicate(b)?);
    let bb = stream.dot(b, b)?;
    let mut step = stream.upload(&[[bb, 0.0, 0.0]])?;
    let mut iterate = || {
        let begun = multiply::queue(stream, &a.0, &a.1, &a.2, &p, &mut q, &step)?;
        descend::queue_into(stream, &mut r, &q, &begun, &mut step)?;
        turn(stream, &mut x, &mut p, &r, &step)
    };
    let (batch, ()) = stream.capture(|| (0..BATCH).try_for_each(|_| iterate()))?;
    let mut iterations = 0;
    while stream.get(&step, 0)?[0] > TOLERANCE.powi(2) * bb && iterations < b.len() {
        stream.replay(&batch)?;
        iterations += BATCH;
    }
    Ok((x, iterations))
}

/// The seven-point Laplacian with zero beyond the cube, and a random right-hand side.
pub fn poisson(side: usize) -> (Vec<u32>, Vec<u32>, Vec<f64>, Vec<f64>) {
    let (mut rows, mut columns, mut values, mut b) = (vec![0], vec![], vec![], vec![]);
    let (strides, mut random) = ([side * side, side, 1], fastrand::Rng::with_seed(1));
    for i in 0..side.pow(3) {
        let before = strides.iter().filter(|&s| i / s % side > 0).map(|s| i - s);
        let after = strides.iter().rev().filter(|&s| i / s % side < side - 1);
        for j in before.chain([i]).chain(after.map(|s| i + s)) {
            columns.push(j as u32);
            values.push(if j == i { 6.0 } else { -1.0 });
        }
        rows.push(columns.len() as u32);
        b.push(random.f64());
    }
    (rows, columns, values, b)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let stream = Device::auto().stream()?;
    let device = stream.device();
    let usual = if device.is_gpu() { 160 } else { 8 };
    let side = std::env::args().nth(1).map_or(Ok(usual), |n| n.parse())?;
    assert!((4..=640).contains(&side), "give a side of 4 to 640");

    let (rows, columns, values, b) = poisson(side);
    let indices = (stream.upload(&rows)?, stream.upload(&columns)?);
    let a = (indices.0, indices.1, stream.upload(&values)?);
    let (x, iterations) = solve(&stream, &a, &stream.upload(&b)?)?;

    let x = stream.download(&x)?;
    let gaps = (0..b.len()).map(|i| b[i] - row_times(i, &rows, &columns, &values, &x));
    let squares = gaps.map(|gap| gap * gap).sum::<f64>() / b.iter().map(|b| b * b).sum::<f64>();
    let residual = squares.sqrt();
    println!("the residual is {residual:.1e} after {iterations} iterations");
    assert!(residual < 2.0 * TOLERANCE, "it did not converge");
    println!("verified {} unknowns on {}", b.len(), device.info().name);
    Ok(())
}
