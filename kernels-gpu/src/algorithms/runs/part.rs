//! A warp's part of a tile, and where runs of equal keys begin in it.
//!
//! The head of a run is its first item. The place after the last item counts as a head too, so that
//! every run is ended by one.

use super::BLOCK;
use crate::collective::carries::NONE;
use crate::collective::staged::{Tiling, lined_up, rows_in_flight};
use crate::hardware::unroll::{closure_of, rolled};
use crate::iter::widths::{fitting, fitting_power};
use crate::iter::{Columns, RunOf, Runs, Yields};
use crate::lookback::{Grid, LookBack};
use crate::simt::run::{RunLen, Slots, Wide};
use crate::{Out, Pod, Shared, WARP_SIZE, Warp, unroll};
use core::marker::PhantomData;

const MAX_ROWS: usize = 12;
const MAX_LEN: usize = 4;

/// A lane's runs, where a key `K` and a value `V` are kept for each head. `V` may be `()`.
pub struct Rows<K, V>(PhantomData<(K, V)>);

impl<K, V> RunLen for Rows<K, V> {
    const LEN: usize = fitting_power(size_of::<K>() + size_of::<V>(), 48, MAX_LEN);
}

impl<K, V> Tiling for Rows<K, V> {
    const ROWS: usize = fitting(Self::LEN * (size_of::<K>() + size_of::<V>()), 192, MAX_ROWS);
}

impl<K, V> Rows<K, V> {
    const PART_LEN: usize = WARP_SIZE * Self::ROWS * Self::LEN;
    pub const TILE_LEN: usize = BLOCK * Self::ROWS * Self::LEN;
    /// The `u32`s of shared memory.
    pub const SHARED: usize =
        LookBack::shared_len::<u64>() + Self::TILE_LEN * (size_of::<K>() + size_of::<V>()) / 4;
}

/// A lane's items in one row.
pub struct Row<V> {
    pub values: [V; MAX_LEN],
    pub is_head: [bool; MAX_LEN],
    /// The place in the part of the first item, and the number there of the first head.
    pub place: u32,
    pub number: u32,
    /// A bit for each lane that has a head.
    pub lanes: u32,
}

pub struct Part<'a, K, V> {
    pub warp: Warp<'a>,
    look_back: LookBack<'a>,
    /// The part's number in the whole input.
    pub number: usize,
    keys: Shared<'a, K>,
    values: Shared<'a, u32>,
    heads: u32,
    holds_end: bool,
    value: PhantomData<V>,
}

impl<'a, K: Pod, V: Pod> Part<'a, K, V> {
    pub const LEN: usize = Rows::<K, V>::PART_LEN;

    /// The running warp's part of the next tile of `columns`.
    #[inline(always)]
    pub fn next(grid: Grid<'a, BLOCK>, columns: impl Columns) -> Self {
        let (warp, look_back) = (
            grid.thread.warp(),
            grid.next_tile(columns, Rows::<K, V>::TILE_LEN),
        );
        let (key_words, value_words) = (
            Self::LEN * size_of::<K>() / 4,
            Self::LEN * size_of::<V>() / 4,
        );
        let own = grid.staging::<u64>().slice(
            warp.index() * (key_words + value_words),
            key_words + value_words,
        );
        Self {
            warp,
            look_back,
            number: look_back.tile * (BLOCK / WARP_SIZE) + warp.index(),
            keys: own.slice(0, key_words).cast(),
            values: own.skip(key_words),
            heads: 0,
            holds_end: false,
            value: PhantomData,
        }
    }

    /// A place for a value of each head.
    #[inline(always)]
    pub fn values(&self) -> Wide<'a, V> {
        Wide(self.values.cast())
    }

    /// The number of heads.
    #[inline(always)]
    pub fn heads(&self) -> u32 {
        self.heads
    }

    /// Packs the keys of the heads, and shows each row to `visit`, with `fill` past the end.
    #[inline(always)]
    pub fn load<A: Copy, P: Yields<(K, A)>>(
        &mut self,
        (pipeline, len): (P, usize),
        fill: A,
        is_same: impl Fn(K, K) -> bool,
        mut visit: impl FnMut(&Row<A>),
    ) {
        let (warp, start, run_len) = (self.warp, self.number * Self::LEN, Rows::<K, V>::LEN);
        let (columns, keys, mut heads) = (pipeline.columns().window(0, len), Wide(self.keys), 0);
        // Lane 0 has the key before each row.
        let mut last = pipeline
            .item_at(
                if warp.lane() == 0 {
                    start.wrapping_sub(1)
                } else {
                    len
                },
                len,
            )
            .map_or(K::zeroed(), |item| item.0);
        let mut pack = closure_of(
            #[inline(always)]
            |(row, items, is_inside): (usize, [(K, A); MAX_LEN], bool)| {
                let (place, mut is_head, mut values) = (
                    (row * WARP_SIZE + warp.lane()) * run_len,
                    [false; MAX_LEN],
                    [fill; MAX_LEN],
                );
                let below = warp.shuffle(items[run_len - 1].0, warp.lane() + WARP_SIZE - 1);
                let mut previous = if warp.lane() == 0 {
                    core::mem::replace(&mut last, below)
                } else {
                    below
                };
                unroll!(k in 0..Rows::<K, V>::LEN => {
                    let (index, key) = (start + place + k, items[k].0);
                    is_head[k] = match is_inside || index.wrapping_sub(1) < len.saturating_sub(1) {
                        true => !is_same(previous, key),
                        false => index == 0 || index == len,
                    };
                    (previous, values[k]) = (key, items[k].1);
                });
                let lanes = warp.ballot(is_head[0] | is_head[1] | is_head[2] | is_head[3]);
                let mut row = Row {
                    values,
                    is_head,
                    place: place as u32,
                    number: heads,
                    lanes,
                };
                if lanes != 0 {
                    let (earlier_lanes, mut own) = (!(u32::MAX << warp.lane()), 0);
                    unroll!(k in 0..Rows::<K, V>::LEN => {
                        row.number += (warp.ballot(is_head[k]) & earlier_lanes).count_ones();
                        own += u32::from(is_head[k]);
                    });
                    heads = warp.shuffle(row.number + own, WARP_SIZE - 1);
                    Self::put_heads(keys, &row, |k| items[k].0);
                }
                visit(&row);
            },
        );

        let (blank, first) = ([(K::zeroed(), fill); MAX_LEN], warp.lane() * run_len);
        if start > 0 && start + Self::LEN <= len && columns.has_runs::<Rows<K, V>>() {
            let own = columns
                .window(start, Self::LEN)
                .window(first, Self::LEN - (WARP_SIZE - 1) * run_len);
            let mut runs = [RunOf::<P>::blank(); MAX_ROWS];
            unroll!(row in 0..rows_in_flight::<RunOf<P>, Rows<K, V>>() => { runs[row] = own.load::<Rows<K, V>>(row * WARP_SIZE) });
            unroll!(row in 0..Rows::<K, V>::ROWS => {
                let (mut items, ahead) = (blank, row + rows_in_flight::<RunOf<P>, Rows<K, V>>());
                pipeline.visit_run::<Rows<K, V>>(own, (row * WARP_SIZE, runs[row]), #[inline(always)] |k, item| items[k] = item);
                pack((row, items, true));
                if ahead < Rows::<K, V>::ROWS {
                    runs[ahead] = own.load::<Rows<K, V>>(ahead * WARP_SIZE);
                }
            });
        } else {
            rolled(
                Rows::<K, V>::ROWS,
                #[inline(always)]
                |row| {
                    let (mut items, elements) =
                        (blank, (start + first + row * WARP_SIZE * run_len, 1, len));
                    pipeline.visit_elements::<Rows<K, V>>(
                        columns,
                        elements,
                        #[inline(always)]
                        |k, item| items[k] = item,
                    );
                    pack((row, items, false));
                },
            );
        }
        (self.heads, self.holds_end) = (heads, len.wrapping_sub(start) < Self::LEN);
        warp.sync();
    }

    /// Puts `value(k)` among the `slots` for each head `k` of the row.
    #[inline(always)]
    pub fn put_heads<T: Pod, A>(slots: Wide<T>, row: &Row<A>, mut value: impl FnMut(usize) -> T) {
        // One check covers the run, and the `min` only lets the compiler see that it holds.
        let (first, mut written) = ((row.number as usize).min(Self::LEN - Rows::<K, V>::LEN), 0);
        let own = Wide(slots.0.slice(first, Rows::<K, V>::LEN));
        unroll!(k in 0..Rows::<K, V>::LEN => {
            if row.is_head[k] {
                own.set(written, value(k));
            }
            written += usize::from(row.is_head[k]);
        });
    }

    /// Writes the keys, and `total(head)` for each run that a head ends if there are `totals`. Returns the
    /// number of heads before the part, and in one thread that of all runs.
    #[inline(always)]
    pub fn store<T: Pod>(
        &self,
        run_keys: Out<K>,
        totals: Option<Out<T>>,
        total: impl Fn(usize) -> T,
    ) -> (usize, Option<u64>) {
        let before =
            self.look_back
                .warp_prefix(u64::from(self.heads), 0, |a, b| a + b, || ()) as usize;
        let heads = self.heads.min(Self::LEN as u32) as usize;
        let keys = heads - usize::from(self.holds_end);
        if keys > 0 {
            let (source, target) = (Wide(self.keys.slice(0, keys)), run_keys.slice(before, keys));
            lined_up(
                self.warp,
                (before, keys),
                #[inline(always)]
                |head| target.set(head, source.get(head)),
            );
        }
        // The first head of all ends no run.
        let first = usize::from(before == 0);
        if let Some(totals) = totals.filter(|_| heads > first) {
            let (start, len) = (before + first - 1, heads - first);
            let target = totals.slice(start, len);
            lined_up(
                self.warp,
                (start, len),
                #[inline(always)]
                |n| target.set(n, total((first + n).min(Self::LEN - 1))),
            );
        }
        (
            before,
            (self.holds_end && self.warp.lane() == 0).then_some((before + keys) as u64),
        )
    }

    /// The [link](crate::collective::carries) of a part that has so many heads `before` it.
    #[inline(always)]
    pub fn link(&self, before: usize) -> (usize, usize) {
        (
            before,
            if self.heads > 0 && before > 0 {
                before - 1
            } else {
                NONE
            },
        )
    }
}
