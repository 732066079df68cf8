//! Memory that someone else owns, with no copy.

use super::buffer::Buffer;
use crate::runtime::{allocation::Allocation, device::Device};
use crate::{Error, Pod, Result};

impl Device {
    /// Uses `len` elements at a `CUdeviceptr`. Dropping the result waits for our work on them,
    /// and frees nothing. A graph that recorded it cannot be replayed after that.
    ///
    /// # Safety
    /// The memory must belong to this device's context and outlive the result and our work on it.
    /// Meanwhile other code, and other buffers over the same memory, must not use it while we
    /// write it, nor write it while we read it.
    pub unsafe fn buffer_from_raw<T: Pod>(&self, address: u64, len: usize) -> Result<Buffer<T>> {
        self.as_gpu()?;
        if !address.is_multiple_of(align_of::<T>() as u64) {
            return Err(Error::invalid(format!(
                "{address:#x} is not aligned to {} bytes",
                align_of::<T>()
            )));
        }
        Ok(Buffer::new(Allocation::foreign(self, address), len))
    }
}
