//! What an emulator provides to run a kernel. Not public API.

use super::Dim3;
pub use super::{Background, Space};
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

/// What tells a thread that an access in the background is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signal {
    /// The wait for the group that the access is in.
    Group(Background),
    /// The end of the phase of the barrier at this shared address, to which its bytes count.
    Barrier(u64),
}

/// One emulated thread. The blocks of a cluster have one shared memory, in which each has a part.
pub trait Machine {
    /// `threadIdx`.
    fn thread_idx(&self) -> Dim3;
    /// `blockIdx`.
    fn block_idx(&self) -> Dim3;
    /// `blockDim`.
    fn block_dim(&self) -> Dim3;
    /// `gridDim`.
    fn grid_dim(&self) -> Dim3;

    /// Where the shared memory of this block of the cluster starts, or that of the thread's own.
    fn shared_base(&self, block: Option<usize>) -> u64;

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

    /// A read of shared memory that may take place at any time until the wait for its group.
    fn load_in_background(&self, work: Background, access: Access, into: &mut [u8]);
    /// A write to shared memory that may take place at any time until its `signal`.
    fn store_in_background(&self, signal: Signal, access: Access, from: &[u8]);
    /// Ends a group of the thread's `work`.
    fn commit(&self, work: Background);
    /// Waits for all but the latest `pending` groups of `work`.
    fn wait_for_groups(&self, work: Background, pending: usize);

    /// Makes a shared `u64` a barrier whose phases end after so many `arrivals`.
    fn barrier_init(&self, barrier: Access, arrivals: usize);
    /// Arrives, and has the phase wait for `bytes` of copies as well.
    fn barrier_arrive(&self, barrier: Access, bytes: usize);
    /// Waits for the end of the latest phase of this `parity`.
    fn barrier_wait(&self, barrier: Access, parity: u32);

    /// Waits for the block, and for the others of its cluster.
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
