//! A queue of work on a device.

use super::allocation::Region;
use super::cache::LAST_STREAM;
use super::device::Device;
use super::epoch::Epoch;
use super::recording::Recording;
use super::scratch::ScratchPool;
use crate::backend::{Queue, Recorder};
use crate::{Error, Result, Shape};
use std::cell::{Cell, RefCell};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Runs its work in order, while the host goes on.
///
/// A stream can move to another thread but not be shared, so a kernel's failure goes to whoever
/// launched it: make one for each thread. Buffers may be used on any stream of their device. When
/// one changes streams the new stream waits for the old one on the device, unless both only read it.
pub struct Stream {
    pub(crate) scratch: ScratchPool,
    pub(crate) last_shape: Cell<Option<Shape>>,
    pub(super) recording: RefCell<Option<Recording>>,
    pub(super) epoch: RefCell<Arc<Epoch>>,
    pub(crate) queue: Arc<dyn Queue>,
    /// Whether a call of [`Self::exclusively`] is under way.
    holds_claims: Cell<bool>,
    device: Device,
}

impl Device {
    /// A new stream.
    pub fn stream(&self) -> Result<Stream> {
        let queue = self.with_room(|| self.state().backend.queue())?;
        Ok(Stream::new(self.clone(), queue))
    }
}

impl Stream {
    pub(super) fn new(device: Device, queue: Box<dyn Queue>) -> Self {
        static STREAMS: AtomicU64 = AtomicU64::new(1);
        let queue: Arc<dyn Queue> = queue.into();
        Self {
            scratch: ScratchPool::default(),
            last_shape: Cell::new(None),
            recording: RefCell::new(None),
            epoch: RefCell::new(Epoch::open(STREAMS.fetch_add(1, Relaxed), queue.clone())),
            queue,
            holds_claims: Cell::new(false),
            device,
        }
    }

    /// The stream's device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Waits for all work, and reports a kernel that failed since the last wait: one of this
    /// stream's, or one on another stream whose output this stream used.
    ///
    /// After such an error, what the work since the last wait wrote is unspecified. The stream
    /// and all other buffers are as good as before.
    pub fn synchronize(&self) -> Result<()> {
        self.refuse_to_record("a wait")?;
        self.queue.wait()?;
        let next = Epoch::open(self.epoch.borrow().stream, self.queue.clone());
        let fault = self.epoch.replace(next).close(true);
        self.queue.clear_fault();
        (fault.map_or(Ok(()), Err)).inspect_err(|_| self.release_scratch())
    }

    /// The shape of the latest launch, which shows what a tuned operation chose.
    #[cfg(feature = "cli")]
    pub(crate) fn last_shape(&self) -> Option<Shape> {
        self.last_shape.get()
    }

    /// Fails if a graph is being recorded, which cannot hold `work`.
    pub(crate) fn refuse_to_record(&self, work: &str) -> Result<()> {
        match *self.recording.borrow() {
            Some(_) => Err(Recorder::refusal(work)),
            None => Ok(()),
        }
    }

    /// Queues `work` behind that of other streams which conflicts with its `regions`, or records it.
    #[inline]
    pub(crate) fn submit<'a>(
        &self,
        regions: impl Iterator<Item = Region<'a>> + Clone,
        work: impl FnOnce(&dyn Queue) -> Result<()>,
    ) -> Result<()> {
        if regions
            .clone()
            .any(|region| region.allocation.device != self.device)
        {
            return Err(Error::invalid(
                "the buffer belongs to another device than the stream",
            ));
        }
        if let Some(recording) = &mut *self.recording.borrow_mut() {
            return recording.add(regions, work);
        }
        self.exclusively(regions.clone(), || {
            let order = |region: Region| region.order(&self.epoch.borrow(), &*self.queue);
            let mut unordered = regions.clone();
            if let Err(first) = unordered.try_for_each(order) {
                // One error tells of all the spoiled memory that the work would write.
                unordered.map(order).for_each(drop);
                return Err(first);
            }
            let queued = work(&*self.queue);
            // Refused work has queued nothing. Any other failure may come after some of its steps.
            if let Err(Error::InvalidArgument { .. }) = queued {
                return queued;
            }
            let epoch = self.epoch.borrow();
            let index = epoch.advance();
            regions.for_each(|region| region.note(&epoch, index));
            LAST_STREAM.set(epoch.stream);
            queued
        })
    }

    /// Runs `work`, which may be several steps on `regions`, with no other thread's in between.
    ///
    /// Borrows see to that for all memory but a graph's, which a replay uses with no borrow.
    #[inline]
    pub(crate) fn exclusively<'a, R>(
        &self,
        regions: impl IntoIterator<Item = Region<'a>>,
        work: impl FnOnce() -> R,
    ) -> R {
        struct Release<'a>(&'a Cell<bool>);
        impl Drop for Release<'_> {
            fn drop(&mut self) {
                self.0.set(false);
            }
        }

        let allocations = regions.into_iter().map(|region| region.allocation);
        let mut shared = allocations.filter(|allocation| Arc::strong_count(allocation) > 1);
        let Some(first) = shared.next().filter(|_| !self.holds_claims.get()) else {
            return work();
        };
        let mut shared = Vec::from_iter(shared.chain([first]));
        // All threads claim in one order, so none waits for another that waits for it.
        shared.sort_unstable_by_key(|allocation| Arc::as_ptr(allocation));
        shared.dedup_by_key(|allocation| Arc::as_ptr(allocation));
        let _claims: Vec<_> = shared.iter().map(|allocation| allocation.claim()).collect();
        self.holds_claims.set(true);
        let _release = Release(&self.holds_claims);
        work()
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // A failure stays on record, for whoever next uses a buffer that the stream wrote.
        match self.queue.wait() {
            Ok(()) => drop(self.epoch.get_mut().close(false)),
            Err(_) => self.epoch.get_mut().abandon(),
        }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Stream").field(self.device()).finish()
    }
}
