//! Device memory that a stream keeps for its operations between calls.

use super::{allocation::Allocation, stream::Stream};
use std::cell::{Cell, RefCell};
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct ScratchPool {
    idle: RefCell<Vec<Area>>,
    /// Changes when the areas can no longer be trusted, so that those on loan are dropped too.
    generation: Cell<u64>,
}

pub(crate) struct Area {
    pub name: &'static str,
    pub memory: Arc<Allocation>,
    /// The latest tag handed out since the area was zeroed.
    pub tag: u32,
    /// The key of the table that it holds, if any.
    pub table: Option<[u64; 4]>,
}

impl ScratchPool {
    pub fn take(&self, name: &str) -> Option<Area> {
        let mut idle = self.idle.borrow_mut();
        let index = idle.iter().position(|area| area.name == name)?;
        Some(idle.swap_remove(index))
    }

    pub fn generation(&self) -> u64 {
        self.generation.get()
    }

    /// Takes back an area that was lent in `generation`.
    pub fn put_back(&self, area: Option<Area>, generation: u64) {
        if generation == self.generation() {
            self.idle.borrow_mut().extend(area);
        }
    }

    /// The bytes that are not on loan.
    pub fn bytes(&self) -> usize {
        self.idle
            .borrow()
            .iter()
            .map(|area| area.memory.bytes)
            .sum()
    }

    pub(super) fn swap(&self, other: &Self) {
        self.idle.swap(&other.idle);
    }
}

impl Stream {
    /// Drops the scratch memory that operations keep on this stream. The next call allocates anew.
    pub fn release_scratch(&self) {
        self.scratch.generation.update(|generation| generation + 1);
        self.scratch.idle.take();
    }
}
