//! A block's tile in registers. Each warp holds a contiguous part of it, as rows of 32 elements.

use super::{Size, has_values, tiling};
use crate::view::{Readable, View};
use crate::{Out, Pod, Shared, Thread, WARP_SIZE, unroll};
use core::marker::PhantomData;

/// The most rows of any tiling. Those that a tiling leaves unused take no registers.
const MAX_ROWS: usize = 32;
/// Rows are used or skipped in groups, so that those of a group overlap in time.
const GROUP: usize = 4;

/// A thread's element of each row.
pub(super) type Column<T> = [T; MAX_ROWS];

/// A thread's number of `BYTES` for each row, packed to save registers.
pub(super) struct Packed<const BYTES: usize>([u32; MAX_ROWS / 2]);

impl<const BYTES: usize> Packed<BYTES> {
    pub const ZERO: Self = Self([0; MAX_ROWS / 2]);
    const PER_WORD: usize = 4 / BYTES;

    #[inline(always)]
    pub fn get(&self, row: usize) -> u32 {
        let shifted = self.0[row / Self::PER_WORD] >> (row % Self::PER_WORD * 8 * BYTES);
        shifted & ((1 << (8 * BYTES)) - 1)
    }

    #[inline(always)]
    pub fn set(&mut self, thread: &Thread, row: usize, value: u32) {
        let word = &mut self.0[row / Self::PER_WORD];
        *word = thread
            .core
            .with_field::<BYTES>(*word, row % Self::PER_WORD, value);
    }
}

/// The rows in use of a tile of size `S`, for keys of `K` and values of `V`.
pub(super) struct Rows<K, V, S> {
    count: usize,
    /// The thread's element of its first row.
    first: usize,
    tiling: PhantomData<(K, V, S)>,
}

impl<K, V, S: Size> Rows<K, V, S> {
    const MAX: usize = tiling::<K, V, S>().rows;

    /// All of them.
    #[inline(always)]
    pub fn all(thread: &Thread) -> Self {
        Self::new(thread, tiling::<K, V, S>().keys())
    }

    /// Enough for `len` elements.
    #[inline(always)]
    pub fn covering(thread: &Thread, len: usize) -> Self {
        // This changes nothing, but lets rust-cuda drop the bounds check in `load`. With that in a
        // loop, ptxas allows for divergent warps and runs out of predicates on sm_90.
        let most = tiling::<K, V, S>().keys() - (Self::MAX - 1) * WARP_SIZE - 1;
        let mut rows = Self::new(thread, len);
        rows.first = rows.first.min(most);
        rows
    }

    #[inline(always)]
    fn new(thread: &Thread, len: usize) -> Self {
        let groups = len.div_ceil(thread.block_dim().x * GROUP);
        let (count, warp) = (Self::MAX.min(groups * GROUP), thread.warp());
        Self {
            count,
            first: warp.index() * count * WARP_SIZE + warp.lane(),
            tiling: PhantomData,
        }
    }

    /// Calls `visit` with the number of each, as a constant.
    #[inline(always)]
    pub fn each(&self, mut visit: impl FnMut(usize)) {
        unroll!(group in 0..Self::MAX.div_ceil(GROUP) => {
            if group * GROUP < self.count {
                unroll!(k in 0..GROUP => {
                    if group * GROUP + k < Self::MAX {
                        visit(group * GROUP + k);
                    }
                });
            }
        });
    }

    /// Reads the keys or values of the tile at the start of `rest`, with `fill` past its end.
    #[inline(always)]
    pub fn load<T: Pod>(&self, rest: View<T, impl Readable>, fill: T) -> Column<T> {
        let (mut column, own) = ([fill; MAX_ROWS], rest.skip(self.first));
        if !has_values::<T>() {
            return column;
        }
        if rest.len() >= tiling::<K, V, S>().keys() {
            let tile = rest.slice(0, tiling::<K, V, S>().keys());
            let own = tile.slice(self.first, (Self::MAX - 1) * WARP_SIZE + 1);
            self.each(
                #[inline(always)]
                |row| column[row] = own.get(row * WARP_SIZE),
            );
        } else {
            self.each(
                #[inline(always)]
                |row| column[row] = own.get_or(row * WARP_SIZE, fill),
            );
        }
        column
    }

    /// Writes keys or values to the tile at the start of `rest`, as far as that goes.
    #[inline(always)]
    pub fn store<T: Pod>(&self, rest: Out<T>, column: &Column<T>) {
        let own = rest.skip(self.first);
        self.each(
            #[inline(always)]
            |row| {
                if has_values::<T>() && row * WARP_SIZE < own.len() {
                    own.set(row * WARP_SIZE, column[row]);
                }
            },
        );
    }

    /// Writes `values` to their keys' `places` in `tile`.
    #[inline(always)]
    pub fn place<T: Pod>(&self, tile: Shared<T>, places: &Packed<2>, values: &Column<T>) {
        if has_values::<T>() {
            self.each(
                #[inline(always)]
                |row| tile.set_clamped(places.get(row), values[row]),
            );
        }
    }
}
