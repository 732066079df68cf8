//! Launches the kernels that need no tensor cores.

use crate::ops::matrix::starts_on_packet;
use crate::{Number, Result, Slice, SliceMut, Stream};
use kernels_gpu::matmul::strided::{NARROW, Strided};
use kernels_gpu::matmul::{Format, Product, Variant};

/// With fewer rows than this for each multiprocessor, a narrow `c` needs more than a thread to a row.
const MANY_ROWS: usize = 256;

/// Takes any product that [`super::dispatch::multiply`] does.
pub fn multiply(
    stream: &Stream,
    product: Product,
    a: Slice<u8>,
    b: Slice<u8>,
    c: SliceMut<u8>,
) -> Result<()> {
    let Product {
        rows, inner, cols, ..
    } = product;
    let many = MANY_ROWS * stream.device().info().multiprocessors;
    let is_long_and_narrow = rows.min(cols) <= NARROW && rows.max(cols) >= many;
    let is_dense =
        product == Product::dense(product.input, (rows, inner, cols)) && !is_long_and_narrow;
    match product.input {
        Format::F32 if is_dense => dense::<f32>(stream, product, a.cast()?, b.cast()?, c.cast()?),
        Format::F64 if is_dense => dense::<f64>(stream, product, a.cast()?, b.cast()?, c.cast()?),
        _ if rows <= NARROW && rows < cols => strided(stream, product.transposed(), b, a, c),
        _ => strided(stream, product, a, b, c),
    }
}

fn dense<T: Number>(
    stream: &Stream,
    Product {
        rows, inner, cols, ..
    }: Product,
    a: Slice<T>,
    b: Slice<T>,
    c: SliceMut<T>,
) -> Result<()> {
    let aligned = [a, b, c.as_slice()].into_iter().all(starts_on_packet);
    let multiprocessors = stream.device().info().multiprocessors;
    let variant = Variant::best((rows, inner, cols), aligned, multiprocessors)
        .expect("each float has a variant for any alignment");
    let args = (a, b, rows, inner, cols, c);
    stream.launch(variant.kernel(), variant.shape(rows, cols), args)
}

fn strided(
    stream: &Stream,
    product: Product,
    a: Slice<u8>,
    b: Slice<u8>,
    mut c: SliceMut<u8>,
) -> Result<()> {
    let (info, aligned) = (
        stream.device().info(),
        starts_on_packet(a) && starts_on_packet(b),
    );
    let kernel = Strided::best(&product, aligned, info.multiprocessors);
    // Billions of tiny products take more blocks than a grid has.
    let blocks_each = kernel
        .shape(&Product {
            batches: 1,
            ..product
        })
        .grid
        .x;
    let at_once = (info.max_grid.x / blocks_each).max(1);
    for first in (0..product.batches).step_by(at_once) {
        let some = Product {
            batches: at_once.min(product.batches - first),
            ..product
        };
        let (input, output) = (product.input.bytes(), product.output.bytes());
        let args = (
            a.slice(first * product.a.batch * input..)?,
            b.slice(first * product.b.batch * input..)?,
            some,
            c.slice_mut(first * product.pieces * product.c.batch * output..)?,
        );
        stream.launch(kernel.kernel(), kernel.shape(&some), args)?;
    }
    Ok(())
}
