//! What the warpgroups that multiply 16-bit floats do. Each sums one slab's rows, right across the tile.

use super::TILINGS;
use super::output::{Output, PATCH_COLS, PATCH_PITCH, Writer};
use super::ring::{Ring, runs_across, slab};
use super::tiles::{self, Tile};
use crate::fragment::{place_of_sum, sealed::Narrow};
use crate::hardware::{MAX_SUMS, tiled::STORED_ROWS};
use crate::matmul::Product;
use crate::simt::hopper::{GroupSums, Mapped, index_in_box, side};
use crate::view::GlobalMemory;
use crate::{Pod, unroll};

#[inline(always)]
pub fn multiply<T: Narrow, O: Output<T, Sum = f32>, const TILING: usize>(
    ring: &mut Ring<T, TILING>,
    product: &Product,
    writer: Writer<O, f32>,
    boxes: Option<Mapped<O, GlobalMemory>>,
) {
    let (warp, tiling) = (ring.warp, const { TILINGS[TILING] });
    tiles::for_each(
        ring.thread,
        tiling,
        product,
        #[inline(always)]
        |tile| {
            let sums = match const { TILINGS[TILING].cols == 256 } {
                true => sum::<T, TILING, 256>(ring, product, tile),
                false => sum::<T, TILING, 128>(ring, product, tile),
            };
            let top = tile.top + (warp.index * STORED_ROWS) as u32;
            match boxes {
                Some(c) => store_boxes::<T, O, TILING>(
                    writer,
                    c,
                    Tile { top, ..tile },
                    product.alpha as f32,
                    &sums,
                ),
                None => write_patches::<T, O, TILING>(writer, Tile { top, ..tile }, &sums),
            }
        },
    );
    if let Some(c) = boxes {
        c.wait_for_stores::<0>(warp);
    }
}

/// The instruction says how the slabs lie, so each way has a loop of its own.
#[inline(always)]
fn sum<T: Narrow, const TILING: usize, const COLS: usize>(
    ring: &mut Ring<T, TILING>,
    product: &Product,
    tile: Tile,
) -> [f32; MAX_SUMS] {
    let sums = GroupSums::new(ring.thread);
    match runs_across(product) {
        [false, false] => sum_as::<T, TILING, COLS, false, false>(ring, sums, tile),
        [false, true] => sum_as::<T, TILING, COLS, false, true>(ring, sums, tile),
        [true, false] => sum_as::<T, TILING, COLS, true, false>(ring, sums, tile),
        [true, true] => sum_as::<T, TILING, COLS, true, true>(ring, sums, tile),
    }
}

#[inline(always)]
fn sum_as<T: Narrow, const TILING: usize, const COLS: usize, const A: bool, const B: bool>(
    ring: &mut Ring<T, TILING>,
    mut sums: GroupSums<COLS>,
    tile: Tile,
) -> [f32; MAX_SUMS] {
    const NONE: u32 = u32::MAX;
    let group = ring.warp.index / 4;
    let (mut rest, mut earlier) = (tile.len as i32, NONE);
    loop {
        let stage = ring.take();
        sums.add_product::<T, A, B>(slab(stage.a, group), stage.b);
        sums.wait_for_earlier();
        if earlier != NONE {
            ring.release(earlier);
        }
        (earlier, rest) = (stage.number, rest - side::<T>() as i32);
        if rest <= 0 {
            break;
        }
    }
    let sums = sums.finish();
    ring.release(earlier);
    sums
}

/// Leaves the warp's sums to the copy engine, which writes them while the next tile is summed.
#[inline(always)]
fn store_boxes<T, O: Output<T, Sum = f32>, const TILING: usize>(
    Writer { warp, staging, .. }: Writer<O, f32>,
    c: Mapped<O, GlobalMemory>,
    tile: Tile,
    alpha: f32,
    sums: &[f32; MAX_SUMS],
) {
    let boxes = const { TILINGS[TILING].boxes };
    let (width, len) = (side::<O>(), STORED_ROWS * side::<O>());
    unroll!(index in 0..TILINGS[TILING].cols / side::<O>() => {
        let place = staging.cast::<O>().slice(index % boxes * len, len);
        match boxes { 2 => c.wait_for_stores::<1>(warp), _ => c.wait_for_stores::<3>(warp) }
        unroll!(pair in 0..side::<O>() / 4 => {
            let ((row, col), first) = (place_of_sum(warp.lane, 2 * pair), index * width / 2 + 2 * pair);
            let pair = O::pair(warp.core, [alpha * sums[first], alpha * sums[first + 1]]);
            // The swizzle repeats after 8 rows, so both halves share their addresses.
            let half = place.slice(row / 8 * (len / 2), len / 2);
            half.cast().set(index_in_box::<O>(row % 8, col) % (len / 2) / 2, pair);
        });
        c.store(warp, [tile.left + (index * width) as u32, tile.top, tile.matrix], place);
    });
}

#[inline(always)]
fn write_patches<T, O: Pod + Output<T, Sum = f32>, const TILING: usize>(
    writer: Writer<O, f32>,
    tile: Tile,
    sums: &[f32; MAX_SUMS],
) {
    let count = const { TILINGS[TILING].cols / PATCH_COLS };
    // All of a lane's places are at constant distances from its first.
    let (row, col) = place_of_sum(writer.warp.lane, 0);
    let own = writer.staging.skip(row * PATCH_PITCH + col);
    writer.write_patches::<T>(
        tile.matrix,
        count,
        #[inline(always)]
        |patch| {
            unroll!(index in 0..TILINGS[TILING].cols / PATCH_COLS => {
                if index == patch {
                    unroll!(i in 0..PATCH_COLS / 2 => {
                        let (row, col) = place_of_sum(0, i);
                        own.set(row * PATCH_PITCH + col, sums[index * PATCH_COLS / 2 + i]);
                    });
                }
            });
            (tile.top as usize, tile.left as usize + patch * PATCH_COLS)
        },
    );
}
