//! A GPU as a device, through cust, and through the driver itself for what cust lacks.

mod context;
mod discover;
mod event;
mod failure;
mod graph;
mod hopper;
mod module;
mod queue;
mod rewrite;
mod streams;
mod tensor_map;

pub use discover::{adopt, list, open};
pub use queue::GpuQueue;

use super::{Backend, DeviceInfo, Queue};
use crate::Result;
use context::Context;
use cust::error::{CudaError, CudaResult};
use cust::memory::{self, DevicePointer};
use cust::sys::CUstream;
use failure::Explain;
use module::Modules;
use std::{ptr::NonNull, sync::Arc, time::Duration};
use streams::Spares;

pub struct Gpu {
    info: DeviceInfo,
    modules: Arc<Modules>,
    spares: Arc<Spares>,
    context: Context,
}

impl Gpu {
    fn new(context: Context, info: DeviceInfo) -> Self {
        Self {
            modules: Arc::new(Modules::new(context, info.clone())),
            spares: Arc::default(),
            info,
            context,
        }
    }

    /// # Safety
    /// The stream must belong to this context and outlive the queue.
    pub unsafe fn adopt_stream(&self, stream: CUstream) -> Result<Box<dyn Queue>> {
        // SAFETY: the caller's promise.
        Ok(Box::new(unsafe { GpuQueue::new(self, Some(stream))? }))
    }
}

fn unless_full<T>(allocated: CudaResult<T>) -> Result<Option<T>> {
    match allocated {
        Err(CudaError::OutOfMemory) => Ok(None),
        other => other.map(Some).or_explain("allocate memory"),
    }
}

impl Backend for Gpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn free_bytes(&self) -> Result<usize> {
        let _current = self.context.enter()?;
        Ok(memory::mem_get_info().or_explain("measure free memory")?.0)
    }

    fn load_time(&self) -> Duration {
        self.modules.load_time()
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        // SAFETY: no foreign stream is involved.
        Ok(Box::new(unsafe { GpuQueue::new(self, None)? }))
    }

    fn allocate(&self, bytes: usize) -> Result<Option<u64>> {
        let _current = self.context.enter()?;
        // SAFETY: the memory is only ever read as `Pod`, for which any bytes will do.
        let allocated = streams::allocating(|| unsafe { memory::cuda_malloc::<u8>(bytes) });
        unless_full(allocated.map(|pointer| pointer.as_raw()))
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Option<NonNull<u8>>> {
        let _current = self.context.enter()?;
        // SAFETY: the caller initialises the memory.
        Ok(unless_full(unsafe { memory::cuda_malloc_locked::<u8>(bytes) })?.and_then(NonNull::new))
    }

    fn cache_limit(&self) -> usize {
        self.info.memory_bytes / 4
    }

    // Freeing fails only with a lost context, which the next call that can fail reports.
    unsafe fn free(&self, address: u64) {
        if let Ok(_current) = self.context.enter() {
            // SAFETY: the caller's promise.
            let _ = unsafe { memory::cuda_free(DevicePointer::<u8>::from_raw(address)) };
        }
    }

    unsafe fn free_pinned(&self, start: NonNull<u8>, _bytes: usize) {
        if let Ok(_current) = self.context.enter() {
            // SAFETY: the caller's promise.
            let _ = unsafe { memory::cuda_free_locked(start.as_ptr()) };
        }
    }
}
