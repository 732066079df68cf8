//! Pipelines: sources of elements, and adapters that make items of them.
//!
//! A pipeline's [`Columns`] move a thread's runs between memory and registers, and the pipeline
//! turns the elements of a loaded run into items. So an algorithm can load a whole tile before any
//! closure runs, and is written once for every source.

mod columns;
mod counting;
mod filter;
mod filter_map;
mod map;
mod one_by_one;
mod optional;
mod read;
mod sink;
pub mod widths;
mod write;
mod zip;

pub use columns::{Columns, Runs};
pub use counting::Counting;
pub use filter::Filter;
pub use filter_map::FilterMap;
pub use map::Map;
pub use one_by_one::OneByOne;
pub use optional::Optional;
pub use read::Read;
pub use sink::{Pair, Sink, Source};
pub use widths::Widths;
pub use write::{Update, Write};
pub use zip::Zip;

use crate::simt::run::{Fixed, RunLen};
use crate::unroll;
use core::ops::Range;

/// The elements that a thread holds of each of a pipeline's columns.
pub type RunOf<P> = <<P as Pipeline>::Columns as Columns>::Run;

/// Items, at most one for each index of some columns.
pub trait Pipeline: Sized {
    /// The memory behind the items.
    type Columns: Columns;
    /// It may borrow from the run that it is made of.
    type Item<'run>;
    /// Whether every index has an item.
    type Density: Density;

    /// The memory behind the items.
    fn columns(&self) -> Self::Columns;

    /// The item for element `k` of `run`. This is where closures are called.
    fn item<'run>(&self, run: &'run mut RunOf<Self>, k: usize) -> Option<Self::Item<'run>>;

    /// As [`Iterator::map`].
    #[inline(always)]
    fn map<R, F: Fn(Self::Item<'_>) -> R>(self, map: F) -> Map<Self, F> {
        Map { base: self, map }
    }

    /// As [`Iterator::filter`].
    #[inline(always)]
    fn filter<F: Fn(&Self::Item<'_>) -> bool>(self, keep: F) -> Filter<Self, F> {
        Filter { base: self, keep }
    }

    /// As [`Iterator::filter_map`].
    #[inline(always)]
    fn filter_map<R, F: Fn(Self::Item<'_>) -> Option<R>>(self, map: F) -> FilterMap<Self, F> {
        FilterMap { base: self, map }
    }
}

/// Whether a pipeline has an item for every index.
pub trait Density: 'static {
    /// If not, where an item goes depends on those before it.
    const IS_DENSE: bool;
}

/// Every index has an item.
pub enum Dense {}
/// A filter has dropped some.
pub enum Sparse {}

impl Density for Dense {
    const IS_DENSE: bool = true;
}

impl Density for Sparse {
    const IS_DENSE: bool = false;
}

/// What the steps need that go by position.
#[diagnostic::on_unimplemented(
    message = "`zip`, `enumerate`, scans, `runs`, `partition` and sorts need every item's position, which a filter has lost",
    note = "put the filter after them, or `collect` first and go on in a second function"
)]
pub trait Indexed: Density {}

impl Indexed for Dense {}

/// A pipeline whose items are `T`s that borrow nothing.
pub trait Yields<T>: for<'run> Pipeline<Item<'run> = T> {
    /// Calls `visit(k, item)` for the items of a `run` that is the one at `index` in `columns`.
    #[inline(always)]
    fn visit_run<L: RunLen>(
        &self,
        columns: Self::Columns,
        (index, mut run): (usize, RunOf<Self>),
        mut visit: impl FnMut(usize, T),
    ) {
        unroll!(k in 0..L::LEN => {
            if let Some(item) = self.item(&mut run, k) {
                visit(k, item);
            }
        });
        columns.store::<L>(index, &run);
    }

    /// The item of one element.
    #[inline(always)]
    fn item_at(&self, index: usize, len: usize) -> Option<T> {
        let mut found = None;
        self.visit_elements::<Fixed<1>>(self.columns(), (index, 1, len), |_, item| {
            found = Some(item)
        });
        found
    }

    /// Like [`Self::visit_run`] for the elements `first + k * step` that are below `len`, which
    /// need no alignment.
    #[inline(always)]
    fn visit_elements<L: RunLen>(
        &self,
        columns: Self::Columns,
        (first, step, len): (usize, usize, usize),
        visit: impl FnMut(usize, T),
    ) {
        self.visit_within::<L>(columns, (first, step, 0..len), visit);
    }

    /// [`Self::visit_elements`] for those that are `within` a range.
    #[inline(always)]
    fn visit_within<L: RunLen>(
        &self,
        columns: Self::Columns,
        (first, step, within): (usize, usize, Range<usize>),
        mut visit: impl FnMut(usize, T),
    ) {
        let mut run = RunOf::<Self>::blank();
        unroll!(k in 0..L::LEN => {
            if within.contains(&(first + k * step)) {
                columns.load_one(first + k * step, &mut run, k);
            }
        });
        unroll!(k in 0..L::LEN => {
            if within.contains(&(first + k * step)) {
                if let Some(item) = self.item(&mut run, k) {
                    visit(k, item);
                }
                columns.store_one(first + k * step, &run, k);
            }
        });
    }
}

impl<T, P: for<'run> Pipeline<Item<'run> = T>> Yields<T> for P {}
