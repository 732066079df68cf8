//! One thread's place in a launch.

use crate::hardware::Core;
use crate::{Block, Dim3, Number, Warp};
use core::ffi::CStr;

/// The running thread: the first parameter of every kernel.
pub struct Thread<'a> {
    pub(crate) core: Core<'a>,
    /// The `block` of `#[kernel]`, which every launch obeys, or 0. It turns sizes into constants.
    pub(crate) fixed_block: usize,
}

impl<'a> Thread<'a> {
    /// The running thread, inside a GPU kernel that was not made by [`kernel`](crate::kernel).
    /// There a failed check traps, as a panic does.
    ///
    /// # Panics
    /// When it is not running on a GPU.
    #[inline(always)]
    pub fn current() -> Self {
        Self {
            core: Core::foreign(),
            fixed_block: 0,
        }
    }

    /// `threadIdx`: the thread's position in its block.
    #[inline(always)]
    pub fn thread_idx(&self) -> Dim3 {
        let position = self.core.thread_idx();
        if self.fixed_block == 0 {
            return position;
        }
        // SAFETY: the driver and the emulator refuse any other block for this kernel.
        unsafe { core::hint::assert_unchecked(position.x < self.fixed_block) };
        Dim3::new(position.x, 0, 0)
    }

    /// `blockIdx`: the block's position in the grid.
    #[inline(always)]
    pub fn block_idx(&self) -> Dim3 {
        self.core.block_idx()
    }

    /// `blockDim`: the threads in a block.
    #[inline(always)]
    pub fn block_dim(&self) -> Dim3 {
        match self.fixed_block {
            0 => self.core.block_dim(),
            threads => Dim3::new(threads, 1, 1),
        }
    }

    /// `gridDim`: the blocks in the grid.
    #[inline(always)]
    pub fn grid_dim(&self) -> Dim3 {
        self.core.grid_dim()
    }

    /// `blockIdx.x * blockDim.x + threadIdx.x`, in 64 bits.
    #[inline(always)]
    pub fn global_index(&self) -> usize {
        self.global_position().x
    }

    /// `blockIdx * blockDim + threadIdx` in each dimension.
    #[inline(always)]
    pub fn global_position(&self) -> Dim3 {
        let (block, size, thread) = (self.block_idx(), self.block_dim(), self.thread_idx());
        Dim3::new(
            block.x * size.x + thread.x,
            block.y * size.y + thread.y,
            block.z * size.z + thread.z,
        )
    }

    /// `gridDim * blockDim` in each dimension: the step of a grid-stride loop.
    #[inline(always)]
    pub fn grid_stride(&self) -> Dim3 {
        let (grid, block) = (self.grid_dim(), self.block_dim());
        Dim3::new(grid.x * block.x, grid.y * block.y, grid.z * block.z)
    }

    /// The thread's block, for reductions and scans across it.
    #[inline(always)]
    pub fn block(&self) -> Block<'a> {
        let (size, thread) = (self.block_dim(), self.thread_idx());
        let rank = (thread.z * size.y + thread.y) * size.x + thread.x;
        Block::new(self.core, rank, size.x * size.y * size.z)
    }

    /// The thread's warp, for shuffles, votes, reductions and scans across it.
    #[inline(always)]
    pub fn warp(&self) -> Warp<'a> {
        self.block().warp()
    }

    /// `__syncthreads()`: waits for the whole block, and makes its writes visible to it.
    #[inline(always)]
    #[track_caller]
    pub fn sync_threads(&self) {
        self.core.sync_threads();
    }

    /// `__threadfence()`: an acquire and release fence across the GPU.
    #[inline(always)]
    #[track_caller]
    pub fn fence(&self) {
        self.core.fence();
    }

    /// Calls `poll` until it yields a value. Unlike a bare loop, this gives up if another thread
    /// has failed the launch, and it lets the other lanes of the warp run meanwhile.
    #[inline(always)]
    #[track_caller]
    pub fn wait_for<R>(&self, mut poll: impl FnMut() -> Option<R>) -> R {
        let mut rounds = 0u32;
        loop {
            if let Some(value) = poll() {
                return value;
            }
            rounds = rounds.wrapping_add(1);
            self.core.pause(rounds);
        }
    }

    /// Prints `block (x, y, z) thread (x, y, z): label = value` to standard output. A GPU's lines
    /// appear when the stream is next synchronised.
    #[inline(always)]
    pub fn print<T: Number>(&self, label: &CStr, value: T) {
        self.core.print(label, T::TYPE, value.to_word());
    }
}
