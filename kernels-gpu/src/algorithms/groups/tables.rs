//! Totals for few groups, in tables in shared memory that each belong to one warp.
//!
//! With very few, each lane has a table. Otherwise lanes with the same key combine their values, and
//! one adds that to the warp's table.

use super::BLOCK;
use crate::hardware::{Refusal, unroll::rolled};
use crate::iter::widths::{fitting_power, min};
use crate::iter::{Columns, RunOf, Runs, Yields};
use crate::simt::run::{RunLen, Slots, Wide};
use crate::{Pod, Shared, Thread, WARP_SIZE, Warp, unroll};
use core::{marker::PhantomData, ops::Range};

/// The bytes of a warp's table.
const TABLE_BYTES: usize = 4096;
/// The `u32`s of shared memory.
pub const SHARED: usize = BLOCK / WARP_SIZE * TABLE_BYTES / 4;
/// A multiple of every tile's length.
pub const UNIT: usize = BLOCK * MAX_IN_FLIGHT;
const MAX_IN_FLIGHT: usize = 8;
/// Stands for an item that is missing, or that another block adds.
const NONE: u32 = u32::MAX;

/// The groups in a table of totals of so many `bytes`.
pub const fn slots(bytes: usize) -> usize {
    fitting_power(bytes, TABLE_BYTES, 1024)
}

/// What a block adds up.
pub struct Work {
    pub items: Range<usize>,
    /// Any other key among those is refused.
    pub keys: Range<usize>,
    /// The block has a table's worth of groups from this one on.
    pub first_group: usize,
}

/// A thread's runs of columns `R`, whose items have values `T`.
struct Tiling<R, T>(PhantomData<(R, T)>);

impl<R: Runs, T> RunLen for Tiling<R, T> {
    const LEN: usize = min(fitting_power(size_of::<T>(), 32, 4), R::WIDTHS.run_len());
}

impl<R: Runs, T> Tiling<R, T> {
    const ROWS: usize = fitting_power(Self::LEN * (R::WIDTHS.total + size_of::<T>()), 128, 2);
    const IN_FLIGHT: usize = Self::ROWS * Self::LEN;
}

/// Does the `work`, and calls `emit` with each of its groups and their total.
#[inline(always)]
pub fn tabulate<P: Yields<(u32, T)>, T: Pod>(
    thread: &Thread,
    shared: Shared<u32>,
    (pipeline, work): (P, Work),
    (identity, op): (T, impl Fn(T, T) -> T),
    emit: impl Fn(usize, T),
) {
    let (warp, tables, slots) = (
        thread.warp(),
        shared.cast::<T>(),
        const { slots(size_of::<T>()) },
    );
    let table = Wide(tables.slice(warp.index() * slots, slots));
    let groups = work.keys.end.saturating_sub(work.first_group).min(slots);
    let is_private = groups * WARP_SIZE <= slots;
    let stride = if is_private { WARP_SIZE } else { 1 };
    rolled((groups * stride).div_ceil(WARP_SIZE), |row| {
        table.set(row * WARP_SIZE + warp.lane(), identity)
    });
    warp.sync();

    let (first_key, last_key) = (
        work.keys.start as u32,
        work.keys.len().wrapping_sub(1) as u32,
    );
    let tile_len = BLOCK * Tiling::<RunOf<P>, T>::IN_FLIGHT;
    let mut start = work.items.start / tile_len * tile_len;
    while start < work.items.end {
        let (mut items, mut is_bad) = ([(NONE, identity); MAX_IN_FLIGHT], false);
        load(
            thread,
            &pipeline,
            (start, work.items.clone()),
            #[inline(always)]
            |n, (key, value)| {
                let slot = key.wrapping_sub(work.first_group as u32);
                is_bad |= key.wrapping_sub(first_key) > last_key;
                items[n] = (if slot < slots as u32 { slot } else { NONE }, value);
            },
        );
        if is_bad {
            thread.core.refuse(Refusal::Key);
        }
        let add = |slot: usize, value| table.set(slot % slots, op(table.get(slot % slots), value));
        if is_private {
            unroll!(n in 0..Tiling::<RunOf<P>, T>::IN_FLIGHT => {
                if items[n].0 != NONE {
                    add(items[n].0 as usize * WARP_SIZE + warp.lane(), items[n].1);
                }
            });
        } else {
            unroll!(n in 0..Tiling::<RunOf<P>, T>::IN_FLIGHT => {
                if let Some(total) = combine_peers(warp, items[n], &op) {
                    add(items[n].0 as usize, total);
                }
                warp.sync();
            });
        }
        start += tile_len;
    }

    if is_private {
        rolled(
            groups,
            #[inline(always)]
            |group| {
                let slot = group * WARP_SIZE + warp.lane();
                table.set(slot, warp.reduce(table.get(slot), &op));
            },
        );
    }
    thread.sync_threads();
    for slot in (thread.thread_idx().x..groups).step_by(BLOCK) {
        let mut total = identity;
        unroll!(w in 0..BLOCK / WARP_SIZE => { total = op(total, Wide(tables).get(w * slots + slot * stride)) });
        emit(work.first_group + slot, total);
    }
}

/// Gives the first of the lanes that have each slot the total of their values.
#[inline(always)]
fn combine_peers<T: Pod>(
    warp: Warp,
    (slot, mut value): (u32, T),
    op: impl Fn(T, T) -> T,
) -> Option<T> {
    let mut peers = warp.match_byte(slot) & warp.ballot(slot != NONE);
    unroll!(bit in 0..(slots(size_of::<T>()) as u32).ilog2().saturating_sub(8) as usize => {
        let is_set = slot >> (8 + bit) & 1 != 0;
        peers &= warp.ballot(is_set) ^ if is_set { 0 } else { u32::MAX };
    });
    // Each round doubles how far along its peers a lane has gathered.
    let later = if slot == NONE {
        0
    } else {
        peers & (u32::MAX - 1) << warp.lane()
    };
    let mut next = later.trailing_zeros();
    while warp.any(next < 32) {
        let (more, beyond) = (
            warp.shuffle(value, next as usize),
            warp.shuffle(next, next as usize),
        );
        if next < 32 {
            (value, next) = (op(value, more), beyond);
        }
    }
    (slot != NONE && peers & !(u32::MAX << warp.lane()) == 0).then_some(value)
}

/// Calls `visit` with the number of each of the thread's items in the tile at `start` that is `within` a range.
#[inline(always)]
fn load<P: Yields<(u32, T)>, T>(
    thread: &Thread,
    pipeline: &P,
    (start, within): (usize, Range<usize>),
    mut visit: impl FnMut(usize, (u32, T)),
) {
    let (rank, columns, run_len) = (
        thread.thread_idx().x,
        pipeline.columns(),
        Tiling::<RunOf<P>, T>::LEN,
    );
    let tile_len = BLOCK * Tiling::<RunOf<P>, T>::IN_FLIGHT;
    if within.start <= start
        && start + tile_len <= within.end
        && columns.has_runs::<Tiling<RunOf<P>, T>>()
    {
        let (tile, mut runs) = (columns.window(start, tile_len), [RunOf::<P>::blank(); 2]);
        unroll!(row in 0..Tiling::<RunOf<P>, T>::ROWS => { runs[row] = tile.load::<Tiling<RunOf<P>, T>>(rank + row * BLOCK) });
        unroll!(row in 0..Tiling::<RunOf<P>, T>::ROWS => {
            let run = (rank + row * BLOCK, runs[row]);
            pipeline.visit_run::<Tiling<RunOf<P>, T>>(tile, run, #[inline(always)] |k, item| visit(row * run_len + k, item));
        });
    } else {
        unroll!(row in 0..Tiling::<RunOf<P>, T>::ROWS => {
            let elements = (start + (rank + row * BLOCK) * run_len, 1, within.clone());
            pipeline.visit_within::<Tiling<RunOf<P>, T>>(columns.window(0, within.end), elements, #[inline(always)] |k, item| visit(row * run_len + k, item));
        });
    }
}
