//! What the threads of a block do together.

use super::run::Slots;
use crate::hardware::Core;
use crate::types::words::Words;
use crate::{Shared, WARP_SIZE, Warp};
use bytemuck::Pod;

/// The running thread's block, of any size and shape. All its threads must make each call together.
///
/// Each `op` must be associative, and need not commute. Each `scratch` needs one element per warp
/// (32 always suffice), and is free again when the call returns.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    core: Core<'a>,
    rank: usize,
    threads: usize,
}

impl<'a> Block<'a> {
    #[inline(always)]
    pub(crate) fn new(core: Core<'a>, rank: usize, threads: usize) -> Self {
        Self {
            core,
            rank,
            threads,
        }
    }

    /// The running thread's number in the block, with x varying fastest.
    #[inline(always)]
    pub fn rank(self) -> usize {
        self.rank
    }

    /// The number of threads.
    #[inline(always)]
    pub fn threads(self) -> usize {
        self.threads
    }

    /// Combines the threads' values in a fixed order, and returns the total to every thread.
    #[inline(always)]
    #[track_caller]
    pub fn reduce<T: Pod>(self, value: T, op: impl Fn(T, T) -> T, scratch: Shared<T>) -> T {
        self.reduce_in(value, op, scratch)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn reduce_in<T: Words>(
        self,
        value: T,
        op: impl Fn(T, T) -> T,
        scratch: impl Slots<T>,
    ) -> T {
        self.share_warp_totals(value, &op, scratch);
        let total = self.fold_warps(self.warps(), &op, scratch);
        self.core.sync_threads();
        total
    }

    /// Combines the values of threads `0..=rank`.
    #[inline(always)]
    #[track_caller]
    pub fn inclusive_scan<T: Pod>(self, value: T, op: impl Fn(T, T) -> T, scratch: Shared<T>) -> T {
        let mut scanned = self.share_warp_totals(value, &op, scratch);
        if self.warp().index > 0 {
            scanned = op(self.fold_warps(self.warp().index, &op, scratch), scanned);
        }
        self.core.sync_threads();
        scanned
    }

    /// Combines `start` and the values of threads `0..rank`.
    #[inline(always)]
    #[track_caller]
    pub fn exclusive_scan<T: Pod>(
        self,
        value: T,
        start: T,
        op: impl Fn(T, T) -> T,
        scratch: Shared<T>,
    ) -> T {
        let warp = self.warp();
        let earlier_lanes = warp.shuffle_up(self.share_warp_totals(value, &op, scratch), 1);
        let mut scanned = start;
        if warp.index > 0 {
            scanned = op(scanned, self.fold_warps(warp.index, &op, scratch));
        }
        if warp.lane > 0 {
            scanned = op(scanned, earlier_lanes);
        }
        self.core.sync_threads();
        scanned
    }

    #[inline(always)]
    pub(crate) fn warp(self) -> Warp<'a> {
        let index = self.rank / WARP_SIZE;
        let lanes = match self.threads % WARP_SIZE {
            0 => WARP_SIZE,
            _ => (self.threads - index * WARP_SIZE).min(WARP_SIZE),
        };
        Warp {
            core: self.core,
            index,
            lane: self.rank % WARP_SIZE,
            lanes,
        }
    }

    #[inline(always)]
    fn warps(self) -> usize {
        self.threads.div_ceil(WARP_SIZE)
    }

    /// Leaves each warp's total in `scratch` for all to read. Returns the scan within the warp.
    #[inline(always)]
    #[track_caller]
    fn share_warp_totals<T: Words>(
        self,
        value: T,
        op: impl Fn(T, T) -> T,
        scratch: impl Slots<T>,
    ) -> T {
        let warp = self.warp();
        let scanned = warp.scan_words(value, op);
        if warp.lane == warp.lanes - 1 {
            scratch.set(warp.index, scanned);
        }
        self.core.sync_threads();
        scanned
    }

    /// Combines the totals of the first `count` warps, of which there is at least one.
    #[inline(always)]
    #[track_caller]
    fn fold_warps<T: Words>(
        self,
        count: usize,
        op: impl Fn(T, T) -> T,
        scratch: impl Slots<T>,
    ) -> T {
        let mut total = scratch.get(0);
        // A bound that is constant with a fixed block lets the loop unroll.
        for warp in 1..self.warps() {
            if warp < count {
                total = op(total, scratch.get(warp));
            }
        }
        total
    }
}
