//! A CUDA stream.

use super::context::{Context, Restore};
use super::event::GpuEvent;
use super::failure::Explain;
use super::module::{Loaded, Modules};
use super::streams::{Channel, Spares};
use super::{Gpu, graph, hopper, tensor_map};
use crate::backend::{
    Command, Event, Executable, Launch, Queue, RESULT_BYTES, RawArg, lock, own_event,
};
use crate::{Dim3, Error, Result};
use cust::context::CurrentContext;
use cust::memory::{AsyncCopyDestination, DevicePointer, DeviceSlice};
use cust::sys::{self, CUstream, CUstreamCaptureStatus};
use kernels_gpu::{__private::MAX_PARAMS, entry::Fault};
use smallvec::SmallVec;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};

/// `CU_STREAM_PER_THREAD`.
const PER_THREAD: usize = 2;

pub struct GpuQueue {
    pub(super) context: Context,
    pub(super) modules: Arc<Modules>,
    channel: ManuallyDrop<Channel>,
    spares: Arc<Spares>,
    /// Whether other code has the handle, and so may capture the stream.
    is_shared: AtomicBool,
    /// The kernels that were launched since the fault record was cleared, by their [`kernel_bit`].
    launched: AtomicU64,
}

impl GpuQueue {
    /// # Safety
    /// A `foreign` stream must belong to the GPU's context and outlive the queue.
    pub(super) unsafe fn new(gpu: &Gpu, foreign: Option<CUstream>) -> Result<Self> {
        if foreign.is_some_and(|stream| stream.addr() == PER_THREAD) {
            return Err(Error::invalid(
                "the per-thread stream handle names another stream on each thread; \
                 pass a stream that was created, or null",
            ));
        }
        let channel = match foreign.is_none().then(|| gpu.spares.take()).flatten() {
            Some(spare) => spare,
            // SAFETY: the caller's promise.
            None => unsafe { Channel::new(gpu.context, foreign)? },
        };
        Ok(Self {
            context: gpu.context,
            modules: gpu.modules.clone(),
            channel: ManuallyDrop::new(channel),
            spares: gpu.spares.clone(),
            is_shared: AtomicBool::new(foreign.is_some()),
            launched: AtomicU64::new(0),
        })
    }

    /// The handle, for other code.
    pub fn share(&self) -> CUstream {
        self.is_shared.store(true, Relaxed);
        self.as_raw()
    }

    pub(super) fn as_raw(&self) -> CUstream {
        self.channel.stream.as_inner()
    }

    fn fault_record(&self) -> &[AtomicU32; 4] {
        // SAFETY: the record lives as long as the queue.
        unsafe { &(*self.channel.mapped).fault }
    }

    /// Only the stream's owner launches, so this needs no atomic step.
    #[inline]
    pub(super) fn note_launched(&self, kernels: u64) {
        (self.launched).store(self.launched.load(Relaxed) | kernels, Relaxed);
    }

    /// Makes the context current for more work, which a graph of other code's must not capture:
    /// its replays would repeat the tags that tell one launch's scratch from the last one's.
    #[inline]
    pub(super) fn enter(&self) -> Result<Restore> {
        let current = self.context.enter()?;
        if self.is_shared.load(Relaxed) {
            let mut status = CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
            // SAFETY: the driver writes one status.
            unsafe { sys::cuStreamIsCapturing(self.as_raw(), &raw mut status) }
                .or_explain("check the stream for a capture")?;
            if status != CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE {
                return Err(Error::invalid(
                    "other code is capturing this stream into a CUDA graph, whose replays would \
                     give wrong results; end that capture first, and use `Stream::capture`",
                ));
            }
        }
        Ok(current)
    }

    /// Lends `call` the array of pointers to arguments that the driver takes.
    pub(super) fn with_arguments(
        &self,
        launch: &Launch,
        call: impl FnOnce(&[*mut c_void]) -> Result<()>,
    ) -> Result<()> {
        let record = ptr::from_ref(self.fault_record()) as u64;
        let first = ptr::from_ref(&record).cast_mut().cast::<c_void>();
        let mut pointers = SmallVec::<[_; MAX_PARAMS]>::new();
        pointers.push(first);
        for argument in launch.arguments {
            pointers.push(match argument {
                RawArg::Value(bytes) => bytes.as_ptr().cast_mut().cast(),
                RawArg::View(view) => ptr::from_ref(view).cast_mut().cast(),
            });
        }
        let maps = tensor_map::encode_all(launch)?;
        for (index, map) in &maps {
            pointers[index + 1] = ptr::from_ref(map).cast_mut().cast();
        }
        call(&pointers)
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
        let _current = self.enter()?;
        work().or_explain(action)
    }

    /// # Safety
    /// As for [`Queue::launch`], with the module's constant memory set.
    unsafe fn start(
        &self,
        loaded: &Loaded,
        launch: &Launch,
        pointers: &[*mut c_void],
    ) -> Result<()> {
        if loaded.starts_early {
            // SAFETY: the caller's promise. The driver copies the arguments before it returns.
            return unsafe {
                hopper::launch(self.as_raw(), loaded.function.to_raw(), launch, pointers)
            }
            .or_explain("launch the kernel");
        }
        let size = |size: Dim3| (size.x as u32, size.y as u32, size.z as u32);
        let (grid, block) = (size(launch.shape.grid), size(launch.shape.block));
        // SAFETY: the caller's promise. The driver copies the arguments before it returns.
        unsafe {
            self.channel.stream.launch(
                &loaded.function,
                grid,
                block,
                launch.shared_bytes as u32,
                pointers,
            )
        }
        .or_explain("launch the kernel")
    }
}

/// A fault record names a kernel and not a launch. Kernels that share a bit are taken for one.
fn kernel_bit(entry_id: u32) -> u64 {
    1 << (entry_id % u64::BITS)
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
            device_bytes(target, bytes).async_copy_from(
                std::slice::from_raw_parts(source, bytes),
                &self.channel.stream,
            )
        })
    }

    unsafe fn download(&self, source: u64, target: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.move_bytes(bytes, "copy from the GPU", || unsafe {
            device_bytes(source, bytes).async_copy_to(
                std::slice::from_raw_parts_mut(target, bytes),
                &self.channel.stream,
            )
        })
    }

    unsafe fn copy(&self, source: u64, target: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.move_bytes(bytes, "copy within the GPU", || unsafe {
            device_bytes(target, bytes)
                .async_copy_from(&device_bytes(source, bytes), &self.channel.stream)
        })
    }

    unsafe fn fill(&self, target: u64, bytes: usize, byte: u8) -> Result<()> {
        // SAFETY: the caller's promise.
        self.move_bytes(bytes, "fill memory", || unsafe {
            device_bytes(target, bytes).set_8_async(byte, &self.channel.stream)
        })
    }

    unsafe fn launch(&self, launch: &Launch) -> Result<()> {
        let _current = self.enter()?;
        let loaded = self.modules.for_launch(launch)?;
        // All streams share a module's constant memory, so it stays locked until the launch is queued.
        let mut held = None;
        if let Some((address, values)) = &loaded.constants {
            let values = held.insert(lock(values));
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
        self.note_launched(kernel_bit(launch.entry.id()));
        // SAFETY: the caller's promise.
        self.with_arguments(launch, |pointers| unsafe {
            self.start(&loaded, launch, pointers)
        })
    }

    fn record(&self) -> Result<Box<dyn Event>> {
        let _current = self.enter()?;
        Ok(Box::new(GpuEvent::record(
            self.context,
            &self.channel.stream,
        )?))
    }

    fn wait_for(&self, event: &dyn Event) -> Result<()> {
        let _current = self.enter()?;
        // SAFETY: both handles are valid. cust's own call would destroy the event.
        unsafe { sys::cuStreamWaitEvent(self.as_raw(), own_event::<GpuEvent>(event).as_raw(), 0) }
            .or_explain("wait for an event")
    }

    fn wait(&self) -> Result<()> {
        let _current = self.enter()?;
        self.channel
            .stream
            .synchronize()
            .or_explain("finish the stream's work")
    }

    fn instantiate(&self, commands: &[Command]) -> Result<Option<Box<dyn Executable>>> {
        graph::instantiate(self, commands)
    }

    fn result_slot(&self) -> Option<NonNull<[u8; RESULT_BYTES]>> {
        NonNull::new(self.channel.mapped.cast())
    }

    fn fault(&self) -> Option<Error> {
        let Fault {
            out_of_bounds,
            refusal,
            entry_id,
            block,
            thread,
            ..
        } = Fault::from_record(
            self.fault_record()
                .each_ref()
                .map(|word| word.load(Relaxed)),
        )?;
        let kernel = self.modules.name_of(entry_id);
        Some(match refusal {
            Some(refusal) => Error::refused(kernel, refusal),
            None => Error::KernelFault {
                kernel,
                out_of_bounds,
                block,
                thread,
            },
        })
    }

    fn clear_fault(&self) {
        self.fault_record()
            .iter()
            .for_each(|word| word.store(0, Relaxed));
        self.launched.store(0, Relaxed);
    }

    fn mark(&self) -> u64 {
        self.launched.load(Relaxed)
    }

    fn may_have_failed_by(&self, mark: u64) -> bool {
        // The record keeps the first failure. Its kernel is 0 while it is being written.
        let [.., entry_id] = self.fault_record();
        match entry_id.load(Relaxed) {
            0 => mark != 0,
            entry_id => mark & kernel_bit(entry_id) != 0,
        }
    }
}

impl Drop for GpuQueue {
    fn drop(&mut self) {
        let is_reusable = !self.is_shared.load(Relaxed) && self.wait().is_ok();
        if is_reusable {
            self.clear_fault();
        }
        // SAFETY: the field is not used again.
        let channel = unsafe { ManuallyDrop::take(&mut self.channel) };
        if is_reusable {
            self.spares.keep(channel);
        }
    }
}
