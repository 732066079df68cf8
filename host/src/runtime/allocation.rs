//! Device memory that knows which streams may still be using it.
//!
//! Work on one stream is in order already. Before another stream writes the memory, or reads what
//! was written, it waits on the device for the earlier work. Readers never wait for each other.

use super::cache::Block;
use super::device::Device;
use super::epoch::{Epoch, Kind, Point, Use};
use crate::backend::{Queue, lock};
use crate::{Error, Memory, Result};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The driver's smallest unit, so rounding up to it wastes nothing.
const GRANULE: usize = 512;

pub struct Allocation {
    pub device: Device,
    pub address: u64,
    /// What was asked for, and what there is. Both are 0 for empty or foreign memory.
    pub bytes: usize,
    pub capacity: usize,
    uses: Mutex<Vec<Use>>,
    /// Whether its contents may matter to anything but the graph that is being recorded.
    has_history: AtomicBool,
    /// Whether other code has its address, and may use it on streams that we know nothing of.
    is_exposed: AtomicBool,
    /// Whether it is exposed, and the last owner's work is known to be done.
    is_settled: AtomicBool,
    /// Whether it is foreign, and its owner may have freed it.
    is_returned: AtomicBool,
    claim: Mutex<()>,
}

/// Part of an allocation, as one piece of work uses it.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    pub(crate) allocation: &'a Arc<Allocation>,
    pub(crate) address: u64,
    pub(crate) len: usize,
    pub(crate) writes: bool,
}

impl Allocation {
    pub fn new(device: &Device, needed: u128) -> Result<Arc<Self>> {
        let fits = usize::try_from(needed)
            .ok()
            .filter(|&bytes| bytes <= device.info().memory_bytes);
        let block = fits.map_or(Ok(None), |bytes| find_block(device, bytes))?;
        let (Some(bytes), Some(block)) = (fits, block) else {
            let (memory, free) = (Memory::Device, device.free_bytes()?);
            return Err(Error::OutOfMemory {
                memory,
                needed,
                free,
            });
        };
        device.state().allocated_bytes.fetch_add(bytes, Relaxed);
        Ok(Self::over(device, block, bytes))
    }

    /// Memory that is someone else's to free.
    pub fn foreign(device: &Device, address: u64) -> Arc<Self> {
        let (capacity, pending) = (0, Vec::new());
        Self::over(
            device,
            Block {
                address,
                capacity,
                pending,
            },
            0,
        )
    }

    fn over(device: &Device, block: Block, bytes: usize) -> Arc<Self> {
        Arc::new(Self {
            device: device.clone(),
            address: block.address,
            bytes,
            capacity: block.capacity,
            uses: Mutex::new(block.pending),
            has_history: AtomicBool::new(false),
            is_exposed: AtomicBool::new(false),
            is_settled: AtomicBool::new(false),
            is_returned: AtomicBool::new(false),
            claim: Mutex::new(()),
        })
    }

    /// Readies the memory for work that we cannot see: the last owner's must end first.
    #[inline]
    pub fn expose(&self) {
        if !self.is_settled.load(Relaxed) {
            // A wait for the whole device would ruin the capture that refuses this one.
            match self.wait_for(|kind| kind == Kind::Inherited) {
                Ok(()) => self.is_settled.store(true, Relaxed),
                Err(error) => log::warn!(
                    "a dropped buffer's work may still be using {:#x}: {error}",
                    self.address
                ),
            }
            self.is_exposed.store(true, Relaxed);
            self.note_history();
        }
    }

    /// Says that the buffer is gone. A graph may still hold the memory, unless that is foreign.
    pub fn disown(&self) {
        if self.capacity == 0 && self.address != 0 {
            let _claim = self.claim();
            self.is_returned.store(true, Relaxed);
            // If this fails, the driver still waits when the owner frees the memory.
            let _ = self.wait_for(|_| true);
        }
    }

    pub fn is_returned(&self) -> bool {
        self.is_returned.load(Relaxed)
    }

    pub fn note_history(&self) {
        self.has_history.store(true, Relaxed);
    }

    /// Whether it is ours, and holds nothing that anyone has put there.
    pub fn is_blank(&self) -> bool {
        self.capacity != 0 && !self.has_history.load(Relaxed)
    }

    /// Keeps other threads from queuing work on memory that a graph shares with a buffer.
    pub fn claim(&self) -> MutexGuard<'_, ()> {
        lock(&self.claim)
    }

    /// Waits for all the work that it can, and returns the first failure.
    fn wait_for(&self, wanted: impl Fn(Kind) -> bool) -> Result<()> {
        let mut waited = Ok(());
        for earlier in lock(&self.uses)
            .iter()
            .filter(|earlier| wanted(earlier.kind))
        {
            waited = waited.and(earlier.point.wait());
        }
        waited
    }
}

/// `None` means out of memory, even with nothing kept for later.
fn find_block(device: &Device, bytes: usize) -> Result<Option<Block>> {
    let (backend, capacity) = (&device.state().backend, bytes.next_multiple_of(GRANULE));
    let new = |address| Block {
        address,
        capacity,
        pending: Vec::new(),
    };
    if bytes == 0 {
        return Ok(Some(new(0)));
    }
    if device.recycles() {
        let cached = lock(&device.state().cache).take(capacity);
        if let Some(block) = cached {
            backend.recycle(block.address);
            return Ok(Some(block));
        }
    }
    let mut address = backend.allocate(capacity)?;
    if address.is_none() {
        device.release_cached();
        address = backend.allocate(capacity)?;
    }
    Ok(address.map(new))
}

impl Region<'_> {
    /// Puts `epoch`'s later work behind that of other streams which this use conflicts with. Fails
    /// if the memory was written by work that is known to have failed unnoticed.
    #[inline]
    pub(super) fn order(self, epoch: &Epoch, queue: &dyn Queue) -> Result<()> {
        let mut uses = lock(&self.allocation.uses);
        let (mut index, mut failure) = (0, None);
        while let Some(Use { point, kind }) = uses.get(index) {
            if point.epoch.stream == epoch.stream || (*kind == Kind::Read && !self.writes) {
                index += 1;
                continue;
            }
            // Asked first, so that finished work has shown its fault by the next line.
            let is_finished = point.is_finished();
            let is_source = *kind == Kind::Write;
            let fault = is_source
                .then(|| point.epoch.unreported_fault(point.index))
                .flatten();
            if let Some(fault) = fault {
                // Every reader must hear of it, until someone sets out to write the memory anew.
                if self.writes {
                    uses[index].kind = Kind::Inherited;
                }
                failure.get_or_insert(fault);
                index += 1;
            } else if is_finished {
                uses.swap_remove(index);
            } else {
                if let Err(error) = epoch.follow(queue, point, is_source) {
                    failure.get_or_insert(error);
                }
                index += 1;
            }
        }
        failure.map_or(Ok(()), Err)
    }

    /// Records that the work with this `index` in `epoch` uses the region.
    #[inline]
    pub(super) fn note(self, epoch: &Arc<Epoch>, index: u64) {
        let kind = if self.writes { Kind::Write } else { Kind::Read };
        let supersedes = |earlier: &&mut Use| {
            earlier.point.epoch.stream == epoch.stream
                && (earlier.kind == kind || self.writes && earlier.kind == Kind::Inherited)
        };
        let mut uses = lock(&self.allocation.uses);
        let point = || Point {
            epoch: epoch.clone(),
            index,
        };
        match uses.iter_mut().find(supersedes) {
            Some(known) if Arc::ptr_eq(&known.point.epoch, epoch) => {
                (known.point.index, known.kind) = (index, kind);
            }
            Some(known) => {
                *known = Use {
                    point: point(),
                    kind,
                }
            }
            None => {
                uses.retain(|earlier| earlier.kind == Kind::Write || !earlier.point.is_finished());
                uses.push(Use {
                    point: point(),
                    kind,
                });
            }
        }
        self.allocation.note_history();
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if self.capacity == 0 {
            return;
        }
        let mut pending =
            std::mem::take(self.uses.get_mut().unwrap_or_else(PoisonError::into_inner));
        // A stream's latest use stands for its others, which are in its one open epoch.
        pending.retain(|last| !last.point.is_finished());
        pending.sort_unstable_by_key(|last| (last.point.epoch.stream, u64::MAX - last.point.index));
        pending.dedup_by(|a, b| Arc::ptr_eq(&a.point.epoch, &b.point.epoch));
        pending
            .iter_mut()
            .for_each(|last| last.kind = Kind::Inherited);

        let (state, address, capacity) = (self.device.state(), self.address, self.capacity);
        let block = Block {
            address,
            capacity,
            pending,
        };
        state.allocated_bytes.fetch_sub(self.bytes, Relaxed);
        // Only the driver's own free waits for the streams of other code.
        let evicted = match self.device.recycles() && !self.is_exposed.load(Relaxed) {
            true => lock(&state.cache).keep(block),
            false => vec![block],
        };
        state.free(evicted);
    }
}
