//! Totals for few groups, in tables in shared memory that each belong to one warp.
//!
//! With very few, each lane has a table. Otherwise lanes with the same key combine their values, and
//! one adds that to the warp's table. A block leaves a total for each group, for a second launch to fold.

use super::{BLOCK, checked_key};
use crate::collective::operator::Monoid;
use crate::collective::step::Phase;
use crate::hardware::unroll::rolled;
use crate::iter::widths::{fitting_power, min};
use crate::iter::{Columns, RunOf, Runs, Yields};
use crate::simt::run::{RunLen, Slots, Wide};
use crate::{Out, Pod, Shared, Thread, WARP_SIZE, Warp, unroll};
use core::marker::PhantomData;

/// The bytes of a warp's table.
const TABLE_BYTES: usize = 4096;
/// The `u32`s of shared memory.
pub const SHARED: usize = BLOCK / WARP_SIZE * TABLE_BYTES / 4;
/// More groups than a table holds are split among blocks that read the same items. Past this many
/// windows of groups, a sort is faster.
const MAX_WINDOWS: usize = 4;
/// Several rounds of what a large GPU holds at once.
const MAX_STRETCHES: usize = 1584;
/// What the length of a stretch is a multiple of.
const UNIT: usize = BLOCK * MAX_IN_FLIGHT;
const MAX_IN_FLIGHT: usize = 8;
/// Stands for an item that is missing, or belongs to another window.
const NONE: u32 = u32::MAX;

/// How the work is shared: a block has a stretch of the items, and a window of the groups.
#[derive(Clone, Copy)]
pub struct Layout {
    groups: usize,
    windows: usize,
    stretch_len: usize,
    stretches: usize,
}

impl Layout {
    /// The layout for `len` items of so many `bytes`.
    #[inline(always)]
    pub fn new(len: usize, groups: usize, bytes: usize) -> Self {
        let stretch_len = len
            .div_ceil(MAX_STRETCHES)
            .max(16 * groups)
            .max(1)
            .next_multiple_of(UNIT);
        Self {
            groups,
            windows: groups.div_ceil(slots(bytes)).max(1),
            stretch_len,
            stretches: len.div_ceil(stretch_len).max(1),
        }
    }

    /// Whether tables are the way for so many groups.
    pub fn fits(self) -> bool {
        self.windows <= MAX_WINDOWS
    }

    /// The blocks of the first launch. The second has one for each group.
    pub fn blocks(self) -> usize {
        self.stretches * self.windows
    }

    /// The number of totals that the first launch leaves.
    pub fn partial_totals(self) -> usize {
        self.stretches * self.groups
    }
}

const fn slots(bytes: usize) -> usize {
    fitting_power(bytes, TABLE_BYTES, 1024)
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

/// The arguments of both launches.
#[derive(Clone, Copy)]
pub(crate) struct Tables<'a, T> {
    pub thread: &'a Thread<'a>,
    pub layout: Layout,
    pub shared: Shared<'a, u32>,
    pub partial_totals: Out<'a, T>,
    pub totals: Out<'a, T>,
}

impl<T: Pod> Tables<'_, T> {
    const SLOTS: usize = slots(size_of::<T>());

    #[inline(always)]
    pub fn run(
        self,
        phase: Phase,
        items: (impl Yields<(u32, T)>, usize),
        monoid: Monoid<T, impl Fn(T, T) -> T>,
    ) {
        match phase == Phase::TILES {
            true => self.fill(items, monoid),
            false => self.fold(monoid),
        }
    }

    #[inline(always)]
    fn fill<P: Yields<(u32, T)>>(
        self,
        (pipeline, len): (P, usize),
        Monoid { identity, op, .. }: Monoid<T, impl Fn(T, T) -> T>,
    ) {
        let (Self { thread, layout, .. }, warp) = (self, self.thread.warp());
        let (stretch, window) = (
            thread.block_idx().x / layout.windows,
            thread.block_idx().x % layout.windows,
        );
        let (tables, first_group) = (self.shared.cast::<T>(), window * Self::SLOTS);
        let table = Wide(tables.slice(warp.index() * Self::SLOTS, Self::SLOTS));
        let is_private = layout.groups * WARP_SIZE <= Self::SLOTS;
        rolled(Self::SLOTS / WARP_SIZE, |row| {
            table.set(row * WARP_SIZE + warp.lane(), identity)
        });
        warp.sync();

        let mut start = stretch * layout.stretch_len;
        let end = len.min(start + layout.stretch_len);
        while start < end {
            let mut items = [(NONE, identity); MAX_IN_FLIGHT];
            load(
                thread,
                &pipeline,
                start..end,
                #[inline(always)]
                |n, (key, value)| {
                    let slot =
                        checked_key(thread, key, layout.groups).wrapping_sub(first_group) as u32;
                    items[n] = (
                        if slot < Self::SLOTS as u32 {
                            slot
                        } else {
                            NONE
                        },
                        value,
                    );
                },
            );
            let add = |slot: usize, value| {
                table.set(slot % Self::SLOTS, op(table.get(slot % Self::SLOTS), value))
            };
            if is_private {
                unroll!(n in 0..Tiling::<RunOf<P>, T>::IN_FLIGHT => {
                    if items[n].0 != NONE {
                        add(items[n].0 as usize * WARP_SIZE + warp.lane(), items[n].1);
                    }
                });
            } else {
                unroll!(n in 0..Tiling::<RunOf<P>, T>::IN_FLIGHT => {
                    if let Some(total) = Self::combine_peers(warp, items[n], &op) {
                        add(items[n].0 as usize, total);
                    }
                    warp.sync();
                });
            }
            start += BLOCK * Tiling::<RunOf<P>, T>::IN_FLIGHT;
        }

        let stride = if is_private { WARP_SIZE } else { 1 };
        if is_private {
            rolled(
                layout.groups,
                #[inline(always)]
                |group| {
                    let slot = group * WARP_SIZE + warp.lane();
                    table.set(slot, warp.reduce(table.get(slot), &op));
                },
            );
        }
        thread.sync_threads();
        for slot in
            (thread.thread_idx().x..(layout.groups - first_group).min(Self::SLOTS)).step_by(BLOCK)
        {
            let mut total = identity;
            unroll!(w in 0..BLOCK / WARP_SIZE => { total = op(total, Wide(tables).get(w * Self::SLOTS + slot * stride)) });
            self.partial_totals
                .set(stretch * layout.groups + first_group + slot, total);
        }
    }

    /// Gives the first of the lanes that have each slot the total of their values.
    #[inline(always)]
    fn combine_peers(warp: Warp, (slot, mut value): (u32, T), op: impl Fn(T, T) -> T) -> Option<T> {
        let mut peers = warp.match_byte(slot) & warp.ballot(slot != NONE);
        unroll!(bit in 0..Self::SLOTS.ilog2().saturating_sub(8) as usize => {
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

    #[inline(always)]
    fn fold(
        self,
        Monoid {
            identity,
            empty,
            op,
        }: Monoid<T, impl Fn(T, T) -> T>,
    ) {
        let (Self { thread, layout, .. }, group) = (self, self.thread.block_idx().x);
        let mut own = identity;
        for stretch in (thread.thread_idx().x..layout.stretches).step_by(BLOCK) {
            own = op(
                own,
                self.partial_totals.get(stretch * layout.groups + group),
            );
        }
        let total = thread.block().reduce(own, &op, self.shared.cast());
        if thread.thread_idx().x == 0 {
            self.totals.set(group, op(empty, total));
        }
    }
}

/// Calls `visit` with each of the thread's items in the tile at the start of `rest`, and its number.
#[inline(always)]
fn load<P: Yields<(u32, T)>, T>(
    thread: &Thread,
    pipeline: &P,
    rest: core::ops::Range<usize>,
    mut visit: impl FnMut(usize, (u32, T)),
) {
    let (rank, columns, run_len) = (
        thread.thread_idx().x,
        pipeline.columns(),
        Tiling::<RunOf<P>, T>::LEN,
    );
    let tile_len = BLOCK * Tiling::<RunOf<P>, T>::IN_FLIGHT;
    if rest.len() >= tile_len && columns.has_runs::<Tiling<RunOf<P>, T>>() {
        let (tile, mut runs) = (
            columns.window(rest.start, tile_len),
            [RunOf::<P>::blank(); 2],
        );
        unroll!(row in 0..Tiling::<RunOf<P>, T>::ROWS => { runs[row] = tile.load::<Tiling<RunOf<P>, T>>(rank + row * BLOCK) });
        unroll!(row in 0..Tiling::<RunOf<P>, T>::ROWS => {
            let run = (rank + row * BLOCK, runs[row]);
            pipeline.visit_run::<Tiling<RunOf<P>, T>>(tile, run, #[inline(always)] |k, item| visit(row * run_len + k, item));
        });
    } else {
        unroll!(row in 0..Tiling::<RunOf<P>, T>::ROWS => {
            let elements = (rest.start + (rank + row * BLOCK) * run_len, 1, rest.end);
            pipeline.visit_elements::<Tiling<RunOf<P>, T>>(columns, elements, #[inline(always)] |k, item| visit(row * run_len + k, item));
        });
    }
}
