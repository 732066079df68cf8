//! The `filter_map` adapter.

use super::{Pipeline, RunOf, Sparse};

/// Yields what a closure makes of each item, if it makes anything.
pub struct FilterMap<P, F> {
    pub(super) base: P,
    pub(super) map: F,
}

impl<P: Pipeline, R, F: Fn(P::Item<'_>) -> Option<R>> Pipeline for FilterMap<P, F> {
    type Columns = P::Columns;
    type Item<'run> = R;
    type Density = Sparse;

    #[inline(always)]
    fn columns(&self) -> P::Columns {
        self.base.columns()
    }

    #[inline(always)]
    fn item<'run>(&self, run: &'run mut RunOf<P>, k: usize) -> Option<Self::Item<'run>> {
        (self.map)(self.base.item(run, k)?)
    }
}
