//! The commands of a graph while they come in, and the memory that they use.
//!
//! A buffer that lives and dies within a recording is a temporary. Each is moved onto the memory of
//! one that died before it, so a loop of any length holds only as many as are alive at once.

use super::allocation::{Allocation, Region};
use crate::backend::{Command, Queue, Recorder, lock};
use crate::{Error, Result};
use std::sync::Arc;

#[derive(Default)]
pub struct Recording {
    recorder: Recorder,
    /// What a buffer may still use, and the temporaries.
    live: Vec<Held>,
    dead: Vec<Held>,
    /// Why the commands are not all of the work, if so.
    pub flaw: Option<Error>,
}

/// An allocation, and how a graph uses it.
pub struct Held {
    allocation: Arc<Allocation>,
    writes: bool,
    /// The commands from `start` up to `end` are all that use it.
    start: usize,
    end: usize,
}

impl Recording {
    pub fn add<'a>(
        &mut self,
        regions: impl Iterator<Item = Region<'a>>,
        work: impl FnOnce(&dyn Queue) -> Result<()>,
    ) -> Result<()> {
        self.fold_temporaries();
        let start = lock(&self.recorder.0).len();
        work(&self.recorder)?;
        let end = lock(&self.recorder.0).len();
        for Region {
            allocation, writes, ..
        } in regions
        {
            match (self.live.iter_mut().rev())
                .find(|held| Arc::ptr_eq(&held.allocation, allocation))
            {
                Some(held) => (held.writes, held.end) = (held.writes || writes, end),
                None => self.live.push(Held {
                    allocation: allocation.clone(),
                    writes,
                    start,
                    end,
                }),
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<(Vec<Command>, Vec<Held>)> {
        self.fold_temporaries();
        self.live.append(&mut self.dead);
        self.live
            .iter()
            .for_each(|held| held.allocation.note_history());
        let commands = std::mem::take(&mut *lock(&self.recorder.0));
        self.flaw.map_or(Ok((commands, self.live)), Err)
    }

    fn fold_temporaries(&mut self) {
        let is_temporary = |held: &mut Held| {
            Arc::get_mut(&mut held.allocation).is_some_and(|only| only.is_blank())
        };
        for temporary in self.live.extract_if(.., is_temporary) {
            let (address, bytes) = (temporary.allocation.address, temporary.allocation.bytes);
            let has_room = |earlier: &&mut Held| {
                earlier.end <= temporary.start && earlier.allocation.capacity >= bytes
            };
            let earlier = self.dead.iter_mut().filter(has_room);
            let Some(earlier) = earlier.min_by_key(|earlier| earlier.allocation.capacity) else {
                self.dead.push(temporary);
                continue;
            };
            for command in &mut lock(&self.recorder.0)[temporary.start..temporary.end] {
                command.relocate(
                    &(address..address + bytes as u64),
                    earlier.allocation.address,
                );
            }
            (earlier.writes, earlier.end) = (true, temporary.end);
        }
    }
}

impl Held {
    pub fn region(&self) -> Region<'_> {
        let (allocation, writes) = (&self.allocation, self.writes);
        Region {
            allocation,
            address: allocation.address,
            len: allocation.bytes,
            writes,
        }
    }
}
