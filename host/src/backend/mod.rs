//! What a device must do, in bytes and addresses. Everything above is written once for both.

mod command;
pub mod emulator;
#[cfg_attr(not(feature = "gpu"), path = "no_gpu.rs")]
pub mod gpu;
pub mod host_memory;
pub mod info;

pub use command::{Command, Recorder};
pub use host_memory::host_memory;
pub use info::DeviceInfo;

use crate::{Error, Result, Shape};
use kernels_gpu::entry::{Entry, RawView};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{any::Any, ptr::NonNull, time::Duration};

/// The bytes of a queue's [result slot](Queue::result_slot).
pub const RESULT_BYTES: usize = 128;
/// Pinned memory is aligned to at least this.
pub const PINNED_ALIGN: usize = 256;

/// A device. An allocation of `None` means out of memory, and no allocation is of 0 bytes.
pub trait Backend: Any + Send + Sync {
    fn info(&self) -> &DeviceInfo;
    fn free_bytes(&self) -> Result<usize>;
    fn load_time(&self) -> Duration;
    fn queue(&self) -> Result<Box<dyn Queue>>;
    fn allocate(&self, bytes: usize) -> Result<Option<u64>>;
    fn allocate_pinned(&self, bytes: usize) -> Result<Option<NonNull<u8>>>;
    /// The bytes of dropped buffers that are kept for new ones, unless the user says otherwise.
    fn cache_limit(&self) -> usize;
    /// Says that an allocation passes to a new owner, to whom its contents mean nothing.
    fn recycle(&self, _address: u64) {}
    /// # Safety
    /// The address came from `allocate`, and gets no more work. This waits for any that is queued.
    unsafe fn free(&self, address: u64);
    /// # Safety
    /// The memory came from `allocate_pinned(bytes)`, and nothing uses it any more.
    unsafe fn free_pinned(&self, start: NonNull<u8>, bytes: usize);
}

/// A stream.
///
/// # Safety of the `unsafe` methods
/// The memory that they name must stay valid until the work is done, with nothing else writing
/// it, or reading what they write.
pub trait Queue: Any + Send + Sync {
    unsafe fn upload(&self, source: *const u8, target: u64, bytes: usize) -> Result<()>;
    unsafe fn download(&self, source: u64, target: *mut u8, bytes: usize) -> Result<()>;
    unsafe fn copy(&self, source: u64, target: u64, bytes: usize) -> Result<()>;
    unsafe fn fill(&self, target: u64, bytes: usize, byte: u8) -> Result<()>;
    unsafe fn launch(&self, launch: &Launch) -> Result<()>;
    fn record(&self) -> Result<Box<dyn Event>>;
    /// `event` is from the same device.
    fn wait_for(&self, event: &dyn Event) -> Result<()>;
    fn wait(&self) -> Result<()>;
    /// A kernel's failure since the last `clear_fault`.
    fn fault(&self) -> Option<Error>;
    fn clear_fault(&self);

    /// Stands for the launches since the last `clear_fault`. It makes no driver call.
    fn mark(&self) -> u64 {
        0
    }

    /// Whether the `fault` may be that of a launch which came before `mark`.
    fn may_have_failed_by(&self, _mark: u64) -> bool {
        true
    }

    /// `commands` as one piece of work for this queue, if that beats running them one by one.
    fn instantiate(&self, _commands: &[Command]) -> Result<Option<Box<dyn Executable>>> {
        Ok(None)
    }

    /// Host memory that kernels can write at the same address, which saves a small result its copy.
    fn result_slot(&self) -> Option<NonNull<[u8; RESULT_BYTES]>> {
        None
    }
}

/// Commands made ready for one queue.
pub trait Executable: Send {
    /// # Safety
    /// `queue` made this, and the commands' memory is as the methods of [`Queue`] need it.
    unsafe fn launch(&self, queue: &dyn Queue) -> Result<()>;
}

/// A point in a queue's work.
pub trait Event: Any + Send + Sync {
    fn is_done(&self) -> Result<bool>;
    fn wait(&self) -> Result<()>;
    /// Both are done, and from the same device.
    fn since(&self, earlier: &dyn Event) -> Result<Duration>;
}

/// A launch that is within the device's limits.
pub struct Launch<'a> {
    pub entry: &'static Entry,
    pub shape: Shape,
    pub shared_bytes: usize,
    pub constants: &'a [u8],
    /// One for each of the entry's parameters.
    pub arguments: &'a [RawArg<'a>],
}

#[derive(Clone, Copy)]
pub enum RawArg<'a> {
    Value(&'a [u8]),
    View(RawView),
}

/// An event as the back end's own type.
fn own_event<E: Event>(event: &dyn Event) -> &E {
    (event as &dyn Any)
        .downcast_ref()
        .expect("events are checked to be from the same device")
}

/// Locks `mutex`. Every value behind one of ours is whole at each point where a panic can come.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
