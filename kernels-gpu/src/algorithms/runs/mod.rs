//! Reductions over runs of equal keys. `host::ops::keys` launches the kernels.
//!
//! A warp packs the first key of each run and the total before it, and the look-back tells it how many
//! runs began earlier. Each warp leaves a carry for the run that goes on. The look-back's plan
//! is for one element more than there are.

mod part;

pub(crate) use part::Rows;

use crate::collective::carries::Carries;
use crate::collective::operator::{Least, Monoid, Operator, Sum};
use crate::iter::{Pipeline, Read, Yields, Zip};
use crate::lookback::{Grid, Plan};
use crate::simt::run::{RunLen, Slots};
use crate::{In, Integer, Number, Out, Pod, Shared, Thread, WARP_SIZE, kernel, unroll};
use part::Part;

/// The threads in a block.
pub const BLOCK: usize = 256;
/// The parts in a tile, each of which leaves a carry.
pub const PARTS: usize = BLOCK / WARP_SIZE;

/// The elements in a tile of keys `K`, with a `V` for each run: its total, or `()`, or for lengths a `u16`.
pub const fn tile_len<K, V>() -> usize {
    Rows::<K, V>::TILE_LEN
}

/// Writes the first key of each run, and its total but for the carries. One thread gets their number.
#[inline(always)]
pub(crate) fn reduce<K: Pod, A: Pod>(
    (grid, carries): (Grid<BLOCK>, Out<u64>),
    items: (impl Yields<(K, A)>, usize),
    is_same: impl Fn(K, K) -> bool,
    Monoid { identity, op, .. }: Monoid<A, impl Fn(A, A) -> A>,
    (run_keys, totals): (Out<K>, Out<A>),
) -> Option<u64> {
    let mut part = Part::<K, A>::next(grid, items.0.columns());
    let (warp, slots, mut carry) = (part.warp, part.values(), identity);
    part.load(items, identity, is_same, #[inline(always)] |row| {
        let (mut running, mut before) = (if warp.lane() == 0 { carry } else { identity }, row.values);
        unroll!(k in 0..Rows::<K, A>::LEN => {
            (before[k], running) = (running, if row.is_head[k] { row.values[k] } else { op(running, row.values[k]) });
        });
        // A scan that reaches back only to the last lane with a head.
        let reach = ((row.lanes | 1) << (WARP_SIZE - 1 - warp.lane())).leading_zeros();
        unroll!(step in 0..5 => {
            let earlier = warp.shuffle_up(running, 1 << step);
            if reach >= 1 << step {
                running = op(earlier, running);
            }
        });
        // Lane 0 gets the last lane's, which goes on into the next row.
        carry = warp.shuffle(running, warp.lane() + WARP_SIZE - 1);
        if row.lanes != 0 {
            let mut open = if warp.lane() == 0 { identity } else { carry };
            Part::<K, A>::put_heads(slots, row, |k| op(core::mem::replace(&mut open, identity), before[k]));
        }
    });
    let (before, runs) = part.store(run_keys, Some(totals), |head| slots.get(head));
    if warp.lane() == 0 {
        Carries::new(carries, PARTS * grid.thread.grid_dim().x).leave(
            part.number,
            part.link(before),
            carry,
        );
    }
    runs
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
    #[shared(Rows::<K, T>::SHARED)] shared: Shared<u32>,
) {
    let (grid, items) = (
        Grid::new(thread, plan, scratch, shared),
        (Zip((Read(keys), Read(values))), keys.len()),
    );
    if let Some(runs) = reduce(
        (grid, carries),
        items,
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
    #[shared(Rows::<K, u16>::SHARED)] shared: Shared<u32>,
) {
    let mut part = Part::<K, u16>::next(Grid::new(thread, plan, scratch, shared), Read(keys));
    let places = part.values();
    part.load(
        (Read(keys).map(|key| (key, ())), keys.len()),
        (),
        |a, b| a == b,
        #[inline(always)]
        |row| {
            if row.lanes != 0 {
                Part::<K, u16>::put_heads(places, row, |k| row.place as u16 + k as u16);
            }
        },
    );
    let since = |head: usize, place: u16| {
        L::from_word((place - if head == 0 { 0 } else { places.get(head - 1) }).into())
    };
    let (before, runs) = part.store(run_keys, Some(lengths), |head| {
        since(head, places.get(head))
    });
    if part.warp.lane() == 0 {
        let tail = since(part.heads() as usize, Part::<K, u16>::LEN as u16);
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
#[kernel(K = [u32, u64], block = BLOCK, min_blocks = 4)]
pub fn dedup<K: Integer>(
    thread: &Thread,
    keys: In<K>,
    run_keys: Out<K>,
    count: Out<u64>,
    plan: Plan,
    scratch: Out<u64>,
    #[shared(Rows::<K, ()>::SHARED)] shared: Shared<u32>,
) {
    let mut part = Part::<K, ()>::next(Grid::new(thread, plan, scratch, shared), Read(keys));
    part.load(
        (Read(keys).map(|key| (key, ())), keys.len()),
        (),
        |a, b| a == b,
        |_| (),
    );
    if let (_, Some(runs)) = part.store(run_keys, None, |_| 0u32) {
        count.set(0, runs);
    }
}
