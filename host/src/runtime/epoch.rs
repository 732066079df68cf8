//! A stream's work between two waits of its owner, which fails or succeeds as a whole.

use crate::backend::{Event, Queue, lock};
use crate::{Error, Result};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};

pub struct Epoch {
    /// The stream's number, which no other has.
    pub stream: u64,
    /// The pieces of work that were queued, and those that are known to be done.
    submitted: AtomicU64,
    finished: AtomicU64,
    /// Whether the stream was dropped without a wait, so that its handle may be gone.
    is_abandoned: AtomicBool,
    state: Mutex<State>,
}

enum State {
    Open {
        queue: Arc<dyn Queue>,
        waits: Vec<Wait>,
        /// The work so far and the queue's mark, at the times when other streams took its data.
        marks: Vec<(u64, u64)>,
    },
    /// The first `unspoiled` pieces of work came before the fault. `is_reported` says that the
    /// owner was told of it.
    Closed {
        fault: Option<Error>,
        unspoiled: u64,
        is_reported: bool,
    },
}

/// The latest point of another stream's epoch that this one has been put behind.
struct Wait {
    point: Point,
    source: Option<Source>,
}

/// An epoch's work after `since` uses what another's wrote up to `index`, and so fails with it.
#[derive(Clone, Copy)]
struct Source {
    since: u64,
    index: u64,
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
        let (waits, marks) = (Vec::new(), Vec::new());
        Arc::new(Self {
            stream,
            submitted: AtomicU64::new(0),
            finished: AtomicU64::new(0),
            is_abandoned: AtomicBool::new(false),
            state: Mutex::new(State::Open {
                queue,
                waits,
                marks,
            }),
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
        let fault = self.fault(u64::MAX, &mut Vec::new());
        let closed = State::Closed {
            fault: fault.clone(),
            unspoiled: fault.as_ref().map_or(u64::MAX, |_| self.unspoiled()),
            is_reported,
        };
        let open = std::mem::replace(&mut *lock(&self.state), closed);
        self.finished.store(u64::MAX, Release);
        if let State::Open { waits, .. } = open {
            waits.iter().for_each(|wait| wait.point.note_finished());
        }
        fault
    }

    /// Leaves the work unfinished for good. No driver call names the stream after this.
    pub fn abandon(&self) {
        let _state = lock(&self.state);
        self.is_abandoned.store(true, Release);
    }

    /// A failure that is known by now and that no wait has reported, which may have spoiled the
    /// work up to `index`. It is this epoch's or a source's.
    pub fn unreported_fault(&self, index: u64) -> Option<Error> {
        if matches!(
            *lock(&self.state),
            State::Closed {
                is_reported: true,
                ..
            }
        ) {
            return None;
        }
        self.fault(index, &mut Vec::new())
    }

    /// Streams may be each other's sources, so `seen` lists what was asked already.
    fn fault(&self, index: u64, seen: &mut Vec<(*const Self, u64)>) -> Option<Error> {
        let sources: Vec<_> = match &*lock(&self.state) {
            State::Closed {
                fault, unspoiled, ..
            } => return fault.clone().filter(|_| index > *unspoiled),
            State::Open {
                queue,
                waits,
                marks,
            } => {
                // Read under the lock, since the owner clears it once the epoch is closed.
                if let Some(fault) = queue.fault()
                    && (marks.iter().find(|(end, _)| *end >= index))
                        .is_none_or(|&(_, mark)| queue.may_have_failed_by(mark))
                {
                    return Some(fault);
                }
                let source = |wait: &Wait| {
                    let source = wait.source.filter(|source| source.since < index)?;
                    Some((wait.point.epoch.clone(), source.index))
                };
                waits.iter().filter_map(source).collect()
            }
        };
        if sources.is_empty() || seen.contains(&(self, index)) {
            return None;
        }
        seen.push((self, index));
        (sources.iter()).find_map(|(epoch, index)| epoch.fault(*index, seen))
    }

    /// How many pieces of work are known to have come before the epoch's fault.
    fn unspoiled(&self) -> u64 {
        let marks = match &*lock(&self.state) {
            State::Open { marks, .. } => marks.clone(),
            State::Closed { unspoiled, .. } => return *unspoiled,
        };
        let mut ends = marks.into_iter().map(|(end, _)| end);
        ends.rfind(|&end| self.fault(end, &mut Vec::new()).is_none())
            .unwrap_or(0)
    }

    /// Sets the work so far apart from later work, whose faults cannot spoil it.
    fn mark(&self) {
        if let State::Open { queue, marks, .. } = &mut *lock(&self.state) {
            // In this order, so that the mark covers all of that work.
            let (end, mark) = (self.submitted.load(Acquire), queue.mark());
            marks.pop_if(|last| last.1 == mark);
            marks.push((end, mark));
        }
    }

    /// Puts this epoch's later work behind `point`, which is another stream's. `is_source` says
    /// that it uses what was written there.
    pub fn follow(&self, queue: &dyn Queue, point: &Point, is_source: bool) -> Result<()> {
        let mut reached = point.clone();
        if !self.is_behind(point)
            && let Some((event, end)) = point.epoch.record()?
        {
            queue.wait_for(&*event)?;
            reached.index = end;
        }
        if is_source {
            point.epoch.mark();
        }
        self.note_wait(reached, is_source.then_some(point.index));
        Ok(())
    }

    /// Notes that the queue has been made to wait for `point`, and uses what that epoch has
    /// `written` up to an index.
    pub fn note_wait(&self, point: Point, written: Option<u64>) {
        let State::Open { waits, .. } = &mut *lock(&self.state) else {
            return;
        };
        let since = self.submitted.load(Acquire);
        let source = written.map(|index| Source { since, index });
        match waits
            .iter_mut()
            .find(|wait| wait.point.shares_epoch(&point))
        {
            Some(wait) => {
                wait.point.index = wait.point.index.max(point.index);
                if let Some(source) = source {
                    let known = wait.source.get_or_insert(source);
                    known.index = known.index.max(source.index);
                }
            }
            None => {
                waits.retain(|wait| !wait.point.epoch.has_succeeded());
                waits.push(Wait { point, source });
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
        if self.is_abandoned.load(Acquire) {
            return Err(Error::invalid(
                "the buffer's memory was used on a stream that could not be waited for when it was \
                 dropped; synchronize a stream before other code captures it",
            ));
        }
        let end = self.submitted.load(Acquire);
        match queue.record() {
            // Giving back the cache would take events too, and a wait on the host takes no room.
            Err(error) if error.is_shortage() => queue.wait().map(|()| {
                self.finished.fetch_max(end, AcqRel);
                None
            }),
            event => Ok(Some((event?, end))),
        }
    }
}

impl Point {
    /// Whether the host knows that the work is done. It never asks the driver.
    #[inline]
    pub fn is_finished(&self) -> bool {
        self.epoch.finished.load(Acquire) >= self.index
    }

    /// Whether the work can never be waited for.
    #[inline]
    pub fn is_lost(&self) -> bool {
        self.epoch.is_abandoned.load(Acquire) && !self.is_finished()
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
