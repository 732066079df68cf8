//! A stream's work between two waits of its owner, which fails or succeeds as a whole.

use crate::backend::{Event, Queue, lock};
use crate::{Error, Result};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::{Arc, Mutex};

pub struct Epoch {
    /// The stream's number, which no other has.
    pub stream: u64,
    /// The pieces of work that were queued, and those that are known to be done.
    submitted: AtomicU64,
    finished: AtomicU64,
    state: Mutex<State>,
}

enum State {
    Open {
        queue: Arc<dyn Queue>,
        waits: Vec<Wait>,
    },
    /// `is_reported` says that the owner was told of the fault.
    Closed {
        fault: Option<Error>,
        is_reported: bool,
    },
}

/// The latest point of another stream's epoch that this one has been put behind.
struct Wait {
    point: Point,
    /// Whether this epoch uses data that the other wrote, and so fails with it.
    is_source: bool,
}

/// The end of the first `index` pieces of work in an epoch.
#[derive(Clone)]
pub struct Point {
    pub epoch: Arc<Epoch>,
    pub index: u64,
}

/// A stream's latest work of one kind on an allocation.
pub struct Use {
    pub point: Point,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Read,
    Write,
    /// The work of an earlier owner, whose faults are not ours.
    Inherited,
}

impl Epoch {
    pub fn open(stream: u64, queue: Arc<dyn Queue>) -> Arc<Self> {
        let waits = Vec::new();
        Arc::new(Self {
            stream,
            submitted: AtomicU64::new(0),
            finished: AtomicU64::new(0),
            state: Mutex::new(State::Open { queue, waits }),
        })
    }

    /// Counts a piece of work that the owner has just queued, and returns its index.
    #[inline]
    pub fn advance(&self) -> u64 {
        let index = self.submitted.load(Acquire) + 1;
        self.submitted.store(index, Release);
        index
    }

    /// Ends the epoch, all of whose work is done, and returns its fault.
    pub fn close(&self, is_reported: bool) -> Option<Error> {
        let fault = self.fault(&mut Vec::new());
        let closed = State::Closed {
            fault: fault.clone(),
            is_reported,
        };
        let open = std::mem::replace(&mut *lock(&self.state), closed);
        self.finished.store(u64::MAX, Release);
        if let State::Open { waits, .. } = open {
            waits.iter().for_each(|wait| wait.point.note_finished());
        }
        fault
    }

    /// A failure that is known by now, in this epoch or its sources, and that no wait has reported.
    pub fn unreported_fault(&self) -> Option<Error> {
        if matches!(
            *lock(&self.state),
            State::Closed {
                is_reported: true,
                ..
            }
        ) {
            return None;
        }
        self.fault(&mut Vec::new())
    }

    /// Streams may be each other's sources, so `seen` lists the epochs that were asked already.
    fn fault(&self, seen: &mut Vec<*const Self>) -> Option<Error> {
        let sources: Vec<_> = match &*lock(&self.state) {
            State::Closed { fault, .. } => return fault.clone(),
            State::Open { queue, waits } => {
                // Read under the lock, since the owner clears it once the epoch is closed.
                if let Some(fault) = queue.fault() {
                    return Some(fault);
                }
                let sources = waits.iter().filter(|wait| wait.is_source);
                sources.map(|wait| wait.point.epoch.clone()).collect()
            }
        };
        if sources.is_empty() || seen.contains(&std::ptr::from_ref(self)) {
            return None;
        }
        seen.push(self);
        sources.iter().find_map(|source| source.fault(seen))
    }

    /// Puts this epoch's later work behind `point`, which is another stream's.
    pub fn follow(&self, queue: &dyn Queue, point: &Point, is_source: bool) -> Result<()> {
        let mut reached = point.clone();
        if !self.is_behind(point)
            && let Some((event, end)) = point.epoch.record()?
        {
            queue.wait_for(&*event)?;
            reached.index = end;
        }
        self.note_wait(reached, is_source);
        Ok(())
    }

    /// Notes that the queue has been made to wait for `point`.
    pub fn note_wait(&self, point: Point, is_source: bool) {
        let State::Open { waits, .. } = &mut *lock(&self.state) else {
            return;
        };
        match waits
            .iter_mut()
            .find(|wait| wait.point.shares_epoch(&point))
        {
            Some(wait) => {
                wait.point.index = wait.point.index.max(point.index);
                wait.is_source |= is_source;
            }
            None => {
                waits.retain(|wait| !wait.point.epoch.has_succeeded());
                waits.push(Wait { point, is_source });
            }
        }
    }

    /// It does not block, as its caller holds another epoch's lock.
    fn has_succeeded(&self) -> bool {
        let state = self.state.try_lock();
        state.is_ok_and(|state| matches!(*state, State::Closed { fault: None, .. }))
    }

    fn is_behind(&self, point: &Point) -> bool {
        let covers =
            |wait: &Wait| wait.point.shares_epoch(point) && wait.point.index >= point.index;
        matches!(&*lock(&self.state), State::Open { waits, .. } if waits.iter().any(covers))
    }

    /// An event after all work so far, and that work's index. `None` if all of it is done.
    fn record(&self) -> Result<Option<(Box<dyn Event>, u64)>> {
        // The lock keeps the owner of a foreign stream from destroying it meanwhile.
        let State::Open { queue, .. } = &*lock(&self.state) else {
            return Ok(None);
        };
        let end = self.submitted.load(Acquire);
        Ok(Some((queue.record()?, end)))
    }
}

impl Point {
    /// Whether the host knows that the work is done. It never asks the driver.
    #[inline]
    pub fn is_finished(&self) -> bool {
        self.epoch.finished.load(Acquire) >= self.index
    }

    pub fn note_finished(&self) {
        self.epoch.finished.fetch_max(self.index, AcqRel);
    }

    /// Has the host wait for the work.
    pub fn wait(&self) -> Result<()> {
        if !self.is_finished()
            && let Some((event, end)) = self.epoch.record()?
        {
            event.wait()?;
            self.epoch.finished.fetch_max(end, AcqRel);
        }
        Ok(())
    }

    fn shares_epoch(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.epoch, &other.epoch)
    }
}
