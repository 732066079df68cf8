//! Working on a context and a stream that someone else owns.

use super::{device::Device, stream::Stream};
use crate::backend::Recorder;
use crate::backend::gpu::{self, Gpu};
use crate::{Error, Result};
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
    /// The per-thread handle is refused, and so is any work while other code captures the stream.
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

    pub(crate) fn as_gpu(&self) -> Result<&Gpu> {
        let backend: &dyn Any = &*self.state().backend;
        backend
            .downcast_ref()
            .ok_or_else(|| Error::invalid("the emulator cannot use a GPU's stream or memory"))
    }
}

impl Stream {
    /// The `CUstream`, for other libraries. `None` on the emulator.
    ///
    /// A [capture](Self::capture) cannot see their work, and so fails if this is called within it.
    pub fn as_raw(&self) -> Option<*mut c_void> {
        if let Some(recording) = &mut *self.recording.borrow_mut() {
            recording.flaw = Some(Recorder::refusal("work on the raw stream"));
        }
        let queue: &dyn Any = &*self.queue;
        queue
            .downcast_ref::<gpu::GpuQueue>()
            .map(|queue| queue.share().cast())
    }
}
