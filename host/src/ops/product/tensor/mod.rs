//! Launches the products that run on Hopper's tensor cores.

mod factor;

use crate::{Result, Shape, Slice, SliceMut, Stream};
use factor::{Factor, map_of_output};
use kernels_gpu::fragment::{Bf16, F16};
use kernels_gpu::matmul::{Format, Product};
use kernels_gpu::tensor::{TILINGS, tensor_doubles, tensor_halves};
use kernels_gpu::{__hopper::ROW_BYTES, entry::Target};

/// Sizes and counts of tiles must be below this.
const MAX_LEN: usize = 1 << 30;

/// The tiling that should finish first, unless the product is better left to the plain kernels.
pub fn choose(stream: &Stream, product: &Product) -> Option<usize> {
    let (device, info) = (stream.device(), stream.device().info());
    let matrices = product.batches * product.pieces;
    // With a shorter side, most of a tile would be wasted.
    let (tilings, least_side, least_sums) = match product.input {
        Format::F64 => (0..3, 16, 1 << 15),
        Format::F16 | Format::BF16 => (3..6, 5, 0),
        _ => return None,
    };
    let suits = info.target == Some(Target::Sm90a)
        && device.can_run(tensor_doubles::kernel::<0>())
        && product.rows.min(product.cols).min(product.inner) >= least_side
        && product.rows.max(product.cols).max(product.inner) < MAX_LEN
        && matrices * product.rows * product.cols >= least_sums;
    let steps = product
        .piece_len
        .div_ceil(ROW_BYTES / product.input.bytes());
    let time = |&tiling: &usize| {
        let turns = tiles(product, tiling).div_ceil(clusters(stream, tiling));
        turns * (steps * TILINGS[tiling].step_cost + TILINGS[tiling].tile_cost)
    };
    let tilings = tilings.filter(|&tiling| suits && tiles(product, tiling) < MAX_LEN);
    tilings.min_by_key(time)
}

/// How many tiles there are, for a cluster each.
fn tiles(product: &Product, tiling: usize) -> usize {
    let (down, across) = TILINGS[tiling].cover(product.rows, product.cols);
    down * across * product.batches * product.pieces
}

/// How many clusters the device runs at once.
fn clusters(stream: &Stream, tiling: usize) -> usize {
    (stream.device().info().multiprocessors / TILINGS[tiling].cluster).max(1)
}

/// Queues `product` with one of the `TILINGS` for its format. It does nothing and returns `false` if it
/// needs a copy of a factor for which there is no memory.
pub fn multiply(
    stream: &Stream,
    (mut product, tiling): (Product, usize),
    a: Slice<u8>,
    b: Slice<u8>,
    c: &mut SliceMut<u8>,
) -> Result<bool> {
    let (format, batches) = (product.input, product.batches);
    let prepare =
        |bytes, strides, size| match Factor::new(stream, format, bytes, strides, batches, size) {
            Err(error) if error.is_shortage() => Ok(None),
            other => other.map(Some),
        };
    let Some(a) = prepare(a, product.a, (product.rows, product.inner))? else {
        return Ok(false);
    };
    let Some(b) = prepare(b, product.b, (product.inner, product.cols))? else {
        return Ok(false);
    };
    (product.a, product.b) = (a.strides, b.strides);

    let clusters = tiles(&product, tiling).min(clusters(stream, tiling));
    let shape = Shape::new(
        clusters * TILINGS[tiling].cluster,
        TILINGS[tiling].threads(),
    );
    let (c_map, c) = (map_of_output(&product, c.as_slice()), c.slice_mut(..)?);
    macro_rules! halves {
        ($input:ty, $output:ty) => {{
            let kernels = [
                tensor_halves::kernel::<$input, $output, 3>(),
                tensor_halves::kernel::<$input, $output, 4>(),
                tensor_halves::kernel::<$input, $output, 5>(),
            ];
            let (c, stores_boxes) = (c.cast::<$output>()?, u32::from(!c_map.is_empty()));
            let (left, right) = (a.elements::<$input>()?, b.elements::<$input>()?);
            let args = (left, a.map, right, b.map, c, c_map, stores_boxes, product);
            stream.launch(kernels[tiling - 3], shape, args)
        }};
    }
    match (format, product.output) {
        (Format::F16, Format::F32) => halves!(F16, f32),
        (Format::F16, _) => halves!(F16, u16),
        (Format::BF16, Format::F32) => halves!(Bf16, f32),
        (Format::BF16, _) => halves!(Bf16, u16),
        _ => {
            let kernels = [
                tensor_doubles::kernel::<0>(),
                tensor_doubles::kernel::<1>(),
                tensor_doubles::kernel::<2>(),
            ];
            let (left, right) = (a.elements::<f64>()?, b.elements::<f64>()?);
            let args = (left, a.map, right, b.map, c.cast::<f64>()?, product);
            stream.launch(kernels[tiling], shape, args)
        }
    }?;
    Ok(true)
}
