//! What the warps that multiply `f64` do. Each sums a strip that is two slabs wide, in fragments.

use super::output::{PATCH_COLS, PATCH_PITCH, Writer};
use super::ring::{Ring, runs_across, slab};
use super::{TILINGS, Tiling, tiles};
use crate::fragment::{Accumulator, Factor, MatrixA, MatrixB};
use crate::matmul::Product;
use crate::simt::hopper::{index_in_box, side, slab_len};
use crate::{Shared, unroll};

const SIDE: usize = side::<f64>();
/// The fragments across a warp's strip, and the most down it.
const ACROSS: usize = PATCH_COLS / 8;
const MAX_DOWN: usize = 4;

/// The slabs down a warp's strip.
const fn down(tiling: Tiling) -> usize {
    tiling.rows * tiling.cols / tiling.warps() / PATCH_COLS / SIDE
}

/// Which of a slab's 16 rows of `a`, or columns of `b`, stands for line `index` of its fragments.
/// The order puts the reads of each half of a warp in different banks.
#[inline(always)]
fn line(across: bool, index: usize) -> usize {
    match across {
        true => index % 2 + index / 2 % 2 * 8 + index / 4 % 4 * 2,
        false => index % 4 * 2 + index / 4 % 2 + index / 8 % 2 * 8,
    }
}

#[inline(always)]
#[track_caller]
fn element(slab: Shared<f64>, across: bool, index: usize, k: usize) -> f64 {
    let line = line(across, index);
    let (row, col) = if across { (k, line) } else { (line, k) };
    slab.get(index_in_box::<f64>(row, col) % slab_len::<f64>())
}

#[inline(always)]
pub fn multiply<const TILING: usize>(
    ring: &mut Ring<f64, TILING>,
    product: &Product,
    writer: Writer<f64, f64>,
) {
    let (warp, [a_across, b_across]) = (ring.warp, runs_across(product));
    let (tiling, height) = const { (TILINGS[TILING], down(TILINGS[TILING])) };
    let strips = tiling.cols / PATCH_COLS;
    let (first_a, first_b) = (warp.index / strips * height, warp.index % strips * 2);
    tiles::for_each(
        ring.thread,
        tiling,
        product,
        #[inline(always)]
        |tile| {
            let mut sums = [[Accumulator::<f64>::from_fn(warp, |_, _| 0.0); ACROSS]; MAX_DOWN];
            let mut rest = tile.len as i32;
            while rest > 0 {
                let stage = ring.take();
                unroll!(half in 0..SIDE / f64::K => {
                    let done = half * f64::K;
                    let right = |j: usize| MatrixB::from_fn(warp, #[inline(always)] |k, col| {
                        let value = element(slab(stage.b, first_b + j / 2), b_across, j % 2 * 8 + col, done + k);
                        // Past the end both factors are +0. Only a product of -0 leaves a sum of -0 alone.
                        let sign = (rest - 1 - (done + k) as i32) as u32 & 1 << 31;
                        f64::from_bits(value.to_bits() | u64::from(sign) << 32)
                    });
                    let rights = [right(0), right(1), right(2), right(3)];
                    unroll!(i in 0..down(TILINGS[TILING]) => {
                        let a = slab(stage.a, first_a + i);
                        let left = MatrixA::from_fn(warp, #[inline(always)] |row, k| element(a, a_across, row, done + k));
                        unroll!(j in 0..ACROSS => { sums[i][j].mma(left, rights[j]) });
                    });
                });
                // Without the fence, the copy engine could refill the stage before the last loads.
                warp.core.fence_background();
                warp.sync();
                ring.release(stage.number);
                rest -= SIDE as i32;
            }
            writer.write_patches::<f64>(tile.matrix, height, #[inline(always)] |patch| {
            unroll!(i in 0..down(TILINGS[TILING]) => {
                if i == patch {
                    unroll!(j in 0..ACROSS => {
                        sums[i][j].for_each(#[inline(always)] |row, col, sum| {
                            let col = j / 2 * SIDE + line(b_across, j % 2 * 8 + col);
                            writer.staging.set(line(a_across, row) * PATCH_PITCH + col, sum);
                        });
                    });
                }
            });
            (tile.top as usize + (first_a + patch) * SIDE, tile.left as usize + first_b * SIDE)
        });
        },
    );
}
