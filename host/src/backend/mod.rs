//! What a device must do, in bytes and addresses. Everything above is written once for both.

pub mod emulator;
#[cfg_attr(not(feature = "gpu"), path = "no_gpu.rs")]
pub mod gpu;

use crate::{DeviceInfo, Error, Result, Shape};
use kernels_gpu::entry::{Entry, RawView};
use std::{any::Any, ptr::NonNull, time::Duration};

/// The most arguments that a kernel takes.
pub const MOST_ARGUMENTS: usize = 12;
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
    /// # Safety
    /// The address came from `allocate`, and nothing uses it any more.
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
    fn mark(&self) -> Result<Box<dyn Mark>>;
    /// `mark` is from the same device.
    fn wait_for(&self, mark: &dyn Mark) -> Result<()>;
    fn wait(&self) -> Result<()>;
    /// A kernel's failure since the last `clear_fault`.
    fn fault(&self) -> Option<Error>;
    fn clear_fault(&self);
}

/// An event.
pub trait Mark: Any + Send + Sync {
    fn is_done(&self) -> Result<bool>;
    fn wait(&self) -> Result<()>;
    /// Both are done, and from the same device.
    fn since(&self, earlier: &dyn Mark) -> Result<Duration>;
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

/// A mark as the back end's own type.
fn own_mark<M: Mark>(mark: &dyn Mark) -> &M {
    (mark as &dyn Any)
        .downcast_ref()
        .expect("events are checked to be from the same device")
}

/// The host's memory in bytes.
pub struct HostMemory {
    pub total: usize,
    pub free: usize,
}

/// Asks Linux. Elsewhere there is no known limit, and the allocator decides.
pub fn host_memory() -> HostMemory {
    let table = std::fs::read_to_string("/proc/meminfo").unwrap_or_default();
    let bytes = |key: &str| {
        let kibibytes = table
            .lines()
            .find_map(|line| line.strip_prefix(key)?.split_whitespace().next());
        kibibytes
            .and_then(|text| text.parse::<usize>().ok())
            .map_or(isize::MAX as usize, |count| count * 1024)
    };
    let (limit, used) = container_memory().unwrap_or((usize::MAX, 0));
    HostMemory {
        total: bytes("MemTotal:").min(limit),
        free: bytes("MemAvailable:").min(limit.saturating_sub(used)),
    }
}

/// A container's limit, which `/proc/meminfo` ignores, and the part that cannot be reclaimed.
fn container_memory() -> Option<(usize, usize)> {
    let read = |name| std::fs::read_to_string(format!("/sys/fs/cgroup/{name}")).ok();
    let limit = read("memory.max")?.trim().parse().ok()?;
    let table = read("memory.stat")?;
    let used = table.lines().find_map(|line| line.strip_prefix("anon "))?;
    Some((limit, used.parse().ok()?))
}
