//! Copies and products that go on after the call that starts them.
//!
//! Each queue of them is an engine, which counts as a block of its own whose time is the number of
//! the group or phase. So nothing comes after such an access until a wait has acquired that time.

use super::Checker;
use super::history::{History, Stamp};
use kernels_gpu::WARP_SIZE;
use kernels_gpu::machine::{Background, Signal};
use std::collections::HashMap;

/// The real block and the signal of each engine in the launch. Their numbers go down from the top.
#[derive(Default)]
pub(super) struct Engines(Vec<(u32, Signal)>);

impl Engines {
    pub fn get(&self, number: u32) -> Option<(u32, Signal)> {
        self.0.get(!number as usize).copied()
    }
}

/// What one block has going on.
#[derive(Default)]
pub(super) struct Underway {
    /// The engine of each signal and owner.
    engines: HashMap<(Signal, usize), u32>,
    /// For each barrier, what has been released to it so far, and what had been when a phase last ended.
    barriers: HashMap<u64, (History, History)>,
}

/// Each thread has its own copies, and each warp its products. A barrier is everyone's.
fn key(signal: Signal, rank: usize) -> (Signal, usize) {
    match signal {
        Signal::Group(Background::Products) => (signal, rank / WARP_SIZE),
        Signal::Group(_) => (signal, rank),
        Signal::Barrier(_) => (signal, 0),
    }
}

impl Underway {
    /// The stamp of an access that a thread starts at `start`, in the group or phase `number`.
    pub fn stamp(
        &mut self,
        all: &mut Engines,
        start: Stamp,
        (signal, number): (Signal, u32),
    ) -> Stamp {
        let engine = self.engines.entry(key(signal, start.rank.into()));
        let block = *engine.or_insert_with(|| {
            all.0.push((start.block, signal));
            !(all.0.len() as u32 - 1)
        });
        Stamp {
            block,
            time: number + 1,
            ..start
        }
    }

    /// The accesses in the first `count` groups or phases.
    fn done(&self, signal: Signal, rank: usize, count: u32) -> History {
        let history = |&block| {
            let engine = Stamp {
                block,
                ..Stamp::default()
            };
            History::before(engine, [count + 1, 0, 0])
        };
        self.engines
            .get(&key(signal, rank))
            .map(history)
            .unwrap_or_default()
    }
}

impl Checker {
    pub fn wait_for_groups(&mut self, rank: usize, work: Background, count: u32) {
        let done = self.underway.done(Signal::Group(work), rank, count);
        self.order.read(rank, &done, true);
    }

    pub fn arrive(&mut self, rank: usize, barrier: u64) {
        let (released, _) = self.underway.barriers.entry(barrier).or_default();
        released.add(&self.order.write(rank, true));
    }

    pub fn end_phase(&mut self, barrier: u64, count: u32) {
        let copies = self.underway.done(Signal::Barrier(barrier), 0, count);
        let (released, ended) = self.underway.barriers.entry(barrier).or_default();
        released.add(&copies);
        *ended = released.clone();
    }

    pub fn pass_phase(&mut self, rank: usize, barrier: u64) {
        if let Some((_, ended)) = self.underway.barriers.get(&barrier) {
            self.order.read(rank, ended, true);
        }
    }
}
