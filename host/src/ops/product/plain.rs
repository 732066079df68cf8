//! Launches the kernels that need no tensor cores.

use crate::ops::matrix::starts_on_packet;
use crate::{Number, Result, Slice, SliceMut, Stream};
use kernels_gpu::matmul::strided::{NARROW, Strided};
use kernels_gpu::matmul::tiny::{self, matmul_tiny};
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
    let multiprocessors = stream.device().info().multiprocessors;
    let many = MANY_ROWS * multiprocessors;
    let is_long_and_narrow = rows.min(cols) <= NARROW && rows.max(cols) >= many;
    let is_dense =
        product == Product::dense(product.input, (rows, inner, cols)) && !is_long_and_narrow;
    if let Some(shape) = tiny::shape(&product, multiprocessors) {
        let kernel = match product.input {
            Format::F64 => matmul_tiny::kernel::<f64>(),
            Format::F32 => matmul_tiny::kernel::<f32>(),
            _ => matmul_tiny::kernel::<u16>(),
        };
        return stream.launch(kernel, shape, (a, b, product, c));
    }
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
    c: SliceMut<u8>,
) -> Result<()> {
    let aligned = starts_on_packet(a) && starts_on_packet(b);
    let kernel = Strided::best(&product, aligned, stream.device().info().multiprocessors);
    stream.launch(kernel.kernel(), kernel.shape(&product), (a, b, product, c))
}
