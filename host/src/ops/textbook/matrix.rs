//! The textbook matrix kernels, on a 2-D grid of any size. `x` runs along a row.

use crate::ops::matrix::{check_matadd, check_matmul, check_transpose};
use crate::{Error, Number, Result, Shape, SharedLen, Slice, SliceMut, Stream};
use kernels_gpu::textbook;

/// [`ops::matadd`](crate::ops::matadd) with a thread for each element, as far as `shape` goes.
pub fn matadd<'a, T: Number>(
    stream: &Stream,
    shape: Shape,
    a: impl Into<Slice<'a, T>>,
    b: impl Into<Slice<'a, T>>,
    (rows, cols): (usize, usize),
    c: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let (a, b, c) = (a.into(), b.into(), c.into());
    check_matadd(a.len(), b.len(), (rows, cols), c.len())?;
    check_flat("matadd", shape)?;
    let args = (a, b, rows_to_visit(rows, cols), cols, c);
    stream.launch(textbook::matadd::kernel::<T>(), shape, args)
}

/// [`ops::transpose`](crate::ops::transpose) with shared tiles in the shape of the block. The grid
/// lies over `input`.
pub fn transpose<'a, T: Number>(
    stream: &Stream,
    shape: Shape,
    input: impl Into<Slice<'a, T>>,
    (rows, cols): (usize, usize),
    output: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let (input, output) = (input.into(), output.into());
    check_transpose(input.len(), (rows, cols), output.len())?;
    check_flat("transpose", shape)?;
    let tile = SharedLen(shape.block.volume().saturating_add(shape.block.y));
    let args = (input, rows_to_visit(rows, cols), cols, output, tile);
    stream.launch(textbook::transpose::kernel::<T>(), shape, args)
}

/// [`ops::matmul`](crate::ops::matmul) with shared tiles in the shape of the block, which is best
/// square. The grid lies over `c`.
pub fn matmul<'a, T: Number>(
    stream: &Stream,
    shape: Shape,
    a: impl Into<Slice<'a, T>>,
    b: impl Into<Slice<'a, T>>,
    (rows, inner, cols): (usize, usize, usize),
    c: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let (a, b, c) = (a.into(), b.into(), c.into());
    check_matmul(a.len(), b.len(), (rows, inner, cols), c.len())?;
    check_flat("matmul", shape)?;
    let tile = SharedLen(shape.block.volume());
    let args = (a, b, rows_to_visit(rows, cols), inner, cols, c, tile, tile);
    stream.launch(textbook::matmul::kernel::<T>(), shape, args)
}

/// A matrix with no columns can have more rows than a kernel could ever count.
fn rows_to_visit(rows: usize, cols: usize) -> usize {
    if cols == 0 { 0 } else { rows }
}

fn check_flat(kernel: &'static str, Shape { grid, block, .. }: Shape) -> Result<()> {
    if grid.z == 1 && block.z == 1 {
        return Ok(());
    }
    Err(Error::BadLaunch {
        kernel,
        cause: format!(
            "a matrix has two dimensions, so z must be 1 in grid {grid} and block {block}"
        ),
    })
}
