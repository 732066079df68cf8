//! Page-locked host memory, and copies that run while the host goes on.
//!
//! The memory moves into the [`Transfer`], so safe code cannot touch it in flight. Forgetting the
//! transfer only leaks it.

use super::buffer::{Slice, SliceMut};
use crate::backend::{PINNED_ALIGN, Queue, host_memory, lock};
use crate::error::same_len;
use crate::runtime::device::{Device, DeviceState};
use crate::runtime::{allocation::Region, event::Event, stream::Stream};
use crate::{Error, Pod, Result};
use std::ops::{Deref, DerefMut};
use std::{fmt, iter::once, ptr::NonNull, sync::Arc};

/// Host memory that a GPU copies at full speed. It is used as a slice.
pub struct Pinned<T> {
    device: Arc<DeviceState>,
    start: NonNull<T>,
    len: usize,
    /// What was allocated.
    bytes: usize,
}

// SAFETY: it owns its elements as a `Box<[T]>` does.
unsafe impl<T: Send> Send for Pinned<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Pinned<T> {}

impl Device {
    /// Whether `host` starts in this device's pinned memory.
    pub(crate) fn has_pinned(&self, host: &[u8]) -> bool {
        let (ranges, address) = (lock(&self.state().pinned), host.as_ptr().addr());
        let nearest = ranges.range(..=address).next_back();
        nearest.is_some_and(|(start, bytes)| address - start < *bytes)
    }

    /// The bytes of pinned memory that this device has handed out or keeps for its copies.
    pub fn pinned_bytes(&self) -> usize {
        lock(&self.state().pinned).values().sum()
    }

    /// `len` zeros in page-locked host memory.
    pub fn pinned<T: Pod>(&self, len: usize) -> Result<Pinned<T>> {
        const { assert!(align_of::<T>() <= PINNED_ALIGN) };
        let (needed, free) = (len as u128 * size_of::<T>() as u128, host_memory().free);
        let full = Error::OutOfMemory {
            memory: crate::Memory::Pinned,
            needed,
            free,
        };
        let bytes = usize::try_from(needed.max(1))
            .ok()
            .filter(|&bytes| bytes <= free)
            .ok_or(full.clone())?;
        let start = self.with_room(|| {
            self.state()
                .backend
                .allocate_pinned(bytes)?
                .ok_or(full.clone())
        })?;
        // SAFETY: these are the bytes just allocated.
        unsafe { start.write_bytes(0, bytes) };
        lock(&self.state().pinned).insert(start.addr().get(), bytes);
        Ok(Pinned {
            device: self.state().clone(),
            start: start.cast(),
            len,
            bytes,
        })
    }
}

impl<T> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: `len` aligned, initialised `Pod` elements, with no transfer in flight.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl<T> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        lock(&self.device.pinned).remove(&self.start.addr().get());
        // SAFETY: this came from `allocate_pinned`, and no transfer holds it.
        unsafe {
            self.device
                .backend
                .free_pinned(self.start.cast(), self.bytes)
        }
    }
}

impl<T> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "pinned [{}; {}]", std::any::type_name::<T>(), self.len)
    }
}

/// A copy in flight. Dropping it waits.
#[derive(Debug)]
#[must_use = "dropping a transfer waits for it, and frees its pinned memory"]
pub struct Transfer<T>(Option<(Event, Pinned<T>)>);

/// A failed transfer, with its memory.
#[derive(thiserror::Error)]
#[error("{error}")]
#[non_exhaustive]
pub struct TransferError<T> {
    /// Why it failed.
    pub error: Error,
    /// The memory that was passed in.
    pub pinned: Pinned<T>,
}

impl Stream {
    /// Queues a copy from `source` to a `target` of the same length.
    pub fn write_async<'a, T: Pod>(
        &self,
        source: Pinned<T>,
        target: impl Into<SliceMut<'a, T>>,
    ) -> Result<Transfer<T>, TransferError<T>> {
        let target = target.into().region();
        // SAFETY: `transfer` checks the lengths and holds the memory until the copy ends.
        self.transfer(source, target, |queue, host, bytes| unsafe {
            queue.upload(host, target.address, bytes)
        })
    }

    /// Queues a copy from `source` to a `target` of the same length.
    pub fn read_async<'a, T: Pod>(
        &self,
        source: impl Into<Slice<'a, T>>,
        target: Pinned<T>,
    ) -> Result<Transfer<T>, TransferError<T>> {
        let source = source.into().region();
        // SAFETY: as in `write_async`.
        self.transfer(target, source, |queue, host, bytes| unsafe {
            queue.download(source.address, host, bytes)
        })
    }

    fn transfer<T: Pod>(
        &self,
        pinned: Pinned<T>,
        region: Region,
        copy: impl FnOnce(&dyn Queue, *mut u8, usize) -> Result<()>,
    ) -> Result<Transfer<T>, TransferError<T>> {
        let (host, bytes) = (pinned.start.as_ptr().cast(), pinned.len * size_of::<T>());
        let done = same_len(
            ("the pinned memory", pinned.len),
            ("the device memory", region.len),
        )
        .and_then(|()| self.submit(once(region), |queue| copy(queue, host, bytes)))
        .and_then(|()| self.record());
        match done {
            Ok(done) => Ok(Transfer(Some((done, pinned)))),
            Err(error) => {
                // The copy may be queued though its event is not. A wait fails only if the
                // context is lost, which ends the copy too.
                let _ = self.queue.wait();
                Err(TransferError { error, pinned })
            }
        }
    }
}

impl<T> Transfer<T> {
    /// Waits for the copy, and hands the memory back.
    pub fn wait(mut self) -> Result<Pinned<T>, TransferError<T>> {
        let (done, pinned) = self
            .0
            .take()
            .expect("only `wait` and `drop` empty a transfer");
        match done.synchronize() {
            Ok(()) => Ok(pinned),
            Err(error) => Err(TransferError { error, pinned }),
        }
    }
}

impl<T> Drop for Transfer<T> {
    fn drop(&mut self) {
        if let Some((done, _)) = &self.0 {
            // The stream reports a failure at its next wait.
            let _ = done.synchronize();
        }
    }
}

impl<T> fmt::Debug for TransferError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<T> From<TransferError<T>> for Error {
    fn from(failed: TransferError<T>) -> Self {
        failed.error
    }
}
