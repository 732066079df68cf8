//! The stages that pass between the thread that copies and the warps that multiply.
//!
//! Each has two barriers. `full` ends a phase when the stage's copies have landed, and `free` when
//! every warp of the cluster has finished with them.

use super::tiles::{self, Tile};
use super::{TILINGS, Tiling};
use crate::matmul::Product;
use crate::simt::hopper::{Barrier, Mapped, side, slab_len};
use crate::view::ReadOnlyMemory;
use crate::{Pod, Shared, Thread, Warp, unroll};

/// How a block with two groups that multiply divides the 168 registers that each thread starts with.
const COPYING_REGISTERS: usize = 24;
const MULTIPLYING_REGISTERS: usize = 240;

/// Whether the rows of the slabs of `a`, and of `b`, run across `inner` and not along it.
#[inline(always)]
pub fn runs_across(product: &Product) -> [bool; 2] {
    [product.a.col != 1, product.b.col == 1]
}

/// A thread's place in the ring.
pub struct Ring<'a, T, const TILING: usize> {
    pub thread: &'a Thread<'a>,
    pub warp: Warp<'a>,
    slabs: Shared<'a, T>,
    barriers: Shared<'a, u64>,
    stage: u32,
    /// That of the number of laps so far.
    parity: u32,
}

/// A stage whose copies have landed.
#[derive(Clone, Copy)]
pub struct Stage<'a, T> {
    pub a: Shared<'a, T>,
    pub b: Shared<'a, T>,
    pub number: u32,
}

impl<'a, T: Pod, const TILING: usize> Ring<'a, T, TILING> {
    const TILE: Tiling = TILINGS[TILING];

    #[inline(always)]
    pub fn new(thread: &'a Thread<'a>, slabs: Shared<'a, T>, barriers: Shared<'a, u64>) -> Self {
        let mut warp = thread.warp();
        // The shuffle tells ptxas that all lanes agree, so it keeps what follows from this in one register.
        warp.index = warp.shuffle(warp.index as u32, 0) as usize;
        Self {
            thread,
            warp,
            slabs,
            barriers,
            stage: 0,
            parity: 0,
        }
    }

    /// Runs the block: one thread copies the `factors`, and the first warps call `multiply`.
    #[inline(always)]
    pub fn run(
        mut self,
        product: &Product,
        factors: [Mapped<T, ReadOnlyMemory>; 2],
        multiply: impl FnOnce(&mut Self),
    ) {
        let (thread, rank) = (self.thread, self.thread.thread_idx().x);
        if rank < Self::TILE.stages {
            factors.into_iter().for_each(Mapped::prefetch);
            self.full(rank as u32).init(1);
            self.free(rank as u32)
                .init(Self::TILE.warps() * Self::TILE.cluster);
            thread.core.fence_background();
        }
        match Self::TILE.cluster {
            1 => thread.sync_threads(),
            _ => thread.core.sync_cluster(),
        }
        if self.warp.index < Self::TILE.warps() {
            if Self::TILE.groups > 1 {
                thread.core.set_registers::<MULTIPLYING_REGISTERS>(true);
            }
            // A second shuffle hides the test above, so that LLVM keeps the bound that removes the checks.
            self.warp.index =
                self.warp.shuffle(self.warp.index as u32, 0) as usize % Self::TILE.warps();
            multiply(&mut self);
            return;
        }
        if Self::TILE.groups > 1 {
            thread.core.set_registers::<COPYING_REGISTERS>(false);
        }
        if self.warp.index == Self::TILE.warps() && thread.core.elect() {
            tiles::for_each(
                thread,
                Self::TILE,
                product,
                #[inline(always)]
                |tile| self.copy(product, factors, tile),
            );
            if Self::TILE.cluster > 1 {
                self.wait_for_cluster();
            }
        }
    }

    /// Fills a stage for each step of the `tile`. Each block of a cluster copies its share of `b` for all.
    #[inline(always)]
    fn copy(&mut self, product: &Product, [a, b]: [Mapped<T, ReadOnlyMemory>; 2], tile: Tile) {
        let [a_across, b_across] = runs_across(product);
        let share = Self::TILE.cols / side::<T>() / Self::TILE.cluster;
        let first = self.thread.block_idx().x % Self::TILE.cluster * share;
        let mut k = tile.start;
        while k < tile.start + tile.len {
            let (stage, full) = (self.current(), self.full(self.stage));
            let corner = |across: bool, edge: u32, slab: usize, batch_stride: usize| {
                let edge = edge + (slab * side::<T>()) as u32;
                let matrix = if batch_stride == 0 { 0 } else { tile.batch };
                if across {
                    [edge, k, matrix]
                } else {
                    [k, edge, matrix]
                }
            };
            self.free(self.stage).wait(self.parity ^ 1);
            full.expect(Self::TILE.stage_len::<T>() * size_of::<T>());
            unroll!(i in 0..Self::TILE.rows / side::<T>() => {
                a.load::<1>(corner(a_across, tile.top, i, product.a.batch), slab(stage.a, i), full);
            });
            unroll!(i in 0..Self::TILE.cols / side::<T>() / Self::TILE.cluster => {
                let corner = corner(b_across, tile.left, first + i, product.b.batch);
                match Self::TILE.cluster {
                    1 => b.load::<1>(corner, slab(stage.b, i), full),
                    _ => b.load::<2>(corner, slab(stage.b, first + i), full),
                }
            });
            self.advance();
            k += side::<T>() as u32;
        }
    }

    /// A block must stay until the others of its cluster have arrived at its barriers for the last time.
    #[inline(always)]
    fn wait_for_cluster(&mut self) {
        for _ in 0..Self::TILE.stages {
            self.free(self.stage).wait(self.parity ^ 1);
            self.advance();
        }
    }

    /// Waits for the next stage.
    #[inline(always)]
    #[track_caller]
    pub fn take(&mut self) -> Stage<'a, T> {
        let stage = self.current();
        self.full(self.stage).wait(self.parity);
        self.advance();
        stage
    }

    /// Says that the whole warp has finished with the stage of this `number`.
    #[inline(always)]
    #[track_caller]
    pub fn release(&self, number: u32) {
        match Self::TILE.cluster {
            1 => self.free(number).arrive::<1>(self.warp),
            _ => self.free(number).arrive::<2>(self.warp),
        }
    }

    #[inline(always)]
    fn current(&self) -> Stage<'a, T> {
        let (len, a_len) = (Self::TILE.stage_len::<T>(), Self::TILE.rows * side::<T>());
        let slabs = self.slabs.slice(Self::index(self.stage) * len, len);
        Stage {
            a: slabs.slice(0, a_len),
            b: slabs.skip(a_len),
            number: self.stage,
        }
    }

    #[inline(always)]
    fn advance(&mut self) {
        self.stage += 1;
        if self.stage == Self::TILE.stages as u32 {
            (self.stage, self.parity) = (0, self.parity ^ 1);
        }
    }

    #[inline(always)]
    fn full(&self, stage: u32) -> Barrier<'a> {
        Barrier::at(self.barriers, Self::index(stage))
    }

    #[inline(always)]
    fn free(&self, stage: u32) -> Barrier<'a> {
        Barrier::at(self.barriers, Self::TILE.stages + Self::index(stage))
    }

    /// The `min` changes nothing, but removes the checks.
    #[inline(always)]
    fn index(stage: u32) -> usize {
        stage.min(Self::TILE.stages as u32 - 1) as usize
    }
}

/// One of `slabs`.
#[inline(always)]
pub fn slab<T: Pod>(slabs: Shared<T>, index: usize) -> Shared<T> {
    slabs.slice(index * slab_len::<T>(), slab_len::<T>())
}
