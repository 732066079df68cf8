//! The general product on Hopper's tensor cores, for `f64` and the 16-bit floats.
//!
//! A block stays on its multiprocessor and works through tiles of `c`. One thread has the copy engine
//! fill a ring of stages with slabs of `a` and `b`, and the other warpgroups multiply them.
//! The engine reads zeros past the edges, so only the stores look out for those.

mod doubles;
mod halves;
mod output;
mod pitched;
mod ring;
mod tiles;
mod tiling;

pub use output::Output;
pub use pitched::repack;
pub use tiling::{TILINGS, Tiling};

use crate::fragment::{Bf16, F16, sealed::Narrow};
use crate::matmul::Product;
use crate::simt::hopper::{Mapped, TensorMap};
use crate::{In, Out, Shared, Thread, kernel};
use output::Writer;
use ring::Ring;

/// Sums `f64` products, each as one chain of fused multiply-adds.
///
/// The maps describe `a` and `b` as they lie in memory: transposed unless `product` gives their columns
/// a stride of 1.
#[kernel(TILING = [0, 1, 2], block = TILINGS[TILING].threads(), min_blocks = 1, target = sm_90a)]
pub fn tensor_doubles<const TILING: usize>(
    thread: &Thread,
    a: In<f64>,
    a_map: TensorMap,
    b: In<f64>,
    b_map: TensorMap,
    c: Out<f64>,
    product: Product,
    #[shared(TILINGS[TILING].ring_len::<f64>())] slabs: Shared<f64>,
    #[shared(TILINGS[TILING].staging_len::<f64>())] staging: Shared<f64>,
    #[shared(2 * TILINGS[TILING].stages)] barriers: Shared<u64>,
) {
    output::check_room(&product, c);
    let factors = [Mapped::new(a, a_map), Mapped::new(b, b_map)];
    Ring::<f64, TILING>::new(thread, slabs, barriers).run(
        &product,
        factors,
        #[inline(always)]
        |ring| {
            let writer = Writer::new::<TILING>(ring.warp, &product, c, staging);
            doubles::multiply(ring, &product, writer);
        },
    );
}

/// Sums 16-bit products in `f32`. The maps are as for [`tensor_doubles()`]. That of `c` is used only
/// if `stores_boxes` is not 0, and then `beta` counts as 0.
#[kernel(
    T = [F16, Bf16], O = [u16, f32], TILING = [3, 4, 5],
    block = TILINGS[TILING].threads(), min_blocks = 1,
    target = sm_90a, __cluster = TILINGS[TILING].cluster,
)]
pub fn tensor_halves<T: Narrow, O: Output<T, Sum = f32>, const TILING: usize>(
    thread: &Thread,
    a: In<T>,
    a_map: TensorMap,
    b: In<T>,
    b_map: TensorMap,
    c: Out<O>,
    c_map: TensorMap,
    stores_boxes: u32,
    product: Product,
    #[shared(TILINGS[TILING].ring_len::<T>())] slabs: Shared<T>,
    #[shared(TILINGS[TILING].staging_len::<f32>())] staging: Shared<f32>,
    #[shared(2 * TILINGS[TILING].stages)] barriers: Shared<u64>,
) {
    output::check_room(&product, c);
    let factors = [Mapped::new(a, a_map), Mapped::new(b, b_map)];
    Ring::<T, TILING>::new(thread, slabs, barriers).run(
        &product,
        factors,
        #[inline(always)]
        |ring| {
            let writer = Writer::new::<TILING>(ring.warp, &product, c, staging);
            let boxes = (stores_boxes != 0).then_some(Mapped::new(c, c_map));
            halves::multiply(ring, &product, writer, boxes);
        },
    );
}
