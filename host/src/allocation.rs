//! Device memory that knows which streams may still be using it.
//!
//! Work on one stream is in order already. Before another stream writes the memory, or reads what
//! was written, the host waits for the earlier stream. Readers never wait for each other.

use crate::stream::StreamState;
use crate::{Device, Error, Result};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) struct Allocation {
    pub device: Device,
    pub address: u64,
    /// 0 if there is nothing to free: the memory is empty or someone else's.
    owned_bytes: usize,
    uses: Mutex<Vec<Use>>,
}

/// A stream's latest work on an allocation.
struct Use {
    stream: Arc<StreamState>,
    epoch: u64,
    wrote: bool,
}

/// Part of an allocation, as one piece of work uses it.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    pub(crate) allocation: &'a Allocation,
    pub(crate) address: u64,
    pub(crate) len: usize,
    pub(crate) writes: bool,
}

impl Allocation {
    /// `None` means out of memory.
    pub fn new(device: &Device, bytes: u128) -> Result<Option<Self>> {
        let fits = usize::try_from(bytes)
            .ok()
            .filter(|&bytes| bytes <= device.info().memory_bytes);
        let Some(bytes) = fits else { return Ok(None) };
        let address = if bytes == 0 {
            Some(0)
        } else {
            device.0.backend.allocate(bytes)?
        };
        Ok(address.map(|address| {
            device.0.allocated_bytes.fetch_add(bytes, Relaxed);
            let mut allocation = Self::borrowed(device, address);
            allocation.owned_bytes = bytes;
            allocation
        }))
    }

    pub fn borrowed(device: &Device, address: u64) -> Self {
        Self {
            device: device.clone(),
            address,
            owned_bytes: 0,
            uses: Mutex::default(),
        }
    }

    fn uses(&self) -> MutexGuard<'_, Vec<Use>> {
        self.uses.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Region<'_> {
    /// Waits for the work on other streams that this use conflicts with. Fails if the memory
    /// was written by work that failed unnoticed.
    pub(crate) fn wait_for_others(self, stream: &Arc<StreamState>) -> Result<()> {
        if self.allocation.device != stream.device {
            return Err(Error::invalid(
                "the buffer belongs to another device than the stream",
            ));
        }
        let mut uses = self.allocation.uses();
        let conflicts =
            |earlier: &Use| !Arc::ptr_eq(&earlier.stream, stream) && (self.writes || earlier.wrote);
        while let Some(index) = uses.iter().position(conflicts) {
            let fault = uses[index].stream.wait_for_epoch(uses[index].epoch)?;
            let spoiled = fault.filter(|_| uses[index].wrote);
            // Every reader must hear of it, until someone sets out to write the memory anew.
            if spoiled.is_none() || self.writes {
                uses.swap_remove(index);
            }
            spoiled.map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    /// Records that `stream` has just been given this work.
    pub(crate) fn note(self, stream: &Arc<StreamState>) {
        let (mut uses, epoch) = (self.allocation.uses(), stream.epoch());
        if let Some(known) = uses
            .iter_mut()
            .find(|known| Arc::ptr_eq(&known.stream, stream))
        {
            known.wrote = self.writes || (known.wrote && known.epoch == epoch);
            known.epoch = epoch;
        } else {
            uses.retain(|earlier| earlier.epoch == earlier.stream.epoch());
            uses.push(Use {
                stream: stream.clone(),
                epoch,
                wrote: self.writes,
            });
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // A stream that cannot be waited for has lost its context, and this memory with it.
        let idle = self
            .uses()
            .iter()
            .all(|last| last.stream.wait_for_epoch(last.epoch).is_ok());
        if idle && self.owned_bytes != 0 {
            // SAFETY: the memory came from `allocate`, and no stream uses it any more.
            unsafe { self.device.0.backend.free(self.address) };
            self.device
                .0
                .allocated_bytes
                .fetch_sub(self.owned_bytes, Relaxed);
        }
    }
}
