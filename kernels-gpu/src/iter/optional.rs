//! Makes a pipeline dense again after a filter.

use super::{Dense, Pipeline, RunOf};

/// Yields `None` where the pipeline has no item.
pub struct Optional<P>(pub P);

impl<P: Pipeline> Pipeline for Optional<P> {
    type Columns = P::Columns;
    type Item<'run> = Option<P::Item<'run>>;
    type Density = Dense;

    #[inline(always)]
    fn columns(&self) -> P::Columns {
        self.0.columns()
    }

    #[inline(always)]
    fn item<'run>(&self, run: &'run mut RunOf<Self>, k: usize) -> Option<Self::Item<'run>> {
        Some(self.0.item(run, k))
    }
}
