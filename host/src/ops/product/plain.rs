//! Launches the kernels that need no tensor cores.

use crate::ops::matrix::starts_on_packet;
use crate::{Number, Result, Slice, SliceMut, Stream};
use kernels_gpu::matmul::{Format, Product, Variant};

pub fn multiply(
    stream: &Stream,
    product: Product,
    a: Slice<u8>,
    b: Slice<u8>,
    c: SliceMut<u8>,
) -> Result<()> {
    match product.input {
        Format::F64 => dense::<f64>(stream, product, a.cast()?, b.cast()?, c.cast()?),
        _ => dense::<f32>(stream, product, a.cast()?, b.cast()?, c.cast()?),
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
