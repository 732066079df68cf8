//! The kernels for one product of row-major matrices with no gaps, whose layout is a constant.

use super::panel::Panel;
use super::product::{Format, Product, Strides};
use super::tile::Tile;
use super::tiling::TILINGS;
use super::unit::Unit;
use crate::{In, Number, Out, Packet, Shared, Thread, kernel};

macro_rules! kernels {
    ($($name:ident: $type:tt in $unit:ty, $tilings:tt;)*) => {$(
        #[kernel(
            T = [$type],
            TILING = $tilings,
            block = TILINGS[TILING].threads(),
            min_blocks = TILINGS[TILING].min_blocks
        )]
        pub(super) fn $name<T: Number, const TILING: usize>(
            thread: &Thread,
            a: In<T>,
            b: In<T>,
            rows: usize,
            inner: usize,
            cols: usize,
            c: Out<T>,
            #[shared(2 * Panel::stage_len::<$unit>(TILING, true))] stages: Shared<T>,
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
fn multiply<T: Number, U: Unit<Sum = T>, const TILING: usize>(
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
    let rows_of = |row| Strides {
        batch: 0,
        row,
        col: 1,
    };
    let format = if size_of::<T>() == 8 {
        Format::F64
    } else {
        Format::F32
    };
    let product = Product {
        a: rows_of(inner),
        b: rows_of(cols),
        c: rows_of(cols),
        ..Product::dense(format, (rows, inner, cols))
    };
    let tile = Tile::at(
        thread.block_idx().x as u32,
        const { TILINGS[TILING] },
        &product,
    );
    let mut sums = tile.sums::<U, TILING, true>(thread, &product, (a.cast(), b.cast()), stages);
    sums.store_units(&product, c.cast(), tile.corner);
}
