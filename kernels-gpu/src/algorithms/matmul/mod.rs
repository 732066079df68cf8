//! `c = a × b` for row-major `f32` and `f64` matrices. [`Variant::best`] picks the kernel.
//!
//! A block sums one tile of `c` in registers. It walks along `inner` with tiles of `a` and `b` in
//! shared memory, and loads the next pair while it multiplies this one. Every element is one chain
//! of fused multiply-adds in the order of `inner`, so all variants give the same bits.

mod load;
mod product;
mod sums;
mod tiling;
mod unit;
#[cfg(not(target_arch = "nvptx64"))]
mod variant;

#[doc(hidden)]
pub use product::{Format, Product, Strides};
#[cfg(not(target_arch = "nvptx64"))]
pub use variant::Variant;

use crate::{In, Number, Out, Packet, Shared, Thread, kernel};
use load::{LoadA, LoadB};
use sums::Sums;
use tiling::{TILINGS, Tiling};
use unit::Unit;

/// Blocks go down this many tiles before they go across, so that they meet in the L2 cache.
const BAND: u32 = 16;

macro_rules! kernels {
    ($($name:ident: $type:tt in $unit:ty, $tilings:tt;)*) => {$(
        #[kernel(
            T = [$type],
            TILING = $tilings,
            block = TILINGS[TILING].threads(),
            min_blocks = TILINGS[TILING].min_blocks
        )]
        fn $name<T: Number, const TILING: usize>(
            thread: &Thread,
            a: In<T>,
            b: In<T>,
            rows: usize,
            inner: usize,
            cols: usize,
            c: Out<T>,
            #[shared(2 * TILINGS[TILING].stage_len::<T, $unit>())] stages: Shared<T>,
        ) {
            multiply::<T, $unit, TILING>(thread, a, b, (rows, inner, cols), c, stages);
        }
    )*};
}

kernels! {
    matmul_packets: f32 in Packet<T>, [0, 1, 2, 3];
    matmul_elements: f32 in T, [0, 1, 2, 3, 4, 5];
    matmul_doubles: f64 in T, [6, 7, 8];
}

#[inline(always)]
fn multiply<T: Number, U: Unit<T>, const TILING: usize>(
    thread: &Thread,
    a: In<T>,
    b: In<T>,
    (rows, inner, cols): (usize, usize, usize),
    c: Out<T>,
    stages: Shared<T>,
) {
    assert!(rows > 0 && inner > 0 && cols > 0, "a matrix is empty");
    assert!(
        (inner | cols).is_multiple_of(U::LEN),
        "rows are not whole packets"
    );
    let (a, b) = (a.slice(0, rows * inner), b.slice(0, inner * cols));

    let rank = thread.thread_idx().x;
    let (top, left) = corner(thread, const { TILINGS[TILING] }, rows, cols);
    let mut a = LoadA::<T, U, TILING>::new(rank, a.cast(), top, rows, inner);
    let mut b = LoadB::<T, U, TILING>::new(rank, b.cast(), left, inner, cols);
    let mut sums = Sums::<T, U, TILING>::new(rank);

    let a_len = const { TILINGS[TILING].a_len::<T, U>() };
    let stage_len = const { TILINGS[TILING].stage_len::<T, U>() };
    let (mut step, mut more) = (0, true);
    while more {
        // Two stages take turns, so one barrier a step is enough.
        let stage = stages.slice(step % 2 * stage_len, stage_len);
        let (a_tile, b_tile) = (stage.slice(0, a_len), stage.skip(a_len));
        a.store(a_tile);
        b.store(b_tile);
        thread.sync_threads();
        a.advance();
        more = b.advance();
        sums.add_product(a_tile, b_tile);
        step += 1;
    }
    sums.store(c.cast(), (top, left), rows, cols);
}

/// The first row and column of the block's tile.
#[inline(always)]
fn corner(thread: &Thread, tile: Tiling, rows: usize, cols: usize) -> (usize, usize) {
    let (down, across) = (
        rows.div_ceil(tile.rows) as u32,
        cols.div_ceil(tile.cols) as u32,
    );
    let (block, band_len) = (
        thread.block_idx().x as u32,
        across.saturating_mul(BAND).max(1),
    );
    let (first, rest) = (block / band_len * BAND, block % band_len);
    let height = down.wrapping_sub(first).clamp(1, BAND);
    (
        (first + rest % height) as usize * tile.rows,
        (rest / height) as usize * tile.cols,
    )
}
