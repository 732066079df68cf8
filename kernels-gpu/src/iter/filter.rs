//! The `filter` adapter.

use super::{Pipeline, RunOf, Sparse};

/// Yields the items that a closure keeps.
pub struct Filter<P, F> {
    pub(super) base: P,
    pub(super) keep: F,
}

impl<P: Pipeline, F: Fn(&P::Item<'_>) -> bool> Pipeline for Filter<P, F> {
    type Columns = P::Columns;
    type Item<'run> = P::Item<'run>;
    type Density = Sparse;

    #[inline(always)]
    fn columns(&self) -> P::Columns {
        self.base.columns()
    }

    #[inline(always)]
    fn item<'run>(&self, run: &'run mut RunOf<P>, k: usize) -> Option<Self::Item<'run>> {
        let item = self.base.item(run, k)?;
        (self.keep)(&item).then_some(item)
    }
}
