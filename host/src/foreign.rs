//! Working on a context, stream and memory that someone else owns, with no copy.

use crate::allocation::Allocation;
use crate::backend::gpu::{self, Gpu};
use crate::{Buffer, Device, Error, Pod, Result, Stream};
use std::{any::Any, ffi::c_void};

impl Device {
    /// The GPU behind a `CUcontext`. A primary context, which is what cust, cudarc and the CUDA
    /// runtime use by default, is already shared with [`Device::gpu`].
    ///
    /// # Safety
    /// The context must be valid, and outlive the device and everything made from it.
    pub unsafe fn from_raw_context(context: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        Ok(Self::new(unsafe { gpu::adopt(context.cast())? }, None))
    }

    /// Queues work on a `CUstream`, which stays its owner's to destroy. Null is the default stream.
    ///
    /// # Safety
    /// The stream must belong to this device's context, and outlive the result and every buffer
    /// and event used with it.
    pub unsafe fn stream_from_raw(&self, stream: *mut c_void) -> Result<Stream> {
        // SAFETY: the caller's promise.
        Ok(Stream::new(self.clone(), unsafe {
            self.as_gpu()?.adopt_stream(stream.cast())?
        }))
    }

    /// Uses `len` elements at a `CUdeviceptr`. Dropping the result waits for our work on them,
    /// and frees nothing.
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
        Ok(Buffer::new(Allocation::borrowed(self, address), len))
    }

    fn as_gpu(&self) -> Result<&Gpu> {
        let backend: &dyn Any = &*self.0.backend;
        backend
            .downcast_ref()
            .ok_or_else(|| Error::invalid("the emulator cannot use a GPU's stream or memory"))
    }
}

impl Stream {
    /// The `CUstream`, for other libraries. `None` on the emulator.
    pub fn as_raw(&self) -> Option<*mut c_void> {
        let queue: &dyn Any = &*self.state.queue;
        queue
            .downcast_ref::<gpu::GpuQueue>()
            .map(|queue| queue.as_raw().cast())
    }
}
