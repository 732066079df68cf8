//! Device memory that was dropped, kept for the next allocation of about its size.
//!
//! The driver's pools would cost a call for each allocation and each drop, and need a stream,
//! which `Device::alloc` does not have.

use super::epoch::Use;
use crate::backend::Backend;
use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Bound::{Excluded, Included};

/// With this many blocks of a size busy on other streams, waiting for one beats allocating more.
const MAX_BUSY: usize = 4;
/// The empty lists that may stay in an empty cache.
const SPARE_LISTS: usize = 64;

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
    /// The blocks of each capacity, oldest first, with the number of their drop. A list that runs
    /// empty stays for a while, so that a loop of temporaries never changes the tree.
    lists: BTreeMap<usize, VecDeque<(u64, Block)>>,
    blocks: usize,
    drops: u64,
}

impl Cache {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            bytes: 0,
            lists: BTreeMap::new(),
            blocks: 0,
            drops: 0,
        }
    }

    /// A block of at least `bytes`, and at most an eighth more. The latest of a capacity comes
    /// first, since that may still be in the GPU's own cache.
    #[inline]
    pub fn take(&mut self, bytes: usize) -> Option<Block> {
        let (stream, mut busy) = (LAST_STREAM.get(), 0);
        let is_ready =
            |Use { point, .. }: &Use| point.epoch.stream == stream || point.is_finished();
        let mut suits = |(_, block): &(u64, Block)| {
            if block.pending.iter().any(|last| last.point.is_lost()) {
                return false;
            }
            busy += 1;
            block.pending.iter().all(is_ready) || busy == MAX_BUSY
        };
        let mut take_from =
            |list: &mut VecDeque<_>| list.remove(list.iter().rposition(&mut suits)?);
        let (_, block) = (self.lists.get_mut(&bytes).and_then(&mut take_from)).or_else(|| {
            let larger = (Excluded(bytes), Included(bytes + bytes / 8));
            (self.lists.range_mut(larger)).find_map(|(_, list)| take_from(list))
        })?;
        (self.bytes, self.blocks) = (self.bytes - block.capacity, self.blocks - 1);
        Some(block)
    }

    /// Keeps `block`, and returns those that must go for it.
    #[inline]
    pub fn keep(&mut self, block: Block) -> Vec<Block> {
        if block.capacity > self.limit {
            return vec![block];
        }
        self.drops += 1;
        (self.bytes, self.blocks) = (self.bytes + block.capacity, self.blocks + 1);
        let list = self.lists.entry(block.capacity).or_default();
        list.push_back((self.drops, block));
        if self.lists.len() > 2 * self.blocks + SPARE_LISTS {
            self.lists.retain(|_, list| !list.is_empty());
        }
        match self.bytes > self.limit {
            true => self.shrink_to(self.limit),
            false => Vec::new(),
        }
    }

    /// Removes the oldest blocks until at most `bytes` are left.
    pub fn shrink_to(&mut self, bytes: usize) -> Vec<Block> {
        let all = self.lists.values().flatten();
        let mut ages = Vec::from_iter(all.map(|(dropped, block)| (*dropped, block.capacity)));
        ages.sort_unstable();
        let evict = |(_, capacity)| {
            (self.bytes > bytes).then(|| {
                (self.bytes, self.blocks) = (self.bytes - capacity, self.blocks - 1);
                Some(self.lists.get_mut(&capacity)?.pop_front()?.1)
            })?
        };
        let evicted = ages.into_iter().map_while(evict).collect();
        self.lists.retain(|_, list| !list.is_empty());
        evicted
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
