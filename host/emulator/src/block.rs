//! One live block: its shared memory, its barriers, and which of its threads can run.

use crate::Report;
use crate::check::{Checker, meetings};
use crate::phases::Barriers;
use crate::plan::{Plan, position};
use crate::spin::Motion;
use fastrand::Rng;
use kernels_gpu::machine::{Site, WarpOp};
use kernels_gpu::{Dim3, WARP_SIZE};
use std::cell::{Cell, RefCell};
use std::sync::Arc;

/// Shared memory starts as this byte, so that code which counts on zeros fails here too.
const UNWRITTEN: u8 = 0xcd;

pub(crate) struct Block {
    pub plan: Arc<Plan>,
    /// The block's number in the grid.
    pub number: usize,
    pub position: Dim3,
    pub shared: RefCell<Vec<u8>>,
    /// The barriers in shared memory.
    pub barriers: RefCell<Barriers>,
    pub threads: RefCell<Threads>,
    pub checker: Option<RefCell<Checker>>,
    /// The number of the probe that samples its threads now, or 0.
    pub probe: Cell<u32>,
}

impl Block {
    /// A checked block also gets the source of its random choices.
    pub fn new(plan: Arc<Plan>, number: usize, checks: Option<(Checker, Rng)>) -> Self {
        let (checker, random) = checks.unzip();
        Self {
            number,
            position: position(number, plan.grid),
            shared: RefCell::new(vec![UNWRITTEN; plan.cluster_shared_bytes()]),
            barriers: RefCell::default(),
            threads: RefCell::new(Threads::new(plan.block_threads(), random)),
            checker: checker.map(RefCell::new),
            probe: Cell::new(0),
            plan,
        }
    }

    pub fn who(&self, rank: usize) -> (Dim3, Dim3) {
        self.plan.who(self.number, rank)
    }

    /// Lets through whoever was waiting only for the running thread, which has arrived or exited.
    #[inline]
    pub fn open_meetings(&self) -> Result<(), Box<Report>> {
        let threads = &mut *self.threads.borrow_mut();
        if threads.warp_is_full() {
            let warp = threads.current / WARP_SIZE;
            if let Some(checker) = &self.checker
                && meetings::warp(self, &threads.states, warp)? == WarpOp::Sync
            {
                checker.borrow_mut().warp_barrier(warp);
            }
            threads.open_warp();
        }
        if threads.barrier_is_full() {
            if let Some(checker) = &self.checker {
                meetings::barrier(self, &threads.states)?;
                checker.borrow_mut().barrier();
            }
            threads.open_barrier();
        }
        Ok(())
    }

    /// Explains why a block that has not finished has no thread that can run.
    pub fn stuck(&self) -> Box<Report> {
        let states = &self.threads.borrow().states;
        let in_warp = |state: &State| matches!(state, State::AtWarp(..));
        let warp = states.iter().position(in_warp).unwrap_or(0) / WARP_SIZE;
        meetings::warp(self, states, warp).expect_err("the other lanes wait at a barrier")
    }

    /// Adds to a report what a thread is doing.
    pub fn label(&self, report: Box<Report>, rank: usize, state: State) -> Box<Report> {
        let (site, action) = match state {
            State::Unstarted => (None, "has not started"),
            State::Runnable => (None, "is running"),
            State::Spinning(site) => (Some(site), "spins here"),
            State::AtBarrier(site) => (Some(site), "waits at this barrier"),
            State::AtWarp(_, site) => (Some(site), "waits here for its warp"),
            State::Exited => (None, "has already returned"),
        };
        report.label(self.who(rank), site, action)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum State {
    Unstarted,
    Runnable,
    /// Runnable, and last seen waiting in a loop.
    Spinning(Site),
    AtBarrier(Site),
    AtWarp(WarpOp, Site),
    Exited,
}

#[derive(Clone, Default)]
struct Warp {
    /// A bit for each lane that has not exited.
    alive: u32,
    /// A bit for each lane that waits for the rest.
    waiting: u32,
    offered: [u64; WARP_SIZE],
    /// What was offered at the last meeting. Every lane reads it before the next one ends.
    exchanged: [u64; WARP_SIZE],
}

/// What a block did since it was last asked.
#[derive(Clone, Copy, Default)]
pub(crate) struct Activity {
    pub progressed: bool,
    /// The weight of the laps that threads repeated.
    pub spins: u64,
    /// The polls in those laps.
    pub polls: u64,
    /// The most that a thread's own state moved, during a probe.
    pub motion: Motion,
}

impl Activity {
    pub fn add(&mut self, other: Self) {
        self.progressed |= other.progressed;
        self.spins += other.spins;
        self.polls += other.polls;
        self.motion = self.motion.max(other.motion);
    }
}

/// The threads of a block, by rank. They run in rounds.
pub(crate) struct Threads {
    pub states: Vec<State>,
    /// The thread that is running.
    pub current: usize,
    pub activity: Activity,
    /// Those still to run in this round, last first.
    ready: Vec<u16>,
    /// Those that run in the next round.
    next: Vec<u16>,
    alive: usize,
    at_barrier: Vec<u16>,
    warps: Vec<Warp>,
    /// Without it, threads run in order.
    random: Option<Rng>,
}

impl Threads {
    fn new(count: usize, random: Option<Rng>) -> Self {
        let warp = |first: usize| Warp {
            alive: u32::MAX >> (WARP_SIZE - (count - first).min(WARP_SIZE)),
            ..Warp::default()
        };
        Self {
            states: vec![State::Unstarted; count],
            current: 0,
            activity: Activity::default(),
            ready: Vec::new(),
            next: (0..count as u16).collect(),
            alive: count,
            at_barrier: Vec::new(),
            warps: (0..count).step_by(WARP_SIZE).map(warp).collect(),
            random,
        }
    }

    pub fn finished(&self) -> bool {
        self.alive == 0
    }

    /// Starts a round, and returns whether any thread is in it.
    pub fn start_round(&mut self) -> bool {
        self.ready.extend(self.next.drain(..).rev());
        self.shuffle_ready(0);
        !self.ready.is_empty()
    }

    fn shuffle_ready(&mut self, start: usize) {
        if let Some(random) = &mut self.random {
            random.shuffle(&mut self.ready[start..]);
        }
    }

    /// Tosses a coin, if the order is random.
    pub fn should_give_way(&mut self) -> bool {
        self.random.as_mut().is_some_and(Rng::bool)
    }

    /// Picks the next thread of this round.
    #[inline]
    pub fn pick(&mut self) -> Option<usize> {
        self.current = self.ready.pop()?.into();
        self.states[self.current] = State::Runnable;
        Some(self.current)
    }

    /// Picks the next thread of this round if it has no fiber yet.
    #[inline]
    pub fn pick_unstarted(&mut self) -> Option<usize> {
        let next = self.states[usize::from(*self.ready.last()?)];
        matches!(next, State::Unstarted).then(|| self.pick())?
    }

    /// Puts the running thread off to the next round.
    pub fn give_way(&mut self, state: State) {
        self.states[self.current] = state;
        self.next.push(self.current as u16);
    }

    #[inline]
    pub fn arrive_at_barrier(&mut self, site: Site) {
        self.states[self.current] = State::AtBarrier(site);
        self.at_barrier.push(self.current as u16);
    }

    #[inline]
    pub fn arrive_at_warp(&mut self, op: WarpOp, value: u64, site: Site) {
        self.states[self.current] = State::AtWarp(op, site);
        let (warp, lane) = (
            &mut self.warps[self.current / WARP_SIZE],
            self.current % WARP_SIZE,
        );
        warp.offered[lane] = value;
        warp.waiting |= 1 << lane;
    }

    #[inline]
    pub fn exit(&mut self) {
        self.states[self.current] = State::Exited;
        let (warp, lane) = (
            &mut self.warps[self.current / WARP_SIZE],
            self.current % WARP_SIZE,
        );
        warp.offered[lane] = 0;
        warp.alive &= !(1 << lane);
        self.alive -= 1;
        self.activity.progressed = true;
    }

    /// Whether a barrier has all the threads that have not exited.
    #[inline]
    fn barrier_is_full(&self) -> bool {
        self.alive > 0 && self.at_barrier.len() == self.alive
    }

    /// Whether the running thread's warp has all the lanes that have not exited.
    #[inline]
    fn warp_is_full(&self) -> bool {
        let warp = &self.warps[self.current / WARP_SIZE];
        warp.waiting != 0 && warp.waiting == warp.alive
    }

    fn open_barrier(&mut self) {
        for rank in self.at_barrier.drain(..) {
            self.states[usize::from(rank)] = State::Runnable;
            self.next.push(rank);
        }
    }

    /// Lets the running thread's warp go on in this round, while its stacks are still in cache.
    fn open_warp(&mut self) {
        let index = self.current / WARP_SIZE;
        let warp = &mut self.warps[index];
        warp.exchanged = warp.offered;
        let (waiting, start) = (std::mem::take(&mut warp.waiting), self.ready.len());
        for lane in (0..WARP_SIZE).rev().filter(|lane| waiting >> lane & 1 == 1) {
            let rank = index * WARP_SIZE + lane;
            self.states[rank] = State::Runnable;
            self.ready.push(rank as u16);
        }
        self.shuffle_ready(start);
    }

    #[inline]
    pub fn exchanged(&self) -> [u64; WARP_SIZE] {
        self.warps[self.current / WARP_SIZE].exchanged
    }
}
