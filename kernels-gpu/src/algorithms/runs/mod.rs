//! Reductions over runs of equal keys, in one pass. `host::ops::keys` launches the kernels.
//!
//! The look-back tells a warp how many runs began before it, and the total of the one that is open.
//! Its plan is for one element more than there are.

pub(crate) mod part;

use crate::collective::operator::{Least, Monoid, Operator, Sum};
use crate::collective::staged::{Stretches, Tiling};
use crate::hardware::Refusal;
use crate::iter::{Pair, Pipeline, Read, Yields, Zip};
use crate::lookback::{Grid, Plan};
use crate::simt::run::{RunLen, Slots, Wide};
use crate::{In, Integer, Number, Out, Pod, Shared, Thread, WARP_SIZE, kernel, unroll};
use part::{Part, on_tallies};

/// The threads in a block.
pub const BLOCK: usize = 256;

/// The elements in a tile of keys `K` with values `V`, which may be `()`.
pub const fn tile_len<K: Pod, V: Pod>() -> usize {
    Part::<Pair<K, V>>::TILE_LEN
}

/// Calls `begin(run, key)` with the first key of each run, and `end(run, key, total)` likewise.
/// One thread gets the number of runs.
#[inline(always)]
pub(crate) fn reduce<K: Pod, A: Pod>(
    grid: Grid<BLOCK>,
    items: (impl Yields<Pair<K, A>>, usize),
    is_same: impl Fn(K, K) -> bool,
    Monoid { identity, op, .. }: Monoid<A, impl Fn(A, A) -> A>,
    (begin, end): (impl Fn(usize, K), impl Fn(usize, K, A)),
) -> Option<u64> {
    let part = Part::load::<A>(grid, items, Pair(K::zeroed(), identity), |a, b| {
        is_same(a.0, b.0)
    });
    let (warp, own, mut running) = (part.warp, part.staged.stretch(), identity);
    // Each item's value is replaced by the total before it, which at a head is that of the run it ends.
    unroll!(row in 0..Stretches::<Pair<K, A>>::ROWS => {
        let mut run = own.get_run::<Stretches<Pair<K, A>>>(row);
        unroll!(k in 0..Stretches::<Pair<K, A>>::LEN => {
            let Pair(key, value) = run[k];
            let is_head = part.heads >> (row * Stretches::<Pair<K, A>>::LEN + k) & 1 != 0;
            (run[k], running) = (Pair(key, running), if is_head { value } else { op(running, value) });
        });
        own.set_run::<Stretches<Pair<K, A>>>(row, &run);
    });
    let through = warp.inclusive_scan(Pair(part.heads.count_ones(), running), on_tallies(&op));
    let Pair(_, open) = warp.shuffle_up(through, 1);
    if warp.lane() > 0 && part.heads != 0 {
        let first = part.heads.trailing_zeros() as usize;
        let Pair(key, total) = Wide(own).get(first);
        Wide(own).set(first, Pair(key, op(open, total)));
    }
    warp.sync();

    let (earlier, Pair(count, tail)) = (
        through.0 - part.heads.count_ones(),
        warp.shuffle(through, WARP_SIZE - 1),
    );
    let Pair(before, open) = part.look_back.warp_prefix(
        Pair(u64::from(count), tail),
        Pair(0, identity),
        on_tallies(&op),
        #[inline(always)]
        || part.pack((earlier, count)),
    );
    let (packed, previous) = (
        Wide(part.staged.elements()),
        warp.shuffle(part.previous.0, 0),
    );
    let (before, keys) = (before as usize, count - u32::from(part.holds_end));
    let mut number = warp.lane() as u32;
    while number < count {
        let (Pair(key, total), run) = (packed.get(number as usize), before + number as usize);
        if number < keys {
            begin(run, key);
        }
        if number > 0 {
            end(run - 1, packed.get(number as usize - 1).0, total);
        } else if run > 0 {
            end(run - 1, previous, op(open, total));
        }
        number += WARP_SIZE as u32;
    }
    (part.holds_end && warp.lane() == 0).then_some((before + keys as usize) as u64)
}

/// The blocks that should fit on a large multiprocessor.
pub(crate) const fn resident<K, T>() -> usize {
    if size_of::<K>() + size_of::<T>() == 8 {
        5
    } else {
        4
    }
}

/// Writes the first key and the total of each run, and their number. If `count` is empty, the keys
/// are instead the sorted numbers of groups, and each run is added to the total of its group.
#[kernel(K = [u32, u64], T = [f32, f64, u32, u64], O = [Sum, Least], block = BLOCK, min_blocks = resident::<K, T>())]
pub fn reduce_runs<K: Integer, T: Number, O: Operator>(
    thread: &Thread,
    keys: In<K>,
    values: In<T>,
    flip: u64,
    run_keys: Out<K>,
    totals: Out<T>,
    count: Out<u64>,
    plan: Plan,
    scratch: Out<u64>,
    #[shared(Part::<Pair<K, T>>::shared_len::<T>())] shared: Shared<u32>,
) {
    let (monoid, last_key) = (
        O::monoid(flip),
        if count.is_empty() {
            K::from_word(totals.len() as u64 - 1)
        } else {
            K::HIGHEST
        },
    );
    let items = Zip((Read(keys), Read(values))).map(|(key, value)| {
        if key > last_key {
            thread.core.refuse(Refusal::Key);
        }
        Pair(key, value)
    });
    let begin = |run, key| {
        if !count.is_empty() {
            run_keys.set(run, key);
        }
    };
    let end = |run, key: K, total| match (count.is_empty(), key.to_word() as usize) {
        (true, group) => totals.set(group, (monoid.op)(totals.get(group), total)),
        (false, _) => totals.set(run, total),
    };
    let grid = Grid::new(thread, plan, scratch, shared);
    if let Some(runs) = reduce(
        grid,
        (items, keys.len()),
        |a, b| a == b,
        monoid,
        (begin, end),
    )
    .filter(|_| !count.is_empty())
    {
        count.set(0, runs);
    }
}

/// Writes the key of each run, their number, and their `lengths` unless that is empty.
#[kernel(K = [u32, u64], block = BLOCK, min_blocks = if size_of::<K>() == 4 { 6 } else { 4 })]
pub fn measure_runs<K: Integer>(
    thread: &Thread,
    keys: In<K>,
    run_keys: Out<K>,
    lengths: Out<u64>,
    count: Out<u64>,
    plan: Plan,
    scratch: Out<u64>,
    #[shared(Part::<K>::shared_len::<u64>())] shared: Shared<u32>,
) {
    let grid = Grid::new(thread, plan, scratch, shared);
    let part = Part::load::<u64>(grid, (Read(keys), keys.len()), K::ZERO, |a, b| a == b);
    let (warp, own_len, own_heads) = (
        part.warp,
        Part::<K>::OWN_LEN as u32,
        part.heads.count_ones(),
    );
    let own_tail = own_len - part.heads.checked_ilog2().unwrap_or(0);
    let through = warp.inclusive_scan(Pair(own_heads, own_tail), on_tallies(u32::wrapping_add));
    let (earlier, Pair(heads, tail)) =
        (through.0 - own_heads, warp.shuffle(through, WARP_SIZE - 1));
    let Pair(before, open) = part.look_back.warp_prefix(
        Pair(u64::from(heads), u64::from(tail)),
        Pair(0, 0),
        on_tallies(u64::wrapping_add),
        #[inline(always)]
        || part.pack((earlier, heads)),
    );
    let (before, own_keys) = (
        before as usize,
        heads as usize - usize::from(part.holds_end),
    );
    if own_keys > 0 {
        part.staged.store_front(run_keys, (before, own_keys));
    }
    if part.holds_end && warp.lane() == 0 {
        count.set(0, (before + own_keys) as u64);
    }
    if !lengths.is_empty() {
        // The place of the head before lane 0's, which at first is ahead of the warp's part.
        let mut last = open.wrapping_neg();
        part.each_head(
            (earlier, heads),
            #[inline(always)]
            |number, place| {
                let (place, run) = (place as u32, before + number as usize);
                let below = warp.shuffle_up(place, 1).into();
                if number < heads && run > 0 {
                    lengths.set(
                        run - 1,
                        u64::from(place).wrapping_sub(if warp.lane() == 0 { last } else { below }),
                    );
                }
                last = warp.shuffle(place, WARP_SIZE - 1).into();
            },
        );
    }
}
