//! A total for each key below a given number, in an order that the keys alone decide.
//!
//! Few groups are added up in [tables]. For many, `host::ops::groups` sorts the items by key a batch
//! at a time, and adds each run to its group.

pub(crate) mod tables;

pub use tables::Layout;

use crate::collective::operator::{Least, Monoid, Operator, Sum};
use crate::collective::step::Step;
use crate::hardware::Refusal;
use crate::iter::{Pair, Read, Yields, Zip};
use crate::lookback::Grid;
use crate::runs;
use crate::{In, Number, Out, Pod, Shared, Thread, kernel};
use tables::Tables;

pub use crate::runs::BLOCK;

#[inline(always)]
pub(crate) fn checked_key(thread: &Thread, key: u32, groups: usize) -> usize {
    if key as usize >= groups {
        thread.core.refuse(Refusal::Key);
    }
    key as usize
}

/// Adds each run of the sorted items to the total of its group.
#[inline(always)]
pub(crate) fn add_runs<T: Pod>(
    grid: Grid<BLOCK>,
    (sorted, len): (impl Yields<(u32, T)>, usize),
    Monoid {
        identity,
        empty,
        op,
    }: Monoid<T, impl Fn(T, T) -> T>,
    totals: Out<T>,
) {
    let items =
        sorted.map(|(key, value)| Pair(checked_key(grid.thread, key, totals.len()) as u32, value));
    let add = |_, key: u32, total| totals.set(key as usize, op(totals.get(key as usize), total));
    runs::reduce(
        grid,
        (items, len),
        |a, b| a == b,
        Monoid {
            identity,
            empty,
            op: &op,
        },
        (|_, _| (), add),
    );
}

/// Combines the values of each key, where the [`Layout`] fits.
#[kernel(T = [f32, f64, u32, u64], O = [Sum, Least], block = BLOCK, min_blocks = runs::resident::<u32, T>())]
pub fn tabulate_groups<T: Number, O: Operator>(
    thread: &Thread,
    keys: In<u32>,
    values: In<T>,
    flip: u64,
    totals: Out<T>,
    step: Step,
    scratch: Out<u64>,
    #[shared(tables::SHARED)] shared: Shared<u32>,
) {
    let layout = Layout::new(keys.len(), totals.len(), size_of::<T>());
    let tables = Tables {
        thread,
        layout,
        shared,
        partial_totals: scratch.cast(),
        totals,
    };
    tables.run(
        step.phase,
        (Zip((Read(keys), Read(values))), keys.len()),
        O::monoid(flip),
    );
}
