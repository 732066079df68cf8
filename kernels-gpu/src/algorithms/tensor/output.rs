//! Takes a warp's sums to `c` through shared memory, so that it writes whole rows.

use super::TILINGS;
use crate::fragment::sealed::Narrow;
use crate::hardware::{Core, tiled::STORED_ROWS, unroll::rolled};
use crate::matmul::Product;
use crate::{Number, Out, Pod, Shared, WARP_SIZE, Warp, unroll};

/// An element of `c` in a product of `T`s. A `u16` has the format of `T`.
pub trait Output<T>: Pod {
    /// The type of the sums.
    type Sum: Number;
    /// Two neighbours, as one store writes them.
    type Pair: Pod;
    /// Its value.
    fn to_sum(self, core: Core) -> Self::Sum;
    /// The nearest to `sum`.
    fn from_sum(core: Core, sum: Self::Sum) -> Self;
    /// The nearest to both `sums`.
    fn pair(core: Core, sums: [Self::Sum; 2]) -> Self::Pair;
}

impl<T: Narrow> Output<T> for u16 {
    type Sum = f32;
    type Pair = u32;

    #[inline(always)]
    fn to_sum(self, core: Core) -> f32 {
        core.widen(T::HALF, self)
    }

    #[inline(always)]
    fn from_sum(core: Core, sum: f32) -> u16 {
        core.narrow_pair(T::HALF, [sum, 0.0]) as u16
    }

    #[inline(always)]
    fn pair(core: Core, sums: [f32; 2]) -> u32 {
        core.narrow_pair(T::HALF, sums)
    }
}

macro_rules! unrounded {
    ($($sum:ty, $pair:ty;)*) => {$(
        impl<T> Output<T> for $sum {
            type Sum = $sum;
            type Pair = $pair;

            #[inline(always)]
            fn to_sum(self, _: Core) -> $sum {
                self
            }

            #[inline(always)]
            fn from_sum(_: Core, sum: $sum) -> $sum {
                sum
            }

            #[inline(always)]
            fn pair(_: Core, sums: [$sum; 2]) -> $pair {
                bytemuck::cast(sums)
            }
        }
    )*};
}

unrounded! { f32, u64; f64, [f64; 2]; }

/// A patch has [`STORED_ROWS`] rows, and a column for each lane.
pub const PATCH_COLS: usize = WARP_SIZE;
/// From one of its rows to the next. The gap puts a warp's writes in different banks.
pub const PATCH_PITCH: usize = PATCH_COLS + 8;

/// Fails every thread at once unless `c` holds the product. One that failed later would leave the
/// others waiting at their barriers.
#[inline(always)]
pub fn check_room<O: Pod>(product: &Product, c: Out<O>) {
    let matrices = product.batches * product.pieces;
    c.checked(
        product
            .c
            .offset(matrices - 1, product.rows - 1, product.cols - 1),
    );
}

/// One warp's way to `c`.
#[derive(Clone, Copy)]
pub struct Writer<'a, O, S> {
    pub warp: Warp<'a>,
    /// The warp's own.
    pub staging: Shared<'a, S>,
    product: &'a Product,
    c: Out<'a, O>,
}

impl<'a, O: Pod, S: Number> Writer<'a, O, S> {
    #[inline(always)]
    pub fn new<const TILING: usize>(
        warp: Warp<'a>,
        product: &'a Product,
        c: Out<'a, O>,
        staging: Shared<'a, S>,
    ) -> Self {
        let len = const { TILINGS[TILING].staging_len::<S>() / TILINGS[TILING].warps() };
        Self {
            warp,
            staging: staging.slice(warp.index * len, len),
            product,
            c,
        }
    }

    /// Writes `count` patches to a `matrix` of any layout. `stage(patch)` puts one in the staging memory,
    /// and gives its first row and column.
    #[inline(always)]
    pub fn write_patches<T>(
        self,
        matrix: u32,
        count: usize,
        mut stage: impl FnMut(usize) -> (usize, usize),
    ) where
        O: Output<T, Sum = S>,
    {
        rolled(
            count,
            #[inline(always)]
            |patch| {
                let (top, left) = stage(patch);
                self.warp.sync();
                let (product, col) = (self.product, left + self.warp.lane);
                if top < product.rows && col < product.cols {
                    self.write_column(
                        product.c.offset(matrix as usize, top, col),
                        product.rows - top,
                    );
                }
                self.warp.sync();
            },
        );
    }

    /// Writes the lane's column of the patch from element `start` down, for at most so many `rows`.
    #[inline(always)]
    fn write_column<T>(self, start: usize, rows: usize)
    where
        O: Output<T, Sum = S>,
    {
        let (core, product) = (self.warp.core, self.product);
        // Rows past the edge stand for the last one, so that nothing here branches.
        let last = (rows - 1).min(STORED_ROWS - 1) as u32;
        let mut old = [O::zeroed(); STORED_ROWS];
        let index = |row: usize| start + (row as u32).min(last) as usize * product.c.row;
        if product.beta != 0.0 {
            unroll!(row in 0..STORED_ROWS => { old[row] = self.c.get(index(row)) });
        }
        let mut new = [O::zeroed(); STORED_ROWS];
        unroll!(row in 0..STORED_ROWS => {
            let sum = self.staging.get(row * PATCH_PITCH + self.warp.lane);
            new[row] = O::from_sum(core, product.scaled(sum, || old[row].to_sum(core)));
        });
        // The last row's own value is written last.
        unroll!(i in 0..STORED_ROWS => {
            let row = STORED_ROWS - 1 - i;
            self.c.set(index(row), new[row]);
        });
    }
}
