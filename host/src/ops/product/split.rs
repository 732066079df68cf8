//! Sums a product in pieces where its shape asks for that.

use super::dispatch;
use crate::{Result, Slice, SliceMut, Stream};
use kernels_gpu::matmul::split::{self, matmul_finish};
use kernels_gpu::matmul::{Format, Product, Strides};

/// Like [`dispatch::multiply`], for a product in one piece whose `inner` or `alpha` may be 0.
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
    if inner == 0 || product.alpha == 0.0 {
        let no_terms = Product {
            pieces: 0,
            alpha: 0.0,
            ..product
        };
        return finish(stream, no_terms, stream.device().alloc(0)?.as_slice(), c);
    }
    let piece_len = split::piece_len((rows, inner, cols));
    if piece_len == inner {
        return dispatch::multiply(stream, product, a, b, c);
    }
    let product = Product {
        pieces: inner.div_ceil(piece_len),
        piece_len,
        ..product
    };
    let (matrices, output) = (
        product.batches.saturating_mul(product.pieces),
        product.input.sum(),
    );
    let mut pieces = stream
        .device()
        .alloc(matrices.saturating_mul(rows * cols * output.bytes()))?;
    let each_piece = Product {
        c: Strides::dense(matrices, rows, cols),
        alpha: 1.0,
        beta: 0.0,
        output,
        ..product
    };
    dispatch::multiply(stream, each_piece, a, b, pieces.as_slice_mut())?;
    finish(stream, product, pieces.as_slice(), c)
}

fn finish(stream: &Stream, product: Product, pieces: Slice<u8>, c: SliceMut<u8>) -> Result<()> {
    let kernel = match product.output {
        Format::F64 => matmul_finish::kernel::<f64>(),
        Format::F32 => matmul_finish::kernel::<f32>(),
        _ => matmul_finish::kernel::<u16>(),
    };
    let chains = split::chains(product.pieces) as u32;
    stream.launch(kernel, split::shape(&product), (pieces, product, chains, c))
}
