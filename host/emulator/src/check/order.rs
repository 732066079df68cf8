//! What happens before what, as the threads of one block see it.
//!
//! Barriers order whole warps and blocks, so a time for each says all there is to say about them.
//! Only atomics and fences need a [`History`].

use super::history::{History, Stamp};
use kernels_gpu::WARP_SIZE;
use std::mem;

#[derive(Clone, Default)]
struct Knowledge {
    /// What is ordered before the next access.
    acquired: History,
    /// What relaxed reads have come across, and the next fence acquires.
    pending: History,
    /// What the last fence released, and relaxed writes pass on.
    fenced: History,
}

impl Knowledge {
    fn add(&mut self, other: &Self) {
        self.acquired.add(&other.acquired);
        self.pending.add(&other.pending);
        self.fenced.add(&other.fenced);
    }
}

pub(super) struct Order {
    block: u32,
    now: u32,
    barrier_time: u32,
    warp_times: [u32; WARP_SIZE],
    /// What every thread knew at the last barrier.
    common: Knowledge,
    /// What each has learned since. It grows on demand.
    own: Vec<Knowledge>,
    /// Whether another block can ever be ordered after this one.
    pub has_released: bool,
}

impl Order {
    pub fn new(block: u32) -> Self {
        Self {
            block,
            now: 1,
            barrier_time: 0,
            warp_times: [0; WARP_SIZE],
            common: Knowledge::default(),
            own: Vec::new(),
            has_released: false,
        }
    }

    #[inline]
    pub fn stamp(&self, rank: usize, site: u16) -> Stamp {
        Stamp {
            block: self.block,
            time: self.now,
            rank: rank as u16,
            site,
        }
    }

    /// Whether program order or a barrier puts `earlier` before `current`.
    #[inline]
    pub fn precedes_locally(&self, earlier: Stamp, current: Stamp) -> bool {
        earlier.block == self.block
            && (earlier.time < self.barrier_time
                || earlier.rank == current.rank
                || earlier.warp() == current.warp()
                    && earlier.time < self.warp_times[current.warp()])
    }

    /// Whether `earlier` took place, and nothing puts it before `current`.
    #[inline]
    pub fn is_concurrent(&self, earlier: Stamp, current: Stamp) -> bool {
        let includes = |knowledge: &Knowledge| knowledge.acquired.includes(earlier);
        earlier.exists()
            && !self.precedes_locally(earlier, current)
            && !includes(&self.common)
            && !self
                .own
                .get(usize::from(current.rank))
                .is_some_and(includes)
    }

    pub fn barrier(&mut self) {
        self.barrier_time = self.tick();
        for own in self.own.drain(..) {
            self.common.add(&own);
        }
    }

    pub fn warp_barrier(&mut self, warp: usize) {
        self.warp_times[warp] = self.tick();
        if self.own.len() > warp * WARP_SIZE {
            let lanes = &mut self.own[warp * WARP_SIZE..][..WARP_SIZE];
            let mut all = Knowledge::default();
            lanes.iter().for_each(|lane| all.add(lane));
            lanes.fill(all);
        }
    }

    pub fn fence(&mut self, rank: usize) {
        let pending = self.common.pending.clone();
        let own = self.own(rank);
        own.acquired.add(&pending);
        own.acquired.add(&mem::take(&mut own.pending));
        self.own(rank).fenced = self.release(rank);
    }

    /// A thread has atomically read a location that carries `released`.
    pub fn read(&mut self, rank: usize, released: &History, acquire: bool) {
        match acquire {
            true => self.own(rank).acquired.add(released),
            false => self.own(rank).pending.add(released),
        }
    }

    /// What a thread's atomic write passes on.
    pub fn write(&mut self, rank: usize, release: bool) -> History {
        if release {
            return self.release(rank);
        }
        let mut fenced = self.common.fenced.clone();
        if let Some(own) = self.own.get(rank) {
            fenced.add(&own.fenced);
        }
        fenced
    }

    /// Everything that is ordered before this point in a thread.
    fn release(&mut self, rank: usize) -> History {
        self.has_released = true;
        let times = [
            self.barrier_time,
            self.warp_times[rank / WARP_SIZE],
            self.tick(),
        ];
        let mut history = History::before(self.stamp(rank, 0), times);
        history.add(&self.common.acquired);
        history.add(&self.own(rank).acquired);
        history
    }

    fn own(&mut self, rank: usize) -> &mut Knowledge {
        if rank >= self.own.len() {
            let whole_warps = (rank + 1).next_multiple_of(WARP_SIZE);
            self.own.resize_with(whole_warps, Knowledge::default);
        }
        &mut self.own[rank]
    }

    fn tick(&mut self) -> u32 {
        self.now = self
            .now
            .checked_add(1)
            .expect("the block synchronises too often to check");
        self.now
    }
}
