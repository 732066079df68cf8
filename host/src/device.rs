//! A GPU or the emulator.

use crate::allocation::Allocation;
use crate::backend::{Backend, emulator::Emulator};
use crate::emulator::Options;
use crate::pinned::PinnedRanges;
use crate::slices::{Pool, ProgressHook};
use crate::{Buffer, DeviceInfo, Error, Pod, Result, Stream};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::{fmt, time::Duration};

/// A GPU or the emulator. Clones share one device, and any thread may use it.
#[derive(Clone)]
pub struct Device(
    pub(crate) Arc<DeviceState>,
    pub(crate) Arc<Pool>,
    pub(crate) Option<ProgressHook>,
);

pub(crate) struct DeviceState {
    pub backend: Box<dyn Backend>,
    pub allocated_bytes: AtomicUsize,
    pub pinned: PinnedRanges,
    fallback_reason: Option<Error>,
}

impl Device {
    /// GPU 0 if it can be used, and otherwise the emulator, with a [`Self::fallback_reason`].
    /// Every call returns the same device.
    pub fn auto() -> Self {
        static AUTO: OnceLock<Device> = OnceLock::new();
        let fall_back = |reason| Self::new(Emulator::new(Options::default()), Some(reason));
        AUTO.get_or_init(|| Self::gpu(0).unwrap_or_else(fall_back))
            .clone()
    }

    /// The GPU with this number, on its primary context, which stays open until the process ends.
    pub fn gpu(ordinal: usize) -> Result<Self> {
        static OPEN: Mutex<Vec<(usize, Device)>> = Mutex::new(Vec::new());
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, device)) = open.iter().find(|(known, _)| *known == ordinal) {
            return Ok(device.clone());
        }
        let device = Self::new(crate::backend::gpu::open(ordinal)?, None);
        open.push((ordinal, device.clone()));
        Ok(device)
    }

    /// Describes every GPU in order, too old ones included, without opening any.
    pub fn list_gpus() -> Result<Vec<DeviceInfo>> {
        crate::backend::gpu::list()
    }

    /// A new emulator that checks for races and other mistakes: the device for tests.
    pub fn emulator() -> Self {
        Self::emulator_with(Options::default().checks(true))
    }

    /// A new emulator with these options. The default ones leave the checks off.
    pub fn emulator_with(options: Options) -> Self {
        Self::new(Emulator::new(options), None)
    }

    pub(crate) fn new(backend: impl Backend + 'static, fallback_reason: Option<Error>) -> Self {
        let (backend, allocated_bytes) = (Box::new(backend), AtomicUsize::new(0));
        let state = DeviceState {
            backend,
            allocated_bytes,
            pinned: PinnedRanges::default(),
            fallback_reason,
        };
        Self(Arc::new(state), Pool::new(Pool::DEFAULT_BUDGET), None)
    }

    /// Whether this is a real GPU.
    pub fn is_gpu(&self) -> bool {
        self.info().compute_capability.is_some()
    }

    /// Why [`Self::auto`] chose the emulator, if it did.
    pub fn fallback_reason(&self) -> Option<&Error> {
        self.0.fallback_reason.as_ref()
    }

    /// The device's name and limits.
    pub fn info(&self) -> &DeviceInfo {
        self.0.backend.info()
    }

    /// The bytes of device memory that are free now.
    pub fn free_bytes(&self) -> Result<usize> {
        self.0.backend.free_bytes()
    }

    /// The bytes that this device's buffers, its streams' scratch and its calls on slices hold now.
    pub fn allocated_bytes(&self) -> usize {
        self.0.allocated_bytes.load(Relaxed)
    }

    /// The time spent so far on loading kernels, each at its first launch.
    pub fn load_time(&self) -> Duration {
        self.0.backend.load_time()
    }

    /// A new stream.
    pub fn stream(&self) -> Result<Stream> {
        Ok(Stream::new(self.clone(), self.0.backend.queue()?))
    }

    /// A buffer of `len` elements with unspecified values. [`Stream::zeros`] clears one.
    pub fn alloc<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let needed = len as u128 * size_of::<T>() as u128;
        let mut allocation = Allocation::new(self, needed)?;
        if allocation.is_none() {
            self.release_cached();
            allocation = Allocation::new(self, needed)?;
        }
        match allocation {
            Some(allocation) => Ok(Buffer::new(allocation, len)),
            None => Err(Error::OutOfMemory {
                memory: crate::Memory::Device,
                needed,
                free: self.free_bytes()?,
            }),
        }
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.info().name).finish()
    }
}
