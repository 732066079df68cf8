//! The `map` adapter.

use super::{Pipeline, RunOf};

/// Yields what a closure makes of each item.
pub struct Map<P, F> {
    pub(super) base: P,
    pub(super) map: F,
}

impl<P: Pipeline, R, F: Fn(P::Item<'_>) -> R> Pipeline for Map<P, F> {
    type Columns = P::Columns;
    type Item<'run> = R;
    type Density = P::Density;

    #[inline(always)]
    fn columns(&self) -> P::Columns {
        self.base.columns()
    }

    #[inline(always)]
    fn item<'run>(&self, run: &'run mut RunOf<P>, k: usize) -> Option<Self::Item<'run>> {
        Some((self.map)(self.base.item(run, k)?))
    }
}
