//! Picks the family of kernels for a product.

use super::{plain, tensor};
use crate::{Result, Slice, SliceMut, Stream};
use kernels_gpu::matmul::Product;

/// Queues `product` on the bytes of its matrices, each of which starts at its first element.
///
/// Every float product comes through here. Its sizes and strides have been checked, no two elements
/// of `c` share a place, and `c`'s columns are no further apart than its rows unless it is one row.
pub fn multiply(
    stream: &Stream,
    product: Product,
    a: Slice<u8>,
    b: Slice<u8>,
    mut c: SliceMut<u8>,
) -> Result<()> {
    if let Some(tiling) = tensor::choose(stream, &product)
        && tensor::multiply(stream, (product, tiling), a, b, &mut c)?
    {
        return Ok(());
    }
    plain::multiply(stream, product, a, b, c)
}
