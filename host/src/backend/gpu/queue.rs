//! A CUDA stream and its events.

use super::Gpu;
use super::context::Context;
use super::failure::Explain;
use super::hopper;
use super::module::{Loaded, Modules};
use crate::backend::{Launch, MOST_ARGUMENTS, Mark, Queue, RawArg, own_mark};
use crate::{Dim3, Error, Result};
use cust::context::CurrentContext;
use cust::event::{Event, EventFlags, EventStatus};
use cust::memory::{self, AsyncCopyDestination, DevicePointer, DeviceSlice};
use cust::stream::Stream;
use cust::sys::{self, CUstream, CUstream_flags};
use kernels_gpu::entry::Fault;
use std::ffi::c_void;
use std::mem::{self, ManuallyDrop};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, PoisonError};
use std::{ptr, time::Duration};

pub struct GpuQueue {
    context: Context,
    modules: Arc<Modules>,
    stream: ManuallyDrop<Stream>,
    owns_stream: bool,
    /// In pinned memory, which the GPU reaches at the same address. So checking it costs no copy.
    fault_record: *mut [AtomicU32; 4],
}

// SAFETY: the record is atomic, and the driver lets any thread use a stream.
unsafe impl Send for GpuQueue {}
// SAFETY: as above.
unsafe impl Sync for GpuQueue {}

impl GpuQueue {
    /// # Safety
    /// A `foreign` stream must belong to the GPU's context and outlive the queue.
    pub(super) unsafe fn new(gpu: &Gpu, foreign: Option<CUstream>) -> Result<Self> {
        const ACTION: &str = "create a stream";
        let _current = gpu.context.enter()?;
        // SAFETY: the record is cleared below, before anything reads it.
        let fault_record = unsafe { memory::cuda_malloc_locked::<u32>(4) }.or_explain(ACTION)?;
        let mut raw = foreign.unwrap_or(ptr::null_mut());
        let created = match foreign {
            Some(_) => Ok(()),
            // SAFETY: the driver writes one handle. cust would drop the flag.
            None => unsafe {
                sys::cuStreamCreate(&raw mut raw, CUstream_flags::CU_STREAM_NON_BLOCKING as u32)
            }
            .or_explain(ACTION),
        };
        let queue = Self {
            context: gpu.context,
            modules: gpu.modules.clone(),
            // SAFETY: in cust 0.3.2 the handle is the only field, and there is no such constructor.
            stream: ManuallyDrop::new(unsafe { mem::transmute::<CUstream, Stream>(raw) }),
            owns_stream: foreign.is_none(),
            fault_record: fault_record.cast(),
        };
        queue.clear_fault();
        created.map(|()| queue)
    }

    pub fn as_raw(&self) -> CUstream {
        self.stream.as_inner()
    }

    fn record(&self) -> &[AtomicU32; 4] {
        // SAFETY: the record lives as long as the queue.
        unsafe { &*self.fault_record }
    }

    /// Queues a copy or a fill, unless it is empty: empty buffers are null.
    fn move_bytes(
        &self,
        bytes: usize,
        action: &'static str,
        work: impl FnOnce() -> cust::error::CudaResult<()>,
    ) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        let _current = self.context.enter()?;
        work().or_explain(action)
    }

    /// # Safety
    /// As for [`Queue::launch`], with the module's constant memory set.
    unsafe fn start(&self, loaded: &Loaded, launch: &Launch) -> Result<()> {
        let record = self.fault_record as u64;
        let mut pointers = [ptr::from_ref(&record).cast_mut().cast::<c_void>(); MOST_ARGUMENTS + 1];
        for (pointer, argument) in pointers[1..].iter_mut().zip(launch.arguments) {
            *pointer = match argument {
                RawArg::Value(bytes) => bytes.as_ptr().cast_mut().cast(),
                RawArg::View(view) => ptr::from_ref(view).cast_mut().cast(),
            };
        }
        if loaded.starts_early {
            // SAFETY: the caller's promise. The driver copies the arguments before it returns.
            return unsafe {
                hopper::launch(self.as_raw(), loaded.function.to_raw(), launch, &pointers)
            }
            .or_explain("launch the kernel");
        }
        let size = |size: Dim3| (size.x as u32, size.y as u32, size.z as u32);
        let (grid, block) = (size(launch.shape.grid), size(launch.shape.block));
        // SAFETY: the caller's promise. The driver copies the arguments before it returns.
        unsafe {
            self.stream.launch(
                &loaded.function,
                grid,
                block,
                launch.shared_bytes as u32,
                &pointers,
            )
        }
        .or_explain("launch the kernel")
    }
}

/// # Safety
/// The bytes must stay valid while the result is used.
unsafe fn device_bytes(address: u64, bytes: usize) -> DeviceSlice<u8> {
    // SAFETY: the caller's promise.
    unsafe { DeviceSlice::from_raw_parts(DevicePointer::from_raw(address), bytes) }
}

impl Queue for GpuQueue {
    unsafe fn upload(&self, source: *const u8, target: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.move_bytes(bytes, "copy to the GPU", || unsafe {
            device_bytes(target, bytes)
                .async_copy_from(std::slice::from_raw_parts(source, bytes), &self.stream)
        })
    }

    unsafe fn download(&self, source: u64, target: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.move_bytes(bytes, "copy from the GPU", || unsafe {
            device_bytes(source, bytes)
                .async_copy_to(std::slice::from_raw_parts_mut(target, bytes), &self.stream)
        })
    }

    unsafe fn copy(&self, source: u64, target: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.move_bytes(bytes, "copy within the GPU", || unsafe {
            device_bytes(target, bytes).async_copy_from(&device_bytes(source, bytes), &self.stream)
        })
    }

    unsafe fn fill(&self, target: u64, bytes: usize, byte: u8) -> Result<()> {
        // SAFETY: the caller's promise.
        self.move_bytes(bytes, "fill memory", || unsafe {
            device_bytes(target, bytes).set_8_async(byte, &self.stream)
        })
    }

    unsafe fn launch(&self, launch: &Launch) -> Result<()> {
        let _current = self.context.enter()?;
        let loaded = self.modules.get(launch.entry)?;
        let (threads, limit) = (launch.shape.block.volume(), loaded.max_threads);
        if threads > limit {
            let cause =
                format!("its registers allow blocks of at most {limit} threads, not {threads}");
            return Err(Error::BadLaunch {
                kernel: launch.entry.name(),
                cause,
            });
        }
        // All streams share a module's constant memory, so it stays locked until the launch is queued.
        let mut held = None;
        if let Some((address, values)) = &loaded.constants {
            let values = held.insert(values.lock().unwrap_or_else(PoisonError::into_inner));
            if !values.starts_with(launch.constants) {
                CurrentContext::synchronize().or_explain("finish its work")?;
                values.clear();
                // SAFETY: the constants fit, no kernel is reading them, and the wait ends the copy.
                unsafe {
                    self.upload(launch.constants.as_ptr(), *address, launch.constants.len())?
                };
                self.wait()?;
                values.extend_from_slice(launch.constants);
            }
        }
        // SAFETY: the caller's promise.
        unsafe { self.start(&loaded, launch) }
    }

    fn mark(&self) -> Result<Box<dyn Mark>> {
        let _current = self.context.enter()?;
        let event = Event::new(EventFlags::DEFAULT).or_explain("create an event")?;
        event.record(&self.stream).or_explain("record an event")?;
        Ok(Box::new(GpuMark {
            context: self.context,
            event,
        }))
    }

    fn wait_for(&self, mark: &dyn Mark) -> Result<()> {
        const { assert!(size_of::<Event>() == size_of::<sys::CUevent>()) };
        let _current = self.context.enter()?;
        let event = &own_mark::<GpuMark>(mark).event;
        // SAFETY: in cust 0.3.2 the handle is the only field. Its own call would destroy the event.
        unsafe { sys::cuStreamWaitEvent(self.as_raw(), mem::transmute_copy(event), 0) }
            .or_explain("wait for an event")
    }

    fn wait(&self) -> Result<()> {
        let _current = self.context.enter()?;
        self.stream
            .synchronize()
            .or_explain("finish the stream's work")
    }

    fn fault(&self) -> Option<Error> {
        let Fault {
            out_of_bounds,
            entry_id,
            block,
            thread,
            ..
        } = Fault::from_record(self.record().each_ref().map(|word| word.load(Relaxed)))?;
        Some(Error::KernelFault {
            kernel: self.modules.name_of(entry_id),
            out_of_bounds,
            block,
            thread,
        })
    }

    fn clear_fault(&self) {
        self.record().iter().for_each(|word| word.store(0, Relaxed));
    }
}

impl Drop for GpuQueue {
    fn drop(&mut self) {
        // The `Stream` has waited for its work already.
        let Ok(_current) = self.context.enter() else {
            return;
        };
        // SAFETY: no kernel is left to write the record, and neither field is used again.
        unsafe {
            let _ = memory::cuda_free_locked(self.fault_record.cast::<u32>());
            if self.owns_stream {
                ManuallyDrop::drop(&mut self.stream);
            }
        }
    }
}

struct GpuMark {
    context: Context,
    event: Event,
}

impl Mark for GpuMark {
    fn is_done(&self) -> Result<bool> {
        let _current = self.context.enter()?;
        Ok(self.event.query().or_explain("check an event")? == EventStatus::Ready)
    }

    fn wait(&self) -> Result<()> {
        let _current = self.context.enter()?;
        self.event.synchronize().or_explain("reach an event")
    }

    fn since(&self, earlier: &dyn Mark) -> Result<Duration> {
        let _current = self.context.enter()?;
        let milliseconds = self
            .event
            .elapsed_time_f32(&own_mark::<Self>(earlier).event)
            .or_explain("time events")?;
        Ok(Duration::from_secs_f64(
            f64::from(milliseconds.max(0.0)) / 1e3,
        ))
    }
}
