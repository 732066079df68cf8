//! The checks: data races, reads of unwritten memory, and misused barriers.
//!
//! Each access is compared with the earlier ones to the same bytes, and races with any that does
//! not happen before it. So a race is found even in a run where it did no harm.

mod background;
mod clock;
mod explain;
mod history;
pub(crate) mod meetings;
mod order;
mod shadow;
mod sites;

use crate::plan::Plan;
use crate::{Problem, Report};
use background::{Engines, Underway};
use explain::Actor;
use history::Stamp;
use kernels_gpu::Ordering::{self, AcqRel, Acquire, Release, SeqCst};
use kernels_gpu::machine::{Access, Signal, Space};
use order::Order;
use shadow::{PAGE_BYTES, Shadow};
use sites::Sites;
use std::cell::RefCell;
use std::rc::Rc;

/// A read of unwritten memory is often half of a race. The launch goes on for up to this many
/// accesses, so that the report can show the write too.
const ACCESSES_AFTER_UNWRITTEN_READ: u32 = 1 << 22;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
    AtomicUpdate,
}

impl Kind {
    fn reads(self) -> bool {
        !matches!(self, Self::Write | Self::AtomicWrite)
    }

    fn writes(self) -> bool {
        !matches!(self, Self::Read | Self::AtomicRead)
    }

    fn is_atomic(self) -> bool {
        !matches!(self, Self::Read | Self::Write)
    }
}

/// One memory operation.
#[derive(Clone, Copy)]
pub(crate) struct Operation {
    pub kind: Kind,
    pub access: Access,
    pub bytes: usize,
    /// `Relaxed` unless it is atomic.
    pub ordering: Ordering,
    /// If it goes on in the background, what ends it, and the number of its group or phase.
    pub until: Option<(Signal, u32)>,
}

/// What the blocks of a checked launch share.
pub(crate) struct LaunchChecker {
    /// One for each of the plan's buffers.
    shadows: Vec<Shadow>,
    sites: Sites,
    engines: Engines,
    /// For each block, whether it has ended without a release.
    sealed: Vec<bool>,
    /// The first read of unwritten memory, and the accesses left before it is reported.
    unwritten_read: Option<(Box<Report>, u32)>,
}

impl LaunchChecker {
    pub fn new(plan: &Plan) -> Result<Self, Box<Report>> {
        if u32::try_from(plan.shape.grid.volume()).is_err() {
            let summary = format!("the checks take at most {} blocks", u32::MAX);
            return Err(Report::new(Problem::InvalidLaunch, summary));
        }
        Ok(Self {
            shadows: plan.buffers.iter().map(|_| Shadow::default()).collect(),
            sites: Sites::new(),
            engines: Engines::default(),
            sealed: Vec::new(),
            unwritten_read: None,
        })
    }

    /// The launch's result. A race explains an unwritten read, which explains whatever followed.
    pub fn verdict(&mut self, result: Result<(), Box<Report>>) -> Result<(), Box<Report>> {
        match (result, self.unwritten_read.take()) {
            (Err(race), _) if race.kind() == Problem::DataRace => Err(race),
            (_, Some((read, _))) => Err(read),
            (result, None) => result,
        }
    }
}

/// The checks on one block.
pub(crate) struct Checker {
    launch: Rc<RefCell<LaunchChecker>>,
    shared: Shadow,
    order: Order,
    underway: Underway,
}

impl Checker {
    pub fn new(launch: Rc<RefCell<LaunchChecker>>, block: usize) -> Self {
        Self {
            launch,
            shared: Shadow::default(),
            order: Order::new(block as u32),
            underway: Underway::default(),
        }
    }

    pub fn barrier(&mut self) {
        self.order.barrier();
    }

    pub fn warp_barrier(&mut self, warp: usize) {
        self.order.warp_barrier(warp);
    }

    pub fn fence(&mut self, rank: usize) {
        self.order.fence(rank);
    }

    pub fn end_block(&self, block: usize) {
        let sealed = &mut self.launch.borrow_mut().sealed;
        sealed.resize(sealed.len().max(block + 1), false);
        sealed[block] = !self.order.has_released;
    }

    /// Checks and records what a thread is about to do.
    pub fn access(
        &mut self,
        plan: &Plan,
        rank: usize,
        operation: Operation,
    ) -> Result<(), Box<Report>> {
        let Operation {
            kind,
            access,
            bytes,
            ordering,
            until,
        } = operation;
        let LaunchChecker {
            shadows,
            sites,
            engines,
            sealed,
            unwritten_read,
        } = &mut *self.launch.borrow_mut();
        let order = &mut self.order;
        if ordering == SeqCst {
            order.fence(rank);
        }

        let mut unwritten = None;
        let target = match access.space {
            Space::Constant => None,
            Space::Shared => Some((&mut self.shared, access.address as usize)),
            Space::ReadOnly | Space::Global => {
                let (index, offset) = Plan::locate(access.address);
                let buffer = &plan.buffers[index];
                if kind.reads() {
                    unwritten = buffer
                        .memory
                        .first_unwritten(offset, bytes)
                        .map(|at| at - offset);
                }
                if kind.writes() {
                    buffer.memory.mark_written(offset, bytes);
                }
                let first_page = buffer.offset / PAGE_BYTES * PAGE_BYTES;
                buffer
                    .writable
                    .then(|| (&mut shadows[index], offset - first_page))
            }
        };

        if let Some((shadow, offset)) = target {
            let stamp = order.stamp(rank, sites.number(access.site));
            let noted = until.map_or(stamp, |until| self.underway.stamp(engines, stamp, until));
            let is_sealed = |block: u32| sealed.get(block as usize) == Some(&true);
            let mut done = 0;
            while done < bytes {
                let in_page = (bytes - done).min(PAGE_BYTES - (offset + done) % PAGE_BYTES);
                let (records, granule) = shadow.records(offset + done, in_page).map_err(|_| {
                    Report::new(
                        Problem::OutOfMemory,
                        "the checks have no room for their records",
                    )
                })?;
                for record in records {
                    // An acquire also orders the atomic itself after what it acquires.
                    if done == 0 && kind.is_atomic() && kind.reads() {
                        let acquire = matches!(ordering, Acquire | AcqRel | SeqCst);
                        order.read(rank, record.released(), acquire);
                    }
                    if let Some(earlier) = record.conflict(kind, stamp, order) {
                        let [now, earlier] =
                            [(kind, noted), earlier].map(|of| actor(of, sites, engines));
                        let address = access.address + done as u64;
                        return Err(explain::race(plan, access.space, address, now, earlier));
                    }
                    if access.space == Space::Shared && kind.reads() && !record.is_written() {
                        unwritten = unwritten.or(Some(done));
                    }
                    record.note(kind, noted, order, is_sealed);
                    if done == 0 && kind.is_atomic() && kind.writes() {
                        let passed_on =
                            order.write(rank, matches!(ordering, Release | AcqRel | SeqCst));
                        match kind {
                            // An update continues the release sequence, and a store ends it.
                            Kind::AtomicUpdate => record.released().add(&passed_on),
                            _ => *record.released() = passed_on,
                        }
                    }
                    done += granule;
                }
            }
        }

        match (unwritten_read.as_mut(), unwritten) {
            (Some((report, 0)), _) => return Err(report.clone()),
            (Some((_, accesses_left)), _) => *accesses_left -= 1,
            (None, Some(byte)) => {
                let reader = actor(
                    (kind, order.stamp(rank, sites.number(access.site))),
                    sites,
                    engines,
                );
                let report =
                    explain::unwritten(plan, access.space, access.address + byte as u64, reader);
                *unwritten_read = Some((report, ACCESSES_AFTER_UNWRITTEN_READ));
            }
            (None, None) => {}
        }
        Ok(())
    }
}

fn actor((kind, stamp): (Kind, Stamp), sites: &Sites, engines: &Engines) -> Actor {
    let (block, signal) = engines.get(stamp.block).unzip();
    Actor {
        kind,
        signal,
        block: block.unwrap_or(stamp.block) as usize,
        rank: stamp.rank.into(),
        site: sites.get(stamp.site),
    }
}
