//! Reductions over runs of equal keys. `host::ops::keys` launches the kernels.
//!
//! A warp packs the first key of each run and the total before it, while the look-back finds how many
//! runs began earlier. A carry is left for the run that goes on. The look-back's plan
//! is for one element more than there are.

mod part;
mod seams;

use crate::collective::carries::Carries;
use crate::collective::operator::{Least, Monoid, Operator, Sum};
use crate::collective::staged::Staged;
use crate::collective::tails::earlier_lanes;
use crate::hardware::unroll::closure_once;
use crate::iter::{Columns, Counting, Pair, Pipeline, Read, Yields, Zip};
use crate::lookback::{Grid, Plan};
use crate::simt::run::{RunLen, Slots};
use crate::{In, Integer, Number, Out, Pod, Shared, Thread, WARP_SIZE, kernel};
use part::{Part, Rows};
use seams::Seams;

/// The threads in a block. With ten warps the look-back reads enough tiles directly, and four blocks fit.
pub const BLOCK: usize = 320;
/// The same for [`dedup`](dedup()), which needs more registers.
pub const DEDUP_BLOCK: usize = 256;
/// The parts in a tile. For lengths each leaves a carry, and for totals the whole tile leaves one.
pub const PARTS: usize = BLOCK / WARP_SIZE;

/// The elements of each thread, for keys `K` and a `V` for each run: its total, or `()`, or for lengths a `u16`.
pub const fn own_len<K, V>() -> usize {
    Rows::<K, V>::OWN_LEN
}

/// The `u32`s of shared memory for [`reduce`].
pub(crate) const fn shared_len<K, A: Pod>() -> usize {
    Rows::<K, A>::shared_len(BLOCK) + Seams::<A>::SHARED
}

/// Writes the first key of each run, and its total but for the carries. One thread gets their number.
/// It prefetches the columns `ahead`.
#[inline(always)]
pub(crate) fn reduce<K: Pod, A: Pod>(
    (grid, carries): (Grid<BLOCK>, Out<u64>),
    items: (impl Yields<(K, A)>, usize),
    ahead: impl Columns,
    is_same: impl Fn(K, K) -> bool,
    Monoid { identity, op, .. }: Monoid<A, impl Fn(A, A) -> A>,
    (run_keys, totals): (Out<K>, Out<A>),
) -> Option<u64> {
    let mut part = Part::<K, A>::next(grid, ahead);
    let (warp, slots, mut carry) = (part.warp, part.values(), identity);
    let seams = Seams::new(grid.staging::<u64>().skip(Rows::<K, A>::parked_len(BLOCK)));
    part.load(
        items,
        identity,
        is_same,
        #[inline(always)]
        |row, run| Staged::<A, Rows<K, A>>::over(warp, slots.0).set_run(row, run),
    );
    let add_up = closure_once(
        #[inline(always)]
        || {
            let (own, mut running) = (part.stretch(slots.0), identity);
            part.pack(
                slots,
                #[inline(always)]
                |row, place, is_head| {
                    let value = own[row][place];
                    let next = if is_head { value } else { op(running, value) };
                    core::mem::replace(&mut running, next)
                },
            );
            carry = earlier_lanes(warp, Pair((part.own_heads != 0).into(), running), &op).1;
            if warp.lane() > 0 && part.own_heads != 0 {
                let first = part.earlier_heads as usize;
                slots.set(first, op(carry, slots.get(first)));
            }
            if warp.lane() == 0 {
                seams.set(warp.index(), part.heads > 0, carry);
            }
        },
    );
    let before = part.heads_before(add_up);
    if warp.lane() == 0 {
        let (carries, tile) = (
            Carries::new(carries, grid.thread.grid_dim().x),
            part.number / PARTS,
        );
        let (has_head, is_last) = (part.heads > 0, warp.index() == PARTS - 1);
        if has_head || is_last {
            let total = if has_head { slots.get(0) } else { carry };
            let (total, began_in_tile) = seams.extend(warp.index(), total, &op);
            if has_head {
                slots.set(0, total)
            } else {
                carry = total
            }
            // The tile's first head leaves the link, or else its last part.
            if !began_in_tile {
                carries.link(tile, part.link(before));
            }
        }
        if is_last {
            carries.carry(tile, carry);
        }
    }
    warp.sync();
    part.store(before, (run_keys, Some(totals)), |head| slots.get(head))
}

/// Writes the first key and the total of each run, and their number.
#[kernel(K = [u32, u64], T = [f32, f64, u32, u64], O = [Sum, Least], block = BLOCK, min_blocks = 4)]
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
    carries: Out<u64>,
    #[shared(shared_len::<K, T>())] shared: Shared<u32>,
) {
    let (grid, items) = (
        Grid::new(thread, plan, scratch, shared),
        (Zip((Read(keys), Read(values))), keys.len()),
    );
    if let Some(runs) = reduce(
        (grid, carries),
        items,
        Read(keys),
        |a, b| a == b,
        O::monoid(flip),
        (run_keys, totals),
    ) {
        count.set(0, runs);
    }
}

/// Writes the key and the length of each run, and their number.
#[kernel(K = [u32, u64], L = [u32, u64], block = BLOCK, min_blocks = 4)]
pub fn measure_runs<K: Integer, L: Integer>(
    thread: &Thread,
    keys: In<K>,
    run_keys: Out<K>,
    lengths: Out<L>,
    count: Out<u64>,
    plan: Plan,
    scratch: Out<u64>,
    carries: Out<u64>,
    #[shared(Rows::<K, u16>::shared_len(BLOCK))] shared: Shared<u32>,
) {
    let mut part = Part::<K, u16>::next(
        Grid::<BLOCK>::new(thread, plan, scratch, shared),
        Read(keys),
    );
    let places = part.values();
    part.load(
        (Read(keys).map(|key| (key, ())), keys.len()),
        (),
        |a, b| a == b,
        |_, _| (),
    );
    let first = part.warp.lane() * Rows::<K, u16>::OWN_LEN;
    let note_places = || {
        if part.heads > 0 {
            part.pack(places, |row, place, _| {
                (first + row * Rows::<K, u16>::LEN + place) as u16
            });
        }
    };
    let since = |head: usize, place: u16| {
        L::from_word((place - if head == 0 { 0 } else { places.get(head - 1) }).into())
    };
    let before = part.heads_before(note_places);
    let runs = part.store(before, (run_keys, Some(lengths)), |head| {
        since(head, places.get(head))
    });
    if part.warp.lane() == 0 {
        let tail = since(part.heads as usize, Part::<K, u16>::LEN as u16);
        Carries::new(carries, PARTS * thread.grid_dim().x).leave(
            part.number,
            part.link(before),
            tail,
        );
    }
    if let Some(runs) = runs {
        count.set(0, runs);
    }
}

/// Writes the key of each run, and their number.
#[kernel(K = [u32, u64], block = DEDUP_BLOCK, min_blocks = 4)]
pub fn dedup<K: Integer>(
    thread: &Thread,
    keys: In<K>,
    run_keys: Out<K>,
    count: Out<u64>,
    plan: Plan,
    scratch: Out<u64>,
    #[shared(Rows::<K, ()>::shared_len(DEDUP_BLOCK))] shared: Shared<u32>,
) {
    // A prefetch would only slow this.
    let mut part = Part::<K, ()>::next(
        Grid::<DEDUP_BLOCK>::new(thread, plan, scratch, shared),
        Counting(0),
    );
    part.load(
        (Read(keys).map(|key| (key, ())), keys.len()),
        (),
        |a, b| a == b,
        |_, _| (),
    );
    if let Some(runs) = part.store(part.heads_before(|| ()), (run_keys, None), |_| 0u32) {
        count.set(0, runs);
    }
}
