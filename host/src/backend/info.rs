//! What a device is, and its limits.

use kernels_gpu::{Dim3, entry::Target};

/// A device's name and limits. The emulator has the launch limits of a recent GPU.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The product's name, or `CPU emulator`.
    pub name: String,
    /// The GPU's compute capability. `None` on the emulator.
    pub compute_capability: Option<(u32, u32)>,
    /// The newest CUDA version that the driver supports. `None` on the emulator.
    pub driver_version: Option<(u32, u32)>,
    /// Multiprocessors, or the emulator's CPU cores.
    pub multiprocessors: usize,
    /// The device's memory in bytes.
    pub memory_bytes: usize,
    /// The L2 cache in bytes. 0 on the emulator.
    pub l2_bytes: usize,
    /// The most shared memory that a block can have, in bytes.
    pub max_shared_bytes: usize,
    /// The most threads in a block.
    pub max_block_threads: usize,
    /// The largest block in each dimension.
    pub max_block: Dim3,
    /// The largest grid in each dimension.
    pub max_grid: Dim3,
    /// The last target that it runs. An emulator that stands for no GPU has none, and runs them all.
    pub(crate) target: Option<Target>,
}

impl DeviceInfo {
    pub(crate) fn runs(&self, target: Target) -> bool {
        self.target.is_none_or(|own| own.runs(target))
    }
}

/// Turing, the `sm_75` that the PTX is built for.
#[cfg(any(feature = "gpu", feature = "cli"))]
pub(crate) const OLDEST_GPU: (u32, u32) = (7, 5);
