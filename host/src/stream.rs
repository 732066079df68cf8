//! A queue of work on a device.

use crate::allocation::Region;
use crate::backend::Queue;
use crate::scratch::ScratchPool;
use crate::{Device, Error, Result, Shape};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{cell::Cell, fmt};

/// Runs its work in order, while the host goes on.
///
/// A stream can move to another thread but not be shared, so a kernel's failure goes to whoever
/// launched it: make one for each thread. Buffers may be used on any stream of their device. When
/// one changes streams the host first waits for the old stream, unless both only read it.
pub struct Stream {
    pub(crate) state: Arc<StreamState>,
    pub(crate) scratch: ScratchPool,
    pub(crate) last_shape: Cell<Option<Shape>>,
}

/// The part of a stream that buffers and events keep, to wait for it from any thread.
pub(crate) struct StreamState {
    pub queue: Box<dyn Queue>,
    pub device: Device,
    /// Counts the owner's synchronisations. Work from an earlier epoch is done and accounted for.
    epoch: AtomicU64,
}

impl Stream {
    pub(crate) fn new(device: Device, queue: Box<dyn Queue>) -> Self {
        let state = Arc::new(StreamState {
            queue,
            device,
            epoch: AtomicU64::new(0),
        });
        Self {
            state,
            scratch: ScratchPool::default(),
            last_shape: Cell::new(None),
        }
    }

    /// The stream's device.
    pub fn device(&self) -> &Device {
        &self.state.device
    }

    /// Waits for all work, and reports a kernel that failed since the last wait.
    ///
    /// After such an error, what the work since the last wait wrote is unspecified. The stream
    /// and all other buffers are as good as before.
    pub fn synchronize(&self) -> Result<()> {
        self.state.queue.wait()?;
        let fault = self.state.queue.fault();
        if fault.is_some() {
            self.state.queue.clear_fault();
        }
        self.state.epoch.fetch_add(1, Ordering::Release);
        fault.map_or(Ok(()), |fault| {
            self.release_scratch();
            Err(fault)
        })
    }

    /// The shape of the latest launch, which shows what a tuned operation chose.
    #[cfg(feature = "cli")]
    pub(crate) fn last_shape(&self) -> Option<Shape> {
        self.last_shape.get()
    }

    /// Queues `work` once no other stream's work conflicts with its `regions`.
    pub(crate) fn submit<'a>(
        &self,
        regions: impl Iterator<Item = Region<'a>> + Clone,
        work: impl FnOnce(&dyn Queue) -> Result<()>,
    ) -> Result<()> {
        regions
            .clone()
            .try_for_each(|region| region.wait_for_others(&self.state))?;
        let queued = work(&*self.state.queue);
        regions.for_each(|region| region.note(&self.state));
        queued
    }
}

impl StreamState {
    pub fn epoch(&self) -> u64 {
        self.epoch.load(Ordering::Acquire)
    }

    /// Waits for the work of `epoch`. Returns its failure if the owner has not seen that yet.
    pub fn wait_for_epoch(&self, epoch: u64) -> Result<Option<Error>> {
        if epoch < self.epoch() {
            return Ok(None);
        }
        self.queue.wait()?;
        Ok(self.queue.fault())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // A failure stays on record, for whoever next uses a buffer that it wrote.
        if let Ok(None) = self.state.wait_for_epoch(self.state.epoch()) {
            self.state.epoch.fetch_add(1, Ordering::Release);
        }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Stream").field(self.device()).finish()
    }
}
