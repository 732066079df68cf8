//! A GPU or the emulator.

use super::cache::{Block, Cache};
use crate::backend::{Backend, DeviceInfo, emulator::Emulator, lock};
use crate::{Error, Result};
use host_emulator::Options;
use std::any::Any;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::{fmt, time::Duration};

/// A GPU or the emulator. Clones share one device, and any thread may use it.
#[derive(Clone)]
pub struct Device {
    pub(crate) handle: Arc<Handle>,
}

#[derive(Clone)]
pub(crate) struct Handle {
    /// `None` in the handle that what is kept holds itself, so that there is no cycle.
    pub kept: Option<Arc<KeptSlot>>,
    pub state: Arc<DeviceState>,
    /// Told the elements done and the elements in all.
    pub progress: Option<Arc<dyn Fn(usize, usize) + Send + Sync>>,
}

pub(crate) struct DeviceState {
    pub backend: Box<dyn Backend>,
    pub allocated_bytes: AtomicUsize,
    pub(super) cache: Mutex<Cache>,
    /// Held during `release_cached`, so that a second caller does not give up before the memory is free.
    releasing: Mutex<()>,
    /// The start and the bytes of each pinned allocation.
    pub pinned: Mutex<BTreeMap<usize, usize>>,
    kept: Weak<KeptSlot>,
    fallback_reason: Option<Error>,
}

/// Memory that a higher layer keeps on a device between calls.
pub(crate) trait Kept: Any + Send + Sync {
    /// Frees what is not in use.
    fn release(&self);
}

type KeptSlot = OnceLock<Box<dyn Kept>>;

impl Device {
    /// GPU 0 if it can be used, and otherwise the emulator, with a [`Self::fallback_reason`].
    /// Every call returns the same device. A fall back is logged once, as a warning of `log`.
    pub fn auto() -> Self {
        static AUTO: OnceLock<Device> = OnceLock::new();
        let fall_back = |reason| {
            log::warn!("using the CPU emulator, which is far slower than a plain loop: {reason}");
            Self::new(Emulator::new(Options::default()), Some(reason))
        };
        AUTO.get_or_init(|| Self::gpu(0).unwrap_or_else(fall_back))
            .clone()
    }

    /// The GPU with this number, on its primary context, which stays open until the process ends.
    pub fn gpu(ordinal: usize) -> Result<Self> {
        static OPEN: Mutex<Vec<(usize, Device)>> = Mutex::new(Vec::new());
        let mut open = lock(&OPEN);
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
        let kept = Arc::default();
        let state = Arc::new(DeviceState {
            cache: Mutex::new(Cache::new(backend.cache_limit())),
            releasing: Mutex::default(),
            backend: Box::new(backend),
            allocated_bytes: AtomicUsize::new(0),
            pinned: Mutex::default(),
            kept: Arc::downgrade(&kept),
            fallback_reason,
        });
        Self {
            handle: Arc::new(Handle {
                kept: Some(kept),
                state,
                progress: None,
            }),
        }
    }

    /// The handle for what is kept. Its memory has a budget of its own, and so avoids the cache.
    pub(crate) fn for_keeping(&self) -> Self {
        Self {
            handle: Arc::new(Handle {
                kept: None,
                state: self.state().clone(),
                progress: None,
            }),
        }
    }

    #[inline]
    pub(crate) fn state(&self) -> &Arc<DeviceState> {
        &self.handle.state
    }

    pub(super) fn recycles(&self) -> bool {
        self.handle.kept.is_some()
    }

    /// Whether this is a real GPU.
    pub fn is_gpu(&self) -> bool {
        self.info().compute_capability.is_some()
    }

    /// Why [`Self::auto`] chose the emulator, if it did.
    pub fn fallback_reason(&self) -> Option<&Error> {
        self.state().fallback_reason.as_ref()
    }

    /// The device's name and limits.
    pub fn info(&self) -> &DeviceInfo {
        self.state().backend.info()
    }

    /// The bytes of device memory that are free now, those in the cache included.
    pub fn free_bytes(&self) -> Result<usize> {
        Ok(self
            .state()
            .backend
            .free_bytes()?
            .saturating_add(self.cached_bytes()))
    }

    /// The bytes that this device's buffers, its streams' scratch and its calls on slices hold now.
    pub fn allocated_bytes(&self) -> usize {
        self.state().allocated_bytes.load(Relaxed)
    }

    /// The time spent so far on loading kernels, each at its first launch.
    pub fn load_time(&self) -> Duration {
        self.state().backend.load_time()
    }

    /// The bytes of dropped buffers that wait in the cache for a new buffer of about their size.
    pub fn cached_bytes(&self) -> usize {
        lock(&self.state().cache).bytes
    }

    /// Limits the cache to `bytes`. On a GPU the limit is a quarter of its memory unless set.
    /// With 0, dropping a buffer waits for its work and frees it.
    ///
    /// ```
    /// let device = host::Device::emulator();
    /// drop(device.alloc::<u8>(4096)?);
    /// assert_eq!((device.allocated_bytes(), device.cached_bytes()), (0, 4096));
    /// device.set_cache_limit(1000);
    /// assert_eq!(device.cached_bytes(), 0);
    /// # Ok::<(), host::Error>(())
    /// ```
    pub fn set_cache_limit(&self, bytes: usize) {
        let mut cache = lock(&self.state().cache);
        cache.limit = bytes;
        let evicted = cache.shrink_to(bytes);
        drop(cache);
        self.state().free(evicted);
    }

    /// Frees the cache of dropped buffers, and the device and pinned memory that calls on slices
    /// and large copies keep for next time. This happens by itself when the device is full.
    pub fn release_cached(&self) {
        let _releasing = lock(&self.state().releasing);
        if let Some(kept) = self
            .state()
            .kept
            .upgrade()
            .as_ref()
            .and_then(|slot| slot.get())
        {
            kept.release();
        }
        self.state().empty_cache();
    }

    /// Calls `attempt`, and again with nothing kept for later if the driver had no room for it.
    #[inline]
    pub(crate) fn with_room<R>(&self, mut attempt: impl FnMut() -> Result<R>) -> Result<R> {
        attempt().or_else(|error| {
            if !error.is_shortage() {
                return Err(error);
            }
            self.release_cached();
            attempt()
        })
    }
}

impl DeviceState {
    pub(super) fn free(&self, blocks: Vec<Block>) {
        for block in blocks {
            block.free(&*self.backend);
        }
    }

    fn empty_cache(&self) {
        let blocks = lock(&self.cache).shrink_to(0);
        self.free(blocks);
    }
}

impl Drop for DeviceState {
    fn drop(&mut self) {
        self.empty_cache();
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(self.state(), other.state())
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.info().name).finish()
    }
}
