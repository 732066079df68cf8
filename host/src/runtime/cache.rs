//! Device memory that was dropped, kept for the next allocation of about its size.
//!
//! The driver's pools would cost a call for each allocation and each drop, and need a stream,
//! which `Device::alloc` does not have.

use super::epoch::Use;
use crate::backend::Backend;
use std::{cell::Cell, cmp::Reverse, collections::BTreeMap};

/// With this many blocks of a size busy on other streams, waiting for one beats allocating more.
const MAX_BUSY: usize = 4;

thread_local! {
    /// The stream that this thread gave work last, which is likely to use its next allocation.
    pub static LAST_STREAM: Cell<u64> = const { Cell::new(0) };
}

/// An allocation of the driver's with no owner.
pub struct Block {
    pub address: u64,
    pub capacity: usize,
    /// The work that may still be using it.
    pub pending: Vec<Use>,
}

pub struct Cache {
    pub limit: usize,
    pub bytes: usize,
    /// By capacity, and then the latest first, since that may still be in the GPU's own cache.
    blocks: BTreeMap<(usize, Reverse<u64>), Block>,
    drops: u64,
}

impl Cache {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            bytes: 0,
            blocks: BTreeMap::new(),
            drops: 0,
        }
    }

    /// A block of at least `bytes`, and at most an eighth more.
    pub fn take(&mut self, bytes: usize) -> Option<Block> {
        let sizes = (bytes, Reverse(u64::MAX))..=(bytes + bytes / 8, Reverse(0));
        let stream = LAST_STREAM.get();
        let is_ready =
            |Use { point, .. }: &Use| point.epoch.stream == stream || point.is_finished();
        let is_lost = |block: &Block| block.pending.iter().any(|last| last.point.is_lost());
        let fitting = self.blocks.range(sizes);
        let mut fitting = fitting.filter(|(_, block)| !is_lost(block)).enumerate();
        let (_, (&key, _)) = fitting.find(|(busy, (_, block))| {
            block.pending.iter().all(is_ready) || busy + 1 == MAX_BUSY
        })?;
        self.bytes -= key.0;
        self.blocks.remove(&key)
    }

    /// Keeps `block`, and returns those that must go for it.
    pub fn keep(&mut self, block: Block) -> Vec<Block> {
        if block.capacity > self.limit {
            return vec![block];
        }
        self.drops += 1;
        self.bytes += block.capacity;
        self.blocks
            .insert((block.capacity, Reverse(self.drops)), block);
        self.shrink_to(self.limit)
    }

    /// Removes the oldest blocks until at most `bytes` are left.
    pub fn shrink_to(&mut self, bytes: usize) -> Vec<Block> {
        if self.bytes <= bytes {
            return Vec::new();
        }
        let mut keys: Vec<_> = self.blocks.keys().copied().collect();
        keys.sort_unstable_by_key(|&(_, Reverse(dropped))| dropped);
        let evict = |key: (usize, _)| {
            (self.bytes > bytes).then(|| {
                self.bytes -= key.0;
                self.blocks.remove(&key)
            })?
        };
        keys.into_iter().map_while(evict).collect()
    }
}

impl Block {
    /// Waits for the block's work, and gives it back to the `backend` that it came from.
    pub fn free(self, backend: &dyn Backend) {
        for last in &self.pending {
            let _ = last.point.wait();
        }
        // SAFETY: the memory came from `allocate`, and can get no more work. The driver's own free
        // waits for any that we could not.
        unsafe { backend.free(self.address) };
    }
}
