//! What an emulator provides to run a kernel. Not public API.

use super::Dim3;
pub use super::Space;
use core::{fmt, panic::Location, sync::atomic::Ordering};

/// The source line of an operation.
pub type Site = &'static Location<'static>;

/// A memory operation.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// Which memory.
    pub space: Space,
    /// The parameter's `RawView::start`, or the shared array's offset, plus a byte offset.
    pub address: u64,
    /// Where in the source.
    pub site: Site,
}

/// An instruction at which the lanes of a warp meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WarpOp {
    /// `__syncwarp`, the only one that orders memory.
    Sync,
    /// A shuffle.
    Shuffle,
    /// A ballot or a match.
    Vote,
}

/// One emulated thread.
pub trait Machine {
    /// `threadIdx`.
    fn thread_idx(&self) -> Dim3;
    /// `blockIdx`.
    fn block_idx(&self) -> Dim3;
    /// `blockDim`.
    fn block_dim(&self) -> Dim3;
    /// `gridDim`.
    fn grid_dim(&self) -> Dim3;

    /// The bytes of the entry's parameter `index`.
    fn argument(&self, index: usize) -> &[u8];

    /// A plain read of any size.
    fn load(&self, access: Access, into: &mut [u8]);
    /// A read of global memory that only this thread uses, and that may never have been written.
    fn peek(&self, address: u64, into: &mut [u8]);
    /// The bytes of the `In` argument that starts at `address`, aligned to 16.
    fn input(&self, address: u64) -> &[u8];
    /// A plain write of any size.
    fn store(&self, access: Access, from: &[u8]);
    /// An atomic read of 4 or 8 aligned `bytes`.
    fn atomic_load(&self, access: Access, bytes: usize, order: Ordering) -> u64;
    /// An atomic write of 4 or 8 aligned `bytes`.
    fn atomic_store(&self, access: Access, bytes: usize, order: Ordering, value: u64);
    /// Atomically replaces 4 or 8 aligned `bytes` with `update(old)`, and returns `old`.
    fn atomic_update(
        &self,
        access: Access,
        bytes: usize,
        order: Ordering,
        update: &dyn Fn(u64) -> u64,
    ) -> u64;
    /// An acquire and release fence across the device.
    fn fence(&self, site: Site);

    /// Waits for the block.
    fn sync_threads(&self, site: Site);
    /// Waits for every lane of the warp, and returns the `value` of each (0 for lanes past its end).
    fn meet_warp(&self, op: WarpOp, value: u64, site: Site) -> [u64; 32];
    /// The thread has polled in vain, and cannot go on until another one writes.
    fn pause(&self, site: Site);

    /// The thread used `index` in a view of `len` elements that starts at `view.address`.
    fn out_of_bounds(&self, view: Access, index: usize, len: usize) -> !;
    /// Prints a line.
    fn print(&self, line: fmt::Arguments<'_>);
}
